import json

import pytest

from tests.support.loops import (
    DONE,
    delete,
    edge,
    entity_names,
    extracts,
    facts,
    ingest,
    is_first_turn,
    job_of,
    writes,
)
from tests.support.messages_api import Failure, calls, says, thinking, tool

SET_ONTOLOGY = 'mutation($o: OntologyInput!) { setOntology(groupId: "g", ontology: $o) { groupId } }'


@pytest.mark.parametrize("count", [2, 20])
@pytest.mark.any_store
async def test_an_episode_takes_two_calls_however_many_facts_and_commits_whole_or_not_at_all(api, model, count):
    edges = [edge("Odile", "VISITED", f"Town {number}") for number in range(count)]
    model.script(writes(*edges), Failure(400))
    assert (await ingest(api, "A note."))["status"] == "FAILED"
    assert (await facts(api), await entity_names(api)) == ([], [])

    model.script(*extracts(*edges))
    job = await ingest(api, "The note again.")
    assert (job["status"], job["usage"]["modelCalls"], job["summary"]) == ("SUCCEEDED", 2, "Recorded.")
    assert len(await facts(api)) == len(job["edges"]) == count
    assert len({fact["createdAt"] for fact in job["edges"]}) == 1
    # The steps were written before the commit, and name what it stored.
    assert job["chainOfThought"][1]["edgeUuids"] == [fact["uuid"] for fact in job["edges"]]
    assert {entity["uuid"] for entity in job["entities"]} <= set(job["chainOfThought"][1]["nodeUuids"])


@pytest.mark.any_store
async def test_the_model_is_told_when_it_was_said_and_the_fact_is_recorded_now(api, model):
    model.script(*extracts(edge("Ivo", "LIVES_IN", "Tarn", valid_at="2019-05-09"), edge("Ivo", "OWNS", "A boat")))
    job = await ingest(api, "Ivo moved to Tarn yesterday. He has a boat.", validAt="2019-05-10")
    assert model.requests[0].opening["episode"]["said_at"] == "2019-05-10"
    assert [fact["validAt"] for fact in job["edges"]] == ["2019-05-09T00:00:00Z", "2019-05-10T00:00:00Z"]
    assert {fact["createdAt"] for fact in job["edges"]} == {job["finishedAt"]}


@pytest.mark.any_store
async def test_an_undated_fact_restates_the_one_that_holds(api, model):
    (stored,) = await api.upsert("g", ("Ivo", "LIVES_IN", "Tarn", {"validAt": "2015"}))
    model.script(*extracts(edge("ivo", "lives_in", "TARN")))
    job = await ingest(api, "Ivo is still in Tarn.")
    assert [(fact["uuid"], fact["episodeUuids"]) for fact in job["edges"]] == [
        (stored["uuid"], [job["episode"]["uuid"]])
    ]


async def test_the_first_message_has_what_the_model_would_look_up(api, model):
    ontology = {"instructions": "Note every boat.", "relationTypes": [{"name": "LIVES_IN", "singleValued": True}]}
    await api(SET_ONTOLOGY, o=ontology)
    await api.upsert(
        "g",
        ("Dana Whitlock", "LIVES_IN", "Oslo", {"validAt": "2010"}),
        ("Dana Whitlock", "LIVES_IN", "Tarn", {"validAt": "2015"}),
        ("Ivo", "WORKS_AT", "R&D / Ops"),
        ("Sela", "OWNS", "Kestrel"),
        ("Noor", "LIKES", "Heron"),
    )
    await ingest(api, "Ivo: How is Sela?", saga="chat", validAt="2020-01-01", extract=False)
    await ingest(api, "Ivo: Said later.", saga="chat", validAt="2020-01-03", extract=False)
    model.script(DONE)
    await ingest(api, "Tam: Dana is off to r&d / ops.", sourceType="MESSAGE", saga="chat", validAt="2020-01-02")

    opening = model.requests[0].opening
    assert {entity["name"] for entity in opening["known"]["entities"]} == {"Dana Whitlock", "R&D / Ops", "Ivo", "Sela"}
    assert {fact["target"][1] for fact in opening["known"]["facts"]} == {"Tarn", "R&D / Ops", "Kestrel"}
    assert [turn["text"] for turn in opening["earlier_turns"]] == ["Ivo: How is Sela?"]
    assert opening["ontology"]["instructions"] == "Note every boat."
    assert set(opening["relations_in_use"]) == {"LIVES_IN", "WORKS_AT", "OWNS", "LIKES"}
    assert opening["episode"]["speaker"] == "Tam"


@pytest.mark.any_store
async def test_a_write_that_breaks_a_rule_leaves_nothing_and_can_be_mended(api, model):
    relation = {"name": "WORKS_AT", "sourceLabels": ["Person"]}
    await api(SET_ONTOLOGY, o={"strict": True, "entityTypes": [{"name": "Person"}], "relationTypes": [relation]})
    good = edge("Odile", "WORKS_AT", "Brinewick")
    model.script(
        writes(good, edge("Stray", "ADORES", "Another"), edge("Odile", "WORKS_AT", "N5")),
        writes(good, edge("Stray", "ADORES", "Another")),
        # Out of order on purpose: the label is needed before the fact.
        writes(good, create_node={"name": "Odile", "labels": ["Person"], "summary": None}),
        DONE,
    )
    await ingest(api, "Odile joined Brinewick")
    assert 'edges[2]: "N5" is not the handle' in model.requests[1].results[0]
    (complaint,) = model.requests[2].results
    assert "edges[0]: The subject" in complaint
    assert 'edges[1]: The relation "ADORES"' in complaint
    assert (await facts(api), await entity_names(api)) == (["Odile WORKS_AT Brinewick"], ["Brinewick", "Odile"])


@pytest.mark.any_store
async def test_an_ambiguous_name_is_mended_with_a_handle(api, model):
    namesakes = [("Noor Vale", "WORKS_AT", employer, {"subjectId": employer}) for employer in ("Kestrel", "Heron")]
    _, at_heron = await api.upsert("g", *namesakes)

    def picks_one(request):
        shown = json.loads(request.results[0].partition("one of these: ")[2])["entities"]
        return writes(edge(next(e["handle"] for e in shown if e["external_id"] == "Heron"), "LIVES_IN", "Tarn"))

    model.script(writes(edge("Noor Vale", "LIVES_IN", "Tarn")), picks_one, DONE)
    job = await ingest(api, "The one at the bird firm lives in Tarn.")
    assert [fact["source"]["uuid"] for fact in job["edges"]] == [at_heron["sourceNodeUuid"]]


@pytest.mark.any_store
async def test_every_read_tool_sees_what_is_staged_and_nobody_else_does(api, model):
    await api.upsert("g", ("Brinewick", "BASED_IN", "Tarn"))
    reads = [
        tool("search", {"query": "Odile"}),
        tool("find_similar_nodes", {"text": "Odile"}),
        tool("get_node_by_property", {"key": "desk", "value": "4"}),
        tool("get_connected_nodes", {"node": "Brinewick"}),
        tool("get_edges", {"node": "Odile"}),
        tool("traverse", {"start": "Tarn"}),
        tool("query", {"of": "facts"}),
    ]
    outside = []

    async def finishes(_):
        outside.extend(await entity_names(api))
        return DONE

    node = {"name": "Odile", "attributes": {"desk": 4}}
    model.script(writes(edge("Odile", "WORKS_AT", "Brinewick"), create_node=node), calls(*reads), finishes)
    await ingest(api, "She joined.")
    for result in model.requests[2].results:
        assert "Odile" in json.dumps([result.get("facts"), result.get("entities")]), result
    assert outside == ["Brinewick", "Tarn"]


@pytest.mark.any_store
async def test_summaries_are_kept_current_and_mentions_are_linked(api, model):
    model.script(calls(batch_create_nodes={"nodes": [{"name": "Odile", "summary": "An engineer."}]}), DONE)
    await ingest(api, "Odile is an engineer.")
    model.script(calls(update_node={"node": "N1", "summary": "An engineer who sails.", "aliases": ["Odie"]}), DONE)
    job = await ingest(api, "Odile, or Odie, sails.")
    assert model.requests[2].opening["known"]["entities"][0]["summary"] == "An engineer."
    assert [(entity["summary"], entity["aliases"]) for entity in job["entities"]] == [
        ("An engineer who sails.", ["Odie"])
    ]
    assert await api.one('{ entity(groupId: "g", name: "Odie") { mentionedIn { totalCount } } }') == {
        "mentionedIn": {"totalCount": 2}
    }


async def test_deleting_a_note_erases_what_other_jobs_wrote_from_it(api, model):
    model.script(*extracts(edge("Odile", "GROWS", "quillfern")))
    secret = await ingest(api, "Odile grows quillfern.")
    summary = {"name": "Odile", "summary": "Grows quillfern and sails."}
    model.script(calls(thinking("She has quillfern."), create_node=summary), says("The quillfern grower sails."))
    later = await ingest(api, "Odile sails.")
    assert "quillfern" in json.dumps(later)

    await delete(api, secret["episode"]["uuid"])
    assert await job_of(api, secret) is None
    assert "quillfern" not in json.dumps(await job_of(api, later))
    assert await entity_names(api) == ["Odile"]


@pytest.mark.any_store
async def test_a_model_that_never_finishes_fails_the_job_and_stores_nothing(api, model):
    model.otherwise = writes(edge("Odile", "WORKS_AT", "Brinewick"))
    job = await ingest(api, "Odile joined Brinewick")
    assert (job["status"], job["error"]["code"], job["usage"]["modelCalls"]) == ("FAILED", "LIMIT_EXCEEDED", 8)
    assert await facts(api) == []


@pytest.mark.any_store
class TestLongEpisodes:
    @pytest.fixture
    def options(self, model):
        return model.options(ingest_chunk_chars=100)

    async def test_each_chunk_knows_the_earlier_ones_and_all_commit_together(self, api, model):
        towns = ["Tarn", "Oslo", "Porto"]

        def reads(request):
            if not is_first_turn(request):
                return DONE
            return writes(*(edge("Odile", "SAW", town) for town in towns if town in request.opening["episode"]["text"]))

        model.otherwise = reads
        job = await ingest(api, "\n\n".join(f"Odile saw {town}. {'It was a long day. ' * 3}" for town in towns))
        openings = [request.opening for request in model.requests if is_first_turn(request)]
        assert [opening["episode"]["part"] for opening in openings] == ["1 of 3", "2 of 3", "3 of 3"]
        assert {fact["target"][1] for fact in openings[2]["known"]["facts"]} == {"Tarn", "Oslo"}
        assert (job["summary"], len({fact["createdAt"] for fact in job["edges"]})) == ("Stored 3 facts.", 1)
