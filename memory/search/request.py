"""The parameters of a search."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from memory.common.when import When
from memory.read.filters import EntityFilter, EpisodeFilter, FactFilter


class SearchMode(StrEnum):
    HYBRID = "HYBRID"
    KEYWORD = "KEYWORD"
    SEMANTIC = "SEMANTIC"


@dataclass(frozen=True, slots=True)
class SearchRequest:
    group_ids: Sequence[str]
    query: str
    mode: SearchMode = SearchMode.HYBRID
    first: int = 10
    when: When | None = None
    entities: EntityFilter = field(default_factory=EntityFilter)
    facts: FactFilter = field(default_factory=FactFilter)
    episodes: EpisodeFilter = field(default_factory=EpisodeFilter)
    # The uuid of an entity. Records that are few hops from it rank higher.
    near: str | None = None
    # The MMR weight, from 0 to 1. At 0, hits are ranked by score alone.
    diversity: float = 0
    # Who "I" is: an entity's name, alias or id. Their profile opens the context.
    speaker: str | None = None
    # Whether episodes are also found by their titles and through their links to the best hits.
    multi_hop: bool = True
