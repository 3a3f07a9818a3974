"""The calls that an episode takes: what the model is sent, and what becomes of a reply that is wrong."""

import json

import pytest

from memory.engines.llm.ingest.reading import SCHEMA
from tests.support.loops import DONE, delete, edge, entity_names, extracts, facts, handle_of, ingest, job_of, reads
from tests.support.messages_api import Failure, Reply, calls, says, text, thinking

SET_ONTOLOGY = 'mutation($o: OntologyInput!) { setOntology(groupId: "g", ontology: $o) { groupId } }'
NOTE = "Odile joined Brinewick"
JOINED = edge("Odile", "WORKS_AT", "Brinewick", quote=NOTE)


@pytest.mark.parametrize("count", [2, 20])
@pytest.mark.any_store
async def test_an_episode_takes_one_call_however_many_facts_and_commits_whole_or_not_at_all(api, model, count):
    edges = [edge("Odile", "VISITED", f"Town {number}") for number in range(count)]
    model.script(*extracts(*edges, {**JOINED, "quote": "not there"}), Failure(429, retry_after=3000))
    assert (await ingest(api, "A note.", "h"))["status"] == "QUEUED"
    assert (await facts(api, "h"), await entity_names(api, "h")) == ([], [])

    model.script(*extracts(*edges))
    job = await ingest(api, "The note again.")
    assert (job["usage"]["modelCalls"], job["summary"], job["dropped"]) == (1, f"Stored {count} facts.", [])
    assert not model.requests[-1].get("tools")
    assert len(await facts(api)) == len(job["edges"]) == count
    assert len({fact["createdAt"] for fact in job["edges"]}) == 1
    # The steps were written before the commit, and name what it stored.
    assert job["chainOfThought"][1]["edgeUuids"] == [fact["uuid"] for fact in job["edges"]]
    assert {entity["uuid"] for entity in job["entities"]} <= set(job["chainOfThought"][1]["nodeUuids"])


def test_the_schema_has_no_more_optional_fields_than_anthropic_takes():
    def optional(schema):
        parts = [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]
        return len(schema.get("properties", ())) - len(schema.get("required", ())) + sum(map(optional, parts))

    assert 0 < optional(SCHEMA) <= 24


async def test_the_first_message_has_what_the_model_would_look_up(api, model):
    ontology = {"instructions": "Note every boat.", "relationTypes": [{"name": "LIVES_IN", "singleValued": True}]}
    await api(SET_ONTOLOGY, o=ontology)
    await api.upsert(
        "g",
        ("Dana Whitlock", "LIVES_IN", "Oslo", {"validAt": "2010"}),
        ("Dana Whitlock", "LIVES_IN", "Tarn", {"validAt": "2023-05"}),
        ("Ivo", "WORKS_AT", "R&D / Ops"),
        ("Sela", "OWNS", "Kestrel"),
        ("Noor", "LIKES", "Heron"),
    )
    await api.upsert("g", *((f"Clerk {number}", "FILES", "Forms") for number in range(10)))
    await ingest(api, "Ivo: How is Sela?", saga="chat", validAt="2020-01-01", extract=False)
    await ingest(api, "Ivo: Said later.", saga="chat", validAt="2020-01-03", extract=False)
    model.script(DONE)
    await ingest(api, "Tam: Dana is off to r&d / ops.", sourceType="MESSAGE", saga="chat", validAt="2020-01-02")

    opening = model.requests[0].opening
    assert set(opening["known"]["entities"].values()) == {"Dana Whitlock", "R&D / Ops", "Ivo", "Sela"}
    assert [line for line in opening["known"]["facts"].values() if "Clerk" not in line] == [
        "Dana Whitlock LIVES_IN Oslo | from 2010 until 2023-05",
        "Dana Whitlock LIVES_IN Tarn | from 2023-05",
        "Ivo WORKS_AT R&D / Ops",
        "Sela OWNS Kestrel",
    ]
    assert [turn["text"] for turn in opening["earlier_turns"]] == ["Ivo: How is Sela?"]
    assert opening["ontology"]["instructions"] == "Note every boat."
    assert set(opening["relations_in_use"].split()) == {"LIVES_IN", "WORKS_AT", "OWNS", "LIKES", "FILES"}
    assert opening["episode"]["speaker"] == "Tam"


async def test_the_request_stays_small_and_to_the_point_however_much_is_known(api, model):
    await api.upsert("g", ("Eve", "ALLERGIC_TO", "soy", {"valueType": "TEXT", "pinned": True}))
    await api.upsert("g", ("Eve", "WORKS_AT", "Acme", {"validAt": "2011"}))
    await api.upsert("g", *(("Eve", "VISITED", f"Town {number}", {"validAt": "2020"}) for number in range(90)))
    await api.upsert("g", *(("Eve", f"DID_{number % 9}", f"Thing {number}") for number in range(900)))
    model.script(DONE)
    await ingest(api, "I quit my job today.", speaker="Eve")
    (request,) = model.requests
    assert all(handle_of(request, words) for words in ("ALLERGIC_TO 'soy'", "WORKS_AT Acme"))
    assert len(json.dumps(request)) < 10_500


@pytest.mark.any_store
async def test_only_a_refused_item_is_sent_back_to_be_mended(api, model):
    relation = {"name": "WORKS_AT", "sourceLabels": ["Person"]}
    await api(SET_ONTOLOGY, o={"strict": True, "entityTypes": [{"name": "Person"}], "relationTypes": [relation]})
    person = {"name": "Odile", "type": "Person"}
    model.script(
        *extracts(JOINED, edge("Stray", "ADORES", "Another", fact="Stray adores another"), {"subject": "Ivo"}),
        reads(JOINED, entities=[person]),
    )
    job = await ingest(api, NOTE)
    complaints = {one["item"]["subject"]: one["why"] for one in model.requests[1].opening["refused"]}
    assert "must have the label Person" in complaints["Odile"]
    assert 'The relation "ADORES"' in complaints["Stray"]
    assert "missing required field `relation`" in complaints["Ivo"]
    assert {one["name"] for one in model.requests[1]["tools"]} == {"search", "find_similar_nodes", "get_edges"}
    assert (await facts(api), await entity_names(api)) == (["Odile WORKS_AT Brinewick"], ["Brinewick", "Odile"])
    assert (job["status"], len(job["dropped"])) == ("SUCCEEDED", 2)
    assert job["dropped"][1].startswith('Skipped "Stray adores another": The relation "ADORES"')
    assert job["summary"].startswith("Stored 1 fact. Could not store 2 items.")


@pytest.mark.parametrize("quote", ["", "…", "Odile works at Brinewick", "Odile ... Brinewick"])
async def test_a_fact_whose_quote_is_not_in_the_text_is_not_stored_and_the_job_says_so(api, model, quote):
    model.otherwise = reads({**JOINED, "quote": quote})
    job = await ingest(api, NOTE)
    assert (await facts(api), await entity_names(api), job["usage"]["modelCalls"]) == ([], [], 3)
    (dropped,) = job["dropped"]
    assert dropped.startswith('Skipped "Odile works at Brinewick"')
    assert "quote" in dropped


async def test_i_with_no_speaker_is_dropped_without_another_call(api, model):
    model.script(*extracts(edge("I", "LIVES_IN", "Tarn")))
    job = await ingest(api, "I live in Tarn.")
    assert (await entity_names(api), len(model.requests)) == ([], 1)
    assert "Send it with `speaker`" in job["dropped"][0]


@pytest.mark.parametrize(
    "reply",
    [
        "Here {it} is:\n```json\n%s\n```\nDone.",
        "Sure. %s Anything else?",
        '{"facts": {"subject": "Odile", "relation": "WORKS_AT", "object": "Brinewick", "why": 1, "since": 2019,'
        ' "quote": "odile  JOINED\nBrinewick.", "until": null, "unit": "", "flags": "pinned", "details": {"a": 4}}}',
    ],
    ids=["fenced", "in prose", "loosely typed"],
)
async def test_a_reply_that_no_schema_shaped_is_still_read(api, model, reply):
    model.script(says(reply.replace("%s", json.dumps({"facts": [JOINED]}))))
    await ingest(api, NOTE)
    assert (await facts(api), len(model.requests)) == (["Odile WORKS_AT Brinewick"], 1)


@pytest.mark.parametrize("reply", ["Recorded.", '{"facts": [', "[]", '{"answer": 1}', "{" * 5000])
async def test_a_reply_that_is_no_reading_is_asked_for_again_and_then_fails_the_job(api, model, reply):
    model.script(says(reply), reads(JOINED), says(reply), says(reply))
    assert (await ingest(api, NOTE))["summary"] == "Stored 1 fact."
    job = await ingest(api, NOTE)
    assert (job["status"], job["error"]["code"]) == ("FAILED", "MODEL_UNAVAILABLE")
    assert "EVERWAS_MODEL_SCHEMA=compact" in job["error"]["message"]


@pytest.mark.any_store
async def test_the_model_may_look_up_what_it_was_not_shown(api, model):
    await api.upsert("g", ("Jonas", "ASSIGNED_TO", "OPS-12"), ("Ida", "ASSIGNED_TO", "Billing"))
    await api.upsert("g", *((f"Clerk {number}", "FILES", "Forms") for number in range(10)))

    def ends_both(request):
        (first,), (second,) = request.opening["looked_up"]["Jonas"]["facts"], request.results[0]["facts"]
        return reads(changes=[{"fact": one["handle"], "kind": "ended", "quote": "are off"} for one in (first, second)])

    model.script(reads(look_up=["Jonas"]), calls(get_edges={"node": "Ida"}), ends_both)
    job = await ingest(api, "Both of them are off.")
    assert "ASSIGNED_TO" not in json.dumps(model.requests[0].opening["known"])
    assert (job["summary"], job["usage"]["modelCalls"]) == ("Ended 2 facts.", 3)


@pytest.mark.any_store
async def test_a_model_that_never_finishes_fails_the_job_and_stores_nothing(api, model):
    model.script(reads(JOINED, look_up=["Odile"]))
    model.otherwise = calls(search={"query": "Odile"})
    job = await ingest(api, NOTE)
    assert (job["status"], job["error"]["code"], job["usage"]["modelCalls"]) == ("FAILED", "LIMIT_EXCEEDED", 8)
    assert await facts(api) == []


@pytest.mark.parametrize(
    ("too_long", "cause"),
    [
        (says('{"facts": [', stop_reason="max_tokens"), "the length of one reply"),
        (Failure(400, "invalid_request_error", "prompt is too long"), "too long for the model"),
    ],
)
async def test_a_text_that_is_too_long_for_the_model_is_read_in_smaller_parts(api, model, too_long, cause):
    def turn(request):
        part = request.opening["episode"]["text"]
        towns = [word.rstrip(".") for word in part.split() if word.startswith("Town")]
        if len(towns) > 25:
            return too_long
        return reads(*(edge("Odile", "SAW", town, quote=f"saw {town}.") for town in towns))

    model.otherwise = turn
    job = await ingest(api, " ".join(f"Odile saw Town{number}." for number in range(60)))
    assert job["summary"] == "Stored 60 facts."

    model.otherwise = too_long
    assert cause in (await ingest(api, NOTE))["error"]["message"]


async def test_deleting_a_note_erases_what_other_jobs_wrote_from_it(api, model):
    model.script(*extracts(edge("Odile", "GROWS", "quillfern")))
    secret = await ingest(api, "Odile grows quillfern.")
    reading = {
        "entities": [{"name": "Odile", "about": "Grows quillfern."}],
        "facts": [edge("Odile", "HAS", "quillfern")],
    }
    model.script(Reply([thinking("She has quillfern."), text(json.dumps(reading))]), DONE)
    later = await ingest(api, "Odile sails.")
    assert all("quillfern" in json.dumps(later[field]) for field in ("chainOfThought", "entities", "dropped"))

    await delete(api, secret["episode"]["uuid"])
    assert await job_of(api, secret) is None
    assert "quillfern" not in json.dumps(await job_of(api, later))
    assert await entity_names(api) == ["Odile"]


@pytest.mark.any_store
class TestLongEpisodes:
    @pytest.fixture
    def options(self, model):
        return model.options(ingest_chunk_chars=100)

    async def test_each_chunk_knows_the_earlier_ones_and_all_commit_together(self, api, model):
        towns = ["Tarn", "Oslo", "Porto"]
        model.script(*(reads(edge("Odile", "SAW", town, quote=f"saw {town}")) for town in towns))
        job = await ingest(api, "\n\n".join(f"Odile saw {town}. {'It was a long day. ' * 3}" for town in towns))
        assert all(handle_of(model.requests[2], f"Odile SAW {town}") for town in towns[:2])
        assert "Oslo" in model.requests[2].opening["episode"]["text_before"]
        assert (job["summary"], len({fact["createdAt"] for fact in job["edges"]})) == ("Stored 3 facts.", 1)


@pytest.mark.any_store
@pytest.mark.parametrize(
    "reply",
    [
        "With {} for nothing: FACTS",
        '{"entities": []} FACTS',
        json.dumps({"facts": [{**JOINED, "flags": ["certain"], "fact": "Odile \ud800"}]}),
    ],
)
async def test_a_fact_is_found_in_an_untidy_reply(api, model, reply):
    model.script(says(reply.replace("FACTS", json.dumps({"facts": [JOINED]}))))
    assert (await ingest(api, NOTE))["summary"] == "Stored 1 fact."


@pytest.mark.any_store
@pytest.mark.parametrize(
    "mend",
    [
        [Failure(404)],
        [reads(edge("Odile", "WORKS_AT", "Brinewick", quote="joined"))],
        [reads(edge("Odile", "WORKS_AT", "Tarn"))] * 2,
    ],
    ids=["fails", "repeats the good item", "repeats the bad item"],
)
async def test_a_mend_that_does_not_help_costs_only_its_item(api, model, mend):
    model.script(reads(JOINED, edge("Odile", "WORKS_AT", "Tarn")), *mend)
    job = await ingest(api, NOTE)
    assert await facts(api) == ["Odile WORKS_AT Brinewick"]
    assert [line.partition(":")[0] for line in job["dropped"]] == ['Skipped "Odile works at Tarn"']


@pytest.mark.any_store
async def test_a_model_that_takes_no_tools_mends_without_them_what_it_put_under_another_key(api, model):
    model.script(reads(relations=[JOINED]))
    refusal = Failure(400, "invalid_request_error", "This model does not support tools.")
    model.otherwise = lambda request: refusal if request.tool_names else reads(JOINED)
    assert (await ingest(api, NOTE))["summary"] == "Stored 1 fact."


@pytest.mark.any_store
async def test_what_was_listed_beside_a_look_up_is_kept(api, model):
    model.script(reads(JOINED, look_up=["choir"]), DONE)
    assert (await ingest(api, NOTE))["summary"] == "Stored 1 fact."
