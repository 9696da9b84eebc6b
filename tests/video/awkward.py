"""Small inputs as people really save them, written with PyAV, and what each must give."""

import struct
import sys
from fractions import Fraction

import cv2
import numpy as np
import tifffile

from tests import staging
from tests.video import clips

FRAMES, SIZE = 30, staging.SIZE
_DRAWN = [staging.draw([(8 + 4 * index, 50)]) for index in range(FRAMES)]
PICTURES, TRUTH = (np.array(part) for part in zip(*_DRAWN, strict=True))
_GREY = PICTURES[..., 0]
_UNEVEN = [index for index in range(FRAMES) if not 10 <= index < 20 or index % 3 == 0]


def _video(pictures=PICTURES, **options):
    return lambda path: clips.write(path, list(pictures), **options)


def _edited(edit, **options):
    return lambda path: path.write_bytes(edit(bytearray(_video(**options)(path).read_bytes())))


def _turned(data):
    for offset, value in zip((44, 48, 56, 60), (0, 1, -1, 0), strict=True):
        struct.pack_into(">i", data, data.rindex(b"tkhd") + offset, value << 16)
    return data


def _cut(data):
    return data[: len(data) * 6 // 10]


def _zeroed(data):
    middle = (data.index(b"mdat") + data.rindex(b"moov")) // 2
    data[middle : middle + len(data) // 8] = bytes(len(data) // 8)
    return data


def _widen(_, stream):
    stream.codec_context.sample_aspect_ratio = Fraction(4, 3)


def _stills(pattern, pictures):
    def write(folder):
        folder.mkdir()
        (folder / "Thumbs.db").write_bytes(bytes(99))
        for index, pixels in enumerate(pictures):
            cv2.imwrite(str(folder / pattern.format(index)), pixels)

    return write


def _resized(size):
    return [cv2.resize(picture, size) for picture in PICTURES]


_FINE = {"qmin": "2", "qmax": "2"}
_UNTIMED = {"last_time": None}
_PARTIAL = {"expect": "partial", "frames": 10, "last_time": 0.3}
_ERROR = {"expect": "error"}

# Name: how to write it, and where it differs from the plain clip.
_INPUTS = {
    **{name: (_video(**options), {}) for name, options in clips.KINDS.items()},
    "program.mpg": (_video(codec="mpeg2video", options=_FINE | {"bf": "2"}), {}),
    "plain.wmv": (_video(codec="wmv2", options=_FINE), {}),
    "hevc.mp4": (_video(codec="libx265", options={"x265-params": "log-level=0:pools=none"}), {}),
    "prores.mov": (_video(codec="prores", layout="yuv422p10le"), {}),
    "grey.mkv": (_video(_GREY, codec="ffv1", layout="gray", source_layout="gray"), {}),
    "sound.mp4": (_video(prepare=clips.add_sound(3)), {}),
    "turned.mp4": (_edited(_turned, pictures=np.rot90(PICTURES, axes=(1, 2))), {}),
    "wide_pixels.mp4": (_video(_resized((120, 120)), prepare=_widen), {}),
    "odd.mkv": (_video(_resized((161, 121)), codec="ffv1"), {"width": 161, "height": 121}),
    "uneven.mp4": (
        _video(PICTURES[_UNEVEN], stamps=_UNEVEN),
        {"frames": len(_UNEVEN), "truth_frames": _UNEVEN},
    ),
    "one_frame.mp4": (_video(PICTURES[:1]), {"frames": 1, **_UNTIMED}),
    "-vidéo 動画 100%03d.AVI": (_video(muxer="mp4"), {}),
    **({} if sys.platform == "win32" else {"cam1:30": (_video(muxer="mp4"), {})}),
    "unpadded": (_stills("{}.png", PICTURES), _UNTIMED),
    "photographs": (_stills("IMG_{:04}.JPG", PICTURES), _UNTIMED),
    "twelve_bits": (_stills("{:03}.png", _GREY * np.uint16(16)), _UNTIMED),
    "stack.tif": (lambda path: tifffile.imwrite(path, _GREY * np.uint16(257)), _UNTIMED),
    "cut.mp4": (_edited(_cut, **clips.KINDS["faststart.mp4"]), _PARTIAL),
    "cut.mkv": (_edited(_cut), _PARTIAL),
    "cut.ts": (_edited(_cut), _PARTIAL),
    "zeroed.mp4": (_edited(_zeroed), _PARTIAL),
    "no_index.mp4": (_edited(_cut), _ERROR),
    "empty.mp4": (lambda path: path.touch(), _ERROR),
    "text.mp4": (lambda path: path.write_text("This is not a video.\n" * 50), _ERROR),
    "empty_folder": (lambda path: path.mkdir(), _ERROR),
}
NAMES = list(_INPUTS)


def write(folder, name):
    """Write one input, and return what it must give."""
    make, differences = _INPUTS[name]
    make(folder / name)
    plain = {"expect": "same", "frames": FRAMES, "last_time": (FRAMES - 1) / clips.RATE}
    return plain | {"path": name, "width": SIZE[0], "height": SIZE[1]} | differences
