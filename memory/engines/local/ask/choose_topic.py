"""Chooses which of a question's mentions are names, and which is the topic, where its path starts."""

from collections.abc import Callable, Iterator, Sequence

from memory.engines.local.ask.entity_linking import Mention
from memory.engines.local.ask.question_words import STOP_WORDS

_MOST_TOPICS = 4
_WORD_WEIGHT = 0.3


def topic_choices(
    mentions: Sequence[Mention], keys: Sequence[str], is_ordinary: Callable[[str], bool]
) -> Iterator[tuple[Mention, list[Mention], float]]:
    """Yields each way to pick a topic and the other names, with a score for the words that it explains as names."""

    def weight(*named: Mention) -> float:
        words = sum(0.2 if keys[position] in STOP_WORDS else 1 for one in named for position in one.positions)
        return _WORD_WEIGHT * (words - 0.7 * sum(one.partial for one in named))

    def is_possible(mention: Mention) -> bool:
        unusual = any(keys[at] not in STOP_WORDS and not is_ordinary(keys[at]) for at in mention.positions)
        # Straight after a name comes a verb.
        return mention.is_value or (unusual and not any(name.stop == mention.first for name in sure))

    ordered = sorted(mentions, key=weight, reverse=True)
    sure = [mention for mention in ordered if mention.sure]
    possible = [mention for mention in ordered if not mention.sure and is_possible(mention)]
    # A mention in lower case is a likely name if it is a value or is stored with a capital.
    likely = [one for one in possible if one.is_value or not (one.name.islower() or one.name.isdigit())]
    for topic in (sure or ordered)[:_MOST_TOPICS]:
        others = _without_overlaps(topic, sure or likely)
        yield topic, others, weight(topic, *others)
        # "Which mystery books did Finch publish?" This choice wins only if no other one explains "mystery".
        if len(more := _without_overlaps(topic, [*others, *possible])) > len(others):
            yield topic, more, weight(topic, *others) - _WORD_WEIGHT
    # "Who at Corvid is allergic to peanuts?" starts from the value, though only Corvid is written as a name.
    for value in [mention for mention in likely if sure and mention.is_value][:_MOST_TOPICS]:
        others = _without_overlaps(value, sure)
        yield value, others, weight(*others)


def _without_overlaps(topic: Mention, mentions: Sequence[Mention]) -> list[Mention]:
    kept: list[Mention] = []
    for mention in mentions:
        if not any(map(mention.overlaps, (topic, *kept))):
            kept.append(mention)
    return kept
