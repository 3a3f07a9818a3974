"""The file of a saved view: its arrays, then a header in JSON, then the header's length and checksum."""

import mmap
import os
import struct
import sys
import unicodedata
import weakref
from collections.abc import Iterator, Mapping
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple
from zlib import crc32

import msgspec
import numpy as np
import regex
import Stemmer

from memory.views.feed import Position
from memory.views.parts import Array, Mapped, Part

_TRAILER = struct.Struct("<II")
_ALIGNMENT = 64
_PIECE_BYTES = 2**22
# So that a commit's sync never has to wait for more than this of a view to reach the disk.
_SYNC_BYTES = 2**25
# The code that decides what a saved view holds.
_SOURCES = ("common", "embedding", "english", "paths", "search", "views")


class Damaged(Exception):
    """The file is not as it was written."""


class NoRoom(Exception):
    """The file would be larger than it may be."""


class Withdrawn(Exception):
    """An erasure removed the file while it was being written."""


class Origin(msgspec.Struct, frozen=True):
    """What a view was made from, and by."""

    file_id: str
    code: str
    kind: str
    group_id: str
    position: Position
    # A view may have read records that are newer than its position, but none that is newer than this.
    horizon: Position
    records: int


class _Extent(NamedTuple):
    path: tuple[str, ...]
    dtype: str
    offset: int
    size_bytes: int


class _Header(msgspec.Struct):
    origin: Origin
    extents: list[_Extent]
    size_bytes: int
    checksum: int


@cache
def code_version() -> str:
    """Changes with the code that builds views, and with whatever splits a text into terms."""
    libraries = (sys.byteorder, unicodedata.unidata_version, regex.__version__, Stemmer.version())
    digest = blake2b(repr(libraries).encode(), digest_size=16)
    for package in _SOURCES:
        for source in sorted((Path(__file__).parents[1] / package).glob("*.py")):
            digest.update(source.read_bytes())
    return digest.hexdigest()


def write_view(file: BinaryIO, origin: Origin, parts: Part, most_bytes: int) -> None:
    extents, size, synced, checksum = [], 0, 0, 0
    for path, arrays in _arrays_in(parts, ()):
        offset, dtype = size, "u1"
        for array in arrays:
            dtype, data = array.dtype.str, np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
            for start in range(0, len(data), _PIECE_BYTES):
                piece = data[start : start + _PIECE_BYTES]
                if (size := size + len(piece)) > most_bytes:
                    raise NoRoom
                checksum = crc32(piece, checksum)
                file.write(piece)
                if size - synced >= _SYNC_BYTES:
                    _sync(file)
                    synced = size
        extents.append(_Extent(path, dtype, offset, size - offset))
        padding = bytes(-size % _ALIGNMENT)
        size, checksum = size + file.write(padding), crc32(padding, checksum)
    header = msgspec.json.encode(_Header(origin, extents, size, checksum))
    if size + len(header) + _TRAILER.size > most_bytes:
        raise NoRoom
    file.write(header + _TRAILER.pack(len(header), crc32(header)))
    _sync(file)


def _sync(file: BinaryIO) -> None:
    if not os.fstat(file.fileno()).st_nlink:
        raise Withdrawn
    file.flush()
    os.fsync(file.fileno())


def _arrays_in(part: Part, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Iterator[Array]]]:
    if callable(part):
        yield from _arrays_in(part(), path)
    elif isinstance(part, Mapping):
        for name, inner in part.items():
            yield from _arrays_in(inner, (*path, name))
    else:
        yield path, iter((part,)) if isinstance(part, np.ndarray) else part


class SavedFile:
    """An open file. It can still be mapped after it has been removed or replaced."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._descriptor = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._descriptor)
        self._header = self._read_header()
        self.origin = self._header.origin

    def _read_header(self) -> _Header:
        end = os.fstat(self._descriptor).st_size - _TRAILER.size
        if end < 0:
            raise Damaged
        length, checksum = _TRAILER.unpack(os.pread(self._descriptor, _TRAILER.size, end))
        if (
            length > min(end, _PIECE_BYTES)
            or crc32(raw := os.pread(self._descriptor, length, end - length)) != checksum
        ):
            raise Damaged
        try:
            header = msgspec.json.decode(raw, type=_Header)
        except msgspec.DecodeError:
            raise Damaged from None
        if header.size_bytes != end - length:
            raise Damaged
        return header

    def mapped(self) -> Mapped:
        """Checks every byte, and gives the arrays. Processes share each page until one of them writes to it."""
        size, checksum = self._header.size_bytes, 0
        # A disk's error is an exception when the file is read, but a fatal signal when it is mapped.
        buffer = memoryview(bytearray(min(size, _PIECE_BYTES)))
        for start in range(0, size, _PIECE_BYTES):
            checksum = crc32(buffer[: os.preadv(self._descriptor, [buffer[: size - start]], start)], checksum)
        if checksum != self._header.checksum:
            raise Damaged
        data = np.frombuffer(mmap.mmap(self._descriptor, size, access=mmap.ACCESS_COPY), np.uint8)
        tree: dict[str, Any] = {}
        for (*branches, name), dtype, offset, size_bytes in self._header.extents:
            branch = tree
            for step in branches:
                branch = branch.setdefault(step, {})
            branch[name] = data[offset : offset + size_bytes].view(dtype)
        return tree
