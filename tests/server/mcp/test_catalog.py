"""What a host and its model are told."""

import json
import re

import jsonschema
import pytest

from server.mcp.arguments import snake_case
from tests.support.agent import triples
from tests.support.api import shared_schema

pytestmark = pytest.mark.any_store

# Hosts cut instructions and descriptions here.
MOST_CHARS = 2048


async def test_the_six_tools_with_their_arguments_and_hints(agent):
    tools = await agent.tools()
    assert {
        name: (tool.input_schema["required"], list(tool.input_schema["properties"])[1:]) for name, tool in tools.items()
    } == {
        "remember": (["text"], ["facts", "said_at"]),
        "recall": (["query"], ["valid_at", "known_at"]),
        "history": (["name"], ["relation"]),
        "ask": (["question"], ["valid_at", "known_at"]),
        "correct": (["id"], ["valid_at", "invalid_at", "never_true"]),
        "forget": (["ids"], []),
    }
    assert [name for name, tool in tools.items() if tool.annotations.read_only_hint] == ["recall", "history", "ask"]
    assert [name for name, tool in tools.items() if tool.annotations.destructive_hint] == ["forget"]
    fields = tools["remember"].input_schema["properties"]["facts"]["items"]["properties"]
    assert set(fields) == set(map(snake_case, shared_schema()._schema.type_map["TripleInput"].fields))


async def test_schemas_are_flat_and_texts_are_short_enough(agent):
    assert '"Priya"' in agent.client.instructions
    assert len(agent.client.instructions) <= MOST_CHARS
    for tool in (await agent.tools()).values():
        assert 0 < len(tool.description) <= MOST_CHARS
        for schema in (tool.input_schema, tool.output_schema):
            jsonschema.Draft202012Validator.check_schema(schema)
            assert not re.search(r'"(\$ref|\$defs|anyOf|oneOf|allOf|null)"', json.dumps(schema))


async def test_the_example_in_the_description_works(agent):
    remember = (await agent.tools())["remember"]
    example, _ = json.JSONDecoder().raw_decode(remember.description, remember.description.index("{"))
    jsonschema.validate(example, remember.input_schema)
    assert triples((await agent("remember", **example))["facts"]) == [
        ("Priya", "lives_in", "Porto"),
        ("Priya", "allergic_to", "peanuts"),
        ("Priya", "rent", "900 EUR"),
    ]
