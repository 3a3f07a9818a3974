"""Two Memories on one store stand for two processes."""

import asyncio

from memory.changes import ChangeListing, change_cursor, follow
from memory.core import Memory
from memory.edit.erase.erase import delete_group
from memory.edit.facts import upsert_triples
from store.bookkeeping import Commit
from store.records import Entity, Fact
from tests.support.scribe import Scribe, triple


async def test_racing_writers_make_one_entity_and_one_timeline(scribe, store, options):
    rivals = [scribe, Scribe(Memory(store, options))]
    await scribe.single_valued("desk")

    await asyncio.gather(*(rivals[n % 2].upsert(triple(f"Sela|desk|{n}", str(2000 + n))) for n in range(12)))

    assert [entity.name for entity in await scribe.all(Entity)].count("Sela") == 1
    facts = sorted(await scribe.all(Fact), key=lambda fact: fact.start)
    assert [fact.invalid_at for fact in facts] == [*(fact.start for fact in facts[1:]), None]
    times = [commit.created_at for commit in sorted(await scribe.all(Commit), key=lambda commit: commit.version)]
    assert times == sorted(set(times))


async def test_vectors_that_arrive_meanwhile_do_not_make_a_write_start_over(scribe, store, options):
    (fact,) = await scribe.upsert(triple("Ivo|likes|Tea"))
    runs, embedder = [], Memory(store, options)
    embedder.writer.before_commit.clear()

    async def add_vector(draft):
        draft.vectors[Fact, fact.uuid] = bytes(8)

    async def interrupted(draft):
        runs.append(await upsert_triples(draft, [triple("Ivo|likes|Jazz")]))
        await Scribe(embedder).write(add_vector)

    await scribe.write(interrupted)

    assert (len(runs), len(await scribe.all(Fact))) == (1, 2)


async def test_a_long_write_gets_its_turn_beside_a_stream_of_short_ones(scribe, store, options):
    await scribe.upsert(triple("Ivo|likes|Tea"))
    rival, short_writes = Scribe(Memory(store, options)), []

    async def long_write(draft):
        short_writes.append(asyncio.ensure_future(rival.upsert(triple(f"Ivo|counts|{len(short_writes)}"))))
        await asyncio.sleep(0.15)
        if not draft.group.reserved_until:
            await short_writes[-1]
        await upsert_triples(draft, [triple("Ivo|likes|Jazz")])

    await scribe.write(long_write)
    await asyncio.gather(*short_writes)

    sentences = [fact.sentence for fact in await scribe.all(Fact)]
    assert sentences == ["Ivo likes Tea", "Ivo counts 0", "Ivo likes Jazz", "Ivo counts 1"]


async def test_a_follower_gets_another_process_s_changes_in_order_and_once(scribe, store, options):
    await scribe.upsert(triple("Ivo|likes|Tea"))
    reader = scribe.memory.reader()
    following = follow(scribe.memory, reader, scribe.group, change_cursor(await reader.group(scribe.group)))
    first = asyncio.ensure_future(anext(following))
    other = Scribe(Memory(store, options))

    await other.upsert(*(triple(f"Ivo|counts|{n}") for n in range(100)))
    await other.upsert(triple("Ivo|likes|Jazz"))

    seen = [await first, *[await anext(following) for _ in range(201)]]
    assert seen == (await ChangeListing(reader, scribe.group).page(1000)).items[3:]
    await other.write(delete_group)
    last = await anext(following)
    assert (last.kind, last.node_type) == ("DELETED", "Group")
    await following.aclose()


async def test_followers_of_one_group_share_their_reads(scribe, store, monkeypatch):
    await scribe.upsert(triple("Ivo|likes|Tea"))
    reader, reads, project = scribe.memory.reader(), [], store.project
    cursor = change_cursor(await reader.group(scribe.group))
    await scribe.upsert(triple("Tea|suits|Ivo"))
    monkeypatch.setattr(store, "project", lambda query, columns: reads.append(columns) or project(query, columns))

    followers = [follow(scribe.memory, reader, scribe.group, cursor) for _ in range(20)]
    changes = await asyncio.gather(*map(anext, followers))
    for follower in followers:
        await follower.aclose()
    assert [change.node_type for change in changes] == ["EntityEdge"] * 20
    assert reads.count(("version", "size")) == 1
