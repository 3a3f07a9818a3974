import asyncio

from tests.support.graphs import facts, single_valued, upsert_entities

UPSERT = """mutation($items: [TripleInput!]!) { upsertTriples(groupId: "g", triples: $items) {
    edges { uuid name fact attributes } invalidated { fact } created updated unchanged } }"""


def triple(subject, relation, target, **more):
    return {"subject": subject, "relation": relation, "object": target, **more}


async def test_the_payload_tells_what_each_upsert_did(api):
    await single_valued(api, "g", "on")
    first = [triple("Tam", "on", "Kestrel", validAt="2020"), triple("A", "r", "B"), triple("C", "r", "D")]
    await api.one(UPSERT, items=first)
    second = [triple("Tam", "on", "Heron", validAt="2021"), triple("a", "R", "b", fact="Reworded"), first[2]]
    payload = await api.one(UPSERT, items=second)
    assert [edge["fact"] for edge in payload.pop("edges")] == ["Tam on Heron", "Reworded", "C r D"]
    assert payload == {"invalidated": [{"fact": "Tam on Kestrel"}], "created": 1, "updated": 1, "unchanged": 1}


async def test_null_means_left_out(api):
    sent = triple("A", "r", "B", fact="Worded", attributes={"k": 1})
    await api.one(UPSERT, items=[sent])
    optional = (
        "subjectType objectType subjectId objectId uuid fact confidence validAt invalidAt attributes episodeUuids"
    )
    again = await api.one(UPSERT, items=[sent | dict.fromkeys([*optional.split(), "factEmbedding"])])
    assert again["unchanged"] == 1
    stored = await upsert_entities(api, "g", {"name": "A", "labels": ["L"], "aliases": ["Ay"], "summary": "S"})
    nulls = dict.fromkeys(["uuid", "externalId", "labels", "aliases", "removeLabels", "removeAliases", "summary"])
    assert await upsert_entities(api, "g", {"name": "A", "attributes": None, **nulls}) == stored


async def test_no_triples_create_no_group(api):
    assert (await api.one(UPSERT, items=[]))["edges"] == []
    assert await api.one('{ group(groupId: "g") { id } }') is None


async def test_bad_items_are_named_by_index_and_nothing_is_stored(api):
    items = [
        triple("A", "r", "B"),
        triple(" ", "r", "B"),
        triple("A", "r", "\ud83d"),
        triple("A", "r", "C", confidence=2),
    ]
    error = await api.error(UPSERT, items=items)
    assert (error.code, [item["index"] for item in error.extensions["items"]]) == ("BAD_USER_INPUT", [1, 2, 3])
    assert await facts(api, "g") == []


async def test_a_bad_time_is_bad_input_as_a_variable_too(api):
    for sent in ("last May", 2021, {"year": 2021}, "\ud83d"):
        error = await api.error(UPSERT, items=[triple("A", "r", "B"), triple("A", "r", "B", validAt=sent)])
        assert error.code == "BAD_USER_INPUT"
        assert "[1].validAt" in error.message


async def test_attributes_come_back_as_sent_and_leave_the_own_fields_alone(api):
    attributes = {"name": "x", "uuid": "y", "deep": {"a": [1, "b", None, {"c": 2.5}], "d": None}, "big": 2**70, "": 0}
    (edge,) = (await api.one(UPSERT, items=[triple("A", "r", "B", attributes=attributes)]))["edges"]
    await upsert_entities(api, "g", {"name": "A", "attributes": attributes})
    found = await api.one(
        "query($u: ID!) { entityEdge(uuid: $u) { name attributes source { name attributes } } }", u=edge["uuid"]
    )
    assert found == {"name": "r", "attributes": attributes, "source": {"name": "A", "attributes": attributes}}


async def test_a_json_literal_may_hold_variables_sent_or_not(api):
    query = """mutation($sent: JSON, $unsent: JSON) { upsertEntities(groupId: "g", entities: [
        {name: "A", attributes: {a: $sent, b: $unsent, c: [1.5, $unsent], d: {e: true}}}]) {
        entities { attributes } } }"""
    (entity,) = (await api.one(query, sent=["x"]))["entities"]
    assert entity["attributes"] == {"a": ["x"], "c": [1.5, None], "d": {"e": True}}
    for bad in ("[1]", '"text"', "{a: 1e999}"):
        query = f'mutation {{ upsertEntities(groupId: "g", entities: [{{name: "A", attributes: {bad}}}])'
        assert (await api.error(query + " { __typename } }")).code == "BAD_USER_INPUT"


async def test_a_rename_keeps_the_old_name_and_labels_and_aliases_can_be_removed(api):
    (edge,) = await api.upsert("g", ("Tam", "knows", "Ada", {"subjectType": "Cadet"}))
    change = {"name": "Tamsin", "labels": ["Mate"], "removeLabels": ["cadet"], "aliases": ["T"]}
    (renamed,) = await upsert_entities(api, "g", {"uuid": edge["sourceNodeUuid"], **change})
    assert (renamed["name"], renamed["labels"], renamed["aliases"]) == ("Tamsin", ["Mate"], ["Tam", "T"])
    assert await facts(api, "g") == ["Tamsin knows Ada"]
    assert (await upsert_entities(api, "g", {"name": "t", "removeAliases": ["tam"]}))[0]["aliases"] == ["T"]


async def test_sagas_and_communities_are_upserted_by_name_and_renamed_by_uuid(api):
    for kind in ("Saga", "Community"):
        query = f'mutation($c: ContainerInput!) {{ upsert{kind}(groupId: "g", {kind.lower()}: $c)'
        query += " { uuid name summary } }"
        made = await api.one(query, c={"name": "Log", "summary": "Daily"})
        assert await api.one(query, c={"name": "LOG"}) == made
        assert await api.one(query, c={"name": "Diary", "uuid": made["uuid"]}) == made | {"name": "Diary"}


async def test_a_link_between_the_wrong_kinds_is_refused(api):
    (edge,) = await api.upsert("g", ("A", "r", "B"))
    error = await api.error(
        """mutation($a: ID!, $b: ID!) { upsertLinks(groupId: "g", links: [
            {type: MENTIONS, sourceNodeUuid: $a, targetNodeUuid: $b}]) { edges { id } } }""",
        a=edge["sourceNodeUuid"],
        b=edge["targetNodeUuid"],
    )
    assert error.code == "BAD_USER_INPUT"


async def test_concurrent_writes_to_two_groups_each_read_back_their_own(api):
    groups = ("north", "south")
    await asyncio.gather(*(api.upsert(group, ("hub", group, f"{n:02}")) for n in range(50) for group in groups))
    for group in groups:
        assert await facts(api, group) == [f"hub {group} {n:02}" for n in range(50)]


async def test_serial_mutations_each_see_the_one_before(api):
    def write(summary):
        return f"""upsertEntities(groupId: "g", entities: [{{name: "A", summary: "{summary}"}}]) {{
            entities {{ edges {{ nodes {{ source {{ summary }} }} }} }} }}"""

    await api.upsert("g", ("A", "r", "B"))
    found = await api(f"mutation {{ one: {write('one')} two: {write('two')} }}")
    for name, payload in found.items():
        assert payload["entities"][0]["edges"]["nodes"] == [{"source": {"summary": name}}]


async def test_own_vectors_are_refused_while_vectors_are_off(api):
    assert (await api.error(UPSERT, items=[triple("A", "r", "B", factEmbedding=[1, 0])])).code == "UNSUPPORTED"
