"""The last resort: quotes the facts and episodes that say, in their own words, what a question asks about."""

from collections.abc import Collection, Sequence
from itertools import pairwise

from memory.local.ask import english as en
from memory.local.ask.following import present_of
from memory.local.ask.linking import proper_places
from memory.local.ask.replies import date, told
from memory.local.ask.timing import Tense, read_timing
from memory.local.ingest.tokens import sentences, tokenize
from memory.loops.ask_run import AskRun, Conclusion
from memory.loops.findings import clipped
from memory.loops.tools.searching import Search
from memory.terms import query_terms, terms
from memory.times import DAY

_MOST_QUOTED = 3
_QUOTE_CHARS = 400
# A passage must have more than this share of the question's words, its names aside.
_LEAST_SHARE = 0.5


async def quoted_answer(run: AskRun, question: str, names: Collection[str]) -> Conclusion | None:
    """`names` are the question's words that were linked to entities."""
    tokens = list(tokenize(question))
    timing, now = read_timing([token.key for token in tokens], present_of(run)), present_of(run)
    proper = proper_places(tokens) - {0, *timing.places}
    wanted_names = _roots(" ".join((*names, *(tokens[place].text for place in proper))))
    plain = (token for place, token in enumerate(tokens) if token.key not in en.GRAMMAR and place not in timing.places)
    rest = "".join(f" {token.text}" if token.text.isascii() else token.text for token in plain)
    wanted = {en.root(term) for term in query_terms(rest)} - wanted_names

    def share(text: str, context: str) -> float:
        # A first name will do for the whole name.
        if wanted_names and 2 * len(wanted_names & _roots(f"{context} {text}")) < len(wanted_names) + bool(not names):
            return 0
        return len(wanted & _roots(text)) / len(wanted) if wanted else float(bool(wanted_names))

    looks_back = run.when is None and timing.tense is not Tense.PRESENT
    found = await run.call(Search(query=question, time="all" if looks_back else ""))
    window = timing.window
    facts = [
        fact
        for fact in found.facts
        if fact.worded and fact.holds and not fact.episode_uuids and share(fact.sentence, "") > _LEAST_SHARE
        if window is None or (fact.start < window.end and fact.end > window.start)
    ][:_MOST_QUOTED]
    quotes = []
    for episode in found.episodes:
        excerpt = found.excerpts.get(episode.uuid, episode.content)
        passages = _passages(excerpt)
        shares = [share(passage, f"{episode.speaker or ''} {excerpt}") for passage in passages]
        if shares and max(shares) > _LEAST_SHARE:
            quotes.append((max(shares), episode, passages[shares.index(max(shares))]))
    quotes = sorted(quotes, key=lambda quote: -quote[0])[:_MOST_QUOTED]
    if not (facts or quotes):
        return None
    lines = [
        f"On {date(episode.valid_at, like=DAY + 1)}: “{clipped(passage, _QUOTE_CHARS, one_line=True)}”"
        for _, episode, passage in quotes
    ]
    return Conclusion(
        " ".join(filter(None, ("The closest that is recorded:", told(facts, now), *lines))),
        facts=[fact.fact_uuid for fact in facts],
        episodes=[episode.uuid for _, episode, _ in quotes],
    )


def _roots(text: str) -> set[str]:
    return set(map(en.root, terms(text)))


def _passages(text: str) -> Sequence[str]:
    """Each sentence, and then each with the next."""
    spans = [(sentence[0].start, sentence[-1].end) for sentence in sentences(text)]
    pairs = [(first[0], second[1]) for first, second in pairwise(spans)]
    return [text[start:end] for start, end in (*spans, *pairs)]
