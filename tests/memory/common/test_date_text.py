import pytest

from memory.common.date_text import validity_text
from memory.common.times import parse_moment
from memory.edit.corrections import invalidate_facts
from tests.support.scribe import triple


@pytest.mark.any_store
@pytest.mark.parametrize(
    ("start", "end", "text"),
    [
        ("2018", None, "from 2018"),
        ("2018", "2021-03", "from 2018 until 2021-03"),
        (None, None, "as of 2024-05-02"),
        (None, "2024-05-03", "as of 2024-05-02 until 2024-05-03"),
        (None, "2024-05-02T18:00:00Z", "until 2024-05-02"),
    ],
)
async def test_dates_are_no_more_exact_than_they_are_known(scribe, start, end, text):
    episode = await scribe.note("x", "2024-05-02T09:00:00Z")
    (fact,) = await scribe.upsert(triple("Ana|likes|tea", start), episode=episode)
    if end:
        at = parse_moment(end)
        await scribe.write(invalidate_facts, [fact.uuid], at._replace(is_said=at.period_end is None))
    assert validity_text(await scribe.fresh(fact)) == text
