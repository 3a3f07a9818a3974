"""The ways in which servers differ on Chat Completions, and what is kept from them."""

import json

import pytest

from memory.engines.llm.chat_model import StopReason, UserMessage
from memory.loops.tools.toolbox import ToolResult
from tests.support.adapter import HELLO, PLAIN, WITH_TOOLS, calling
from tests.support.chat_completions_api import chunk
from tests.support.messages_api import KEY, Failure, says
from tests.support.scripted_server import Events, in_pieces


@pytest.fixture
def engine():
    return "openai"


def whole_call(query, **more):
    return {"function": {"name": "search", "arguments": json.dumps({"query": query})}, **more}


def counted(**usage):
    return {"choices": [], "usage": usage}


def answering(reply, content="{}"):
    return [HELLO, reply, UserMessage(results=[ToolResult(call.id, content) for call in reply.calls])]


@pytest.mark.parametrize("key", [None, KEY])
async def test_the_sdks_own_variables_neither_leak_nor_redirect(model, monkeypatch, key):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "hush")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "authorization: Bearer hush\nX-Team: hush\nuser-agent: hush")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{model.url}/elsewhere")
    model.key = key
    model.script(says("Hi."))
    async with calling(model.options()) as call:
        await call()
    assert "hush" not in str(model.requests[0].headers)


@pytest.mark.parametrize("ending", ["/", "/chat/completions", "?api-version=1"])
async def test_the_url_may_be_written_as_providers_show_it(model, ending):
    model.script(says("Hi."))
    async with calling(model.options(model_url=f"{model.url}/v1{ending}")) as call:
        await call()
    assert model.requests[0].target == "/v1/chat/completions" + ending * ending.startswith("?")


async def test_a_server_that_wants_a_key_says_which_setting_holds_it(model):
    async with calling(model.options(model_key=None)) as call:
        assert "needs a key (HTTP 401). Check EVERWAS_MODEL_KEY" in (await call.error()).message


@pytest.mark.parametrize(("loops", "sent"), [({}, None), ({"effort": "low"}, "low"), ({"thinking": "off"}, "none")])
async def test_effort_is_sent_only_when_it_is_set(model, loops, sent):
    model.script(says("Hi."))
    async with calling(model.options(**loops)) as call:
        await call()
    assert model.requests[0].get("reasoning_effort") == sent


class TestRefusedSettings:
    async def test_the_token_limit_takes_its_newer_name_where_that_is_asked_for(self, call, model):
        model.script(Failure(400, message="'max_tokens' is not supported. Use 'max_completion_tokens' instead."))
        model.otherwise = says("Hi.")
        await call()
        await call()
        limits = [(request.get("max_tokens"), request.get("max_completion_tokens")) for request in model.requests]
        assert limits == [(16_000, None), (None, 16_000), (None, 16_000)]

    @pytest.mark.parametrize(
        "message",
        ["This model's maximum context length is 8192 tokens.", "max_tokens is too large: 16000. At most 4096."],
    )
    async def test_a_limit_that_the_model_has_no_room_for_is_left_out_of_that_call(self, call, model, message):
        model.script(Failure(400, body={"object": "error", "message": message, "code": 400}))
        model.otherwise = says("Hi.")
        await call()
        await call()
        assert [request.get("max_tokens") for request in model.requests] == [16_000, None, 16_000]

    async def test_usage_is_estimated_where_it_cannot_be_asked_for(self, call, model):
        model.script(Failure(422, body={"detail": [{"loc": ["body", "stream_options"]}]}), says("word " * 80))
        await call(PLAIN, [UserMessage(["word " * 800])])
        (usage,) = call.heard.usages
        assert (usage.input_tokens, usage.output_tokens) == (pytest.approx(1000, rel=0.1), 100)

    async def test_reasoning_is_turned_off_only_beside_tools_where_they_forbid_it(self, call, model):
        model.script(Failure(400, message="To use function tools, set reasoning_effort to 'none'."))
        model.otherwise = says("Hi.")
        await call(WITH_TOOLS)
        await call(PLAIN)
        assert [request.get("reasoning_effort") for request in model.requests] == [None, "none", None]

    async def test_a_refusal_that_no_change_ends_is_an_error(self, call, model):
        model.otherwise = Failure(400, message="Use 'max_completion_tokens' instead.")
        await call.error()
        assert len(model.requests) == 2


CALL_DELTAS = {
    "interleaved": [
        {"index": 0, "id": "a", "function": {"name": "search", "arguments": '{"query":'}},
        {"index": 1, "id": "b", "function": {"name": "search", "arguments": '{"query":'}},
        {"index": 0, "function": {"arguments": '"one"}'}},
        {"index": 1, "id": "b", "function": {"name": "search", "arguments": '"two"}'}},
    ],
    "no index": [whole_call("one", id="a"), whole_call("two", id="b")],
    "no index and no id": [whole_call("one", id=""), whole_call("two", id="")],
    "one index": [whole_call("one", id="a", index=0), whole_call("two", id="b", index=0)],
    "one id": [whole_call("one", id="a", index=0), whole_call("two", id="a", index=1)],
    "arguments as an object": [
        whole_call("one", index=0),
        {"index": 1, "function": {"name": "search", "arguments": {"query": "two"}}},
    ],
}


@pytest.mark.parametrize("deltas", CALL_DELTAS.values(), ids=CALL_DELTAS.keys())
async def test_tool_calls_are_told_apart_however_they_are_streamed(call, model, deltas):
    model.script(Events([*(chunk(tool_calls=[delta]) for delta in deltas), chunk("stop")]), says("Done."))
    reply = await call(WITH_TOOLS)
    assert [(one.name, one.arguments["query"]) for one in reply.calls] == [("search", "one"), ("search", "two")]
    assert reply.stop_reason is StopReason.TOOL_CALLS
    await call(WITH_TOOLS, answering(reply))
    assert model.requests[1].results == [{}, {}]


async def test_signed_reasoning_goes_back_with_the_calls_that_it_led_to(call, model):
    signature, block = {"google": {"thought_signature": "s1"}}, {"type": "reasoning.text", "index": 0}
    sealed = {"type": "reasoning.encrypted", "data": "s3"}
    events = [
        *(chunk(reasoning=part, reasoning_details=[block | {"text": part}]) for part in ("Look ", "it up.")),
        chunk(reasoning_details=[block | {"signature": "s2"}, sealed]),
        chunk(tool_calls=[whole_call("one", id="a")]),
        chunk("stop", tool_calls=[{"extra_content": signature}]),
    ]
    model.script(Events(events), says("Done."))
    await call(WITH_TOOLS, answering(await call(WITH_TOOLS)))
    sent = model.requests[1].turns[1]
    assert (sent["reasoning"], sent["tool_calls"][0]["extra_content"]) == ("Look it up.", signature)
    assert sent["reasoning_details"] == [block | {"text": "Look it up.", "signature": "s2"}, sealed]


@pytest.mark.parametrize("names", [["reasoning"], ["reasoning_content"], ["reasoning", "reasoning_content"]], ids=str)
async def test_reasoning_is_heard_once_under_either_name(call, model, names):
    model.script(Events([chunk(**dict.fromkeys(names, "Hm."), content=""), chunk("stop", content="Hi.")]))
    assert ((await call()).text, call.heard.thoughts, call.heard.text) == ("Hi.", ["Hm."], "Hi.")


@pytest.mark.parametrize("size", [1, 3, 100])
@pytest.mark.parametrize(
    ("content", "thoughts", "answer"),
    [
        ("\n<think>a < b</think>Yes.", ["a < b"], "Yes."),
        ("Opened by the template.\n</think>Yes.", ["Opened by the template."], "Yes."),
        ("<think>Never closed</", ["Never closed</"], ""),
        ('{"quote": "<think>x</think>"}\n', [], '{"quote": "<think>x</think>"}\n'),
        ("<th", [], "<th"),
    ],
)
async def test_think_tags_mark_reasoning_wherever_the_stream_splits_them(call, model, size, content, thoughts, answer):
    model.script(Events([*(chunk(content=piece) for piece in in_pieces(content, size)), chunk("stop")]))
    assert ((await call()).text, call.heard.thoughts, call.heard.text) == (answer, thoughts, answer)


async def test_chunks_with_no_choice_or_delta_pass_and_the_last_usage_counts(call, model):
    events = [
        {"choices": [], "prompt_filter_results": []},
        chunk(content="Hi.") | {"usage": {"prompt_tokens": 10, "completion_tokens": 1}},
        chunk("stop"),
        {"choices": [{"finish_reason": None, "content_filter_results": {}}]},
        counted(prompt_tokens=10, completion_tokens=2, total_tokens=42, prompt_tokens_details=None),
    ]
    model.script(Events(events))
    assert (await call()).text == "Hi."
    assert [(usage.input_tokens, usage.output_tokens) for usage in call.heard.usages] == [(10, 32)]


@pytest.mark.parametrize(
    ("event", "words"),
    [
        (chunk("stop", refusal="I cannot."), "refused this request"),
        (chunk("stop", content=7), "not well formed"),
        ({"choices": "many"}, "not well formed"),
        ([1], "not well formed"),
        ({"error": "the runner has stopped"}, "the runner has stopped"),
    ],
    ids=str,
)
async def test_an_odd_event_is_a_clear_error(call, model, event, words):
    model.script(Events([event]))
    assert words in (await call.error()).message


class TestOllamasSilentCut:
    LONG = UserMessage(["word " * 3000])

    def reading(self, tokens, fingerprint="fp_ollama", **delta):
        return Events([chunk("stop", **delta) | {"system_fingerprint": fingerprint}, counted(prompt_tokens=tokens)])

    async def test_fewer_tokens_than_words_is_an_error(self, call, model):
        model.script(self.reading(2050), self.reading(3020), self.reading(2050, "another server"))
        assert "OLLAMA_CONTEXT_LENGTH" in (await call.error(PLAIN, [self.LONG])).message
        await call(PLAIN, [self.LONG])
        await call(PLAIN, [self.LONG])

    async def test_so_is_a_conversation_that_has_not_grown_by_what_was_added(self, call, model):
        model.script(self.reading(3900, tool_calls=[whole_call("one")]), self.reading(4000), self.reading(4600))
        messages = answering(await call(WITH_TOOLS), "word " * 500)
        assert "read only 4,000 tokens" in (await call.error(WITH_TOOLS, messages)).message
        await call(WITH_TOOLS, messages)
