"""The rules of time, restated as plainly as possible and with no code in common with the product."""

from copy import copy
from dataclasses import dataclass, field
from math import inf


@dataclass(eq=False)
class ModelFact:
    subject: str
    relation: str
    object: str
    order: int
    start: float = -inf
    stated: float = inf
    cut: float = inf
    confidence: float = 1.0
    retracted: bool = False
    uuid: str | None = None
    # (recorded, start, end, retracted, confidence, lost its start to another), oldest first.
    history: list = field(default_factory=list)

    @property
    def triple(self):
        return self.subject, self.relation, self.object


class Refused(Exception):
    pass


class TimeModel:
    def __init__(self, single_valued):
        self.single_valued = single_valued
        self.facts = []
        self.merges = []
        self.made = 0

    def snapshot(self):
        return list(self.facts), [(fact, copy(fact.__dict__)) for fact in self.facts]

    def roll_back(self, snapshot):
        self.facts, states = snapshot
        for fact, state in states:
            fact.__dict__ = state

    def entity(self, name):
        for keep, merged, *_ in self.merges:
            name = keep if name == merged else name
        return name

    def timeline(self, subject, relation):
        if relation not in self.single_valued:
            return []
        return [f for f in self.facts if (f.subject, f.relation) == (subject, relation) and not f.retracted]

    def end(self, fact):
        line = [] if fact.retracted else self.timeline(fact.subject, fact.relation)
        later = [other.start for other in line if (other.start, other.order) > (fact.start, fact.order)]
        return min([fact.stated, fact.cut, *later])

    def upsert(self, subject, relation, object_, start, end, confidence, now, importing=False):
        triple = (self.entity(subject), relation, self.entity(object_))
        same = sorted((f for f in self.facts if f.triple == triple), key=lambda f: (not f.retracted, f.start))
        if start is not None:
            dateless = [f for f in same if (f.start, f.stated, f.cut, f.retracted) == (-inf, inf, inf, False)]
            meant = [f for f in same if f.start == start] or [f for f in dateless if start < self.end(f)]
        elif end is not None:
            earlier = [f for f in same if f.start < end]
            meant = [f for f in earlier if end in (f.stated, f.cut)] or earlier
        elif importing:
            meant = same
        else:
            meant = [f for f in same if not f.retracted and f.start <= now < self.end(f)]
        if meant:
            fact = meant[-1]
        else:
            has_past = any(f.retracted or self.end(f) <= now for f in same) or self.timeline(*triple[:2])
            self.made += 1
            fact = ModelFact(*triple, self.made, now if has_past and end is None and not importing else -inf)
            self.facts.append(fact)
        for name, value in (("start", start), ("stated", end), ("confidence", confidence)):
            if value is not None:
                setattr(fact, name, value)
        return fact

    def correct(self, fact, start, end, retracted):
        before = (fact.start, min(fact.stated, fact.cut))
        if start is not None:
            fact.start = start
        if end is not None:
            fact.stated, fact.cut = end, inf
        if retracted is not None:
            fact.retracted = retracted
        after = (fact.start, min(fact.stated, fact.cut))
        twins = [f for f in self.facts if (f.triple, f.start) == (fact.triple, fact.start)]
        if len(twins) > 1 or (after != before and after[1] <= after[0]):
            raise Refused

    def invalidate(self, fact, at):
        if max(at, fact.start) < min(fact.stated, fact.cut):
            fact.cut = max(at, fact.start)

    def delete(self, fact):
        self.facts.remove(fact)
        for _, _, _, folds, _ in self.merges:
            folds[:] = [fold for fold in folds if fold[0] is not fact]

    def merge(self, keep, merged, now):
        moved = [(fact, end) for fact in self.facts for end in ("subject", "object") if getattr(fact, end) == merged]
        for fact, end in moved:
            setattr(fact, end, keep)
        survivors, folds = {}, []
        for fact in sorted(self.facts, key=lambda f: (f.retracted, f.order)):
            survivor = survivors.setdefault((fact.triple, fact.start), fact)
            if survivor is not fact:
                self.facts.remove(fact)
                is_open = survivor.stated == survivor.cut == inf
                taken = {end: getattr(fact, end) for end in ("stated", "cut") if is_open}
                vars(survivor).update(taken)
                folds.append((survivor, fact, taken))
        self.merges.append((keep, merged, moved, folds, now))

    def undo(self):
        _, merged, moved, folds, _ = self.merges.pop()
        for survivor, fact, taken in folds:
            self.facts.append(fact)
            vars(survivor).update({end: inf for end, value in taken.items() if getattr(survivor, end) == value})
        for fact, end in moved:
            setattr(fact, end, merged)

    def record(self, at):
        for fact in self.facts:
            lost = self.end(fact) == fact.start < min(fact.stated, fact.cut)
            state = (fact.start, self.end(fact), fact.retracted, fact.confidence, lost)
            if not fact.history or fact.history[-1][1:] != state:
                fact.history.append((at, *state))

    def known(self, fact, known_at, merges):
        """Its state then. While it had lost its start to a fact that it has since taken in, it ends as that one did."""
        if not merges:
            return next((state[1:] for state in reversed(fact.history) if state[0] <= known_at), None)
        *earlier, (_, _, _, folds, merged_at) = merges
        state = self.known(fact, known_at, earlier)
        if state and state[-1] and known_at < merged_at:
            start, _, retracted, confidence, _ = state
            rivals = [self.known(other, known_at, earlier) for survivor, other, _ in folds if survivor is fact]
            if ends := [rival[1] for rival in rivals if rival and rival[0] == start < rival[1] and not rival[2]]:
                return start, max(ends), retracted, confidence, False
        return state

    def read(self, valid_at, known_at):
        """With no `valid_at`, of all time."""
        found = set()
        for fact in self.facts:
            if known := self.known(fact, known_at, self.merges):
                start, end, retracted, confidence, _ = known
                if valid_at is None or (start <= valid_at < end and not retracted):
                    found.add((fact.uuid, fact.subject, fact.object, start, end, retracted, confidence))
        return found
