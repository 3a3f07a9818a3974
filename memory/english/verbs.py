"""The forms of English verbs."""

from enum import Flag, auto

from memory.english.words import words


class Form(Flag):
    BASE = auto()
    THIRD = auto()
    PAST = auto()
    PARTICIPLE = auto()
    GERUND = auto()


_PRINCIPAL_PARTS = """become/became/become begin/began/begun break/broke/broken bring/brought/brought
    build/built/built buy/bought/bought choose/chose/chosen come/came/come do/did/done
    draw/drew/drawn drive/drove/driven eat/ate/eaten find/found/found fly/flew/flown get/got/got
    give/gave/given go/went/gone grow/grew/grown have/had/had hold/held/held keep/kept/kept
    know/knew/known lay/laid/laid lead/led/led leave/left/left lend/lent/lent lose/lost/lost
    make/made/made meet/met/met pay/paid/paid quit/quit/quit read/read/read ride/rode/ridden
    run/ran/run see/saw/seen oversee/oversaw/overseen sell/sold/sold send/sent/sent set/set/set
    sing/sang/sung sit/sat/sat speak/spoke/spoken spend/spent/spent split/split/split
    take/took/taken teach/taught/taught wear/wore/worn wed/wed/wed win/won/won
    write/wrote/written outgrow/outgrew/outgrown"""
_IRREGULAR = {parts[0]: (parts[1], parts[2]) for parts in (verb.split("/") for verb in _PRINCIPAL_PARTS.split())}

# Verbs that often open a request or a clause of everyday talk. After "always" or "never", those left out are more
# often about the speaker: "Always get lost there".
COMMON_VERBS = (frozenset(_IRREGULAR) - words("have get become come know see")) | words(
    """add address answer ask assume avoid be book call carry check cite confirm contact convert delete email explain
    format include list mention message offer order put recommend refer remind reply respond schedule share show sign
    start store suggest summarise summarize talk tell text translate use warn"""
)
_OF_FEELING = words("love like hate need enjoy prefer want feel have get know see")


def is_common_verb(word: str) -> bool:
    return any(base in COMMON_VERBS or base in _OF_FEELING for base in bases(word))


def forms(base: str) -> dict[str, Form]:
    """Maps each spelling of a verb to the forms that it may be. It over-generates: "visit" also gives "visitted"."""
    stems = [base.removesuffix("e")] if base.endswith("e") else [base, base + base[-1]]
    past, participle = _IRREGULAR.get(base, ("", ""))
    regular = [] if past else [f"{base[:-1]}ied" if _ends_in_ies(base) else f"{stem}ed" for stem in stems]
    spellings = [
        (base, Form.BASE),
        (_third_person(base), Form.THIRD),
        *((f"{stem}ing", Form.GERUND) for stem in (*stems, base)),
        *(((past, Form.PAST), (participle, Form.PARTICIPLE)) if past else ()),
        *((word, Form.PAST | Form.PARTICIPLE) for word in regular),
    ]
    found: dict[str, Form] = {}
    for word, form in spellings:
        found[word] = found.get(word, form) | form
    return found


def bases(word: str) -> list[str]:
    """Returns the verbs of which `word` could be a form, or else the word itself. "Uses" gives "use" and "us"."""
    guesses = [base for base, irregular in _IRREGULAR.items() if word in (*irregular, _third_person(base))]
    guesses += [word[:-size] + end for size in (1, 2, 3, 4) for end in ("", "e", "y") if len(word) > size + 1]
    return [base for base in dict.fromkeys(guesses) if word in forms(base)] or [word]


def _third_person(base: str) -> str:
    if _ends_in_ies(base):
        return f"{base[:-1]}ies"
    return "has" if base == "have" else base + ("es" if base.endswith(("s", "x", "z", "ch", "sh", "o")) else "s")


def _ends_in_ies(base: str) -> bool:
    return base.endswith("y") and not base.endswith(("ay", "ey", "oy", "uy"))
