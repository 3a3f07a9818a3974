"""The heaviest requests that the default limits let in, of each kind. They are for the group `heavy`."""

from base64 import b64encode
from collections.abc import Callable, Iterator
from itertools import count, islice, product
from typing import Any

from memory.common.limits import Limits
from server.options import RequestLimits

Request = tuple[str, dict[str, Any]]
_LIMITS, _REQUESTS = Limits(), RequestLimits()
_ITEMS, _CHARS = _LIMITS.max_batch_items, _LIMITS.max_text_chars
# What is left of a body beside its query.
_BYTES = _REQUESTS.max_body_bytes - 2**16
FIRST_WRITE = "10,000 triples around one entity"


def _names() -> Iterator[str]:
    syllables = [consonant + vowel for consonant in "bdfgkmprtvz" for vowel in "aiou"]
    return ("".join(parts).title() for parts in product(syllables, repeat=4))


def _filled(parts: Iterator[str], chars: int) -> str:
    text = ""
    while len(text) < chars:
        text += "".join(islice(parts, 1000))
    return text[:chars]


def _prose(chars: int) -> str:
    return _filled((f"Parcel {n} left the depot on time, and nobody had to wait for it.\n" for n in count()), chars)


def _mutation(field: str, argument: str, kind: str, value: Any, selection: str, more: str = "") -> Request:
    query = f'mutation($v: {kind}) {{ {field}(groupId: "heavy", {argument}: $v {more}) {{ {selection} }} }}'
    return query, {"v": value}


def upsert(triples: list[dict[str, Any]]) -> Request:
    return _mutation("upsertTriples", "triples", "[TripleInput!]!", triples, "edges { uuid fact }")


def ingest(contents: list[str], more: str = "", **fields: Any) -> Request:
    episodes = [{"content": content, **fields} for content in contents]
    return _mutation("ingest", "episodes", "[EpisodeInput!]!", episodes, "jobs { status }", more)


def upload(name: str, text: str, more: str = "") -> Request:
    file = {"name": name, "base64": b64encode(text.encode()).decode()}
    return _mutation("ingestFile", "file", "FileInput!", file, "jobs { status }", more)


def _attributes(value: Any) -> Request:
    entities = [{"name": "Holder", "attributes": {"value": value}}]
    return _mutation("upsertEntities", "entities", "[EntityInput!]!", entities, "entities { uuid }")


def _question(field: str, argument: str, selection: str) -> Request:
    query = f'query($v: String!) {{ {field}(input: {{groupIds: ["heavy"], {argument}: $v}}) {{ {selection} }} }}'
    return query, {"v": _filled((f"Who knows {name} " for name in _names()), _LIMITS.max_query_chars)}


def _pages(aliases: int, first: int, selection: str) -> Request:
    page = f'entityEdges(groupIds: ["heavy"], first: {first}) {{ nodes {{ {selection} }} }}'
    return "{" + " ".join(f"a{n}: {page}" for n in range(aliases)) + "}", {}


# In the order in which to send them, since the reads need what the writes stored.
HEAVY_REQUESTS: dict[str, Callable[[], Request]] = {
    FIRST_WRITE: lambda: upsert(
        [{"subject": "Dana", "relation": "knows", "object": name} for name in islice(_names(), _ITEMS)]
    ),
    "200 pages of 1,000 facts in one query": lambda: _pages(_REQUESTS.max_aliases, 1000, "uuid fact target { name }"),
    "1,000 facts, each with a page of 300": lambda: _pages(1, 1000, "source { edges(first: 300) { nodes { uuid } } }"),
    "a document of 50,000 tokens": lambda: (
        "{" + "serverInfo { version } " * (_REQUESTS.max_tokens // 4 - 1) + "}",
        {},
    ),
    "a document of 2 million characters": lambda: (
        f'{{ entity(groupId: "heavy", name: "{"a" * (_REQUESTS.max_document_chars - 100)}") {{ uuid }} }}',
        {},
    ),
    "a search of 10,000 characters": lambda: _question("search", "query", "edges { score }"),
    "a question of 10,000 characters": lambda: _question("ask", "question", "finalAnswer"),
    "a message of a million blanks": lambda: ingest([" " * (_CHARS - 5) + "hello"], sourceType="MESSAGE"),
    "a message of a million dashes": lambda: ingest(["-" * _CHARS], sourceType="MESSAGE"),
    "a letter with a million accents": lambda: ingest(["a" + "\u0301\u0316" * (_CHARS // 2 - 1)]),
    "a text that states 5,000 facts": lambda: ingest(["".join(f"{n} lives in Oslo. " for n in islice(_names(), 5000))]),
    "10,000 episodes": lambda: ingest([f"Note {n}." for n in range(_ITEMS)], "extract: false", saga="Notes"),
    "32 MB of episodes": lambda: ingest([_prose(_CHARS)] * (_BYTES // _CHARS - 1), "extract: false"),
    "a document of 5 million characters": lambda: upload("long.md", _prose(_LIMITS.max_file_text_chars)),
    "an upload of 24 MB": lambda: upload("page.html", f"<p>A line.</p><script>{'x' * (_BYTES * 3 // 4)}</script>"),
    "32 MB of attributes, as text": lambda: _attributes(["a" * _CHARS] * (_BYTES // _CHARS)),
    "32 MB of attributes, as empty lists": lambda: _attributes([[]] * (_BYTES // 3)),
    "a million lists as attributes": lambda: _attributes([[]] * 1_000_000),
    "32 MB of attributes, as numbers": lambda: _attributes([0] * (_BYTES // 2)),
    "32 MB of attributes, as fractions": lambda: _attributes([n / 7 for n in range(_BYTES // 19)]),
    "reading those attributes back": lambda: ('{ entity(groupId: "heavy", name: "Holder") { attributes } }', {}),
    "32 MB of attributes, as keys": lambda: _attributes({f"{n:x}": 0 for n in range(_BYTES // 11)}),
    "deleting the group": lambda: ('mutation { deleteGroup(groupId: "heavy") { __typename } }', {}),
}
