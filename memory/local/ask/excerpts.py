"""The last resort: quotes the facts and episodes that say, in their own words, what a question asks about."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

from memory.local.ask import english as en
from memory.local.ask.following import present_of
from memory.local.ask.linking import proper_places
from memory.local.ask.replies import day, told
from memory.local.ask.timing import Tense, read_timing
from memory.local.ingest.tokens import Token, sentences, tokenize
from memory.loops.ask_run import AskRun, Conclusion
from memory.loops.findings import Findings, clipped
from memory.loops.tools.searching import Search
from memory.terms import query_terms, terms
from store.records import Episode

_MOST_QUOTED = 3
_QUOTE_CHARS = 400


@dataclass(frozen=True, slots=True)
class _Wanted:
    """Search always finds something nearest. Only what has the question's own words is quoted."""

    # The roots of the names in the question, and of its other telling words.
    names: set[str]
    words: set[str]

    def is_met(self, text: str, context: str = "") -> bool:
        if not self.names <= _roots(f"{context} {text}"):
            return False
        matched = len(self.words & _roots(text))
        if not self.words:
            return bool(self.names)
        return 2 * matched > len(self.words) or (matched > 1 and 2 * matched == len(self.words))


async def quoted_answer(run: AskRun, question: str, linked: Collection[range]) -> Conclusion | None:
    """`linked` are the tokens of each name that was found in the graph."""
    tokens, now = list(tokenize(question)), present_of(run)
    timing = read_timing([token.key for token in tokens], now)
    wanted = _wanted(tokens, linked, timing.places)
    looks_back = run.when is None and timing.tense is not Tense.PRESENT
    found = await run.call(Search(query=question, time="all" if looks_back else ""))
    window = timing.window
    # A fact that came from an episode is quoted through that episode.
    facts = [
        fact
        for fact in found.facts
        if fact.worded and fact.holds and not fact.episode_uuids and wanted.is_met(fact.sentence)
        if window is None or (fact.start < window.end and fact.end > window.start)
    ][:_MOST_QUOTED]
    episodes = await asyncio.to_thread(_telling_episodes, found, wanted)
    if not (facts or episodes):
        return None
    quotes = [
        f"On {day(episode.valid_at)}: “{clipped(_excerpt(found, episode), _QUOTE_CHARS, one_line=True)}”"
        for episode in episodes
    ]
    return Conclusion(
        " ".join(filter(None, ("The closest that is recorded:", told(run, facts), *quotes))),
        facts=[fact.fact_uuid for fact in facts],
        episodes=[episode.uuid for episode in episodes],
    )


def _wanted(tokens: Sequence[Token], linked: Collection[range], dated: range) -> _Wanted:
    known = {place for places in linked for place in places}
    unknown = proper_places(tokens) - {0, *known, *dated}
    # Of a known name the first word will do, as in a chat. Of an unknown one every word counts.
    names = {root for place in (*(places[0] for places in linked), *unknown) for root in _roots(tokens[place].text)}
    plain = (
        token.text
        for place, token in enumerate(tokens)
        if place not in {*known, *unknown, *dated} and token.key not in en.GRAMMAR
        if token.key not in en.FRAMING or (place and tokens[place - 1].key != "you" and token.key in ("like", "know"))
    )
    rest = "".join(f" {text} " if text.isascii() or len(text) > 1 else text for text in plain)
    words = set(map(en.root, query_terms(rest)))
    return _Wanted(names, words - en.LIGHT_ROOTS or words)


def _telling_episodes(found: Findings, wanted: _Wanted) -> list[Episode]:
    by_arrival = {(episode.group_id, episode.arrival): episode for episode in found.episodes}
    chosen: dict[str, Episode] = {}
    for episode in found.episodes:
        excerpt = _excerpt(found, episode)
        telling = [part for part in _passages(excerpt) if wanted.is_met(part, f"{episode.speaker or ''} {excerpt}")]
        # A turn that only asks the same thing is worth the reply that it got.
        asks = all(part.endswith("?") for part in telling)
        quoted = by_arrival.get((episode.group_id, episode.arrival + 1)) if asks else episode
        if telling and quoted and (not asks or (episode.saga_uuid and quoted.saga_uuid == episode.saga_uuid)):
            chosen[quoted.uuid] = quoted
    return list(chosen.values())[:_MOST_QUOTED]


def _excerpt(found: Findings, episode: Episode) -> str:
    return found.excerpts.get(episode.uuid, episode.content)


def _roots(text: str) -> set[str]:
    return set(map(en.root, terms(text)))


def _passages(text: str) -> Sequence[str]:
    """Each sentence, and then each with the next."""
    spans = [(sentence[0].start, sentence[-1].end) for sentence in sentences(text)]
    pairs = [(first[0], second[1]) for first, second in pairwise(spans)]
    return [text[start:end] for start, end in (*spans, *pairs)]
