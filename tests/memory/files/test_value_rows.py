"""Values, replacing rows and pins in files, and the mapping of columns that they need."""

import json
import random
from unittest.mock import patch

import pytest

from memory.common.errors import BadInput
from memory.edit.entities import EntityUpsert, upsert_entities
from memory.edit.timelines import recompute_ends
from memory.files.column_map import ColumnMap
from memory.files.ontologies import read_ontology
from memory.files.rows import BadFile, BadRows
from schema.upserts import TripleInput
from store.records import DatePrecision, Fact
from tests.support.files import json_lines, read, row
from tests.support.scribe import Scribe

pytestmark = pytest.mark.any_store

OWN_NAMES = [f"{field}={field}" for field in ("valueType", "unit", "replaces", "pinned")]
RENAMED = ["subject=Product", "relation=What", "object=Amount", "validAt=Since", "value_type=Type", "unit=Cur."]
PRICES = [
    ("Product", "What", "Amount", "Since", "Type", "Cur.", "New price?", "subject"),
    ("Kettle", "price", "19.90", "2018", "number", "EUR", "yes", "Offers"),
    ("Kettle", "price", "25", "March 2021", "Number", "EUR", "TRUE", "Offers"),
]
OBJECTS = [dict(zip(PRICES[0], cells, strict=True)) for cells in PRICES[1:]]
TYPED = read_ontology(
    "ontology.json",
    """{"relationTypes": [{"name": "price", "valueType": "number"}, {"name": "due", "value_type": "DATE"},
        {"name": "sold", "valueType": "BOOLEAN"}]}""",
)


async def values(files):
    return sorted(fact.value.text for fact in await files.all(Fact))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "Price list\n\n" + "\n".join(map(",".join, PRICES))),
        ("a.txt", "\n".join(map("\t".join, PRICES))),
        ("a.jsonl", json_lines(*OBJECTS)),
        ("a.json", json.dumps(OBJECTS)),
    ],
    ids=["csv", "tsv", "lines", "array"],
)
async def test_mapped_columns_fill_fields_in_every_format(files, name, text):
    await files.load(text, name, [*RENAMED, "replaces=new price"])

    assert await files.facts() == [
        ("Kettle price 19.90 EUR", "2018-01-01", "2021-03-01"),
        ("Kettle price 25 EUR", "2021-03-01", ""),
    ]
    first, second = sorted(await files.all(Fact), key=lambda fact: fact.start)
    assert (first.start_precision, second.start_precision) == (DatePrecision.YEAR, DatePrecision.MONTH)
    assert (first.value.number, first.attributes) == (19.9, {"subject": "Offers"})
    assert list(await files.entities()) == ["Kettle"]


async def test_unmapped_they_stay_attributes(files):
    more = {"valueType": "NUMBER", "unit": "EUR", "replaces": "Model 2", "pinned": True, "quote": "Q-17"}
    report = await files.rows(row("Kettle price 25", **more))

    (fact,) = await files.all(Fact)
    assert (fact.attributes, fact.value, fact.replaces, fact.pinned) == (more, None, False, False)
    assert [note.split("--column ")[1] for note in report.notes] == [
        f"{field}=HEADER." for field in ("pinned", "replaces", "valueType")
    ]


def test_every_field_of_the_input_can_be_mapped():
    fields = [field.python_name for field in TripleInput.__strawberry_definition__.fields]
    assert len(ColumnMap.parse(f"{field}=my {field}" for field in fields).mapped) == len(fields) > 15


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["unit"], "Write FIELD=HEADER"),
        (["Currency=unit"], "must start with a field"),
        (["validAt=a", "valid_at=b"], "maps the field .* twice"),
        (["subject=Name", "object=NAME"], "maps the header .* twice"),
    ],
)
def test_bad_mappings(flags, cause):
    with pytest.raises(BadInput, match=cause):
        ColumnMap.parse(flags)


def test_a_file_without_the_mapped_header_keeps_its_own_column():
    (only,) = read("subject,relation,object,valid_at\na,b,c,2020", "a.csv", columns=["validAt=Since"]).triples
    assert only.value.valid_at.precision is DatePrecision.YEAR


@pytest.mark.parametrize("dry_run", [False, True])
async def test_bad_value_rows_are_named_before_anything_is_stored(files, dry_run):
    causes = {
        "not a NUMBER": row("a price $5"),
        "declared to have NUMBER": row("a price 5", valueType="TEXT"),
        "Use one of TEXT": row("a b c", valueType="money"),
        "unit needs a valueType": row("a b c", unit="kg"),
        "Write true or false": row("a b c", pinned="maybe"),
        "or a valueType": row("a b c") | {"object": True},
        "is not a time": row("a due soon"),
        "quote needs an episode": row("a b c", quote="c"),
    }
    text = json_lines(*causes.values(), row("a sold _") | {"object": False})
    with pytest.raises(BadRows) as raised:
        await files.load(text, columns=[*OWN_NAMES, "quote=quote"], ontology=TYPED, dry_run=dry_run)
    for cause, problem in zip(causes, raised.value.problems, strict=True):
        assert cause in problem.error.message


@pytest.mark.parametrize(
    ("delimiter", "relation", "cells", "meant"),
    [
        (";", "price", ["1.234", "19,90", "(2,50)", "1 234 567"], ["-2.50", "1234", "1234567", "19.90"]),
        (
            ",",
            "price",
            ["1,234", "1.250", "007", "12345678901234567890"],
            ["007", "1.250", "1234", "12345678901234567890"],
        ),
        (";", "due", ["01/02/2024", "25/12/2024", "March 2018"], ["2018-03", "2024-02-01", "2024-12-25"]),
    ],
)
async def test_values_are_read_as_spreadsheets_write_them(files, delimiter, relation, cells, meant):
    lines = [("subject", "relation", "object"), *(("a", relation, f'"{cell}"') for cell in cells)]
    await files.load("\n".join(map(delimiter.join, lines)), "a.csv", ontology=TYPED)
    assert await values(files) == meant


async def test_an_ambiguous_value_is_never_guessed(files):
    with pytest.raises(BadRows, match="decimal mark or a thousands mark"):
        await files.load("subject;relation;object\na;price;1.234", "a.csv", ontology=TYPED)
    with pytest.raises(BadFile, match="--day-first"):
        await files.load("subject;relation;object\na;due;01/02/2024", "a.csv", ontology=TYPED)


async def test_a_value_has_nothing_to_do_with_entities_of_its_name(files):
    namesakes = [EntityUpsert(name="Rose", external_id=given) for given in "12"]
    await Scribe(files.memory, files.group).write(upsert_entities, namesakes)
    rows = [row("Ada likes MINT"), row("Ada colour mint", valueType="TEXT"), row("Ada colour rose", valueType="TEXT")]

    await files.load(json_lines(*rows, row("Ada colour Rose", "2020", valueType="TEXT")), columns=OWN_NAMES)

    assert [fact[0] for fact in await files.facts()] == ["Ada colour mint", "Ada colour rose", "Ada likes MINT"]


@pytest.mark.parametrize("seed", range(12))
async def test_a_dry_run_foretells_the_import_and_a_rerun_changes_nothing(files, seed):
    chance = random.Random(seed)

    def random_row():
        value_type, target = chance.choice([("NUMBER", "5"), ("NUMBER", "5.0"), ("NUMBER", "7"), (None, "5")])
        start, end = chance.choice([None, None, "2019", "2019-01", "2021"]), chance.choice([None, None, "2022", "2023"])
        flags = {name: chance.choice([None, True, False]) for name in ("replaces", "pinned")}
        return row(f"{chance.choice('ab')} has {target}", start, end, valueType=value_type, **flags)

    for _ in range(2):
        text = json_lines(*(random_row() for _ in range(10)))
        foretold = await files.load(text, columns=OWN_NAMES, dry_run=True)
        assert await files.load(text, columns=OWN_NAMES) == foretold
        once = await files.state()
        await files.load(text, columns=OWN_NAMES)
        assert await files.state() == once


async def test_the_last_of_many_undated_replacing_rows_holds_and_a_rerun_recomputes_no_end(files):
    rows = [row(f"Kettle price {n}", valueType="NUMBER", replaces=True) for n in range(120)]
    await files.load(json_lines(*rows), columns=OWN_NAMES)
    assert [fact[0] for fact in await files.facts() if not fact[2]] == ["Kettle price 119"]

    with patch("memory.edit.batch_facts.recompute_ends", wraps=recompute_ends) as walk:
        assert (await files.load(json_lines(*rows), columns=OWN_NAMES)).unchanged == 120
    assert walk.call_count == 0
