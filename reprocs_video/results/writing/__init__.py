"""Write `Separation`s into a result folder."""

from reprocs_video.results.folder import check_folder
from reprocs_video.results.writing.writer import ResultWriter

__all__ = ["ResultWriter", "check_folder"]
