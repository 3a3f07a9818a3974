"""What both adapters do alike when a call goes well, through the real SDKs."""

import json

import pytest

from memory.engines.llm.chat_model import AssistantMessage, StopReason, Task, UserMessage
from memory.loops.tools.toolbox import ToolResult
from store.jobs import Usage
from tests.support.adapter import HELLO, PLAIN, SEARCH, WITH_TOOLS
from tests.support.chat_completions_api import both_engines
from tests.support.loops import ask, edge, extracts, ingest
from tests.support.messages_api import Failure, Reply, calls, says, text, thinking, tool

pytestmark = [both_engines, pytest.mark.any_store]


def listing(items):
    facts = {"type": "array", "items": items, "maxItems": 5}
    return {"type": "object", "properties": {"facts": facts}, "additionalProperties": False}


SCHEMA = listing({"type": "string"})
IN_JSON = Task("Reply in JSON.", reply_schema=SCHEMA)


async def test_an_episode_is_stored_and_a_question_answered(api, model, engine):
    model.script(*extracts(edge("Odile", "WORKS_AT", "Brinewick")))
    job = await ingest(api, "Odile joined Brinewick")
    model.script(calls(search={"query": "Odile"}), says("At Brinewick [F1]."))
    answer = await ask(api, "Where does Odile work?")
    assert (answer["finalAnswer"], answer["edges"][0]["uuid"]) == ("At Brinewick.", job["edges"][0]["uuid"])
    assert job["engine"] == answer["engine"] == {"claude": "CLAUDE", "openai": "OPENAI_COMPATIBLE"}[engine]


async def test_reasoning_is_heard_and_is_no_part_of_the_text(call, model):
    model.script(Reply([thinking("Let me think."), text(' {"a": "[F1]"}')]))
    reply = await call()
    assert (reply.stop_reason, reply.text, reply.calls) == (StopReason.FINISHED, ' {"a": "[F1]"}', [])
    assert (call.heard.thoughts, call.heard.text) == (["Let me think."], reply.text)
    assert call.heard.usages == [Usage(model_calls=1, input_tokens=140, cached_input_tokens=40, output_tokens=20)]


async def test_tool_calls_go_back_with_their_results(call, model):
    long = {"query": "Søren " * 30}
    model.script(calls(thinking("Hm."), text("Looking."), tool("search", long), tool("search", {})), says("Done."))
    reply = await call(WITH_TOOLS)
    assert (reply.stop_reason, [one.arguments for one in reply.calls]) == (StopReason.TOOL_CALLS, [long, {}])
    assert (call.heard.thoughts, call.heard.text) == (["Hm.", "Looking."], "")
    results = [ToolResult(reply.calls[0].id, '{"n": 1}'), ToolResult(reply.calls[1].id, "No query.", is_error=True)]
    await call(WITH_TOOLS, [HELLO, reply, UserMessage(["Last turn."], results)])
    request = model.requests[1]
    assert (request.results, request.user_texts) == ([{"n": 1}, "No query."], ["Hello", "Last turn."])
    assert request.tool_names == ["search"]
    assert "strict" not in json.dumps(request)


async def test_a_plain_task_sends_no_tools_and_no_schema(call, model):
    model.script(says("Fine."))
    await call(PLAIN, [HELLO, AssistantMessage("Hi."), UserMessage(["One", "Two"])])
    (request,) = model.requests
    assert (request.system, request.user_texts, request.reply_schema) == ("Be brief.", ["Hello", "One", "Two"], None)
    assert request.turns[1] == {"role": "assistant", "content": "Hi."}
    assert "tools" not in request


async def test_an_empty_reply_can_be_followed_up(call, model):
    model.script(Reply([]), says("Sorry."))
    assert (await call(PLAIN, [HELLO, await call(), UserMessage(["Again"])])).text == "Sorry."


async def test_a_reply_schema_keeps_the_keywords_that_its_api_takes(call, model, engine):
    model.script(says("{}"))
    await call(IN_JSON)
    (request,) = model.requests
    facts = request.reply_schema["properties"]["facts"]
    assert (facts["items"], facts.get("maxItems")) == ({"type": "string"}, {"claude": None, "openai": 5}[engine])
    assert "strict" not in json.dumps(request)


@pytest.mark.parametrize(
    "task",
    [
        Task("Reply in JSON.", [SEARCH], SCHEMA),
        Task("Reply in JSON.", reply_schema=listing({"type": "object"})),
        Task("Reply in JSON.", reply_schema=listing({"anyOf": [{"type": "string"}, {}]})),
    ],
    ids=["with tools", "free-form object", "any value"],
)
async def test_a_schema_is_left_out_where_the_api_cannot_take_it(call, model, engine, task):
    model.script(says("{}"))
    await call(task)
    assert (model.requests[0].reply_schema is None) == (engine == ("openai" if task.tools else "claude"))


@pytest.mark.parametrize(
    "refusal",
    [
        Failure(400, message="The compiled grammar is too large"),
        Failure(400, message="Request contains an invalid argument."),
        Failure(500, message="JSON schema conversion failed"),
    ],
    ids=lambda refusal: refusal.message,
)
async def test_a_refused_schema_is_dropped_from_then_on_and_others_are_not(call, model, refusal, caplog):
    model.script(refusal)
    model.otherwise = says("{}")
    assert (await call(IN_JSON)).text == "{}"
    assert len(call.heard.usages) == 1
    await call(IN_JSON)
    await call(Task("Reply in JSON.", reply_schema=listing({"type": "number"})))
    assert [request.reply_schema is not None for request in model.requests] == [True, False, False, True]
    assert "refused a reply schema" in caplog.text


async def test_a_schema_is_kept_when_it_was_not_what_the_api_refused(call, model):
    model.script(*[Failure(400, message="No such model.")] * 2, says("{}"))
    assert "No such model." in (await call.error(IN_JSON)).message
    await call(IN_JSON)
    assert model.requests[-1].reply_schema
