"""Turns the entities that a model read into upserts."""

from collections.abc import Container

import regex

from memory.common.errors import BadInput, quoted
from memory.common.mentions import occurs
from memory.common.names import fold, is_first_person, new_uuid
from memory.common.ontology import OntologyRules
from memory.edit.entities import EntityUpsert
from memory.engines.llm.ingest.details import attributes_of
from memory.engines.llm.ingest.reading import ReadEntity
from memory.engines.llm.ingest.references import References, unforgotten
from memory.loops.evidence import HANDLE
from memory.loops.ingest_run import IngestRun

OTHER_SCRIPT = regex.compile(r"[\p{L}--\p{Latin}]", regex.VERSION1)


async def upsert_of(run: IngestRun, read: ReadEntity, references: References, taken: Container[str]) -> EntityUpsert:
    """`taken` has the folded names that the reading has given to other entities."""
    is_known = HANDLE.fullmatch(read.ref) or read.ref in references.entities
    name, uuid = await references.entity(run, read.ref if is_known else read.name)
    aliases = [unforgotten(alias) for alias in read.aliases if alias.strip() and not is_first_person(alias)]
    renames = read.status == "renamed"
    if renames:
        uuid = uuid if is_known else await _only_one_named(run, [*aliases, name])
        name = unforgotten(read.name)
        if not uuid or not occurs(fold(name), fold(run.episode.content)):
            raise BadInput(f"To rename an entity {quoted(name)}, the text must have that name, and `ref` its handle.")
    elif is_known and not is_first_person(read.name) and read.name != read.ref:
        aliases.append(unforgotten(read.name))
    elif not is_known and (read.status == "namesake" or (read.ref and fold(name) in taken)):
        uuid = None if read.external_id and await _has_id(run, name, read.external_id) else new_uuid()
    elif not uuid and await _is_transcribed(run, name, aliases):
        uuid = await _only_one_named(run, [alias for alias in aliases if _differ_in_script(name, alias)])
        aliases.append(name)
    rules = OntologyRules(run.ontology)
    return EntityUpsert(
        name=name,
        uuid=uuid,
        external_id=read.external_id or None,
        labels=(read.type,) if read.type else (),
        aliases=[alias for alias in aliases if fold(alias) != fold(name) or uuid],
        summary=read.about or None,
        attributes=attributes_of(read.details, rules.entity_types.get(fold(read.type))),
        renames=renames,
    )


async def _is_transcribed(run: IngestRun, name: str, aliases: list[str]) -> bool:
    """Whether a new name comes with its spelling in another script, under which the entity may be known."""
    return any(_differ_in_script(name, alias) for alias in aliases) and not await run.named((name,))


def _differ_in_script(one: str, other: str) -> bool:
    return bool(OTHER_SCRIPT.search(one)) != bool(OTHER_SCRIPT.search(other))


async def _only_one_named(run: IngestRun, names: list[str]) -> str | None:
    uuids = {entity.uuid for entities in (await run.named(names)).values() for entity in entities}
    return uuids.pop() if len(uuids) == 1 else None


async def _has_id(run: IngestRun, name: str, external_id: str) -> bool:
    return any(entity.external_id == external_id for named in (await run.named((name,))).values() for entity in named)
