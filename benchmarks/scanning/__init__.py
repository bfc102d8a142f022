"""The figures of scans in docs/results.md and docs/performance.md."""
