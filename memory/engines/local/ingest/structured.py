"""Reads JSON and FACT_TRIPLE episodes."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import regex

from memory.common.blanking import BLANK
from memory.common.errors import BadInput
from memory.common.located_json import Located, locate, string_offsets
from memory.common.names import relation_words
from memory.common.times import Moment, parse_moment
from memory.engines.local.ingest.lexicon.name_parts import PARTICLES
from memory.engines.local.ingest.lexicon.nouns import is_role
from memory.engines.local.ingest.lexicon.relations import Kind
from memory.engines.local.ingest.mentions import Mentions, Referent, kind_of_labels
from memory.engines.local.ingest.passages import Passage, passage_of, split_speech
from memory.engines.local.ingest.relation_phrases import RelationPhrases
from memory.engines.local.ingest.relations import Relation, split_entries
from memory.engines.local.ingest.speech import read_speech
from memory.engines.local.ingest.statements import Effect, Statement, Timing
from memory.engines.local.ingest.values import read_scalar
from memory.english import lexicon
from store.instants import Instant
from store.records import TextSpan

# An object's members, by the words of their keys.
_Fields: TypeAlias = dict[str, Located]

_TRIPLE_KEYS = (
    ("subject", "relation", "object"),
    ("subject", "predicate", "object"),
    ("source", "relation", "target"),
    ("head", "relation", "tail"),
)
_NAME_KEYS = ("name", "full name", "display name")
# These name a record that has no name, if it has something to track.
_LABEL_KEYS = ("product", "title", "sku", "id")
_TRACKED_KEYS = ("price", "status")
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
_PERSON_KEYS = ("company", "organization", "organisation", "role", "job title", "age", "birthday", "gender")
_THING_KEYS = ("price", "sku", "version", "industry", "founded", "employees", "deadline")
_NAME_WORD = regex.compile(r"[\p{L}\p{M}.'’-]++")
_IGNORED_KEYS = ("from", "home", "partner", "married")
# These tell which record it is, and when it was written, and nothing of its subject.
_RECORD_KEYS = (
    *_NAME_KEYS,
    *_START_KEYS,
    "as of",
    "id",
    "uuid",
    "type",
    "kind",
    "timestamp",
    "created at",
    "updated at",
)
_MONEY_KEYS = ("price", "cost", "amount", "total", "salary", "budget", "balance", "fee")
# A record that gives one of these gives the only one.
_ONE_AT_A_TIME = ("lives_in", "located_in", "reports_to")
_NO_VALUE = ("", "none", "null", "n/a", "unknown", "-", "tbd")
_SEPARATOR = regex.compile(r"\||\t|-\[:?|\]->|-{1,2}>|→")
_RELATION_TOKEN = regex.compile(r"(?<=\S) (\p{L}++(?:_\p{L}++)++) (?=\S)")


class StructuredParser:
    def __init__(self, content: str, mentions: Mentions, phrases: RelationPhrases, now: Instant) -> None:
        self._content = content
        self._mentions = mentions
        self._phrases = phrases
        self._now = now
        self._statements: list[Statement] = []
        self._passages: list[Passage] = []
        self._records = 0
        self._spellings = {
            spelling.lstrip("~"): (relation, spelling.startswith("~"))
            for everyday_name, relation in phrases.everyday.items()
            if relation.everyday and not relation.value_type
            for spelling in (relation_words(everyday_name), *split_entries(relation.everyday.spellings))
        }

    def read_json(self) -> list[Statement]:
        """Reads triples, and records that have a name. Any other text in the document is read as prose."""
        if document := locate(self._content):
            self._walk(document)
        return self._all_statements()

    def read_triples(self) -> list[Statement]:
        """Reads JSON, or one triple per line. Any other line is read as prose."""
        if document := locate(self._content):
            for row in (
                document.value if isinstance(document.value, list) and not _is_row(document.value) else [document]
            ):
                if _is_row(row.value):
                    self._read_triple([str(part.value) for part in row.value], (row.start, row.end), {})
                else:
                    self._walk(row)
        else:
            start = 0
            for line in self._content.splitlines(keepends=True):
                first = start + len(line) - len(line.lstrip())
                self._read_line(first, first + len(line.strip()))
                start += len(line)
        return self._all_statements()

    def _all_statements(self) -> list[Statement]:
        speeches = [speech for passage in self._passages for speech in split_speech(passage)]
        return self._statements + read_speech(speeches, self._mentions, self._phrases, self._now)

    def _read_line(self, start: int, end: int) -> None:
        line = self._content[start:end]
        if line.startswith("{"):
            if document := locate(self._content, start, end):
                self._walk(document)
            return
        bracketed = line.startswith("(") and line.endswith(")") and line.count(",") == 2
        for parts in (line[1:-1].split(",") if bracketed else _SEPARATOR.split(line), _RELATION_TOKEN.split(line)):
            if len(parts) == 3:
                self._read_triple([part.strip(' "') for part in parts], (start, end), {})
                return
        self._passages.append(passage_of(self._content, start, end))

    def _walk(self, document: Located) -> None:
        waiting = [document]
        while waiting:
            part = waiting.pop()
            if isinstance(part.value, dict):
                waiting += reversed(self._read_record(part))
            elif isinstance(part.value, list):
                waiting += reversed(part.value)
            elif isinstance(part.value, str):
                self._passages.append(Passage(None, part.value, string_offsets(self._content, part.start, part.end)))

    def _read_record(self, record: Located) -> list[Located]:
        """Reads an object as a triple or a named record, and returns the values that are still to be read."""
        fields = _fields(record)
        self._records += 1
        for keys in _TRIPLE_KEYS:
            if _is_row(row := [fields[key] for key in keys if key in fields]):
                self._read_triple([str(part.value) for part in row], (record.start, record.end), fields)
                return []
        unread = {key: part for key, part in fields.items() if key not in _NAME_KEYS}
        if name_key := _name_key(fields):
            unread.pop(name_key, None)
            subject = self._record_subject(fields[name_key].value, fields)
            # The keys that need no kind come first, since they may give one.
            for key in sorted(unread, key=lambda key: key in _AMBIGUOUS_KEYS):
                # An end means that the record is not current.
                if not any(_plain(fields, end) for end in _END_KEYS) and self._read_field(subject, key, fields):
                    del unread[key]
        return list(unread.values())

    def _record_subject(self, name: str, fields: _Fields) -> Referent:
        referent = self._mentions.resolve_exact(name, sure=False)
        kind = kind_of_labels(label for key in ("type", "kind") if isinstance(label := _plain(fields, key), str))
        referent.narrow(kind)
        if referent.kind & Kind.PERSON and _is_about_a_person(referent, fields):
            referent.likely = Kind.PERSON
        referent.sure |= kind is not Kind.ANY or referent.likely is not Kind.ANY
        return referent

    def _read_field(self, subject: Referent, key: str, fields: _Fields) -> bool:
        """Reads one field of a record, and returns whether it was all values, which leave no prose to read."""
        is_list = isinstance(fields[key].value, list)
        parts: list[Located] = fields[key].value if is_list else [fields[key]]
        relation = self._phrases.value_relation(key) if any(map(str.isalpha, key)) and BLANK not in key else None
        if relation is None or (relation.noun and key in _RECORD_KEYS):
            return False
        is_declared = bool(self._phrases.fixed_type(relation))
        if (relations := list(self._relations(key, subject))) and not is_declared:
            for part in parts:
                self._read_name(subject, relations, part, is_only=not is_list)
            return False
        if not is_declared and relation.noun:
            is_unit = key == "currency" and any(_is_amount(fields, money) for money in _MONEY_KEYS)
            if is_list or is_unit or key in _IGNORED_KEYS or (key in _AMBIGUOUS_KEYS and key != "title"):
                return is_unit
        return sum(self._read_value(subject, relation, key, part, fields) for part in parts) == len(parts)

    def _read_value(self, subject: Referent, relation: Relation, key: str, part: Located, fields: _Fields) -> bool:
        if isinstance(part.value, str) and (part.value.strip().lower() in _NO_VALUE or BLANK in part.value):
            return False
        written = part.value if isinstance(part.value, str) else self._content[part.start : part.end]
        reading = read_scalar(part.value, written, self._phrases.fixed_type(relation), key in _MONEY_KEYS)
        if reading is None:
            return False
        if key in _MONEY_KEYS and _is_amount(fields, key) and _is_name(currency := _plain(fields, "currency")):
            reading = reading._replace(unit=currency)
        try:
            start = _moment(fields, ("valid at", "as of"))
        except BadInput:
            return False
        effect = Effect.HOLDS if relation.pinned or part is not fields[key] else Effect.REPLACES
        statement = Statement(subject, relation, self._mentions.value(reading), Timing(effect, start))
        if relation.everyday_name == "price":
            statement.wording = "{}'s price is {}"
        self._add(statement, (part.member_start, part.end))
        return True

    def _read_name(
        self, subject: Referent, relations: list[tuple[Relation, bool]], part: Located, is_only: bool
    ) -> None:
        own = _fields(part) if isinstance(part.value, dict) else {"name": part}
        # A date beside several keys could be that of any of them, so only the field's own object gives one.
        name, timing = _plain(own, "name"), _timing(own)
        for relation, inverse in relations if timing and _is_name(name) else ():
            subject_kind, other_kind = (
                (relation.object, relation.subject) if inverse else (relation.subject, relation.object)
            )
            if timing and subject.likely & subject_kind:
                other = (
                    self._mentions.role(name.strip()) if other_kind is Kind.ROLE else self._mentions.resolve_exact(name)
                )
                if is_only and not inverse and not timing.end and relation.everyday_name in _ONE_AT_A_TIME:
                    timing = timing._replace(effect=Effect.REPLACES)
                source, target = (other, subject) if inverse else (subject, other)
                # An object with other fields has facts of its own, which its quote must leave out.
                words = part if own.keys() <= {"name", *_START_KEYS, *_END_KEYS} else own["name"]
                self._add_between(source, relation, target, timing, (words.member_start, words.end))
                return

    def _relations(self, key: str, subject: Referent) -> Iterator[tuple[Relation, bool]]:
        if relation := self._phrases.by_words.get(key):
            yield relation, relation.flipped
        elif key in _AMBIGUOUS_KEYS:
            relations = (self._phrases.everyday[everyday_name] for everyday_name in _AMBIGUOUS_KEYS[key])
            yield from ((relation, False) for relation in relations if subject.seems(relation.subject))
        elif key not in _IGNORED_KEYS and (found := self._spellings.get(key) or self._spellings.get(key.rstrip("s"))):
            yield found

    def _read_triple(self, parts: list[str], quote: TextSpan, fields: _Fields) -> None:
        timing = _timing(fields)
        if not timing or not all(part.strip() and BLANK not in part for part in parts):
            return
        subject, name, target = self._mentions.resolve_exact(parts[0]), parts[1].strip(), parts[2].strip()
        relation = self._phrases.value_relation(relation_words(name))
        if fixed := self._phrases.fixed_type(relation):
            if reading := read_scalar(target, target, fixed):
                self._add(Statement(subject, relation, self._mentions.value(reading), timing), quote)
            return
        # The relation was named outright, so it changes only to the group's spelling of the same words.
        known = self._phrases.by_words.get(relation_words(name))
        relation = Relation(known.name if known else name)
        self._add_between(subject, relation, self._mentions.resolve_exact(target), timing, quote)

    def _add_between(
        self, source: Referent, relation: Relation, target: Referent, timing: Timing, quote: TextSpan
    ) -> None:
        if source is not target:
            source.narrow(relation.subject)
            target.narrow(relation.object)
            self._add(Statement(source, relation, target, timing), quote)

    def _add(self, statement: Statement, quote: TextSpan) -> None:
        statement.quotes, statement.place = [quote], self._records
        self._statements.append(statement)


def _fields(record: Located) -> _Fields:
    return {relation_words(key).replace("-", " "): part for key, part in record.value.items()}


def _plain(fields: _Fields, key: str) -> Any:
    return fields[key].value if key in fields else None


def _name_key(fields: _Fields) -> str | None:
    keys = (*_NAME_KEYS, *_LABEL_KEYS) if any(key in fields for key in _TRACKED_KEYS) else _NAME_KEYS
    # A bare number could be the id of anything.
    return next(
        (key for key in keys if _is_name(name := _plain(fields, key)) and (key != "id" or not name.isdigit())), None
    )


def _is_about_a_person(named: Referent, fields: _Fields) -> bool:
    """Whether it has a key that only people have, or else a full name of which some word is in no dictionary."""
    words = [word for word in named.name.replace(",", " ").split() if word not in PARTICLES]
    if len(words) > 4 or not all(map(_NAME_WORD.fullmatch, words)) or not fields.keys().isdisjoint(_THING_KEYS):
        return False
    if not fields.keys().isdisjoint(_PERSON_KEYS) or any(map(is_role, str(_plain(fields, "title")).lower().split())):
        # A surname may look like a place, as Lane does.
        return bool(named.likely & (Kind.PERSON | Kind.PLACE))
    is_full_name = len(words) > 1 and all(word[0].isupper() for word in words)
    return is_full_name and named.likely is Kind.ANY and not all(lexicon.parts(word.lower()) for word in words)


def _is_row(value: Any) -> bool:
    return isinstance(value, list) and len(value) == 3 and all(type(part.value) in (str, int, float) for part in value)


def _is_name(value: Any) -> bool:
    is_text = isinstance(value, str) and BLANK not in value
    return is_text and value.strip().lower() not in (*_NO_VALUE, "yes", "no", "true", "false")


def _is_amount(fields: _Fields, key: str) -> bool:
    value = _plain(fields, key)
    return type(value) in (int, float) or (isinstance(value, str) and value.replace(".", "", 1).isdigit())


def _timing(fields: _Fields) -> Timing | None:
    """Reads a record's dates. Returns None if one is unreadable, as the fact would then claim the wrong time."""
    try:
        return Timing(Effect.HOLDS, _moment(fields, _START_KEYS), _moment(fields, _END_KEYS))
    except BadInput:
        return None


def _moment(fields: _Fields, keys: tuple[str, ...]) -> Moment | None:
    return next((parse_moment(str(value)) for key in keys if (value := _plain(fields, key))), None)
