"""The folder of saved views. It has a folder for each group, with a file for each store and kind of view.

Erasing needs no lock. A saver makes its empty file before it reads the group's version, and an eraser removes every
file of the group after its commit. So a file either holds the group as it was after the erasure, or is removed.
"""

import logging
import os
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path
from tempfile import mkstemp
from typing import BinaryIO

from memory.views.file import Damaged, Origin, SavedFile, Withdrawn, code_version

log = logging.getLogger(__name__)
_PRIVATE = 0o700
_UNFINISHED = ".unfinished"
_NAME_CHARS = 32
# The folder may be one that holds other things too, and only what has this form is ever removed.
_GROUPS = "[0-9a-f]" * _NAME_CHARS
# A file's time is renewed while a process maps it. One that is in use is not removed to make room for another.
_IN_USE_SECONDS = 120


class Busy(Exception):
    """Another process is saving a view."""


def hashed_name(text: str) -> str:
    return blake2b(text.encode(), digest_size=_NAME_CHARS // 2).hexdigest()


@dataclass(frozen=True, slots=True)
class IndexFolder:
    # None if views are not saved.
    root: Path | None = None
    # Tells this store's files from those of others in the same folder.
    store_name: str = "store"
    budget_bytes: int = 0
    # Where files may be left from other settings. Erasing reaches them too.
    other_roots: Sequence[Path] = ()

    def open(self, group_id: str, kind: str) -> SavedFile | None:
        return self._open(self._path(group_id, kind)) if self.root else None

    def origins(self) -> list[Origin]:
        """Tells what this store's files hold."""
        paths = self._root.glob(f"{_GROUPS}/{self.store_name}.*")
        return [file.origin for path in paths if (file := self._open(path))]

    def open_all(self, group_id: str) -> list[SavedFile]:
        paths = (self.root / hashed_name(group_id)).glob(f"{self.store_name}.*") if self.root else ()
        return [file for path in paths if (file := self._open(path))]

    def _open(self, path: Path) -> SavedFile | None:
        """Removes a file that is damaged, misplaced or of other code."""
        try:
            file = SavedFile(path)
        except Damaged:
            pass
        except OSError:
            return None
        else:
            if file.origin.code == code_version() and path == self._path(file.origin.group_id, file.origin.kind):
                return file
        _remove(path)
        return None

    def mark_used(self, group_id: str, kind: str) -> None:
        with suppress(OSError):
            os.utime(self._path(group_id, kind))

    def remove(self, group_id: str, kind: str) -> None:
        _remove(self._path(group_id, kind))

    def has_group(self, group_id: str) -> bool:
        return bool(self._folders_of(group_id))

    def has_file(self, group_id: str, kind: str) -> bool:
        return os.access(self._path(group_id, kind), os.F_OK)

    def remove_group(self, group_id: str) -> None:
        """Takes other stores' files of that group id too, since one store may go by several addresses."""
        for folder in self._folders_of(group_id):
            try:
                # A file that is finished between the two listings is in the second.
                for is_unfinished in (True, False):
                    for path in list(folder.iterdir()):
                        if (path.suffix == _UNFINISHED) == is_unfinished:
                            path.unlink(missing_ok=True)
            except FileNotFoundError:
                continue
            except OSError as error:
                log.error("%s may hold erased data, and cannot be emptied: %s. Delete it.", folder, error.strerror)
            with suppress(OSError):
                folder.rmdir()

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Lets one process at a time save, so that the others find its file and need write none."""
        # It is slow to import, and most commands save nothing.
        from filelock import FileLock, Timeout

        self._root.mkdir(_PRIVATE, parents=True, exist_ok=True)
        lock = FileLock(self._root / "saving.lock", blocking=False, mode=0o600)
        try:
            lock.acquire()
        except Timeout:
            raise Busy from None
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def unfinished(self, group_id: str) -> Iterator[tuple[BinaryIO, Path]]:
        """Gives a new file, which is removed unless it is given to `finish`."""
        folder = self._root / hashed_name(group_id)
        folder.mkdir(_PRIVATE, exist_ok=True)
        try:
            descriptor, name = mkstemp(_UNFINISHED, dir=folder)
        except FileNotFoundError:
            raise Withdrawn from None
        try:
            with os.fdopen(descriptor, "wb") as file:
                yield file, Path(name)
        finally:
            _remove(Path(name))

    def finish(self, unfinished: Path, group_id: str, kind: str) -> None:
        try:
            unfinished.replace(self._path(group_id, kind))
        except FileNotFoundError:
            raise Withdrawn from None
        self.tidy()

    def room_for(self, group_id: str, kind: str) -> int:
        """How large the file may be. It leaves half of the disk's free space, which the store may need."""
        own, since = self._path(group_id, kind), time.time() - _IN_USE_SECONDS
        in_use = sum(size for used, size, path in self._files() if used > since and path != own)
        return min(self.budget_bytes - in_use, shutil.disk_usage(self._root).free // 2)

    def is_untidy(self) -> bool:
        return next(self._unwanted(), None) is not None

    def tidy(self) -> None:
        """In a turn, removes what a killed process left, and the least recently used files beyond the budget."""
        for path in self._unwanted():
            _remove(path)

    def _unwanted(self) -> Iterator[Path]:
        total = 0
        for _, size, path in sorted(self._files(), reverse=True):
            if path.suffix == _UNFINISHED or (total := total + size) > self.budget_bytes:
                yield path

    def _files(self) -> Iterator[tuple[float, int, Path]]:
        for path in self._root.glob(f"{_GROUPS}/*"):
            with suppress(FileNotFoundError):
                status = path.stat()
                yield status.st_mtime, status.st_size, path

    @property
    def _root(self) -> Path:
        assert self.root, "Views are not saved"
        return self.root

    def _path(self, group_id: str, kind: str) -> Path:
        return self._root / hashed_name(group_id) / f"{self.store_name}.{kind}"

    def _folders_of(self, group_id: str) -> list[Path]:
        folders = (root / hashed_name(group_id) for root in (self.root, *self.other_roots) if root)
        return list(filter(os.path.isdir, folders))


def _remove(path: Path) -> None:
    """Also removes the group's folder, if that leaves it empty."""
    with suppress(OSError):
        path.unlink(missing_ok=True)
        path.parent.rmdir()
