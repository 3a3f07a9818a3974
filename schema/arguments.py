"""Arguments that many fields take, each described once."""

from typing import Annotated

from strawberry import ID, argument

from memory.common.limits import MAX_PAGE_SIZE
from schema.enums import Direction
from schema.filters import EntityEdgeFilter, EntityFilter, Order, TimeFilter

PAGE_SIZE = 50

GroupId = Annotated[
    str, argument("The group: up to 128 of A-Z, a-z, 0-9, `_` and `-`; after a first letter or digit, also `@ . | +`.")
]
GroupIds = Annotated[list[str], argument("The groups to read; at least one.")]
Uuid = Annotated[ID, argument("The record's uuid.")]
First = Annotated[int, argument(f"The most to give, from 0 to {MAX_PAGE_SIZE}.")]
After = Annotated[
    str | None, argument("The `endCursor` of the page before. In the default order, a uuid does as well.")
]
MaxChars = Annotated[int, argument("The most characters to give.")]
OrderBy = Annotated[Order | None, argument("The order; by uuid, descending, if left out.")]
Time = Annotated[TimeFilter | None, argument("When the facts must hold; now, if left out.")]
Way = Annotated[Direction, argument("Which end of the facts the entity is at.")]
WhichEntities = Annotated[EntityFilter | None, argument("Keeps only the entities that pass.")]
WhichFacts = Annotated[EntityEdgeFilter | None, argument("Keeps only the facts that pass.")]
