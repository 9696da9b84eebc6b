"""Write `Separation`s into a result folder."""

from reprocs_video.writing.claim import check_folder
from reprocs_video.writing.folder import ResultFolder

__all__ = ["ResultFolder", "check_folder"]
