"""The export format: JSON Lines of a header, the group's records as they are stored, and a trailer with a checksum."""

import re
from collections.abc import Iterable, Iterator
from hashlib import sha256
from typing import BinaryIO, NamedTuple, TypeVar

import msgspec
from msgspec import Raw, Struct

from memory.common.errors import quoted
from memory.files.rows import BadFile
from store.bookkeeping import Commit, Group, Merge, Redirect
from store.formats import FORMAT_VERSION
from store.jobs import Job
from store.records import Community, Entity, Episode, Fact, Link, PastFact, Record, Saga
from store.shelves import Restatement, ShelvedClaim

T = TypeVar("T")
FORMAT = "everwas-export"
# The kinds in the order in which they are written, each with the columns that order it. A record comes after those
# that it refers to, and jobs come last, so that no worker starts on a half-restored group.
ORDER: dict[type[Record], tuple[str, ...]] = {
    Entity: ("uuid",),
    Episode: ("uuid",),
    Community: ("uuid",),
    Saga: ("uuid",),
    Fact: ("uuid",),
    PastFact: ("fact_uuid", "recorded_at"),
    ShelvedClaim: ("uuid",),
    Restatement: ("uuid",),
    Link: ("type", "uuid"),
    Redirect: ("uuid",),
    Merge: ("uuid",),
    Commit: ("version",),
    Job: ("uuid",),
}
# The key in `Group.imported_files` under which a restore keeps its checkpoint. No file has a slash in its name.
RESTORE_KEY = "/export"

# Enough of a file to tell whether it is an export.
SNIFF_BYTES = 200
_OPENING = re.compile(rf'\s*{{\s*"format"\s*:\s*"{FORMAT}"'.encode())
_KINDS = {kind.__name__: kind for kind in ORDER}
_END = "End"
_encode = msgspec.json.Encoder().encode


class Checkpoint(Struct, frozen=True):
    """How far an export has been restored into a group."""

    digest: str
    # This is added to each version in the export's change feed.
    version_shift: int
    fresh_uuids: bool
    stored: int = 0
    finished: bool = False

    @classmethod
    def of(cls, group: Group | None) -> "Checkpoint | None":
        written = group.imported_files.get(RESTORE_KEY) if group and not group.erased else None
        return msgspec.json.decode(written, type=cls) if written else None


class ExportedRecord(NamedTuple):
    record: Record
    vector: bytes | None = None


class _Versioned(Struct):
    format: str
    version: int


class _Header(_Versioned):
    group: Group


class _Line(Struct):
    kind: str
    record: Raw
    vector: bytes | None = None


class _Trailer(Struct):
    records: int
    sha256: str


def is_export(opening: bytes) -> bool:
    return bool(_OPENING.match(opening))


class ExportWriter:
    def __init__(self, out: BinaryIO, group: Group) -> None:
        self._out = out
        self._digest = sha256()
        self.records = 0
        self._write(_encode(_Header(FORMAT, FORMAT_VERSION, group)))

    def add(self, page: Iterable[ExportedRecord]) -> None:
        for record, vector in page:
            line = {"kind": type(record).__name__, "record": record}
            self._write(_encode(line if vector is None else {**line, "vector": vector}))
            self.records += 1

    def finish(self) -> None:
        self._write(_encode({"kind": _END, "record": _Trailer(self.records, self._digest.hexdigest())}))

    def _write(self, line: bytes) -> None:
        self._digest.update(line + b"\n")
        self._out.write(line + b"\n")


class ExportReader:
    """Reads an export in one pass. `digest` is set once `records` has reached the trailer and verified it."""

    def __init__(self, file: str, source: BinaryIO) -> None:
        source.seek(0)
        self.file = file
        self.line = 0
        self.digest = ""
        self._lines = self._nonblank_lines(source)
        self._hash = sha256()
        header = next(self._lines, b"")
        version = self._decode(header, _Versioned).version
        if not 1 <= version <= FORMAT_VERSION:
            raise BadFile(
                file, f"It has format version {version}, and this release reads 1 to {FORMAT_VERSION}. Upgrade Everwas."
            )
        self.group = self._decode(header, _Header).group
        self._hash.update(header + b"\n")

    def records(self) -> Iterator[ExportedRecord]:
        for count, text in enumerate(self._lines):
            line = self._decode(text, _Line)
            if line.kind == _END:
                self._check_trailer(self._decode(line.record, _Trailer), count)
                return
            if line.kind not in _KINDS:
                raise self.damaged(f"{quoted(line.kind)} is no kind of record")
            self._hash.update(text + b"\n")
            yield ExportedRecord(self._decode(line.record, _KINDS[line.kind]), line.vector)
        raise self.damaged("it is cut short here, before its last line")

    def damaged(self, cause: str) -> BadFile:
        return BadFile(self.file, f"The export is damaged: {cause}. Export the group again.", self.line)

    def _check_trailer(self, trailer: _Trailer, count: int) -> None:
        if trailer.records != count:
            raise self.damaged(f"it was written with {trailer.records:,} records, and has {count:,}")
        if trailer.sha256 != self._hash.hexdigest():
            raise self.damaged("it was edited after it was written, so its checksum is wrong")
        if next(self._lines, None):
            raise self.damaged("something follows its last line")
        self.digest = trailer.sha256

    def _nonblank_lines(self, source: BinaryIO) -> Iterator[bytes]:
        for line in source:
            self.line += 1
            if line := line.strip():
                yield line

    def _decode(self, text: bytes | Raw, kind: type[T]) -> T:
        try:
            return msgspec.json.decode(text, type=kind)
        except (msgspec.DecodeError, RecursionError, UnicodeDecodeError) as error:
            raise self.damaged(f"this line is cut short or edited ({error})") from None
