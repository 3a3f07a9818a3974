"""Reads a file that a client has sent into episodes."""

import asyncio
import re
from collections.abc import Hashable
from functools import partial
from weakref import WeakValueDictionary

import anyio
from anyio.lowlevel import RunVar
from msgspec.structs import replace

from memory.common.errors import BadInput, LimitExceeded
from memory.common.limits import Limits
from memory.files.documents.converting import convert_document
from memory.files.gathering import Gatherer
from memory.files.read_options import ReadOptions
from memory.files.rows import ParsedFiles
from memory.files.sandbox import Sandbox
from store.records import Attributes
from store.threads import working_for

# Further uploads wait their turn, which bounds the memory that they take together.
_AT_ONCE = 2
_CAUSES_SHOWN = 20
# One group's uploads go one at a time, so that a place is left for the others.
_queues: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()
_slots = RunVar[anyio.Semaphore]("upload_slots")
# Readers name the command's flags in their errors. A client needs the fields that do the same.
_FIELDS = {
    "--day-first": "dayFirst: true",
    "--month-first": "dayFirst: false",
    "--encoding": "encoding:",
    "--time-zone": "timeZone",
    "--speaker": "speaker",
    "--at": "validAt",
}
_FLAG = re.compile(rf"(?<!\S)({'|'.join(_FIELDS)})\b")
# A file of no known format is tried as a table last, and the advice for tables is of no use to a client.
_TABLE_FLAG = re.compile(r"(?<!\S)--(column|entity-column|no-header|relation)\b")


async def read_upload(name: str, data: bytes, options: ReadOptions, limits: Limits) -> ParsedFiles:
    """Every format is read in a sandbox, which ends with the request."""
    if (slots := _slots.get(None)) is None:
        _slots.set(slots := anyio.Semaphore(_AT_ONCE))
    async with _queues.setdefault(working_for.get(), asyncio.Lock()), slots:
        with Sandbox(limits) as sandbox:
            sandbox.start()
            return await asyncio.to_thread(sandbox.run, _read, name, data, options, limits)


def add_attributes(contents: ParsedFiles, attributes: Attributes) -> None:
    for row in contents.episodes if attributes else ():
        row.value = replace(row.value, attributes=(row.value.attributes or {}) | attributes)


def give_external_id(contents: ParsedFiles, name: str, external_id: str, new_version: bool) -> None:
    """Gives the caller's id to the uploaded document, or to an e-mail and not to what it encloses."""
    if not (row := next((row for row in contents.episodes if row.value.path == name), None)):
        raise BadInput("Each episode of a chat or an archive has an id of its own. Leave out externalId.")
    row.value = replace(row.value, external_id=external_id, new_version=new_version)


def _read(name: str, data: bytes, options: ReadOptions, limits: Limits) -> ParsedFiles:
    gatherer = Gatherer(options, partial(convert_document, limits=limits, encoding=options.encoding))
    try:
        gatherer.add(name, data)
    except BadInput as error:
        raise BadInput(_for_client(name, error.message)) from None
    contents = gatherer.contents
    if contents.triples or contents.entities or contents.locales or contents.node_lists:
        raise BadInput(
            f"{name}: It holds a table or a graph, not a document or a chat. Use upsertTriples, or `everwas import`."
        )
    if problems := contents.problems:
        causes = list(dict.fromkeys(_for_client(name, str(problem)) for problem in problems))
        if len(causes) > _CAUSES_SHOWN:
            causes[_CAUSES_SHOWN:] = [f"And {len(causes) - _CAUSES_SHOWN:,} more."]
        raise (LimitExceeded if isinstance(problems[0].error, LimitExceeded) else BadInput)("\n".join(causes))
    if len(contents.episodes) > limits.max_batch_items:
        raise LimitExceeded(
            f"{name}: It gives {len(contents.episodes):,} episodes, and the limit is {limits.max_batch_items:,}. "
            "Use `everwas import`, which has none."
        )
    return ParsedFiles(episodes=contents.episodes, notes=list(map(_with_fields, contents.notes)))


def _for_client(name: str, refusal: str) -> str:
    if not _TABLE_FLAG.search(refusal):
        return _with_fields(refusal)
    return (
        f"{name}: It is not a document or a chat of a known format, or holds a file that is not. "
        "Give plain text a name that ends in .md. For a table, use `everwas import`."
    )


def _with_fields(message: str) -> str:
    return _FLAG.sub(lambda flag: _FIELDS[flag[0]], message)
