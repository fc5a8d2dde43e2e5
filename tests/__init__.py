"""The Python tests, and the helpers that they share with the benchmarks."""
