"""Write `Separation`s into a result folder."""

from reprocs_video.results.folder import check_folder
from reprocs_video.results.writing.writer import ResultFolder

__all__ = ["ResultFolder", "check_folder"]
