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


async def test_workers_share_the_allowance():
    rate = ModelRate(calls_per_hour=100, workers=4)
    await rate.charge(OPEN, 25)
    with pytest.raises(LimitExceeded, match="0 left"):
        await rate.charge(OPEN, 1)
