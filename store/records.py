"""The graph's records. Their JSON form is the stored format: add fields with defaults, and never rename one."""

from enum import StrEnum
from typing import Any, ClassVar, TypeAlias

from msgspec import Struct

from store.instants import BEGINNING, FOREVER, Instant, end_or_none, start_or_none

Attributes: TypeAlias = dict[str, Any]


class Value(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Immutable data; `msgspec.structs.replace` gives a changed copy."""


class Record(Value, frozen=True, kw_only=True):
    # What a query may filter, order or project by: fields and properties with scalar values.
    COLUMNS: ClassVar[tuple[str, ...]] = ("uuid", "group_id", "created_at")

    uuid: str
    group_id: str
    created_at: Instant


class Named(Record, frozen=True, kw_only=True):
    COLUMNS = (*Record.COLUMNS, "name_key")

    name: str
    # The name as it is matched and ordered.
    name_key: str


class EntityClaim(Value, frozen=True, kw_only=True):
    """What one source said of an entity. `episode` is None for a caller's own writes."""

    episode: str | None = None
    # The merged entity that it came with.
    via: str | None = None
    aliases: tuple[str, ...] = ()
    # Empty once a later summary, written from this one, has replaced it.
    summary: str | None = None
    attributes: Attributes = {}


class Entity(Named, frozen=True, kw_only=True):
    COLUMNS = (*Named.COLUMNS, "name", "label_lines")

    external_id: str | None = None
    # The external ids of entities that were merged into it.
    other_ids: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    summary: str = ""
    attributes: Attributes = {}
    # Empty while only callers have written it; then aliases, summary and attributes are these claims added up.
    claims: tuple[EntityClaim, ...] = ()
    # Only episodes have named it, so it goes when the last reference to it does.
    extracted: bool = False

    @property
    def label_lines(self) -> str:
        return "\n".join(self.labels)


class EpisodeSource(StrEnum):
    TEXT = "TEXT"
    MESSAGE = "MESSAGE"
    JSON = "JSON"
    FACT_TRIPLE = "FACT_TRIPLE"


class Episode(Named, frozen=True, kw_only=True):
    COLUMNS = (*Named.COLUMNS, "external_id", "source_type", "speaker", "saga_uuid", "valid_at", "arrival")

    content: str
    valid_at: Instant
    # Counts up within the group, and breaks ties between equal times.
    arrival: int
    source_type: EpisodeSource = EpisodeSource.TEXT
    source_description: str = ""
    external_id: str | None = None
    speaker: str | None = None
    attributes: Attributes = {}
    saga_uuid: str | None = None


class Community(Named, frozen=True, kw_only=True):
    summary: str = ""
    # The records that its name and summary were written from; empty when a caller wrote them.
    sources: tuple[str, ...] = ()


class Saga(Named, frozen=True, kw_only=True):
    summary: str = ""


class LinkType(StrEnum):
    MENTIONS = "MENTIONS"
    HAS_MEMBER = "HAS_MEMBER"
    HAS_EPISODE = "HAS_EPISODE"
    NEXT_EPISODE = "NEXT_EPISODE"


class Link(Record, frozen=True, kw_only=True):
    """One of the four structural edges."""

    COLUMNS = (*Record.COLUMNS, "type", "source", "target")

    type: LinkType
    source: str
    target: str


class RevisionCause(StrEnum):
    ASSERTED = "ASSERTED"
    UPDATED = "UPDATED"
    SUPERSEDED = "SUPERSEDED"
    INVALIDATED = "INVALIDATED"
    RETRACTED = "RETRACTED"
    REOPENED = "REOPENED"


class FactClaim(Value, frozen=True, kw_only=True):
    """What one source said of a fact; None is "did not say". `episode` is None for a caller's own writes."""

    episode: str | None = None
    # False for a claim that only corrects or ends the fact, and so cannot keep it alive alone.
    supports: bool = True
    sentence: str | None = None
    confidence: float | None = None
    attributes: Attributes = {}
    start: Instant | None = None
    # The start to take when no claim gives one: when the episode was said.
    implied_start: Instant | None = None
    stated_end: Instant | None = None
    cut: Instant | None = None


class FactVersion(Named, frozen=True, kw_only=True):
    """A fact as one revision left it. `name` is the relation."""

    COLUMNS = (
        *Named.COLUMNS,
        *("source", "target", "confidence", "start", "end", "holds", "expired_at", "recorded_at"),
    )

    source: str
    target: str
    sentence: str
    # False while the sentence is the default one, which follows the names of its ends.
    worded: bool = False
    confidence: float = 1.0
    attributes: Attributes = {}
    arrival: int = 0

    start: Instant = BEGINNING
    stated_end: Instant = FOREVER
    # Set by invalidation, apart from the stated end so that sending the triple again cannot undo it.
    cut: Instant = FOREVER
    # The first of the stated end, the cut, and the next start on its timeline.
    end: Instant = FOREVER
    retracted: bool = False
    expired_at: Instant | None = None
    superseded_by: str | None = None

    episode_uuids: tuple[str, ...] = ()
    # Empty until an episode touches it; then the stated fields above are these claims added up.
    claims: tuple[FactClaim, ...] = ()

    recorded_at: Instant
    cause: RevisionCause = RevisionCause.ASSERTED
    actor: str | None = None
    reason: str | None = None
    cause_episode: str | None = None
    caused_by: str | None = None

    @property
    def holds(self) -> bool:
        """Whether there is any moment at which it is true."""
        return self.start < self.end and not self.retracted

    @property
    def own_end(self) -> Instant:
        """Its end if no other fact followed it."""
        return min(self.stated_end, self.cut)

    @property
    def valid_at(self) -> Instant | None:
        return start_or_none(self.start)

    @property
    def invalid_at(self) -> Instant | None:
        return end_or_none(self.end)

    @property
    def stated_invalid_at(self) -> Instant | None:
        return end_or_none(self.own_end)


class Fact(FactVersion, frozen=True, kw_only=True):
    """The latest revision. Most facts have no other, and so cost one row."""

    @property
    def fact_uuid(self) -> str:
        return self.uuid


class PastFact(FactVersion, frozen=True, kw_only=True):
    """An earlier revision, known from `recorded_at` until `replaced_at`. Its own uuid is `<fact>@<recorded_at>`."""

    COLUMNS = (*FactVersion.COLUMNS, "fact_uuid", "replaced_at")

    fact_uuid: str
    replaced_at: Instant
    # The moment that a read asked for; never stored.
    known_at: Instant | None = None


AnyFact: TypeAlias = Fact | PastFact
