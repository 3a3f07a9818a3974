"""Turns of one saga that are queued together."""

import json

import pytest

from tests.support.loops import DONE, INGEST, Gate, delete, edge, ended, extracts, facts, job_of, reads
from tests.support.messages_api import says

pytestmark = pytest.mark.any_store


async def send(api, *texts, wait=True, **more):
    episodes = [{"content": text, "saga": "chat", "speaker": "Eve", **more} for text in texts]
    return (await api.one(INGEST, g="g", episodes=episodes, wait=wait))["jobs"]


def texts_read(model):
    openings = (request.opening for request in model.requests)
    return [[turn["text"] for turn in opening.get("turns") or [opening["episode"]]] for opening in openings]


async def test_one_call_reads_them_all_and_each_keeps_its_own_facts_time_and_speaker(api, model):
    await api.upsert("g", ("Eve", "WORKS_AT", "Acme", {"validAt": "2010"}))
    chat = [("Eve", "I live in Oslo."), ("Tam", "Me too."), ("Eve", "Sorry, Bergen. I quit."), ("Tam", "Oh.")]
    model.script(
        reads(
            edge("I", "LIVES_IN", "Oslo", quote="I live in Oslo", turn=1, ref="#1"),
            edge("I", "LIVES_IN", "Oslo", quote="Me too", turn=2),
            # The quote settles a wrong number.
            edge("I", "LIVES_IN", "Bergen", quote="Sorry, Bergen", turn=4),
            entities=[{"name": "Bergen", "type": "Place"}],
            changes=[
                {"fact": "#1", "kind": "never_true", "quote": "Sorry", "turn": 3},
                {"fact": "F1", "kind": "ended", "quote": "I quit"},
            ],
        )
    )
    episodes = [
        {"content": text, "speaker": speaker, "saga": "chat", "validAt": f"2024-01-0{day}"}
        for day, (speaker, text) in enumerate(chat, 1)
    ]
    jobs = (await api.one(INGEST, g="g", episodes=episodes))["jobs"]
    assert [job["usage"]["modelCalls"] for job in jobs] == [1, 0, 0, 0]
    assert [job["summary"] for job in jobs[1:3]] == [
        "Stored 1 fact.",
        "Stored 1 fact, ended 1 fact and withdrew 1 fact.",
    ]
    assert await facts(api) == ["Eve LIVES_IN Bergen", "Tam LIVES_IN Oslo"]
    assert [fact["validAt"][:10] for job in jobs for fact in job["edges"]] == ["2024-01-01", "2024-01-02", "2024-01-03"]
    assert "Bergen" not in json.dumps(jobs[0]["entities"])


async def test_a_long_chat_takes_a_call_for_twenty_turns_and_other_episodes_one_each(api, model):
    model.otherwise = DONE
    await send(api, *(f"Turn {number}" for number in range(45)))
    await send(api, "Alone", "Alone too", saga=None)
    await send(api, "a" * 5000, "b" * 5000)
    assert list(map(len, texts_read(model))) == [20, 20, 5, 1, 1, 1, 1]


async def test_only_the_turn_with_a_refusal_is_mended(api, model):
    home = edge("I", "LIVES_IN", "Oslo")
    model.script(reads({**home, "quote": "Eve lives in Oslo", "turn": 2}), *extracts(home))
    jobs = await send(api, "Hi.", "I live in Oslo.", "Bye.")
    assert ([job["usage"]["modelCalls"] for job in jobs], texts_read(model)[1]) == ([1, 1, 0], ["I live in Oslo."])
    assert [len(job["edges"]) for job in jobs] == [0, 1, 0]


async def test_too_many_turns_for_one_reply_are_read_in_fewer(api, model):
    model.otherwise = lambda _: DONE if len(texts_read(model)[-1]) < 3 else says("{", stop_reason="max_tokens")
    jobs = await send(api, *"abcd")
    assert ({job["status"] for job in jobs}, list(map("".join, texts_read(model)))) == (
        {"SUCCEEDED"},
        ["abcd", "ab", "cd"],
    )


async def test_a_turn_that_is_deleted_while_they_are_read_leaves_nothing_in_the_others(api, model):
    leaking = edge("I", "GROWS", "quillfern", quote="I grow it", turn=3)
    model.script(gate := Gate(reads(leaking)))
    model.otherwise = DONE
    jobs = await send(api, "Hi.", "Quillfern is rare.", "I grow it.", wait=False)
    await gate.reached.wait()
    await delete(api, jobs[1]["episode"]["uuid"])
    gate.open.set()
    last = await ended(api, jobs[2])
    assert (last["status"], await facts(api)) == ("SUCCEEDED", [])
    assert "quillfern" not in json.dumps([last, await job_of(api, jobs[0])]).lower()


@pytest.mark.parametrize("ref", ["#1", "N1"])
async def test_what_a_later_turn_says_of_an_entity_is_erased_with_that_turn(api, model, ref):
    await api.upsert("g", ("Bob", "LIVES_IN", "Porto"))
    bob = {"name": "Bob", "ref": ref, "aliases": ["Quaxly"], "details": {"badge": "b7"}, "turn": 2}
    model.script(reads(edge("I", "MET", ref, quote="I met Bob", turn=1), entities=[bob]))
    _, second = await send(api, "I met Bob.", "Bob, or Quaxly, has badge b7.")
    query = '{ entity(groupId: "g", name: "Bob") { aliases attributes } }'
    assert await api.one(query) == {"aliases": ["Quaxly"], "attributes": {"badge": "b7"}}
    await delete(api, second["episode"]["uuid"])
    assert (await api.one(query), "Eve MET Bob" in await facts(api)) == ({"aliases": [], "attributes": {}}, True)


async def test_a_namesake_in_a_later_turn_leaves_the_first_ones_name_clear(api, model):
    sales = edge("Alex", "WORKS_IN", "Sales", quote="in Sales", turn=1)
    legal = edge("#2", "WORKS_IN", "Legal", quote="in Legal", turn=2)
    model.script(reads(sales, legal, entities=[{"name": "Alex", "status": "namesake", "ref": "#2", "turn": 2}]))
    jobs = await send(api, "Alex is in Sales.", "Another Alex is in Legal.")
    assert len({job["edges"][0]["source"]["uuid"] for job in jobs}) == 2
    assert "turn" in model.requests[0].reply_schema["properties"]["facts"]["items"]["required"]


async def test_a_turn_that_the_model_refuses_fails_alone(api, model):
    refusal = says("", stop_reason="refusal")
    model.otherwise = lambda _: refusal if "c" in texts_read(model)[-1] else DONE
    assert [job["status"] for job in await send(api, *"abcd")] == ["SUCCEEDED", "SUCCEEDED", "FAILED", "SUCCEEDED"]
