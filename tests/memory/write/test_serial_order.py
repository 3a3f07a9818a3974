"""Writes that are sent at once store and answer exactly what they would one by one, in the order of their drafts."""

import asyncio
import random
from contextvars import ContextVar
from itertools import count

import pytest
from msgspec.structs import replace

from memory.common.errors import EverwasError
from memory.common.indexing import Facet, having
from memory.common.times import Clock, parse_moment
from memory.core import Memory
from memory.edit.corrections import invalidate_facts, retract_facts
from memory.edit.entities import EntityUpsert, upsert_entities
from memory.edit.episodes import NewEpisode, add_episodes
from memory.edit.erase.erase import delete_edges, delete_group, delete_nodes
from memory.edit.facts import upsert_triples
from memory.edit.merge.merge import merge_entities
from memory.edit.timelines import set_ontology
from memory.write.draft import Draft
from store.bookkeeping import Commit, Group
from store.kinds import ALL_KINDS
from store.ontology import Ontology, RelationType
from store.protocol import StoreFull
from store.records import Entity, Episode, Fact
from store.registry import open_store
from tests.support.crowd import Crowd
from tests.support.scribe import Scribe, triple

NAMES = ["Ana", "ANA", "Bo", "Cy", "Oslo", "Rome"]
YEARS = [None, None, "2001", "2005", "2010", "2020"]
WRITES = 80
uuids = ContextVar("uuids")


async def some(draft, kind, chance, number=1):
    found = sorted(record.uuid for record in await draft.select(kind))
    return chance.sample(found, number) if len(found) >= number else ["missing"] * number


def some_triples(chance):
    def one():
        words = f"{chance.choice(NAMES[:3])}|{chance.choice(['lives in', 'likes'])}|{chance.choice(NAMES[3:])}"
        more = {"replaces": chance.choice([None, True]), "confidence": chance.choice([None, 0.5])}
        return triple(words, chance.choice(YEARS), chance.choice([None] * 9 + ["2008"]), **more)

    return [one() for _ in range(chance.randint(1, 3))]


async def answer_by_uuid(draft, queries, query_all=Draft.query_all):
    """A query that asks for no order gets the store's, which decides what a write lists or numbers first."""
    answers = zip(queries, await query_all(draft, queries), strict=True)
    return [found if query.order else sorted(found, key=lambda record: record.uuid) for query, found in answers]


async def upsert(draft, chance):
    return await upsert_triples(draft, some_triples(chance))


async def say(draft, chance):
    said_at = parse_moment(str(chance.randint(2000, 2024))).at
    item = NewEpisode(content=f"Turn {chance.random()}", valid_at=said_at, saga=chance.choice([None, "chat"]))
    (episode,) = await add_episodes(draft, [item])
    return await upsert_triples(draft, [triple("Ana|likes|Oslo"), *some_triples(chance)[1:]], episode)


async def describe(draft, chance):
    item = EntityUpsert(name=chance.choice(NAMES), aliases=[chance.choice(["Di", "Ed"])], summary=str(chance.random()))
    return await upsert_entities(draft, [item])


async def invalidate(draft, chance):
    await invalidate_facts(draft, await some(draft, Fact, chance))


async def retract(draft, chance):
    await retract_facts(draft, await some(draft, Fact, chance))


async def erase_fact(draft, chance):
    await delete_edges(draft, await some(draft, Fact, chance))


async def erase_node(draft, chance):
    await delete_nodes(draft, await some(draft, chance.choice([Entity, Episode]), chance))


async def merge(draft, chance):
    kept, merged = await some(draft, Entity, chance, 2)
    return await merge_entities(draft, kept, [merged])


async def declare(draft, chance):
    relation = RelationType(name="lives in", single_valued=chance.random() < 0.7)
    await set_ontology(draft, Ontology(relation_types=(relation,)))


async def erase_group(draft, _):
    return await delete_group(draft)


WEIGHTS = {upsert: 30, say: 30, describe: 8, invalidate: 6, retract: 3, erase_fact: 2, erase_node: 2, merge: 1}
WEIGHTS |= {declare: 2, erase_group: 0.5}


def change_of(seed, name, attempts):
    """A write whose choices and uuids depend only on its name, and on the state that it finds."""

    async def change(draft):
        attempts.pop(name, None)
        attempts[name] = draft.now
        draft.fresh_uuids = (f"{name}-{number:03}" for number in count())
        uuids.set(draft.fresh_uuids)
        chance = random.Random(f"{seed} {name}")
        (write,) = chance.choices(list(WEIGHTS), list(WEIGHTS.values()))
        return await write(draft, chance)

    return change


async def reply_of(writing):
    try:
        result, draft = await writing
    except EverwasError as error:
        return error.message
    return result, {
        (type(after or before), (after or before).uuid): after for before, after in draft.changes() if after or before
    }


async def contents(memory):
    """All but the versions, since a failed commit may use one up."""
    scribe = Scribe(memory)
    stored = {kind: await scribe.all(kind) for kind in ALL_KINDS}
    stored[Group] = [replace(group, version=0) for group in stored[Group]]
    feed = sorted(stored[Commit], key=lambda commit: commit.version)
    stored[Commit] = [(commit.created_at, commit.actor, sorted(commit.entries)) for commit in feed]
    named = [await scribe.all(Entity, having((scribe.group,), Facet.NAME, (name,))) for name in ("ana", "di", "ed")]
    return stored, named


@pytest.mark.parametrize("seed", range(12))
async def test_concurrent_writes_equal_serial_ones(store, options, tmp_path, monkeypatch, seed):
    for module in ("containers", "episodes", "merge.merge", "sagas"):
        monkeypatch.setattr(f"memory.edit.{module}.new_uuid", lambda: next(uuids.get()))
    monkeypatch.setattr(Draft, "query_all", answer_by_uuid)
    monkeypatch.setattr("memory.common.shelves.MOST_UNSHELVED", 4)
    chance, attempts = random.Random(seed), {}
    crowd = Crowd(Memory(store, options), monkeypatch)
    monkeypatch.setattr("memory.write.line._GATHERED_WRITES", chance.choice([2, 5, 16]))
    names = [f"w{number:02}" for number in range(WRITES)]
    refused = set(chance.sample(names, seed % 3))

    async def dawdle_or_refuse(actors, _):
        await asyncio.sleep(chance.choice([0, 0.01]))
        if refused.intersection(actors):
            raise StoreFull("Refused.")

    crowd.before_commit = dawdle_or_refuse
    crowd.send(**{name: change_of(seed, name, attempts) for name in names})
    replies = {name: await reply_of(task) for name, task in crowd.tasks.items()}

    clock, reference = Clock(), await open_store(str(tmp_path / "serial.db"))
    serial = Memory(reference, options, clock)
    try:
        for name, now in attempts.items():
            if replies[name] != "Refused.":
                clock.wall = lambda now=now: now
                assert (
                    await reply_of(serial.writer.write("notes", name, change_of(seed, name, {}), 200)) == replies[name]
                )
        assert await contents(crowd.memory) == await contents(serial)
    finally:
        await reference.close()
    assert max(map(len, crowd.commits)) > 1
    assert {name for name, reply in replies.items() if reply == "Refused."} <= refused
