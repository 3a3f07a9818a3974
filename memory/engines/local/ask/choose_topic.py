"""Chooses which of a question's mentions are names, and which is the topic, where its path starts."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from memory.engines.local.ask.entity_linking import Mention
from memory.engines.local.ask.question_words import DETERMINERS, STOP_WORDS
from memory.english.tokenizer import Token

_MOST_TOPICS = 4
_WORD_WEIGHT = 0.3


class TopicChoice(NamedTuple):
    topic: Mention
    others: Sequence[Mention]
    # Added to the score of its candidate paths, for the words that it explains as names.
    weight: float


def topic_choices(
    mentions: Sequence[Mention], tokens: Sequence[Token], is_ordinary: Callable[[str], bool]
) -> list[TopicChoice]:
    """Returns the ways to pick a topic and the other names, likeliest first."""

    def weight(mention: Mention) -> float:
        grammar = sum(tokens[position].key in STOP_WORDS for position in mention.positions)
        return _WORD_WEIGHT * (len(mention.positions) - 0.8 * grammar - 0.7 * mention.partial)

    ordered = sorted(mentions, key=lambda mention: -weight(mention))
    sure = [mention for mention in ordered if mention.sure]
    # A mention in lower case is a likely name if it is no ordinary word, and is a value or stored with a capital.
    likely = [
        mention
        for mention in ordered
        if not mention.sure and (mention.is_value or not (mention.name.islower() or mention.name.isdigit()))
        if any(
            tokens[position].key not in STOP_WORDS and not is_ordinary(tokens[position].key)
            for position in mention.positions
        )
    ]
    found = []
    for topic in (sure or ordered)[:_MOST_TOPICS]:
        others = _without_overlaps(topic, sure or likely)
        found.append(TopicChoice(topic, others, sum(map(weight, (topic, *others)))))
        # "Which mystery books did Finch publish?" This choice wins only if no other one explains "mystery".
        if len(with_likely := _without_overlaps(topic, [*sure, *likely])) > len(others):
            found.append(TopicChoice(topic, with_likely, found[-1].weight - _WORD_WEIGHT))
    # "Who at Corvid is allergic to peanuts?" starts from the value, though only Corvid is written as a name.
    for value in [mention for mention in likely if sure and mention.is_value][:_MOST_TOPICS]:
        others = _without_overlaps(value, sure)
        found.append(TopicChoice(value, others, sum(map(weight, others))))
    return found


def all_other_names(
    choice: TopicChoice,
    mentions: Sequence[Mention],
    tokens: Sequence[Token],
    is_ordinary: Callable[[str], bool],
    objects_only: bool,
) -> list[Mention]:
    """Returns the choice's other names, with those that the question writes in lower case added.

    A yes/no question needs them all: "Is payments written in Rust?" is about that service and no other.
    """

    def is_object(mention: Mention) -> bool:
        ends = not any(token.key[0].isalnum() for token in tokens[mention.stop :])
        return ends and mention.first > choice.topic.stop and tokens[mention.first - 1].key not in DETERMINERS

    names = [
        mention
        for mention in mentions
        if not mention.partial and (not objects_only or is_object(mention))
        if any(
            tokens[position].key not in STOP_WORDS and not is_ordinary(tokens[position].key)
            for position in mention.positions
        )
    ]
    return _without_overlaps(choice.topic, [*choice.others, *names])


def _without_overlaps(topic: Mention, mentions: Sequence[Mention]) -> list[Mention]:
    kept: list[Mention] = []
    for mention in mentions:
        if not any(map(mention.overlaps, (topic, *kept))):
            kept.append(mention)
    return kept
