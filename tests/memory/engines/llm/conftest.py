import pytest

from tests.support.adapter import calling
from tests.support.chat_completions_api import ChatCompletionsApi
from tests.support.messages_api import MessagesApi


@pytest.fixture
def engine():
    """Mark a test with `both_engines` to run it on each adapter."""
    return "claude"


@pytest.fixture
async def model(engine):
    """Whatever else a test checks, the API must not have had to refuse a request."""
    async with {"claude": MessagesApi, "openai": ChatCompletionsApi}[engine]() as api:
        yield api
    assert not api.refusals


@pytest.fixture
def options(model):
    return model.options()


@pytest.fixture
async def call(options):
    async with calling(options) as caller:
        yield caller
