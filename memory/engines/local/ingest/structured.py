"""Reads JSON and FACT_TRIPLE episodes."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec
import regex

from memory.common.errors import BadInput
from memory.common.names import relation_words
from memory.common.times import Moment, parse_moment
from memory.engines.local.ingest.lexicon.relations import Kind
from memory.engines.local.ingest.mentions import Actor, Cast, kind_of_labels
from memory.engines.local.ingest.prose import read_passages
from memory.engines.local.ingest.relation_phrases import Phrasebook
from memory.engines.local.ingest.relations import Relation, listed
from memory.engines.local.ingest.statements import Effect, Statement, Timing
from store.instants import Instant

_TRIPLE_KEYS = (
    ("subject", "relation", "object"),
    ("subject", "predicate", "object"),
    ("source", "relation", "target"),
    ("head", "relation", "tail"),
)
_NAME_KEYS = ("name", "full name", "display name")
_START_KEYS = ("valid at", "start date", "start", "since", "from")
_END_KEYS = ("invalid at", "end date", "end", "until", "to")
# A record of anything may have one of these keys, so its subject must be of a known kind.
_LOOSE_KEYS = {
    "city": ("lives_in", "located_in"),
    "location": ("lives_in", "located_in"),
    **dict.fromkeys(("company", "organization", "organisation"), ("works_at",)),
    **dict.fromkeys(("role", "title"), ("has_role",)),
    "manager": ("reports_to",),
    "team": ("member_of",),
}
_NEVER_KEYS = ("from", "home", "partner", "married")
_NO_VALUE = ("", "none", "null", "n/a", "unknown", "-", "tbd", "yes", "no", "true", "false")
_SEPARATOR = regex.compile(r"\||\t|-\[:?|\]->|-{1,2}>|→")
_RELATION_TOKEN = regex.compile(r"(?<=\S) (\p{L}++(?:_\p{L}++)++) (?=\S)")


class Structured:
    def __init__(self, cast: Cast, book: Phrasebook, now: Instant) -> None:
        self._cast = cast
        self._book = book
        self._now = now
        self._statements: list[Statement] = []
        self._passages: list[str] = []
        self._spellings = {
            spelling.lstrip("~"): (relation, spelling.startswith("~"))
            for meaning, relation in book.everyday.items()
            for spelling in (relation_words(meaning), *listed(relation.everyday.spellings if relation.everyday else ""))
        }

    def json(self, content: str) -> list[Statement]:
        """Triples, and records with a name. Any other text in it is read as prose."""
        with suppress(msgspec.DecodeError, RecursionError):
            self._walk(msgspec.json.decode(content))
        return self._finished()

    def triples(self, content: str) -> list[Statement]:
        """JSON, or a triple to a line. Any other line is read as prose."""
        try:
            document = msgspec.json.decode(content)
        except (msgspec.DecodeError, RecursionError):
            for line in content.splitlines():
                self._line(line.strip())
        else:
            for row in document if isinstance(document, list) and not _is_row(document) else [document]:
                self._walk(dict(zip(_TRIPLE_KEYS[0], row, strict=True)) if _is_row(row) else row)
        return self._finished()

    def _finished(self) -> list[Statement]:
        passages = [(None, passage) for passage in self._passages]
        return self._statements + read_passages(passages, self._cast, self._book, self._now)

    def _line(self, line: str) -> None:
        if line.startswith("{"):
            with suppress(msgspec.DecodeError, RecursionError):
                self._walk(msgspec.json.decode(line))
            return
        bracketed = line.startswith("(") and line.endswith(")") and line.count(",") == 2
        for parts in (line[1:-1].split(",") if bracketed else _SEPARATOR.split(line), _RELATION_TOKEN.split(line)):
            if len(parts) == 3:
                subject, relation, target = (part.strip(' "') for part in parts)
                self._triple(subject, relation, target, {})
                return
        self._passages.append(line)

    def _walk(self, document: Any) -> None:
        waiting = [document]
        while waiting:
            value = waiting.pop()
            if isinstance(value, dict):
                waiting += reversed(self._record(_fields(value)))
            elif isinstance(value, list):
                waiting += reversed(value)
            elif isinstance(value, str):
                self._passages.append(value)

    def _record(self, fields: dict[str, Any]) -> list[Any]:
        """Returns the values that are still to be read."""
        for keys in _TRIPLE_KEYS:
            if _is_row(row := [fields.get(key) for key in keys]):
                self._triple(str(row[0]), str(row[1]), str(row[2]), fields)
                return []
        if subject := self._named(fields):
            # The keys that need no kind come first, since they may give one.
            for key in sorted(fields, key=lambda key: key in _LOOSE_KEYS):
                for value in fields[key] if isinstance(fields[key], list) else [fields[key]]:
                    self._field(subject, key, value, fields)
        return [value for key, value in fields.items() if key not in _NAME_KEYS]

    def _named(self, fields: dict[str, Any]) -> Actor | None:
        name = next((fields[key] for key in _NAME_KEYS if _is_name(fields.get(key))), None)
        if name is None:
            return None
        actor = self._cast.exactly(name, sure=False)
        kind = kind_of_labels(label for key in ("type", "kind") if isinstance(label := fields.get(key), str))
        actor.narrow(kind)
        actor.sure |= kind is not Kind.ANY or actor.likely is not Kind.ANY
        return actor

    def _field(self, subject: Actor, key: str, value: Any, record: dict[str, Any]) -> None:
        own = _fields(value) if isinstance(value, dict) else {"name": value}
        for relation, inverse in self._relations(key, subject):
            near, far = (relation.object, relation.subject) if inverse else (relation.subject, relation.object)
            name = own.get("name")
            # A date beside several keys could be that of any of them, and an end means that the record is not current.
            timing = _timing(own) if not any(record.get(end) for end in _END_KEYS) else None
            if timing and subject.likely & near and isinstance(name, str) and _is_name(name):
                other = self._cast.role(name.strip()) if far is Kind.ROLE else self._cast.exactly(name)
                source, target = (other, subject) if inverse else (subject, other)
                self._state(source, relation, target, timing)
                return

    def _relations(self, key: str, subject: Actor) -> Iterator[tuple[Relation, bool]]:
        if relation := self._book.by_words.get(key):
            yield relation, relation.flipped
        elif key in _LOOSE_KEYS:
            relations = (self._book.everyday[meaning] for meaning in _LOOSE_KEYS[key])
            yield from ((relation, False) for relation in relations if subject.seems(relation.subject))
        elif key not in _NEVER_KEYS and (found := self._spellings.get(key) or self._spellings.get(key.rstrip("s"))):
            yield found

    def _triple(self, subject: str, name: str, target: str, fields: dict[str, Any]) -> None:
        timing = _timing(fields)
        if not (timing and subject.strip() and name.strip() and target.strip()):
            return
        # The relation was named outright, so it changes only to the group's spelling of the same words.
        known = self._book.by_words.get(relation_words(name))
        ends = self._cast.exactly(subject), self._cast.exactly(target)
        self._state(ends[0], Relation(known.name if known else name.strip()), ends[1], timing)

    def _state(self, source: Actor, relation: Relation, target: Actor, timing: Timing) -> None:
        if source is not target:
            source.narrow(relation.subject)
            target.narrow(relation.object)
            self._statements.append(Statement(source, relation, target, timing))


def _fields(record: dict[str, Any]) -> dict[str, Any]:
    return {relation_words(key).replace("-", " "): value for key, value in record.items()}


def _is_row(value: Any) -> bool:
    return isinstance(value, list) and len(value) == 3 and all(type(part) in (str, int, float) for part in value)


def _is_name(value: Any) -> bool:
    return isinstance(value, str) and value.strip().lower() not in _NO_VALUE


def _timing(fields: dict[str, Any]) -> Timing | None:
    """None if a date cannot be read: without it, the fact would claim the wrong time."""
    try:
        return Timing(Effect.HOLDS, _moment(fields, _START_KEYS), _moment(fields, _END_KEYS))
    except BadInput:
        return None


def _moment(fields: dict[str, Any], keys: tuple[str, ...]) -> Moment | None:
    return next((parse_moment(str(fields[key])) for key in keys if fields.get(key)), None)
