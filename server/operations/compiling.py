"""Parses and validates a document, and leaves no cycle of references to it behind.

graphql-core leaves several. A long document would then stay in memory until a full collection, and prolong that.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from graphql import (
    DocumentNode,
    ExecutableDefinitionNode,
    GraphQLSchema,
    GraphQLSyntaxError,
    Lexer,
    Source,
    Token,
    specified_rules,
)
from graphql.language.parser import Parser, nested_too_deeply_error
from strawberry.schema.schema import validate_document

from memory.common.errors import LimitExceeded
from server.errors import Rejected
from server.options import RequestLimits
from store.pieces.containers import free_in_pieces

# How the parser's message ends when the syntax is not at fault.
_AT_A_LIMIT = "Parsing aborted."


def compile_document(query: str, schema: GraphQLSchema, limits: RequestLimits) -> DocumentNode:
    try:
        document = _parse(query, limits)
    except GraphQLSyntaxError as error:
        if error.description.endswith(_AT_A_LIMIT):
            cause = error.description.removesuffix(_AT_A_LIMIT)
            raise LimitExceeded(f"{cause}Send data as variables, or split the operation.") from None
        raise Rejected("GRAPHQL_PARSE_FAILED", [error]) from None
    _validate(document, schema)
    return document


def _parse(query: str, limits: RequestLimits) -> DocumentNode:
    lexer = Lexer(source := Source(query))
    token: Token | None = lexer.token
    parser = Parser(source, lexer=lexer, max_tokens=limits.max_tokens, max_source_length=limits.max_document_chars)
    try:
        return parser.parse_document()
    except RecursionError:
        raise nested_too_deeply_error(parser) from None
    finally:
        # Only the parser follows the links between tokens.
        while token:
            following, token.prev, token.next = token.next, None, None
            token = following


def _validate(document: DocumentNode, schema: GraphQLSchema) -> None:
    used: list[object] = []

    def make(rule: Callable[[Any], object], context: object) -> object:
        used.extend((context, made := rule(context)))
        return made

    rules: Any = tuple(partial(make, rule) for rule in specified_rules)
    try:
        errors = validate_document(schema, document, rules)
    finally:
        caches = [value for part in used for value in vars(part).values()]
        for part in used:
            vars(part).clear()
        free_in_pieces(caches)
    if errors:
        _hollow_out(document)
        raise Rejected("GRAPHQL_VALIDATION_FAILED", errors)


def _hollow_out(document: DocumentNode) -> None:
    """A validation that was cut short keeps the nodes that it was inside. Errors need only their own nodes' places."""
    parts = [getattr(definition, "selection_set", None) for definition in document.definitions]
    for definition in document.definitions:
        if isinstance(definition, ExecutableDefinitionNode):
            object.__setattr__(definition, "selection_set", None)
    free_in_pieces(parts)
