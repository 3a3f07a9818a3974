"""A user's id can be a group's id, wherever that travels."""

import jwt
import pytest

from memory.common.errors import BadInput
from memory.common.names import check_group_id
from memory.files.profiles import load_profiles
from tests.support.files import Files, json_lines, row

USER = "auth0|ana+1@example.org"
# Each differs from it only in a mark that a search syntax or an index might drop.
LOOKALIKES = ("auth0|ana.1@example.org", "auth0")
SECRET = "a test secret, long enough to sign with"
FACTS = """query($g: String!, $after: String) {
    entityEdges(groupIds: [$g], first: 1, after: $after) { nodes { id fact } pageInfo { endCursor } }
}"""


@pytest.mark.parametrize(
    "group_id", [".", "..", "@a", "+49", "|a", "_a.b", "-a@b", "a:b", "a/b", "a\n", "a." * 64 + "a"]
)
def test_marks_need_a_first_letter_or_digit(group_id):
    with pytest.raises(BadInput, match="after a first letter or digit"):
        check_group_id(group_id)


async def test_it_keeps_a_group_apart_in_pages_ids_search_and_files(api, memory, tmp_path):
    (tmp_path / USER / "triplets").mkdir(parents=True)
    (tmp_path / USER / "triplets/a.jsonl").write_text(json_lines(row("Ana knows Bo"), row("Ana owns Pip")))
    await load_profiles(memory, tmp_path)
    for other in LOOKALIKES:
        await api.upsert(other, ("Ana", "knows", "Cy"))

    first = await api.one(FACTS, g=USER)
    second = await api.one(FACTS, g=USER, after=first["pageInfo"]["endCursor"])
    assert {page["nodes"][0]["fact"] for page in (first, second)} == {"Ana knows Bo", "Ana owns Pip"}
    by_id = "query($id: ID!) { node(id: $id) { ... on EntityEdge { groupId } } }"
    assert await api.one(by_id, id=first["nodes"][0]["id"]) == {"groupId": USER}
    search = 'query($g: String!) { search(input: {groupIds: [$g], query: "Bo Cy"}) { edges { node { fact } } } }'
    assert await api.one(search, g=USER) == {"edges": [{"node": {"fact": "Ana knows Bo"}}]}

    files = Files(memory, USER)
    exported = await files.export()
    await api("mutation($g: String!) { deleteGroup(groupId: $g) { __typename } }", g=USER)
    assert (await files.facts(), len(await Files(memory, LOOKALIKES[0]).facts())) == ([], 1)
    await files.restore(exported)
    assert await api.one(FACTS, g=USER) == first


@pytest.mark.any_store
async def test_a_key_or_a_token_can_grant_it(serve):
    client = await serve(api_keys=[{"key": "ana", "groups": [USER], "role": "write"}], jwt_secret=SECRET)
    await client.using("ana").upsert(USER, "Ana")

    for credential in ("ana", jwt.encode({"groups": [USER], "role": "read"}, SECRET)):
        assert len((await client.using(credential).one(FACTS, g=USER))["nodes"]) == 1
        assert await client.using(credential).code(FACTS, g=LOOKALIKES[0]) == "FORBIDDEN"
