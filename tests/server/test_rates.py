import pytest

from memory.common.access import OPEN
from memory.common.errors import LimitExceeded
from server.rates import ModelRate
from tests.support.messages_api import MessagesApi, says

pytestmark = pytest.mark.any_store

KEYS = [{"key": key, "groups": ["g"], "role": "write", "name": "the same name"} for key in ("one", "two")]
ASK = '{ ask(input: {groupIds: ["g"], question: "Who?"}) { outcome } }'
INGEST = """mutation($extract: Boolean!) {
    ingest(groupId: "g", episodes: [{content: "a"}, {content: "b"}, {content: "c"}], extract: $extract) { __typename }
}"""


@pytest.fixture
async def model():
    async with MessagesApi() as scripted:
        scripted.otherwise = says("Nothing is known.")
        yield scripted


@pytest.fixture
def options(model):
    return model.options()


async def test_each_credential_has_its_own_allowance(serve, model):
    client = await serve(api_keys=KEYS, model_calls_per_hour=2)
    one, two = client.using("one"), client.using("two")
    assert [await one.code(ASK) for _ in range(3)] == [None, None, "LIMIT_EXCEEDED"]
    assert len(model.requests) == 2
    assert await two.code(INGEST, extract=True) == "LIMIT_EXCEEDED"
    assert await two.one('{ episodicNodes(groupIds: ["g"]) { totalCount } }') == {"totalCount": 0}
    assert await two.code(INGEST, extract=False) is None
    assert await two.code(ASK) is None


async def test_communities_are_refused_before_any_call_unless_the_allowance_covers_them_all(serve, model):
    client = (await serve(api_keys=KEYS, model_calls_per_hour=5)).using("one")
    pairs = [{"subject": f"Owner {number}", "relation": "OWNS", "object": f"Boat {number}"} for number in range(3)]
    await client.one(
        'mutation($t: [TripleInput!]!) { upsertTriples(groupId: "g", triples: $t) { __typename } }', t=pairs
    )
    build = 'mutation { buildCommunities(groupId: "g") { __typename } }'
    assert [await client.code(build) for _ in range(2)] == [None, "LIMIT_EXCEEDED"]
    assert len(model.requests) == 3
    assert await client.one('{ communityNodes(groupIds: ["g"]) { totalCount } }') == {"totalCount": 3}


async def test_a_long_episode_counts_a_call_for_each_chunk(serve, model):
    client = await serve(model_calls_per_hour=2)
    send = 'mutation($text: String!) { ingest(groupId: "g", episodes: [{content: $text}]) { __typename } }'
    assert (await client.code(send, text="Some words. " * 1500), model.requests) == ("LIMIT_EXCEEDED", [])
    assert await client.code(send, text="Some words. " * 1000) is None


async def test_workers_share_the_allowance():
    rate = ModelRate(calls_per_hour=100, workers=4)
    await rate.charge(OPEN, 25)
    with pytest.raises(LimitExceeded, match="0 left"):
        await rate.charge(OPEN, 1)
