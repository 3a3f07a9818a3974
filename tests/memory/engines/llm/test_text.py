import json
import re
from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from memory.engines.llm.chunks import chunks
from memory.engines.llm.stream_steps import StepStreamer
from memory.loops.steps import StepLog
from store.records import EpisodeSource


def episode(content, source_type=EpisodeSource.TEXT):
    return SimpleNamespace(content=content, source_type=source_type)


def streamed(parts):
    deltas = []
    streamer = StepStreamer(StepLog(deltas.append))
    for part in parts:
        streamer.add_text(part)
    text, cited = streamer.take_text()
    assert "".join(delta.text for delta in deltas) == text
    return text, cited


@given(st.lists(st.sampled_from(["a", " ", "\n", "[F1]", "[N2, E30]", "[none]", "[1]", "[note]", "[F]", "."])))
def test_citations_come_out_wherever_the_stream_is_split(pieces):
    whole = "".join(pieces)
    text, cited = streamed(whole)
    assert (text, cited) == streamed([whole])
    assert cited == re.findall(r"F1|N2|E30|none", whole)
    assert text == re.sub(r"\s*\[(F1|N2, E30|none)\]", "", whole).strip()


@given(st.text("ab .\n。", max_size=300), st.integers(10, 60))
def test_chunks_of_text_fit_and_lose_nothing(content, size):
    parts = chunks(episode(content), size)
    assert all(len(part) <= size for part in parts)
    assert "".join("".join(parts).split()) == "".join(content.split())


def test_a_conversation_is_split_between_turns():
    turns = [f"Speaker {number}: some words. And more words.\n" for number in range(20)]
    assert all(part.startswith("Speaker") for part in chunks(episode("".join(turns), EpisodeSource.MESSAGE), 200))


def test_json_is_split_between_records_that_keep_their_path():
    staff = [{"name": f"Person {number}", "desk": number} for number in range(30)]
    parts = chunks(episode(json.dumps({"firm": "Corvid", "staff": staff}), EpisodeSource.JSON), 200)
    assert all(len(part) <= 200 for part in parts)
    lines = dict(line.split(" = ") for part in parts for line in part.splitlines())
    assert {path: json.loads(value) for path, value in lines.items()} == {
        "$.firm": "Corvid",
        **{f"$.staff[{number}]": person for number, person in enumerate(staff)},
    }


def test_a_long_string_in_json_is_split_as_text():
    parts = chunks(episode(json.dumps({"body": "word " * 100}), EpisodeSource.JSON), 200)
    assert all(part.startswith("$.body = ") and len(part) <= 200 for part in parts)
    assert "".join(parts).count("word") == 100
