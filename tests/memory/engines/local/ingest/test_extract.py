"""The local engine, through real ingest."""

import asyncio
import json

import pytest

from memory.edit.entities import EntityUpsert, upsert_entities
from memory.edit.erase.erase import delete_nodes
from store.jobs import StepKind
from store.ontology import EntityType, Property, RelationType
from store.records import Entity, EpisodeSource, Fact
from tests.support.local_group import SAID, thoughts

pytestmark = pytest.mark.any_store


async def test_a_sentence_gives_a_dated_fact_with_its_source_and_labels(group):
    job = await group.tell("Dana Whitlock joined Corvid Systems in March 2021.")
    assert await group.facts() == ["Dana Whitlock works_at Corvid Systems 2021-03-01.."]
    assert await group.labels() == {"Dana Whitlock": ("Person",), "Corvid Systems": ("Organization",)}
    (fact,) = await group.all(Fact)
    assert (fact.episode_uuids, job.edge_uuids) == ((job.episode_uuid,), (fact.uuid,))
    assert await group.sentences() == {
        "Dana Whitlock works at Corvid Systems": ["Dana Whitlock joined Corvid Systems in March 2021"]
    }
    calls = [step.tool for step in job.steps if step.kind is StepKind.TOOL_CALL]
    assert calls == ["batch_create_nodes", "batch_create_edges"]


async def test_yesterday_counts_from_when_it_was_said_and_the_fact_is_recorded_now(group, memory):
    before = memory.clock.now()
    await group.tell("Ivo moved to Tarn yesterday.", said="2019-05-10")
    assert await group.facts() == ["Ivo lives_in Tarn 2019-05-09.."]
    assert (await group.all(Fact))[0].created_at >= before


async def test_a_name_mentioned_four_times_at_once_is_one_entity(group):
    texts = ("QRV shipped on time.", "We reviewed QRV today.", "Is QRV ready?", "Odile works on QRV.")
    jobs = await asyncio.gather(*map(group.tell, texts))
    (entity,) = [entity for entity in await group.all(Entity) if entity.name == "QRV"]
    assert all(entity.uuid in job.entity_uuids for job in jobs)


async def test_known_names_and_aliases_are_found_in_any_case_and_script(group):
    people = [EntityUpsert(name="Odile Marsh", aliases=["odie"]), EntityUpsert(name="Brinewick")]
    await group.write(upsert_entities, items=[*people, EntityUpsert(name="王伟"), EntityUpsert(name="It")])
    await group.tell("ODIE works at brinewick")
    assert await group.facts() == [f"Odile Marsh works_at Brinewick {SAID}.."]
    job = await group.tell("It is odd: 我见了王伟和brinewick的人")
    assert {one.name for one in await group.all(Entity) if one.uuid in job.entity_uuids} == {"王伟", "Brinewick"}


@pytest.mark.parametrize(
    ("episodes", "facts"),
    [
        pytest.param(
            ["Ivo has lived in Oslo since 2015.", "Ivo moved to Tarn in 2020."],
            ["Ivo lives_in Oslo 2015-01-01..2020-01-01", "Ivo lives_in Tarn 2020-01-01.."],
            id="a move ends the last home",
        ),
        pytest.param(
            ["Ivo moved to Tarn in 2020.", "Ivo moved to Oslo in 2015."],
            ["Ivo lives_in Oslo 2015-01-01..2020-01-01", "Ivo lives_in Tarn 2020-01-01.."],
            id="an earlier move ends at the later one",
        ),
        pytest.param(
            ["Ivo moved to Oslo in 2015. He moved to Tarn in 2020. In 2022 he moved back to Oslo."],
            [
                "Ivo lives_in Oslo 2015-01-01..2020-01-01",
                "Ivo lives_in Oslo 2022-01-01..",
                "Ivo lives_in Tarn 2020-01-01..2022-01-01",
            ],
            id="moves in one episode",
        ),
        pytest.param(
            ["Ivo has lived in Oslo since 2015.", "Ivo moved to Tarn years ago."],
            ["Ivo lives_in Oslo 2015-01-01..", f"Ivo lives_in Tarn {SAID}.."],
            id="a move at an unknown time ends nothing",
        ),
        pytest.param(
            ["Ana joined Acme in 2015.", "Ana now works at Halden."],
            [f"Ana works_at Acme 2015-01-01..{SAID}", f"Ana works_at Halden {SAID}.."],
            id="now tells of a change",
        ),
        pytest.param(
            ["Ana joined Acme in 2015.", "Ana joined Halden in 2020.", "Ana now also works at Sumac."],
            ["Ana works_at Acme 2015-01-01..", "Ana works_at Halden 2020-01-01..", f"Ana works_at Sumac {SAID}.."],
            id="jobs may run side by side",
        ),
        pytest.param(
            ["Ana joined Acme in 2015.", "Ana left Acme in May 2023.", "Ana no longer works at Acme."],
            ["Ana works_at Acme 2015-01-01..2023-05-01"],
            id="an ending is applied once",
        ),
        pytest.param(
            ["Ana joined Acme in May 2019.", "Ana quit Acme in 2019."],
            ["Ana works_at Acme 2019-05-01..2020-01-01"],
            id="an end in the year of the start",
        ),
        pytest.param(
            ["Ana has been a member of Acme since 2015.", "Ana left Acme in 2020."],
            ["Ana member_of Acme 2015-01-01..2020-01-01"],
            id="left ends whichever tie there is",
        ),
        pytest.param(["Ana left Oslo in 2020."], [], id="leaving a place is no proof of a home"),
        pytest.param(["Ana worked at Acme."], [f"Ana works_at Acme ..{SAID}"], id="the past is not true now"),
        pytest.param(
            ["Ana joined Acme in 2015.", "Ana worked at Acme."],
            ["Ana works_at Acme 2015-01-01.."],
            id="the bare past ends nothing",
        ),
        pytest.param(
            ["Ana works at Acme.", "Ana joined Acme in 2015."],
            ["Ana works_at Acme 2015-01-01.."],
            id="a stated start replaces an inferred one",
        ),
        pytest.param(
            ["Ana joined Acme in 2015.", "Ana has worked at Acme since 2020.", "Ana works at Acme."],
            ["Ana works_at Acme 2015-01-01.."],
            id="a later start is the same job",
        ),
        pytest.param(
            ["Ana joined Acme in 2015 and left in 2018.", "Ana rejoined Acme in 2022."],
            ["Ana works_at Acme 2015-01-01..2018-01-01", "Ana works_at Acme 2022-01-01.."],
            id="a second stint",
        ),
        pytest.param(
            ["Ana left Acme in 2020.", "Ana joined Acme in 2015.", "Ana rejoined Acme in 2022."],
            ["Ana works_at Acme 2015-01-01..2020-01-01", "Ana works_at Acme 2022-01-01.."],
            id="a start told after its end",
        ),
        pytest.param(
            ["Ana left Acme in 2020.", "Ana has worked at Acme since 2015."],
            ["Ana works_at Acme ..2020-01-01", "Ana works_at Acme 2015-01-01.."],
            id="what is said to hold now is not ended by an older note",
        ),
        pytest.param(
            ["Ana married Ben in 2010.", "Ben is Ana's husband.", "Ben divorced Ana in 2020."],
            ["Ana married_to Ben 2010-01-01..2020-01-01"],
            id="a marriage is one fact",
        ),
        pytest.param(
            ["Marta Kowalski joined Lumen Health in 2019.", "Marta left Lumen in 2023. She moved to Riga in 2024."],
            [
                "Marta Kowalski lives_in Riga 2024-01-01..",
                "Marta Kowalski works_at Lumen Health 2019-01-01..2023-01-01",
            ],
            id="short names reach earlier episodes",
        ),
        pytest.param(
            ["Ada Halden joined Tarn Logistics in 2019.", "Dr. Halden moved to Tarn in 2020.", "Ben joined Halden."],
            [
                "Ada Halden lives_in Tarn 2020-01-01..",
                "Ada Halden works_at Tarn Logistics 2019-01-01..",
                f"Ben works_at Halden {SAID}..",
            ],
            id="a surname needs a title, and a town is not its firm",
        ),
        pytest.param(
            ["We met Ana Pike and Ana Roca.", "Ana joined Acme. Ana is the CTO of Acme. Ben reports to Ana."],
            [],
            id="a short name that fits two gives no fact",
        ),
        pytest.param(
            ["We met Ana Pike.", "We met Ana Roca. Ana joined Acme in 2020.", "Ana Vale lives in Oslo."],
            ["Ana Roca works_at Acme 2020-01-01..", f"Ana Vale lives_in Oslo {SAID}.."],
            id="the episode's own full name comes first",
        ),
    ],
)
async def test_episodes_build_a_history(group, episodes, facts):
    for content in episodes:
        await group.tell(content)
    assert await group.facts() == facts


async def test_erasing_an_episode_takes_back_the_ending_that_it_gave(group):
    await group.tell("Ivo has lived in Oslo since 2015.")
    job = await group.tell("Ivo moved to Tarn in 2020.")
    assert len(job.invalidated_uuids) == 1
    await group.write(delete_nodes, uuids=[job.episode_uuid])
    assert await group.facts() == ["Ivo lives_in Oslo 2015-01-01.."]


@pytest.mark.parametrize(
    ("first", "second", "facts"),
    [
        ("Ivo left Oslo in 2020.", "Ivo moved out of Oslo in 2020.", ["Ivo lives_in Oslo 2015-01-01..2020-01-01"]),
        ("Ivo left Oslo in 2020.", "Ivo no longer lives in Oslo.", [f"Ivo lives_in Oslo 2015-01-01..{SAID}"]),
        (
            "Ivo moved to Tarn in 2020.",
            "In 2020 Ivo relocated to Tarn.",
            ["Ivo lives_in Oslo 2015-01-01..2020-01-01", "Ivo lives_in Tarn 2020-01-01.."],
        ),
    ],
)
async def test_dates_that_two_episodes_gave_go_only_with_both(group, first, second, facts):
    await group.tell("Ivo has lived in Oslo since 2015.")
    one = await group.tell(first)
    before = await group.facts()
    two = await group.tell(second)
    assert (await group.facts(), two.invalidated_uuids) == (before, ())
    await group.write(delete_nodes, uuids=[one.episode_uuid])
    assert await group.facts() == facts
    await group.write(delete_nodes, uuids=[two.episode_uuid])
    assert await group.facts() == ["Ivo lives_in Oslo 2015-01-01.."]


async def test_a_name_goes_with_its_only_episode_though_a_later_one_ended_its_fact(group):
    job = await group.tell("Ivo moved to Quillfern in 2015.")
    await group.tell("Ivo moved to Tarn in 2020.")
    await group.write(delete_nodes, uuids=[job.episode_uuid])
    assert (await group.labels()).keys() == {"Ivo", "Tarn"}


@pytest.mark.parametrize(
    ("used", "stored"),
    [("WORKS_AT", "Ana WORKS_AT Acme"), ("worksFor", "Ana worksFor Acme"), ("employs", "Acme employs Ana")],
)
async def test_the_relation_that_the_group_already_uses_is_reused(group, used, stored):
    await group.tell("Nothing yet.")
    await group.upsert("Tam", used, "Sela")
    await group.tell("Ana joined Acme in 2015.")
    await group.tell("Ana left Acme in 2020.")
    assert set(await group.facts()) == {f"{stored} 2015-01-01..2020-01-01", f"Tam {used} Sela .."}


async def test_a_used_relation_is_a_wording(group):
    await group.upsert("Heat", "directed_by", "Michael Mann")
    await group.tell("Ines Varga directed Low Tide in 1999. Salt Road was directed by Ines Varga.")
    assert set(await group.facts()) >= {
        "Low Tide directed_by Ines Varga 1999-01-01..",
        f"Salt Road directed_by Ines Varga {SAID}..",
    }


async def test_the_ontology_gives_phrases_and_labels(group):
    supplies = RelationType(name="SUPPLIES", phrases=("ships parts to",), source_labels=("Vendor",))
    job = RelationType(name="EMPLOYMENT", phrases=("works at",), target_labels=("Firm",))
    await group.declare(supplies, job, entity_types=(EntityType(name="Vendor"), EntityType(name="Firm")))
    await group.tell("Orrin has shipped parts to Acme since 2020. Acme is supplied by Sumac. Ana joined Acme in 2021.")
    await group.tell("Orrin no longer supplies Acme. Halden doesn't ship parts to Acme.")
    assert await group.facts() == [
        "Ana EMPLOYMENT Acme 2021-01-01..",
        f"Orrin SUPPLIES Acme 2020-01-01..{SAID}",
        f"Sumac SUPPLIES Acme {SAID}..",
    ]
    assert (await group.labels()).items() >= {"Orrin": ("Vendor",), "Acme": ("Firm",)}.items()


async def test_a_single_valued_relation_keeps_its_own_timeline(group):
    await group.declare(RelationType(name="on_team", single_valued=True))
    await group.tell("Tam joined the Heron team in June 2023.")
    await group.tell("Tam joined the Kestrel team in January 2023.")
    assert await group.facts() == ["Tam on_team Heron 2023-06-01..", "Tam on_team Kestrel 2023-01-01..2023-06-01"]


async def test_what_the_ontology_refuses_is_skipped_and_noted(group):
    owns = RelationType(name="owns", properties=(Property(name="share", required=True),))
    await group.declare(RelationType(name="works_at"), owns, strict=True)
    job = await group.tell("Ana is the CTO of Acme. She lives in Oslo. Ben owns Halden.")
    assert await group.facts() == [f"Ana works_at Acme {SAID}.."]
    assert not any((await group.labels()).values())
    assert "Ana lives in Oslo" in thoughts(job)
    assert "share" in thoughts(job)


async def test_a_name_that_two_entities_share_gives_no_fact(group):
    await group.write(upsert_entities, items=[EntityUpsert(name="Noor Vale", external_id=key) for key in "ab"])
    job = await group.tell("Noor Vale works at Acme. Ben works at Acme.")
    assert await group.facts() == [f"Ben works_at Acme {SAID}.."]
    assert 'Skipped "Noor Vale"' in thoughts(job)


async def test_a_name_past_the_limit_does_not_fail_the_job(group):
    await group.tell(f"Ana works at X{'y' * 2000}. Ben works at Acme.")
    assert await group.facts() == [f"Ben works_at Acme {SAID}.."]


async def test_each_speaker_of_a_transcript_is_their_own_i(group):
    transcript = "[10:02] Ana: I work at Acme.\nI live in Oslo.\n[10:03] Ben Ash: My sister Eve lives in Tarn!"
    await group.tell(transcript, source_type=EpisodeSource.MESSAGE)
    await group.tell("Big news: I moved to Riga.", source_type=EpisodeSource.MESSAGE)
    triples = ["Ana lives_in Oslo", "Ana works_at Acme", "Eve lives_in Tarn"]
    assert await group.facts() == [*(f"{triple} {SAID}.." for triple in triples), "Eve sibling_of Ben Ash .."]


async def test_json_records_triples_and_notes(group):
    document = {
        "people": [{"name": "Odile Marsh", "employer": {"name": "Acme", "since": "2020-02"}, "city": "Oslo"}],
        "ticket": {"name": "Fix login", "title": "Urgent", "manager": None, "note": "Ben lives in Tarn."},
        "gone": {"name": "Eve", "employer": "Acme", "endDate": "2020"},
        "links": [{"subject": "Acme", "predicate": "uses", "object": "postgres", "validAt": "2019"}],
    }
    await group.tell(json.dumps(document), source_type=EpisodeSource.JSON)
    assert await group.facts() == [
        "Acme uses postgres 2019-01-01..",
        f"Ben lives_in Tarn {SAID}..",
        f"Fix login title <Urgent> {SAID}..",
        f"Odile Marsh lives_in Oslo {SAID}..",
        "Odile Marsh works_at Acme 2020-02-01..",
    ]


@pytest.mark.parametrize(
    "content",
    [
        "Ana | works at | Acme",
        "Ana\tworksAt\tAcme",
        "Ana -[WORKS_AT]-> Acme",
        "(Ana, works_at, Acme)",
        "Ana WORKS_AT Acme",
        '[["Ana", "works_at", "Acme"]]',
        '{"subject": "Ana", "relation": "works_at", "object": "Acme"}',
        "Ana works at Acme",
    ],
)
async def test_a_fact_triple_takes_the_groups_spelling(group, content):
    await group.declare(RelationType(name="WORKS_AT"))
    await group.tell(content, source_type=EpisodeSource.FACT_TRIPLE)
    assert await group.facts() == [f"Ana WORKS_AT Acme {SAID}.."]
