"""Separate many videos, each on its own, in local processes or on a Dask cluster."""
