"""One module a table of the benchmark. Each has `run(bench) -> Section`."""
