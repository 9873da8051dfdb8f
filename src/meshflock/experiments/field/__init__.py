"""The benchmarks of the deployed programs."""
