"""Memory's enums as GraphQL enums. Import them from here."""

from memory.common.access import Role
from memory.common.attributes import Operator
from memory.common.direction import Direction
from memory.read.paging import OrderField
from schema.fields import describe_enum
from store.bookkeeping import ChangeKind
from store.jobs import Engine
from store.ontology import PropertyKind
from store.records import DatePrecision, EpisodeSource, LinkType, RevisionCause, ValueType

__all__ = [
    "ChangeKind",
    "DatePrecision",
    "Direction",
    "Engine",
    "EpisodeSource",
    "LinkType",
    "Operator",
    "OrderField",
    "PropertyKind",
    "RevisionCause",
    "Role",
    "ValueType",
]

describe_enum(
    Direction,
    "Which way to follow facts from an entity.",
    OUT="Facts that have it as their subject.",
    IN="Facts that have it as their object.",
    BOTH="Facts that have it at either end.",
)
describe_enum(
    Role,
    "What a credential may do in its groups.",
    READ="It may run queries and subscriptions.",
    WRITE="It may also run mutations.",
    ADMIN="It may also delete a group.",
)
describe_enum(
    Engine,
    "What drives `ingest` and `ask`.",
    CLAUDE="A Claude model, through Anthropic's API.",
    LOCAL="Rules that run in the server and need no key.",
    OPENAI_COMPATIBLE="Any model behind an OpenAI-compatible Chat Completions API.",
)
describe_enum(
    EpisodeSource,
    "The form of an episode's content.",
    TEXT="Prose, such as a note or a document.",
    MESSAGE="A turn of a conversation, usually as `Speaker: words`.",
    JSON="A JSON document.",
    FACT_TRIPLE="A fact that was stated as subject, relation and object.",
)
describe_enum(
    ValueType,
    "What kind of value a fact has as its object.",
    TEXT="Any short text. It matches as a name does.",
    NUMBER="Digits, such as `82000` or `-19.90`. A currency or measure goes in `unit`.",
    BOOLEAN="`true` or `false`.",
    DATE="A year, month, day or time, in a form that DateTime accepts.",
)
describe_enum(
    DatePrecision,
    "How exactly a date is known.",
    YEAR="Only its year.",
    MONTH="Only its month.",
    DAY="Only its day.",
    INSTANT="It was given with a time of day.",
    SAID="No date was stated, so it is when the fact was said or written.",
)
describe_enum(
    RevisionCause,
    "Why a fact got a new revision.",
    ASSERTED="It was first stored.",
    UPDATED="Its wording, confidence, dates, attributes, flags or sources changed.",
    SUPERSEDED="A later fact ended it: one that `replaces`, or one of a single-valued relation.",
    INVALIDATED="It was reported to have stopped being true.",
    RETRACTED="It was reported never to have been true.",
    REOPENED="What had ended it was moved, retracted or deleted.",
)
describe_enum(
    LinkType,
    "The kinds of edge that are not facts.",
    MENTIONS="From an episode to an entity that it names.",
    HAS_MEMBER="From a community to an entity or another community.",
    HAS_EPISODE="From a saga to one of its episodes.",
    NEXT_EPISODE="From an episode to the one that follows it.",
)
describe_enum(
    OrderField,
    "What a list is sorted by. Ties are broken by uuid.",
    UUID="The uuid.",
    CREATED_AT="When the server first stored the record.",
    VALID_AT="When a fact starts (those with no start first), or when an episode was said. Not for entities.",
    NAME="The name, ignoring case; for a fact, its relation.",
    CONFIDENCE="The confidence. Only for facts.",
    ATTRIBUTE="The attribute named in `attribute`: numbers, then strings, then booleans. Any other comes last.",
)
describe_enum(
    Operator,
    "How an attribute is compared with a value. A record without the attribute passes only EXISTS with false.",
    EQ="It is exactly the value.",
    NE="It is anything but the value.",
    LT="It is less than the value; both are numbers, or both are strings.",
    LTE="It is less than or equal to the value.",
    GT="It is greater than the value.",
    GTE="It is greater than or equal to the value.",
    IN="It is one of the items of the value, a list.",
    CONTAINS="It is a list with the value as an item, or a string with the value in it, ignoring case.",
    STARTS_WITH="It is a string that starts with the value, ignoring case.",
    EXISTS="It is there; with the value false, it is not.",
)
describe_enum(
    PropertyKind,
    "The JSON values that a declared property accepts.",
    STRING="A string.",
    INT="A whole number.",
    FLOAT="Any number.",
    BOOLEAN="true or false.",
    DATETIME="A string in a form that DateTime accepts.",
    LIST="A list of anything.",
    OBJECT="An object with any keys.",
)
describe_enum(
    ChangeKind,
    "What happened to a record.",
    CREATED="It was stored for the first time.",
    UPDATED="It changed.",
    INVALIDATED="It is a fact, and was ended, superseded or retracted.",
    DELETED="It was erased, or merged into another.",
)
