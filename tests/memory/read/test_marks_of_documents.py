from memory.common.times import parse_moment
from memory.edit.corrections import Patch, invalidate_facts, retract_facts, update_fact
from memory.read.marks import marks_of
from store.records import Fact
from tests.support.effort import store_effort
from tests.support.scribe import Scribe, triple


async def test_a_long_document_is_marked_without_a_read_of_the_facts_that_still_hold(memory):
    async def rows(size):
        scribe, lines = Scribe(memory, f"g{size}"), [f"P{n} has lived in Oslo since 2019" for n in range(size)]
        said = (triple(f"P{n}|lives_in|Oslo", "2019", quote=line) for n, line in enumerate(lines))
        document = await scribe.note(".\n".join(lines), "2024", *said)
        ended, withdrawn, redated, *_ = (f.uuid for f in sorted(await scribe.all(Fact), key=lambda f: f.arrival))
        await scribe.write(invalidate_facts, [ended], parse_moment("2025"))
        only_one_ended = memory.clock.now()
        await scribe.write(retract_facts, [withdrawn])
        await scribe.write(update_fact, redated, Patch(valid_at=parse_moment("2018")))

        async def marked(known_at):
            marks = await marks_of(memory.reader(), [document], parse_moment("2030").at, known_at)
            return [line.partition("2019 ")[2] for line in marks[document.uuid].text().split("\n") if "[" in line]

        with store_effort(memory.store) as effort:
            assert await marked(only_one_ended) == ["[ended 2025: P0 lives in Oslo]."]
            assert await marked(None) == [
                "[ended 2025: P0 lives in Oslo].",
                "[withdrawn: P1 lives in Oslo].",
                "[corrected: P2 lives in Oslo, from 2018].",
            ]
        return effort.rows

    assert await rows(150) == await rows(1500)
