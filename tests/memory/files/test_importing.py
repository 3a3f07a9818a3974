import random

import pytest

from memory.common.triple import Triple
from memory.core import Memory
from memory.edit.entities import EntityUpsert, upsert_entities
from memory.edit.facts import upsert_triples
from memory.files.rows import BadRows
from store.jobs import Job, JobStatus
from store.ontology import EntityType, Ontology, RelationType
from store.records import Episode, Fact, PastFact
from tests.support.files import Files, row

SINGLE = Ontology(relation_types=(RelationType(name="desk", single_valued=True),))
TYPED = Ontology(
    entity_types=(EntityType(name="Person"), EntityType(name="Firm")),
    relation_types=(RelationType(name="knows"), RelationType(name="runs", source_labels=("Person",))),
    strict=True,
)
FILLER = [row(f"p{n} knows q{n}") for n in range(9)]


async def add_entities(files, *entities):
    await files.memory.writer.write(files.group, None, lambda draft: upsert_entities(draft, entities))


def lines(problems):
    return [(problem.line, problem.error.code) for problem in problems]


@pytest.mark.any_store
async def test_a_bad_row_is_named_and_nothing_is_stored(files):
    before = await files.state()
    with pytest.raises(BadRows, match=r"rows\.jsonl, line 10: The end .* is not after") as raised:
        await files.rows(*FILLER, row("a b c", "2020", "2019"), row("a b c") | {"object": " "})
    assert "line 11: object is empty" in raised.value.message
    assert await files.state() == before


@pytest.mark.any_store
async def test_skipping_stores_the_rest(files):
    report = await files.rows(
        row("a b c", "-0405"), row("a b c", "2020", "2020"), row("a b d", confidence=2), skip_invalid=True
    )
    assert [problem.line for problem in report.skipped] == [1, 3]
    assert await files.facts() == [("a b c", "2020-01-01", "2021-01-01")]


@pytest.mark.any_store
async def test_dated_rows_go_first_and_overridden_rows_are_counted(files):
    report = await files.rows(row("a b c", confidence=0.5), *FILLER, row("a b c", None, "2022"), row("a b c", "2020"))
    assert (report.created, report.overridden) == (10, 2)
    assert (await files.facts())[0] == ("a b c", "2020-01-01", "2022-01-01")
    assert not await files.all(PastFact)


@pytest.mark.any_store
async def test_the_first_spelling_in_the_file_is_shown(files):
    await files.rows(row("z Knows y"), *FILLER, row("w knows ADA"), row("z KNOWS ada", "2020"))
    assert ("z knows ADA", "2020-01-01", "") in await files.facts()
    assert {fact.name for fact in await files.all(Fact)} == {"Knows"}


@pytest.mark.any_store
async def test_the_later_row_wins_a_tie_on_a_timeline(files):
    rows = [row("Sela desk 4", "2020"), *FILLER, row("Sela desk 9", "2021"), *FILLER, row("Sela desk 4", "2021")]
    await files.rows(*rows, ontology=SINGLE)
    assert [fact for fact in await files.facts() if not fact[2] and "Sela" in fact[0]] == [
        ("Sela desk 4", "2021-01-01", "")
    ]


@pytest.mark.any_store
async def test_rows_that_name_one_fact_through_an_alias_share_a_batch(files):
    await add_entities(files, EntityUpsert(name="Robert", aliases=["Bob"]))
    rows = [row("Bob knows Ada", confidence=0.2), *FILLER, row("Robert knows Ada", confidence=0.7)]
    await files.rows(*rows)
    once = await files.state()
    await files.rows(*rows)
    assert await files.state() == once
    assert not once[PastFact]


@pytest.mark.any_store
async def test_ends_that_take_each_other_s_fact_settle_in_the_first_import(files):
    await files.rows(row("a b c", None, "2004"))
    rows = [row("a b c", "2003"), row("a b c", None, "2004"), row("a b c", None, "2002")]
    await files.rows(*rows)
    assert await files.facts() == [("a b c", "", "2002-01-01"), ("a b c", "2003-01-01", "2004-01-01")]
    once = await files.state()
    await files.rows(*rows)
    assert await files.state() == once


@pytest.mark.parametrize("seed", range(6))
async def test_importing_again_changes_nothing_and_a_dry_run_foretells_it(files, seed):
    pick = random.Random(seed).choice

    def any_rows():
        return [
            row(
                f"{pick(['Ada', 'ADA', 'Bo'])} {pick(['desk', 'knows'])} {pick('xyz')}",
                pick([None, None, "2001", "2003", "2005"]),
                pick([None, None, "2002", "2004", "2006"]),
                confidence=pick([None, 0.3, 0.6]),
                note=pick([None, 1, True]),
                object_id=pick([None] * 8 + ["1", "2"]) if seed % 3 == 0 else None,
            )
            for _ in range(25)
        ]

    for rows in (any_rows(), any_rows()):
        before = await files.state()
        foretold = await files.rows(*rows, ontology=SINGLE, skip_invalid=True, dry_run=True)
        assert await files.state() == before
        report = await files.rows(*rows, ontology=SINGLE, skip_invalid=True)
        assert (str(report), lines(report.skipped)) == (str(foretold), lines(foretold.skipped))
        once = await files.state()
        await files.rows(*rows, ontology=SINGLE, skip_invalid=True)
        assert await files.state() == once


@pytest.mark.any_store
async def test_a_name_that_fits_several_stored_entities_stops_it_before_any_batch(files):
    await add_entities(files, EntityUpsert(name="Noor", external_id="1"), EntityUpsert(name="Noor", external_id="2"))
    before = await files.state()
    with pytest.raises(BadRows) as raised:
        await files.rows(*FILLER, row("Ada knows noor"))
    assert lines(raised.value.problems) == [(10, "AMBIGUOUS")]
    assert await files.state() == before


@pytest.mark.any_store
async def test_rows_that_clash_with_other_rows_are_found_first(files):
    rows = [row("Noor knows a"), row("a knows b", uuid="u1"), *FILLER, row("c knows d", uuid="u1")]
    rows += [row("Noor knows b", subject_id="1"), row("Noor knows c", subject_id="2"), row("e f g", episodeUuids=["x"])]
    report = await files.rows(*rows, skip_invalid=True)
    assert lines(report.skipped) == [(1, "AMBIGUOUS"), (12, "CONFLICT"), (15, "NOT_FOUND")]
    assert report.created == 12


@pytest.mark.any_store
async def test_a_type_from_a_later_batch_satisfies_the_ontology(files):
    report = await files.rows(row("Ada runs Acme"), *FILLER, row("Bo knows Ada", object_type="Person"), ontology=TYPED)
    assert report.created == 11


@pytest.mark.any_store
async def test_a_skipped_row_takes_its_type_with_it_and_blames_no_other(files):
    rows = [row("Ada runs Acme"), row("Ada likes Bo", subject_type="Person"), row("Bo knows Cy", subject_type="Alien")]
    with pytest.raises(BadRows):
        await files.rows(*rows, ontology=TYPED)
    assert not await files.memory.reader().group(files.group)
    report = await files.rows(*rows, row("Bo knows Di"), ontology=TYPED, skip_invalid=True)
    assert [problem.line for problem in report.skipped] == [1, 2, 3]
    assert await files.facts() == [("Bo knows Di", "", "")]


async def test_a_rerun_finishes_an_interrupted_import(files):
    def interrupt(stage, done, total):
        if done:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        await files.rows(*FILLER, progress=interrupt)
    report = await files.rows(*FILLER)
    assert (report.unchanged, report.created) == (4, 5)


async def test_a_batch_that_loses_a_race_is_stored_and_counted_once(store, options):
    importer, server = Memory(store, options), Memory(store, options)
    waiting = [Triple(subject="hub", relation="has", object="n0")]

    async def get_there_first(plan):
        if waiting:
            await server.writer.write("team", None, lambda draft: upsert_triples(draft, waiting))
            waiting.clear()

    importer.writer.before_commit.append(get_there_first)
    report = await Files(importer).rows(*(row(f"hub has n{n}") for n in range(120)))
    assert (report.created, report.unchanged) == (119, 1)
    assert len(await Files(server).facts()) == 120


async def test_a_text_becomes_one_queued_episode(files):
    report = await files.load("# Notes\r\n\r\nIvo moved to Tarn.\r\n", "diary/may.md")
    (episode,), (job,) = await files.all(Episode), await files.all(Job)
    assert (episode.name, episode.content) == ("may.md", "# Notes\n\nIvo moved to Tarn.")
    assert (job.episode_uuid, job.status, report.new_episodes) == (episode.uuid, JobStatus.QUEUED, 1)
    once = await files.state()
    await files.load("# Notes\n\nIvo moved to Tarn.", "may.md")
    assert await files.state() == once
    assert (await files.load("Ivo left Tarn.", "may.md")).new_episodes == 1
