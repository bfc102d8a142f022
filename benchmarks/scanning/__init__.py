"""What docs/scanning.md measures."""
