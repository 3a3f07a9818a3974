import json

import pytest

from memory.edit.entities import EntityUpsert, upsert_entities
from memory.files.ontologies import read_ontology
from memory.files.rows import BadFile, BadRows
from store.jobs import Job
from store.ontology import EntityType, Ontology, Property, PropertyKind, RelationType
from store.records import Entity, Episode, Fact, Link

pytestmark = pytest.mark.any_store

DATAMIND = {
    "nodes": [
        {"id": "Odile", "label": "Odile", "type": "Person", "props": {"age": 31}},
        {"id": "c-7", "label": "Brinewick", "type": "entity", "props": {}},
        {"id": "Alone"},
    ],
    "edges": [
        {
            "src": "Odile",
            "dst": "c-7",
            "key": "works_at\x1fmemo.md",
            "rel": "works_at",
            "w": 0.8,
            "props": {"source": "memo.md", "p_desk": 4, "p__profile_managed": True},
        },
        {"src": "Tam", "dst": "Odile", "props": {"source": None}},
    ],
}
GRAPHISTA = {
    "nodes": {
        "n1": {"label": "Person", "properties": {"name": "Noor Vale", "age": 31, "embedding": [0.1, 0.2]}},
        "n2": {"label": "Person", "properties": {"name": "Noor Vale"}},
        "n3": {"label": "Company", "properties": {"name": "Brinewick"}},
        "d1": {"label": "Document", "properties": {"content": "Noor works at Brinewick.", "page": 2}},
    },
    "edges": {
        "e1": {"from_id": "n1", "to_id": "n3", "label": "works_at", "properties": {"since": 2020}},
        "e2": {"from_id": "n2", "to_id": "n3", "label": "works_at", "properties": {}},
        "e3": {"from_id": "n1", "to_id": "d1", "label": "extracted_from", "properties": {}},
    },
}


async def load(files, graph, **options):
    """Twice, since the second time must change nothing."""
    report = await files.load(json.dumps(graph, indent=2), "graph.json", **options)
    once = await files.state()
    await files.load(json.dumps(graph), "graph.json", **options)
    assert await files.state() == once
    return report


async def test_spaces_around_an_id_make_no_second_node(files):
    await load(files, {"nodes": [{"id": "c-7 ", "label": "Brinewick"}], "edges": [{"src": "Tam", "dst": " c-7"}]})
    assert (await files.entities()).keys() == {"Tam", "Brinewick"}


async def test_datamind(files):
    await load(files, DATAMIND)
    entities = await files.entities()
    assert {name: (e.labels, e.external_id, e.attributes) for name, e in entities.items()} == {
        "Odile": (("Person",), None, {"age": 31}),
        "Brinewick": ((), "c-7", {}),
        "Alone": ((), None, {}),
        "Tam": ((), None, {}),
    }
    assert {fact.sentence: (fact.confidence, fact.attributes) for fact in await files.all(Fact)} == {
        "Odile works at Brinewick": (0.8, {"source": "memo.md", "desk": 4}),
        "Tam related Odile": (1, {}),
    }


async def test_graphista(files):
    await load(files, GRAPHISTA)
    entities = {entity.external_id: entity for entity in await files.all(Entity)}
    assert entities["n1"].attributes == {"name": "Noor Vale", "age": 31}
    assert {fact.source: fact.attributes for fact in await files.all(Fact)} == {
        entities["n1"].uuid: {"since": 2020},
        entities["n2"].uuid: {},
    }
    (episode,), (link,), (job,) = await files.all(Episode), await files.all(Link), await files.all(Job)
    assert (episode.content, episode.attributes) == ("Noor works at Brinewick.", {"page": 2})
    assert (link.source, link.target, job.episode_uuid) == (episode.uuid, entities["n1"].uuid, episode.uuid)


async def test_a_node_joins_the_stored_entity_of_its_name_and_never_renames_it(files):
    stored = [EntityUpsert(name="Brinewick Ltd", aliases=["Brinewick"])]
    await files.memory.writer.write(files.group, None, lambda draft: upsert_entities(draft, stored))
    await load(files, GRAPHISTA)
    assert (await files.entities())["Brinewick Ltd"].external_id == "n3"


async def test_an_edge_to_nowhere_is_named_by_its_line(files):
    text = json.dumps(GRAPHISTA, indent=2).replace('"from_id": "n2"', '"from_id": "n9"')
    line = text[: text.index('"e2"')].count("\n") + 1
    with pytest.raises(BadRows, match=f'line {line}: No valid node has the id "n9"'):
        await files.load(text, "graph.json")


async def test_graphista_s_ontology_binds_its_nodes(files):
    written = {
        "node_types": {"Person": {"properties": {"age": {"type": "int"}, "tags": "List[str]"}, "required": ["age"]}},
        "edge_types": {"works_at": {"properties": {"since": "integer", "place": "{city: str}"}, "required": []}},
    }
    ontology = read_ontology("o.json", json.dumps(written))
    assert [p.kind for p in (*ontology.entity_types[0].properties, *ontology.relation_types[0].properties)] == [
        *("INT", "LIST", "INT", "OBJECT")
    ]
    with pytest.raises(BadRows, match='lacks the required property "age"'):
        await files.load(json.dumps(GRAPHISTA), "graph.json", ontology=ontology)


@pytest.mark.parametrize(
    "keys", [("entityTypes", "relationTypes", "singleValued"), ("entity_types", "relation_types", "single_valued")]
)
def test_our_ontology_in_either_case_style(keys):
    written = {
        keys[0]: [
            {"name": "Person", "properties": [{"name": "deskNo", "kind": "int"}]},
            {"name": "Firm", "properties": None},
        ],
        keys[1]: [{"name": "desk", keys[2]: True}],
    }
    person = EntityType(name="Person", properties=(Property(name="deskNo", kind=PropertyKind.INT),))
    assert read_ontology("o.json", json.dumps(written)) == Ontology(
        entity_types=(person, EntityType(name="Firm")), relation_types=(RelationType(name="desk", single_valued=True),)
    )


def test_a_misspelt_rule_is_refused():
    with pytest.raises(BadFile, match=r'"singleValue" is not known.*single_valued'):
        read_ontology("o.json", '{"relationTypes": [{"name": "desk", "singleValue": true}]}')


async def test_spaces_around_a_label_give_a_node_no_id(files):
    await load(files, {"nodes": [{"id": "Odile", "label": " Odile "}, {"id": "Tam", "label": " "}]})
    assert {name: e.external_id for name, e in (await files.entities()).items()} == {"Odile": None, "Tam": None}
