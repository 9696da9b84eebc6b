"""Join the reels of a batch's results into one."""

import json
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from reprocs_video.commands.common.stop import Stop
from reprocs_video.files import draft_of, replacing, writing_to
from reprocs_video.frame import Frame
from reprocs_video.results.outputs import FILE_NAMES
from reprocs_video.results.writing.overlay import Canvas
from reprocs_video.threads import count_cores
from reprocs_video.video import VideoInfo, open_video
from reprocs_video.video.convert import fitted
from reprocs_video.video.encoding import codecs
from reprocs_video.video.encoding.file import VideoFile
from reprocs_video.video.encoding.sound import Excerpt, Sound
from reprocs_video.video.identity import content_id

_RECEIPT = ".batch-reel.json"  # identifies the reel that we wrote, and the reels that are in it
_TOP_LEFT = (0.0, 0.0)


def join_reels(
    folders: Sequence[Path], out: Path, quality: str, stop: Stop, warn: Callable[[str], None]
) -> None:
    """Write the reel of `out`, unless it is up to date or a file of the user's has its name."""
    path = out / FILE_NAMES["reel"]
    reels = [reel for folder in folders if (reel := folder / path.name).is_file()]
    parts = [[reel.relative_to(out).as_posix(), content_id(reel)] for reel in reels]
    receipt = _read_receipt(out)
    if path.exists() and receipt.get("reel", "") != content_id(path):
        warn(f"{path}: is not a reel of ours, so the batch has none; move it, and run again")
        return
    if path.exists() and receipt.get("parts") == parts:
        return
    with writing_to(path):
        path.unlink(missing_ok=True)
        try:
            if reels and _encode(reels, draft_of(path), quality, stop, warn):
                with replacing(out / _RECEIPT) as file:
                    made = {"reel": content_id(draft_of(path)), "parts": parts}
                    file.write(json.dumps(made).encode())
                draft_of(path).replace(path)
        finally:
            draft_of(path).unlink(missing_ok=True)


def _read_receipt(out: Path) -> dict[str, object]:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads((out / _RECEIPT).read_bytes()))
    return {}


def _encode(
    reels: list[Path], path: Path, quality: str, stop: Stop, warn: Callable[[str], None]
) -> bool:
    """Write the reels in a row, at the size of the largest. Return False if it was stopped."""
    parts: list[VideoInfo] = []
    excerpts, end = [], 0.0
    for reel in reels:
        with open_video(reel) as video:
            part = replace(video.info, offset=end)
        parts.append(part)
        end += part.duration or 0
        if part.has_audio:
            excerpts.append(Excerpt(reel, part.origin - part.offset, part.offset, end))
    largest = max(parts, key=lambda part: part.width * part.height)
    rate = max(part.frame_rate for part in parts)
    encoding = codecs.for_watching(quality, rate, count_cores(), end)
    with closing(VideoFile(path, encoding, rate, Sound(excerpts, warn))) as joined:
        for reel, part in zip(reels, parts, strict=True):
            with open_video(reel) as video:
                for frame in video:
                    if stop.requested:
                        return False
                    canvas = Canvas(_letterboxed(frame, (largest.width, largest.height)))
                    canvas.label(reel.parent.relative_to(path.parent).as_posix(), (0, 0), _TOP_LEFT)
                    joined.write(codecs.colour_picture(canvas.frame), part.offset + frame.time)
    return True


def _letterboxed(frame: Frame, size: tuple[int, int]) -> Frame:
    if frame.size == size:
        return frame
    scale = min(size[0] / frame.size[0], size[1] / frame.size[1])
    width, height = (max(1, int(side * scale)) for side in frame.size)
    left, top = (size[0] - width) // 2, (size[1] - height) // 2
    picture = np.zeros((size[1], size[0], 3), np.uint8)
    picture[top : top + height, left : left + width] = fitted(frame.rgb(), (width, height))
    return Frame.from_array(picture)
