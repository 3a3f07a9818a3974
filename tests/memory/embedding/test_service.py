import asyncio
import threading
from functools import partial

import numpy as np
import pytest
from pydantic import SecretStr

from memory.common.triple import Triple
from memory.core import Memory
from memory.edit.facts import upsert_triples
from memory.embedding import backlog, reembed, service
from memory.embedding.vectors import stored_vectors
from store.records import Fact
from tests.support.api import Api, ApiError
from tests.support.embedder import embedded, serving, vector_of
from tests.support.searching import found, searched

GENERATE = 'mutation($all: Boolean!) { generateEmbeddings(groupId: "g", replace: $all) { pendingEmbeddings } }'


@pytest.fixture
def endpoint(monkeypatch):
    monkeypatch.setattr(service, "FIRST_RETRY_SECONDS", 0.02)
    monkeypatch.setattr(backlog, "POLL_SECONDS", 0.02)
    with serving() as running:
        yield running


@pytest.fixture
def options(endpoint):
    return endpoint.options(embedder_key=SecretStr("sesame"), embedder_query_prefix="ask ")


async def state(memory, *sentences, group_id="g"):
    triples = [Triple(subject="Ivo", relation=f"r{n}", object="Tarn", sentence=s) for n, s in enumerate(sentences)]
    uuids, _ = await memory.writer.write(group_id, None, partial(upsert_triples, triples=triples))
    return uuids


async def assert_vector(store, uuid, text, dimensions=64):
    np.testing.assert_allclose(
        (await stored_vectors(store, Fact, [uuid]))[uuid], vector_of(text, dimensions), atol=1e-6
    )


async def test_a_small_write_is_embedded_in_its_own_commit(memory, store):
    first, second = await state(memory, "Ivo rows", "Ivo sails")
    group = await memory.reader().group("g")
    assert (group.version, group.embedding_model, await memory.embedding_backlog.pending_count("g")) == (
        1,
        "words-64",
        0,
    )
    await assert_vector(store, first, "Ivo rows")
    await assert_vector(store, second, "Ivo sails")


@pytest.mark.any_store
async def test_the_endpoint_gets_the_key_the_model_and_the_prefix(api, endpoint):
    await state(api.memory, "Ivo rows")
    await found(api, "edges", "boats")
    request = endpoint.requests[-1]
    assert (request["path"], request["authorization"]) == ("/v1/embeddings", "Bearer sesame")
    assert (request["model"], request["input"]) == ("words-64", ["ask boats"])


async def test_a_large_write_commits_first_and_is_embedded_later(memory, store):
    sentences = [f"note {n}" for n in range(service.MAX_INLINE_RECORDS + 1)]
    triples = [Triple(subject="Ivo", relation="wrote", object=text, sentence=text) for text in sentences]
    uuids, draft = await memory.writer.write("g", None, partial(upsert_triples, triples=triples))
    assert not draft.vectors
    await embedded(memory, "g")
    await assert_vector(store, uuids[-1], sentences[-1])
    assert (await memory.reader().group("g")).clock == draft.group.clock


async def test_a_command_loads_no_model_and_a_server_embeds_what_it_wrote(store, options, endpoint):
    command = Memory(store, options)
    (uuid,) = await state(command, "Ivo rows")
    assert (endpoint.requests, await command.embedding_backlog.pending_count("g")) == ([], 3)
    server = Memory(store, options)
    async with server.working():
        await embedded(server, "g")
        (later,) = await state(command, "Ivo sails")
        await embedded(server, "g")
    assert later == uuid
    await assert_vector(store, uuid, "Ivo sails")


@pytest.mark.parametrize(
    "reply",
    [
        (500, {"error": "bad key sesame"}),
        (200, "not an object"),
        (200, {"data": []}),
        (200, {"data": [{"embedding": [1.0, 2.0]}]}),
    ],
)
@pytest.mark.any_store
async def test_a_failing_model_fails_no_write_and_is_tried_again(api, memory, endpoint, reply, caplog):
    await state(memory, "Ivo rows")
    endpoint.reply = lambda _: reply
    await state(memory, "Ivo sails")
    assert await memory.embedding_backlog.pending_count("g") == 1
    result = await searched(api, "notices edges { node { fact } }", "sailing")
    assert result["edges"] == [{"node": {"fact": "Ivo sails"}}]
    assert "words-64" in result["notices"][0]
    with pytest.raises(ApiError) as raised:
        await found(api, "edges", "sailing", mode="SEMANTIC")
    assert raised.value.code == "MODEL_UNAVAILABLE"
    assert "stay pending" in caplog.text
    assert "sesame" not in caplog.text + raised.value.message

    endpoint.reply = lambda _: None
    await embedded(memory, "g")
    assert memory.embeddings.problem is None


@pytest.mark.any_store
async def test_a_text_that_the_model_refuses_holds_up_no_other(store, options, endpoint, caplog):
    endpoint.reply = lambda texts: (400, {}) if "poison" in texts else None
    memory = Memory(store, options)
    uuids = await state(memory, "poison", "Ivo rows", "Ivo sails", "Ivo swims")
    async with memory.working(), asyncio.timeout(30):
        while await memory.embedding_backlog.pending_count("g") > 1 or "refuses" not in caplog.text:  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        assert await found(Api(memory), "edges", "swims", mode="SEMANTIC", first=1) == ["Ivo swims"]
    assert (await stored_vectors(store, Fact, uuids)).keys() == set(uuids[1:])


async def test_a_vector_is_dropped_if_its_text_changed_while_it_was_made(store, options, endpoint):
    asked, go_on = threading.Event(), threading.Event()

    def hold(texts):
        if "Ivo rows" in texts:
            asked.set()
            go_on.wait(30)

    endpoint.reply = hold
    command, server = Memory(store, options), Memory(store, options)
    (uuid,) = await state(command, "Ivo rows")
    async with server.working():
        assert await asyncio.to_thread(asked.wait, 30)
        await state(command, "Ivo sails")
        go_on.set()
        await embedded(server, "g")
    await assert_vector(store, uuid, "Ivo sails")


async def test_groups_take_turns_and_servers_share_the_work(store, options, endpoint):
    one, other = Memory(store, options), Memory(store, options)
    await state(one, *(f"bulk {n}" for n in range(1000)), group_id="a-large")
    await state(one, "small talk", group_id="z-small")
    async with one.working(), other.working():
        await embedded(one, "a-large")
    assert endpoint.texts.index("small talk") < 500
    assert sum(text.startswith("bulk") for text in endpoint.texts) < 1500


async def test_two_models_are_never_mixed(store, endpoint, monkeypatch):
    monkeypatch.setattr(reembed, "_RECORDS_PER_COMMIT", 2)
    before, after = Memory(store, endpoint.options("words-32")), Memory(store, endpoint.options("words-48"))
    async with before.working():
        uuids = await state(before, "Ivo rows", "Ivo swims", "Ivo walks")
    api = Api(after)
    async with after.working():
        await state(after, "Ivo sails")
        result = await searched(api, "notices edges { node { fact } }", "sailing")
        assert result["edges"] == [{"node": {"fact": "Ivo sails"}}]
        assert "replace: true" in result["notices"][0]
        for refused in (
            found(api, "edges", "sailing", mode="SEMANTIC"),
            api('{ similarEntities(groupIds: ["g"], to: {text: "Ivo"}) { score } }'),
            api.upsert("g", ("Ivo", "likes", "tea", {"factEmbedding": [1.0] * 48})),
            api(GENERATE, all=False),
        ):
            with pytest.raises(ApiError, match="words-32") as raised:
                await refused
            assert raised.value.code == "CONFLICT"
        assert await after.embedding_backlog.pending_count("g") == 1

        await api(GENERATE, all=True)
        await embedded(after, "g")
        assert (await found(api, "edges", "walks", mode="SEMANTIC"))[0] == "Ivo walks"
    for uuid, text in zip(uuids, ("Ivo sails", "Ivo swims", "Ivo walks"), strict=True):
        await assert_vector(store, uuid, text, 48)


@pytest.mark.any_store
async def test_vectors_are_kept_if_the_new_model_cannot_be_had(store, endpoint):
    before = Memory(store, endpoint.options("words-32"))
    async with before.working():
        await state(before, "Ivo rows")
    endpoint.reply = lambda _: (503, {})
    after = Memory(store, endpoint.options("words-48"))
    async with after.working():
        assert (await Api(after).error(GENERATE, all=True)).code == "MODEL_UNAVAILABLE"
    assert await after.embedding_backlog.pending_count("g") == 0


async def test_a_callers_vector_is_stored_at_unit_length_until_replaced(api, store):
    (fact,) = await api.upsert("g", ("Ivo", "likes", "tea", {"factEmbedding": (1e200 * vector_of("kettle")).tolist()}))
    await assert_vector(store, fact["uuid"], "kettle")
    await api(GENERATE, all=True)
    await embedded(api.memory, "g")
    await assert_vector(store, fact["uuid"], "Ivo likes tea")


@pytest.mark.parametrize(("vector", "cause"), [([1.0] * 3, "has 3 numbers"), ([0.0] * 64, "all zero"), ([], "has 0")])
@pytest.mark.any_store
async def test_a_bad_vector_is_refused(api, vector, cause):
    with pytest.raises(ApiError, match=cause) as raised:
        await api.upsert("g", ("Ivo", "likes", "tea", {"factEmbedding": vector}))
    assert raised.value.code == "BAD_USER_INPUT"


@pytest.mark.any_store
async def test_generating_needs_a_group(api):
    assert (await api.error(GENERATE, all=True)).code == "NOT_FOUND"
