"""Every way in which a model call goes wrong, through the real SDK."""

from dataclasses import replace

import anthropic
import pytest

from memory.core import Memory
from memory.options import Credentials
from tests.support.api import Api
from tests.support.loops import ASK, ASK_LIVE, DONE, ask, edge, facts, ingest, question, writes
from tests.support.messages_api import KEY, Failure, Reply, calls, says, text, tool

pytestmark = pytest.mark.any_store

RETRYABLE = {
    "429": Failure(429, "rate_limit_error", retry_after=0),
    "500": Failure(500),
    "529": Failure(529, "overloaded_error"),
    "error in mid-stream": says("Half an ans", breaks_with="error"),
    "stream that ends early": says("Half an ans", breaks_with="end"),
    "dropped connection": says("Half an ans", breaks_with="drop"),
    "schema_enforcement_failed": Reply([tool("search", {})], "schema_enforcement_failed"),
    "broken tool JSON": calls(search='{"query": ]'),
}
LASTING = {
    "400": Failure(400, "invalid_request_error"),
    "401": Failure(401, "authentication_error"),
    "404": Failure(404, "not_found_error"),
    "refusal": says("I would rather", stop_reason="refusal"),
}
WHO = question("Who?")


def each(failures):
    return pytest.mark.parametrize("failure", failures.values(), ids=failures.keys())


@each(RETRYABLE | LASTING | {"empty reply": Reply([])})
async def test_a_failure_is_an_error_and_never_an_answer(api, model, failure):
    model.script(failure)
    result = await api.execute(ASK, input=WHO)
    assert result["data"] == {"ask": None}
    assert result["errors"][0]["extensions"]["code"] == "MODEL_UNAVAILABLE"
    assert KEY not in result["errors"][0]["message"]


@each(RETRYABLE)
async def test_a_job_outlasts_a_retryable_failure_and_keeps_nothing_of_the_failed_attempt(api, model, failure):
    model.script(
        writes(edge("Odile", "OWNS", "Brinewick")), failure, writes(edge("Odile", "WORKS_AT", "Brinewick")), DONE
    )
    job = await ingest(api, "Odile joined Brinewick")
    assert (job["status"], job["attempts"], job["error"]) == ("SUCCEEDED", 2, None)
    assert await facts(api) == ["Odile WORKS_AT Brinewick"]
    assert [step["index"] for step in job["chainOfThought"]] == list(range(len(job["chainOfThought"])))


@each(LASTING)
async def test_a_lasting_failure_fails_a_job_at_once(api, model, failure):
    model.script(failure)
    job = await ingest(api, "Odile joined Brinewick")
    assert (job["status"], job["attempts"], job["error"]["code"]) == ("FAILED", 1, "MODEL_UNAVAILABLE")


class TestRepeatedCalls:
    @pytest.fixture
    def options(self, model):
        return model.options(model_retries=1)

    async def test_a_broken_reply_is_asked_for_again_and_its_deltas_get_a_step(self, api, model):
        model.script(RETRYABLE["error in mid-stream"], says("Whole."))
        async with api.subscribe(ASK_LIVE, input=WHO) as stream:
            *events, answer = [event async for event in stream]
        steps = answer["chainOfThought"]
        assert (steps[2]["kind"], steps[2]["text"], answer["finalAnswer"]) == ("THOUGHT", "Half an ans", "Whole.")
        assert {event["index"] for event in events if event["__typename"] == "TextDelta"} == {2, len(steps) - 1}
        assert model.requests[0] == model.requests[1]

    async def test_repeats_are_limited(self, api, model):
        model.otherwise = RETRYABLE["529"]
        assert "529" in (await api.error(ASK, input=WHO)).message
        assert len(model.requests) == 2

    @each({"long Retry-After": Failure(429, retry_after=3600), "400": LASTING["400"]})
    async def test_nothing_is_repeated_in_vain(self, api, model, failure):
        model.otherwise = failure
        assert (await api.error(ASK, input=WHO)).code == "MODEL_UNAVAILABLE"
        assert len(model.requests) == 1


@pytest.mark.parametrize(
    ("stop_reason", "outcome"),
    [
        ("end_turn", "NO_EVIDENCE"),
        ("stop_sequence", "NO_EVIDENCE"),
        ("max_tokens", "BUDGET_EXHAUSTED"),
        ("model_context_window_exceeded", "BUDGET_EXHAUSTED"),
    ],
)
async def test_stop_reasons_that_end_the_loop(api, model, stop_reason, outcome):
    model.script(says("Some words", stop_reason=stop_reason))
    assert (await ask(api, "Who?"))["outcome"] == outcome


async def test_a_paused_turn_is_sent_back_and_goes_on(api, model):
    model.script(says("One moment.", stop_reason="pause_turn"), says("Nobody."))
    answer = await ask(api, "Who?")
    assert [step["text"] for step in answer["chainOfThought"][2:]] == ["One moment.", "Nobody."]
    assert model.requests[1]["messages"][-1]["role"] == "assistant"


async def test_a_call_that_max_tokens_cut_off_is_never_run(api, model):
    partial = '{"edges": [{"source": "Odile", "relation": "OWNS", "target": "Brine"}, {"sou'
    model.script(Reply([tool("batch_create_edges", partial)], "max_tokens"))
    model.script(writes(edge("Odile", "WORKS_AT", "Brinewick")), DONE)
    await ingest(api, "Odile joined Brinewick")
    assert "smaller batches" in model.requests[1].results[0]
    assert await facts(api) == ["Odile WORKS_AT Brinewick"]


async def test_with_no_key_nothing_is_sent(store, model):
    keyless = replace(model.options(), credentials=Credentials(None, model.url))
    error = await Api(Memory(store, keyless)).error(ASK, input=WHO)
    assert (error.code, model.requests) == ("MODEL_UNAVAILABLE", [])
    assert "ANTHROPIC_API_KEY" in error.message


class TestTheScriptedApi:
    """The other tests mean little unless it does refuse."""

    OPEN_TOOL = {"name": "t", "strict": True, "input_schema": {"type": "object", "properties": {}}}

    @pytest.mark.parametrize(
        ("spoil", "complaint"),
        [
            (lambda request: request["messages"][2].update(content="Go on."), "do not pair up"),
            (lambda request: request["messages"][0].update(content="Another start"), "was altered"),
            (lambda request: request.update(system="Another system"), "was altered"),
            (lambda request: request["messages"][1]["content"].pop(0), "not sent back as it came"),
            (lambda request: request.update(tools=[TestTheScriptedApi.OPEN_TOOL]), "additionalProperties"),
            (lambda request: request.update(tool_choice={"type": "any"}), "forced"),
        ],
    )
    async def test_it_refuses(self, model, spoil, complaint):
        model.script(calls(text("Looking."), search={"query": "x"}))
        request = {"model": "m", "max_tokens": 9, "messages": [{"role": "user", "content": "Start"}]}
        async with anthropic.AsyncAnthropic(api_key=KEY, base_url=model.url) as client:
            async with client.messages.stream(**request) as stream:
                reply = await stream.get_final_message()
            result = {"type": "tool_result", "tool_use_id": reply.content[1].id, "content": "Nothing"}
            request["messages"] += [reply.to_param(), {"role": "user", "content": [result]}]
            spoil(request)
            with pytest.raises(anthropic.BadRequestError, match=complaint):
                await client.messages.create(**request, stream=True)
        assert complaint in model.refusals.pop()
