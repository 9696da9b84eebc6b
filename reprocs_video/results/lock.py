"""Keep other runs out of a folder."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self, TypeVar

from filelock import lock_descriptor

from reprocs_video.errors import ReprocsError
from reprocs_video.files import writing_to

if sys.platform == "darwin":
    import fcntl

LOCK_NAME = ".reprocs-video.lock"
_MAC_MAX_PATH = 1024
T = TypeVar("T")


class OutputDeleted(ReprocsError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path}: deleted during the run; run again")


class FolderLock:
    """Makes the folder, and holds it until closed. The system frees it if this process dies."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / LOCK_NAME
        with writing_to(folder):
            folder.mkdir(parents=True, exist_ok=True)
            self.file = self._path.open("ab", buffering=0)
        # The last holder may have removed the file between our opening and locking it.
        if not self._lock() or self.has_moved:
            self.file.close()
            raise ReprocsError(f"{folder}: another run is writing here; choose another --out")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self.file, suppress(ReprocsError):
            if sys.platform == "win32":  # which removes no open file, and renames no folder in use
                self.file.close()
                _remove_lock(self._path.parent)
            else:
                self.follow(_remove_lock)

    @property
    def has_moved(self) -> bool:
        """Whether the folder was renamed or deleted, which Windows does not allow."""
        return not self._is_at(self._path)

    @property
    def folder(self) -> Path:
        """The folder's current path. Raise if it was deleted, as another run may reuse the name."""
        if not self.has_moved:
            return self._path.parent
        with suppress(OSError):
            if sys.platform == "darwin":
                name = fcntl.fcntl(self.file, fcntl.F_GETPATH, bytes(_MAC_MAX_PATH)).rstrip(b"\0")
                path = Path(os.fsdecode(name))
            else:
                path = Path(f"/proc/self/fd/{self.file.fileno()}").readlink()
            if self._is_at(path):
                return path.parent
        raise OutputDeleted(self._path.parent)

    def follow(self, use: Callable[[Path], T]) -> T:
        """Call `use` with the folder, and again if it failed because the folder was renamed."""
        while True:
            folder = self.folder
            try:
                return use(folder)
            except ReprocsError:
                if self.folder == folder:
                    raise

    def _is_at(self, path: Path) -> bool:
        with suppress(OSError):
            return os.path.samestat(os.fstat(self.file.fileno()), path.stat())
        return False

    def _lock(self) -> bool:
        with suppress(OSError):  # some network shares have no locks, and must still be usable
            return lock_descriptor(self.file.fileno(), blocking=False)
        return True


def _remove_lock(folder: Path) -> None:
    with writing_to(folder):
        (folder / LOCK_NAME).unlink()
