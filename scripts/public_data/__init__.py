"""Lays out the public data sets. docs/public-data.md names their sources."""
