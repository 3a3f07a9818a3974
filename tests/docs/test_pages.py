"""Every example in the manual gives what its page shows. A page's examples run in order, on one store with the demo."""

import asyncio
import json
import re
import shlex
import subprocess
from itertools import count
from pathlib import Path

import pytest
from graphql import OperationType, get_operation_ast, parse
from typer.testing import CliRunner

from memory.options import Options
from server.cli import build_cli
from server.demo import load_demo
from tests.docs.examples import examples_in, matches

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
# Shell examples that install, serve, or need another program or a data set. Any other must show its output.
CANNOT_RUN_HERE = re.compile(
    r"^(uv |claude |docker |curl |everwas serve|python -m benchmarks)|scripts/|(neo4j|postgresql)://", re.MULTILINE
)


def examples_to_run(page):
    return [
        example
        for example in examples_in(page.read_text(encoding="utf-8"))
        if example.language == "graphql" or example.shown or not CANNOT_RUN_HERE.search(example.source)
    ]


@pytest.fixture
def options():
    return Options()


async def first_change(client, source):
    group_id = re.search(r'groupId: "(.*?)"', source)[1]
    async with client.socket() as socket:
        await socket.subscribe("1", source)
        event = asyncio.ensure_future(socket.receive())
        # Nothing says when a subscription has begun, so changes keep coming until one is seen.
        for number in count():
            await client.upsert(group_id, f"Visitor {number}")
            if event.done():
                assert event.result()["type"] == "next", event.result()
                return event.result()["payload"]
    return None


def data_of(reply):
    assert "errors" not in reply, reply["errors"]
    return reply["data"]


async def run_graphql(client, source):
    operation = get_operation_ast(parse(source))
    if operation.operation is not OperationType.SUBSCRIPTION:
        return data_of(await client.reply(source))
    if operation.selection_set.selections[0].name.value == "graphChanged":
        return [data_of(await first_change(client, source))]
    async with client.events(source) as events:
        return [data_of(reply) async for reply in events]


def run_line(line):
    """Gives its standard output. `everwas` runs in this process, which spares a second or two of imports each time."""
    program, *arguments = shlex.split(line, comments=True)
    if Path(program).name != "everwas":
        return subprocess.run(line, shell=True, check=True, capture_output=True, text=True).stdout
    *arguments, _, file = arguments if ">" in arguments else (*arguments, ">", None)
    result = CliRunner().invoke(build_cli(), arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    if file:
        Path(file).write_bytes(result.stdout_bytes)
    return "" if file else result.stdout


@pytest.mark.any_store
@pytest.mark.parametrize("page", list(filter(examples_to_run, PAGES)), ids=lambda page: page.name)
async def test_examples_give_what_is_shown(page, memory, client, store_address, monkeypatch):
    examples = examples_to_run(page)
    if memory.store.name == "sqlite":
        # The served file has the default name, so commands that run in its folder work beside the server.
        monkeypatch.chdir(Path(store_address).parent)
    else:
        examples = [example for example in examples if example.language == "graphql"]
    # Until the model has loaded, search is by keyword alone.
    await memory.embeddings.require_model()
    await load_demo(memory)
    for example in examples:
        if example.language == "graphql":
            real = await run_graphql(client, example.source)
            shown, printed = json.loads(example.shown or "null"), json.dumps(real, ensure_ascii=False)
        else:
            real = "".join([await asyncio.to_thread(run_line, line) for line in example.source.splitlines()])
            shown, printed = example.shown, real
        place = f"The example at {page.name}:{example.line}"
        assert example.shown, f"{place} shows no result. It gives:\n{printed}"
        assert matches(shown, real, example.any_order), f"{place} shows:\n{example.shown}but gives:\n{printed}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_graphql_block_is_passed_over(page):
    text = page.read_text(encoding="utf-8")
    found = [example for example in examples_in(text) if example.language == "graphql"]
    assert len(found) == len(re.findall(r"``` ?(?:graphql|gql)", text, re.IGNORECASE))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
