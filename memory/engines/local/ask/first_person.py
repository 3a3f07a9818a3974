"""Reads "I", "me" and "my" as the speaker. Asked by Ana, "Who is my boss?" becomes "Who is Ana's boss?"."""

from collections.abc import Collection, Sequence

from memory.common.names import fold
from memory.engines.local.ask.entity_linking import Mention, spans_by_spelling
from memory.english.tokenizer import Token, keys_of
from memory.english.words import QUESTION_WORDS
from memory.search.speaker import with_name
from store.records import Entity


def with_speaker_named(text: str, tokens: Sequence[Token], names: Collection[Mention], speaker: str) -> str:
    """Leaves a longer name as it is ("My Fair Lady"), and an "I" that only frames the question ("Can I see")."""
    keys = [token.key for token in tokens]
    opening = next((position for position, key in enumerate(keys) if key in QUESTION_WORDS or key == "if"), 0)
    # A question word that comes last, as in "I work where?", opens nothing.
    opening *= any(key.isalnum() for key in keys[opening + 1 :])
    kept = {position for name in names if len(name.positions) > 1 for position in name.positions}
    kept.update(position for position in range(opening) if keys[position] in ("i", "me"))
    parts: list[str] = []
    start = 0
    for token in (tokens[position] for position in sorted(kept)):
        parts += (with_name(text[start : token.start], speaker), text[token.start : token.end])
        start = token.end
    named = "".join((*parts, with_name(text[start:], speaker)))
    # After an e-mail address, "'s" would be read as two words.
    return named if keys_of(f"{speaker}'s")[-1] == "'s" else named.replace(f"{speaker}'s", f"{speaker}'")


def speaker_spans(text: str, tokens: Sequence[Token], speaker: str) -> list[range]:
    return spans_by_spelling(text, tokens).get(fold(speaker), [])


def with_speaker_linked(names: Sequence[Mention], spans: Sequence[range], entities: Sequence[Entity]) -> list[Mention]:
    """Makes the speaker a sure name however it is written, and never a part of someone else's."""
    own = [Mention(span.start, span.stop, tuple(entities), sure=True) for span in spans]
    others = [name for name in names if not any(map(name.overlaps, own))]
    return sorted((*own, *others), key=lambda mention: mention[:2])
