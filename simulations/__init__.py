"""The papers' simulated data and their baseline, for the tests and the benchmarks."""
