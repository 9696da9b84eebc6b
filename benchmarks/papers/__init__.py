"""The two papers' experiments. `python -m benchmarks.papers` redraws their figures."""
