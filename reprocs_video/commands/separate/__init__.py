"""Read a video, separate it and write its result folder."""

from reprocs_video.commands.separate.job import Job
from reprocs_video.commands.separate.run import Progress, run_job

__all__ = ["Job", "Progress", "run_job"]
