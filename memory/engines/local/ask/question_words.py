"""Word lists for reading questions, and the stemming that gives related words one root."""

from enum import Flag, auto
from functools import lru_cache

from memory.common.terms import stem
from memory.english.lexicon import Form, bases, forms


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


BE = word_set("be is are am was were been being")
DO = word_set("do does did")
HAVE = word_set("has have had having")
MODALS = word_set("can could will would should might")
SUPPOSING = word_set("could would should might")
PAST_AUXILIARIES = word_set("was were did had")
AUXILIARIES = BE | DO | HAVE | MODALS
DETERMINERS = word_set(
    "the a an which what whose some any all many much same other another their his her its my our few this"
)
PREPOSITIONS = word_set(
    "of in at on for to from with by into under as over out up within among during since until through"
)
POSSESSIVES = word_set("'s ' 的 の")
NEGATIONS = word_set("not never no except besides neither nor 不 没")
# These say that two entities have a third in common: the first list for certain, the second perhaps.
SHARING = word_set("same share shares shared sharing together common")
MAYBE_SHARING = word_set("also other else alongside")
# A noun for someone who shares a relation, and the word for that relation.
COMPANIONS = {"colleague": "work", "coworker": "work", "teammate": "member", "classmate": "study"}
CONNECTING = word_set("related relation relationship connected connection linked link between know knows 关系")

_OTHER_STOP_WORDS = word_set(
    "who whom where when how why named called please "
    "i me you we us it he she they him them there this that these those one ones anyone someone anybody everyone "
    "anything something everything thing things and or but if so then than too exactly really actually just "
    "main primary primarily mainly various different each both whether got 's ' long more"
)
# These frame a question in "Do you know…" and "the name of…", and elsewhere may be its very point.
FRAMING = word_set("tell give show list listed find name names know remember recall remind say see like get")
NOW_WORDS = word_set("now currently current presently present nowadays still 现在 目前")
PAST_WORDS = word_set("ever ago once historically")
ENDED_WORDS = word_set("former formerly previous previously before earlier past anymore 以前 曾经")
FIRST_WORDS = word_set("first earliest originally")
LAST_WORDS = word_set("last latest recent recently")
STOP_WORDS = (
    AUXILIARIES | DETERMINERS | PREPOSITIONS | POSSESSIVES | SHARING | MAYBE_SHARING | _OTHER_STOP_WORDS
    | NOW_WORDS | PAST_WORDS | ENDED_WORDS | FIRST_WORDS | LAST_WORDS | word_set("after most right")
)  # fmt: skip
# Any of these that is part of one of the group's relation names counts as that instead.
CHINESE_STOP_WORDS = word_set(
    "什么时候 哪一年 为什么 什么 哪些 哪里 哪儿 哪个 多少 请问 现在 目前 以前 曾经 "
    "的 了 在 是 吗 呢 吧 和 与 有 哪 谁 都 被 于 过"
)

# Synonyms of words common in relation names. Word embeddings do not tell these from merely related words.
_SYNONYMS = (
    "kind type sort category class genre",
    "about topic subject theme tag keyword describe",
    "write author",
    "create make build produce",
    "like love enjoy",
    "price cost",
    "role job occupation profession title position",
    "prize award",
    "need require depend",
)


class Category(Flag):
    """The broad type of an entity, used to check that it can answer "who", "where" or "when"."""

    PERSON = auto()
    ORGANIZATION = auto()
    PLACE = auto()
    ROLE = auto()
    THING = auto()
    TIME = auto()
    NUMBER = auto()


ANY_CATEGORY = ~Category(0)
_CATEGORY_NOUNS = {
    Category.PERSON: "person people man men woman women human individual",
    Category.ORGANIZATION: "organization organisation company firm business team club institution university school "
    "college department party group",
    Category.PLACE: "place location city town village country region state",
    Category.ROLE: "role occupation profession",
    Category.THING: "project product service",
    Category.TIME: "year date month day time",
}


@lru_cache(maxsize=16384)
def root_of(word: str) -> str:
    """Returns a stem that is the same for "write", "wrote", "written" and "writers"."""
    if not word.isascii() or len(word) < 3:
        return word
    irregular = [base for base in bases(word) if not word.startswith(base[:-1]) or word.endswith("en")]
    found = stem(irregular[0] if irregular else word)
    if is_agent_noun(found):
        found = found.removesuffix("er").removesuffix("or")
    found = found.removesuffix("e") if len(found) > 4 else found
    # The stem of "allergy" is "allergi", and that of "allergic" is "allerg".
    found = found.removesuffix("i") if len(found) > 5 else found
    return found[:-1] if len(found) > 3 and found[-1] == found[-2] else found


def is_agent_noun(word: str) -> bool:
    return word.removesuffix("s").endswith(("er", "or")) and len(word) > 4


def is_past(word: str) -> bool:
    past = Form.PAST | Form.PARTICIPLE
    return word == "born" or any(base != word and forms(base).get(word, Form.BASE) & past for base in bases(word))


def is_plural(word: str) -> bool:
    """Whether the word ends like a plural noun, which a verb in the third person also does."""
    return word.endswith("s") and not word.endswith(("ss", "us", "is"))


# These say that two things go together, and not how.
VAGUE_ROOTS = frozenset(map(root_of, word_set("appear feature involve associate participate concern")))
# Light verbs and the like, which alone say nothing of what happened.
LIGHT_ROOTS = frozenset(
    map(root_of, word_set("go come take get make bring let set start begin part step sign give tie break kind"))
)
# A "phone number" is a phone, and an "email address" an email.
FILLER_ROOTS = frozenset(map(root_of, word_set("number address")))
SYNONYMS = {root_of(word): frozenset(map(root_of, line.split())) for line in _SYNONYMS for word in line.split()}
CATEGORY_OF_NOUN = {stem(noun): category for category, nouns in _CATEGORY_NOUNS.items() for noun in nouns.split()}
# Vectors put opposites as close together as synonyms.
_OPPOSITES = (
    "buy sell, win lose, love hate, like hate, open close, start end, hire fire, import export, lend borrow, "
    "send receive, teach learn, live die, add remove, allow block, accept reject, increase decrease, precede follow, "
    "cause prevent, support oppose, produce consume, read write, upload download, arrive depart, pass fail"
)
_OPPOSED = frozenset(frozenset(map(root_of, pair.split())) for pair in _OPPOSITES.split(", "))


def are_opposed(one: str, other: str) -> bool:
    """Whether two roots are opposites."""
    undone = any(prefix + one == other or prefix + other == one for prefix in ("un", "dis", "de", "in", "non"))
    return undone or frozenset((one, other)) in _OPPOSED


# Nouns that share a relation and exclude each other.
_CONTRASTING_NOUNS = (
    "mother mum mom, father dad",
    "sister, brother",
    "son, daughter",
    "cousin, aunt, uncle, niece, nephew, grandmother grandma, grandfather grandpa, grandson, granddaughter",
    "dog puppy pup, cat kitten, horse",
)
# For each of them, its own synonyms and then those of each rival.
NARROW_NOUNS = {
    noun: sorted((nouns.split() for nouns in line.split(", ")), key=lambda nouns: noun not in nouns)
    for line in _CONTRASTING_NOUNS
    for noun in line.replace(",", "").split()
}
