"""Read a video, separate it and write its result folder."""

from reprocs_video.pipeline.job import Job, describe_settings
from reprocs_video.pipeline.run import Progress, run_job
from reprocs_video.pipeline.stop import Stop
from reprocs_video.pipeline.threads import count_cores, single_threaded_maths
from reprocs_video.summary import Summary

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
