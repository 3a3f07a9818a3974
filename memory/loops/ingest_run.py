"""What an engine receives to extract from one episode."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from memory.common.concurrency import run_in_thread_if_large
from memory.common.date_text import date_text
from memory.common.errors import EverwasError
from memory.common.mentions import possible_names
from memory.common.names import fold, spellings
from memory.common.own_context import own_context_spans, stray_fact_spans
from memory.common.triple import Triple
from memory.common.when import When
from memory.core import Memory
from memory.edit.entities import EntityUpsert
from memory.edit.identity import entities_named
from memory.edit.sagas import SAGA_ORDER
from memory.loops.findings import Findings, clipped, counted
from memory.loops.run import Run
from memory.loops.staging import Staging
from memory.loops.steps import StepLog
from memory.loops.usage import ModelMeter
from memory.loops.writes import Change, Ending, EntityChange, FactChange, Redating
from memory.write.draft import Draft
from store.ontology import Ontology
from store.query import Compare, In, R, Select
from store.records import AnyFact, Entity, Episode, Fact, Record

_NAMES_A_QUERY = 2000
_DROPPED_CHARS = 200
_DROPS_AS_STEPS = 10


class IngestRun(Run):
    """The run of one ingest job. Its writes are staged: its reads see them, and they commit together at the end.

    Each write is staged whole, or raises an EverwasError and leaves nothing. The entities that it names are matched or
    made, and the episode MENTIONS them. By default, reads are about the time when the episode was said.
    """

    def __init__(self, memory: Memory, meter: ModelMeter, episode: Episode, scratch: Draft, log: StepLog) -> None:
        super().__init__(memory, meter, (episode.group_id,), When(valid_at=episode.valid_at), log)
        self.episode = episode
        self.ontology = scratch.group.ontology or Ontology()
        self.staging = Staging(memory, episode, scratch)
        # The episodes that gave the shown records some of their text.
        self._contributors = {episode.uuid}
        # What the engine read and the server refused, each with the reason.
        self.dropped: list[str] = []
        self._readable: str | None = None

    async def readable_content(self) -> str:
        if self._readable is None:
            content = self.episode.content
            self._readable = await run_in_thread_if_large(len(content) // 100, lambda: readable(content))
        return self._readable

    async def named(self, names: Iterable[str]) -> dict[str, list[Entity]]:
        """Gives the entities that have each name or alias, by its folded form, in the order asked."""
        return await self._by_name(list(map(fold, names)))

    async def known_entities(self, text: str) -> list[Entity]:
        """Gives the entities whose name or alias is in the text as whole words, in order of appearance."""
        named = await self._by_name(await run_in_thread_if_large(len(text) // 100, lambda: possible_names(text)))
        return list({entity.uuid: entity for entities in named.values() for entity in entities}.values())

    async def earlier_turns(self, count: int) -> list[Episode]:
        """Gives the last episodes of its saga before this one, oldest first."""
        episode = self.episode
        if episode.saga_uuid is None:
            return []
        in_saga, place = (Compare("saga_uuid", "=", episode.saga_uuid),), (episode.valid_at, episode.arrival)
        turns = await self.reader.select(Select(Episode, self.groups, in_saga, SAGA_ORDER, True, place, count))
        await self.add_evidence(Findings(episodes=turns[::-1]))
        return turns[::-1]

    async def add_entities(self, items: Sequence[EntityUpsert]) -> list[Entity]:
        """Stages entities, and gives one for each item. An item with only a name or a uuid is a plain mention."""
        arguments = {"nodes": [{"name": item.name or item.uuid, "labels": list(item.labels)} for item in items]}
        return list((await self._logged("batch_create_nodes", arguments, EntityChange(items))).entities)

    async def add_facts(self, triples: Sequence[Triple]) -> list[Fact]:
        """Stages a fact for each triple. An undated one restates the fact that holds when said, or starts then."""
        edges = [{"source": triple.subject, "relation": triple.relation, "target": triple.object} for triple in triples]
        written = await self._logged("batch_create_edges", {"edges": edges}, FactChange(triples))
        return [fact for fact in written.facts if isinstance(fact, Fact)]

    async def end_fact(self, ending: Ending) -> None:
        how = {"invalid_at": date_text(ending.at.at, ending.at.precision)} if ending.at else {"retracted": True}
        await self._logged("end_edge", {"edge": ending.fact_uuid, **how}, ending)

    async def redate_fact(self, redating: Redating) -> None:
        dates = (("valid_at", redating.start), ("invalid_at", redating.end))
        how = {name: date_text(date.at, date.precision) for name, date in dates if date}
        await self._logged("update_edge", {"edge": redating.fact_uuid, **how}, redating)

    def drop(self, what: str, why: str) -> None:
        """Notes for the job that something which the engine read is not stored."""
        self.dropped.append(line := f'Skipped "{clipped(what, _DROPPED_CHARS, one_line=True)}": {why}')
        if len(self.dropped) <= _DROPS_AS_STEPS:
            self.think(line)

    async def add_evidence(self, findings: Findings) -> None:
        await super().add_evidence(findings)
        facts = {fact.uuid: fact for fact in findings.facts}
        shown: list[Entity | AnyFact] = [*self.evidence.entities.among(findings.node_uuids), *facts.values()]
        self._contributors.update(claim.episode for record in shown for claim in record.claims if claim.episode)

    async def select(self, query: Select[R]) -> list[R]:
        return await self.staging.trial.draft.query(query)

    async def records(self, kind: type[R], uuids: Collection[str]) -> list[R]:
        return list((await self.staging.trial.draft.get(kind, uuids)).values())

    def staged(self, kind: type[R]) -> list[R]:
        return self.staging.trial.draft.staged(kind)

    async def saw_erased_text(self) -> bool:
        """Tells whether a record that the run read has been erased since. If so, its steps must not be stored."""
        evidence, new = self.evidence, self.staging.new_uuids
        shown: dict[type[Record], set[str]] = {
            Entity: evidence.entities.records.keys() - new,
            Fact: evidence.facts.records.keys() - new,
            Episode: evidence.episodes.records.keys() | self._contributors,
        }
        queries = [Select(kind, self.groups, (In("uuid", uuids),)) for kind, uuids in shown.items()]
        stored = await asyncio.gather(*map(self.reader.count, queries))
        read = {self.episode.uuid: self.episode, **evidence.episodes.records}
        is_blanked = any(now.blanked != read[now.uuid].blanked for now in await self.reader.many(Episode, list(read)))
        return is_blanked or stored != [len(uuids) for uuids in shown.values()]

    async def _by_name(self, keys: list[str]) -> dict[str, list[Entity]]:
        found: defaultdict[str, dict[str, Entity]] = defaultdict(dict)
        for start in range(0, len(keys), _NAMES_A_QUERY):
            for entity in await entities_named(self.staging.trial.draft, set(keys[start : start + _NAMES_A_QUERY])):
                for key in (entity.name_key, *map(fold, entity.aliases)):
                    found[key][entity.uuid] = entity
        for key in list(found):
            for spelling in spellings(key):
                found.setdefault(spelling, found[key])
        return {key: list(found[key].values()) for key in keys if key in found}

    async def _stage(self, change: Change) -> Findings:
        uuids = await self.staging.add(change)
        draft = self.staging.trial.draft
        if isinstance(change, EntityChange):
            entities = [draft.loaded(Entity, uuid) for uuid in uuids]
            return Findings(entities=entities, note=f"Noted {counted(len(set(uuids)), 'entity', 'entities')}.")
        verb = "Corrected" if isinstance(change, Redating) else "Noted"
        if isinstance(change, Ending):
            verb = "Ended" if change.at else "Retracted"
        facts = [draft.loaded(Fact, uuid) for uuid in uuids]
        return Findings(facts=facts, note=f"{verb} {counted(len(set(uuids)), 'fact', 'facts')}.")

    async def _logged(self, tool: str, arguments: dict[str, Any], change: Change) -> Findings:
        self.log_call(tool, arguments)
        try:
            return await self.log_result(tool, await self._stage(change))
        except EverwasError as error:
            self.log_failure(tool, error)
            raise


def readable(content: str) -> str:
    """Gives the content with spaces in place of Everwas's own `context`, which is no news. Every offset holds."""
    for find_spans in (own_context_spans, stray_fact_spans):
        parts, done = [], 0
        for start, end in find_spans(content):
            parts += [content[done:start], " " * (end - start)]
            done = end
        content = "".join(parts) + content[done:]
    return content
