"""The graph's records. Their JSON form is the stored format: add fields with defaults, and never rename one."""

from enum import StrEnum
from typing import Any, ClassVar, TypeAlias

from msgspec import Struct

from store.instants import BEGINNING, FOREVER, Instant, end_or_none, start_or_none

Attributes: TypeAlias = dict[str, Any]
# The start and end of some words in an episode's content, in code points.
TextSpan: TypeAlias = tuple[int, int]


class Value(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Immutable data; `msgspec.structs.replace` gives a changed copy."""


class Record(Value, frozen=True, kw_only=True):
    # What a query may filter, order or project by: fields and properties with scalar values.
    COLUMNS: ClassVar[tuple[str, ...]] = ("uuid", "group_id", "created_at")
    # Format 2's columns. They are listed apart, since backends of format 1 make their statements from `COLUMNS`.
    FLAGS: ClassVar[tuple[str, ...]] = ()

    uuid: str
    group_id: str
    created_at: Instant

    @classmethod
    def all_columns(cls) -> tuple[str, ...]:
        return cls.COLUMNS + cls.FLAGS


class Named(Record, frozen=True, kw_only=True):
    COLUMNS = (*Record.COLUMNS, "name_key")

    name: str
    # The name as it is matched and ordered.
    name_key: str


class Shelf(Value, frozen=True, kw_only=True):
    """Where a fact or entity with many claims keeps them all. Its `claims` are then a few that add up to the same."""

    uuid: str
    last_place: int = 0
    # How many more episodes support the fact than its `episode_uuids` lists.
    unlisted: int = 0
    # The places of further claims that a write has fetched. Only a merge's copy is stored with any.
    taken_down: tuple[int, ...] = ()


class EntityClaim(Value, frozen=True, kw_only=True):
    """What one source said of an entity. `episode` is None for a caller's own writes."""

    episode: str | None = None
    # The merged entity that it came with.
    via: str | None = None
    # When its episode was said.
    said_at: Instant | None = None
    # Set only once it has been renamed: on each renaming, and for the name before the first.
    name: str | None = None
    aliases: tuple[str, ...] = ()
    # Empty once a later summary, written from this one, has replaced it.
    summary: str | None = None
    attributes: Attributes = {}
    # Its rank on its entity's shelf, once it is on one.
    place: int | None = None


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
    shelf: Shelf | None = None
    # Only episodes have named it, so it goes when the last reference to it does.
    extracted: bool = False

    @property
    def is_value(self) -> bool:
        return False

    @property
    def label_lines(self) -> str:
        return "\n".join(self.labels)


class StandIn(Entity, frozen=True, kw_only=True):
    """The target of a value fact. It is made from that fact when it is read, and never stored."""

    @property
    def is_value(self) -> bool:
        return True


class EpisodeSource(StrEnum):
    TEXT = "TEXT"
    MESSAGE = "MESSAGE"
    JSON = "JSON"
    FACT_TRIPLE = "FACT_TRIPLE"


class NextVersion(Value, frozen=True, kw_only=True):
    """The episode that follows a document's version, with its times, so that a read need not fetch it."""

    uuid: str
    valid_at: Instant
    created_at: Instant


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
    # The seconds east of UTC with which `valid_at` was sent. They decide which day "today" is.
    utc_offset: int = 0
    # The parts of `content` that were forgotten.
    blanked: tuple[TextSpan, ...] = ()
    # That of the file that it was made from, by which an edited file finds it.
    path: str | None = None
    # Where in `content` each page or slide starts, from the first. Empty for a text without pages.
    page_starts: tuple[int, ...] = ()
    next_version: NextVersion | None = None
    # It was stored as a new version of an episode with its external id.
    is_later_version: bool = False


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


class DatePrecision(StrEnum):
    YEAR = "YEAR"
    MONTH = "MONTH"
    DAY = "DAY"
    INSTANT = "INSTANT"
    # No date was stated, so it is when the fact was said or written.
    SAID = "SAID"


class ValueType(StrEnum):
    TEXT = "TEXT"
    NUMBER = "NUMBER"
    BOOLEAN = "BOOLEAN"
    DATE = "DATE"


class FactValue(Value, frozen=True, kw_only=True):
    """A fact's object, where that is no entity. Of `number`, `boolean` and `date`, only its type's is set."""

    type: ValueType
    # As it was first sent, without its unit.
    written: str
    unit: str | None = None
    number: float | None = None
    boolean: bool | None = None
    date: Instant | None = None

    @property
    def text(self) -> str:
        return f"{self.written} {self.unit}" if self.unit else self.written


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
    # That of `start`, or else of `implied_start`.
    start_precision: DatePrecision | None = None
    stated_end_precision: DatePrecision | None = None
    cut_precision: DatePrecision | None = None
    replaces: bool | None = None
    pinned: bool | None = None
    # Kept only once an episode has retracted the fact, so that erasing that episode can take it back.
    retracts: bool | None = None
    # The time and arrival of its episode, and the words there that made the claim.
    said_at: Instant | None = None
    arrival: int = 0
    quote: TextSpan | None = None
    # The earlier versions of its episode that said the fact. Then `cut` counts only while no other source supports it.
    outdates: tuple[str, ...] = ()
    # Its rank on its fact's shelf, once it is on one.
    place: int | None = None


class FactVersion(Named, frozen=True, kw_only=True):
    """A fact as one revision left it. `name` is the relation."""

    COLUMNS = (
        *Named.COLUMNS,
        *("source", "target", "confidence", "start", "end", "holds", "expired_at", "recorded_at"),
    )
    FLAGS = ("is_value", "replaces", "pinned")

    source: str
    # With a value, this is the uuid of its stand-in, which no stored entity has.
    target: str
    value: FactValue | None = None
    sentence: str
    # False while the sentence is the default one, which follows the names of its ends.
    worded: bool = False
    confidence: float = 1.0
    attributes: Attributes = {}
    arrival: int = 0
    replaces: bool = False
    pinned: bool = False

    start: Instant = BEGINNING
    stated_end: Instant = FOREVER
    # Set by invalidation, apart from the stated end so that sending the triple again cannot undo it.
    cut: Instant = FOREVER
    # The first of the stated end, the cut, and the next start on its timeline.
    end: Instant = FOREVER
    # Each is None for an open end, and for a date that format 1 stored.
    start_precision: DatePrecision | None = None
    stated_end_precision: DatePrecision | None = None
    cut_precision: DatePrecision | None = None
    end_precision: DatePrecision | None = None
    retracted: bool = False
    expired_at: Instant | None = None
    superseded_by: str | None = None

    # Those of the supporting `claims`. With a shelf, there may be more.
    episode_uuids: tuple[str, ...] = ()
    # Empty until an episode touches it; then the stated fields above are these claims added up.
    claims: tuple[FactClaim, ...] = ()
    shelf: Shelf | None = None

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
    def is_value(self) -> bool:
        return self.value is not None

    @property
    def triple_key(self) -> tuple[str, str, str]:
        """Its subject, folded relation and object. The facts of one triple differ only in their dates."""
        return self.source, self.name_key, self.target

    @property
    def entity_ends(self) -> tuple[str, ...]:
        """The uuids of the stored entities that it joins."""
        return (self.source,) if self.value else (self.source, self.target)

    @property
    def source_count(self) -> int:
        return len(self.episode_uuids) + (self.shelf.unlisted if self.shelf else 0)

    @property
    def quotes(self) -> list[tuple[str, TextSpan]]:
        """The words that support it, each with its episode's uuid."""
        return list(dict.fromkeys((c.episode, c.quote) for c in self.claims if c.episode and c.quote and c.supports))

    @property
    def last_said_at(self) -> Instant:
        """When an episode last supported it. If none says when, it is when the fact was stored."""
        return max((c.said_at for c in self.claims if c.supports and c.said_at is not None), default=self.created_at)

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
    def valid_at_precision(self) -> DatePrecision | None:
        return None if self.start == BEGINNING else self.start_precision

    @property
    def invalid_at_precision(self) -> DatePrecision | None:
        return None if self.end == FOREVER else self.end_precision

    @property
    def stated_invalid_at(self) -> Instant | None:
        return end_or_none(self.own_end)


class Fact(FactVersion, frozen=True, kw_only=True):
    """The latest revision. Most facts have no other, and so cost one row."""

    @property
    def fact_uuid(self) -> str:
        return self.uuid


class PastFact(FactVersion, frozen=True, kw_only=True):
    """An earlier revision, known from `recorded_at` until `replaced_at`. Its own uuid is `<fact>@<recorded_at>`.

    If it has a shelf, it also stands for the `Restatement`s of that time.
    """

    COLUMNS = (*FactVersion.COLUMNS, "fact_uuid", "replaced_at")

    fact_uuid: str
    replaced_at: Instant
    # The moment that a read asked for; never stored.
    known_at: Instant | None = None


AnyFact: TypeAlias = Fact | PastFact
