import pytest

from memory.common.access import OPEN
from memory.common.times import parse_moment
from memory.common.when import When
from memory.loops.ask_run import AskRun, Question
from memory.loops.steps import StepLog
from memory.loops.tools.querying import Query
from memory.loops.tools.querying import Test as Has
from memory.loops.tools.searching import FindSimilarNodes, GetNodeByProperty, Search
from memory.loops.tools.walking import GetConnectedNodes, GetEdges, Hop, Traverse
from memory.loops.usage import ModelMeter
from memory.paths import Direction

pytestmark = pytest.mark.any_store


@pytest.fixture(autouse=True)
async def stored(api):
    people = [
        {"name": name, "labels": ["Person"], "externalId": name.lower(), "attributes": {"age": age, "team": team}}
        for name, age, team in (("Tam", 30, "R&D"), ("Sela", 50, "R&D"), ("Ivo", 40, "Ops"))
    ]
    await api(
        'mutation($e: [EntityInput!]!) { upsertEntities(groupId: "g", entities: $e) { entities { id } } }', e=people
    )
    return await api.upsert(
        "g",
        ("Tam", "WORKS_AT", "Kestrel", {"validAt": "2019-03", "invalidAt": "2021-06"}),
        ("Tam", "WORKS_AT", "Heron", {"validAt": "2021-06"}),
        ("Tam", "KNOWS", "Sela"),
        ("Heron", "BASED_IN", "Tarn"),
    )


@pytest.fixture
def call(memory):
    def call(tool, when=None, groups=("g",)):
        return AskRun(memory, ModelMeter(), OPEN, Question(groups, "?", when), StepLog(lambda _: None)).call(tool)

    return call


def names(found):
    return [entity.name for entity in found.entities]


def objects(found):
    return sorted(fact.sentence.split()[-1] for fact in found.facts)


@pytest.mark.parametrize(
    ("time", "employers"),
    [
        ("", ["Heron"]),
        ("all", ["Heron", "Kestrel"]),
        ("2019", ["Kestrel"]),
        ("2021", ["Heron", "Kestrel"]),
        ("2021-05-31T23:00:00Z", ["Kestrel"]),
        ("/2021-05", ["Kestrel"]),
        ("2020/2021-06", ["Heron", "Kestrel"]),
        ("2022/", ["Heron"]),
    ],
)
async def test_time(call, time, employers):
    assert objects(await call(GetEdges(node="tam", relations=("works_at",), time=time))) == employers


async def test_the_questions_time_is_the_default(call):
    then = When(valid_at=parse_moment("2020").at)
    assert objects(await call(GetEdges(node="Tam", relations=("WORKS_AT",)), then)) == ["Kestrel"]
    assert objects(await call(GetEdges(node="Tam", relations=("WORKS_AT",), time="now"), then)) == ["Heron"]


@pytest.mark.parametrize(
    "tool",
    [
        Search(query="Tam", time="all"),
        GetEdges(node="Tam", time="all"),
        GetConnectedNodes(node="Tam", time="now"),
        Traverse(start="Tam", time="2000/"),
        Query(of="facts", time="all"),
    ],
    ids=lambda tool: tool.NAME,
)
async def test_known_at_binds_every_tool(api, call, stored, tool):
    await api.upsert("g", ("Tam", "OWNS", "Zeppelin"))
    known = objects(await call(tool, When(known_at=parse_moment(stored[0]["createdAt"]).at)))
    assert "Heron" in known
    assert "Zeppelin" not in known
    assert "Zeppelin" in objects(await call(tool))


async def test_edges_between_two_and_a_list_that_says_it_is_partial(call):
    assert objects(await call(GetEdges(node="Sela", other="Tam"))) == ["Sela"]
    assert objects(await call(GetEdges(node="Sela", direction=Direction.OUT))) == []
    assert [(await call(GetEdges(node="Tam", limit=limit))).is_partial for limit in (1, 2)] == [True, False]


async def test_connected_nodes_by_label(call):
    assert names(await call(GetConnectedNodes(node="Tam", labels=("person",)))) == ["Sela"]


async def test_traverse_along_steps_or_between_two(call):
    steps = (Hop(("WORKS_AT",), Direction.OUT), Hop((), Direction.OUT))
    assert names(await call(Traverse(start="Tam", steps=steps))) == ["Tarn"]
    assert [len(path.facts) for path in (await call(Traverse(start="Tarn", to="Sela", max_hops=3))).paths] == [3]


@pytest.mark.parametrize(
    ("key", "value", "found"),
    [
        ("name", "TAM", ["Tam"]),
        ("external_id", "ivo", ["Ivo"]),
        ("age", "50", ["Sela"]),
        ("team", "R&D", ["Sela", "Tam"]),
    ],
)
async def test_node_by_property(call, key, value, found):
    assert sorted(names(await call(GetNodeByProperty(key=key, value=value)))) == found


async def test_similar_nodes_by_spelling_when_there_are_no_vectors(call):
    assert names(await call(FindSimilarNodes(text="Kestrell")))[0] == "Kestrel"


async def test_query_counts_all_and_lists_the_best(call):
    found = await call(Query(labels=("Person",), measure="age", descending=True, limit=1))
    assert (names(found), found.is_partial) == (["Sela"], True)
    assert found.figures == {"count": 3, "by_label": {"Person": 3}, "sum": 120, "mean": 40, "min": 30, "max": 50}
    assert names(await call(Query(attributes=(Has("team", value="Ops"),)))) == ["Ivo"]
    assert (await call(Query(of="facts", source="Tam", time="all"))).figures["by_relation"] == {
        "WORKS_AT": 2,
        "KNOWS": 1,
    }


async def test_a_name_is_read_in_each_of_the_questions_groups(api, call):
    await api.upsert("h", ("Sela", "OWNS", "Zeppelin"))
    assert objects(await call(GetEdges(node="Sela"), groups=("g", "h"))) == ["Sela", "Zeppelin"]
