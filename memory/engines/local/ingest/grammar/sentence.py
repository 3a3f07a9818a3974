"""Prepares a sentence for the grammar: each name becomes one item, and dates and adverbs are lifted out.

"Ana Pike recently joined Acme in 2019." has the keys [NAME, "joined", NAME, END]. The adverb is attached to "joined"
and the date to END, since each goes with the item that follows it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from memory.engines.local.ingest.grammar.name_spans import NameFinder, NameSpan
from memory.engines.local.ingest.lexicon.name_parts import HONORIFICS, NAME_KINDS
from memory.engines.local.ingest.lexicon.relations import Kind
from memory.engines.local.ingest.mentions import Mentions, Referent
from memory.english.dates import MONTHS, WEEKDAYS, word_at
from memory.english.time_phrases import TimePhrase, read_later, read_time
from memory.english.tokenizer import Token
from memory.english.words import ADVERB_PHRASES, ADVERBS, words
from store.instants import Instant
from store.records import TextSpan

NAME = "<name>"
END = ""
_VAGUE_LENGTHS = words("a few several many some long while time days weeks months years ages decades")
_JUST_BEFORE_CHARS = 200
_IGNORED = frozenset('"*_`')


@dataclass(slots=True)
class Item:
    key: str
    text: str = ""
    referent: Referent | None = None
    quoted: bool = False
    # The regions that were written after a place's name.
    within: list[Referent] = field(default_factory=list)
    # The dates and adverbs that stood just before it.
    times: list[TimePhrase] = field(default_factory=list)
    adverbs: set[str] = field(default_factory=set)
    # Where in the passage it is, where its dates are, and where those and its adverbs are.
    span: TextSpan | None = None
    times_span: TextSpan | None = None
    lifted_span: TextSpan | None = None

    def as_end(self) -> "Item":
        """Returns an END that has this item's dates."""
        return Item(END, times=self.times, times_span=self.times_span, lifted_span=self.times_span)


class Sentence:
    """The items of a sentence. The last is END, and an index out of range also gives END."""

    def __init__(self, items: list[Item], passage: str, closer: str) -> None:
        self.items = items
        self.keys = [item.key for item in items]
        self.passage = passage
        # "?" for a question, "!" for an exclamation, and otherwise "".
        self.closer = closer

    def __getitem__(self, index: int) -> Item:
        return self.items[index] if 0 <= index < len(self.items) else Item(END)

    def key(self, index: int) -> str:
        return self.keys[index] if 0 <= index < len(self.keys) else END

    def find(self, key: str, start: int, stop: int) -> int | None:
        return next((at for at, found in enumerate(self.keys[start:stop], start) if found == key), None)

    def times(self, first: int, last: int) -> list[TimePhrase]:
        return [time for item in self.items[first : last + 1] for time in item.times]

    def adverbs(self, first: int, last: int) -> set[str]:
        return {adverb for item in self.items[first : last + 1] for adverb in item.adverbs}

    def truncated(self, stop: int, word: str) -> "Sentence":
        """Returns a copy with the first `stop` items, and then a word that the sentence leaves unsaid."""
        return Sentence([*self.items[:stop], *([Item(word)] if word else []), Item(END)], self.passage, self.closer)

    def with_word(self, index: int, word: str) -> "Sentence":
        return Sentence([*self.items[:index], Item(word), *self.items[index + 1 :]], self.passage, self.closer)

    def words(self, start: int, stop: int) -> str:
        return " ".join(item.text for item in self.items[start:stop])

    def written(self, span: TextSpan | None) -> str:
        return " ".join(self.passage[span[0] : span[1]].split()) if span else ""

    def before(self, index: int) -> str:
        """Returns the text just before the item, which may reach into earlier sentences."""
        start, _ = self[index].span or (0, 0)
        return self.passage[max(start - _JUST_BEFORE_CHARS, 0) : start]

    def span(self, start: int, stop: int) -> TextSpan | None:
        """Returns where the items are in the passage, without the dates and adverbs on either side."""
        return covering(*(item.span for item in self.items[start:stop]))


def covering(*spans: TextSpan | None) -> TextSpan | None:
    present = [span for span in spans if span]
    return (min(start for start, _ in present), max(end for _, end in present)) if present else None


def make_sentence(
    text: str, tokens: Sequence[Token], names: NameFinder, mentions: Mentions, now: Instant, quoted: bool
) -> Sentence:
    """Builds a sentence from its tokens. `quoted` says that it starts inside quotation marks."""
    keys = [token.key for token in tokens]
    items: list[Item] = []
    item = Item(END)
    index = 0
    while index < len(tokens):
        key, span, time = keys[index], names.at(index), read_time(keys, index, now) or read_later(keys, index, now)
        quoted ^= key == '"'
        stop, lifted = index + 1, (len(item.times), len(item.adverbs))
        if time and not _is_name(keys, index, time, span, names):
            item.times.append(time)
            stop = time.stop
        elif span:
            stop = span.stop
            item.key, item.text = NAME, text[tokens[index].start : tokens[stop - 1].end]
            item.referent = _resolve_name(mentions, " ".join(item.text.split()), span, word_at(keys, index - 1))
        elif phrase := ADVERB_PHRASES.get((key, word_at(keys, index + 1))):
            item.adverbs.add(phrase)
            stop += 1
        elif size := _vague_time(keys, index):
            stop = index + size
            item.adverbs.add("recently" if {"days", "weeks", "months"}.intersection(keys[index:stop]) else "ago")
        elif key in ADVERBS and not (key == "once" and not items):
            item.adverbs.add(key)
        elif not _is_dropped(keys, index, items, names):
            item.key, item.text = key, tokens[index].text
        here = tokens[index].start, tokens[min(stop, len(tokens)) - 1].end
        if len(item.times) > lifted[0]:
            item.times_span = covering(item.times_span, here)
        item.lifted_span = covering(item.lifted_span, item.times_span, here if len(item.adverbs) > lifted[1] else None)
        if item.key:
            item.quoted, item.span = quoted, here
            items.append(item)
            item = Item(END)
        index = stop
    return Sentence([*items, item], text, "?" if "?" in keys[-4:] else "!" if keys[-1] == "!" else "")


def _vague_time(keys: Sequence[str], index: int) -> int:
    """Returns the number of words in a phrase like "a few years ago" at `index`, or 0."""
    size = int(keys[index] == "not" and word_at(keys, index + 1) == "long" and word_at(keys, index + 2) == "ago")
    while size < 4 and word_at(keys, index + size) in _VAGUE_LENGTHS:
        size += 1
    return size + 1 if size and word_at(keys, index + size) in ("ago", "back") else 0


def _is_name(keys: Sequence[str], index: int, time: TimePhrase, span: NameSpan | None, names: NameFinder) -> bool:
    """Whether a seeming date is part of a name: true of "at May Industries", and false of "In May Dana left"."""
    last = time.stop - 1
    if index == 0 or last > index + 1 or not (keys[last] in MONTHS or keys[last] in WEEKDAYS):
        return False
    name = span if last == index else names.at(last)
    return name is not None and name.stop > time.stop and (keys[index] == "at" or keys[name.stop - 1] in NAME_KINDS)


def _is_dropped(keys: Sequence[str], index: int, items: list[Item], names: NameFinder) -> bool:
    key = keys[index]
    if key in HONORIFICS and key not in ("aunt", "uncle", "miss") and index + 1 < len(keys):
        return names.at(index + 1) is not None
    if key == "," and items and items[-1].key == ",":
        return True
    return key in _IGNORED or (key in ".!?" and not any(later[0].isalnum() for later in keys[index:]))


def _resolve_name(mentions: Mentions, name: str, span: NameSpan, before: str) -> Referent:
    referent = mentions.resolve_short_name(name, before) or mentions.resolve(name, span.sure)
    if before in HONORIFICS:
        referent.narrow(Kind.PERSON)
        referent.infer_gender(before)
    elif before in ("governor", "mayor", "president", "minister"):
        referent.suggest(Kind.PERSON)
    elif before in ("in", "at", "the", "near"):
        referent.suggest(~Kind.PERSON)
    return referent
