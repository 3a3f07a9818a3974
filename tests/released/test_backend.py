"""A plug-in backend that was written against the first release keeps working, with what it stored."""

import random
import shutil
from itertools import product

import pytest

from memory.common.errors import Unsupported
from memory.core import Memory
from memory.write.upgrading import upgrade_history
from store import registry
from store.format_1 import keeps_shelves
from store.protocol import CypherStore
from store.query import Compare, In, RowIn, Select
from store.records import Fact
from store.sqlite import open_store as open_sqlite
from tests.released.backend import backend as released
from tests.released.test_promises import HERE, answers_as_recorded
from tests.support.api import Api
from tests.support.files import Files
from tests.support.scribe import Scribe, triple

SOURCES = 20
UPSERT = 'mutation($triples: [TripleInput!]!) { upsertTriples(groupId: "notes", triples: $triples) { created } }'


class WithCypher(released.SqliteStore):
    async def cypher(self, group_id, query, parameters, limit):
        return [query]


async def open_released(address):
    return await released.open_store(address.partition("://")[2])


async def open_with_cypher(address):
    store = WithCypher(released.file_path(address.partition("://")[2]))
    await store.migrate()
    return store


async def open_passing_on(address):
    store = await open_sqlite(address.partition("://")[2])
    store.format_version = 1
    return store


@pytest.fixture
async def plugged(tmp_path, monkeypatch, options):
    """Opens the test's file through an installed plug-in, or through the built-in store."""
    (metadata := tmp_path / "plugins-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: plugins\nVersion: 1\n")
    schemes = {"released": "open_released", "cypher": "open_with_cypher", "passing": "open_passing_on"}
    lines = (f"{scheme} = {__name__}:{function}\n" for scheme, function in schemes.items())
    (metadata / "entry_points.txt").write_text(f"[everwas.stores]\n{''.join(lines)}")
    monkeypatch.syspath_prepend(tmp_path)
    registry._backends.cache_clear()
    stores = []

    async def opened(scheme="released", name="store.db"):
        stores.append(await registry.open_store(f"{scheme}://{tmp_path / name}"))
        memory = Memory(stores[-1], options)
        await upgrade_history(memory.store, memory.writer)
        return memory

    yield opened
    for store in stores:
        await store.close()
    registry._backends.cache_clear()


async def restated(memory):
    scribe = Scribe(memory)
    said = triple("Ana|WORKS_AT|Acme")
    return [await scribe.note("I work at Acme.", f"2024-01-{day + 1:02}", said) for day in range(SOURCES)]


async def test_its_store_opens_whole(plugged, tmp_path):
    shutil.copy(HERE / "format-1" / "store.db", tmp_path)
    await answers_as_recorded(Api(await plugged()), HERE / "format-1")


async def test_it_takes_a_released_export(plugged):
    memory = await plugged()
    await Files(memory, "demo").restore((HERE / "format-1" / "export.jsonl").read_bytes())
    await answers_as_recorded(Api(memory), HERE / "format-1")


async def test_it_keeps_and_erases_a_fact_with_many_sources(plugged):
    memory = await plugged()
    first, *_ = await restated(memory)
    api = Api(memory)

    await api("mutation($uuid: ID!) { deleteNodes(uuids: [$uuid]) { __typename } }", uuid=first.uuid)
    (fact,) = await Scribe(memory).all(Fact)
    assert (fact.source_count, fact.shelf) == (SOURCES - 1, None)

    await api('mutation { deleteGroup(groupId: "notes") { __typename } }')
    assert "acme" not in await Scribe(memory).stored_text()


async def test_its_history_is_shrunk_once_it_keeps_shelves(plugged):
    await restated(await plugged())
    (fact,) = await Scribe(await plugged("sqlite")).all(Fact)
    assert fact.shelf
    assert fact.source_count == SOURCES


async def test_an_export_with_shelves_is_refused_before_anything_is_stored(plugged):
    await restated(source := await plugged("sqlite", "source.db"))
    target = Files(await plugged(), "notes")
    with pytest.raises(Unsupported, match="format 2"):
        await target.restore(await Files(source, "notes").export())
    assert not any((await target.state()).values())


async def test_one_that_passes_calls_on_still_reads_the_shelves_that_it_finds(plugged):
    await restated(await plugged("sqlite"))
    assert keeps_shelves((await plugged("passing")).store)


@pytest.mark.parametrize("deleted", ["first", "zenith"])
async def test_one_that_passes_calls_on_reads_shelves_beside_a_deleted_group(plugged, deleted):
    memory = await plugged("sqlite")
    await Scribe(memory, deleted).note("Soon gone.")
    await Api(memory)("mutation($group: String!) { deleteGroup(groupId: $group) { __typename } }", group=deleted)
    await restated(memory)

    passing = await plugged("passing")
    (fact,) = await Scribe(passing).all(Fact)
    await Api(passing)("mutation($uuid: ID!) { forgetEdges(uuids: [$uuid]) { __typename } }", uuid=fact.uuid)
    assert "work at acme" not in await Scribe(memory).stored_text()


async def test_its_optional_protocols_are_still_seen(plugged):
    assert not isinstance((await plugged()).store, CypherStore)
    store = (await plugged("cypher")).store
    assert isinstance(store, CypherStore)
    assert await store.cypher("g", "RETURN 1", {}, 1) == ["RETURN 1"]


async def test_the_built_in_stores_keep_shelves(store):
    assert keeps_shelves(store)


async def test_flags_are_queried_as_on_the_built_in_store(plugged):
    old, new, chance = await plugged(), await plugged("sqlite", "new.db"), random.Random(1)
    triples = [
        {"subject": chance.choice("AB"), "relation": chance.choice("rs"), "validAt": f"{1900 + year}-01-01"}
        | {"object": str(year), "replaces": chance.random() < 0.3, "pinned": chance.random() < 0.1}
        | ({"valueType": "NUMBER"} if chance.random() < 0.8 else {})
        for year in range(80)
    ]
    await Api(old)(UPSERT, triples=triples)
    await Files(new, "notes").restore(await Files(old, "notes").export())
    facts = await Scribe(new).all(Fact)
    assert all(0 < sum(getattr(fact, flag) for fact in facts) < len(facts) for flag in Fact.FLAGS)

    conditions = [
        *((Compare(flag, "=", value),) for flag, value in product(Fact.FLAGS, (True, False))),
        (),
        (In("pinned", (True, False)),),
        (Compare("is_value", "=", False), Compare("replaces", "=", True)),
        (RowIn(("source", "name_key", "replaces"), {(facts[0].source, "r", True), (facts[0].source, "s", True)}),),
        (RowIn(("name_key", "replaces"), {("r", True), ("s", False)}),),
    ]
    for where, limit in product(conditions, (None, 0, 1, 7)):
        query = Select(Fact, ("notes",), where, ("start",), limit=limit)
        queries, columns = [query, Select(Fact, None, order=("uuid",)), query], ("pinned", "vector", "uuid")
        answers = [
            (
                await store.select(queries),
                await store.count(queries),
                await store.project(query, columns),
                await store.tally(query, "is_value"),
            )
            for store in (old.store, new.store)
        ]
        assert answers[0] == answers[1]
