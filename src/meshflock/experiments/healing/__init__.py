"""The benchmarks of healing."""
