import pytest

from tests.support.agent import over_http


@pytest.fixture
async def agent(client):
    async with over_http(f"{client.url}/mcp/home?speaker=Priya") as connected:
        yield connected
