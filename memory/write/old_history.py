"""Gives shelves to the records of format 1, in which every revision of a fact copied all its claims."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count, takewhile
from operator import attrgetter, eq
from typing import TypeVar
from uuid import NAMESPACE_OID, uuid5

from msgspec.structs import replace

from memory.common.shelves import PLACE_STEP, shelved, trimmed, with_shelved
from memory.write.shelving import needs_shelf, restatement
from store.bookkeeping import Merge
from store.instants import FOREVER
from store.records import Entity, Fact, FactVersion, PastFact, Record, Shelf
from store.shelves import ShelvedClaim

Whole = TypeVar("Whole", Entity, Fact, PastFact)


def is_unshelved(record: Record) -> bool:
    """Tells whether the record holds so many claims that it should have a shelf, and has none."""
    return isinstance(record, Entity | FactVersion) and not record.shelf and needs_shelf(record)


class ShelfBuilder:
    """Fills one record's shelf from its revisions, which it must be given oldest first."""

    def __init__(self, owner: Entity | Fact) -> None:
        self.shelf = Shelf(uuid=_derived_uuid(owner.group_id, owner.uuid, owner.created_at))
        # The rows of the latest revision's claims, and those that an earlier one had.
        self.standing: list[ShelvedClaim] = []
        self.removed: list[ShelvedClaim] = []
        self._claims: Sequence[object] = ()
        self._places = count(PLACE_STEP, PLACE_STEP)

    def add(self, version: Entity | Fact | PastFact) -> None:
        claims, at = version.claims, version.created_at if isinstance(version, Entity) else version.recorded_at
        same = len(list(takewhile(bool, map(eq, claims, self._claims))))
        self.removed += (replace(row, removed_at=at) for row in self.standing[same:])
        del self.standing[same:]
        for claim in claims[same:]:
            place = next(self._places)
            self.shelf = replace(self.shelf, last_place=place)
            uuid = _derived_uuid(self.shelf.uuid, place)
            self.standing.append(shelved(replace(version, shelf=self.shelf), replace(claim, place=place), uuid, at))
        self._claims = claims


def on_shelf(version: Whole, shelf: Shelf, standing: Iterable[ShelvedClaim]) -> Whole:
    """Gives a revision as it is stored once its claims, which are `standing`, are on the shelf."""
    claims = tuple(row.claim for row in standing)
    return trimmed(replace(version, claims=claims, shelf=Shelf(uuid=shelf.uuid, last_place=shelf.last_place)))


def run_on(
    earlier: PastFact | None, past: PastFact, shelf: Shelf, standing: Iterable[ShelvedClaim]
) -> tuple[PastFact, Record | None]:
    """Gives the revision that stands for `past`: itself on the shelf, or the earlier one with a restatement."""
    uuid = _derived_uuid(shelf.uuid, "at", past.recorded_at)
    if earlier and (kept := restatement(earlier, replace(past, shelf=shelf), uuid)):
        return replace(earlier, replaced_at=past.replaced_at), kept
    return on_shelf(past, shelf, standing), None


def shelved_history(fact: Fact, history: Iterable[PastFact]) -> Iterator[Record]:
    """Yields all that is stored of a fact, reading one of its earlier revisions at a time."""
    builder, running = ShelfBuilder(fact), None
    for past in history:
        earlier, kept = running, None
        if is_unshelved(past):
            builder.add(past)
            running, kept = run_on(earlier, past, builder.shelf, builder.standing)
        else:
            running = past
        if finished := kept or earlier:
            yield finished
    if running:
        yield running
    yield from shelved_record(fact, builder)


def has_unshelved_folds(record: Record) -> bool:
    return isinstance(record, Merge) and any(is_unshelved(fact) for fold in record.folds for fact in fold[1:])


def shelved_merge(merge: Merge) -> Iterator[Record]:
    """Yields the merge as it is stored once the facts that it folded have shelves, and then what stands on those."""
    histories: defaultdict[str, list[PastFact]] = defaultdict(list)
    for past in sorted(merge.folded_history, key=attrgetter("recorded_at")):
        histories[past.fact_uuid].append(past)
    rows: list[Record] = []

    def with_shelf(fact: Fact) -> Fact:
        records = list(shelved_history(fact, histories[fact.uuid]))
        histories[fact.uuid] = [record for record in records if isinstance(record, PastFact)]
        rows.extend(record for record in records if not isinstance(record, Fact | PastFact))
        # An undo needs every claim of the copy at hand.
        standing = (row for row in records if isinstance(row, ShelvedClaim) and row.removed_at == FOREVER)
        return with_shelved(next(record for record in records if isinstance(record, Fact)), standing)

    folds = tuple((kept, *(with_shelf(f) if is_unshelved(f) else f for f in folded)) for kept, *folded in merge.folds)
    yield replace(merge, folds=folds, folded_history=tuple(chain.from_iterable(histories.values())))
    yield from rows


def shelved_record(record: Entity | Fact, builder: ShelfBuilder) -> Iterator[Record]:
    builder.add(record)
    yield on_shelf(record, builder.shelf, builder.standing)  # type: ignore[type-var]
    yield from (*builder.removed, *builder.standing)


def _derived_uuid(*parts: object) -> str:
    """The same each time, so that a restore that was interrupted goes on with the same records."""
    return str(uuid5(NAMESPACE_OID, ascii(parts)))
