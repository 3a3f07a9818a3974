"""The dates that the local engine gives, and what its facts replace."""

from itertools import permutations

import pytest
from msgspec.structs import replace

from memory.common.date_text import validity_text
from memory.common.times import parse_moment
from memory.edit.corrections import retract_facts
from memory.edit.erase.erase import delete_nodes
from store.records import Episode, Fact
from tests.support.local_group import SAID, day

pytestmark = pytest.mark.any_store


async def holding(group, at="2030"):
    instant = parse_moment(at).at
    return sorted(fact.sentence for fact in await group.all(Fact) if fact.start <= instant < fact.end)


async def test_a_date_is_as_precise_as_it_was_read(group):
    await group.tell("Ana joined Acme in 2015. Ben lives in Oslo. Cy has worked at Sumac since 3 May 2020.", "2023")
    await group.tell(
        "Ana left Acme in May 2023. Ben no longer lives in Oslo. Dee worked at Halden in 2019. Eve was born in Riga. "
        "Acme was founded by Ivo. Ida comes from Tarn."
    )
    assert {fact.sentence: (fact.start_precision, fact.end_precision) for fact in await group.all(Fact)} == {
        "Ana works at Acme": ("YEAR", "MONTH"),
        "Ben lives in Oslo": ("SAID", "SAID"),
        "Cy works at Sumac": ("DAY", None),
        "Dee works at Halden": ("YEAR", "YEAR"),
        "Eve was born in Riga": (None, None),
        "Ivo founded Acme": (None, None),
        "Ida comes from Tarn": (None, None),
    }


@pytest.mark.parametrize(
    ("said", "when", "validity"),
    [
        ("2024-12-31T19:30-08:00", "today", "from 2024-12-31"),
        ("2024-12-31T19:30-08:00", "yesterday", "from 2024-12-30"),
        ("2024-12-31T19:30-08:00", "last year", "from 2023"),
        ("2025-01-01T07:30+09:00", "yesterday", "from 2024-12-31"),
        ("2025-01-01T12:00+09:00", "today", "from 2025-01-01"),
        ("2025-01-01T07:30+09:00", "today", "as of 2024-12-31"),
    ],
)
async def test_days_count_in_the_senders_offset_and_hold_when_said(group, said, when, validity):
    await group.tell(f"I joined Halden {when}.", said, speaker="Eve")
    assert [validity_text(fact) for fact in await group.all(Fact)] == [validity]
    assert await holding(group, said) == ["Eve works at Halden"]


async def test_tomorrow_has_not_come_though_it_has_in_utc(group):
    await group.tell("I start at Halden tomorrow.", "2024-12-31T19:30-08:00", speaker="Eve")
    assert await group.facts() == []


HOMES = [("I live in Oslo.", "2020"), ("I live in Oslo.", "2024"), ("I moved to Rome.", "2022")]


@pytest.mark.parametrize("order", list(permutations(range(3))))
async def test_a_backfilled_move_is_over_when_the_old_home_is_said_again(group, order):
    for place in order:
        await group.tell(*HOMES[place], speaker="Eve")
    assert await group.facts() == [
        "Eve lives_in Oslo 2020-01-01..2022-01-01",
        "Eve lives_in Oslo 2024-01-01..",
        "Eve lives_in Rome 2022-01-01..2024-01-01",
    ]


MOVE_AND_HOME = [("I moved to Rome in 2022.", "2022-06"), ("I live in Oslo.", "2024")]


@pytest.mark.parametrize("erases", [False, True])
@pytest.mark.parametrize("episodes", list(permutations(MOVE_AND_HOME)))
async def test_a_later_home_ends_a_move_which_reopens_when_that_home_goes(group, episodes, erases):
    for episode in episodes:
        await group.tell(*episode, speaker="Eve")
    assert await group.facts() == ["Eve lives_in Oslo 2024-01-01..", "Eve lives_in Rome 2022-01-01..2024-01-01"]
    if erases:
        await group.write(delete_nodes, uuids=[one.uuid for one in await group.all(Episode) if "Oslo" in one.content])
    else:
        await group.write(retract_facts, uuids=[one.uuid for one in await group.all(Fact) if "Oslo" in one.sentence])
    assert [fact.sentence for fact in await group.all(Fact) if fact.holds and not fact.invalid_at] == [
        "Eve lives in Rome"
    ]


async def test_erasing_a_backfilled_move_leaves_the_later_home_plain(group):
    for episode in reversed(MOVE_AND_HOME):
        job = await group.tell(*episode, speaker="Eve")
    await group.write(delete_nodes, uuids=[job.episode_uuid])
    assert [(fact.sentence, fact.replaces) for fact in await group.all(Fact)] == [("Eve lives in Oslo", False)]


@pytest.mark.parametrize("text", ["I also live in Oslo.", "I live in Rome and Oslo."])
async def test_a_second_home_does_not_end_a_move(group, text):
    await group.tell(*MOVE_AND_HOME[0], speaker="Eve")
    await group.tell(text, speaker="Eve")
    assert await holding(group) == ["Eve lives in Oslo", "Eve lives in Rome"]


@pytest.mark.parametrize(
    ("text", "said", "paris"),
    [
        ("Back in 2010 I moved to Paris for my studies, those were the days.", "2025", "2010-01-01..2024-01-01"),
        ("Back in 2022, I moved to Paris.", "2025", "2022-01-01..2024-01-01"),
        ("I moved to Paris in 2022, those were the days.", "2025", "2022-01-01..2024-01-01"),
        ("I moved to Paris in 2017.", "2025", "2017-01-01..2024-01-01"),
        ("I moved to Paris in 2010.", "2024-01-01T10:00Z", "2010-01-01..2024-01-01"),
        ("Years ago I moved to Paris.", "2025", "..2025-01-01"),
        ("I once moved to Paris.", "2025", "..2025-01-01"),
    ],
)
async def test_a_move_that_is_history_leaves_the_present_home(group, text, said, paris):
    await group.tell("I live in Rome.", "2024", speaker="Eve")
    await group.tell(text, said, speaker="Eve")
    assert await group.facts() == [f"Eve lives_in Paris {paris}", "Eve lives_in Rome 2024-01-01.."]


@pytest.mark.parametrize("text", ["I moved to Paris in 2010.", "Back in 2010 I moved to Paris."])
async def test_an_old_move_is_history_also_if_it_arrives_first(group, text):
    await group.tell(text, "2025", speaker="Eve")
    await group.tell("I live in Rome.", "2024", speaker="Eve")
    assert await group.facts() == ["Eve lives_in Paris 2010-01-01..2024-01-01", "Eve lives_in Rome 2024-01-01.."]


@pytest.mark.parametrize("move", ["in 2017", "back in 2023", "two years ago"])
async def test_a_prompt_or_recent_move_corrects_the_home(group, move):
    await group.tell("I live in Rome.", "2024-06-01T09:00Z", speaker="Eve")
    await group.tell(f"I moved to Paris {move}.", "2024-06-01T10:00Z", speaker="Eve")
    assert await holding(group) == ["Eve lives in Paris"]


async def test_a_dated_move_overrules_what_was_said_since(group):
    await group.tell("I live in Berlin.", "2025-06-01T09:00Z", speaker="Eve")
    await group.tell("I moved to Lisbon in 2024.", "2025-06-01T10:00Z", speaker="Eve")
    assert await group.facts() == ["Eve lives_in Berlin 2025-06-01..2025-06-01", "Eve lives_in Lisbon 2024-01-01.."]


@pytest.mark.parametrize(
    "memory_of",
    ["I moved to Lyon in 2005 when I was a student.", "I used to live in Lyon.", "I lived in Lyon in 2005."],
)
async def test_reminiscence_replaces_nothing(group, memory_of):
    await group.tell("I live in Berlin.", "2023", speaker="Eve")
    await group.tell(memory_of, speaker="Eve")
    assert await holding(group) == ["Eve lives in Berlin"]
    assert [fact.replaces for fact in await group.all(Fact)] == [False, False]


@pytest.mark.parametrize(
    ("text", "managers"),
    [
        ("My new manager is Ben.", "Ben"),
        ("Ben became my manager in May.", "Ben"),
        ("I now report to Ana and Ben.", "Ana Ben"),
        ("I now also report to Ben.", "Ana Ben Cy"),
    ],
)
async def test_a_new_manager_replaces_the_others(group, text, managers):
    await group.tell("I report to Ana and Cy.", "2020", speaker="Eve")
    await group.tell(text, speaker="Eve")
    assert await holding(group) == [f"Eve reports to {name}" for name in managers.split()]


@pytest.mark.parametrize("move", ["I moved to Lisbon.", "I moved to Lisbon in 2022.", "I moved to Lisbon in 2019."])
async def test_a_move_ends_a_home_that_format_1_stored(group, move):
    async def as_released(draft):
        for fact in await draft.select(Fact):
            claims = tuple(replace(c, start_precision=None, said_at=None, arrival=0, quote=None) for c in fact.claims)
            draft.put(replace(fact, start_precision=None, claims=claims))

    await group.tell("I live in Berlin.", "2020", speaker="Eve")
    await group.write(as_released)
    await group.tell(move, speaker="Eve")
    assert await holding(group) == ["Eve lives in Lisbon"]


async def test_a_move_in_a_reversed_relation_ends_only_the_movers_facts(group):
    for person in ("Ana", "Ben"):
        await group.upsert("Acme", "employs", person)
    await group.upsert("Halden", "employs", "Cy")
    await group.tell("Ana now works at Halden.")
    assert [fact for fact in await group.facts() if not fact.endswith("..")] == [f"Acme employs Ana ..{SAID}"]


ENGINEER, CTO = "Ana joined Acme as an engineer in 2015.", "Ana became CTO of Acme in 2020."
PROMOTED = [("2015-01-01", "2020-01-01", "engineer"), ("2020-01-01", "", "CTO")]
JOINED, TOLD_LATER = "Ana joined Acme in 2015.", [("2015-01-01", SAID, None), (SAID, "", "CTO")]


@pytest.mark.parametrize(
    ("episodes", "roles"),
    [
        ([ENGINEER, CTO, "Ana is the CTO of Acme."], PROMOTED),
        ([CTO, ENGINEER], PROMOTED),
        (["Ana joined Acme as an engineer in 2015 and became CTO of Acme in 2020."], PROMOTED),
        ([ENGINEER, "Ana is the CTO of Acme."], [("2015-01-01", SAID, "engineer"), (SAID, "", "CTO")]),
        (["Ana is the CTO of Acme.", ENGINEER], [("2015-01-01", SAID, "engineer"), (SAID, "", "CTO")]),
        (["Ana joined Acme in May.", "Ana is the CTO of Acme."], [("2024-05-01", "", "CTO")]),
        ([JOINED, "Ana is the CTO of Acme."], TOLD_LATER),
        (["Ana is the CTO of Acme.", JOINED], TOLD_LATER),
        ([f"{JOINED} She is the CTO of Acme."] * 2, TOLD_LATER),
        (["Ana, the CTO of Acme, joined Acme in 2015."], TOLD_LATER),
        ([JOINED, CTO], [("2015-01-01", "2020-01-01", None), PROMOTED[1]]),
        ([CTO, JOINED], [("2015-01-01", "2020-01-01", None), PROMOTED[1]]),
        ([f"{CTO} {JOINED}"], [("2015-01-01", "2020-01-01", None), PROMOTED[1]]),
        ([f"{JOINED} She was the CTO of Acme."], [("2015-01-01", "", None)]),
        ([ENGINEER, "Ana left Acme in 2023.", CTO], [PROMOTED[0], ("2020-01-01", "2023-01-01", "CTO")]),
    ],
)
async def test_a_new_role_starts_a_new_fact(group, episodes, roles):
    for content in episodes:
        await group.tell(content)
    facts = sorted(await group.all(Fact), key=lambda fact: fact.start)
    assert [(day(fact.valid_at), day(fact.invalid_at), fact.attributes.get("role")) for fact in facts] == roles


ROLES = [("an intern", "2019"), ("an engineer", "2020"), ("a manager", "2022")]


@pytest.mark.parametrize("is_known", [False, True])
@pytest.mark.parametrize("roles", list(permutations(ROLES)))
async def test_roles_follow_each_other_in_any_order_of_arrival(group, roles, is_known):
    if is_known:
        await group.tell("I work at Acme.", "2018", speaker="Eve")
    for role, said in roles:
        await group.tell(f"I work at Acme as {role}.", said, speaker="Eve")
    facts = await group.all(Fact)
    for role, said in (*ROLES, ("a manager", "2030")):
        held = [fact.attributes.get("role") for fact in facts if fact.start <= parse_moment(said).at < fact.end]
        assert held == [role.split()[1]]
