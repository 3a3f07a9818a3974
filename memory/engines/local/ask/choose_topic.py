"""Chooses which of a question's mentions are names, and which name its path starts from."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from memory.engines.local.ask.linking import Mention
from memory.engines.local.ask.question_words import DETERMINERS, GRAMMAR
from memory.english.tokenizer import Token

_MOST_TOPICS = 4
_WORD_WEIGHT = 0.3


class Casting(NamedTuple):
    topic: Mention
    others: Sequence[Mention]
    # What its readings earn for the words that it takes as names.
    weight: float


def castings(mentions: Sequence[Mention], tokens: Sequence[Token], is_ordinary: Callable[[str], bool]) -> list[Casting]:
    """The likeliest first."""

    def weight(mention: Mention) -> float:
        grammar = sum(tokens[place].key in GRAMMAR for place in mention.places)
        return _WORD_WEIGHT * (len(mention.places) - 0.8 * grammar - 0.7 * mention.partial)

    ordered = sorted(mentions, key=lambda mention: -weight(mention))
    sure = [mention for mention in ordered if mention.sure]
    # With no capitals to go by, a name is what the graph spells as one, and is no word of the question's own.
    likely = [
        mention
        for mention in ordered
        if not (mention.sure or mention.name.islower() or mention.name.isdigit())
        if any(tokens[place].key not in GRAMMAR and not is_ordinary(tokens[place].key) for place in mention.places)
    ]
    found = []
    for topic in (sure or ordered)[:_MOST_TOPICS]:
        others = _apart(topic, sure or likely)
        found.append(Casting(topic, others, sum(map(weight, (topic, *others)))))
        # "Which mystery books did Finch publish?" It wins only if the plain reading has no use for the word.
        if len(with_likely := _apart(topic, [*sure, *likely])) > len(others):
            found.append(Casting(topic, with_likely, found[-1].weight - _WORD_WEIGHT))
    return found


def with_every_name(
    casting: Casting,
    mentions: Sequence[Mention],
    tokens: Sequence[Token],
    is_ordinary: Callable[[str], bool],
    objects_only: bool,
) -> list[Mention]:
    """The others, with names in lower case too. "Is payments written in Rust?" is about that service and no other."""

    def is_object(mention: Mention) -> bool:
        ends = not any(token.key[0].isalnum() for token in tokens[mention.stop :])
        return ends and mention.first > casting.topic.stop and tokens[mention.first - 1].key not in DETERMINERS

    names = [
        mention
        for mention in mentions
        if not mention.partial and (not objects_only or is_object(mention))
        if any(tokens[place].key not in GRAMMAR and not is_ordinary(tokens[place].key) for place in mention.places)
    ]
    return _apart(casting.topic, [*casting.others, *names])


def _apart(topic: Mention, mentions: Sequence[Mention]) -> list[Mention]:
    kept: list[Mention] = []
    for mention in mentions:
        if not any(map(mention.overlaps, (topic, *kept))):
            kept.append(mention)
    return kept
