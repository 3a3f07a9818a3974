"""What the local engine makes of a fact with a long past."""

import pytest

from memory.common.access import OPEN
from memory.common.times import parse_moment
from memory.common.when import When
from memory.loops.ask_run import Question
from memory.loops.asking import ask
from tests.support.local_group import Group, day


async def cited(group, text, at=None):
    when = at and When(valid_at=parse_moment(at).at)
    answer = await ask(group.loops, OPEN, Question(("g",), text, when))
    assert "Corvid" in answer.text
    assert [part.episode for part in answer.passages] == answer.episodes
    return [day(episode.valid_at)[:7] for episode in answer.episodes]


@pytest.mark.parametrize("years", [6, 20])
@pytest.mark.any_store
async def test_an_answer_cites_the_sources_of_the_time_asked_about(loops, years):
    group = Group(loops)
    for year in range(2000, 2000 + years):
        for month in ("02", "09"):
            await group.tell("Dana works at Corvid.", f"{year}-{month}-01")

    assert await cited(group, "Where did Dana work in 2003?") == ["2003-02", "2003-09"]
    assert await cited(group, "Where does Dana work?", at="2003-05") == ["2002-02", "2002-09", "2003-02"]


@pytest.mark.parametrize("years", [8, 24])
async def test_an_answer_cites_only_the_version_that_was_in_force(loops, years):
    group = Group(loops)
    for year in range(2000, 2000 + years):
        await group.tell(f"Dana works at Corvid. Edition {year}.", f"{year}-03", external_id="staff", new_version=True)

    assert await cited(group, "Where does Dana work?") == [f"{1999 + years}-03"]
    assert await cited(group, "Where did Dana work in 2005?") == ["2005-03"]
    assert await cited(group, "Where does Dana work?", at="2006-01") == ["2005-03"]


@pytest.mark.any_store
async def test_a_move_back_ends_the_first_spell_where_a_job_began_that_is_over_by_now(loops):
    group = Group(loops)
    await group.tell("Ana joined Globex in 2019.", "2021-01-01")
    await group.tell("Ana works at Acme.", "2021-06-12")
    await group.tell("Acme fired Ana.", "2021-09-01")
    await group.tell("Ana now works at Globex.", "2023-03-22")

    assert await group.facts() == [
        "Ana works_at Acme 2021-06-12..2021-09-01",
        "Ana works_at Globex 2019-01-01..2021-06-12",
        "Ana works_at Globex 2023-03-22..",
    ]
