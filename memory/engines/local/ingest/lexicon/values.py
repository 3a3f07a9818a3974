"""The everyday relations whose object is a value, and the words that mark a value as one of theirs.

Their wordings are written as in `relations`. The condition `!listed` takes only a value that `fitting_value` knows.
"""

from memory.engines.local.ingest.lexicon.relations import Everyday, Kind
from memory.english.words import words
from store.records import ValueType

_TEXT = ValueType.TEXT

EVERYDAY_VALUES = (
    Everyday(
        "allergic_to", Kind.PERSON, Kind.VALUE,
        holds="be * allergic to, have|get * allergy|allergies to, have|get !listed",
        begins="become allergic to, develop * allergy to, develop !listed", ends="outgrow !listed",
        spellings="allergy, allergies, has allergy, is allergic to",
        says="{} is allergic to {}", value_type=_TEXT, pinned=True,
    ),
    Everyday(
        "has_condition", Kind.PERSON, Kind.VALUE,
        holds="have|get !listed, be !listed, suffer from !listed, live with !listed",
        begins="be diagnosed with, develop !listed", ends="recover from !listed",
        spellings="medical condition, medical conditions, diagnosis, diagnosed with",
        says="{} has {}", value_type=_TEXT, pinned=True,
    ),
    Everyday(
        "follows_diet", Kind.PERSON, Kind.VALUE,
        holds="be !listed, be on !listed, follow|keep|eat !listed", begins="become|go|turn !listed",
        spellings="diet, has diet, dietary restriction, dietary restrictions",
        says="{} follows a {} diet", value_type=_TEXT, pinned=True,
    ),
    Everyday(
        "has_instruction", Kind.PERSON, Kind.VALUE, spellings="standing instruction",
        says="{} asks: {}", value_type=_TEXT, pinned=True,
    ),
    Everyday(
        "goes_by", Kind.PERSON, Kind.VALUE, spellings="preferred name",
        says="{} wants to be called {}", value_type=_TEXT, pinned=True,
    ),
    Everyday(
        "deadline", Kind.ANY, Kind.VALUE, holds="be due", spellings="due date", says="{} is due on {}",
        value_type=ValueType.DATE,
    ),
    Everyday(
        "price", Kind.THING, Kind.VALUE, holds="cost, be priced at", spellings="has price, costs",
        says="{} costs {}", value_type=ValueType.NUMBER,
    ),
)  # fmt: skip

# Nouns for something of which a subject has one at a time. Their value may be any plain word.
PROPERTIES = words(
    """status state stage phase priority severity tier plan level rating size colour color type language timezone zone
    name nickname username handle pronouns nationality address email occupation profession"""
)
# With one of these, any noun is such a property: "my favourite food".
CHOSEN = words("favourite favorite fav fave preferred default")
# Their digits are no amount.
IDENTIFIERS = words("number id code zip postcode pin phone mobile version")

_DESCRIBING = ("has_condition", "follows_diet")
_DIETS = words("vegetarian vegan pescatarian pescetarian kosher halal keto paleo teetotal plant-based")
_CONDITIONS = words(
    """diabetes asthma epilepsy cancer hypertension migraine migraines eczema adhd autism dyslexia depression anxiety
    dementia lupus gout ibs copd hiv ptsd ocd insomnia apnea apnoea anaemia anemia haemophilia hemophilia pacemaker"""
)
_KINDS_OF_CONDITION = words("disease syndrome disorder intolerance")
_CONDITION_ENDINGS = (
    "itis",
    "sclerosis",
    "porosis",
    "fibrosis",
    "metriosis",
    "thyroidism",
    "heart condition",
    "blood pressure",
)
_AFFECTED = words("diabetic asthmatic epileptic coeliac celiac pregnant autistic dyslexic anaemic anemic deaf")
_NOT_SO = words("former ex- anti non")
_SEVERITIES = words("severe serious mild bad slight strong deadly life-threatening")


def fitting_value(relation: str, value: str, follows_be: bool) -> str | None:
    """Returns the value that these words give an everyday relation, if they do: "peanut" for "bad peanut allergy"."""
    *others, last = value.split()
    word = last.lower()
    # "Is becoming vegan" and "is a former vegan" say that it does not hold.
    if follows_be and any(other.lower() in _NOT_SO or other.endswith("ing") for other in others):
        return None
    if relation == "allergic_to":
        allergen = " ".join(other for other in others if other.lower() not in _SEVERITIES)
        return allergen if word == "allergy" and allergen else None
    if relation == "follows_diet":
        if word == "diet":
            return " ".join(others) or None
        return last if word in _DIETS or word in ("gluten-free", "dairy-free") else None
    if follows_be:
        return value if word in _AFFECTED or (word.endswith("intolerant") and value.lower() != "intolerant") else None
    is_named = word in _CONDITIONS or value.lower().endswith(_CONDITION_ENDINGS)
    return value if is_named or (word in _KINDS_OF_CONDITION and others) else None


def wording(relation: str, value: str) -> str | None:
    """Returns a sentence that suits this value better than its relation's own: "Ana is diabetic"."""
    return "{} is {}" if relation in _DESCRIBING and describes_a_person(value) else None


def describes_a_person(value: str) -> bool:
    return any(fitting_value(relation, value, follows_be=True) == value for relation in _DESCRIBING)
