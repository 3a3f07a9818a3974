"""Random writes, after each of which every read agrees with a brute-force model."""

import asyncio
from itertools import count
from math import inf
from unittest.mock import patch

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test
from msgspec import UNSET

from memory.common.errors import EverwasError
from memory.common.times import DAY, Clock, Moment, period
from memory.common.triple import Triple
from memory.common.when import When
from memory.core import Memory
from memory.edit.corrections import Patch, invalidate_facts, retract_facts, update_fact
from memory.edit.entities import EntityUpsert, upsert_entities
from memory.edit.episodes import NewEpisode, add_episodes
from memory.edit.erase.erase import delete_edges
from memory.edit.erase.forget import forget_edges
from memory.edit.facts import upsert_triples
from memory.edit.merge.merge import merge_entities, undo_merge
from memory.edit.timelines import set_ontology
from memory.read.history import versions
from store.instants import BEGINNING, FOREVER
from store.ontology import Ontology, RelationType
from store.query import Select
from store.records import Episode, Fact, ValueType
from store.registry import open_store
from tests.support.time_model import Refused, TimeModel

SUBJECTS, OBJECTS = ("Ada", "Bo", "Cy"), ("Kestrel", "Heron", "Wren")
# The first two are one value.
VALUES = ("7", "7.0", "9")
YEARS = [period(year).at for year in range(2001, 2007)]
GROUP_NUMBERS = count()

years = st.sampled_from(YEARS)
flags = st.sampled_from((None, None, True, True, False))
places = st.integers(0, 30)
rows = st.tuples(
    st.sampled_from(SUBJECTS[:1] * 2 + SUBJECTS),
    st.sampled_from(("is_on", "is_on", "likes")),
    st.sampled_from((*OBJECTS, *OBJECTS, *VALUES)),
    st.none() | years,
    st.none() | st.none() | years,
    st.sampled_from((None, 0.5, 1.0)),
    flags,
).filter(lambda row: None in row[3:5] or row[3] < row[4])


class SteppedClock(Clock):
    """Starts amid the facts' years, so that some of them lie in the future and then come to pass."""

    def __init__(self):
        super().__init__()
        self.time = YEARS[2] + DAY

    def wall(self):
        return self.time


def moment(instant):
    return None if instant is None or abs(instant) == inf else Moment(instant)


def unbounded(instant):
    return {BEGINNING: -inf, FOREVER: inf}.get(instant, instant)


def triple(subject, relation, object_, start, end, confidence, replaces, **more):
    return Triple(
        subject=subject,
        relation=relation,
        object=object_,
        value_type=ValueType.NUMBER if object_ in VALUES else None,
        valid_at=moment(start),
        invalid_at=moment(end),
        confidence=confidence,
        replaces=replaces,
        **more,
    )


def modelled(subject, relation, object_, *rest):
    return subject, relation, float(object_) if object_ in VALUES else object_, *rest


class TwoClocks(RuleBasedStateMachine):
    """Callers' own writes. Each subclass adds one of two things that the model cannot mix."""

    def __init__(self, address, options, run):
        super().__init__()
        self.address, self.options, self.run = address, options, run
        self.group = f"run-{next(GROUP_NUMBERS)}"
        self.clock = SteppedClock()
        self.memory = Memory(run(open_store(address)), options, self.clock)
        self.model = TimeModel(set())
        self.recorded = []
        self.merge_ids = []
        named = [EntityUpsert(name=name) for name in SUBJECTS + OBJECTS]
        self.uuids = {entity.name: entity.uuid for entity in self.write(lambda draft: upsert_entities(draft, named))}
        self.declare({"is_on"})

    def teardown(self):
        self.run(self.memory.store.close())

    def write(self, change, expected=lambda now: None, ticks=1):
        """Does the same to both, which must both take it or both refuse it."""
        self.clock.time += 37 * DAY
        snapshot = self.model.snapshot()
        writing = self.memory.writer.write(self.group, None, change, ticks)
        try:
            expected(self.clock.time)
        except Refused:
            self.model.roll_back(snapshot)
            with pytest.raises(EverwasError):
                self.run(writing)
            return None
        self.model.resume()
        result, draft = self.run(writing)
        for fact in self.model.facts:
            same = (self.uuids[fact.subject], fact.relation, self.uuids.get(fact.object, fact.object), fact.start)
            fact.uuid = fact.uuid or next(
                new.uuid
                for new in draft.staged(Fact)
                if (new.source, new.name, new.value.number if new.value else new.target, unbounded(new.start)) == same
            )
        self.model.record(self.clock.time)
        self.recorded.append(self.clock.time)
        return result

    def send(self, batch, importing=False):
        triples, facts = [triple(*row) for row in batch], []

        def expected(now):
            for tick, row in enumerate(batch, now - len(batch) + 1):
                facts.append(self.model.upsert(*modelled(*row), tick, importing))

        uuids = self.write(lambda draft: upsert_triples(draft, triples, importing=importing), expected, len(batch))
        assert uuids == [fact.uuid for fact in facts]

    def pick(self, place):
        return self.model.facts[place % len(self.model.facts)]

    def version(self):
        return self.run(self.memory.reader().group(self.group)).version

    @rule(batch=st.lists(rows, min_size=1, max_size=4))
    def upsert(self, batch):
        self.send(batch)

    @precondition(lambda self: self.model.facts)
    @rule(place=places, start=years, object_=st.sampled_from(OBJECTS + VALUES), replaces=flags)
    def backfill(self, place, start, object_, replaces):
        fact = self.pick(place)
        self.send([(fact.subject, fact.relation, object_, start, None, None, replaces)])

    @rule(batch=st.lists(rows, min_size=1, max_size=5))
    def import_twice(self, batch):
        batch = sorted(batch, key=lambda row: (row[3] is None, row[3] is None and row[4] is None))
        self.send(batch, importing=True)
        version = self.version()
        self.send(batch, importing=True)
        assert self.version() == version

    @precondition(lambda self: self.model.facts)
    @rule(
        place=places,
        start=st.sampled_from([None, None, -inf, *YEARS]),
        end=st.sampled_from([None, None, inf, inf, *YEARS]),
        retracted=st.sampled_from([None, None, False, True]),
        replaces=st.none() | flags,
    )
    def correct(self, place, start, end, retracted, replaces):
        fact = self.pick(place)
        dates = [UNSET if date is None else moment(date) for date in (start, end)]
        patch = Patch(valid_at=dates[0], invalid_at=dates[1], retracted=retracted, replaces=replaces)

        def expected(now):
            if None not in (start, end) and end <= start:
                raise Refused
            self.model.correct(fact, start, end, retracted, replaces)

        self.write(lambda draft: update_fact(draft, fact.uuid, patch), expected)

    @precondition(lambda self: self.model.facts)
    @rule(place=places, at=st.none() | years)
    def invalidate(self, place, at):
        fact = self.pick(place)
        self.write(
            lambda d: invalidate_facts(d, [fact.uuid], moment(at)), lambda now: self.model.invalidate(fact, at or now)
        )

    @precondition(lambda self: self.model.facts)
    @rule(place=places)
    def retract(self, place):
        fact = self.pick(place)
        self.write(lambda d: retract_facts(d, [fact.uuid]), lambda now: self.model.correct(fact, None, None, True))

    @precondition(lambda self: self.model.facts)
    @rule(place=places)
    def delete(self, place):
        fact = self.pick(place)
        self.write(lambda draft: delete_edges(draft, [fact.uuid]), lambda now: self.model.delete(fact))

    @precondition(lambda self: self.model.facts)
    @rule(place=places)
    def forget(self, place):
        fact = self.pick(place)
        self.write(lambda draft: forget_edges(draft, [fact.uuid]), lambda now: self.model.forget(fact))

    @rule(single_valued=st.sampled_from([{"is_on"}, {"is_on"}, {"is_on", "likes"}, set()]))
    def declare(self, single_valued):
        ontology = Ontology(relation_types=tuple(RelationType(name=name, single_valued=True) for name in single_valued))
        self.write(lambda d: set_ontology(d, ontology), lambda now: setattr(self.model, "single_valued", single_valued))

    @rule()
    def restart(self):
        self.run(self.memory.store.close())
        self.memory = Memory(self.run(open_store(self.address)), self.options, self.clock)

    @invariant()
    def reads_agree(self):
        now = self.clock.time
        # Each moment is read at every valid time while it is recent, and whole ever after.
        moments = [*YEARS, *(year - 1 for year in YEARS), now - 2, now - 1, now]
        asked = [(valid_at, known_at) for known_at in (None, now - 1) for valid_at in (None, *moments)]
        asked += [(valid_at, known_at) for known_at in self.recorded for valid_at in (None, known_at)]
        for (valid_at, known_at), found in zip(asked, self.run(self.read_all(asked)), strict=True):
            assert found == self.model.read(valid_at, known_at or now), (valid_at, known_at)

    async def read_all(self, asked):
        reader, names = self.memory.reader(), {uuid: name for name, uuid in self.uuids.items()}

        async def read(valid_at, known_at):
            conditions = When(valid_at, all_time=valid_at is None).fact_conditions(self.clock.time)
            facts = await versions(reader, Select(Fact, (self.group,), conditions), known_at)
            return {
                (
                    f.fact_uuid,
                    names[f.source],
                    f.value.number if f.value else names[f.target],
                    unbounded(f.start),
                    unbounded(f.end),
                    f.retracted,
                    f.confidence,
                    f.replaces,
                )
                for f in facts
            }

        return await asyncio.gather(*(read(*pair) for pair in asked))


class WithMerges(TwoClocks):
    @rule(names=st.permutations(SUBJECTS) | st.permutations(OBJECTS))
    def merge(self, names):
        keep, merged = map(self.model.entity, names[:2])
        if keep != merged:
            merge = self.write(
                lambda draft: merge_entities(draft, self.uuids[keep], [self.uuids[merged]]),
                lambda now: self.model.merge(keep, merged, now),
            )
            self.merge_ids.append(merge.uuid)

    @precondition(lambda self: self.merge_ids)
    @rule()
    def undo(self):
        merge_id = self.merge_ids.pop()
        self.write(lambda draft: undo_merge(draft, merge_id), lambda now: self.model.undo())


class WithEpisodes(TwoClocks):
    sayings = st.tuples(st.sampled_from(("Kestrel", "Kestrel", "7", "9")), st.none() | st.none() | years, years, flags)

    @rule(relation=st.sampled_from(("is_on", "likes")), said=st.lists(sayings, min_size=1, max_size=4))
    def say(self, relation, said):
        for object_, start, said_at, replaces in said:
            self.say_one(("Ada", relation, object_, start, None, None, replaces), said_at)

    def say_one(self, row, said_at):
        text = f"words {len(self.model.texts)}"

        async def change(draft):
            (episode,) = await add_episodes(draft, [NewEpisode(content=text, external_id=text, valid_at=said_at)])
            await upsert_triples(draft, [triple(*row, quote=text)], episode)

        self.write(change, lambda now: self.model.upsert(*modelled(*row), said_at, text=text))

    @invariant()
    def only_forgotten_words_are_blank(self):
        (episodes,) = self.run(self.memory.store.select([Select(Episode, (self.group,))]))
        assert {episode.external_id: episode.content for episode in episodes} == self.model.texts


@pytest.mark.parametrize("machine", [WithMerges, WithEpisodes])
def test_every_read_agrees_with_a_brute_force_model(machine, store_address, options):
    examples = 3 if "://" in store_address else 40
    with asyncio.Runner() as runner:
        run_state_machine_as_test(
            lambda: machine(store_address, options, runner.get_loop().run_until_complete),
            settings=settings(max_examples=examples, stateful_step_count=25),
        )


@pytest.mark.any_store
async def test_a_batch_of_changes_to_one_value_takes_steps_in_proportion(memory):
    async def reads(size):
        draft = await memory.writer.draft("g", ticks=size)
        changes = [triple("Ada", "is_on", "79"[place % 2], None, None, None, True) for place in range(size)]
        with patch.object(draft, "loaded", wraps=draft.loaded) as loaded:
            await upsert_triples(draft, changes)
        assert [fact.end == FOREVER for fact in draft.staged(Fact)] == [False] * (size - 1) + [True]
        return loaded.call_count

    assert await reads(300) < 11 * await reads(30)
