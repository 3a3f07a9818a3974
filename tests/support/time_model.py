"""The rules of time, restated as plainly as possible and with no code in common with the product."""

from copy import copy
from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple


class Word(NamedTuple):
    """One statement of a fact: by an episode, which has a turn, or by a caller."""

    # When it was said, and a number that orders the episodes.
    turn: tuple | None
    is_dated: bool
    replaces: bool | None
    text: str | None = None
    # A correction does not keep a fact alive.
    supports: bool = True
    # It was moved to a resumed fact, and stays here only as a source.
    has_moved: bool = False


@dataclass(eq=False)
class ModelFact:
    subject: str
    relation: str
    # A name, or a number for a value.
    object: str | float
    order: int
    start: float = -inf
    stated: float = inf
    cut: float = inf
    confidence: float = 1.0
    retracted: bool = False
    # Its start was taken from the clock or from an episode.
    is_said: bool = False
    words: tuple = ()
    uuid: str | None = None
    # (recorded, start, end, retracted, confidence, replaces, lost its start to another), oldest first.
    history: list = field(default_factory=list)

    @property
    def triple(self):
        return self.subject, self.relation, self.object

    @property
    def own_end(self):
        return min(self.stated, self.cut)

    @property
    def replaces(self):
        return [False, *(word.replaces for word in self.words if word.replaces is not None)][-1]

    @property
    def last_said(self):
        return max((word.turn for word in self.words if word.turn), default=(self.start, self.order))

    @property
    def last_said_to_replace(self):
        """The last turn at which an episode said that it replaced the others from its start."""
        words = [w for w in self.words if w.turn and w.replaces and (w.is_dated or w.turn[0] == self.start)]
        return max((w.turn for w in words if self.replaces and w.turn[0] < self.own_end), default=(-inf, 0))

    def state(self):
        return self.start, self.stated, self.cut, self.confidence, self.replaces


class Refused(Exception):
    pass


class TimeModel:
    def __init__(self, single_valued):
        self.single_valued = single_valued
        self.facts = []
        self.merges = []
        self.made = 0
        # Each episode's text, by the text that it was sent with.
        self.texts = {}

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
        return [f for f in self.facts if (f.subject, f.relation) == (subject, relation) and not f.retracted]

    def ends_others(self, fact):
        return fact.replaces or fact.relation in self.single_valued

    def ruler(self, fact):
        """The replacing fact that was said, after this one was, to have begun no later and still to hold."""
        line = self.timeline(fact.subject, fact.relation)
        if not fact.is_said or fact.retracted or all(other.last_said_to_replace <= fact.last_said for other in line):
            return None
        earlier = [f for f in line if f.start < fact.start and self.ends_others(f) and not self.ruler(f)]
        earlier.sort(key=lambda f: (f.start, f.order))
        latest = [f for f in earlier if f.start == earlier[-1].start]
        rivals = latest[-1:] if fact.relation in self.single_valued else latest
        rivals += [f for f in line if f.start == fact.start]
        return max(
            (f for f in rivals if f.last_said_to_replace > fact.last_said),
            key=lambda f: f.last_said_to_replace,
            default=None,
        )

    def successor(self, fact):
        line = [] if fact.retracted else self.timeline(fact.subject, fact.relation)
        if fact.relation in self.single_valued:
            later = [other for other in line if (other.start, other.order) > (fact.start, fact.order)]
        else:
            later = [other for other in line if other.start > fact.start and other.replaces]
        return min((f for f in later if not self.ruler(f)), key=lambda f: (f.start, f.order), default=None)

    def end(self, fact):
        if self.ruler(fact):
            return min(fact.start, fact.own_end)
        return min(fact.own_end, successor.start if (successor := self.successor(fact)) else inf)

    def holding(self, facts, at):
        return [fact for fact in facts if not fact.retracted and fact.start <= at < self.end(fact)]

    def may_be_older(self, fact):
        """Only episodes say when it began, and they say only that it held when they were said."""
        return fact and fact.is_said and fact.words[0].turn and not fact.replaces and self.holding([fact], fact.start)

    def upsert(self, subject, relation, object_, start, end, confidence, replaces, now, importing=False, text=None):
        """With a `text`, an episode says it, and `now` is that episode's time."""
        triple = (self.entity(subject), relation, self.entity(object_))
        line = self.timeline(*triple[:2])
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
            has_rival = replaces and any(f.triple != triple for f in self.holding(line, now))
            meant = ([] if has_rival else self.holding(same, now)) or [f for f in same if f.start == now]
            following = min((f for f in same if f.start > now), key=lambda f: f.start, default=None)
            if text and not (meant or replaces or relation in self.single_valued) and self.may_be_older(following):
                following.start, meant = now, [following]
        self.made += 1
        if meant:
            fact = meant[-1]
        else:
            has_past = (
                any(f.retracted or self.end(f) <= now for f in same)
                or (line and relation in self.single_valued)
                or any(f.replaces and -inf < f.start <= now for f in line)
            )
            starts_now = start is end is None and bool(replaces or (not importing and (text or has_past)))
            fact = ModelFact(*triple, self.made, now if starts_now else -inf, is_said=starts_now)
            self.facts.append(fact)
        before = fact.state()
        for name, value in (("start", start), ("stated", end), ("confidence", confidence)):
            if value is not None:
                setattr(fact, name, value)
        fact.is_said = fact.is_said and start is None
        word = Word((now, self.made) if text else None, start is not None, replaces, text)
        if text:
            self.texts[text] = text
        # A caller's word is kept only if it is its first, or changes something.
        if (
            text
            or all(w.turn for w in fact.words if w.supports)
            or before != fact.state()
            or replaces not in (None, fact.replaces)
        ):
            fact.words += (word,)
        return fact

    def resume(self):
        """Moves each saying that a write has left after its fact's end to the fact that holds then, or to a new one."""
        for fact in self.facts:
            end = self.end(fact)
            cause = self.ruler(fact) or self.successor(fact)
            floor = cause.last_said_to_replace if cause and end < fact.own_end else (-inf, 0)
            sayings = [w for w in fact.words if w.turn and not (w.is_dated or w.has_moved or fact.retracted)]
            later = sorted(w for w in sayings if end < w.turn[0] < fact.own_end and w.turn >= floor)
            if not later:
                continue
            at, twins = later[0].turn[0], [f for f in self.facts if f.triple == fact.triple]
            twins.sort(key=lambda f: (not f.retracted, f.start))
            if meant := self.holding(twins, at) or [f for f in twins if f.start == at]:
                meant[-1].words += tuple(later)
            else:
                self.made += 1
                plain = [f for f in self.timeline(*fact.triple[:2]) if f.triple != fact.triple and not f.replaces]
                was_sole = cause.replaces and all(self.end(f) <= fact.start for f in plain)
                words = (later[0]._replace(replaces=fact.replaces or was_sole or None), *later[1:])
                self.facts.append(
                    ModelFact(*fact.triple, self.made, at, fact.stated, fact.cut, is_said=True, words=words)
                )
            fact.words = tuple(word for word in fact.words if word not in later)
            if not any(word.supports for word in fact.words):
                fact.words = (later[0]._replace(has_moved=True), *fact.words)
            return self.resume()
        return None

    def forget(self, fact):
        for word in fact.words:
            if word.text:
                self.texts[word.text] = "█" * len(word.text)
        self.delete(fact)

    def correct(self, fact, start, end, retracted, replaces=None):
        before = (fact.start, min(fact.stated, fact.cut))
        if replaces not in (None, fact.replaces):
            fact.words += (Word(None, False, replaces, supports=False),)
        if start is not None:
            fact.start, fact.is_said = start, False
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
                gains = fact.replaces and not survivor.replaces
                survivor.words += (Word(None, False, True),) * gains
                folds.append((survivor, fact, taken, gains))
        self.merges.append((keep, merged, moved, folds, now))

    def undo(self):
        _, merged, moved, folds, _ = self.merges.pop()
        for survivor, fact, taken, gained in folds:
            survivor.words += (Word(None, False, False),) * gained
            self.facts.append(fact)
            vars(survivor).update({end: inf for end, value in taken.items() if getattr(survivor, end) == value})
        for fact, end in moved:
            setattr(fact, end, merged)

    def record(self, at):
        for fact in self.facts:
            lost = self.end(fact) == fact.start < min(fact.stated, fact.cut)
            state = (fact.start, self.end(fact), fact.retracted, fact.confidence, fact.replaces, lost)
            if not fact.history or fact.history[-1][1:] != state:
                fact.history.append((at, *state))

    def known(self, fact, known_at, merges):
        """Its state then. While it had lost its start to a fact that it has since taken in, it ends as that one did."""
        if not merges:
            return next((state[1:] for state in reversed(fact.history) if state[0] <= known_at), None)
        *earlier, (_, _, _, folds, merged_at) = merges
        state = self.known(fact, known_at, earlier)
        if state and state[-1] and known_at < merged_at:
            start, _, retracted, confidence, replaces, _ = state
            rivals = [self.known(other, known_at, earlier) for survivor, other, *_ in folds if survivor is fact]
            if ends := [rival[1] for rival in rivals if rival and rival[0] == start < rival[1] and not rival[2]]:
                return start, max(ends), retracted, confidence, replaces, False
        return state

    def read(self, valid_at, known_at):
        """With no `valid_at`, of all time."""
        found = set()
        for fact in self.facts:
            if known := self.known(fact, known_at, self.merges):
                start, end, retracted, confidence, replaces, _ = known
                if valid_at is None or (start <= valid_at < end and not retracted):
                    found.add((fact.uuid, fact.subject, fact.object, start, end, retracted, confidence, replaces))
        return found
