"""The everyday relations and their wordings.

In a wording, `a|b` is either word, `a?` may be left out, and `*` is up to three ordinary words ("study * at").
Its first word is a verb in the base form, or `be`. Articles and words such as "my" are skipped when it is matched.
`~` before it reads it from object to subject. A wording that is loose by itself ends in a condition:

    !                         there is a sign that the object is of the right kind
    !team, !school, !company  the object is one of those
    !firm                     as `!`, or it happened months ago or more
    !name                     the object has a given name, or two words
    !person                   the subject is a person
    !site                     the subject is an organization or a place
    !role                     a job title follows
    !dated                    the clause names a month or a year
    !ceased                   the clause has "no longer" or the like
    !time                     the clause has a stretch of time, or "no longer"
"""

from dataclasses import dataclass
from enum import Flag, auto

from store.records import ValueType


class Kind(Flag):
    """What a name may stand for."""

    PERSON = auto()
    COMPANY = auto()
    TEAM = auto()
    SCHOOL = auto()
    PLACE = auto()
    ROLE = auto()
    THING = auto()
    VALUE = auto()
    ORGANIZATION = COMPANY | TEAM | SCHOOL
    AGENT = PERSON | ORGANIZATION
    ANY = PERSON | ORGANIZATION | PLACE | THING


@dataclass(frozen=True, slots=True)
class Everyday:
    """A built-in relation, such as works_at, with the kinds of its ends and the English that states it."""

    name: str
    subject: Kind
    object: Kind
    # Wordings, with commas between, that say that it holds, that it begins, and that it ends.
    holds: str = ""
    begins: str = ""
    ends: str = ""
    # It ends, and the object is left out.
    ends_alone: str = ""
    # It begins, and the subject's earlier facts of this relation end.
    moves: str = ""
    # As in "Ana is the NOUN of Ben" and "Ben's NOUN Ana", where Ana is the subject.
    nouns: str = ""
    # Other names under which a group may have it; `~` marks one that runs the other way.
    spellings: str = ""
    # Once true, it stays true, so the past tense does not end it.
    lasting: bool = False
    symmetric: bool = False
    # The lasting relation that its past tense states.
    in_the_past: str = ""
    # A fact's sentence, where the relation's name between its two ends would read badly.
    says: str = ""
    value_type: ValueType | None = None
    pinned: bool = False


_PERSON, _ORGANIZATION, _PLACE, _AGENT = Kind.PERSON, Kind.ORGANIZATION, Kind.PLACE, Kind.AGENT
_DEGREE = "degree|phd|ph.d|doctorate|mba|ma|msc|ba|bsc|master|masters|bachelor"
_JOB = "job|position|role|post|gig|internship"

# Where two share a wording, the first whose kinds fit is meant.
EVERYDAY = (
    Everyday(
        "works_at", _PERSON, _ORGANIZATION,
        holds="work at|for, work in !, work in|on? * at|for, lead|head|manage|oversee * at, head up * at, "
        "lead|head|run|manage|do|handle * at|for !company, be employed at|by|with, ~employ, teach * at, "
        f"lecture|intern|clerk at, consult|freelance for, write for !company, have|hold * {_JOB} at|with, "
        "be with !company, be on staff|faculty|payroll at|of, be on team at, practise|practice * at, "
        "do * internship|residency|postdoc at, spend * years|months|decade|decades|career at|with, "
        "be at|with !time",
        begins="join, rejoin, start at|with, start work at, ~hire, ~recruit, ~rehire, ~bring on, ~take on !, "
        "~poach, ~appoint, ~welcome !role, ~tap !role, ~bring in !role, ~name !role, ~promote !role, be hired at, "
        f"get|take|land|start|accept|begin|find * {_JOB} at|with, sign on at|with, come on board at|with, "
        "come aboard at, go|come to work at|for, return|go back? to !role, join team|staff|faculty at|of",
        moves="move|switch|transfer|jump over? to !, switch|change job|jobs to",
        ends="leave, quit, depart, exit !, resign|retire|depart from, step down from|at, ~fire, ~dismiss, ~sack, "
        "~lay off, be fired|dismissed|sacked from, be laid off from|at|by, be let go from|by, part ways with, "
        f"quit|leave|lose * {_JOB} at|with, resign|retire from * {_JOB} at|with, be made redundant at|by|from, "
        "be retired from, be terminated from",
        ends_alone=f"quit, resign, retire, step down, leave !dated, quit|leave|lose day|current? {_JOB}, "
        f"resign|retire from {_JOB}|company|firm, quit|leave company|firm, be fired|sacked|dismissed|terminated, "
        "be laid off, be let go, be made redundant, get let go, work there !ceased",
        nouns="~employer",
        spellings="works for, employed by, employed at, employee of, employer, worked at, ~employs, "
        "~has employee",
    ),
    Everyday(
        "has_role", _PERSON, Kind.ROLE, spellings="role, works as, occupation, job title, has title, profession",
        says="{} works as {}",
    ),
    Everyday(
        "reports_to", _PERSON, _PERSON,
        holds="report to|into, answer to, work under, work for !, ~manage !name, ~supervise !name, ~line-manage, "
        "~oversee !",
        nouns="~manager, ~boss, ~supervisor, report, assistant, deputy",
        spellings="managed by, manager, has manager, ~manages, ~manager of, ~supervises",
    ),
    Everyday(
        "leads", _PERSON, _ORGANIZATION | Kind.THING | _PLACE,
        holds="lead, head, head up, run !, operate !company, chair, captain, coach !, manage !, "
        "oversee !, direct !company, be in charge of",
        begins="take over, take charge|command|control of !company, take helm|reins of|at",
        ends_alone="step down, resign",
        nouns="head, leader, lead, chair, chairman, chairwoman, chairperson, captain, mayor, governor, coach",
        spellings="heads, head of, leader of, runs, ~led by, ~headed by",
    ),
    Everyday(
        "works_on", _AGENT, Kind.THING | _ORGANIZATION,
        holds="work on, maintain, contribute to, be assigned to, be responsible for",
        nouns="maintainer", spellings="contributes to, assigned to",
    ),
    Everyday(
        "works_with", _PERSON, _PERSON, holds="work with|alongside !, collaborate with !",
        nouns="colleague, coworker, co-worker, teammate", spellings="colleague of, collaborates with", symmetric=True,
    ),
    Everyday("mentors", _PERSON, _PERSON, holds="mentor", nouns="mentor, ~mentee", spellings="mentor of, ~mentored by"),
    Everyday(
        "member_of", _AGENT, _ORGANIZATION,
        holds="belong to !team, belong to !person, play * for, play|sing * in|with !team, be on|in !team, "
        "work on|in|with !team, be part of !team, be part of !person, be|sit|serve on board|committee of|at, "
        "sit|serve on, serve in !, volunteer at|for|with",
        begins="join !team, rejoin !team, join board|committee of|at, sign for|with, "
        "be elected|appointed|named to, be elected|appointed|named to board of, be inducted into",
        moves="move|switch|transfer over? to !team",
        ends="leave !team, quit !team, leave board of, resign|retire from board of, step down from board of, "
        "be expelled from",
        ends_alone="leave !dated, leave|quit team|band|club|board",
        nouns="member, trustee, fellow, volunteer",
        spellings="belongs to, is member of, on team, plays for, affiliated with, is affiliated to, ~has member",
        says="{} is a member of {}",
    ),
    Everyday(
        "lives_in", _PERSON, _PLACE,
        holds="live|reside in, live with|alone * in, live on|at !, be based|located in !person, be settled in, "
        "be based out of !person, make home in, rent|have * flat|apartment in",
        moves="move|relocate|emigrate|immigrate back|over|out|up|down? to, settle down? in, retire to, "
        "move|relocate house|home|family to, move with * to, move into * in, move into !",
        ends="leave !, move|relocate|emigrate away? from, move out of",
        ends_alone="leave !dated, move away, live there !ceased",
        nouns="resident, ~home", spellings="resides in, lives at, lived in, residence, home, city",
    ),
    Everyday(
        "located_in", _ORGANIZATION | _PLACE, _PLACE,
        holds="be based|located|headquartered|situated in, be based out of, be in !site, lie in !site, "
        "have headquarters|hq|base in, have head|main office in, operate out of",
        moves="move|relocate to, move|relocate headquarters|hq|office|offices|base to",
        ends="move|relocate from, move|relocate headquarters|hq|office|offices|base from",
        nouns="~headquarters, ~hq, capital, suburb", spellings="based in, headquartered in, is located in, location",
        says="{} is located in {}",
    ),
    Everyday("works_in", _PERSON, _PLACE, holds="work in !"),
    Everyday(
        "born_in", _PERSON, _PLACE, holds="be born in|at, be born and raised in", nouns="~birthplace",
        spellings="was born in, birthplace, place of birth", lasting=True, says="{} was born in {}",
    ),
    Everyday(
        "comes_from", _PERSON, _PLACE, holds="be from, come|hail from, grow up in, be raised in, be brought up in",
        nouns="native, ~hometown", spellings="from, is from, grew up in, hometown", lasting=True,
    ),
    Everyday(
        "died_in", _PERSON, _PLACE, holds="die in, pass away in", ends_alone="die, pass away",
        spellings="place of death", lasting=True,
    ),
    Everyday(
        "studied_at", _PERSON, _ORGANIZATION,
        holds="graduate * from, graduate with * from, be educated at, "
        f"earn|get|receive|complete|finish|hold|have|do * {_DEGREE} * at|from, read * at !school",
        nouns="graduate, alumnus, alumna, alum", spellings="graduated from, alumnus of, educated at", lasting=True,
    ),
    Everyday(
        "studies_at", _PERSON, _ORGANIZATION, holds="study * at, be enrolled at|in, attend !school, go to !school",
        begins="enrol|enroll at|in", ends="drop out of", nouns="student, undergraduate, pupil, freshman, sophomore",
        ends_alone="drop out, drop out of school|college|university|uni, graduate, be expelled",
        spellings="student at, student of, attends", in_the_past="studied_at",
    ),
    Everyday(
        "married_to", _PERSON, _PERSON, holds="be married to", begins="marry, wed, tie knot with",
        ends="divorce, be divorced from", nouns="wife, husband, spouse, hubby",
        ends_alone="divorce, be divorced, get divorce, be widowed, be married !ceased",
        spellings="spouse, spouse of, is married to, married", symmetric=True, says="{} is married to {}",
    ),
    Everyday(
        "partner_of", _PERSON, _PERSON, holds="date, be engaged to, go out with, be in relationship with",
        ends="break|split up with", nouns="partner, girlfriend, boyfriend, fiancé, fiancée, fiance, fiancee",
        ends_alone="break|split up, be dumped",
        spellings="partner, dating", symmetric=True, says="{} is the partner of {}",
    ),
    Everyday(
        "parent_of", _PERSON, _PERSON, holds="give birth to, ~be born to",
        nouns="parent, mother, father, mum, mom, dad, ~son, ~daughter, ~child, ~children, ~kid",
        spellings="has child, ~child of, ~has parent", lasting=True, says="{} is a parent of {}",
    ),
    Everyday(
        "sibling_of", _PERSON, _PERSON, nouns="sibling, sister, brother, twin, half-sister, half-brother",
        spellings="sibling, has sibling", lasting=True, symmetric=True, says="{} is a sibling of {}",
    ),
    Everyday(
        "relative_of", _PERSON, _PERSON, holds="be related to !",
        nouns="cousin, aunt, uncle, niece, nephew, grandmother, grandfather, grandma, grandpa, grandson, "
        "granddaughter, stepmother, stepfather, stepson, stepdaughter, mother-in-law, father-in-law, "
        "sister-in-law, brother-in-law, son-in-law, daughter-in-law",
        lasting=True, symmetric=True, says="{} is a relative of {}",
    ),
    Everyday(
        "friend_of", _PERSON, _PERSON, holds="be * friends with", nouns="friend, buddy, pal",
        spellings="friends with, friend", symmetric=True, says="{} is a friend of {}",
    ),
    Everyday(
        "acquired", _ORGANIZATION, _ORGANIZATION,
        holds="acquire, buy, purchase, buy out, take over, snap up, complete acquisition|purchase|takeover of, "
        "~be sold to",
        spellings="acquires, bought, ~acquired by", lasting=True,
    ),
    Everyday(
        "owns", _AGENT, _ORGANIZATION | Kind.THING,
        holds="own, co-own, ~belong to, own|hold|have * stake in",
        begins="buy, purchase, acquire, inherit, adopt !, ~be sold to", ends="sell, sell off, sell * stake in",
        nouns="owner, co-owner, proprietor, ~dog, ~cat, ~puppy, ~kitten, ~pet, ~pup, ~horse",
        spellings="owner of, ~owned by, ~owner",
    ),
    Everyday(
        "part_of", _ORGANIZATION, _ORGANIZATION, holds="be part of",
        nouns="subsidiary, division, unit, branch, department, arm, affiliate, member, ~parent",
        spellings="subsidiary of, division of, ~has division, ~has subsidiary", says="{} is part of {}",
    ),
    Everyday(
        "founded", _AGENT, _ORGANIZATION,
        holds="found, co-found, cofound, establish, start !firm, start up, set up !firm, form !firm, "
        "incorporate !firm, launch !, open !, create !",
        nouns="founder, co-founder, cofounder", spellings="founder of, co-founded, ~founded by, ~founder", lasting=True,
    ),
    Everyday(
        "invested_in", _AGENT, _ORGANIZATION, holds="invest in", nouns="investor",
        spellings="invests in, investor in", lasting=True,
    ),
)  # fmt: skip

# Wordings that are followed by a description, as in "became the head of Acme", which then gives the relation.
DESCRIBING = Everyday(
    "", Kind.ANY, Kind.ANY,
    holds="be, remain, work|serve as, be employed as, have job as",
    begins="become, be promoted to, be appointed|named|elected|made|hired as?, take over as, start work? as, "
    "join as, get|take|land|start|accept * job|position|role as, be sworn in as, succeed|replace * as",
    ends="step down as, resign|retire|quit as, be fired|ousted|replaced as",
)  # fmt: skip
