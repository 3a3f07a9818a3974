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
from memory.engines.local.ingest.mentions import Mentions, Referent, kind_of_labels
from memory.engines.local.ingest.prose import read_passages
from memory.engines.local.ingest.relation_phrases import RelationPhrases
from memory.engines.local.ingest.relations import Relation, split_entries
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
_AMBIGUOUS_KEYS = {
    "city": ("lives_in", "located_in"),
    "location": ("lives_in", "located_in"),
    **dict.fromkeys(("company", "organization", "organisation"), ("works_at",)),
    **dict.fromkeys(("role", "title"), ("has_role",)),
    "manager": ("reports_to",),
    "team": ("member_of",),
}
_IGNORED_KEYS = ("from", "home", "partner", "married")
_NO_VALUE = ("", "none", "null", "n/a", "unknown", "-", "tbd", "yes", "no", "true", "false")
_SEPARATOR = regex.compile(r"\||\t|-\[:?|\]->|-{1,2}>|→")
_RELATION_TOKEN = regex.compile(r"(?<=\S) (\p{L}++(?:_\p{L}++)++) (?=\S)")


class StructuredParser:
    def __init__(self, mentions: Mentions, phrases: RelationPhrases, now: Instant) -> None:
        self._mentions = mentions
        self._phrases = phrases
        self._now = now
        self._statements: list[Statement] = []
        self._passages: list[str] = []
        self._spellings = {
            spelling.lstrip("~"): (relation, spelling.startswith("~"))
            for everyday_name, relation in phrases.everyday.items()
            for spelling in (
                relation_words(everyday_name),
                *split_entries(relation.everyday.spellings if relation.everyday else ""),
            )
        }

    def read_json(self, content: str) -> list[Statement]:
        """Reads triples, and records that have a name. Any other text in the document is read as prose."""
        with suppress(msgspec.DecodeError, RecursionError):
            self._walk(msgspec.json.decode(content))
        return self._all_statements()

    def read_triples(self, content: str) -> list[Statement]:
        """Reads JSON, or one triple per line. Any other line is read as prose."""
        try:
            document = msgspec.json.decode(content)
        except (msgspec.DecodeError, RecursionError):
            for line in content.splitlines():
                self._read_line(line.strip())
        else:
            for row in document if isinstance(document, list) and not _is_row(document) else [document]:
                self._walk(dict(zip(_TRIPLE_KEYS[0], row, strict=True)) if _is_row(row) else row)
        return self._all_statements()

    def _all_statements(self) -> list[Statement]:
        passages = [(None, passage) for passage in self._passages]
        return self._statements + read_passages(passages, self._mentions, self._phrases, self._now)

    def _read_line(self, line: str) -> None:
        if line.startswith("{"):
            with suppress(msgspec.DecodeError, RecursionError):
                self._walk(msgspec.json.decode(line))
            return
        bracketed = line.startswith("(") and line.endswith(")") and line.count(",") == 2
        for parts in (line[1:-1].split(",") if bracketed else _SEPARATOR.split(line), _RELATION_TOKEN.split(line)):
            if len(parts) == 3:
                subject, relation, target = (part.strip(' "') for part in parts)
                self._read_triple(subject, relation, target, {})
                return
        self._passages.append(line)

    def _walk(self, document: Any) -> None:
        waiting = [document]
        while waiting:
            value = waiting.pop()
            if isinstance(value, dict):
                waiting += reversed(self._read_record(_fields(value)))
            elif isinstance(value, list):
                waiting += reversed(value)
            elif isinstance(value, str):
                self._passages.append(value)

    def _read_record(self, fields: dict[str, Any]) -> list[Any]:
        """Reads an object as a triple or a named record, and returns the values that are still to be read."""
        for keys in _TRIPLE_KEYS:
            if _is_row(row := [fields.get(key) for key in keys]):
                self._read_triple(str(row[0]), str(row[1]), str(row[2]), fields)
                return []
        if subject := self._record_subject(fields):
            # The keys that need no kind come first, since they may give one.
            for key in sorted(fields, key=lambda key: key in _AMBIGUOUS_KEYS):
                for value in fields[key] if isinstance(fields[key], list) else [fields[key]]:
                    self._read_field(subject, key, value, fields)
        return [value for key, value in fields.items() if key not in _NAME_KEYS]

    def _record_subject(self, fields: dict[str, Any]) -> Referent | None:
        name = next((fields[key] for key in _NAME_KEYS if _is_name(fields.get(key))), None)
        if name is None:
            return None
        referent = self._mentions.resolve_exact(name, sure=False)
        kind = kind_of_labels(label for key in ("type", "kind") if isinstance(label := fields.get(key), str))
        referent.narrow(kind)
        referent.sure |= kind is not Kind.ANY or referent.likely is not Kind.ANY
        return referent

    def _read_field(self, subject: Referent, key: str, value: Any, record: dict[str, Any]) -> None:
        own = _fields(value) if isinstance(value, dict) else {"name": value}
        for relation, inverse in self._relations(key, subject):
            subject_kind, other_kind = (
                (relation.object, relation.subject) if inverse else (relation.subject, relation.object)
            )
            name = own.get("name")
            # A date beside several keys could be that of any of them, and an end means that the record is not current.
            timing = _timing(own) if not any(record.get(end) for end in _END_KEYS) else None
            if timing and subject.likely & subject_kind and isinstance(name, str) and _is_name(name):
                other = (
                    self._mentions.role(name.strip()) if other_kind is Kind.ROLE else self._mentions.resolve_exact(name)
                )
                source, target = (other, subject) if inverse else (subject, other)
                self._add_statement(source, relation, target, timing)
                return

    def _relations(self, key: str, subject: Referent) -> Iterator[tuple[Relation, bool]]:
        if relation := self._phrases.by_words.get(key):
            yield relation, relation.flipped
        elif key in _AMBIGUOUS_KEYS:
            relations = (self._phrases.everyday[everyday_name] for everyday_name in _AMBIGUOUS_KEYS[key])
            yield from ((relation, False) for relation in relations if subject.seems(relation.subject))
        elif key not in _IGNORED_KEYS and (found := self._spellings.get(key) or self._spellings.get(key.rstrip("s"))):
            yield found

    def _read_triple(self, subject: str, name: str, target: str, fields: dict[str, Any]) -> None:
        timing = _timing(fields)
        if not (timing and subject.strip() and name.strip() and target.strip()):
            return
        # The relation was named outright, so it changes only to the group's spelling of the same words.
        known = self._phrases.by_words.get(relation_words(name))
        ends = self._mentions.resolve_exact(subject), self._mentions.resolve_exact(target)
        self._add_statement(ends[0], Relation(known.name if known else name.strip()), ends[1], timing)

    def _add_statement(self, source: Referent, relation: Relation, target: Referent, timing: Timing) -> None:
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
    """Reads a record's dates. Returns None if one is unreadable, as the fact would then claim the wrong time."""
    try:
        return Timing(Effect.HOLDS, _moment(fields, _START_KEYS), _moment(fields, _END_KEYS))
    except BadInput:
        return None


def _moment(fields: dict[str, Any], keys: tuple[str, ...]) -> Moment | None:
    return next((parse_moment(str(fields[key])) for key in keys if fields.get(key)), None)
