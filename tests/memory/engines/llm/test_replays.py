"""Replays what a language model replied when it saw only the requests, and checks the graph and answer that result.

All of `replays.json` is model-written. One model wrote each case with its `right` and `answer`, without seeing the
prompts. Another wrote the `replies`. `outcome` is what they must lead to, which a model judged against `right` and
`answer`.
"""

import json
from pathlib import Path

import pytest

from memory.options import EmbeddingOptions
from tests.support.replays import outcome, replaying, run_case

CASES = json.loads(Path(__file__).with_name("replays.json").read_text(encoding="utf-8"))


@pytest.fixture
def options(model):
    return model.options(EmbeddingOptions())


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
async def test_the_replies_lead_to_the_judged_graph_and_answer(api, model, case):
    await api.memory.embeddings.require_model()
    model.script(*map(replaying, case["replies"]))
    assert outcome(*await run_case(api, case)) == case["outcome"]
    assert len(model.requests) == len(case["replies"])
