"""Read a video, separate it and write its result folder."""

from reprocs_video.commands.common.stop import Stop
from reprocs_video.commands.common.threads import count_cores, single_threaded_maths
from reprocs_video.commands.separate.job import Job, describe_settings
from reprocs_video.commands.separate.run import Progress, run_job
from reprocs_video.results.summary import Summary

__all__ = [
    "Job",
    "Progress",
    "Stop",
    "Summary",
    "count_cores",
    "describe_settings",
    "run_job",
    "single_threaded_maths",
]
