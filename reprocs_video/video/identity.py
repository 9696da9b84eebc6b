"""Tell whether an input has changed, and recognise it after it has moved or grown."""

import hashlib
import os
from pathlib import Path

from reprocs_video.video.stills.pictures import list_pictures

_HEADER_BYTES = 32 << 10  # a recorder writes its header again when it finishes
_OPENING_BYTES, _CLOSING_BYTES = 1 << 20, 64 << 10


def fingerprint(path: Path | int) -> str | None:
    """The size and time of last change, of a file or of a folder's pictures. None if it is gone."""
    try:
        if isinstance(path, Path) and path.is_dir():
            return content_id(path)
        status = os.stat(path)  # noqa: PTH116 (it may be a descriptor)
    except OSError:
        return None
    return f"{status.st_size}:{status.st_mtime_ns}"


def content_id(path: Path, length: int | None = None) -> str | None:
    """The length, and a digest of the content up to there. None if it cannot be read.

    It survives a move or a copy. A folder's length counts its pictures.
    """
    try:
        if path.is_dir():
            pictures = list_pictures(path)[0][:length]
            length = len(pictures)
            data = ascii([(picture.name, fingerprint(picture)) for picture in pictures]).encode()
        elif path.is_file():
            length = path.stat().st_size if length is None else length
            data = _excerpts(path, length)
        else:
            return None
    except OSError:
        return None
    return f"{length}:{hashlib.sha256(data).hexdigest()}"


def begins_with(path: Path, earlier_id: str) -> bool:
    """Whether `path` holds the content that had this id, and perhaps more after it."""
    length = earlier_id.partition(":")[0]
    return length.isdecimal() and content_id(path, int(length)) == earlier_id


def _excerpts(path: Path, length: int) -> bytes:
    """Bytes from near the start and from the end, since two videos may begin alike."""
    start = min(_HEADER_BYTES, length // 4)
    with path.open("rb") as file:
        file.seek(start)
        opening = file.read(min(_OPENING_BYTES, length - start))
        start = file.seek(max(start, length - _CLOSING_BYTES))
        return opening + file.read(length - start)
