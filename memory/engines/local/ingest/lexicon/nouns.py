"""Nouns that say what somebody or something is."""

from memory.engines.local.ingest.lexicon.relations import Kind
from memory.english.words import words

# "The CEO of Acme" works at Acme, whatever else is known of Acme. Compare "the director of Vertigo".
OFFICERS = words(
    """ceo cto cfo coo cmo cio ciso cpo vp svp evp president vice-president officer executive treasurer secretary
    employee staffer spokesperson spokesman spokeswoman manager dean provost chancellor principal counsel
    editor-in-chief chief boss"""
)
# These are also surnames, so they stay inside a name: "Tom Baker".
SURNAME_ROLES = words(
    "baker cook butcher carpenter farmer porter mason judge gardener barber priest dean dev pilot head lead"
)
_ROLES = OFFICERS | SURNAME_ROLES | words(
    """accountant actor actress actuary administrator adviser advisor agent ambassador analyst architect artist
    assistant associate athlete attorney auditor author banker barista barrister bartender bookkeeper broker builder
    buyer cashier chef cleaner clerk coach composer consultant contractor controller coordinator copywriter
    correspondent counsellor counselor curator dancer designer detective developer dev director doctor driver editor
    educator electrician engineer entrepreneur filmmaker firefighter hairdresser illustrator inspector instructor
    intern interpreter investigator janitor lawyer lecturer lifeguard marketer mechanic midwife minister nanny nurse
    operator painter paralegal paramedic partner photographer planner plumber postdoc producer professor programmer
    recruiter reporter representative rep researcher salesman salesperson sculptor singer solicitor sre supervisor
    surgeon surveyor teacher technician teller tester trader trainee trainer translator tutor underwriter vet waiter
    waitress welder worker writer apprentice librarian veterinarian historian dietitian comedian pm attendant
    journalist scientist specialist strategist therapist pharmacist dentist receptionist economist chemist physicist
    novelist columnist pianist violinist cellist guitarist florist stylist psychiatrist physiotherapist botanist
    nutritionist hygienist machinist linguist publicist anaesthetist practitioner"""
)  # fmt: skip
# A title may go on after one of these: "chief risk officer".
RANKS = words("chief head lead assistant associate deputy principal executive staff team")
# Capitalised before a title, these belong to it and not to a name: "Acme Senior Vice President".
TITLE_WORDS = RANKS | words(
    """senior junior vice lieutenant managing general global regional acting interim financial technical technology
    operating marketing product data software sales engineering research design creative program project account
    operations security information medical site reliability machine learning ux qa hr finance former founding risk
    people"""
)
FORMER = words("former previous onetime one-time retired ex")
# With one of these the description is not, or not yet, true.
UNREAL = words(
    """future prospective aspiring potential would-be fake next incoming likely possible wannabe imaginary honorary
    supposed alleged self-proclaimed ideal perfect favourite favorite"""
)
FEMALE_NOUNS = words("wife mother mum mom sister daughter aunt niece girlfriend grandmother grandma mrs ms miss dame")
MALE_NOUNS = words("husband father dad brother son uncle nephew boyfriend grandfather grandpa mr sir lord")
# With one of these, "our" includes the speaker in the plain sense.
HOUSEHOLD = words("son daughter kid child children dog cat puppy kitten mother father mum mom dad sister brother")
# Unnamed people, whom a pronoun could mean.
PEOPLE = words("man woman guy girl boy lady person someone somebody neighbour neighbor client customer baby roommate")

KINDS = {
    noun: kind
    for kind, nouns in {
        Kind.COMPANY: """company firm startup start-up business agency bank bakery cafe café restaurant shop store
            studio consultancy center theater charity nonprofit non-profit organization organisation manufacturer
            maker retailer supplier provider publisher insurer airline hospital clinic lab laboratory brewery
            newspaper magazine conglomerate corporation giant chain bookshop bookstore gallery museum hotel fund
            vendor employer""",
        Kind.TEAM: "team squad club band choir orchestra committee council group department division unit crew guild",
        Kind.SCHOOL: "university college school academy",
        Kind.PLACE: """city town village suburb island region province county country neighbourhood neighborhood area
            district municipality township hamlet parish commune borough prefecture river lake mountain""",
        Kind.THING: "project app product platform service initiative programme program",
    }.items()
    for noun in nouns.split()
}


def is_role(word: str) -> bool:
    return word in _ROLES or word.endswith(("ologist", "ician", "ographer"))


def is_person(noun: str) -> bool:
    """Whether the noun may well stand for a person, as "sprinter" does. So, wrongly, does "computer"."""
    return is_role(noun) or noun in PEOPLE or (noun.endswith(("er", "or", "ist", "ian", "man")) and noun not in KINDS)
