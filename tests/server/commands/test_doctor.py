import asyncio
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from typer.testing import CliRunner

from server.cli import build_cli
from store.registry import open_store
from tests.support import embedder
from tests.support.chat_completions_api import ChatCompletionsApi
from tests.support.messages_api import Failure, MessagesApi, calls, says

IN_JSON = says('{"city": "Lisbon"}')
RELEASED_STORE = Path(__file__).parents[2] / "released/format-1/store.db"


@pytest.fixture
def path(tmp_path):
    (tmp_path / "folder").mkdir()
    return tmp_path / "folder/checked.db"


@pytest.fixture
def doctor(path):
    """Gives what was found about each part, having checked that the exit status agrees."""

    async def run(*arguments, **variables):
        variables = {"EVERWAS_EMBEDDER": "none", "EVERWAS_STORE": str(path), **variables}
        result = await asyncio.to_thread(
            CliRunner().invoke, build_cli(), ["doctor", *arguments], env=variables, catch_exceptions=False
        )
        rows = [line.split(maxsplit=2) for line in result.stdout.splitlines()]
        assert [part for _, part, _ in rows] == ["store", "embedder", "model"]
        assert result.exit_code == any(verdict != "ok" for verdict, _, _ in rows)
        return {part: f"{verdict}: {finding}" for verdict, part, finding in rows}

    return run


async def test_a_missing_store_is_not_created(doctor, path):
    found = await doctor()
    assert found["store"].startswith("ok: There is no store at")
    assert found["model"] == "ok: The local engine calls no model."
    assert list(path.parent.iterdir()) == []


async def test_an_older_store_is_left_as_it_is(doctor, path):
    shutil.copy(RELEASED_STORE, path)
    assert "earlier release" in (await doctor())["store"]
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], RELEASED_STORE.read_bytes())


async def test_a_store_in_use_is_read(doctor, api, store_address, backend):
    await api.upsert("g", ("Odile", "KNOWS", "Dana"))
    assert (await doctor("--store", store_address))["store"] == f"ok: The {backend} store has 1 group."


async def test_a_damaged_store_fails(doctor, path):
    await (await open_store(str(path))).close()
    with closing(sqlite3.connect(path)) as connection:
        (page,) = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = 'Fact'").fetchone()
        (size,) = connection.execute("PRAGMA page_size").fetchone()
    with path.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
    assert (await doctor())["store"].startswith(f"FAILED: {path} is damaged")


async def test_each_part_is_checked_whatever_the_others_do(doctor, path):
    path.write_text("name,city\n" * 50)
    found = await doctor("--engine", "openai", EVERWAS_EMBEDDER=str(path.parent / "none-here"))
    assert found["store"].startswith(f"FAILED: {path} cannot be read")
    assert "no such folder. Check EVERWAS_EMBEDDER" in found["embedder"]
    assert found["model"].startswith("FAILED: The openai engine needs EVERWAS_MODEL.")
    assert path.read_text() == "name,city\n" * 50


class TestEmbedder:
    @pytest.fixture
    def endpoint(self):
        with embedder.serving() as endpoint:
            yield endpoint

    @pytest.fixture
    def options(self, endpoint):
        return endpoint.options()

    async def test_it_is_really_called(self, doctor, endpoint, options):
        variables = {"EVERWAS_EMBEDDER": "words-64", "EVERWAS_EMBEDDER_URL": options.embedding.embedder_url}
        assert (await doctor(**variables))["embedder"] == 'ok: "words-64" gives vectors of 64 numbers.'
        endpoint.reply = lambda _: (401, {})
        assert "401 Unauthorized. Check EVERWAS_EMBEDDER, " in (await doctor(**variables))["embedder"]

    @pytest.mark.any_store
    async def test_vectors_of_another_model_are_found(self, doctor, api, options, store_address):
        await api.memory.embeddings.require_model()
        await api.upsert("g", ("Odile", "KNOWS", "Dana"))
        variables = {"EVERWAS_EMBEDDER": "words-32", "EVERWAS_EMBEDDER_URL": options.embedding.embedder_url}
        found = await doctor("--store", store_address, **variables)
        assert found["store"].startswith('FAILED: The group "g" has vectors from "words-64"')


class TestModel:
    @pytest.fixture(params=[MessagesApi, ChatCompletionsApi])
    async def model(self, request):
        async with request.param() as api:
            yield api
        assert not api.refusals

    @pytest.fixture
    def finding(self, doctor, model):
        async def run(**variables):
            return (await doctor("--engine", model.settings["engine"], **model.variables, **variables))["model"]

        return run

    async def test_it_is_asked_for_json_and_for_a_tool_call(self, finding, model):
        model.script(IN_JSON, calls(search={"query": "Ines"}))
        assert "replied in JSON and called a tool" in await finding()
        assert model.requests[0].reply_schema
        assert "search" in model.requests[1].tool_names

    async def test_one_that_calls_no_tool_passes_only_when_none_is_offered(self, finding, model):
        model.otherwise = IN_JSON
        assert "Set EVERWAS_MODEL_SCHEMA=compact" in await finding()
        assert (await finding(EVERWAS_MODEL_SCHEMA="compact")).startswith("ok: ")

    @pytest.mark.parametrize(
        ("turn", "words"),
        [
            (Failure(401), "_KEY"),
            (says("Lovely weather."), 'wrote "Lovely weather."'),
            (says("{", stop_reason="max_tokens"), "Raise EVERWAS_MODEL_REPLY_TOKENS"),
        ],
    )
    async def test_a_failure_says_what_to_change(self, finding, model, turn, words):
        model.script(turn)
        assert words in (found := await finding())
        assert found.startswith("FAILED: ")

    async def test_one_that_never_finishes_is_given_up_on(self, finding, model):
        model.script(says("{", breaks_with="hang"))
        assert "Raise EVERWAS_ASK_SECONDS" in await finding(EVERWAS_ASK_SECONDS="0.1")
