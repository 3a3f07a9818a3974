import asyncio

import pytest

from memory.common.access import Role
from store.neo4j.console import check_plan
from store.protocol import CypherRefused

CYPHER = """query($text: String!, $values: JSON, $first: Int! = 100) {
    cypher(groupId: "g", query: $text, parameters: $values, first: $first)
}"""
with_cypher = pytest.mark.stores("neo4j", "falkordb")


@pytest.fixture
async def graph(api):
    await api.upsert("g", ("Odile", "KNOWS", "Tam", {"validAt": "2020", "subjectType": "Person"}))
    await api.upsert("other", ("Ivo", "KNOWS", "Sela"))
    return api


@pytest.mark.stores("sqlite", "postgresql")
async def test_a_sql_store_has_none(api):
    assert (await api.error(CYPHER, text="RETURN 1")).code == "UNSUPPORTED"


@pytest.mark.parametrize(("role", "groups"), [(Role.WRITE, None), (Role.ADMIN, ["g"])])
async def test_it_is_for_admins_of_every_group(api, role, groups):
    assert (await api.acting_as(role, groups).error(CYPHER, text="RETURN 1")).code == "FORBIDDEN"


@with_cypher
async def test_rows_are_json_objects(graph):
    text = """MATCH p = (a:Person {name: $name})-[r:RELATES_TO]->(b) WHERE a.group_id = $group_id
        RETURN b.name, a, r, p, {odd: [0.0 / 0.0, date('2020-02-03'), $deep]} AS more // a comment"""

    (row,) = await graph.one(CYPHER, text=text, values={"name": "Odile", "deep": {"q": ['"\\', None, True]}})

    assert row["b.name"] == "Tam"
    assert row["a"]["labels"] == ["Entity", "Person"]
    assert row["r"]["properties"]["valid_at"].startswith("2020-01-01T00:00:00")
    assert row["p"]["edges"] == [row["r"]]
    assert row["more"] == {"odd": ["nan", "2020-02-03", {"q": ['"\\', None, True]}]}


@with_cypher
async def test_first_limits_the_rows(graph):
    endless = "UNWIND range(1, 100000) AS a UNWIND range(1, 100000) AS b RETURN b"
    union = "RETURN 1 AS b UNION ALL RETURN 2 AS b UNION ALL RETURN 3 AS b"

    for text in (endless, f"{endless};", f"{endless} LIMIT 50", f"{endless} SKIP 0", union):
        assert await graph.one(CYPHER, text=text, first=2) == [{"b": 1}, {"b": 2}]
    assert await graph.one(CYPHER, text=endless, first=0) == []
    assert (await graph.error(CYPHER, text=endless, first=1001)).code == "LIMIT_EXCEEDED"


@with_cypher
async def test_a_slow_query_is_stopped(graph, monkeypatch):
    monkeypatch.setattr("store.cypher.console.TIME_LIMIT_SECONDS", 1)
    text = "UNWIND range(1, 100000) AS a UNWIND range(1, 100000) AS b WITH a, b WHERE a + b < 0 RETURN count(*)"

    assert "ran past its limit" in (await graph.error(CYPHER, text=text)).message


@with_cypher
async def test_nothing_can_be_written(graph):
    for text in (
        "MATCH (n) DETACH DELETE n",
        "MATCH (n:Entity) SET n.name = 'x' RETURN n",
        "CALL { CREATE (:Entity) } RETURN 1",
        "CREATE INDEX FOR (n:Spare) ON (n.x)",
    ):
        error = await graph.error(CYPHER, text=text)
        assert (error.code, "would write" in error.message) == ("BAD_USER_INPUT", True), error.message

    names = "MATCH (n:Entity) WHERE n.group_id = $group_id RETURN n.name AS name ORDER BY name"
    assert await graph.one(CYPHER, text=names) == [{"name": "Odile"}, {"name": "Tam"}]


@with_cypher
async def test_files_the_network_and_procedures_are_out_of_reach(graph, tmp_path):
    visits = []
    (tmp_path / "rows.csv").write_text("a,b\n")
    async with await asyncio.start_server(lambda _, writer: visits.append(writer.close()), "127.0.0.1", 0) as listener:
        url = f"https://127.0.0.1:{listener.sockets[0].getsockname()[1]}/rows.csv"
        load = "LOAD CSV FROM $url AS row RETURN row"
        for text, named in [
            (load, "LOAD CSV"),
            (f"CALL {{ {load.replace(' CSV', '/**/ csv')} }} RETURN row", "LOAD CSV"),
            (f"RETURN 1 AS row UNION {load}", "LOAD CSV"),
            (f"PROFILE {load}", ""),
            (f"RETURN 1; {load}", ""),
            ("CALL db.labels()", "procedure"),
            ("MATCH (n) CALL { CALL db.labels() YIELD label RETURN label } RETURN label", "procedure"),
            ("SHOW TRANSACTIONS", ""),
            ("SHOW USERS", ""),
        ]:
            for source in (url, (tmp_path / "rows.csv").as_uri()):
                error = await graph.error(CYPHER, text=text, values={"url": source})
                assert (error.code, named in error.message) == ("BAD_USER_INPUT", True), error.message
    assert not visits
    assert await graph.one(CYPHER, text="RETURN 'LOAD CSV' AS words") == [{"words": "LOAD CSV"}]


@with_cypher
async def test_a_faulty_query_is_the_callers_error(graph):
    for text, values in [("MATCH (", None), ("", None), ("RETURN 1 / 0", None), ("RETURN $x", None), ("RETURN 1", [1])]:
        assert (await graph.error(CYPHER, text=text, values=values)).code == "BAD_USER_INPUT"


def test_a_plugins_function_is_refused():
    plan = {"operatorType": "ProduceResults", "children": [{"operatorType": "Projection", "args": {}}]}
    check_plan(plan, ["text.shout"])
    plan["children"][0]["args"]["Details"] = "`text`.SHOUT($x) AS y"

    with pytest.raises(CypherRefused, match=r"text\.shout"):
        check_plan(plan, ["text.shout"])
