"""Quotes the facts and episodes that share a question's words, as the last resort when no path answers it."""

import asyncio
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise

from memory.common.concurrency import run_in_thread_if_large
from memory.common.names import fold
from memory.common.own_context import without_own_context
from memory.common.terms import query_terms, terms
from memory.embedding.passages import EpisodePassage, is_document
from memory.embedding.texts import document_title
from memory.engines.local.ask import question_words as lists
from memory.engines.local.ask.entity_linking import proper_name_positions, question_tokens
from memory.engines.local.ask.parse_question import Asks, content_words, question_type
from memory.engines.local.ask.question_words import root_of
from memory.engines.local.ask.replies import fact_sentences, format_day
from memory.engines.local.ask.timing import Tense, asked_window, question_now, read_timing
from memory.english.given_names import GIVEN_NAMES
from memory.english.tokenizer import Token, keys_of, sentences, tokenize
from memory.english.words import COMMON, CONNECTIVES, PRONOUNS
from memory.loops.ask_run import AskRun, Conclusion
from memory.loops.findings import Findings
from memory.loops.tools.searching import Search
from memory.search.lines import one_line, with_table_header
from memory.search.speaker import with_name
from store.instants import BEGINNING, FOREVER
from store.records import TextSpan

_MOST_QUOTED = 3
_QUOTE_CHARS, _SENTENCE_CHARS = 400, 2000
_COMPARING = frozenset(map(root_of, terms("compare comparison differ difference versus vs")))
_BETWEEN_SIDES = re.compile(r",|\b(?:and|or|with|to|from|versus|vs)\b", re.IGNORECASE)
# A passage, and the part of it that answers.
_Match = tuple[EpisodePassage, TextSpan]


class _QuoteFilter:
    """Accepts only text that has the question's own words, since search returns its nearest hits however poor."""

    def __init__(self, run: AskRun, question: str, linked: Collection[range]) -> None:
        tokens = question_tokens(question)
        keys = [token.key for token in tokens]
        self.timing = timing = read_timing(keys, question_now(run))
        known = {position for positions in linked for position in positions}
        unknown = proper_name_positions(tokens) - {0, *known, *timing.positions}
        # The first word of a linked name is enough, as chats use first names. An unknown name must match in full.
        self._names = {root for at in (*(name[0] for name in linked), *unknown) for root in _roots(keys[at])}
        # An unknown person's two names must be adjacent, or they could be two people's.
        pairs = [at for at in unknown if keys[at] in GIVEN_NAMES and at + 1 in unknown and terms(keys[at + 1])]
        self._full_names = [(_roots(keys[at])[-1], _roots(keys[at + 1])[0]) for at in pairs]
        free = sorted(set(range(len(keys))) - known - unknown - set(timing.positions))
        plain = [keys[at] for at in free if keys[at] not in lists.STOP_WORDS and not lists.frames(keys, at)]
        rest = "".join(f" {key} " if key.isascii() or len(key) > 1 else key for key in plain)
        words = set(map(root_of, query_terms(rest)))
        self._words = words - lists.LIGHT_ROOTS - lists.FILLER_ROOTS - {"about"} or words - {"about"}
        # Of "Compare sick leave and parental leave", a section may answer one side.
        sides = [set(_roots(side)) & self._words - _COMPARING for side in _BETWEEN_SIDES.split(question)]
        self._sides = list(filter(None, sides)) if _COMPARING.intersection(_roots(question)) else []
        self._describes = (
            bool(keys) and question_type(keys) in (Asks.WHO, Asks.WHAT) and timing.tense is not Tense.ENDED
        )
        self._denies = not lists.NEGATIONS.isdisjoint(keys)
        self._is_personal = "i" in keys or "my" in keys
        self._roles = self._roles_in(question) if len(self._names) == 1 and "with" not in keys else {}
        is_about_now = timing.tense in (Tense.PRESENT, Tense.FUTURE)
        # Words whose fact had ended by this time are no answer.
        window = None if run.when and run.when.valid_at and not timing.window else asked_window(run, timing)
        self.ended_by = window.start if window else FOREVER if is_about_now else BEGINNING

    def is_about_someone_else(self, sentence: str) -> bool:
        """Whether it starts with the name of a person whom the question is not about, and speaks only of them."""
        tokens = list(tokenize(sentence))
        if len(tokens) < 2 or not (self._names or self._is_personal) or self._names.intersection(_roots(sentence)):
            return False
        first, second = tokens[:2]
        named = first.key in GIVEN_NAMES or (second.capitalised and second.key != "i")
        spoken_to = second.key in (",", "!") or any(token.key in PRONOUNS for token in tokens)
        return first.capitalised and named and first.key not in COMMON and not spoken_to

    def score(self, text: str, context: str = "", speaker: str = "", topic: str = "") -> int:
        """Returns how many of the question's words the text and its `topic` have, or 0 if it is no answer."""
        whole, matched = _roots(f"{context} {text}"), len(self._words.intersection(_roots(f"{topic} {text}")))
        if not (self._names.issubset(whole) and set(pairwise(whole)).issuperset(self._full_names)):
            return 0
        if not self._words:
            return bool(self._names) and self._describes
        has_enough = 2 * matched >= len(self._words) + (matched < 2) or any(
            map(set(_roots(topic)).issuperset, self._sides)
        )
        if not has_enough or (self._denies and lists.NEGATIONS.isdisjoint(keys_of(text))):
            return 0
        # "Lena reports to Tom" does not say whom Tom reports to.
        roles = self._roles_in(with_name(text.removeprefix(f"{speaker}:"), speaker) if speaker else text)
        return matched * all(roles.get(root, is_agent) == is_agent for root, is_agent in self._roles.items())

    def _roles_in(self, text: str) -> dict[str, bool]:
        """Tells, for each verb or noun of agency, whether the one whom the question names is who does it."""
        tokens = question_tokens(text)
        at = next((at for at, token in enumerate(tokens) if self._names.intersection(_roots(token.key))), None)
        if at is None:
            return {}
        stop = next((after for after in range(at + 1, len(tokens)) if not tokens[after].capitalised), len(tokens))
        keys = [one.key * (not one.capitalised) for one in (*tokens[: at + 1], *tokens[stop:])]
        keys[0], keys[at] = tokens[0].key, ""
        owned = {place + 2 for place, pair in enumerate(pairwise(keys)) if pair == ("", "'s")}
        words = [one for one in content_words(keys, at) if one.verb or one.is_someone or one.position in owned]
        return {one.root: one.inner_is_agent and not one.passive for one in reversed(words)}


async def quoted_answer(run: AskRun, question: str, linked: Collection[range]) -> Conclusion | None:
    """Searches for the question and quotes what matches. `linked` has the token positions of each linked name."""
    wanted = await run_in_thread_if_large(len(question) // 10, lambda: _QuoteFilter(run, question, linked))
    tense, window, _ = wanted.timing
    found = await run.call(Search(query=question, time="" if run.when or tense is Tense.PRESENT else "all"))
    # A fact that came from an episode is quoted through that episode.
    facts = [
        fact
        for fact in found.facts
        if fact.worded and fact.holds and not fact.episode_uuids and wanted.score(fact.sentence)
        if window is None or (fact.start < window.end and fact.end > window.start)
    ][:_MOST_QUOTED]
    matching = await asyncio.to_thread(lambda: _once_each(_matching(run, found, wanted)))
    quotes = [_quote(found, part, span) for part, span in matching]
    if not (facts or quotes):
        return None
    text = " ".join(filter(None, ("The closest that is recorded:", fact_sentences(run, facts), *quotes)))
    cited, passages = [fact.fact_uuid for fact in facts], [part for part, _ in matching]
    episodes = [part.episode.uuid for part in passages]
    return Conclusion(text, facts=cited, episodes=episodes, only_quotes=True, passages=passages, period=window)


def _once_each(matches: Iterable[_Match]) -> list[_Match]:
    """A reply may match both by its own words and by its question's."""
    return list({(part.episode.uuid, part.passage.start): (part, span) for part, span in matches}.values())[
        :_MOST_QUOTED
    ]


def _matching(run: AskRun, found: Findings, wanted: _QuoteFilter) -> Iterator[_Match]:
    """Yields the passages that may answer, each with the sentence or two that do."""
    by_arrival = {(part.episode.group_id, part.episode.arrival): part for part in reversed(found.parts)}
    # An episode with no speaker may be the asker's too.
    own_names = set(map(fold, ("", run.speaker or "", *(name for one in run.speakers for name in one.aliases))))
    for part in found.parts:
        episode, speaker = part.episode, part.episode.speaker or ""
        topic = " ".join((*part.headings, part.table_header))
        title = document_title(episode) if is_document(episode) else ""
        context = f"{run.speaker_name * (fold(speaker) in own_names)} {speaker} {title} {topic} {part.text}"
        said = [one for one in _still_said(found, part, wanted) if not wanted.is_about_someone_else(one[0])]
        stated = [(text, span) for text, span in said if not text.endswith("?")]
        stated += [(f"{one} {two}", (first[0], last[1])) for (one, first), (two, last) in pairwise(stated)]
        scores = [wanted.score(text, context, speaker, topic) for text, _ in stated]
        reply = by_arrival.get((episode.group_id, episode.arrival + 1))
        if any(scores):
            yield part, stated[scores.index(max(scores))][1]
        elif reply and episode.saga_uuid and reply.episode.saga_uuid == episode.saga_uuid:
            # If a turn only asks the same question, its reply is quoted. Its "you" is whoever replies.
            is_stale = found.marks[reply.episode.uuid].stale(*reply.passage.span, wanted.ended_by)
            for asked in (text.removeprefix(f"{speaker}:") for text, _ in said if text.endswith("?")):
                about = reply.episode.speaker or "" if {"you", "your"}.intersection(keys_of(asked)) else context
                if wanted.score(asked, about) and not is_stale:
                    yield reply, (reply.passage.start,) * 2


def _quote(found: Findings, part: EpisodePassage, answering: TextSpan) -> str:
    """Quotes a short passage or a table whole, and any other from the words that answer."""
    episode, (first, last) = part.episode, part.passage.span
    if part.table_header or "\n|" in part.text:
        text = one_line(with_table_header(part, found.marks_on(episode), found.quote(episode, last, (first, last))))
    else:
        start = first if last - first <= _QUOTE_CHARS else answering[0]
        most = min(max(_QUOTE_CHARS, answering[1] - start), _SENTENCE_CHARS)
        text = "… " * (start > first) + one_line(found.quote(episode, most, (start, last)))
    by = f", {episode.speaker}" if episode.speaker and not text.startswith(episode.speaker) else ""
    return f"On {format_day(episode.valid_at)}{by}{found.place_of(part)}: “{text}”"


def _roots(text: str) -> list[str]:
    return list(map(root_of, terms(text)))


def _still_said(found: Findings, part: EpisodePassage, wanted: _QuoteFilter) -> Iterator[tuple[str, TextSpan]]:
    """Yields the passage's sentences, each without the clauses that have ended, withdrawn or forgotten words."""
    episode = part.episode
    for start, end in without_own_context(episode.content, *part.passage.span):
        text, marks = episode.content[start:end], found.marks[episode.uuid]
        stale = [(first - start, last - start) for first, last in marks.stale(start, end, wanted.ended_by)]
        for sentence in sentences(text):
            clauses = [
                (at, to) for at, to in _clauses(sentence) if not any(at < stop and go < to for go, stop in stale)
            ]
            if kept := "".join(text[at:to] for at, to in clauses).strip():
                yield kept, (start + sentence[0].start, start + sentence[-1].end)


def _clauses(sentence: Sequence[Token]) -> Iterator[TextSpan]:
    breaks = [token.start for token in sentence[1:] if token.key in CONNECTIVES or token.key in (",", ";")]
    return pairwise((sentence[0].start, *breaks, sentence[-1].end))
