"""What every backend must do. A new backend passes these first."""

import asyncio
import random
from collections import Counter
from operator import attrgetter

import pytest
from msgspec.structs import replace

from memory.write.conditions import matcher
from store.bookkeeping import Commit, Group, Merge, Redirect
from store.instants import BEGINNING, FOREVER, LAST_INSTANT
from store.jobs import Job, JobStatus
from store.kinds import ALL_KINDS
from store.protocol import ChangeSet, Put, StaleVersion, VectorPut
from store.query import Compare, HasToken, In, RowIn, Select, Touches
from store.records import Community, Entity, Episode, Fact, FactClaim, Link, LinkType, PastFact, Saga
from store.shelves import Restatement, ShelvedClaim

ODD_TEXTS = ["x", " x", "x ", "X", "a\1b", "a,b", "a*", "é", 'q"\\', "a\nb", "a\\nb", "😀", "ｚ", "`) //", "$v0"]


def entity(uuid, group_id="g", name="Odile", **more):
    return Entity(uuid=uuid, group_id=group_id, created_at=1, name=name, name_key=name.lower(), **more)


def fact(uuid, source="a", target="b", group_id="g", relation="knows", **more):
    named = {"name": relation, "name_key": relation, "sentence": "s"}
    return Fact(
        uuid=uuid, group_id=group_id, created_at=1, recorded_at=1, source=source, target=target, **named, **more
    )


def group(group_id, version):
    return Group(uuid=group_id, group_id=group_id, created_at=1, version=version)


async def one(store, query):
    (records,) = await store.select([query])
    return records


async def uuids(store, kind, *where, groups=("g",)):
    return sorted(record.uuid for record in await one(store, Select(kind, groups, where)))


async def commit(store, group_id="g", inserts=(), updates=(), **more):
    stored = await one(store, Select(Group, None, (Compare("uuid", "=", group_id),)))
    version = stored[0].version if stored else 0
    inserts, updates = ([put if isinstance(put, Put) else Put(put) for put in puts] for puts in (inserts, updates))
    await store.commit(version, ChangeSet(group(group_id, version + 1), inserts=inserts, updates=updates, **more))


def one_of_each(group_id, prefix=""):
    def ids(uuid):
        return {"uuid": prefix + uuid, "group_id": group_id, "created_at": LAST_INSTANT}

    named = {"name": "N", "name_key": "n"}
    kept = Entity(**ids("a"), **named, attributes={"deep": {"list": [1, "two", None]}, "nul": "a\0b", "big": 2**70})
    ends = {"source": kept.uuid, "target": kept.uuid, "sentence": "\0", "recorded_at": 5}
    claim = FactClaim(episode=prefix + "e", place=2**40)
    return [
        kept,
        Episode(**ids("e"), **named, content="'\"\\\0\u2028", valid_at=BEGINNING + 1, arrival=1),
        Community(**ids("c"), **named),
        Saga(**ids("s"), **named),
        Fact(**ids("f"), **named, **ends),
        PastFact(**ids("f@1"), **named, **ends, fact_uuid=prefix + "f", replaced_at=5),
        ShelvedClaim(
            **ids("h"), shelf_uuid=prefix + "shelf", owner_uuid=prefix + "f", of_fact=claim, shape="0", turn=BEGINNING
        ),
        Restatement(**ids("t"), shelf_uuid=prefix + "shelf"),
        Link(**ids("l"), type=LinkType.MENTIONS, source=prefix + "e", target=kept.uuid),
        Job(**ids("j"), episode_uuid=prefix + "e", arrival=1),
        Merge(**ids("m"), kept=kept.uuid, kept_before=kept, merged=()),
        Redirect(**ids("r"), target=kept.uuid),
        Commit(**ids("k"), version=1),
    ]


@pytest.mark.parametrize("group_id", ["g", "", "_", "auth0|ana+1@example.org"])
async def test_every_kind_of_record_comes_back_as_it_was_stored(store, group_id):
    records = one_of_each(group_id)
    await commit(store, group_id, records)

    for record in (*records, group(group_id, 1)):
        kind = type(record)
        by_uuid = Select(kind, None, (In("uuid", [record.uuid]),))
        assert await store.select([Select(kind, (group_id,)), by_uuid, Select(kind, None)]) == [[record]] * 3
        assert await store.project(by_uuid, kind.all_columns()) == [attrgetter(*kind.all_columns())(record)]


async def test_an_empty_store_and_empty_lists_find_nothing(store):
    assert await store.select([Select(kind, groups) for kind in ALL_KINDS for groups in (None, ("g",))]) == [[]] * 28
    assert await store.select([]) == []
    await commit(store, inserts=[Put(fact("f"), "word")])

    conditions = [In("uuid", []), RowIn(("source", "target"), []), HasToken([]), Touches([])]
    queries = [Select(Fact, ()), Select(Fact, None, limit=0), *(Select(Fact, None, (c,)) for c in conditions)]
    assert await store.select(queries) == [[]] * 6
    assert await store.count(queries) == [0] * 6


async def test_random_queries_give_what_a_filter_in_hand_gives(store):
    chance = random.Random(5)
    ends, relations, groups = list("abcde"), ["knows", "likes", "é", "ｚ", "😀"], ["g", "", "_"]
    facts = [
        fact(
            f"f{number:03}",
            *chance.choices(ends, k=2),
            chance.choice(groups),
            chance.choice(relations),
            confidence=chance.choice([0.1 + 0.2, 0.3, 1.0]),
            start=chance.choice([BEGINNING, 0, LAST_INSTANT - 1, LAST_INSTANT]),
            end=chance.choice([1, FOREVER]),
            expired_at=chance.choice([None, 3, 4]),
            replaces=number % 2 == 0,
            pinned=number % 3 == 0,
        )
        for number in range(150)
    ]
    for group_id in groups:
        await commit(store, group_id, [record for record in facts if record.group_id == group_id])
    conditions = [
        Compare("source", "=", "a"),
        Compare("name_key", "=", "é"),
        Compare("name_key", "contains", "k"),
        Compare("confidence", ">", 0.3),
        Compare("start", ">=", LAST_INSTANT),
        Compare("expired_at", "<>", 3),
        Compare("holds", "=", True),
        In("uuid", [record.uuid for record in facts[::3]] * 2),
        In("target", ["a", "b", "nobody"]),
        In("name_key", relations[1:]),
        RowIn(("source", "name_key"), [(end, relation) for end in "abc" for relation in relations[:3]]),
        RowIn(("target", "source", "start"), [("a", "b", 0), ("c", "c", BEGINNING), ("a", "b", BEGINNING)]),
        Touches(["a", "e"]),
        Compare("pinned", "=", False),
        RowIn(("source", "name_key", "replaces"), [(end, relation, True) for end in "abc" for relation in relations]),
        RowIn(
            ("source", "name_key", "replaces"), [(end, relation, end == "a") for end in "ab" for relation in relations]
        ),
    ]
    queries, expected = [], []
    for _ in range(50):
        where = tuple(chance.sample(conditions, chance.randint(0, 2)))
        within = chance.choice([None, groups[:1], groups[1:]])
        order = (*chance.choice([(), ("name_key",), ("confidence", "start")]), "uuid")
        descending, limit, key = chance.random() < 0.5, chance.choice([None, 7]), attrgetter(*order, "uuid")
        found = [record for record in filter(matcher(where), facts) if within is None or record.group_id in within]
        found.sort(key=key, reverse=descending)
        skipped = chance.choice([0, len(found) // 2])
        after = key(found[skipped - 1])[:-1] if skipped else None
        queries.append(Select(Fact, within, where, order, descending, after, limit))
        expected.append(found[skipped:][:limit])

    assert sum(map(bool, expected)) > 35
    assert await store.select(queries) == expected
    for query, records in list(zip(queries, expected, strict=True))[:15]:
        assert await store.count([query]) == [len(records)]
        assert await store.project(query, ("confidence", "expired_at")) == [
            (r.confidence, r.expired_at) for r in records
        ]
        assert await store.tally(query, "name_key") == Counter(record.name_key for record in records)


async def test_text_is_matched_exactly_and_ordered_by_code_point(store):
    texts = [*ODD_TEXTS, "é" * 1000]
    await commit(store, inserts=[fact(text, source=text, relation=text) for text in texts])

    for column in ("uuid", "source", "name_key"):
        found = await store.select([Select(Fact, ("g",), (Compare(column, "=", text),)) for text in (*texts, "x\0")])
        assert [[record.uuid for record in records] for records in found] == [*([text] for text in texts), []]
    assert await store.project(Select(Fact, ("g",), order=("uuid",)), ("uuid",)) == [(t,) for t in sorted(texts)]


async def test_a_name_whose_key_is_longer_than_an_index_entry_is_stored(store):
    key = "ﷺ" * 5000
    await commit(store, inserts=[replace(fact("f"), name_key=key)])

    assert await uuids(store, Fact, Compare("name_key", "=", key)) == ["f"]


async def test_tokens_are_whole_words_with_no_stemming_and_no_stop_list(store):
    tokens = {"a": "the running 1e5", "b": "run shared", "c": "shared or"}
    await commit(store, inserts=[*(Put(entity(uuid), text) for uuid, text in tokens.items()), Put(fact("f"), "run")])
    await commit(store, "other", [Put(entity("o", "other"), "run")])

    for wanted, found in [
        ("the", "a"),
        ("running", "a"),
        ("run", "b"),
        ("1e5 or", "ac"),
        ("run shared", "bc"),
        ("ru", ""),
    ]:
        assert await uuids(store, Entity, HasToken(wanted.split())) == list(found)
    assert await uuids(store, Entity, HasToken(["shared"]), HasToken(["or", "the"])) == ["c"]
    assert await uuids(store, Entity, HasToken(["shared"]), In("uuid", ["a", "b"])) == ["b"]
    assert await uuids(store, Entity, HasToken([*(f"w{n}" for n in range(3000)), "run", "shared"])) == ["b", "c"]

    await commit(store, updates=[Put(entity("b"), "walk")], deletes=[entity("c")])
    assert await uuids(store, Entity, HasToken(["shared", "run"])) == []
    assert await uuids(store, Entity, HasToken(["walk"])) == ["b"]


async def test_a_vector_outlasts_an_update_and_its_lack_is_found(store):
    pending, vector = Compare("embedded", "=", False), bytes(range(256))
    await commit(store, inserts=[entity("a"), entity("b")], vectors=[VectorPut(Entity, "a", vector)])
    await commit(store, updates=[entity("a", summary="new")])
    vectors = Select(Entity, ("g",), order=("uuid",))
    assert await store.project(vectors, ("uuid", "vector")) == [("a", vector), ("b", None)]
    assert await uuids(store, Entity, pending, groups=None) == ["b"]

    puts = [VectorPut(Entity, "a", None), VectorPut(Entity, "b", b"\0"), VectorPut(Entity, "gone", b"\0")]
    await commit(store, vectors=puts)
    assert await store.project(vectors, ("uuid", "vector")) == [("a", None), ("b", b"\0")]
    assert await uuids(store, Entity, pending) == ["a"]
    assert await uuids(store, Entity, Compare("embedded", "=", True)) == ["b"]


async def test_an_update_moves_a_record_between_look_ups(store):
    job = Job(uuid="j", group_id="g", created_at=1, episode_uuid="e", arrival=1)
    await commit(store, inserts=[fact("f", expired_at=4), job])
    await commit(store, updates=[fact("f", source="c"), replace(job, status=JobStatus.RUNNING)])

    assert await uuids(store, Fact, Touches(["a"])) == await uuids(store, Fact, Compare("expired_at", ">", 0)) == []
    assert await uuids(store, Fact, Touches(["c"])) == ["f"]
    assert await uuids(store, Job, In("status", [JobStatus.QUEUED]), groups=None) == []
    assert await uuids(store, Job, In("status", [JobStatus.RUNNING]), groups=None) == ["j"]


@pytest.mark.parametrize("expected_version", [0, 2])
async def test_a_stale_version_stores_nothing(store, expected_version):
    await commit(store, inserts=[entity("a")])

    changes = ChangeSet(group("g", expected_version + 1), deletes=[entity("a")], inserts=[Put(entity("b"))])
    with pytest.raises(StaleVersion):
        await store.commit(expected_version, changes)
    with pytest.raises(StaleVersion):
        await store.commit(3, ChangeSet(group("new", 4)))

    assert await uuids(store, Entity) == ["a"]
    assert await one(store, Select(Group, None)) == [group("g", 1)]
    await commit(store, inserts=[entity("b")])


async def test_one_of_several_writers_of_a_version_wins(store):
    for version in (0, 1):
        tries = [ChangeSet(group("g", version + 1), inserts=[Put(entity(f"{version}-{n}"))]) for n in range(6)]
        outcomes = await asyncio.gather(*(store.commit(version, tried) for tried in tries), return_exceptions=True)

        assert Counter(map(type, outcomes)) == {type(None): 1, StaleVersion: 5}
        assert len(await uuids(store, Entity)) == version + 1


@pytest.mark.parametrize("group_id", ["g", "other"])
async def test_a_uuid_in_use_stores_nothing_until_it_is_free(store, group_id):
    await commit(store, inserts=[entity("a")])

    with pytest.raises(StaleVersion):
        await commit(store, group_id, [entity("b", group_id), entity("a", group_id, "Tam")])
    assert await one(store, Select(Entity, None)) == [entity("a")]

    await commit(store, deletes=[entity("a")])
    await commit(store, group_id, [entity("a", group_id, "Tam")])
    assert await one(store, Select(Entity, None, (In("uuid", ["a"]),))) == [entity("a", group_id, "Tam")]


async def test_groups_that_race_for_a_uuid_do_not_both_get_it(store):
    tries = [commit(store, f"g{n}", [entity("a", f"g{n}")]) for n in range(4)]
    outcomes = await asyncio.gather(*tries, return_exceptions=True)

    assert Counter(map(type, outcomes)) == {type(None): 1, StaleVersion: 3}
    assert await uuids(store, Entity, groups=None) == ["a"]


async def test_a_uuid_passes_from_one_kind_to_another_in_one_commit(store):
    await commit(store, inserts=[entity("a")])
    redirect = Redirect(uuid="a", group_id="g", created_at=1, target="b")
    await commit(store, inserts=[redirect], deletes=[entity("a")])

    by_uuid = (In("uuid", ["a"]),)
    assert await store.select([Select(Entity, None, by_uuid), Select(Redirect, None, by_uuid)]) == [[], [redirect]]


async def test_erasing_a_group_leaves_its_neighbour_and_what_the_same_commit_adds(store):
    await commit(store, "", one_of_each(""))
    await commit(store, "_", one_of_each("_", "other-"))
    await commit(store, "", [entity("a", "")], erase_group=True)

    left = [record for records in await store.select([Select(kind, ("",)) for kind in ALL_KINDS]) for record in records]
    assert left == [entity("a", ""), group("", 2)]
    assert await store.count([Select(kind, ("_",)) for kind in ALL_KINDS]) == [1] * len(ALL_KINDS)
    await commit(store, "_", [fact("f", group_id="_")])


async def test_an_answer_is_not_cut_at_the_servers_row_limit(store):
    redirects = [Redirect(uuid=f"r{n:05}", group_id="g", created_at=1, target="a") for n in range(10_050)]
    await commit(store, inserts=redirects)

    assert await one(store, Select(Redirect, ("g",), order=("uuid",))) == redirects
