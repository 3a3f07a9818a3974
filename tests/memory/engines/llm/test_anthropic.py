"""What only the Messages API has."""

from dataclasses import replace

import anthropic
import pytest

from memory.core import Memory
from memory.options import Credentials
from tests.support.adapter import calling
from tests.support.api import Api
from tests.support.loops import ASK, ask, question
from tests.support.messages_api import KEY, Failure, calls, says, text

pytestmark = pytest.mark.any_store


async def test_a_key_that_needs_a_workspace_is_told_so_and_then_works(model):
    def needs_workspace(request):
        named = request.headers.get("anthropic-workspace-id") == "wrkspc_1"
        return says("Hi.") if named else Failure(400, message="anthropic-workspace-id is required")

    model.otherwise = needs_workspace
    async with calling(model.options()) as call:
        assert "Set EVERWAS_MODEL_WORKSPACE" in (await call.error()).message
    async with calling(model.options(model_workspace="wrkspc_1")) as call:
        assert (await call()).text == "Hi."


async def test_thinking_off_sends_no_setting_for_a_model_to_refuse(model):
    model.script(says("Hi."))
    async with calling(model.options(thinking="off")) as call:
        await call()
    assert ("thinking" in model.requests[0], model.requests[0]["model"]) == (False, "claude-sonnet-5-6")


async def test_a_paused_turn_is_sent_back_and_goes_on(api, model):
    model.script(says("One moment.", stop_reason="pause_turn"), says("Nobody."))
    answer = await ask(api, "Who?")
    assert [step["text"] for step in answer["chainOfThought"][-2:]] == ["One moment.", "Nobody."]
    assert model.requests[1]["messages"][-1]["role"] == "assistant"


async def test_with_no_key_nothing_is_sent(store, model):
    keyless = replace(model.options(), credentials=Credentials(None, model.url))
    error = await Api(Memory(store, keyless)).error(ASK, input=question("Who?"))
    assert (error.code, model.requests) == ("MODEL_UNAVAILABLE", [])
    assert "ANTHROPIC_API_KEY" in error.message


class TestTheScriptedApi:
    """The other tests mean little unless it does refuse."""

    OPEN_OBJECT = {"format": {"type": "json_schema", "schema": {"type": "object", "properties": {}}}}

    @pytest.mark.parametrize(
        ("spoil", "complaint"),
        [
            (lambda request: request["messages"][2].update(content="Go on."), "do not pair up"),
            (lambda request: request["messages"][0].update(content="Another start"), "was altered"),
            (lambda request: request.update(system="Another system"), "was altered"),
            (lambda request: request["messages"][1]["content"].pop(0), "not sent back as it came"),
            (lambda request: request.update(output_config=TestTheScriptedApi.OPEN_OBJECT), "additionalProperties"),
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
