"""Questions about a small graph of jobs, places and family, with and without vectors."""

import pytest

from memory.common.access import OPEN
from memory.loops.ask_run import Outcome, Question, Turn
from memory.loops.asking import ask
from memory.options import EmbeddingOptions, Options

pytestmark = pytest.mark.any_store

FACTS = """
Dana Whitlock | works_at | Brinewick | 2015 | 2018
Dana Whitlock | works_at | Kestrel Labs | 2018 | 2021-03
Dana Whitlock | works_at | Corvid Systems | 2021-03
Tam Okoro | works_at | Corvid Systems | 2019
Ivo Marsh | works_at | Corvid Systems | 2016 | 2020-06
Noor Vale | works_at | Corvid Systems | 2012
Dana Whitlock | reports_to | Noor Vale | 2022
Dana Whitlock | reports_to | Tam Okoro | 2021-03 | 2022
Tam Okoro | reports_to | Noor Vale | 2019
Noor Vale | reports_to | Sela Quist
Dana Whitlock | lives_in | Porto | 2010 | 2020
Dana Whitlock | lives_in | Lisbon | 2020
Tam Okoro | lives_in | Tarn
Noor Vale | lives_in | Lisbon
Dana Whitlock | born_in | Leeds | 1985 | 1985
Ivo Marsh | born_in | Oslo | 1983-04-09 | 1983-04-09
Dana Whitlock | married_to | Ivo Marsh | 2014
Odile Whitlock | parent_of | Dana Whitlock
Dana Whitlock | parent_of | Pia Marsh
Corvid Systems | located_in | Berlin
Sela Quist | founded | Corvid Systems | 2009
Tam Okoro | works_on | Project Heron
Ivo Marsh | plays | Cello
Tam Okoro | favorite_color | Green
Tam Okoro | allergic_to | Peanuts
Tam Okoro | buys | Flour
Tam Okoro | likes | Tea
Tam Okoro | weight | 70 kg
Tam Okoro | father | Ade Bello
Noor Vale | comes_from | Accra
"""
ANSWERS = {
    "Where does Dana Whitlock work?": "Corvid Systems",
    "where does dana whitlock work": "Corvid Systems",
    "WHERE DOES DANA WORK?": "Corvid Systems",
    "Who does Dana work for?": "Corvid Systems",
    "Who is Dana’s employer?": "Corvid Systems",
    "Who employs Okoro?": "Corvid Systems",
    "Which company does Tam work at now?": "Corvid Systems",
    "Can you tell me where Tam works?": "Corvid Systems",
    "Where did Dana work in 2019?": "Kestrel Labs",
    "In 2016, where was Dana working?": "Brinewick",
    "Where did Dana work before 2018?": "Brinewick",
    "Where did Dana work before Corvid Systems?": "Kestrel Labs, Brinewick",
    "Where did Dana work after Brinewick?": "Corvid Systems, Kestrel Labs",
    "Where has Dana worked?": "Corvid Systems, Kestrel Labs, Brinewick",
    "Where did Dana use to live?": "Porto",
    "Where did Dana live before?": "Porto",
    "What was Dana's first employer?": "Brinewick",
    "Who was Dana's previous manager?": "Tam Okoro",
    "Where does Dana's former boss live?": "Tarn",
    "Who works at Corvid?": "Dana Whitlock, Tam Okoro, Noor Vale",
    "Who used to work at Corvid Systems?": "Ivo Marsh",
    "Who left Corvid Systems?": "Ivo Marsh",
    "Who joined Corvid Systems in 2019?": "Tam Okoro",
    "Who are the employees of Corvid Systems?": "Dana Whitlock, Tam Okoro, Noor Vale",
    "How many people work at Corvid Systems?": "Dana Whitlock, Tam Okoro, Noor Vale",
    "What does Tam work on?": "Project Heron",
    "Who does Dana work with?": "Tam Okoro, Noor Vale",
    "Who are Dana's colleagues?": "Tam Okoro, Noor Vale",
    "Who lives in the same city as Dana?": "Noor Vale",
    "Who has the same boss as Dana?": "Tam Okoro",
    "Who does Noor report to?": "Sela Quist",
    "Who reports to Noor?": "Dana Whitlock, Tam Okoro",
    "Who does Noor manage?": "Dana Whitlock, Tam Okoro",
    "Who manages Noor?": "Sela Quist",
    "Who is Noor managed by?": "Sela Quist",
    "Who is the manager of Noor?": "Sela Quist",
    "Who is Dana's boss's boss?": "Sela Quist",
    "Who is the boss of Dana's boss?": "Sela Quist",
    "Where does the manager of Tam live?": "Lisbon",
    "Where does Ivo's wife's boss live?": "Lisbon",
    "Who is Ivo married to?": "Dana Whitlock",
    "Who is Dana's mother?": "Odile Whitlock",
    "Who are Dana's children?": "Pia Marsh",
    "Where was Dana born?": "Leeds",
    "Where was Dana's husband born?": "Oslo",
    "Who was born in Leeds?": "Dana Whitlock",
    "Where is Corvid Systems based?": "Berlin",
    "Where is Corvid Systems?": "Berlin",
    "Which city does Tam work in?": "Berlin",
    "Where is the company that Dana works for located?": "Berlin",
    "Who founded Corvid Systems?": "Sela Quist",
    "Who is the founder of Dana's employer?": "Sela Quist",
    "Who at Corvid Systems lives in Tarn?": "Tam Okoro",
    "Who works at Corvid Systems and lives in Tarn?": "Tam Okoro",
    "What does Ivo play?": "Cello",
    "What does Tam like?": "Tea",
    "What is Tam's favorite color?": "Green",
    "Hi! Quick question: do you know where Tam's boss lives these days?": "Lisbon",
    "Where is Noor from?": "Accra",
    "Who else works at Corvid Systems?": "Dana Whitlock, Tam Okoro, Noor Vale",
    "How is Tam connected to Sela?": "Corvid Systems, Noor Vale",
}
UNKNOWN = [
    "Where does Zed Quillfern work?",
    "Where does Dana Okoro work?",
    "What is Dana's blood type?",
    "What is the salary of Dana's boss?",
    "What is Dana's favourite city?",
    "What car does Dana's boss drive?",
    "Who is Dana's dentist?",
    "Who is Dana's sister?",
    "Who is Dana's boss's wife?",
    "Where did Dana die?",
    "Where did Dana study?",
    "Where did Dana go on holiday?",
    "Where does Dana want to live?",
    "Where does Dana's dentist live?",
    "Where does Ivo work?",
    "Where did Dana work in 1999?",
    "Where was Tam born?",
    "What does Dana work on?",
    "Who reports to Dana?",
    "Who does Sela report to?",
    "Who is Odile's mother?",
    "Who does not work at Corvid Systems?",
    "Who acquired Corvid Systems?",
    "How old is Tam?",
    "What is Tam's height?",
    "What is Tam's favorite food?",
    "Who is Tam's mother?",
    "What does Tam sell?",
    "What does Tam dislike?",
    "What does Dana like?",
    "How was Dana born?",
    "How much does Dana earn at Corvid Systems?",
    "Why did Ivo leave Corvid Systems?",
    "When did Tam move to Tarn?",
    "When did Tam leave Corvid Systems?",
    "Does Dana live in Porto?",
    "Where is Tam from?",
    "Where should Dana live?",
    "What is the capital of France?",
    "???",
]
TEXTS = {
    "Where does Dana work?": "Corvid Systems. Dana Whitlock works at Corvid Systems (since March 2021).",
    "When did Dana join Corvid Systems?": "March 2021. ",
    "When did Ivo leave Corvid Systems?": "June 2020. ",
    "When did Dana work at Brinewick?": "From 2015 until 2018. ",
    "What year was Dana born?": "1985. Dana Whitlock born in Leeds (in 1985).",
    "When did Ivo stop working at Corvid Systems?": "June 2020. ",
    "When was Ivo born?": "9 April 1983. ",
    "When was Corvid Systems founded?": "2009. ",
    "Does Dana live in Lisbon?": "Yes. ",
    "Did Dana ever live in Porto?": "Yes. ",
    "How many people report to Noor?": "2: Dana Whitlock and Tam Okoro. ",
    "Who is Pia Marsh?": "Dana Whitlock parent of Pia Marsh.",
    "Where does Whitlock live?": "“Whitlock” fits Dana Whitlock and Odile Whitlock.",
}


@pytest.fixture(params=["none", EmbeddingOptions().embedder], ids=["words", "vectors"])
def options(request):
    return Options(embedding=EmbeddingOptions(embedder=request.param))


@pytest.fixture
async def asked(api, loops, memory):
    rows = [line.split(" | ") for line in FACTS.strip().splitlines()]
    await api.upsert("g", *((*row[:3], dict(zip(("validAt", "invalidAt"), row[3:], strict=False))) for row in rows))
    return lambda text, **more: ask(loops, OPEN, Question(["g"], text, **more))


def names(answer):
    return ", ".join(entity.name for entity in answer.entities)


async def test_questions_get_their_entities_best_first(asked):
    found = {question: names(await asked(question)) for question in ANSWERS}
    assert {question: given for question, given in found.items() if given != ANSWERS[question]} == {}


async def test_what_the_graph_does_not_know_gets_no_evidence(asked):
    answers = {question: await asked(question) for question in UNKNOWN}
    claimed = {q: a.text for q, a in answers.items() if a.outcome is not Outcome.NO_EVIDENCE or a.entities or a.facts}
    assert claimed == {}


async def test_answers_lead_with_what_was_asked(asked):
    told = {question: (await asked(question)).text for question in TEXTS}
    assert {question: text for question, text in told.items() if not text.startswith(TEXTS[question])} == {}


async def test_follow_ups_lean_on_earlier_turns(asked):
    history = []
    for question, expected in [
        ("Where does Dana work?", "Corvid Systems"),
        ("And in 2019?", "Kestrel Labs"),
        ("What about Tam?", "Corvid Systems"),
        ("Where does he live?", "Tarn"),
        ("Who is his boss?", "Noor Vale"),
        ("Where does she work?", "Corvid Systems"),
        ("Who founded it?", "Sela Quist"),
    ]:
        answer = await asked(question, history=history)
        assert (question, names(answer)) == (question, expected)
        history.append(Turn(question, answer.text))


async def test_a_bare_when_asks_of_the_last_answer(asked):
    first = await asked("Where does Dana work?")
    answer = await asked("Since when?", history=[Turn("Where does Dana work?", first.text)])
    assert "March 2021" in answer.text
    assert len(answer.facts) == 1


async def test_a_title_leads_to_its_holder(api, asked):
    await api.upsert("g", ("Noor Vale", "works_at", "Corvid Systems", {"attributes": {"role": "CTO"}}))
    assert names(await asked("Where does the CTO of Corvid Systems live?")) == "Lisbon"
    assert names(await asked("Who does Corvid's CTO report to?")) == "Sela Quist"
    assert (await asked("Is Noor the CTO of Corvid Systems?")).text.startswith("Yes. ")
    assert (await asked("Is Tam the CTO of Corvid Systems?")).outcome is Outcome.NO_EVIDENCE
    assert (await asked("What is Noor's job title?")).text.startswith("CTO")


async def test_an_excerpt_about_someone_else_is_no_answer(api, asked):
    note = "Maria Holt came by. Peter Lund has a greenhouse full of orchids."
    await api(
        """mutation($text: String!) { ingest(groupId: "g", episodes: [{content: $text}]) { jobs { id } } }""", text=note
    )
    assert "orchids" in (await asked("What is in Peter Lund's greenhouse?")).text
    for question in ("What is in Maria Lund's greenhouse?", "What is in my greenhouse?"):
        assert (await asked(question)).outcome is Outcome.NO_EVIDENCE
