import csv
import io

import networkx
import pytest

from memory.files.csv_export import write_csv
from memory.files.graphml import write_graphml
from store.records import Entity, Fact
from tests.support.files import Files, row

pytestmark = pytest.mark.any_store

NAMES = [
    "=1+1",
    "+44 20",
    "-5",
    "@home",
    "'=kept",
    "'Tis",
    '=HYPERLINK("x";"y")',
    "a;=b",
    "two\nlines",
    "＝wide",
    "007",
]


async def test_csv_runs_no_formula_and_imports_back_to_the_same_facts(files):
    await files.rows(
        *({"subject": name, "relation": "-rel", "object": "D:\\maps", "fact": f"\t{name}."} for name in NAMES),
        row("Ada knows Bo", "0360", "2021-03-15T09:30:00.5Z", confidence=0.25, subject_type="Person", desk=[4, "="]),
    )
    table = await files.export(write_csv)
    cells = [cell for line in csv.reader(io.StringIO(table.decode())) for cell in line]
    assert "'=1+1" in cells
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@\t\r＝"))]

    async def content(group):
        return sorted(
            repr((f.sentence, f.name, f.start, f.end, f.confidence, f.attributes)) for f in await group.all(Fact)
        )

    copy = Files(files.memory, "copy")
    await copy.load(table, "team.csv")
    assert await content(copy) == await content(files)
    assert {n: e.labels for n, e in (await copy.entities()).items()} == {
        n: e.labels for n, e in (await files.entities()).items()
    }


async def test_csv_keeps_namesakes_apart(files):
    await files.rows(row("Noor at x", subject_id="1"), row("Noor at y", subject_id="2"))
    copy = Files(files.memory, "copy")
    await copy.load(await files.export(write_csv), "team.csv")
    assert sorted(entity.external_id for entity in await copy.all(Entity) if entity.name == "Noor") == ["1", "2"]


async def test_graphml_opens_in_networkx(files):
    odd = '<R&D> "林涛" ]]>'
    await files.rows(
        row("Ada knows Bo", "2020", "2021", confidence=0.5, subject_type="Person"),
        row("Ada knows Bo", "2023", uuid='a"<b'),
        row("Ada leads _", fact="bell\x07 and\r\nbreak") | {"object": odd},
    )
    graph = networkx.read_graphml(io.BytesIO(await files.export(write_graphml)))
    names = dict(graph.nodes(data="name"))
    assert graph.nodes[(await files.entities())["Ada"].uuid]["labels"] == '["Person"]'
    assert {
        (names[a], names[b], d["fact"], d["confidence"], d.get("invalid_at")) for a, b, d in graph.edges(data=True)
    } == {
        ("Ada", "Bo", "Ada knows Bo", 0.5, "2021-01-01T00:00:00Z"),
        ("Ada", "Bo", "Ada knows Bo", 1.0, None),
        ("Ada", odd, "bell\\u0007 and\r\nbreak", 1.0, None),
    }
