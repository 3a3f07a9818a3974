"""Quotes the facts and episodes that share a question's words, as the last resort when no path answers it."""

import asyncio
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from memory.common.names import fold
from memory.common.own_context import without_own_context
from memory.common.terms import query_terms, terms
from memory.engines.local.ask.entity_linking import proper_name_positions
from memory.engines.local.ask.question_words import FRAMING, LIGHT_ROOTS, STOP_WORDS, root_of
from memory.engines.local.ask.replies import fact_sentences, format_day
from memory.engines.local.ask.timing import Tense, Timing, read_timing
from memory.engines.local.ask.walk_path import question_now
from memory.english.given_names import GIVEN_NAMES
from memory.english.tokenizer import Token, keys_of, sentences, tokenize
from memory.english.words import COMMON, CONNECTIVES, PRONOUNS
from memory.loops.ask_run import AskRun, Conclusion
from memory.loops.findings import Findings
from memory.loops.tools.searching import Search
from store.instants import BEGINNING, FOREVER, Instant
from store.records import Episode, TextSpan

_MOST_QUOTED = 3
_QUOTE_CHARS = 400


@dataclass(frozen=True, slots=True)
class _QuoteFilter:
    """Accepts only text that has the question's own words, since search returns its nearest hits however poor."""

    # The roots of the names in the question, and of its other content words.
    names: set[str]
    words: set[str]
    # The roots of each unknown person's two names. They must be adjacent, or they could be two people's.
    full_names: Sequence[tuple[str, str]]
    # The question says "I" or "my".
    is_personal: bool
    # Who asks, and the folded names that their episodes may be under. One with no speaker may be theirs too.
    asker: str
    own_names: set[str]
    # Words whose fact had ended by this time are no answer.
    ended_by: Instant

    def is_about_someone_else(self, sentence: str) -> bool:
        """Whether it starts with the name of a person whom the question is not about, and speaks only of them."""
        tokens = list(tokenize(sentence))
        if len(tokens) < 2 or not (self.names or self.is_personal) or self.names & _roots(sentence):
            return False
        first, second = tokens[:2]
        named = first.key in GIVEN_NAMES or (second.capitalised and second.key != "i")
        spoken_to = second.key in (",", "!") or any(token.key in PRONOUNS for token in tokens)
        return first.capitalised and named and first.key not in COMMON and not spoken_to

    def accepts(self, text: str, context: str = "") -> bool:
        whole = f"{context} {text}"
        if not self.names <= _roots(whole):
            return False
        if not all(name in pairwise(map(root_of, terms(whole))) for name in self.full_names):
            return False
        matched = len(self.words & _roots(text))
        if not self.words:
            return bool(self.names)
        return 2 * matched > len(self.words) or (matched > 1 and 2 * matched == len(self.words))


async def quoted_answer(run: AskRun, question: str, linked: Collection[range]) -> Conclusion | None:
    """Searches for the question and quotes what matches. `linked` has the token positions of each linked name."""
    tokens, now = list(tokenize(question)), question_now(run)
    timing = read_timing([token.key for token in tokens], now)
    wanted = _quote_filter(run, tokens, linked, timing)
    looks_back = run.when is None and timing.tense is not Tense.PRESENT
    found = await run.call(Search(query=question, time="all" if looks_back else ""))
    window = timing.window
    # A fact that came from an episode is quoted through that episode.
    facts = [
        fact
        for fact in found.facts
        if fact.worded and fact.holds and not fact.episode_uuids and wanted.accepts(fact.sentence)
        if window is None or (fact.start < window.end and fact.end > window.start)
    ][:_MOST_QUOTED]
    episodes = await asyncio.to_thread(_matching_episodes, found, wanted)
    if not (facts or episodes):
        return None
    quotes = [_quote(found, episode) for episode in episodes]
    return Conclusion(
        " ".join(filter(None, ("The closest that is recorded:", fact_sentences(run, facts), *quotes))),
        facts=[fact.fact_uuid for fact in facts],
        episodes=[episode.uuid for episode in episodes],
        only_quotes=True,
    )


def _quote_filter(run: AskRun, tokens: Sequence[Token], linked: Collection[range], timing: Timing) -> _QuoteFilter:
    dated = timing.positions
    known = {position for positions in linked for position in positions}
    unknown = proper_name_positions(tokens) - {0, *known, *dated}
    # The first word of a linked name is enough, as chats use first names. An unknown name must match in full.
    names = {
        root
        for position in (*(positions[0] for positions in linked), *unknown)
        for root in _roots(tokens[position].text)
    }
    plain = (
        token.text
        for position, token in enumerate(tokens)
        if position not in {*known, *unknown, *dated} and token.key not in STOP_WORDS
        if token.key not in FRAMING
        or (position and tokens[position - 1].key != "you" and token.key in ("like", "know"))
    )
    rest = "".join(f" {text} " if text.isascii() or len(text) > 1 else text for text in plain)
    words = set(map(root_of, query_terms(rest)))
    full_names = [
        (roots[0], roots[1])
        for position in unknown
        if tokens[position].key in GIVEN_NAMES and position + 1 in unknown
        if len(roots := tuple(map(root_of, terms(f"{tokens[position].text} {tokens[position + 1].text}")))) == 2
    ]
    is_personal = any(token.key in ("i", "my") for token in tokens)
    if window := timing.window or (run.when and run.when.valid_during):
        ended_by = window.start
    else:
        is_about_now = timing.tense in (Tense.PRESENT, Tense.FUTURE) and not (run.when and run.when.all_time)
        ended_by = FOREVER if is_about_now else BEGINNING
    own_names = {"", run.speaker or "", *(name for entity in run.speakers for name in entity.aliases)}
    telling = words - LIGHT_ROOTS or words
    return _QuoteFilter(names, telling, full_names, is_personal, run.speaker_name, set(map(fold, own_names)), ended_by)


def _matching_episodes(found: Findings, wanted: _QuoteFilter) -> list[Episode]:
    by_arrival = {(episode.group_id, episode.arrival): episode for episode in found.episodes}
    chosen: dict[str, Episode] = {}
    for episode in found.episodes:
        excerpt, speaker = episode.content[slice(*found.excerpt(episode))], episode.speaker or ""
        context = f"{wanted.asker if fold(speaker) in wanted.own_names else ''} {speaker} {excerpt}"
        said = [
            sentence for sentence in _still_said(found, episode, wanted) if not wanted.is_about_someone_else(sentence)
        ]
        stated = [sentence for sentence in said if not sentence.endswith("?")]
        passages = [*stated, *map(" ".join, pairwise(stated))]
        reply = by_arrival.get((episode.group_id, episode.arrival + 1))
        if any(wanted.accepts(passage, context) for passage in passages):
            chosen[episode.uuid] = episode
        elif reply and episode.saga_uuid and reply.saga_uuid == episode.saga_uuid:
            if found.marks[reply.uuid].stale(*found.excerpt(reply), wanted.ended_by):
                continue
            # If a turn only asks the same question, its reply is quoted. Its "you" is whoever replies.
            for question in (sentence for sentence in said if sentence.endswith("?")):
                of_replier = {"you", "your"}.intersection(keys_of(question))
                words = question.removeprefix(f"{speaker}:")
                if wanted.accepts(words, reply.speaker or "" if of_replier else context):
                    chosen[reply.uuid] = reply
    return list(chosen.values())[:_MOST_QUOTED]


def _quote(found: Findings, episode: Episode) -> str:
    text = " ".join(found.quote(episode, _QUOTE_CHARS).split())
    by = f", {episode.speaker}" if episode.speaker and not text.startswith(episode.speaker) else ""
    return f"On {format_day(episode.valid_at)}{by}: “{text}”"


def _roots(text: str) -> set[str]:
    return set(map(root_of, terms(text)))


def _still_said(found: Findings, episode: Episode, wanted: _QuoteFilter) -> Iterator[str]:
    """Yields the excerpt's sentences, each without the clauses that have ended, withdrawn or forgotten words."""
    for start, end in without_own_context(episode.content, *found.excerpt(episode)):
        text, marks = episode.content[start:end], found.marks[episode.uuid]
        stale = [range(first - start, last - start) for first, last in marks.stale(start, end, wanted.ended_by)]
        for sentence in sentences(text):
            kept = [
                text[first:last]
                for first, last in _clauses(sentence)
                if not any(first < span.stop and span.start < last for span in stale)
            ]
            if kept:
                yield "".join(kept).strip()


def _clauses(sentence: Sequence[Token]) -> Iterator[TextSpan]:
    breaks = [token.start for token in sentence[1:] if token.key in CONNECTIVES or token.key in (",", ";")]
    return pairwise((sentence[0].start, *breaks, sentence[-1].end))
