"""What holds of an entity, as dated lines for a prompt. It is made from the facts at each read."""

import asyncio
import heapq
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from memory.common.concurrency import run_in_thread_if_large
from memory.common.when import Span, When
from memory.core import Memory
from memory.read.reader import Reader
from memory.read.wording import worded_alone
from memory.search.entity_facts import Entry, ranked_facts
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
        *(ranked_facts(memory, reader, groups[entity.group_id], entity, when.known_at) for entity in entities)
    )
    window, at = when.window(now) or Span(), when.moment(now)
    limits = max_chars, max_chars if unpinned_chars is None else unpinned_chars
    chosen, unread_pinned = await run_in_thread_if_large(
        sum(len(one.entries) for one in ranked) // 500,
        lambda: _choose(heapq.merge(*(one.entries for one in ranked)), window, *limits),
    )
    found = {uuid: fact for one in ranked for uuid, fact in one.at_hand.items()}
    found |= await ranked[0].read(reader, [uuid for uuid in chosen if uuid not in found])
    # A fact may have changed since it was ranked.
    facts = [fact for uuid in chosen if (fact := found.get(uuid)) and fact.holds and when.admits(fact, now)]
    facts = await worded_alone(reader, facts, at, when.known_at)
    lines = await run_in_thread_if_large(len(facts) // 10, lambda: fact_lines(facts, at))
    profile = Profile(subjects=frozenset(entity.uuid for entity in entities))
    return Profile(
        f"Profile of {short_name(entities[0].name)}",
        [line for line in lines if profile.pins(line)],
        [line for line in lines if not profile.pins(line)],
        unread_pinned,
        profile.subjects,
    )


def _choose(entries: Iterable[Entry], window: Span, pinned_chars: int, unpinned_chars: int) -> tuple[list[str], int]:
    """Gives the uuids of the best facts that may fit, and the number of pinned ones that cannot."""
    chosen: list[str] = []
    spells: Counter[int] = Counter()
    left_out: set[int] = set()
    chars = misfits = 0
    for entry in entries:
        if not entry.holds_in(window) or spells[entry.triple_hash] > MOST_DATES:
            continue
        cost = 0 if spells[entry.triple_hash] else entry.sentence_chars + _LINE_CHARS
        if chars + cost <= (unpinned_chars if entry.is_unpinned else pinned_chars):
            chosen.append(entry.uuid)
            spells[entry.triple_hash] += 1
            chars, misfits = chars + cost, 0
        elif not entry.is_unpinned:
            left_out.add(entry.triple_hash)
        elif (misfits := misfits + 1) == _MOST_MISFITS:
            break
    return chosen, len(left_out - spells.keys())
