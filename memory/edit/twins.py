"""The facts of one triple, in order of start, so that a batch finds those near a time without a look at the rest."""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

from memory.common.triple import Triple
from memory.edit.statements import BESIDE
from memory.write.draft import Draft
from store.instants import BEGINNING, Instant
from store.records import Fact

# A statement is compared with this many facts of its triple that start by each of its times.
_MOST_COMPARED = 20


class Twins:
    __slots__ = ("_by_end", "_by_start", "_by_words", "_draft")

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._by_start: list[tuple[Instant, str]] = []
        # Under each end that they have had. Filled only once one is asked for.
        self._by_end: defaultdict[Instant, set[str]] | None = None
        # Filled only once there are too many to compare a statement with each.
        self._by_words: dict[tuple[str, str], str] = {}

    def __iter__(self) -> Iterator[Fact]:
        return self._at(range(len(self._by_start)))

    def add(self, fact: Fact) -> None:
        insort(self._by_start, (fact.start, fact.uuid))
        if self._by_words:
            self._by_words[_words(fact)] = fact.uuid
        self._file_ends(fact)

    def update(self, fact: Fact, old_start: Instant) -> None:
        if fact.start == old_start:
            self._file_ends(fact)
        else:
            del self._by_start[bisect_left(self._by_start, (old_start, fact.uuid))]
            self.add(fact)

    def last_before(self, time: Instant) -> list[Fact]:
        """Gives the last to start before the time, and the last of those that are not retracted."""
        places = range(self._count_by(time - 1))
        standing = (fact for fact in self._at(reversed(places)) if not fact.retracted)
        return self.starting_at(*{fact.start for fact in (*self._at(places[-1:]), *islice(standing, 1))})

    def given_end(self, end: Instant) -> list[Fact]:
        """Gives at least those that were stated or cut to end then."""
        if self._by_end is None:
            self._by_end = defaultdict(set)
            for fact in self:
                self._file_ends(fact)
        return [self._draft.loaded(Fact, uuid) for uuid in self._by_end.get(end, ())]

    def starting_at(self, *times: Instant) -> list[Fact]:
        return [fact for time in times for fact in self._at(range(self._count_by(time - 1), self._count_by(time)))]

    def around(self, time: Instant) -> list[Fact]:
        """Gives the last to start of those that hold at the time, those that start then, and the next to start."""
        started = self._count_by(time)
        holding = next((fact for fact in self._at(reversed(range(started))) if fact.holds and time < fact.end), None)
        following = self._at(range(started, len(self._by_start))[:1])
        return [*self.starting_at(*{time, holding.start if holding else time}), *following]

    def like(self, triple: Triple, said_at: Instant) -> list[Fact]:
        """Gives the facts that a statement may be repeating. Of many, those near its times or in its very words."""
        if len(self._by_start) <= _MOST_COMPARED:
            return list(self)
        self._by_words = self._by_words or {_words(fact): fact.uuid for fact in self}
        same = self._by_words.get(_words(triple))
        found = [*self.starting_at(BEGINNING), *([self._draft.loaded(Fact, same)] if same else ())]
        times = {said_at, *(date.at for date in (triple.valid_at, triple.invalid_at) if date)}
        for started in {self._count_by(time + margin) for time in times for margin in (0, BESIDE - 1)}:
            found += self._at(range(started)[-_MOST_COMPARED:])
        return sorted({fact.uuid: fact for fact in found}.values(), key=lambda fact: fact.start)

    def _file_ends(self, fact: Fact) -> None:
        if self._by_end is not None:
            for end in (fact.stated_end, fact.cut):
                self._by_end[end].add(fact.uuid)

    def _count_by(self, time: Instant) -> int:
        return bisect_right(self._by_start, time, key=lambda entry: entry[0])

    def _at(self, places: Iterable[int]) -> Iterator[Fact]:
        return (self._draft.loaded(Fact, self._by_start[place][1]) for place in places)


def _words(statement: Triple | Fact) -> tuple[str, str]:
    is_worded = isinstance(statement, Triple) or statement.worded
    return (statement.sentence or "") if is_worded else "", str(statement.attributes)
