"""Separate many videos, each on its own, in local processes or on a Dask cluster."""

from reprocs_video.commands.batch.local import LocalWorkers
from reprocs_video.commands.batch.outcome import Advance, Outcome
from reprocs_video.commands.batch.run import Batch

__all__ = ["Advance", "Batch", "LocalWorkers", "Outcome"]
