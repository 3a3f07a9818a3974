"""Parses a question into its type, its time, and the content words that a path from its topic must explain.

"Which city did Ana's boss live in?" has the type WHAT and the past tense. Its words, counted outward from the topic
Ana, are "boss", "live" and "city".
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import pairwise

from memory.common.terms import stem
from memory.engines.local.ask.entity_linking import Mention, is_unspaced, proper_name_positions
from memory.engines.local.ask.question_words import (
    AUXILIARIES,
    BE,
    CATEGORY_OF_NOUN,
    CHINESE_STOP_WORDS,
    COMPANIONS,
    DETERMINERS,
    DO,
    ENDED_WORDS,
    FIRST_WORDS,
    FRAMING,
    LAST_WORDS,
    MAYBE_SHARING,
    NOW_WORDS,
    POSSESSIVES,
    PREPOSITIONS,
    SHARING,
    STOP_WORDS,
    SUPPOSING,
    is_agent_noun,
    is_past,
    is_plural,
    root_of,
)
from memory.engines.local.ask.relation_words import Phase
from memory.engines.local.ask.timing import Timing, read_timing
from memory.english.tokenizer import Token
from store.instants import Instant


class Asks(Enum):
    """The type of a question, which says what sort of answer it wants."""

    WHAT = auto()
    WHO = auto()
    WHERE = auto()
    WHEN = auto()
    HOW_MANY = auto()
    # Also "how did..." and hypothetical questions. No path answers these.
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
# Replaces the key of each token of a name, so that names are not read as words.
_NAME = ""


@dataclass(frozen=True, slots=True)
class Word:
    """A content word that a path must explain. Its "inner entity" is the one on its side towards the topic.

    The comments below give examples, with the word itself in capitals.
    """

    text: str
    root: str
    position: int
    after_topic: bool
    # Counts outward from the topic, in the order that a path must take the words.
    rank: int = 0
    # The inner entity does it, or is it: "X manages", "managed by X", "X is the manager of".
    inner_is_agent: bool = False
    # "X was founded", with no "by".
    passive: bool = False
    preposition: str = ""
    # It names the kind of the answer: "which CITY".
    asked: bool = False
    # "X's BOSS", "the BOSS of X": it stands for a relation, and cannot be only a kind of thing.
    relational: bool = False
    # It describes the topic: "the COMPANY X".
    about_topic: bool = False
    # Two entities have it in common: "the same BOSS".
    shared: bool = False
    # The question is about a fact's start or end: "start WORKING".
    phase: Phase | None = None
    # A word of time modifies it: "former BOSS".
    timed: bool = False
    noun: bool = False
    # Another word follows it at once: "FAVOURITE city".
    modifier: bool = False
    # It is capitalised, but was not linked as a name.
    proper: bool = False


@dataclass(frozen=True, slots=True)
class ParsedQuestion:
    topic: Mention
    # The anchors are the other entities that the question names. Each comes with the word before it.
    anchors: Sequence[tuple[str, Mention]]
    words: Sequence[Word]
    asks: Asks
    timing: Timing
    # Every word of the question outside its names, stop words included.
    plain_words: frozenset[str]
    # The word before the topic, skipping "the".
    before_topic: str

    @property
    def must_share(self) -> bool:
        return not self.plain_words.isdisjoint(SHARING)

    @property
    def hints_at_sharing(self) -> bool:
        together = any(word.text.startswith("co-") or word.root != root_of(word.text) for word in self.words)
        return together or not self.plain_words.isdisjoint(MAYBE_SHARING)


def parse_question(
    tokens: Sequence[Token], topic: Mention, others: Sequence[Mention], relations: Collection[str], now: Instant
) -> ParsedQuestion:
    named = {position for mention in (topic, *others) for position in mention.positions}
    keys = [_NAME if position in named else token.key for position, token in enumerate(tokens)]
    timing = read_timing(keys, now)
    anchors = [(keys[other.first - 1] if other.first else "", other) for other in others]
    proper = proper_name_positions(tokens) - {0}
    # Sentences before the first name, such as a greeting, are not the question.
    opening = max((position + 1 for position in range(min(named)) if keys[position] in (".", "!", "?", ":")), default=0)
    skipped = {*range(opening), *timing.positions, *topic.positions[1:], *_framing_positions(keys, opening)} - {
        topic.first
    }
    kept = [(position, key) for position, key in enumerate(keys) if position not in skipped]
    positions, keys = map(list, zip(*_segment_unspaced(list(_insert_comes(kept)), relations), strict=True))
    topic_at = positions.index(topic.first)
    if keys[1:2] == ["'s"] and keys[0] in _ASKED_BY:
        keys[1] = "is"
    words = [replace(word, proper=positions[word.position] in proper) for word in _content_words(keys, topic_at)]
    before_topic = next((key for key in reversed(keys[:topic_at]) if key != "the"), "")
    return ParsedQuestion(topic, anchors, words, _question_type(keys), timing, frozenset(keys), before_topic)


def _framing_positions(keys: Sequence[str], opening: int) -> Iterator[int]:
    """Yields the positions of words that only frame the question, such as the "tell" of "tell me"."""
    for position, (before, key, after) in enumerate(zip(["", *keys], keys, [*keys[1:], ""], strict=False)):
        polite = position == opening or before in ("you", "i", "please", "to", "would")
        if key in FRAMING and (polite or after in ("of", "as", "me")):
            yield position


def _insert_comes(tokens: Sequence[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Reads "is from" as "comes from", so that it matches a relation of origin and not one of location."""
    keys = [key for _, key in tokens]
    for index, (position, key) in enumerate(tokens):
        stranded = not any(later == _NAME or later.isalnum() for later in keys[index + 1 :])
        has_verb = (
            index > 0 and _is_content(keys[index - 1]) and (is_past(keys[index - 1]) or keys[index - 1].endswith("ing"))
        )
        if key == "from" and not has_verb and (keys[index - 1] in BE or (stranded and BE.intersection(keys[:2]))):
            yield position, "comes"
        yield position, key


def _segment_unspaced(tokens: Sequence[tuple[int, str]], relations: Collection[str]) -> Iterator[tuple[int, str]]:
    """Joins the characters of an unspaced script into words, with the group's relation names as the dictionary."""
    index, unknown = 0, list[tuple[int, str]]()
    while index < len(tokens):
        run = ""
        while index + len(run) < len(tokens) and (key := tokens[index + len(run)][1]) and is_unspaced(key):
            run += key[0]
        parts = [run[:size] for size in range(2, len(run) + 1) if any(run[:size] in name for name in relations)]
        known = max((*parts, *filter(run.startswith, CHINESE_STOP_WORDS)), key=len, default="")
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


def _question_type(keys: Sequence[str]) -> Asks:
    if any(key in SUPPOSING and after != "you" for key, after in pairwise(keys)):
        return Asks.WHY
    for position, key in enumerate(keys):
        if asks := _ASKED_BY.get(" ".join(keys[position : position + 2])) or _ASKED_BY.get(key):
            return asks
    polite = "you" in keys[:2]
    return Asks.WHETHER if (keys[0] in AUXILIARIES and not polite) or "吗" in keys else Asks.WHAT


def _is_content(key: str) -> bool:
    return bool(key) and key[0].isalnum() and key not in STOP_WORDS and key not in CHINESE_STOP_WORDS


def _content_words(keys: Sequence[str], topic_at: int) -> list[Word]:
    phasing = {
        position
        for position, (key, after) in enumerate(pairwise(keys))
        if root_of(key) in _PHASES and after.endswith("ing")
    }
    content = [position for position, key in enumerate(keys) if _is_content(key) and position not in phasing]
    # In "Where does X's boss work?" the last word is the verb, whatever it looks like.
    verb = content[-1] if content and content[-1] > topic_at and not DO.isdisjoint(keys[:topic_at]) else None
    attached = _topic_phrase_positions(keys, topic_at, verb)
    words = [_analyse_word(keys, position, topic_at, position in attached, position == verb) for position in content]

    def outward(word: Word) -> tuple[int, int]:
        band = 3 if word.asked else 0 if word.position in attached else 1 if word.position < topic_at else 2
        return band, abs(word.position - topic_at)

    return [replace(word, rank=rank) for rank, word in enumerate(sorted(words, key=outward))]


def _topic_phrase_positions(keys: Sequence[str], topic_at: int, verb: int | None) -> list[int]:
    """Finds the words after the topic that make one noun phrase with it: "X's boss's wife", "the X founders"."""
    attached: list[int] = []
    for position in range(topic_at + 1, len(keys)):
        key, before, after = keys[position], keys[position - 1], keys[position + 1 : position + 2]
        if key in POSSESSIVES or key in ENDED_WORDS | FIRST_WORDS | LAST_WORDS | NOW_WORDS:
            continue
        if not _is_content(key) or position == verb:
            break
        if position == topic_at + 1:
            if not (
                is_agent_noun(key) or (is_past(key) and any(map(_is_content, after)) and keys[topic_at - 1] == "of")
            ):
                break
        elif not (attached or POSSESSIVES.intersection(keys[topic_at:position])) or (
            position - 1 in attached
            and (is_past(key) or is_unspaced(before) or (is_plural(key) and BE.isdisjoint(keys[:topic_at])))
        ):
            break
        attached.append(position)
    return attached


def _analyse_word(keys: Sequence[str], position: int, topic_at: int, attached: bool, is_verb: bool) -> Word:
    def key(offset: int) -> str:
        return keys[position + offset] if 0 <= position + offset < len(keys) else "."

    text, past = keys[position], is_past(keys[position])
    # What opens its noun phrase, past any modifiers.
    opener = next(key(-back) for back in range(1, len(keys) + 2) if not _is_content(key(-back)))
    first = not _is_content(key(-1))
    # In "what uses X" and "which team owns X" the word before the name is the verb.
    inflected = is_plural(text) or (first and is_unspaced(text))
    finite = inflected and (key(1) == _NAME if first else not is_past(key(-1)))
    asked = opener in _WH_DETERMINERS and not (past or finite or is_verb) and (first or key(1) in AUXILIARIES)
    apposed = position == topic_at - 1 and opener in ("the", "my", "our") and first and not past
    # "the X TEAM"
    trailing = position == topic_at + 1 and key(-2) == "the" and stem(text) in CATEGORY_OF_NOUN and not is_plural(text)
    by_agent = key(1) == "by" or key(-1) == "被"
    inner_is_agent = (
        (by_agent or apposed) if position < topic_at else not (by_agent or asked or (attached and not past))
    )
    # The managers of X manage it, but its dependencies are what it depends on.
    inner_is_agent ^= text.removesuffix("s").endswith(("ency", "encie", "requirement"))
    # "X 负责的 项目" is the PROJECT that X is in charge of.
    clause_head = key(-1) == "的" and position == topic_at + 3
    noun = not (past or is_verb) and (
        attached or asked or clause_head or (first and opener in DETERMINERS) or key(1) == "of"
    )
    companion = COMPANIONS.get(text.removesuffix("s").replace("-", ""))
    return Word(
        text=text,
        root=root_of(companion or text.removeprefix("co-")),
        position=position,
        after_topic=position > topic_at,
        inner_is_agent=inner_is_agent,
        passive=past and position > topic_at and not (by_agent or attached) and not BE.isdisjoint(keys[:position]),
        preposition=key(1) if key(1) in PREPOSITIONS else keys[0] if is_verb and keys[0] in PREPOSITIONS else "",
        asked=asked,
        relational=(attached and not past and not is_past(key(-1))) or (key(1) == "of" and not apposed),
        about_topic=apposed or trailing or (key(-1) == "of" and key(-3) in _WH_DETERMINERS and key(2) == _NAME),
        shared=opener in SHARING and first and not past and opener != "together",
        phase=_PHASES.get(root_of(key(-1))) if text.endswith("ing") else None,
        timed=key(-1) in ENDED_WORDS | FIRST_WORDS | LAST_WORDS,
        noun=noun or (is_plural(text) and key(-1) != "who" and not finite),
        modifier=_is_content(key(1)),
    )
