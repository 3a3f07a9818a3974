from graphql import is_specified_scalar_type

from tests.support.api import shared_schema


def parts():
    for name, kind in shared_schema()._schema.type_map.items():
        if name.startswith("__") or is_specified_scalar_type(kind):
            continue
        yield name, kind
        for member_name, member in (getattr(kind, "fields", None) or getattr(kind, "values", {})).items():
            yield f"{name}.{member_name}", member
            for argument_name, argument in getattr(member, "args", {}).items():
                yield f"{name}.{member_name}({argument_name}:)", argument


def test_every_part_of_the_schema_is_described():
    described = {name: part.description for name, part in parts()}
    assert {"Query.entityEdges(time:)", "Direction.OUT", "TimeRange.from", "DateTime"} <= described.keys()
    assert [name for name, description in described.items() if len((description or "").split()) < 2] == []
