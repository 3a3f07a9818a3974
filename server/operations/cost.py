"""Measures an operation before it runs: how deep it goes, its aliases, and how many records it could return."""

from functools import cache
from typing import Any, NamedTuple

from graphql import (
    FieldNode,
    FragmentSpreadNode,
    GraphQLCompositeType,
    GraphQLError,
    GraphQLField,
    GraphQLNamedType,
    GraphQLSchema,
    InlineFragmentNode,
    SelectionSetNode,
    get_argument_values,
    get_named_type,
    get_nullable_type,
    is_list_type,
)
from graphql.execution import Executor

from memory.common.errors import LimitExceeded
from memory.common.limits import MAX_PAGE_SIZE
from server.options import RequestLimits

# What a list is taken to hold when no argument says: the nodes of a path, say, or the fields of a type.
_UNPAGED_ITEMS = 5
_INTROSPECTED_ITEMS = 20
_CHARS_A_FACT = 40


class Size(NamedTuple):
    cost: int
    depth: int
    aliases: int


class _Shape(NamedTuple):
    kind: GraphQLNamedType
    is_list: bool
    # The field, with only the arguments that say how much it returns.
    sizing: GraphQLField


class Measure:
    """Fields that the executor would merge or skip are counted all the same."""

    def __init__(self, executor: Executor[Any]) -> None:
        self._executor = executor
        self._root = executor.schema.get_root_type(executor.operation.operation)
        # Fragments that each spread the next twice would otherwise take exponential time.
        self._fragments: dict[tuple[str, int | None], Size] = {}
        self.root_fields: list[str] = []
        self.size = self._selections(executor.operation.selection_set, self._root, None)

    def check(self, limits: RequestLimits) -> None:
        cost, depth, aliases = self.size
        if depth > limits.max_depth:
            raise LimitExceeded(f"The fields nest {depth} deep, and the limit is {limits.max_depth}. Split the query.")
        if aliases > limits.max_aliases:
            raise LimitExceeded(
                f"The operation has {aliases:,} aliases, and the limit is {limits.max_aliases:,}. "
                "Use a field that takes a list, or split the operation."
            )
        if cost > limits.max_cost:
            raise LimitExceeded(
                f"With its page sizes multiplied, the operation could return {cost:,} records, "
                f"and the limit is {limits.max_cost:,}. Lower `first` on the nested lists."
            )

    def _selections(self, selections: SelectionSetNode, parent: Any, page: int | None) -> Size:
        """`page` is the size that the parent field was given, which its lists take."""
        cost = depth = aliases = 0
        for node in selections.selections:
            if isinstance(node, FieldNode):
                size = self._field(node, parent, page)
            elif isinstance(node, InlineFragmentNode):
                kind = self._type(node.type_condition.name.value) if node.type_condition else parent
                size = self._selections(node.selection_set, kind, page)
            elif isinstance(node, FragmentSpreadNode):
                size = self._fragment(node.name.value, page)
            cost, depth, aliases = cost + size.cost, max(depth, size.depth), aliases + size.aliases
        return Size(cost, depth, aliases)

    def _fragment(self, name: str, page: int | None) -> Size:
        if (name, page) not in self._fragments:
            fragment = self._executor.fragment_definitions[name]
            kind = self._type(fragment.type_condition.name.value)
            self._fragments[name, page] = self._selections(fragment.selection_set, kind, page)
        return self._fragments[name, page]

    def _field(self, node: FieldNode, parent: Any, page: int | None) -> Size:
        aliased = node.alias is not None
        if parent is self._root:
            self.root_fields.append(node.name.value)
        if node.selection_set is None:
            return Size(self._profile_facts(node, parent) if node.name.value == "profile" else 0, 1, aliased)
        shape = _shape(self._executor.schema, parent, node.name.value)
        own_page, items = self._page_size(shape.sizing, node) if shape.sizing.args else None, 1
        if shape.is_list:
            guess = _INTROSPECTED_ITEMS if parent.name.startswith("__") else _UNPAGED_ITEMS
            own_page, items = None, next(size for size in (own_page, page, guess) if size is not None)
        inner = self._selections(node.selection_set, shape.kind, own_page)
        return Size(items * (1 + inner.cost), 1 + inner.depth, aliased + inner.aliases)

    def _profile_facts(self, node: FieldNode, parent: Any) -> int:
        """A profile is text, but each of its lines is a fact to read."""
        try:
            arguments = get_argument_values(parent.fields["profile"], node, self._executor.variable_values)
        except GraphQLError:
            return 0
        return min(max(int(arguments["maxChars"]), 0) // _CHARS_A_FACT, MAX_PAGE_SIZE)

    def _page_size(self, field: GraphQLField, node: FieldNode) -> int | None:
        """`first`, or else the length of the batch that the field answers item by item."""
        try:
            arguments = get_argument_values(field, node, self._executor.variable_values)
        except GraphQLError:
            # The field will fail with this error, and return nothing.
            return 0
        if (first := arguments.pop("input", arguments).get("first")) is not None:
            # A size out of range gets its own error from the field.
            return min(max(int(first), 0), MAX_PAGE_SIZE)
        return max((len(batch) for batch in arguments.values() if batch is not None), default=None)

    def _type(self, name: str) -> GraphQLNamedType:
        return self._executor.schema.type_map[name]


@cache
def _shape(schema: GraphQLSchema, parent: GraphQLCompositeType, name: str) -> _Shape:
    field = schema.get_field(parent, name)
    assert field is not None, "validation has checked every field"
    sizing = {
        name: argument
        for name, argument in field.args.items()
        if name in ("first", "input") or (name != "groupIds" and is_list_type(get_nullable_type(argument.type)))
    }
    return _Shape(
        get_named_type(field.type), is_list_type(get_nullable_type(field.type)), GraphQLField(field.type, sizing)
    )
