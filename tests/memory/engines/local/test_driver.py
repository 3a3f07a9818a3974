import pytest

from memory.engines.local.driver import LocalDriver
from memory.options import EmbeddingOptions, Options
from tests.support.loops import ASK_LIVE, INGEST, ask, ingest, question

NOTE = "Dana Whitlock joined Corvid Systems in March 2021."


@pytest.fixture
def options():
    return Options(embedding=EmbeddingOptions(embedder="none"))


async def test_a_sentence_is_ingested_and_answered_with_no_key(api):
    job = await ingest(api, NOTE)
    assert (job["status"], job["engine"], job["usage"]["modelCalls"]) == ("SUCCEEDED", "LOCAL", 0)
    async with api.subscribe(ASK_LIVE, input=question("Where does Dana Whitlock work?")) as stream:
        *steps, answer = [event async for event in stream]
    assert {step.pop("__typename") for step in steps} == {"ReasoningStep"}
    assert steps == answer["chainOfThought"]
    assert (answer["entities"], answer["episodes"]) == ([{"name": "Corvid Systems"}], [{"content": NOTE}])
    assert answer["edges"] == job["edges"]


@pytest.mark.any_store
async def test_relative_dates_count_from_when_it_was_said(api):
    job = await ingest(api, "Ivo moved to Tarn yesterday.", validAt="2019-05-10")
    assert [(fact["validAt"], fact["createdAt"]) for fact in job["edges"]] == [
        ("2019-05-09T00:00:00Z", job["finishedAt"])
    ]


@pytest.mark.any_store
@pytest.mark.parametrize(
    ("words", "period"),
    [
        ("Where does Dana Whitlock work?", None),
        ("Where did Dana Whitlock work in 2022?", {"from": "2022-01-01T00:00:00Z", "to": "2023-01-01T00:00:00Z"}),
        ("Where did Dana Whitlock work before 2022?", {"from": None, "to": "2022-01-01T00:00:00Z"}),
        ("Where did Dana Whitlock work after 2022?", {"from": "2023-01-01T00:00:00Z", "to": None}),
    ],
)
async def test_an_answer_gives_the_period_that_its_question_names(api, words, period):
    await ingest(api, NOTE)
    asked = question(words, time={"validAt": "2024"})
    answer = await api.one("query($q: AskInput!) { ask(input: $q) { outcome period { from to } } }", q=asked)
    assert answer == {"outcome": "ANSWERED", "period": period}


@pytest.mark.any_store
@pytest.mark.parametrize(("speaker", "found"), [("dana whitlock", ["Dana Whitlock"]), ("Ivo", []), (None, [])])
async def test_an_answer_says_who_its_speaker_was(api, speaker, found):
    await ingest(api, NOTE)
    asked = question("Where do I work?", speaker=speaker)
    answer = await api.one("query($q: AskInput!) { ask(input: $q) { speakers { name } } }", q=asked)
    assert [entity["name"] for entity in answer["speakers"]] == found


async def test_an_answer_never_draws_on_another_group(api):
    await api.upsert("north", ("Brinewick", "BASED_IN", "Tarn"))
    await api.upsert("south", ("Brinewick", "OWES", "Ninety Million"))
    assert "Million" in str(await ask(api, "What does Brinewick owe?", ["south"]))
    assert "Million" not in str(await ask(api, "What does Brinewick owe?", ["north"]))


@pytest.mark.any_store
async def test_a_quick_job_costs_one_commit(api, memory, monkeypatch):
    monkeypatch.setattr("memory.loops.jobs.attempt._SAVE_AFTER_SECONDS", 60)
    await api(INGEST, g="g", episodes=[{"content": f"Ivo moved to {town}."} for town in ("Tarn", "Oslo", "Porto")])
    assert (await memory.reader().group("g")).version == 1 + 3


@pytest.mark.any_store
async def test_a_fault_in_an_engine_fails_its_job_with_an_id_and_no_detail(api, monkeypatch, caplog):
    async def faulty(*_):
        raise KeyError("private")

    monkeypatch.setattr(LocalDriver, "extract", faulty)
    error = (await ingest(api, NOTE))["error"]
    assert error["code"] == "INTERNAL"
    assert "private" not in error["message"]
    assert error["message"].split()[-1].rstrip(".") in caplog.text
