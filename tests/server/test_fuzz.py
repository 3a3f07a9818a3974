"""No input gives a 500 or an INTERNAL error. FUZZ_EXAMPLES sets how many are drawn for each root field."""

import json
import os
import random

import schemathesis
from graphql import StringValueNode, Visitor, introspection_from_schema, parse, print_ast, visit
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis.graphql import nodes

from server.demo import load_demo
from tests.support.api import shared_schema

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "4"))
KNOWN = """{
    entityNodes(groupIds: ["demo"], orderBy: {field: NAME}) { nodes { uuid name } }
    entityEdges(groupIds: ["demo"], orderBy: {field: NAME}) { nodes { uuid name } }
    episodicNodes(groupIds: ["demo"], orderBy: {field: NAME}) { nodes { uuid name } }
}"""
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=6,
)
scalars = st.text().map(nodes.String) | st.integers().map(nodes.Int) | st.just(nodes.Null)
fields = st.builds(lambda value: parse("{ a(a: {key: " + print_ast(value) + "}) }"), scalars)
schemathesis.graphql.scalar(
    "JSON",
    fields.map(lambda document: document.definitions[0].selection_set.selections[0].arguments[0].value) | scalars,
)


def drawn(strategy, count):
    examples = []
    settings(max_examples=count, phases=[Phase.generate])(given(strategy)(lambda example: examples.append(example)))()
    return examples


class Grounded(Visitor):
    """Most random values fail the first check, so most are swapped for ones that reach the stored graph."""

    def __init__(self, records, chance):
        super().__init__()
        self.records, self.chance = records, chance

    def leave_argument(self, node, *_):
        name = node.name.value
        record = self.chance.choice(self.records)
        if self.chance.random() < 0.1:
            return None
        if name == "after":
            return self.REMOVE
        if name in ("groupId", "groupIds"):
            value = StringValueNode(value="demo")
        elif name in ("first", "maxHops", "minHops", "maxSteps"):
            value = nodes.Int(self.chance.randint(1, 3))
        elif name in ("confidence", "minConfidence", "diversity"):
            value = nodes.Float(self.chance.random())
        elif name.lower().endswith(("uuid", "uuids")) or name in ("keep", "merge", "near"):
            value = StringValueNode(value=record["uuid"])
        elif name in ("name", "subject", "object", "relation") and self.chance.random() < 0.7:
            value = StringValueNode(value=record["name"])
        else:
            return None
        return type(node)(name=node.name, value=value)

    leave_object_field = leave_argument


def check(response, sent):
    assert response.status_code < 500, sent
    for error in response.json().get("errors", ()):
        assert error["extensions"]["code"] != "INTERNAL", sent


async def test_operations_drawn_from_the_schema(client, memory):
    await load_demo(memory)
    records = [record for page in (await client.reply(KNOWN))["data"].values() for record in page["nodes"]]
    grounded, answered = Grounded(records, random.Random(6)), 0
    schema = schemathesis.graphql.from_dict(introspection_from_schema(shared_schema()._schema))
    # What erases goes last, to leave the others something to work on.
    operations = sorted((each.ok() for each in schema.get_all_operations()), key=lambda each: ".delete" in each.label)
    for operation in operations:
        for case in drawn(operation.as_strategy(), EXAMPLES):
            query = print_ast(visit(parse(case.body), grounded))
            check(response := await client.post(query), query)
            answered += "errors" not in response.json()
    assert answered > len(operations)


async def test_bodies_and_variables_of_any_shape(client):
    query = """mutation($a: JSON, $b: DateTime, $c: Float, $d: String! = "name") {
        upsertTriples(groupId: "g", triples: [
            {subject: $d, relation: "r", object: "o", attributes: {key: $a}, validAt: $b, confidence: $c}
        ]) { edges { attributes fact validAt confidence } }
    }"""
    variables = st.dictionaries(st.sampled_from("abcd"), json_values, min_size=1, max_size=2)
    keys = st.sampled_from(["query", "variables", "operationName", "extensions"])
    bodies = variables.map(lambda some: {"query": query, "variables": some}) | st.dictionaries(keys, json_values)
    for body in drawn(bodies.map(lambda body: json.dumps(body).encode()) | st.binary(), 40 * EXAMPLES):
        check(await client.http.post("/graphql", content=body, headers={"content-type": "application/json"}), body)
