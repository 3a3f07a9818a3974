"""Parses a question into its type, its time, and the content words that a path from its topic must explain.

"Which city did Ana's boss live in?" has the type WHAT and the past tense. Its words, counted outward from the topic
Ana, are "boss", "live" and "city".
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import pairwise

from memory.common.terms import stem
from memory.engines.local.ask import question_words as lists
from memory.engines.local.ask.entity_linking import Mention, is_unspaced, proper_name_positions
from memory.engines.local.ask.question_words import DETERMINERS, POSSESSIVES, PREPOSITIONS, is_past, is_plural, root_of
from memory.engines.local.ask.relation_words import EVERYDAY_ROOTS, Phase
from memory.engines.local.ask.superlatives import Superlative, read_superlative
from memory.engines.local.ask.timing import Timing, read_timing
from memory.engines.local.ingest.lexicon.nouns import is_role
from memory.english.lexicon import Part, parts, singular
from memory.english.tokenizer import Token
from memory.english.words import BE, DO
from store.instants import Instant


class Asks(Enum):
    """The type of a question, which says what sort of answer it wants."""

    WHAT = auto()
    WHO = auto()
    WHERE = auto()
    WHEN = auto()
    HOW_MANY = auto()
    # Also "how did..." and hypothetical questions. Only a relation that gives a cause answers these.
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
_NO_VERB_AFTER = DETERMINERS | POSSESSIVES | PREPOSITIONS - {"to"}
_RELATIVES = "that", "where", "which", "whom"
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
    # It comes just before a name, and may only say what that is: "at CLUB X".
    before_name: bool = False
    # Two entities have it in common: "the same BOSS".
    shared: bool = False
    # The question is about a fact's start or end: "start WORKING".
    phase: Phase | None = None
    # A word of time modifies it: "former BOSS".
    timed: bool = False
    noun: bool = False
    verb: bool = False
    # It qualifies the next word: "FAVOURITE city".
    modifier: bool = False
    # It is capitalised, but was not linked as a name.
    proper: bool = False
    # It is the only content word of a question that asks who, what or whether.
    alone: bool = False

    @property
    def category(self) -> lists.Category | None:
        return lists.CATEGORY_OF_NOUN.get(stem(self.text))

    @property
    def is_someone(self) -> bool:
        return lists.is_agent_noun(self.text) or self.root in EVERYDAY_ROOTS

    @property
    def names_a_role(self) -> bool:
        return lists.is_agent_noun(self.text) or is_role(singular(self.text))

    @classmethod
    def noun_for(cls, text: str) -> "Word":
        return cls(text, root_of(text), 0, False, noun=True)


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
    superlative: Superlative | None
    # The keys of the group's relations.
    relations: Collection[str]

    @property
    def must_share(self) -> bool:
        return not self.plain_words.isdisjoint(lists.SHARING)

    @property
    def is_negative(self) -> bool:
        return not self.plain_words.isdisjoint(lists.NEGATIONS)

    @property
    def hints_at_sharing(self) -> bool:
        together = any(word.text.startswith("co-") or word.root != root_of(word.text) for word in self.words)
        return together or not self.plain_words.isdisjoint(lists.MAYBE_SHARING)


def parse_question(
    tokens: Sequence[Token], topic: Mention, others: Sequence[Mention], relations: Collection[str], now: Instant
) -> ParsedQuestion:
    named = {position for mention in (topic, *others) for position in mention.positions}
    keys = [_NAME if position in named else token.key for position, token in enumerate(tokens)]
    timing = read_timing(keys, now)
    superlative = read_superlative(["" if at in timing.positions else key for at, key in enumerate(keys)], relations)
    anchors = [(keys[other.first - 1] if other.first else "", other) for other in others]
    proper = proper_name_positions(tokens) - {0}
    # Sentences before the first name, such as a greeting, are not the question.
    opening = max((position + 1 for position in range(min(named)) if keys[position] in (".", "!", "?", ":")), default=0)
    skipped = {
        *range(opening),
        *timing.positions,
        *topic.positions[1:],
        *(at for at in range(len(keys)) if lists.frames(keys, at)),
    }
    skipped.update(at for at in (superlative.positions if superlative else ()) if keys[at] not in lists.STOP_WORDS)
    for position, (key, after) in enumerate(pairwise(keys)):
        # "How old" asks "what age".
        if key == "how" and after != "long" and lists.SCALES.get(after, ("",))[0]:
            keys[position : position + 2] = "what", lists.SCALES[after][0]
    kept = [(position, key) for position, key in enumerate(keys) if position not in skipped or position == topic.first]
    positions, keys = map(list, zip(*_segment_unspaced(list(_insert_comes(kept)), relations), strict=True))
    topic_at = positions.index(topic.first)
    if keys[1:2] == ["'s"] and keys[0] in _ASKED_BY:
        keys[1] = "is"
    words, asks = content_words(keys, topic_at), question_type(keys)
    alone = len(words) == 1 and asks in (Asks.WHO, Asks.WHAT, Asks.WHETHER)
    words = [replace(word, proper=positions[word.position] in proper, alone=alone) for word in words]
    before_topic = next((key for key in reversed(keys[:topic_at]) if key != "the"), "")
    if asks is Asks.WHETHER and "or" in keys:
        # "Is it red or blue?" asks which, and the options tell only what kind of thing the answer is.
        asks, anchors = Asks.WHAT, [anchor for anchor in anchors if anchor[1].first < topic.first]
    return ParsedQuestion(topic, anchors, words, asks, timing, frozenset(keys), before_topic, superlative, relations)


def _insert_comes(tokens: Sequence[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Reads "is from" as "comes from", so that it matches a relation of origin and not one of location."""
    keys = [key for _, key in tokens]
    for index, (position, key) in enumerate(tokens):
        stranded = not any(later == _NAME or later.isalnum() for later in keys[index + 1 :])
        has_verb = is_past(keys[index - 1]) or keys[index - 1].endswith("ing")
        if key == "from" and (keys[index - 1] in BE or (stranded and BE.intersection(keys[:4]) and not has_verb)):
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
        known = max((*parts, *filter(run.startswith, lists.CHINESE_STOP_WORDS)), key=len, default="")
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


def question_type(keys: Sequence[str]) -> Asks:
    if any(key in lists.SUPPOSING and after != "you" for key, after in pairwise(keys)):
        return Asks.WHY
    for position, key in enumerate(keys):
        if asks := _ASKED_BY.get(" ".join(keys[position : position + 2])) or _ASKED_BY.get(key):
            return asks
    polite = "you" in keys[:2]
    return Asks.WHETHER if (keys[0] in lists.AUXILIARIES and not polite) or "吗" in keys else Asks.WHAT


def _is_content(key: str) -> bool:
    return bool(key) and key[0].isalnum() and key not in lists.STOP_WORDS and key not in lists.CHINESE_STOP_WORDS


def content_words(keys: Sequence[str], topic_at: int) -> list[Word]:
    phasing = {
        at for at, (key, after) in enumerate(pairwise(keys)) if root_of(key) in _PHASES and after.endswith("ing")
    }
    has_do = not DO.isdisjoint(keys[:topic_at])
    # The last word of "What does X do?" is no auxiliary.
    content = [at for at, key in enumerate(keys) if _is_content(key) or (key == "do" and has_do and at > topic_at)]
    content = [at for at in content if at not in phasing and keys[at] not in lists.NEGATIONS]
    # After "does", the verb follows the name at once, or else ends "X's boss work", whatever it looks like.
    verbs = [
        at
        for at in content
        if at > topic_at and lists.may_be(keys[at], Part.VERB) and keys[at - 1] not in _NO_VERB_AFTER
    ]
    follows = topic_at + 1 in verbs and keys[topic_at - 1] != "the" and not is_past(keys[topic_at + 1])
    verb = verbs[0 if follows else -1] if verbs and has_do else None
    attached = _topic_phrase_positions(keys, topic_at, verb)
    words = [_analyse_word(keys, position, topic_at, position in attached, verb) for position in content]
    # In "the firm that X RUNS" the verb comes first, wherever the firm's own words stand.
    apposed = any(word.about_topic for word in words) and lists.SHARING.isdisjoint(keys)
    if apposed or (topic_at > 1 and keys[topic_at - 1] in _RELATIVES):
        attached += [word.position for word in words if word.verb and word.after_topic][:1]

    def outward(word: Word) -> tuple[int, int]:
        band = 3 if word.asked else 0 if word.position in attached else 2 if word.after_topic else 1
        return band, abs(word.position - topic_at)

    return [replace(word, rank=rank) for rank, word in enumerate(sorted(words, key=outward))]


def _topic_phrase_positions(keys: Sequence[str], topic_at: int, verb: int | None) -> list[int]:
    """Finds the words after the topic that make one noun phrase with it: "X's boss's wife", "the X founders"."""
    attached: list[int] = []
    for at, (before, key, after) in enumerate(zip(keys, keys[1:], [*keys[2:], "."], strict=False), 1):
        if at <= topic_at or key in POSSESSIVES | lists.ORDER_WORDS | lists.NOW_WORDS:
            continue
        if at == topic_at + 1:
            joins = lists.is_agent_noun(key) or (
                is_past(key) and _is_content(after) and keys[topic_at - 1] in PREPOSITIONS
            )
        else:
            is_verb = is_past(key) or is_unspaced(before or ".") or (is_plural(key) and BE.isdisjoint(keys[:topic_at]))
            joins = not is_verb if at - 1 in attached else bool(attached or POSSESSIVES.intersection(keys[topic_at:at]))
        if not (joins and _is_content(key)) or at == verb:
            break
        attached.append(at)
    return attached


def _analyse_word(keys: Sequence[str], at: int, topic_at: int, attached: bool, verb: int | None) -> Word:
    def key(offset: int) -> str:
        return keys[at + offset] if 0 <= at + offset < len(keys) else "."

    text, past, first, run = keys[at], is_past(keys[at]), not _is_content(key(-1)), keys[at:topic_at]
    # What opens its noun phrase, past any modifiers.
    opener = next(key(-back) for back in range(1, len(keys) + 2) if not _is_content(key(-back)))
    # In "what uses X" and "which team owns X" the word before the name is the verb.
    inflected = (is_plural(text) and lists.may_be(text, Part.VERB) and opener != "many") or (
        first and is_unspaced(text)
    )
    is_verb = past or at == verb or (inflected and (key(1) == _NAME if first else not is_past(key(-1))))
    is_head = first or (not is_plural(key(-1)) and (key(1) in lists.STOP_WORDS or is_plural(text)))
    of_kind = key(-1) == "of" and key(-3) in _WH_DETERMINERS
    # "Which CITY", "What type of FOOD does…", and "Is it RED or BLUE?".
    is_option = keys[0] in BE and "or" in (key(-1), key(1), key(-2) * (key(-1) in DETERMINERS))
    asked = is_option or (not is_verb and ((opener in _WH_DETERMINERS and is_head) or (of_kind and key(1) in DO)))
    attached &= not is_option
    # "the COMPANY X", and "the X TEAM".
    apposed = bool(run) and opener in ("the", "my", "our") and all(map(_is_content, run)) and not is_past(run[-1])
    apposed = apposed and not (run[-1].endswith("ing") or (len(run) + (not first) > 1 and is_plural(run[-1])))
    trailing = at == topic_at + 1 and key(-2) == "the" and stem(text) in lists.CATEGORY_OF_NOUN and not is_plural(text)
    by_agent = key(1) == "by" or key(-1) == "被"
    # "X 负责的 项目" is the PROJECT that X is in charge of.
    opens = (first and opener in DETERMINERS | lists.ORDER_WORDS) or (key(-1) == "的" and at == topic_at + 3)
    plural = is_plural(text) and key(-1) != "who" and key(1) not in PREPOSITIONS and not is_verb
    is_object = at - 1 == verb and lists.may_be(text, Part.NOUN)
    noun = attached or asked or opens or plural or is_object or key(1) == "of" or not lists.may_be(text, ~Part.NOUN)
    noun &= not (past or at == verb)
    modifier = _is_content(key(1)) and verb not in (at, at + 1) and not (is_past(key(1)) or is_plural(text))
    # In "X's SON allergic to", what follows is said of the son.
    may_end_phrase = key(2) in PREPOSITIONS or root_of(text) in EVERYDAY_ROOTS
    is_subject = key(-1) in POSSESSIVES and may_end_phrase and Part.ADJ in parts(key(1))
    noun, modifier = noun or is_subject, modifier and not is_subject
    clause = keys[topic_at * (keys[topic_at - 1] in _RELATIVES) : at]
    return Word(
        text=text,
        root=root_of(lists.COMPANIONS.get(singular(text).replace("-", "")) or text.removeprefix("co-")),
        position=at,
        after_topic=at > topic_at,
        inner_is_agent=(by_agent or apposed) if run else not (by_agent or asked or (attached and not past)),
        passive=past and at > topic_at and not (by_agent or attached or BE.isdisjoint(clause)),
        preposition=key(1) if key(1) in PREPOSITIONS else keys[0] if at == verb and keys[0] in PREPOSITIONS else "",
        asked=asked,
        relational=(attached and not past and not is_past(key(-1))) or (key(1) == "of" and noun) or is_subject,
        about_topic=apposed or trailing or (of_kind and key(1) in BE and key(2) == _NAME),
        before_name=key(1) == _NAME and not is_verb and (noun or opener in PREPOSITIONS - {"to"}),
        shared=opener in lists.SHARING and first and not past and opener != "together",
        phase=_PHASES.get(root_of(key(-1))) if text.endswith("ing") else None,
        timed=key(-1) in lists.ORDER_WORDS,
        noun=noun,
        verb=not noun and lists.may_be(text, Part.VERB) and not (modifier and opener in DETERMINERS | POSSESSIVES),
        modifier=modifier,
    )
