"""Finds the one group that a mutation by uuid is about."""

import asyncio
from collections.abc import Sequence

from memory.common.errors import BadInput, EverwasError, ItemErrors, NotFound, quoted
from memory.common.values import is_stand_in, not_an_entity
from memory.read.reader import Reader
from store.records import Record


async def group_of(
    reader: Reader, argument: str, uuids: Sequence[str], kinds: Sequence[type[Record]], noun: str
) -> str:
    """Gives the one group that all the uuids are in. Each must be of one of the `kinds`, which errors call `noun`."""
    if not uuids:
        raise BadInput(f"{argument} is empty. Name at least one {noun}.")
    found = await asyncio.gather(*(reader.many(kind, uuids) for kind in kinds))
    groups = {record.uuid: record.group_id for records in found for record in records}
    errors = ItemErrors(argument)
    group_id = next((groups[uuid] for uuid in uuids if uuid in groups), "")
    for index, uuid in enumerate(uuids):
        if uuid not in groups:
            errors.add(index, not_found(noun, uuid))
        elif groups[uuid] != group_id:
            errors.add(index, BadInput(f"This {noun} is in another group than the first. Send one group at a time."))
    errors.raise_any()
    return group_id


def not_found(noun: str, uuid: str) -> EverwasError:
    if is_stand_in(uuid):
        return not_an_entity(uuid)
    return NotFound(f"No {noun} has the uuid {quoted(uuid)}.")
