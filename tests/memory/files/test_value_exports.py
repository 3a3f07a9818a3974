"""What format 2 added comes through every kind of export."""

import io

import networkx
import pytest
from msgspec.structs import replace

from memory.common.values import stand_in_uuid
from memory.edit.erase.forget import forget_edges
from memory.edit.merge.merge import merge_entities, undo_merge
from memory.files.csv_export import write_csv
from memory.files.export_format import ExportedRecord
from memory.files.graphml import write_graphml
from memory.files.rows import BadFile
from store.bookkeeping import Merge
from store.records import Episode, Fact, PastFact, ValueType
from tests.support.api import Api
from tests.support.files import Files, resealed
from tests.support.scribe import Scribe, triple

TEXT, EUROS = {"value_type": ValueType.TEXT}, {"value_type": ValueType.NUMBER, "unit": "EUR", "replaces": True}
FACTS = """query($g: String!) { entityEdges(groupIds: [$g], time: {allTime: true}) { nodes {
    fact validAt invalidAt validAtPrecision invalidAtPrecision replaces pinned value { type text number unit }
    source { name } target { name isValue } quotes { text start episode { content } } revisions { totalCount }
} } }"""


@pytest.fixture
async def eve(files):
    scribe = Scribe(files.memory, files.group)
    await scribe.note(
        "I can't eat nuts. My code is 4471.",
        "2024-05-01",
        triple("Eve|allergy|nuts", **TEXT, pinned=True, quote="I can't eat nuts."),
        triple("Eve|code|4471", **TEXT, quote="My code is 4471."),
        utc_offset=7200,
    )
    await scribe.upsert(triple("Eve|balance|-19.90", "2018", **EUROS), triple("E.|balance|-19.9", "2018", **EUROS))
    await scribe.upsert(triple("E.|balance|0", "2021-03", **EUROS), triple("Eve|knows|Bo", "2020-02-03"))
    await scribe.write(merge_entities, (await scribe.entity("Eve")).uuid, [(await scribe.entity("E.")).uuid])
    await scribe.write(forget_edges, [fact.uuid for fact in await scribe.all(Fact) if fact.name == "code"])
    return files


async def answers(files, *left_out):
    facts = (await Api(files.memory).one(FACTS, g=files.group))["nodes"]
    return sorted(str({key: value for key, value in fact.items() if key not in left_out}) for fact in facts)


async def test_a_copy_with_new_uuids_answers_the_same_and_takes_further_writes(eve):
    export, copy = await eve.export(), Files(eve.memory, "copy")
    assert export.startswith(b'{"format":"everwas-export","version":2,')
    assert (await copy.restore(export)).fresh_uuids

    assert await answers(copy) == await answers(eve)
    assert """'quotes': [{'text': "I can't eat nuts.", 'start': 0""" in "".join(await answers(copy))
    ((episode,), (merge,)) = await copy.all(Episode), await copy.all(Merge)
    assert (episode.content[18:], episode.blanked, episode.utc_offset) == ("█" * 16, ((18, 34),), 7200)
    for fact in (*await copy.all(Fact), *await copy.all(PastFact), *merge.folds[0]):
        assert not fact.value or fact.target == stand_in_uuid(fact.source, fact.name_key, fact.value)

    before, scribe = await copy.all(Fact), Scribe(eve.memory, "copy")
    await scribe.upsert(triple("Eve|balance|0.0", "2021-03", **EUROS))
    assert await copy.all(Fact) == before
    await scribe.write(undo_merge, merge.uuid)
    assert ("E. balance -19.9 EUR", "2018-01-01", "2021-03-01") in await copy.facts()


@pytest.mark.any_store
async def test_a_value_that_no_store_could_hold_is_refused(eve):
    def changing(change):
        return lambda stored: [
            ExportedRecord(change(record) if isinstance(record, Fact) and record.value else record)
            for record, _ in stored
        ]

    for cause, change in {
        "not its value's": lambda fact: replace(fact, target=fact.source),
        "not of its type": lambda fact: replace(fact, value=replace(fact.value, type=ValueType.BOOLEAN)),
    }.items():
        with pytest.raises(BadFile, match=cause):
            await Files(eve.memory, "copy").restore(resealed(await eve.export(), changing(change)))


@pytest.mark.any_store
async def test_csv_imports_back_with_its_values_flags_and_precision(eve):
    table, copy = await eve.export(write_csv), Files(eve.memory, "copy")
    report = await copy.load(table, "eve.csv")

    assert await answers(copy, "quotes", "revisions") == await answers(eve, "quotes", "revisions")
    assert (sorted(await copy.entities()), report.notes) == (["Bo", "Eve"], [])
    assert not any(fact.attributes for fact in await copy.all(Fact))


@pytest.mark.any_store
async def test_an_edited_csv_export_is_still_known_and_a_retyped_date_is_as_written(files):
    header = "valid_at_precision,subject,relation,object,value_type,valid_at\n"
    rows = [
        f"YEAR,Eve,age,{n},NUMBER,{date}"
        for n, date in enumerate(["2018-01-01T00:00Z", "2019-01", "2020-05-01T00:00Z"])
    ]
    await files.load(header + "\n".join(rows), "eve.csv")

    facts = sorted((fact.value.number, fact.start_precision) for fact in await files.all(Fact))
    assert facts == [(0, "YEAR"), (1, "MONTH"), (2, "INSTANT")]


@pytest.mark.any_store
async def test_graphml_has_a_node_for_each_value(eve):
    graph = networkx.read_graphml(io.BytesIO(await eve.export(write_graphml)))

    assert {
        (*map(graph.nodes[end].get, ("name", "value_type", "number")), edge.get("replaces"), edge.get("pinned"))
        for _, end, edge in graph.edges(data=True)
    } == {
        ("nuts", "TEXT", None, None, True),
        ("-19.90 EUR", "NUMBER", -19.9, True, None),
        ("0 EUR", "NUMBER", 0, True, None),
        ("Bo", None, None, None, None),
    }
