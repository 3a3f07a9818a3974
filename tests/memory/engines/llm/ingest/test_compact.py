"""The schema for small models."""

import pytest

from tests.support.loops import DONE, entity_names, facts, ingest, reads
from tests.support.messages_api import says

pytestmark = pytest.mark.any_store


@pytest.fixture
def options(model):
    return model.options(model_schema="compact")


def lists(*triples):
    return reads(*(dict(zip(("subject", "relation", "object"), triple, strict=True)) for triple in triples))


async def test_a_triple_is_stored_with_its_sentence_if_the_text_has_both_its_ends(api, model):
    stated = ("I", "likes", "green tea"), ("Ivo", "works at", "Acme"), ("Ivo", "works at", "Acme")
    model.script(lists(*stated, ("I", "plays", "oboe"), ("Nora Beck", "works at", "Acme")))
    job = await ingest(api, "Hi! i like green tea. Ivo works at Acme.", speaker="Eve")
    assert await facts(api) == ["Eve likes green tea", "Ivo works_at Acme"]
    assert await entity_names(api) == ["Acme", "Eve", "Ivo"]
    quoted = await api.one('{ entityEdges(groupIds: ["g"]) { nodes { quotes { text } } } }')
    assert sorted(node["quotes"][0]["text"] for node in quoted["nodes"]) == ["Ivo works at Acme.", "i like green tea."]
    assert [line.partition(": ")[2] for line in job["dropped"]] == [
        'The text does not have "oboe" as its object.',
        'The text does not have "Nora Beck".',
    ]
    (request,) = model.requests
    assert not request.get("tools")


async def test_a_bad_reply_costs_only_its_own_part(api, model):
    model.script(says("No idea."), lists(("Ivo", "owns", "Kestrel")), DONE)
    job = await ingest(api, f"{'It rained all day. ' * 31}\n\nIvo owns Kestrel.")
    assert (await facts(api), len(job["dropped"]), len(model.requests)) == (["Ivo owns Kestrel"], 1, 2)
