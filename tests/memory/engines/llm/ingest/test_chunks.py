import json
from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from memory.engines.llm.ingest.chunks import parts_of
from store.records import EpisodeSource


def chunks(content, size, source_type=EpisodeSource.TEXT):
    parts = parts_of(SimpleNamespace(source_type=source_type), content, size)
    assert all(content.startswith(part.passage.text, part.passage.start) for part in parts)
    for part in parts if source_type is EpisodeSource.JSON else ():
        assert all(part.passage.find(line.partition(" = ")[2]) for line in part.text.splitlines())
    return [part.text for part in parts]


@given(st.text("ab .\n。", max_size=300), st.integers(10, 60))
def test_chunks_of_text_fit_and_lose_nothing(content, size):
    parts = chunks(content, size)
    assert all(len(part) <= size for part in parts)
    assert "".join("".join(parts).split()) == "".join(content.split())


def test_a_conversation_is_split_between_turns():
    turns = [f"Speaker {number}: some words. And more words.\n" for number in range(20)]
    assert all(part.startswith("Speaker") for part in chunks("".join(turns), 200))


def test_json_is_split_between_records_that_keep_their_path():
    staff = [{"name": f"Person {number}", "desk": number} for number in range(30)]
    parts = chunks(json.dumps({"firm": "Corvid", "staff": staff}), 200, EpisodeSource.JSON)
    assert all(len(part) <= 200 for part in parts)
    lines = dict(line.split(" = ") for part in parts for line in part.splitlines())
    assert {path: json.loads(value) for path, value in lines.items()} == {
        "$.firm": "Corvid",
        **{f"$.staff[{number}]": person for number, person in enumerate(staff)},
    }


def test_a_long_string_in_json_is_split_as_text():
    parts = chunks(json.dumps({"body": "word " * 100}), 200, EpisodeSource.JSON)
    assert all(part.startswith("$.body = ") and len(part) <= 200 for part in parts)
    assert "".join(parts).count("word") == 100
