"""What denials, corrections, endings and replacements do to the facts that are already known."""

import pytest

from memory.edit.corrections import Patch, retract_facts, update_fact
from memory.edit.erase.erase import delete_nodes
from store.ontology import RelationType
from store.records import Entity, Fact, PastFact
from tests.support.local_group import day

pytestmark = pytest.mark.any_store

HOME, JOB, CHIEF = "I live in Riga.", "I work at Sumac.", "Ida is the CEO of Sumac."


async def told(group, *episodes):
    """Tells an episode each month from January 2024, and describes the facts that are not retracted."""
    for month, content in enumerate(episodes, 1):
        await group.tell(content, f"2024-{month:02}-01T12:00Z", speaker="Eve")
    return await standing(group)


async def standing(group):
    names = {entity.uuid: entity.name for entity in await group.all(Entity)}
    return "; ".join(
        sorted(
            f"{names[fact.source]} {fact.name} {fact.value.text if fact.value else names[fact.target]}"
            f" {day(fact.valid_at)[:7]}..{day(fact.invalid_at)[:7]}"
            for fact in await group.all(Fact)
            if not fact.retracted
        )
    )


@pytest.mark.parametrize(
    ("first", "others"),
    [
        (
            HOME,
            [
                *("We moved to Quillo for our invoices.", "we moved to Quillo from Vexa", "I moved to Postgres."),
                *("I moved to Quillo to track my runs.", "I moved from Vexa to Quillo.", "We moved to Quillo."),
                *("I moved to DocuBin.", "I moved to Quillo because the old app kept crashing."),
                *("I didn't live in Riga in 2010.", "I never left Riga.", "I don't really know Riga."),
                *("The fair is in Tartu, not Riga.", "I meant Tartu, not Riga."),
            ],
        ),
        (
            JOB,
            [
                *("I don't work at Sumac on Fridays.", "I don't work at Sumac as a designer.", "I left."),
                *("I'm not working at Sumac today.", "I never work at Sumac.", "I almost quit my job.", "I died lol"),
                *("I quit my job in 2015.", "I quit my old job.", "I didn't quit my job.", "I might quit my job."),
                *("I left early today.", "Years ago I got fired.", "I hated Orrin, so I quit.", "Did I get fired?"),
            ],
        ),
        (
            "Ida is an editor at Sumac.",
            ["Ida is not the CEO of Sumac.", "Ida's cat died.", "Ida died laughing.", "Bo says Ida resigned."],
        ),
        ("Ida is my friend.", ["Ida is not my best friend."]),
        (f"{JOB} I work at Orrin.", ["I quit my job."]),
        (f"{HOME} I was born in Riga.", ["I meant Tartu, not Riga."]),
        (HOME, ["I left Riga this morning.", "I left Riga for a fair.", "I moved to Gate C.", "I live in hope."]),
        ("Ida lives in Riga.", ["Ida moved to Accounts last week."]),
        ("I work at Sumac.", ["I used to knit. I quit.", "I now work at Orrin on Mondays.", "I retired to my room."]),
        ("I am married to Ivo Lund.", ["My first husband was a pilot. We divorced."]),
    ],
)
async def test_what_leaves_the_facts_as_they_are(group, first, others):
    await group.tell(first, "2024", speaker="Eve")
    before = {fact.uuid: (fact.end, fact.retracted) for fact in await group.all(Fact)}
    for content in others:
        await group.tell(content, speaker="Eve")
        facts = await group.all(Fact)
        assert {fact.uuid: (fact.end, fact.retracted) for fact in facts if fact.uuid in before} == before, content
        assert [fact.sentence for fact in facts if fact.name == "lives_in" and fact.uuid not in before] == [], content


@pytest.mark.parametrize(
    "move",
    [
        "I moved to Voxna.",
        "I moved to Voxna for work.",
        "We moved to Voxna with the kids.",
        "We moved from Riga to Voxna.",
    ],
)
async def test_a_move_to_an_unknown_town(group, move):
    assert await told(group, HOME, move) == "Eve lives_in Riga 2024-01..2024-02; Eve lives_in Voxna 2024-02.."


async def test_a_doubtful_move_stands_if_it_ends_no_home(group):
    assert await told(group, "We moved to Voxna.") == "Eve lives_in Voxna 2024-01.."


@pytest.mark.parametrize(
    ("first", "ending"),
    [
        (HOME, "i don't live in riga"),
        (HOME, "I don't live there any more."),
        (HOME, "I moved away."),
        (JOB, "I don't work at Sumac."),
        (JOB, "just quit my job lol"),
        (JOB, "I got laid off today."),
        (CHIEF, "Ida is not the CEO of Sumac."),
        (CHIEF, "Ida stepped down as CEO."),
        (CHIEF, "Ida resigned."),
        ("Ida is married to Bo.", "Bo isn't married to Ida."),
        ("Ida is married to Bo.", "Ida and Bo aren't married."),
        ("My manager is Ida.", "My manager is not Ida."),
        ("I'm married to Bo.", "I got divorced."),
        ("My girlfriend is Ida.", "we broke up"),
        ("I study at Tarn University.", "I dropped out."),
    ],
)
async def test_an_ending_is_taken_back_with_its_episode(group, first, ending):
    before = await told(group, first)
    job = await group.tell(ending, "2024-02-01T12:00Z", speaker="Eve")
    assert await standing(group) == f"{before}2024-02"
    await group.write(delete_nodes, uuids=[job.episode_uuid])
    assert await standing(group) == before


async def test_a_denial_or_ending_with_nothing_to_end_stores_nothing(group):
    assert await told(group, "I don't live in Riga. Ida never worked at Sumac. I quit my job. Bo died.") == ""
    assert not any(labels for name, labels in (await group.labels()).items() if name != "Eve")


async def test_a_relation_of_the_groups_own_is_denied_and_corrected(group):
    await group.declare(RelationType(name="supplies"))
    facts = await told(group, "Orrin supplies Sumac.", "I meant Halden, not Sumac.", "Orrin does not supply Halden.")
    assert facts == "Orrin supplies Halden 2024-01..2024-03"


@pytest.mark.parametrize(
    ("episodes", "facts"),
    [
        ([HOME, "Sorry, I meant Tartu, not Riga."], "Eve lives_in Tartu 2024-01.."),
        ([HOME, "it's tartu not riga"], "Eve lives_in tartu 2024-01.."),
        ([HOME, "Oops, I meant Oslo."], "Eve lives_in Oslo 2024-01.."),
        ([f"{HOME} No wait, not Riga, Tartu."], "Eve lives_in Tartu 2024-01.."),
        ([HOME, "I meant Tartu, not Riga.", "I meant Riga, not Tartu."], "Eve lives_in Riga 2024-01.."),
        ([HOME, "Sorry, I live in Tartu, not Riga."], "Eve lives_in Tartu 2024-02.."),
        (
            [HOME, "I moved to Oslo.", "I meant Tartu, not Oslo."],
            "Eve lives_in Riga 2024-01..2024-02; Eve lives_in Tartu 2024-02..",
        ),
        (["Ida joined Sumac in 2019.", "I meant Bo, not Ida."], "Bo works_at Sumac 2019-01.."),
        (["My shoe size is 42.", "I meant 43, not 42."], "Eve shoe_size 43 2024-01.."),
        (["I'm allergic to soy.", "I was never allergic to soy."], ""),
        (["Ida lives in Riga.", "Correction: Ida never lived in Riga."], ""),
        (["Ida was born in Riga.", "Ida wasn't born in Riga."], ""),
        # Endings that leave out their object.
        (["Ida joined Sumac in 2015. She left two years later."], "Ida works_at Sumac 2015-01..2017-01"),
        (["Ida joined Sumac in May 2015.", "Ida left six months later."], "Ida works_at Sumac 2015-05..2015-11"),
        (["Ida married Bo in 2010. They divorced the following year."], "Ida married_to Bo 2010-01..2011-01"),
        (
            [JOB, "I got a job at Orrin! I quit my job."],
            "Eve works_at Orrin 2024-02..; Eve works_at Sumac 2024-01..2024-02",
        ),
        (
            ["Bo lives in Riga. Bo founded Sumac. Bo is Ida's father. Cy reports to Bo.", "Bo passed away."],
            "Bo founded Sumac ..; Bo lives_in Riga 2024-01..2024-02; Bo parent_of Ida ..; "
            "Cy reports_to Bo 2024-01..2024-02",
        ),
        # One date for two verbs.
        (
            ["Ida left Sumac in May 2021 and joined Orrin."],
            "Ida works_at Orrin 2021-05..; Ida works_at Sumac ..2021-05",
        ),
        (["Ida left Sumac and joined Orrin in 2021."], "Ida works_at Orrin 2021-01..; Ida works_at Sumac ..2021-01"),
        (
            ["Ida left Sumac in 2021 and later joined Orrin."],
            "Ida works_at Orrin 2024-01..; Ida works_at Sumac ..2021-01",
        ),
        (["Ida is not back at Sumac as CEO.", "I am not back in school."], ""),
        (["Ida moved to Sparks."], "Ida lives_in Sparks 2024-01.."),
        (["I have asthma in my family.", "I pasted the log below.", "i go by train"], ""),
        (["Ida joined Sumac in 2021 and lives in Riga."], "Ida lives_in Riga 2024-01..; Ida works_at Sumac 2021-01.."),
    ],
)
async def test_the_facts_that_result(group, episodes, facts):
    assert await told(group, *episodes) == facts


@pytest.mark.parametrize(
    "change",
    [
        "Bo replaced Ida as CEO.",
        "Bo succeeded Ida as CEO of Sumac.",
        "Ida was replaced as CEO by Bo.",
        "Bo took over from Ida as CEO.",
        "Sumac's new CEO is Bo.",
        "Bo is the CEO of Sumac instead of Ida.",
    ],
)
async def test_a_successor_takes_the_post(group, change):
    facts = await told(group, f"{CHIEF} Cy works at Sumac.", change)
    assert facts == "Bo works_at Sumac 2024-02..; Cy works_at Sumac 2024-01..; Ida works_at Sumac 2024-01..2024-02"
    assert sorted(fact.attributes.get("role", "") for fact in await group.all(Fact)) == ["", "CEO", "CEO"]


async def test_a_correction_is_taken_back_with_its_episode_and_history_keeps_it(group):
    before = await told(group, HOME)
    job = await group.tell("I meant Tartu, not Riga.", speaker="Eve")
    await group.write(delete_nodes, uuids=[job.episode_uuid])
    assert await standing(group) == before
    history = sorted(await group.all(PastFact), key=lambda past: past.recorded_at)
    assert [past.retracted for past in history] == [False, True]


@pytest.mark.parametrize("by_caller", [False, True])
async def test_a_retraction_stays_if_somebody_else_gave_one_too(group, by_caller):
    await told(group, HOME)
    job = await group.tell("I never lived in Riga.", speaker="Eve")
    (fact,) = await group.all(Fact)
    if by_caller:
        await group.write(retract_facts, uuids=[fact.uuid])
    else:
        await group.tell("I have never lived in Riga.", speaker="Eve")
    await group.write(delete_nodes, uuids=[job.episode_uuid])
    assert await standing(group) == ""
    await group.write(update_fact, uuid=fact.uuid, patch=Patch(retracted=False))
    await group.tell(HOME, speaker="Eve")
    assert await standing(group) == "Eve lives_in Riga 2024-01.."


async def test_a_post_that_ends_does_not_date_from_the_start_of_the_job(group):
    await group.tell("Ida Lund joined Sumac in 2010. Bo Rask replaced Ida Lund as CFO of Sumac in 2020.")
    roles = {fact.sentence: fact.attributes.get("role") for fact in await group.all(Fact)}
    assert roles == {"Ida Lund works at Sumac": None, "Bo Rask works at Sumac as CFO": "CFO"}
