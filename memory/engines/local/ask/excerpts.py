"""The last resort: quotes the facts and episodes that say, in their own words, what a question asks about."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

from memory.common.terms import query_terms, terms
from memory.engines.local.ask import question_words as en
from memory.engines.local.ask.following import present_of
from memory.engines.local.ask.linking import proper_places
from memory.engines.local.ask.replies import day, told
from memory.engines.local.ask.timing import Tense, read_timing
from memory.english.given_names import GIVEN_NAMES
from memory.english.tokenizer import Token, keys_of, sentences, tokenize
from memory.english.words import COMMON, PRONOUNS
from memory.loops.ask_run import AskRun, Conclusion
from memory.loops.findings import Findings, clipped
from memory.loops.tools.searching import Search
from store.records import Episode

_MOST_QUOTED = 3
_QUOTE_CHARS = 400


@dataclass(frozen=True, slots=True)
class _Wanted:
    """Search always finds something nearest. Only what has the question's own words is quoted."""

    # The roots of the names in the question, and of its other telling words.
    names: set[str]
    words: set[str]
    # Those of each unknown person's name, which two other people's names must not make up between them.
    full_names: Sequence[tuple[str, str]]
    is_personal: bool

    def is_of_another(self, sentence: str) -> bool:
        """Whether it starts with the name of a person whom the question is not about, and speaks only of them."""
        tokens = list(tokenize(sentence))
        if len(tokens) < 2 or not (self.names or self.is_personal) or self.names & _roots(sentence):
            return False
        first, second = tokens[:2]
        named = first.key in GIVEN_NAMES or (second.capitalised and second.key != "i")
        spoken_to = second.key in (",", "!") or any(token.key in PRONOUNS for token in tokens)
        return first.capitalised and named and first.key not in COMMON and not spoken_to

    def is_met(self, text: str, context: str = "") -> bool:
        whole = f"{context} {text}"
        if not self.names <= _roots(whole):
            return False
        if not all(name in pairwise(map(en.root, terms(whole))) for name in self.full_names):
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
    quotes = [_quote(found, episode) for episode in episodes]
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
    full_names = [
        (roots[0], roots[1])
        for place in unknown
        if tokens[place].key in GIVEN_NAMES and place + 1 in unknown
        if len(roots := tuple(map(en.root, terms(f"{tokens[place].text} {tokens[place + 1].text}")))) == 2
    ]
    is_personal = any(token.key in ("i", "my") for token in tokens)
    return _Wanted(names, words - en.LIGHT_ROOTS or words, full_names, is_personal)


def _telling_episodes(found: Findings, wanted: _Wanted) -> list[Episode]:
    by_arrival = {(episode.group_id, episode.arrival): episode for episode in found.episodes}
    chosen: dict[str, Episode] = {}
    for episode in found.episodes:
        excerpt, speaker = _excerpt(found, episode), episode.speaker or ""
        said = [sentence for sentence in _sentences(excerpt) if not wanted.is_of_another(sentence)]
        stated = [sentence for sentence in said if not sentence.endswith("?")]
        passages = [*stated, *map(" ".join, pairwise(stated))]
        reply = by_arrival.get((episode.group_id, episode.arrival + 1))
        if any(wanted.is_met(passage, f"{speaker} {excerpt}") for passage in passages):
            chosen[episode.uuid] = episode
        elif reply and episode.saga_uuid and reply.saga_uuid == episode.saga_uuid:
            # A turn that only asks the same thing is worth the reply that it got. Its "you" is whoever replies.
            for question in (sentence for sentence in said if sentence.endswith("?")):
                of_replier = {"you", "your"}.intersection(keys_of(question))
                words = question.removeprefix(f"{speaker}:")
                if wanted.is_met(words, reply.speaker or "" if of_replier else f"{speaker} {excerpt}"):
                    chosen[reply.uuid] = reply
    return list(chosen.values())[:_MOST_QUOTED]


def _quote(found: Findings, episode: Episode) -> str:
    text = clipped(_excerpt(found, episode), _QUOTE_CHARS, one_line=True)
    by = f", {episode.speaker}" if episode.speaker and not text.startswith(episode.speaker) else ""
    return f"On {day(episode.valid_at)}{by}: “{text}”"


def _excerpt(found: Findings, episode: Episode) -> str:
    return found.excerpts.get(episode.uuid, episode.content)


def _roots(text: str) -> set[str]:
    return set(map(en.root, terms(text)))


def _sentences(text: str) -> list[str]:
    return [text[sentence[0].start : sentence[-1].end] for sentence in sentences(text)]
