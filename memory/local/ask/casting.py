"""Chooses which of a question's mentions are names, and which name its path starts from."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from memory.local.ask.english import GRAMMAR
from memory.local.ask.linking import Mention
from memory.local.ingest.tokens import Token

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


def _apart(topic: Mention, mentions: Sequence[Mention]) -> list[Mention]:
    kept: list[Mention] = []
    for mention in mentions:
        if not any(map(mention.overlaps, (topic, *kept))):
            kept.append(mention)
    return kept
