"""The sections of tools/benchmark.py. Each has a `run(quick)` that returns Markdown."""
