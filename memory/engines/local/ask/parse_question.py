"""Takes a question apart around the entity that it is about."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import pairwise

from memory.common.terms import stem
from memory.engines.local.ask import question_words as en
from memory.engines.local.ask.linking import Mention, is_unspaced, proper_places
from memory.engines.local.ask.relation_words import Phase
from memory.engines.local.ask.timing import Timing, read_timing
from memory.english.tokenizer import Token
from store.instants import Instant


class Asks(Enum):
    WHAT = auto()
    WHO = auto()
    WHERE = auto()
    WHEN = auto()
    HOW_MANY = auto()
    # Or "how" of manner, or what should or might be. No path answers these.
    WHY = auto()
    WHETHER = auto()


_ASKED_BY = {
    opening: asks
    for asks, openings in {
        Asks.WHEN: "when, what year, which year, what date, what month, which month, how long, 什么时候, 哪一年",
        Asks.HOW_MANY: "how many, 多少",
        Asks.WHO: "who, whom, whose, 谁",
        Asks.WHERE: "where, 哪里, 哪儿",
        Asks.WHY: "why, how did, how does, how do, how was, how is, 为什么",
        Asks.WHAT: "what, which, how",
    }.items()
    for opening in openings.split(", ")
}
_WH_DETERMINERS = frozenset({"which", "what", "many", "哪些", "哪个", "什么"})
_PHASES = {"start": Phase.BEGINS, "begin": Phase.BEGINS, "stop": Phase.ENDS, "quit": Phase.ENDS}
# Stands for each token of a name.
_NAME = ""


@dataclass(frozen=True, slots=True)
class Word:
    """A word that must be accounted for. "The inner entity" is the one on its side towards the topic."""

    text: str
    root: str
    place: int
    after_topic: bool
    # Counts outward from the topic, in the order that a path must take the words.
    rank: int = 0
    # The inner entity does it, or is it: "X manages", "managed by X", "X is the manager of".
    inner_is_agent: bool = False
    # "X was founded", with no "by".
    passive: bool = False
    preposition: str = ""
    # "which CITY"
    asked: bool = False
    # "X's BOSS", "the BOSS of X": it stands for a relation, and cannot be only a kind of thing.
    relational: bool = False
    # "the COMPANY X"
    about_topic: bool = False
    # "the same BOSS"
    shared: bool = False
    # "start WORKING"
    phase: Phase | None = None
    # "FORMER boss"
    timed: bool = False
    noun: bool = False
    # Another word follows it at once: "FAVOURITE city".
    modifier: bool = False
    # Capitalised, and yet no known name.
    proper: bool = False


@dataclass(frozen=True, slots=True)
class Phrasing:
    topic: Mention
    # The other entities that it names, each with the word before it.
    anchors: Sequence[tuple[str, Mention]]
    words: Sequence[Word]
    asks: Asks
    timing: Timing
    # Every word of the question outside its names.
    said: frozenset[str]
    before_topic: str

    @property
    def must_share(self) -> bool:
        return not self.said.isdisjoint(en.SHARING)

    @property
    def hints_at_sharing(self) -> bool:
        together = any(word.text.startswith("co-") or word.root != en.root(word.text) for word in self.words)
        return together or not self.said.isdisjoint(en.MAYBE_SHARING)


def read_phrasing(
    tokens: Sequence[Token], topic: Mention, others: Sequence[Mention], relations: Collection[str], now: Instant
) -> Phrasing:
    named = {place for mention in (topic, *others) for place in mention.places}
    keys = [_NAME if place in named else token.key for place, token in enumerate(tokens)]
    timing = read_timing(keys, now)
    anchors = [(keys[other.first - 1] if other.first else "", other) for other in others]
    proper = proper_places(tokens) - {0}
    # Sentences before the first name, such as a greeting, are not the question.
    opening = max((place + 1 for place in range(min(named)) if keys[place] in (".", "!", "?", ":")), default=0)
    skipped = {*range(opening), *timing.places, *topic.places[1:], *_framing(keys, opening)} - {topic.first}
    kept = [(place, key) for place, key in enumerate(keys) if place not in skipped]
    places, keys = map(list, zip(*_joined(list(_with_origin(kept)), relations), strict=True))
    at = places.index(topic.first)
    if keys[1:2] == ["'s"] and keys[0] in _ASKED_BY:
        keys[1] = "is"
    words = [replace(word, proper=places[word.place] in proper) for word in _words(keys, at)]
    before_topic = next((key for key in reversed(keys[:at]) if key != "the"), "")
    return Phrasing(topic, anchors, words, _asks(keys), timing, frozenset(keys), before_topic)


def _framing(keys: Sequence[str], opening: int) -> Iterator[int]:
    for place, (before, key, after) in enumerate(zip(["", *keys], keys, [*keys[1:], ""], strict=False)):
        polite = place == opening or before in ("you", "i", "please", "to", "would")
        if key in en.FRAMING and (polite or after in ("of", "as", "me")):
            yield place


def _with_origin(tokens: Sequence[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """To "be from" a place is to come from it, which is not to be in it."""
    keys = [key for _, key in tokens]
    for index, (place, key) in enumerate(tokens):
        stranded = not any(later == _NAME or later.isalnum() for later in keys[index + 1 :])
        has_verb = (
            index > 0
            and _is_content(keys[index - 1])
            and (en.is_past(keys[index - 1]) or keys[index - 1].endswith("ing"))
        )
        if key == "from" and not has_verb and (keys[index - 1] in en.BE or (stranded and en.BE.intersection(keys[:2]))):
            yield place, "comes"
        yield place, key


def _joined(tokens: Sequence[tuple[int, str]], relations: Collection[str]) -> Iterator[tuple[int, str]]:
    """Makes words of the characters of a script that has no spaces, with the group's relations as its dictionary."""
    index, unknown = 0, list[tuple[int, str]]()
    while index < len(tokens):
        run = ""
        while index + len(run) < len(tokens) and (key := tokens[index + len(run)][1]) and is_unspaced(key):
            run += key[0]
        parts = [run[:size] for size in range(2, len(run) + 1) if any(run[:size] in name for name in relations)]
        known = max((*parts, *filter(run.startswith, en.UNSPACED_GRAMMAR)), key=len, default="")
        if run and not known:
            unknown.append(tokens[index])
        else:
            if unknown:
                yield unknown[0][0], "".join(key for _, key in unknown)
                unknown = []
            yield tokens[index][0], known or tokens[index][1]
        index += len(known) or 1
    if unknown:
        yield unknown[0][0], "".join(key for _, key in unknown)


def _asks(keys: Sequence[str]) -> Asks:
    if any(key in en.SUPPOSING and after != "you" for key, after in pairwise(keys)):
        return Asks.WHY
    for place, key in enumerate(keys):
        if asks := _ASKED_BY.get(" ".join(keys[place : place + 2])) or _ASKED_BY.get(key):
            return asks
    polite = "you" in keys[:2]
    return Asks.WHETHER if (keys[0] in en.AUXILIARIES and not polite) or "吗" in keys else Asks.WHAT


def _is_content(key: str) -> bool:
    return bool(key) and key[0].isalnum() and key not in en.GRAMMAR and key not in en.UNSPACED_GRAMMAR


def _words(keys: Sequence[str], at: int) -> list[Word]:
    phasing = {
        place for place, (key, after) in enumerate(pairwise(keys)) if en.root(key) in _PHASES and after.endswith("ing")
    }
    content = [place for place, key in enumerate(keys) if _is_content(key) and place not in phasing]
    # In "Where does X's boss work?" the last word is the verb, whatever it looks like.
    verb = content[-1] if content and content[-1] > at and not en.DO.isdisjoint(keys[:at]) else None
    attached = _attached(keys, at, verb)
    words = [_word(keys, place, at, place in attached, place == verb) for place in content]

    def outward(word: Word) -> tuple[int, int]:
        band = 3 if word.asked else 0 if word.place in attached else 1 if word.place < at else 2
        return band, abs(word.place - at)

    return [replace(word, rank=rank) for rank, word in enumerate(sorted(words, key=outward))]


def _attached(keys: Sequence[str], at: int, verb: int | None) -> list[int]:
    """The words after the topic that make one noun phrase with it: "X's boss's wife", "the X founders"."""
    attached: list[int] = []
    for place in range(at + 1, len(keys)):
        key, before, after = keys[place], keys[place - 1], keys[place + 1 : place + 2]
        if key in en.POSSESSIVES or key in en.ENDED_WORDS | en.FIRST_WORDS | en.LAST_WORDS | en.NOW_WORDS:
            continue
        if not _is_content(key) or place == verb:
            break
        if place == at + 1:
            if not (en.is_doer(key) or (en.is_past(key) and any(map(_is_content, after)) and keys[at - 1] == "of")):
                break
        elif not (attached or en.POSSESSIVES.intersection(keys[at:place])) or (
            place - 1 in attached
            and (en.is_past(key) or is_unspaced(before) or (en.is_plural(key) and en.BE.isdisjoint(keys[:at])))
        ):
            break
        attached.append(place)
    return attached


def _word(keys: Sequence[str], place: int, at: int, attached: bool, is_verb: bool) -> Word:
    def key(offset: int) -> str:
        return keys[place + offset] if 0 <= place + offset < len(keys) else "."

    text, past = keys[place], en.is_past(keys[place])
    # What opens its noun phrase, past any modifiers.
    opener = next(key(-back) for back in range(1, len(keys) + 2) if not _is_content(key(-back)))
    first = not _is_content(key(-1))
    # In "what uses X" and "which team owns X" the word before the name is the verb.
    inflected = en.is_plural(text) or (first and is_unspaced(text))
    finite = inflected and (key(1) == _NAME if first else not en.is_past(key(-1)))
    asked = opener in _WH_DETERMINERS and not (past or finite or is_verb) and (first or key(1) in en.AUXILIARIES)
    apposed = place == at - 1 and opener in ("the", "my", "our") and first and not past
    # "the X TEAM"
    trailing = place == at + 1 and key(-2) == "the" and stem(text) in en.SORT_OF_NOUN and not en.is_plural(text)
    by_agent = key(1) == "by" or key(-1) == "被"
    inner_is_agent = (by_agent or apposed) if place < at else not (by_agent or asked or (attached and not past))
    # The managers of X manage it, but its dependencies are what it depends on.
    inner_is_agent ^= text.removesuffix("s").endswith(("ency", "encie", "requirement"))
    # "X 负责的 项目" is the PROJECT that X is in charge of.
    clause_head = key(-1) == "的" and place == at + 3
    noun = not (past or is_verb) and (
        attached or asked or clause_head or (first and opener in en.DETERMINERS) or key(1) == "of"
    )
    companion = en.COMPANIONS.get(text.removesuffix("s").replace("-", ""))
    return Word(
        text=text,
        root=en.root(companion or text.removeprefix("co-")),
        place=place,
        after_topic=place > at,
        inner_is_agent=inner_is_agent,
        passive=past and place > at and not (by_agent or attached) and not en.BE.isdisjoint(keys[:place]),
        preposition=key(1) if key(1) in en.PREPOSITIONS else keys[0] if is_verb and keys[0] in en.PREPOSITIONS else "",
        asked=asked,
        relational=(attached and not past and not en.is_past(key(-1))) or (key(1) == "of" and not apposed),
        about_topic=apposed or trailing or (key(-1) == "of" and key(-3) in _WH_DETERMINERS and key(2) == _NAME),
        shared=opener in en.SHARING and first and not past and opener != "together",
        phase=_PHASES.get(en.root(key(-1))) if text.endswith("ing") else None,
        timed=key(-1) in en.ENDED_WORDS | en.FIRST_WORDS | en.LAST_WORDS,
        noun=noun or (en.is_plural(text) and key(-1) != "who" and not finite),
        modifier=_is_content(key(1)),
    )
