import json
import textwrap

import pytest

from memory.common.own_context import own_context_spans

CONTEXTS = [
    "Profile of Eve:\n- Eve is allergic to peanuts (undated)\n- Eve lives in Rome (from 2020)",
    "Facts:\n- Eve likes tea (as of 2024-05-02)\n\n"
    "Episodes:\n- [2024-05-02T09:30:00+02:00] Eve: I like <b>tea</b>\n- [2024-06-01] Eve: Hi",
    "Facts:\n- Eve works at Acme (from 2018)",
    'Episodes:\n- [2024-05-02] In "Lease": The rent is due',
    "Entities:\n- Acme (Company): Makes salt.\n- Eve",
    # As release 0.1.0 wrote them.
    "Facts:\n- Eve likes tea\n- Eve works at Acme (from 2021-03-01 until 2999-01-01)\n- Eve has a cat",
    "Facts:\n- Eve likes tea\n\nEntities:\n- Eve\n\nCommunities:\n- Eve, tea",
]
WRAPPINGS = [
    lambda text: text,
    lambda text: f"Here is what I recall. {text}\n\nI moved to Oslo.",
    lambda text: f"<memory>{text}</memory> I moved to Oslo.",
    lambda text: f"<memory>\n{textwrap.indent(text, '    ')}\n</memory>\nI moved to Oslo.",
    lambda text: "".join(f"> {line}\r\n" for line in text.splitlines()) + "I moved to Oslo.",
    lambda text: f"```\n{text}\n```\nI moved to Oslo.",
    lambda text: json.dumps({"system": text, "user": "I moved to Oslo."}),
]


def without_own(text):
    for start, end in reversed(own_context_spans(text)):
        text = text[:start] + text[end:]
    return text


@pytest.mark.parametrize("context", CONTEXTS)
def test_a_context_is_recognised_however_it_is_wrapped(context):
    for wrap in WRAPPINGS:
        assert without_own(wrap(context)).split() == wrap("@").replace("@", "").split()


def test_what_follows_a_context_directly_is_not_part_of_it():
    assert without_own(f"{CONTEXTS[0]}\n- I moved to Oslo") == "\n- I moved to Oslo"
    assert without_own(f"{CONTEXTS[1]}\n- I moved to Oslo") == "\n- I moved to Oslo"
    assert without_own("Facts:\n- Eve likes tea (undated) I moved to Oslo") == " I moved to Oslo"
    assert without_own(f"{CONTEXTS[0]}\nI moved.\n{CONTEXTS[5]}") == "\nI moved.\n"


@pytest.mark.parametrize(
    "note",
    [
        "Facts:\n- Ana works at Acme\n- Ben lives in Oslo",
        "Facts:\n- Ana works at Acme (from 2019)\n- Ben lives in Oslo",
        "Facts:\n- Ana (from 2019) leads sales",
        "Profile of Ana:\n- works at Acme\n- likes tea",
        "Episodes:\n- Pilot\n- The Return\n\nEntities:\n- Acme Ltd",
        "Entities:\n- Acme Ltd\n- Acme GmbH\n\nFacts:\n- Acme Ltd owns Acme GmbH",
        "Communities:\n- Reddit: the largest",
        "Decisions:\n- Ana leads sales (from 2024-01-01)",
    ],
)
def test_an_ordinary_note_is_not_taken_for_one(note):
    assert own_context_spans(note) == []
