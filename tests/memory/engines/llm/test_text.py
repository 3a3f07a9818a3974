import re

from hypothesis import given
from hypothesis import strategies as st

from memory.engines.llm.stream_steps import StepStreamer
from memory.loops.steps import StepLog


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
