"""What holds of an entity, as dated lines for a prompt. It is made from the facts at each read."""

import asyncio
import heapq
from collections.abc import Iterable, Mapping, Sequence

from memory.common.concurrency import run_in_thread_if_large
from memory.common.when import Span, When
from memory.core import Memory
from memory.read.reader import Reader
from memory.read.wording import worded_alone
from memory.search.entity_facts import Entry, facts_of, ranked_entries
from memory.search.layout import PROFILE_CHARS, Context, Profile, check_max_chars, fit
from memory.search.lines import MOST_DATES, fact_lines, short_name
from store.bookkeeping import Group
from store.instants import Instant
from store.records import Entity

# The least that a line has beside its sentence.
_LINE_CHARS = len("\n-  (undated)")
# The choice ends once this many facts in a row are too long for the room that is left.
_MOST_MISFITS = 32


async def profile_of(
    memory: Memory, reader: Reader, entity: Entity, when: When | None = None, max_chars: int = PROFILE_CHARS
) -> Context:
    check_max_chars(max_chars)
    if (group := await reader.group(entity.group_id)) is None:
        return Context("")
    now = memory.clock.now(group.clock)
    profile = await read_profile(memory, reader, {group.group_id: group}, [entity], when or When(), now, max_chars)
    return await run_in_thread_if_large(len(profile.others) // 10, lambda: fit(profile, {}, max_chars))


async def read_profile(
    memory: Memory,
    reader: Reader,
    groups: Mapping[str, Group],
    entities: Sequence[Entity],
    when: When,
    now: Instant,
    max_chars: int,
    unpinned_chars: int | None = None,
) -> Profile:
    """Reads the facts that may fit. The entities are one person, as each of several groups knows them.

    Facts that are not pinned are read only while the profile is shorter than `unpinned_chars`.
    """
    if not entities:
        return Profile()
    ranked = await asyncio.gather(
        *(ranked_entries(memory, reader, groups[entity.group_id], entity, when.known_at) for entity in entities)
    )
    window, at = when.window(now) or Span(), when.moment(now)
    limits = max_chars, max_chars if unpinned_chars is None else unpinned_chars
    chosen, unread_pinned = await run_in_thread_if_large(
        sum(map(len, ranked)) // 500,
        lambda: _choose(ranked, window, *limits),
    )
    facts = await facts_of(reader, chosen, when.known_at)
    # A fact may have changed since it was ranked.
    facts = [fact for fact in facts if fact.holds and fact.start < window.end and fact.end > window.start]
    facts = await worded_alone(reader, facts, at, when.known_at)
    lines = await run_in_thread_if_large(len(facts) // 10, lambda: fact_lines(facts, at))
    subjects = frozenset(entity.uuid for entity in entities)
    pinned = [line for line in lines if line.is_pinned_to(subjects)]
    others = [line for line in lines if not line.is_pinned_to(subjects)]
    return Profile(f"Profile of {short_name(entities[0].name)}", pinned, others, unread_pinned, subjects)


def _choose(
    ranked: Iterable[Iterable[Entry]], window: Span, pinned_chars: int, unpinned_chars: int
) -> tuple[list[Entry], int]:
    """Gives the best facts that may fit, and the number of pinned ones that cannot."""
    chosen: list[Entry] = []
    spells: dict[int, int] = {}
    left_out: set[int] = set()
    # The first line has no line break before it.
    chars, misfits, start, end = -1, 0, window.start, window.end
    for entry in heapq.merge(*((one for one in entries if one.end > start and one.start < end) for entries in ranked)):
        earlier = spells.get(entry.triple_hash, 0)
        cost = 0 if earlier else entry.sentence_chars + _LINE_CHARS
        if chars + cost <= (unpinned_chars if entry.is_unpinned else pinned_chars):
            # One more spell than a line shows tells it that there are more.
            if earlier <= MOST_DATES:
                chosen.append(entry)
                spells[entry.triple_hash] = earlier + 1
                chars, misfits = chars + cost, 0
        elif not entry.is_unpinned:
            left_out.add(entry.triple_hash)
        elif (misfits := misfits + 1) == _MOST_MISFITS:
            break
    return chosen, len(left_out)
