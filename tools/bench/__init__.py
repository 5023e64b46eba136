"""The benchmarks. `tools/bench/run --help` lists them."""
