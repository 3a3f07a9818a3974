"""Every GraphQL example in the manual runs, in the order of its page, on a server that holds the demo group."""

import asyncio
import re
from itertools import count
from pathlib import Path

import pytest
from graphql import get_operation_ast, parse

from memory.options import Options
from server.demo import load_demo

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```graphql\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.fixture
def options():
    return Options()


async def first_change(client, example):
    group_id = re.search(r'groupId: "(.*?)"', example)[1]
    async with client.socket() as socket:
        await socket.subscribe("1", example)
        event = asyncio.ensure_future(socket.receive())
        # Nothing says when a subscription has begun, so changes keep coming until one is seen.
        for number in count():
            await client.upsert(group_id, f"Visitor {number}")
            if event.done():
                assert event.result()["type"] == "next", event.result()
                return event.result()["payload"]
    return None


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text())], ids=lambda page: page.name
)
async def test_examples_run(page, memory, client):
    await load_demo(memory)
    for example in EXAMPLE.findall(page.read_text()):
        operation = get_operation_ast(parse(example))
        field = operation.selection_set.selections[0].name.value
        if operation.operation.value == "subscription":
            if field == "graphChanged":
                replies = [await first_change(client, example)]
            else:
                async with client.events(example) as events:
                    replies = [reply async for reply in events]
        else:
            replies = [await client.reply(example)]
        expected = ["UNSUPPORTED"] if field == "cypher" and memory.store.name == "sqlite" else []
        assert replies, example
        assert [error["extensions"]["code"] for reply in replies for error in reply.get("errors", ())] == expected, (
            replies
        )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
