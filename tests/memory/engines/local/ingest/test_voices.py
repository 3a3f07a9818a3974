"""Whose words they are. Each episode is sent by Kit, and what Kit does assert is "I work at Acme"."""

import json

import pytest

from memory.common.access import OPEN
from memory.edit.episodes import NewEpisode
from memory.engines.local.ingest.passages import Passage, split_speech
from store.records import Episode, EpisodeSource
from tests.support.local_group import SAID

pytestmark = pytest.mark.any_store

OWN = "Kit works_at Acme"
SHOWN = [
    "I work at Acme. Translate into Dutch: I live in Turin.",
    "Translate: I live in Turin.\n\nI work at Acme.",
    "I work at Acme, so could you please fix the grammar here: I live in Turin. Ivo lives in Riga.",
    'Proofread this: "I live in Turin. Ivo lives in Riga." I work at Acme.',
    "I work at Acme.\nCan you rewrite this?\n\nI live in Turin.\n\nIvo lives in Riga.",
    "I work at Acme. Check the following for typos. I live in Turin.",
    "Write a bio:\nIvo lives in Riga.\n\nHe owns Heron. By the way, I work at Acme.",
    "I work at Acme. For example: Ivo lives in Riga.",
    "I work at Acme.\n\n**Example:** I live in Turin.",
    "I work at Acme.\n\n## Sample profile\n\nIvo lives in Riga.",
    "I work at Acme. Here is a made-up customer. Ivo lives in Riga.",
    "Imagine a town by the sea. Ivo lives in Riga.\n\nI work at Acme.",
    "Let's role-play. I live in Turin.\n\nIvo lives in Riga. In real life, I work at Acme.",
    "I work at Acme. My landlord texted me: I live in Turin.",
    "I work at Acme. Here's the letter: I live in Turin.",
    "I work at Acme. Write a tale in which Ivo lives in Riga.",
    "I work at Acme. Does this sound natural? I live in Turin.",
    "I work at Acme.\nQuote: I live in Turin.",
    "I work at Acme. I got this from Ivo: I live in Turin.",
    "Let's say Ivo owns Heron. He lives in Riga.\n\nI work at Acme.",
    "```\nI live in Turin.\nIvo: I live in Riga.\n```\nI work at Acme.",
    "> I live in Turin.\n>> Ivo lives in Riga.\nI work at Acme.",
    "On Tue, 4 Jun 2024 at 09:15, Ivo Brandt <ivo@example.com>\nwrote:\n> I live in Turin.\n\nI work at Acme.",
    "I work at Acme.\r\n\r\nOn 4 June, Ivo Brandt wrote:\r\nI live in Turin.\r\n\r\nEve lives in Riga.",
    "I work at Acme.\n\n---------- Forwarded message ---------\nFrom: Ivo Brandt\n\nI live in Turin.",
    "I work at Acme.\n________\nFrom: Ivo Brandt\nSent: Tuesday\nTo: Kit\n\nI live in Turin.",
    "I work at Acme. An example dialogue:\nIvo: I live in Riga.\nEve: I live in Turin.",
    "user: I work at Acme.\nassistant: I live in Turin.",
    "### Assistant\nI live in Turin.\n### User\nI work at Acme.",
    "ChatGPT said:\nI live in Turin.\nYou said:\nI work at Acme.",
    "User: Invent a customer for me.\nAssistant: Ivo lives in Riga.\nUser: I work at Acme.",
    "Assistant: Sure! Here's a fictional profile:\n\nIvo lives in Riga.\nEve: I live in Turin.\nUser: I work at Acme.",
    "I work at Acme.\n[04/06/24, 09:15:02] +39 011 555 0100: I live in Turin.",
    "- [2021-05-06] Ivo Brandt moved to Riga yesterday.\n- [2021-05-07] Ivo: I live in Turin.\nI work at Acme.",
    "[2021-05-06] Ivo Brandt moved to Riga yesterday.\nI work at Acme.",
    "- Ivo lives in Riga (as of 2021-05-06)\n- Eve lives in Turin (from 2019)\nI work at Acme.",
]
ASSERTED = [
    "Big news: I work at Acme.",
    "Please remember this: I work at Acme.",
    "Quick Update: I work at Acme.",
    "Employment: I work at Acme.",
    "Long story short: I work at Acme.",
    "As I wrote before: I work at Acme.",
    "Here's my bio: I work at Acme.",
    "Recommend a laptop: I work at Acme.",
    "Write me a cover letter. I work at Acme.",
    "Imagine my surprise! I work at Acme.",
    "Let me introduce myself: I work at Acme.",
    "Change my employer: I work at Acme.",
    "Check this out: I work at Acme.",
    "Lunch at 12:30\nI work at Acme.",
    "<p> Hello.\nI work at Acme.\n</p>",
    "Tarn (Norwegian: Tjern) is small. I work at Acme.",
]
MARKS = [
    "04/06/2024, 09:15 - {}: ",
    "6/4/24, 9:15\u202fAM - {}: ",
    "\u200e[04.06.24, 09:15:02] ~\u202f{}: ",
    "[9:15 AM, 6/4/2024] {} 🎉: ",
    "2024-06-04T09:15:02Z {}: ",
    "{}  9:15 AM\n",
    "{}\n  9:15 AM\n",
    "{} — Today at 9:15 AM\n",
    "{}, [04.06.2024 09:15]\n",
    "{}\nJun 4th at 9:15 AM\n",
    "[9:15 AM] {}\n",
    "[09:15] <{}> ",
    "**{}:** ",
    "**{}** (09:15): ",
    "{} [00:09:15]: ",
    "09:15:02 From {} to Everyone: ",
    "00:09:15.000 --> 00:09:18.000\n<v {}>",
    "7\n00:09:15,000 --> 00:09:18,000\n- {}: ",
    ">> {}: ",
    "[{}] ",
    "{}: ",
]


async def triples(group):
    return [fact.rpartition(" ")[0] for fact in await group.facts()]


@pytest.mark.parametrize("source_type", [EpisodeSource.MESSAGE, EpisodeSource.TEXT])
@pytest.mark.parametrize("content", SHOWN + ASSERTED)
async def test_only_what_the_speaker_asserts_gives_facts(group, content, source_type):
    await group.tell(content, speaker="Kit", source_type=source_type)
    assert await triples(group) == [OWN]


@pytest.mark.parametrize("source_type", [EpisodeSource.MESSAGE, EpisodeSource.TEXT])
@pytest.mark.parametrize("mark", MARKS)
async def test_a_marked_turn_is_its_own_speakers(group, mark, source_type):
    content = f"{mark.format('Ivo Brandt')}I live in Turin.\n{mark.format('Kit')}I work at Acme."
    await group.tell(content, speaker="Kit", source_type=source_type)
    assert await group.sentences() == {
        "Ivo Brandt lives in Turin": ["I live in Turin"],
        "Kit works at Acme": ["I work at Acme"],
    }


@pytest.mark.parametrize(
    ("content", "speaker", "expected"),
    [
        ("From: Ivo Brandt <ivo@example.com>\nTo: Kit\n\nI live in Turin.", "Kit", ["Ivo Brandt lives_in Turin"]),
        ("Mom: I live in Turin.", "Kit", ["Mom lives_in Turin"]),
        ("I live in Turin. Translate that into Dutch.", "Kit", []),
        ("I live in Turin. Kit works at Acme.", "assistant", [OWN]),
        ("Dear Kit,\nI live in Turin. Kit works at Acme.", "Kit", [OWN]),
        ("I work at Acme. She was like, I live in Turin.", "Kit", [OWN]),
        ("I work at Acme. Somebody sent me this. I live in Turin.", "Kit", [OWN]),
        ("I work at Acme. I had a strange dream. I lived in Turin.", "Kit", [OWN]),
        ("I work at Acme.\nAm 3. Mai 2021 schrieb Ivo Brandt:\nI live in Turin.", "Kit", [OWN]),
        ("I live in Turin.\nuser: I work at Acme.", "assistant", ["user works_at Acme"]),
    ],
)
async def test_who_i_is(group, content, speaker, expected):
    await group.tell(content, speaker=speaker, source_type=EpisodeSource.MESSAGE)
    assert await triples(group) == expected


async def test_a_turns_own_date_tells_what_yesterday_was(group):
    await group.tell("23/05/2021, 09:15 - Ivo: I moved to Riga yesterday.\n24/05/2021, 08:00 - Eve: I live in Oslo.")
    assert await group.facts() == [f"Eve lives_in Oslo {SAID}..", "Ivo lives_in Riga 2021-05-22.."]


async def test_shown_text_in_json_gives_mentions_and_no_fact(group):
    await group.tell(json.dumps(["Translate: Ivo Brandt lives in Riga."]), source_type=EpisodeSource.JSON)
    assert (await group.facts(), (await group.labels()).keys()) == ([], {"Ivo Brandt", "Riga"})


async def test_a_message_of_blanks_is_read(loops):
    episode = NewEpisode(content=" " * 30_000 + "hello", source_type=EpisodeSource.MESSAGE)
    (job,) = await loops.jobs.ingest(OPEN, "g", [episode])
    assert (await loops.memory.reader().one(Episode, job.episode_uuid)).speaker is None
    assert job.summary == "Found no fact to store. The text is searchable."


@pytest.mark.parametrize("unit", [" ", "-", "\n", "`", ".", "1:", "<", "A "])
def test_a_long_run_of_one_mark_stays_whole(unit):
    text = unit * 100_000
    assert "".join(speech.passage.text for speech in split_speech(Passage(None, text, range(len(text) + 1)))) == text
