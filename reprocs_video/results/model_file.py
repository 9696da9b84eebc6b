"""Save and load a `Model`: an .npz of plain arrays, with a format version and no pickle."""

import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import get_args

import numpy as np

from reprocs_video.errors import ReprocsError
from reprocs_video.files import check_writable, replacing, writing_to
from reprocs_video.frame import Frame, Matrix
from reprocs_video.model import Model

FORMAT_VERSION = 1
MAX_BYTES = 2 << 30  # unpacked; an 8K scene at the default working size takes 55 MB
_DAMAGE_ERRORS = (
    *(ValueError, KeyError, TypeError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error),
    *(MemoryError, OverflowError),  # NumPy allocates whatever shape an array's header claims
)


def save_model(model: Model, path: str | Path) -> None:
    """Write `model`, in place of an earlier model but of no other file."""
    path = Path(path)
    check_model_path(path)
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        np.savez_compressed(
            file,
            format_version=FORMAT_VERSION,
            y=model.plate.y,
            u=model.plate.u,
            v=model.plate.v,
            matrix=model.plate.matrix,
            mean=model.mean.astype(np.float32),
            basis=model.basis.astype(np.float32),
            noise=model.noise.astype(np.float32),
        )


def check_model_path(path: Path) -> None:
    check_writable(path.parent)
    if path.exists() and not _is_model(path):
        raise ReprocsError(f"{path}: is not a model; save the model under another name")


def _is_model(path: Path) -> bool:
    if not path.is_file():
        return False
    with suppress(OSError, *_DAMAGE_ERRORS), zipfile.ZipFile(path) as archive:
        return "format_version.npy" in archive.namelist()
    return False


def load_model(path: str | Path) -> Model:
    """Read what `save_model` or `--save-model` wrote."""
    path = Path(path)
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as stored:
            assert stored.zip
            if sum(member.file_size for member in stored.zip.infolist()) > MAX_BYTES:
                raise ReprocsError(f"{path}: over {MAX_BYTES >> 30} GB, too large for a model")
            if int(stored["format_version"]) > FORMAT_VERSION:
                raise ReprocsError(f"{path}: saved by a newer release; upgrade reprocs-video")
            return _unpack(stored)
    except OSError as error:
        cause = error.strerror or "unreadable"
        raise ReprocsError(f"{path}: {cause}; name a file made by --save-model") from error
    except _DAMAGE_ERRORS as error:
        raise ReprocsError(
            f"{path}: damaged, or not a model; make one with --save-model"
        ) from error


def _unpack(stored: np.lib.npyio.NpzFile) -> Model:
    """Raise `ValueError` unless the arrays are safe to hand to compiled code."""
    y, u, v = (stored[name] for name in "yuv")
    learned = {name: stored[name] for name in ("mean", "basis", "noise")}
    matrix = stored["matrix"].item()
    if not (
        all(plane.dtype == np.uint8 and plane.ndim == 2 for plane in (y, u, v))
        and all(a.dtype == np.float32 and np.isfinite(a).all() for a in learned.values())
        and (learned["noise"] >= 0).all()
        and matrix in get_args(Matrix)
    ):
        raise ValueError("wrong kinds of array")
    try:
        return Model(Frame(y, u, v, matrix=matrix), **learned)
    except ReprocsError as error:
        raise ValueError(str(error)) from error
