"""Rewrites a follow-up question so that it stands alone."""

from collections.abc import Sequence

from memory.engines.local.ask.linking import Mention, find_mentions
from memory.engines.local.ask.question_words import AUXILIARIES, GRAMMAR
from memory.engines.local.ask.timing import read_timing
from memory.english.tokenizer import Token, tokenize
from memory.loops.ask_run import AskRun, Turn

_PEOPLE = frozenset({"he", "she", "him", "her", "his"})
_OWNING = frozenset({"his", "its", "their"})
_PRONOUNS = _PEOPLE | _OWNING | {"it", "they", "them", "there"}
_ASKING_WHEN = ("when", "since when", "when was that", "how long", "for how long")
_TURNS_READ = 5
_TOKENS_READ = 60
_MOST_CANDIDATES = 3


async def standalone(run: AskRun) -> list[str]:
    """What the question may mean, likeliest first. Each earlier turn is read in the light of the one before it."""
    *earlier, last = (*run.question.history[-_TURNS_READ:], Turn(run.question.text, ""))
    before: Turn | None = None
    for turn in earlier:
        before = Turn((await _rewritten(run, turn.question, before))[0], turn.answer)
    return await _rewritten(run, last.question, before)


async def _rewritten(run: AskRun, text: str, before: Turn | None) -> list[str]:
    tokens = list(tokenize(text))[:_TOKENS_READ]
    if before is None:
        return [text]
    named = await _mentions(run, text)
    inside = {place for mention in named for place in mention.places}
    keys = ["" if place in inside else token.key for place, token in enumerate(tokens)]
    for place, key in enumerate(keys):
        following = keys[place + 1] if place + 1 < len(keys) else "?"
        if key in _PRONOUNS and not (key == "there" and {following, keys[place - 1]} & AUXILIARIES):
            owns = key in _OWNING or (key == "her" and following.isalpha() and following not in GRAMMAR)
            ending = "'s" * owns
            names = await _referents(run, key, before, named)
            return [_spliced(text, [tokens[place]], f"{'in ' * (key == 'there')}{name}{ending}") for name in names] or [
                text
            ]
    return [await _completed(run, text, tokens, keys, named, before) or text]


async def _referents(run: AskRun, pronoun: str, before: Turn, named: Sequence[Mention]) -> list[str]:
    asked = [mention.name for mention in await _mentions(run, before.question)]
    answered = await _answered(run, before)
    # After "Who is her boss?", "he" may be the boss. After "Where does she work?", it cannot be the company.
    of_a_person = any(token.key in ("who", "whom") for token in tokenize(before.question))
    names = [*answered, *asked] if of_a_person or pronoun not in _PEOPLE else asked
    return [name for name in names if name not in {mention.name for mention in named}][:_MOST_CANDIDATES]


async def _completed(
    run: AskRun, text: str, tokens: Sequence[Token], keys: Sequence[str], named: Sequence[Mention], before: Turn
) -> str | None:
    """Both "And in 2019?" and "What about Tam?" ask the last question again, with one thing changed."""
    timing = read_timing(keys, run.now)
    rest = [key for place, key in enumerate(keys) if key.isalnum() and place not in timing.places]
    if " ".join(rest).removeprefix("and ") in _ASKING_WHEN and not named and not timing.places:
        return await _asking_when(run, before)
    if not set(rest) <= {"and", "what", "how", "about", "now", "then", "before", "that", "previously"}:
        return None
    question = before.question
    if named and (old := await _mentions(run, question)):
        question = _spliced(question, list(tokenize(question))[old[0].first : old[0].stop], named[0].name)
    when = [tokens[place].text for place in timing.places] or [
        key for key in rest if key in ("now", "before", "previously")
    ]
    if when:
        earlier = list(tokenize(question))
        dated = [earlier[place] for place in read_timing([token.key for token in earlier], run.now).places]
        question = f"{(_spliced(question, dated, '') if dated else question).rstrip('? ')} {' '.join(when)}?"
    return question if named or when else None


async def _asking_when(run: AskRun, before: Turn) -> str | None:
    """The last question with its answer put in, since another fact of that relation has other dates."""
    opening, answered = list(tokenize(before.question))[:1], await _answered(run, before)
    if not (opening and opening[0].key in ("who", "where", "what") and answered):
        return None
    return f"{_spliced(before.question, opening, 'When').rstrip('? ')} ({answered[0]})?"


async def _answered(run: AskRun, turn: Turn) -> list[str]:
    """The first name, if any, that the answer has and its question does not."""
    asked = {mention.name for mention in await _mentions(run, turn.question)}
    return [mention.name for mention in await _mentions(run, turn.answer) if mention.name not in asked][:1]


async def _mentions(run: AskRun, text: str) -> list[Mention]:
    tokens = list(tokenize(text[: 20 * _TOKENS_READ]))[:_TOKENS_READ]
    found = [
        mention
        for group_id in run.groups
        for mention in await find_mentions(run.reader, group_id, text, tokens, lambda _: False)
    ]
    return sorted([mention for mention in found if mention.sure] or found, key=lambda mention: mention.first)


def _spliced(text: str, tokens: Sequence[Token], replacement: str) -> str:
    return f"{text[: tokens[0].start]}{replacement}{text[tokens[-1].end :]}"
