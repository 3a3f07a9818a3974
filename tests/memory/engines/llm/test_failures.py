"""Every way in which a model call goes wrong, on both adapters, through the real SDKs."""

import asyncio
from email.utils import formatdate
from time import time

import pytest

from memory.common.errors import RetryableModelError
from tests.support.adapter import calling
from tests.support.chat_completions_api import both_engines
from tests.support.loops import ASK, ASK_LIVE, ask, edge, extracts, facts, ingest, question
from tests.support.messages_api import KEY, Failure, Reply, calls, says, tool
from tests.support.scripted_server import Events

pytestmark = [both_engines, pytest.mark.any_store]

NO_REPEAT = {"x-should-retry": "false"}
OUTAGES = {
    "429": Failure(429, "rate_limit_error", retry_after=0),
    "500": Failure(500),
    "a proxy's 502": Failure(502, body="<html>Bad gateway</html>"),
    "529": Failure(529, "overloaded_error"),
    "error in mid-stream": says("Half an ans", breaks_with="error"),
}
OUT_OF_CREDIT = {
    "low balance": Failure(400, "invalid_request_error", "Your credit balance is too low to access the API."),
    "usage limit": Failure(400, "invalid_request_error", "You have reached your specified workspace API usage limits."),
    "spend limit": Failure(429, "rate_limit_error", "This would exceed your monthly spend limit.", headers=NO_REPEAT),
    "no quota": Failure(429, "insufficient_quota"),
    "402": Failure(402),
}
# Outages that no quick repeat will get past.
HELD_OFF = OUT_OF_CREDIT | {"529, not to be repeated": Failure(529, "overloaded_error", headers=NO_REPEAT)}
FAULTS_OF_ONE_CALL = {
    "408": Failure(408),
    "output that the server cannot parse": Failure(500, message="Failed to parse tool call arguments as JSON"),
    "stream that ends early": says("Half an ans", breaks_with="end"),
    "empty stream": Events([]),
    "event that is no JSON": Events(["{"]),
    "dropped connection": says("Half an ans", breaks_with="drop"),
    "failed generation": Reply([tool("search", {})], "schema_enforcement_failed"),
    "broken tool JSON": calls(search='{"query": ]'),
}
LASTING = {
    "400": Failure(400, "invalid_request_error"),
    "401": Failure(401, "authentication_error"),
    "404": Failure(404, "not_found_error"),
    "413": Failure(413, "request_too_large"),
    "500, not to be repeated": Failure(500, headers=NO_REPEAT),
    "a web page": Failure(200, body="<html>Welcome</html>"),
    "refusal": says("I would rather", stop_reason="refusal"),
}
WHO = question("Who?")


def each(failures):
    return pytest.mark.parametrize("failure", failures.values(), ids=failures.keys())


@each(OUTAGES | HELD_OFF | FAULTS_OF_ONE_CALL | LASTING | {"empty reply": Reply([])})
async def test_a_failure_is_an_error_and_never_an_answer(api, model, failure):
    model.otherwise = failure
    result = await api.execute(ASK, input=WHO)
    assert result["data"] == {"ask": None}
    assert result["errors"][0]["extensions"]["code"] == "MODEL_UNAVAILABLE"


@each(OUTAGES | HELD_OFF | FAULTS_OF_ONE_CALL)
async def test_only_what_would_befall_any_request_is_an_outage(call, model, failure):
    model.script(failure)
    assert (await call.error()).is_outage == (failure not in FAULTS_OF_ONE_CALL.values())


@each(OUTAGES | FAULTS_OF_ONE_CALL)
async def test_a_job_outlasts_a_retryable_failure(api, model, failure):
    model.script(failure, *extracts(edge("Odile", "WORKS_AT", "Brinewick")))
    job = await ingest(api, "Odile joined Brinewick")
    assert (job["status"], job["error"], await facts(api)) == ("SUCCEEDED", None, ["Odile WORKS_AT Brinewick"])
    assert [step["index"] for step in job["chainOfThought"]] == list(range(len(job["chainOfThought"])))


@each(LASTING)
async def test_a_lasting_failure_fails_a_job_at_once(api, model, failure):
    model.otherwise = failure
    job = await ingest(api, "Odile joined Brinewick")
    assert (job["status"], job["attempts"], job["error"]["code"]) == ("FAILED", 1, "MODEL_UNAVAILABLE")


@each(OUT_OF_CREDIT)
async def test_an_account_with_no_credit_is_not_called_busy(call, model, failure):
    model.script(failure)
    message = (await call.error()).message
    assert message.startswith("The model's account is out of credit or at its spend limit")
    assert failure.message in message


@pytest.mark.parametrize(
    ("failure", "words"),
    [
        (HELD_OFF["529, not to be repeated"], "asks that it not be repeated"),
        (Failure(401, message="Incorrect key: scri***key"), "refused the key (HTTP 401). Check"),
        (Failure(400, body=[{"error": {"code": 400, "message": "API key not valid."}}]), "refused the key"),
        (Failure(403, message=f"{KEY} may not use this model"), "… may not use this model"),
        (Failure(404, body={"error": "model 'x' not found"}), "model 'x' not found). Check EVERWAS_MODEL and"),
        (Failure(400, body={"error": {"message": "Failed", "metadata": {"raw": "No vision"}}}), "No vision"),
        (Failure(400, message="adaptive thinking is not supported on this model"), "Set EVERWAS_THINKING"),
        (Failure(400, message="Reasoning is mandatory and cannot be disabled."), "some always do"),
        (Failure(400, message="max_tokens: 16000 > 8192"), "Lower EVERWAS_MODEL_REPLY_TOKENS"),
        (Failure(400, message="tiny does not support tools"), "EVERWAS_MODEL_SCHEMA=compact"),
        (Failure(500, message="tools param requires --jinja flag"), "EVERWAS_MODEL_SCHEMA=compact"),
        (Failure(400, message="prompt is too long: 250000 tokens"), "too long for the model"),
        (Failure(400, message="request (13923 tokens) exceeds the available context size"), "a larger context"),
        (Failure(429, message="Request too large for gpt on tokens per min"), "too long for the model"),
        (Failure(400, body={"error": {"code": "content_filter", "message": "Filtered."}}), "Reword it"),
        (LASTING["a web page"], "_URL"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_an_error_names_its_cause_and_never_the_key(call, model, failure, words):
    model.otherwise = failure
    message = (await call.error()).message
    assert words in message
    assert "scri" not in message


async def test_a_server_that_is_not_running_is_an_outage(model):
    async with type(model)() as stopped:
        options = stopped.options()
    async with calling(options) as call:
        error = await call.error()
    assert isinstance(error, RetryableModelError)
    assert (error.is_outage, "_URL" in error.message, stopped.url in error.message) == (True, True, False)


async def test_the_wait_that_a_server_asks_for_is_passed_on(call, model):
    tomorrow = formatdate(time() + 86_400, usegmt=True)
    model.script(*(Failure(429, retry_after=asked) for asked in (7, "soon", "nan", tomorrow)))
    model.script(Failure(429, retry_after=2, headers={"retry-after-ms": 1500}))
    assert [(await call.error()).retry_after for _ in range(5)] == [7, 0, 0, pytest.approx(86_400, rel=0.1), 1.5]


async def test_a_reply_that_began_is_counted_and_a_refused_call_is_not(call, model):
    model.script(says("Half an ans", breaks_with="drop"), Failure(529))
    await call.error()
    (usage,) = call.heard.usages
    assert (usage.model_calls, usage.input_tokens > 0, usage.output_tokens > 0) == (1, True, True)
    await call.error()
    assert call.heard.usages == []


async def test_leaving_a_reply_closes_its_connection(api, model):
    model.script(says("Still writing", breaks_with="hang"))
    async with api.subscribe(ASK_LIVE, input=WHO) as stream:
        while (await anext(stream))["__typename"] != "TextDelta":
            pass
    await asyncio.wait_for(model.abandoned.wait(), 60)


class TestRepeatedCalls:
    @pytest.fixture
    def options(self, model):
        return model.options(model_retries=1)

    async def test_a_broken_reply_is_asked_for_again_and_its_deltas_get_a_step(self, api, model):
        model.script(OUTAGES["error in mid-stream"], says("Whole."))
        async with api.subscribe(ASK_LIVE, input=WHO) as stream:
            *events, answer = [event async for event in stream]
        broken, _, last = answer["chainOfThought"][-3:]
        assert (broken["kind"], broken["text"], answer["finalAnswer"]) == ("THOUGHT", "Half an ans", "Whole.")
        streamed = {event["index"] for event in events if event["__typename"] == "TextDelta"}
        assert streamed == {broken["index"], last["index"]}
        assert model.requests[0] == model.requests[1]

    async def test_repeats_are_limited(self, api, model):
        model.otherwise = OUTAGES["529"]
        assert "529" in (await api.error(ASK, input=WHO)).message
        assert len(model.requests) == 2

    @each({"long Retry-After": Failure(429, retry_after=3600), "400": LASTING["400"]} | HELD_OFF)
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


async def test_a_call_that_the_token_limit_cut_off_is_never_run(api, model):
    model.script(Reply([tool("search", '{"query": "Odile", "ti')], "max_tokens"), says("Nobody."))
    steps = (await ask(api, "Who?"))["chainOfThought"]
    assert isinstance(model.requests[1].results[0], str)
    assert not any("Odile" in step["text"] for step in steps)
