"""Checks what a model read in a passage, and stages all of it that keeps the rules."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from memory.common.errors import BadInput, EverwasError
from memory.common.names import fold
from memory.common.ontology import OntologyRules
from memory.common.triple import Triple
from memory.edit.entities import EntityUpsert
from memory.edit.statements import differ_in_words
from memory.engines.llm.ingest.changes import change_of
from memory.engines.llm.ingest.dates import span_of
from memory.engines.llm.ingest.details import attributes_of
from memory.engines.llm.ingest.entities import upsert_of
from memory.engines.llm.ingest.quoting import Passage
from memory.engines.llm.ingest.reading import Item, ReadChange, ReadEntity, ReadFact, Refusal
from memory.engines.llm.ingest.references import NoSpeaker, References, unforgotten
from memory.engines.llm.ingest.refusals import described
from memory.loops.ingest_run import IngestRun
from memory.loops.refusals import stage_valid
from memory.loops.tools.arguments import unknown_handle
from memory.loops.writes import Redating, Succession
from store.records import Fact

_UNCERTAIN = 0.6


class Recorder:
    """Records one reply."""

    def __init__(self, run: IngestRun, passage: Passage, references: References) -> None:
        self._run = run
        self._passage = passage
        self._references = references
        self._rules = OntologyRules(run.ontology)
        # A fact that is sent again with the same quote means the next place where those words stand.
        self._quoted_to: dict[tuple[str, ...], int] = {}
        # The first wording of each triple, with its dates.
        self._wordings: dict[tuple[object, ...], str] = {}
        self.refusals: list[Refusal] = []

    async def record(self, items: Sequence[Item]) -> None:
        await self._record_entities([item for item in items if isinstance(item, ReadEntity)])
        triples: dict[int, Triple] = {}
        facts = [item for item in items if isinstance(item, ReadFact)]
        for place, read in enumerate(facts):
            with self._refusing(read):
                triples[place] = await self._triple(read)
        # What is over is ended first, so that a fact which begins again does not restate it.
        own_refs = {read.ref for read in facts}
        changes = [item for item in items if isinstance(item, ReadChange)]
        await self._record_changes([read for read in changes if read.fact not in own_refs], list(triples.values()))
        await self._record_facts([facts[place] for place in triples], list(triples.values()))
        await self._record_changes([read for read in changes if read.fact in own_refs], ())

    async def _record_entities(self, entities: Sequence[ReadEntity]) -> None:
        upserts: list[tuple[ReadEntity, EntityUpsert]] = []
        names: Counter[str] = Counter()
        for read in dict.fromkeys(entities):
            with self._refusing(read):
                upserts.append((read, await upsert_of(self._run, read, self._references, names)))
                names[fold(read.name)] += 1
        added, refused = await stage_valid(self._run, self._run.add_entities, [upsert for _, upsert in upserts])
        self.refusals += (Refusal(upserts[place][0], error.message) for place, error in refused.items())
        uuids = self._references.entities
        for place, entity in added.items():
            read, upsert = upserts[place]
            if read.ref.startswith("#"):
                uuids[read.ref] = entity.uuid
            # Where an id chose among namesakes, the bare name means the same one, unless the reading has two.
            if names[name := fold(read.name)] > 1 or uuids.get(name, entity.uuid) != entity.uuid:
                uuids.pop(name, None)
            elif upsert.uuid or upsert.external_id:
                uuids[name] = entity.uuid

    async def _record_facts(self, facts: Sequence[ReadFact], triples: Sequence[Triple]) -> None:
        run = self._run
        added, refused = await stage_valid(run, run.add_facts, triples)
        self.refusals += (Refusal(facts[place], error.message) for place, error in refused.items())
        self._references.facts.update((facts[at].ref, fact.uuid) for at, fact in added.items() if facts[at].ref)
        if replacing := frozenset(fact.name_key for at, fact in added.items() if triples[at].replaces):
            await run.staging.add(Succession(replacing))

    async def _record_changes(self, changes: Sequence[ReadChange], stated: Sequence[Triple]) -> None:
        run = self._run
        for read in changes:
            with self._refusing(read):
                if (fact := await self._references.fact(run, read.fact)) is None:
                    raise unknown_handle(read.fact, "fact")
                if fact.uuid not in run.staging.trial.facts and not run.staging.trial.draft.stored(Fact, fact.uuid):
                    # The server resumed it during this run, and will give it another uuid when the run commits.
                    raise BadInput("That fact cannot be changed yet. State it again in `facts`, with its dates.")
                change = change_of(read, fact, self._passage.find(read.quote), run.episode, stated)
                await (run.redate_fact(change) if isinstance(change, Redating) else run.end_fact(change))

    async def _triple(self, read: ReadFact) -> Triple:
        run, key = self._run, (read.subject, read.relation, read.object, read.quote)
        first, last = self._passage.find(read.quote, self._quoted_to.get(key, 0))
        self._quoted_to[key] = last
        declared = self._rules.relation_types.get(fold(read.relation))
        value_type = (declared and declared.value_type) or read.value_type
        subject, subject_id = await self._references.entity(run, read.subject)
        target, target_id = (
            (unforgotten(read.object), None) if value_type else await self._references.entity(run, read.object)
        )
        start, end = span_of(read, run.episode)
        attributes = attributes_of(read.details, declared) | ({"role": read.role} if read.role else {})
        worded = self._wordings.setdefault(
            (subject, subject_id, fold(read.relation), target, target_id, start, end), read.fact
        )
        return Triple(
            subject=subject,
            subject_id=subject_id,
            relation=read.relation,
            object=target,
            object_id=target_id,
            sentence=unforgotten(read.fact) or None,
            confidence=_UNCERTAIN if "uncertain" in read.flags else None,
            # Undated, it starts when it was said anyway, and may restate a fact that holds.
            valid_at=None if start and start.is_said and (not end or end.is_said) else start,
            invalid_at=end,
            value_type=value_type,
            unit=read.unit or None,
            replaces="replaces" in read.flags or None,
            pinned="pinned" in read.flags or None,
            is_another="another" in read.flags or differ_in_words(read.fact, worded, read.relation),
            attributes=attributes,
            quote=run.episode.content[first:last],
            quote_from=first,
        )

    @contextmanager
    def _refusing(self, item: Item) -> Iterator[None]:
        try:
            yield
        except NoSpeaker as error:
            self._run.drop(described(self._run, item), error.message)
        except EverwasError as error:
            self.refusals.append(Refusal(item, error.message.removesuffix(" Nothing was stored.")))
