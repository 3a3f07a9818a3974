"""Word lists for reading questions, and the stemming that gives related words one root."""

from collections.abc import Sequence
from enum import Flag, auto
from functools import lru_cache

from memory.common.terms import stem
from memory.english.lexicon import Form, Part, lemmas, parts, singular, verbs
from memory.english.words import BE, DO, HAVE, words

SUPPOSING = words("could would should might")
PAST_AUXILIARIES = words("was were did had")
AUXILIARIES = BE | DO | HAVE | SUPPOSING | {"can", "will"}
DETERMINERS = words(
    "the a an which what whose some any all many much same other another their his her its my our few this"
)
PREPOSITIONS = words(
    "of in at on for to from with by into under as over out up within among during since until through"
)
POSSESSIVES = words("'s ' 的 の")
NEGATIONS = words("not never no cannot without except besides neither nor 不 没")
# These say that two entities have a third in common: the first list for certain, the second perhaps.
SHARING = words("same share shares shared sharing together common")
MAYBE_SHARING = words("also other else alongside")
# A noun for someone who shares a relation, and the word for that relation.
COMPANIONS = {"colleague": "work", "coworker": "work", "teammate": "member", "classmate": "study"}
CONNECTING = words("related relation relationship connected connection linked link between know knows 关系")

_OTHER_STOP_WORDS = words(
    "who whom where when how why please "
    "i me you we us it he she they him them there this that these those one ones anyone someone anybody everyone "
    "anything something everything thing things and or but if so then than too exactly really actually just "
    "main primary various different each both whether got 's ' long more"
)
# These frame a question in "Do you know…" and "the name of…", and elsewhere may be its very point.
FRAMING = words("tell give show list find name names know remember recall remind say see like get")
NOW_WORDS = words("now currently current presently present nowadays still 现在 目前")
PAST_WORDS = words("ever ago once historically")
ENDED_WORDS = words("former formerly previous previously before earlier past anymore 以前 曾经")
FIRST_WORDS = words("first earliest originally")
LAST_WORDS = words("last latest newest recent recently")
ORDER_WORDS = ENDED_WORDS | FIRST_WORDS | LAST_WORDS
STOP_WORDS = (
    AUXILIARIES | DETERMINERS | PREPOSITIONS | POSSESSIVES | SHARING | MAYBE_SHARING | _OTHER_STOP_WORDS
    | NOW_WORDS | PAST_WORDS | ORDER_WORDS | words("after right")
)  # fmt: skip
# Any of these that is part of one of the group's relation names counts as that instead.
CHINESE_STOP_WORDS = words(
    "什么时候 哪一年 为什么 什么 哪些 哪里 哪儿 哪个 多少 请问 现在 目前 以前 曾经 "
    "的 了 在 是 吗 呢 吧 和 与 有 哪 谁 都 被 于 过"
)

# The words for a relation that says what its subject is.
_CLASSIFYING = "role job occupation profession title position", "kind type sort category class", "gender sex"
# These work with no embedder, and where one finds the words no closer than merely related ones.
_SYNONYMS = (
    *_CLASSIFYING,
    *("create make build produce", "like love enjoy", "price cost", "need require depend", "cause reason"),
    *("born birth", "die death dead", "due deadline", "spouse partner"),
)
# What an adjective measures, and whether it means more of that. With "", the noun that follows tells what.
SCALES = {
    adjective: (measure, is_more)
    for measure, more, less in (
        ("age", "old", "young"),
        ("date", "recent", ""),
        ("price", "expensive costly pricey", "cheap"),
        ("length", "long", "short"),
        ("height", "tall", ""),
        ("weight", "heavy", "light"),
        ("", "high large big great", "low small"),
    )
    for adjectives, is_more in ((more, True), (less, False))
    for adjective in adjectives.split()
}


class Category(Flag):
    """The broad type of an entity, used to check that it can answer "who", "where" or "when"."""

    PERSON = auto()
    ORGANIZATION = auto()
    PLACE = auto()
    ROLE = auto()
    THING = auto()
    TIME = auto()
    NUMBER = auto()
    CAUSE = auto()


ANY_CATEGORY = ~Category(0)
_CATEGORY_NOUNS = {
    Category.PERSON: "person people human individual",
    Category.ORGANIZATION: "organization organisation company firm business team club institution university school "
    "college department party group",
    Category.PLACE: "place location city town village country region state",
    Category.ROLE: "role occupation profession",
    Category.THING: "project product service",
    Category.TIME: "year date month day time",
    Category.CAUSE: "cause reason",
}


@lru_cache(maxsize=16384)
def root_of(word: str) -> str:
    """Returns a stem that is the same for "write", "wrote", "written" and "writers"."""
    bases = lemmas(word, Part.VERB)
    return stem(_verb_of_noun(word) or (word if word in bases or word == "born" else next(iter(bases), singular(word))))


def _verb_of_noun(word: str) -> str:
    """Returns "supply" for "suppliers" and "employ" for "employee", or "" if the noun is not made from a verb."""
    noun = singular(word)
    spellings = (
        (noun[:-2] + "ed", noun[:-2] + "ing", noun[:-2]) if len(noun) > 4 and noun.endswith(("er", "or", "ee")) else ()
    )
    return next((verb for spelling in spellings for verb in lemmas(spelling, Part.VERB)), "")


def is_agent_noun(word: str) -> bool:
    """Whether it is spelled like a noun for someone who does something."""
    return singular(word).endswith(("er", "or", "ist", "ian")) and len(word) > 4


def is_patient_noun(word: str) -> bool:
    """The managers of X manage it, but its employees are those whom it employs, and its dependencies what it needs."""
    return word.removesuffix("s").endswith(("ee", "ency", "encie", "requirement"))


def is_past(word: str) -> bool:
    return any(form & (Form.PAST | Form.PARTICIPLE) and base != word for base, form in verbs(word).items())


def may_be(word: str, part: Part) -> bool:
    """A word that the dictionary lacks may be any part of speech."""
    return bool(parts(word) & part) or not parts(word)


def frames(keys: Sequence[str], at: int) -> bool:
    """Whether the word only frames the question, as "tell" does in "tell me"."""
    polite = at == 0 or keys[at - 1] in ("you", "i", "please", "to", "would", ".", "!", "?", ":")
    asks_of_self = keys[at - 1] == "i" and not DO.isdisjoint(keys[:at])
    return keys[at] in FRAMING and not asks_of_self and (polite or "".join(keys[at + 1 : at + 2]) in ("of", "as", "me"))


def is_plural(word: str) -> bool:
    """Whether it is a plural noun, or ends like one, as a verb in the third person does."""
    return word == "people" or singular(word) != word or (word.endswith("s") and not word.endswith(("ss", "us", "is")))


CLASSIFYING_ROOTS = frozenset(map(root_of, " ".join(_CLASSIFYING).split()))
# Light verbs and the like, which alone say nothing of what happened.
LIGHT_ROOTS = frozenset(
    map(root_of, words("go come take get make bring let set start begin part step sign give tie break kind"))
)
# A "phone number" is a phone, and a "kind of tea" a tea.
FILLER_ROOTS = frozenset(map(root_of, words("number address name call kind type sort")))
SYNONYMS = {root_of(word): {root_of(one): one for one in line.split()} for line in _SYNONYMS for word in line.split()}
CATEGORY_OF_NOUN = {stem(noun): category for category, nouns in _CATEGORY_NOUNS.items() for noun in nouns.split()}
# Vectors put opposites, and the members of a small family, as close together as synonyms.
_OPPOSITES = (
    "buy sell, win lose, love hate, like hate, open close, start end, hire fire, import export, lend borrow, "
    "send receive, teach learn, live die, born birth die death, add remove, allow block, accept reject, "
    "increase decrease, precede follow, cause prevent, support oppose, produce consume, read write, upload download, "
    "arrive depart, pass fail, age height weight length width, phone email address, revenue profit cost budget salary"
)
_OPPOSED = [frozenset(map(root_of, family.split())) for family in _OPPOSITES.split(", ")]


def are_opposed(one: str, other: str) -> bool:
    roots = {root_of(one), root_of(other)}
    undone = any(
        {root_of(word.removeprefix(prefix)) for word in (one, other)} < roots for prefix in ("un", "dis", "non")
    )
    return undone or any(roots <= family for family in _OPPOSED)


# Nouns that share a relation and exclude each other.
_CONTRASTING_NOUNS = (
    "mother mum mom female, father dad male",
    "sister female, brother male",
    "daughter female, son male",
    "wife female, husband male",
    "cousin, aunt, uncle, niece, nephew, grandmother grandma, grandfather grandpa, grandson, granddaughter",
    "dog puppy pup, cat kitten, horse",
)
# For each of them, its own synonyms and then those of each rival.
NARROW_NOUNS = {
    noun: sorted((nouns.split() for nouns in line.split(", ")), key=lambda nouns: noun not in nouns)
    for line in _CONTRASTING_NOUNS
    for noun in line.replace(",", "").split()
    if not noun.endswith("male")
}
