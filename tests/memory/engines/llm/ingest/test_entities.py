"""Namesakes, new names, and names in other scripts."""

import pytest

from tests.support.loops import DONE, delete, edge, entity_names, extracts, facts, handle_of, ingest, reads

pytestmark = pytest.mark.any_store

NAMED = 'query($n: String!) { entity(groupId: "g", name: $n) { name aliases summary mentionedIn { totalCount } } }'
SENTENCES = '{ entityEdges(groupIds: ["g"]) { nodes { fact } } }'


def renames(name, ref="N1"):
    return reads(entities=[{"name": name, "ref": ref, "status": "renamed"}])


async def test_a_known_entity_gets_aliases_and_a_summary_and_is_mentioned(api, model):
    model.script(reads(entities=[{"name": "Odile Marsh", "type": "Person", "about": "An engineer."}]))
    await ingest(api, "Odile Marsh is an engineer.")
    model.script(reads(entities=[{"name": "Odile", "ref": "N1", "about": "A sailor.", "aliases": ["Odie", "me"]}]))
    await ingest(api, "Odile, or Odie, sails.")
    assert model.requests[1].opening["known"]["entities"] == {"N1": "Odile Marsh | Person | An engineer."}
    assert await api.one(NAMED, n="Odie") == {
        "name": "Odile Marsh",
        "aliases": ["Odie", "Odile"],
        "summary": "A sailor.",
        "mentionedIn": {"totalCount": 2},
    }


@pytest.mark.parametrize("status", ["namesake", None])
async def test_two_people_of_one_name_stay_two_and_a_later_note_can_choose(api, model, status):
    people = [{"name": "Alex Chen", "type": "Person", "ref": ref, "status": status} for ref in ("#1", "#2")]
    model.script(*extracts(edge("#1", "WORKS_AT", "Heron"), edge("#2", "WORKS_AT", "Kestrel"), entities=people))
    first = await ingest(api, "Alex Chen works at Heron. Another Alex Chen works at Kestrel.")
    assert (await entity_names(api), first["attempts"]) == (["Alex Chen", "Alex Chen", "Heron", "Kestrel"], 1)

    def chooses(request):
        subject = request.opening["known"]["facts"][handle_of(request, "Kestrel")].partition(" WORKS_AT")[0]
        return reads(edge(subject, "LIVES_IN", "Tarn", quote="lives in Tarn"))

    model.script(*extracts(edge("Alex Chen", "LIVES_IN", "Tarn")), chooses)
    job = await ingest(api, "Kestrel's Alex Chen lives in Tarn.")
    assert ([fact["source"] for fact in job["edges"]], job["dropped"]) == ([first["edges"][1]["source"]], [])


async def test_a_namesake_of_a_known_entity_is_new_unless_its_id_is_known(api, model):
    await api.upsert("g", ("Alex Chen", "WORKS_AT", "Heron"))
    other = {"name": "Alex Chen", "status": "namesake", "external_id": "7"}
    model.script(*extracts(edge("Alex Chen", "WORKS_AT", "Kestrel"), entities=[other]) * 2)
    jobs = [await ingest(api, "The other Alex Chen, number 7, works at Kestrel.") for _ in range(2)]
    assert await entity_names(api) == ["Alex Chen", "Alex Chen", "Heron", "Kestrel"]
    assert jobs[0]["edges"][0]["uuid"] == jobs[1]["edges"][0]["uuid"]


async def test_new_names_hold_in_the_order_said_and_go_with_their_episodes(api, model):
    await api.upsert("g", ("Falcon", "MADE_BY", "Acme"))
    model.script(renames("Kite"), renames("Osprey"))
    newer = await ingest(api, "Falcon is now Kite.", validAt="2024")
    older = await ingest(api, "Falcon is now Osprey.", validAt="2022")
    assert (await api.one(NAMED, n="Falcon")).items() >= {"name": "Kite", "aliases": ["Falcon", "Osprey"]}.items()
    assert (await api.one(SENTENCES))["nodes"] == [{"fact": "Kite made by Acme"}]

    await delete(api, newer["episode"]["uuid"])
    assert (await api.one(NAMED, n="Falcon")).items() >= {"name": "Osprey", "aliases": ["Falcon"]}.items()
    await delete(api, older["episode"]["uuid"])
    assert (await api.one(NAMED, n="Falcon")).items() >= {"name": "Falcon", "aliases": []}.items()
    assert (await api.one(SENTENCES))["nodes"] == [{"fact": "Falcon made by Acme"}]


async def test_a_caller_has_the_last_word_on_a_name(api, model):
    (fact,) = await api.upsert("g", ("Falcon", "MADE_BY", "Acme"))
    model.script(renames("Kite"))
    job = await ingest(api, "Falcon is now Kite.")
    upsert = (
        'mutation($e: [EntityInput!]!) { upsertEntities(groupId: "g", entities: $e) { entities { name aliases } } }'
    )
    renamed = await api.one(upsert, e=[{"uuid": fact["sourceNodeUuid"], "name": "Swift", "removeAliases": ["Falcon"]}])
    assert renamed["entities"] == [{"name": "Swift", "aliases": ["Kite"]}]
    await delete(api, job["episode"]["uuid"])
    assert (await api.one(NAMED, n="Swift"))["aliases"] == []


@pytest.mark.parametrize(("name", "why"), [("Kite", "the text must have that name"), ("Acme", "Merge the two")])
async def test_a_new_name_must_be_in_the_text_and_free(api, model, name, why):
    await api.upsert("g", ("Falcon", "MADE_BY", "Acme"))
    model.script(renames(name), DONE)
    job = await ingest(api, "Falcon is now Acme.")
    assert await entity_names(api) == ["Acme", "Falcon"]
    assert why in job["dropped"][0]


@pytest.mark.parametrize("given", [{"aliases": ["Jutta Müller"]}, {"ref": "N1"}], ids=["by spelling", "by handle"])
async def test_a_name_in_another_script_is_the_known_entity(api, model, given):
    model.script(reads(entities=[{"name": "Jutta Müller", "type": "Person"}]))
    await ingest(api, "Jutta Müller called.")
    name = "ユッタ・ミュラー"
    model.script(*extracts(edge(name, "LIVES_IN", "Kyoto"), entities=[{"name": name, **given}]))
    await ingest(api, f"{name}は京都に住んでいます。")
    assert await facts(api) == ["Jutta Müller LIVES_IN Kyoto"]
    assert (await api.one(NAMED, n=name))["name"] == "Jutta Müller"


async def test_what_looks_like_a_handle_is_a_name_if_the_text_has_it_and_none_was_shown(api, model):
    model.script(*extracts(edge("Ivo", "WEARS", "N95"), edge("Ivo", "OWNS", "N96")), DONE)
    job = await ingest(api, "Ivo wears an N95.")
    assert await facts(api) == ["Ivo WEARS N95"]
    assert '"N96" is not the handle' in job["dropped"][0]


async def test_a_job_that_only_renames_says_so(api, model):
    await api.upsert("g", ("Falcon", "MADE_BY", "Acme"))
    model.script(renames("Kite"))
    assert (await ingest(api, "Falcon is now Kite."))["summary"] == "Renamed 1 entity."


async def test_a_handle_that_is_part_of_a_word_in_the_text_is_still_a_handle(api, model):
    await api.upsert("g", ("Ines", "LIVES_IN", "Porto"))
    model.script(*extracts(edge("N1", "CAUGHT", "H1N1")))
    await ingest(api, "Ines caught H1N1.")
    assert await entity_names(api) == ["H1N1", "Ines", "Porto"]


async def test_an_older_record_does_not_overwrite_a_summary(api, model):
    for said, about in (("2026-01", "Red."), ("2025-10", "Blue.")):
        model.script(reads(entities=[{"name": "Widget", "about": about}]))
        await ingest(api, f"Widget: {about}", validAt=said)
    assert (await api.one(NAMED, n="Widget"))["summary"] == "Red."
