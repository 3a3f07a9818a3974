"""Counts, superlatives, misspelt names and open statements, and the tool calls that answer them."""

from itertools import pairwise

import pytest

from memory.common.access import OPEN
from memory.loops.ask_run import AskRun, Outcome, Question
from memory.loops.asking import ask
from memory.loops.steps import StepLog
from memory.loops.tools.catalog import READS
from memory.loops.tools.toolbox import Toolbox, ToolCall
from memory.options import EmbeddingOptions, Options
from store.jobs import StepKind

pytestmark = pytest.mark.any_store


def value(subject, relation, written, kind="TEXT", **more):
    return subject, relation, written, {"valueType": kind, **more}


def job(person, since, role="", **more):
    attributes = {"role": role} if role else {}
    return person, "works_at", "Halden", {"validAt": since, "attributes": attributes, "subjectType": "Person", **more}


FACTS = [
    job("Runa Eklund", "2011", "head of sales"),
    job("Osei Tamba", "2016", "senior engineer"),
    job("Mirel Voss", "2020"),
    job("Ilka Sorrel", "2022", "vice president"),
    job("Joss Pike", "2001", invalidAt="2004"),
    ("Mirel Voss", "has_role", "data engineer"),
    ("Pavo Lind", "has_role", "engineer"),
    value("Joss Pike", "is", "teacher"),
    ("Runa Eklund", "is_aged", "58"),
    ("Osei Tamba", "is_aged", "41"),
    ("Mirel Voss", "is_aged", "9"),
    value("Runa Eklund", "salary", "$90k"),
    value("Osei Tamba", "salary", "$120,000"),
    *(value(plan, "price", price, "NUMBER", unit="EUR") for plan, price in (("Basic", "9"), ("Plus", "25"))),
    *(("Halden", "sells", plan, {"objectType": "Plan"}) for plan in ("Basic", "Plus")),
    value("Atlas", "deadline", "2031-03-15", "DATE"),
    value("Borealis", "deadline", "2030-11-01", "DATE"),
    *(("Pavo Lind", "wrote", book) for book in ("Salt Road", "Low Tide")),
    ("Salt Road", "published_in", "2004"),
    ("Low Tide", "published_in", "2019"),
    ("Halden", "uses", "PostgreSQL"),
    value("Mirel Voss", "likes", "green tea"),
    value("Mirel Voss", "has", "a cat"),
    value("Osei Tamba", "likes", "cats"),
    value("Mirel Voss", "plays", "guitar"),
    value("Mirel Voss", "allergic_to", "soy", pinned=True),
    *(value("Runa Eklund", "has", owned) for owned in ("three kids", "two dogs")),
    value("Runa Eklund", "plays", "tennis"),
    ("Rovers", "beat", "Wanderers"),
    value("Mirel Voss", "does_not_eat", "pork"),
    value("Mirel Voss", "favorite_food", "sushi"),
    value("Osei Tamba", "is", "vegetarian"),
    value("Runa Eklund", "is_vegetarian", "true", "BOOLEAN"),
    value("Joss Pike", "is_vegetarian", "false", "BOOLEAN"),
    ("Osei Tamba", "reports_to", "Runa Eklund"),
    ("Skiff", "R7", "Tern Mutual", {"fact": "Skiff is insured by Tern Mutual."}),
]
# The answer before its supporting facts, as asked by Mirel Voss. None stands for NO_EVIDENCE.
ANSWERS = {
    "How many people work at Halden?": "4: Ilka Sorrel, Mirel Voss, Osei Tamba and Runa Eklund",
    "How many engineers are there?": "3: Mirel Voss, Osei Tamba and Pavo Lind",
    "How many engineers work at Halden?": "2: Mirel Voss and Osei Tamba",
    "How many plans are there?": "2: Basic and Plus",
    "How many people are there?": "5: Ilka Sorrel, Joss Pike, Mirel Voss, Osei Tamba and Runa Eklund",
    "How many designers work at Halden?": None,
    "How many cats are there?": None,
    "Who is a teacher?": "Joss Pike",
    "Who is vegetarian?": "Osei Tamba and Runa Eklund",
    "Who is the head of sales at Halden?": "Runa Eklund",
    "Who is the president of Halden?": None,
    "Who has worked at Halden the longest?": "Runa Eklund",
    "Who joined Halden first?": "Joss Pike",
    "Who is Halden's newest employee?": "Ilka Sorrel",
    "Who is the oldest?": "Runa Eklund",
    "Who is the youngest employee of Halden?": "Mirel Voss",
    "Who is the oldest engineer?": "Osei Tamba",
    "Who has the highest salary at Halden?": "Osei Tamba",
    "Which plan is cheapest?": "Basic",
    "What is the most expensive plan that Halden sells?": "Plus",
    "Which project has the earliest deadline?": "Borealis",
    "What is the latest book that Pavo Lind wrote?": "Low Tide",
    "Who is the tallest employee of Halden?": None,
    "Who has the most reports at Halden?": None,
    "What is the age of Osei Tamba?": "41",
    "How old am I?": "9",
    "When is Atlas due?": "2031-03-15",
    "What do I like?": "green tea",
    "What do I have?": "a cat",
    "What instrument do I play?": "guitar",
    "What is my favourite food?": "sushi",
    "What is my favourite colour?": None,
    "Does Mirel have a cat?": "Yes",
    "Does Osei have a cat?": None,
    "Who has a cat?": "Mirel Voss",
    "What does Halden use?": "PostgreSQL",
    "What don't I eat?": "pork",
    "What do I eat?": None,
    "Do I eat pork?": "No",
    "Is Joss a teacher?": "Yes",
    "Does Mirel have a dog?": None,
    "Do I like tea?": "Yes",
    "Do I like black tea?": None,
    "How many senior engineers work at Halden?": "1: Osei Tamba",
    "What does Pavo do for a living?": "engineer",
    "Who insures Skiff?": "Tern Mutual",
    "Who does Osei Tamab report to?": "Runa Eklund",
    "who does osei tamab report to": "Runa Eklund",
    "What does Haldn use?": "PostgreSQL",
    "Who does Osei Lind report to?": None,
    "Who does Runa report to?": None,
    "Who fired Osei?": None,
    "What food am I allergic to?": "soy",
    "What is my son allergic to?": None,
    "Is my neighbour allergic to soy?": None,
    "How many kids does Runa have?": "three kids",
    "How many cats does Runa have?": None,
    "How many interns work at Halden?": None,
    "How many women work at Halden?": None,
    "How many years has Osei worked at Halden?": "Since 2016",
    "Who beat Wanderers?": "Rovers",
    "Did Wanderers beat Rovers?": None,
    "Who was the head of sales at Halden in 2005?": None,
}


@pytest.fixture(params=["none", EmbeddingOptions().embedder], ids=["words", "vectors"])
def options(request):
    return Options(embedding=EmbeddingOptions(embedder=request.param))


@pytest.fixture
async def asked(api, loops):
    await api.upsert("g", *FACTS)
    return lambda text: ask(loops, OPEN, Question(["g"], text, speaker="Mirel Voss"))


async def test_questions_get_their_answer_or_none(asked):
    answers = {question: await asked(question) for question in ANSWERS}
    given = {
        q: a.text.split(". ")[0].rstrip(".") if a.outcome is Outcome.ANSWERED else None for q, a in answers.items()
    }
    assert {question: text for question, text in given.items() if text != ANSWERS[question]} == {}
    assert answers["What does Haldn use?"].text.endswith("I took “Haldn” for Halden.")


@pytest.mark.parametrize("options", [Options(embedding=EmbeddingOptions(embedder="none"))], ids=["words"])
async def test_each_step_gives_the_same_result_when_its_tool_is_called_again(asked, loops):
    tools = set()
    for question in (*ANSWERS, "Who is Pavo Lind?", "How is Osei connected to Ilka?", "Who worked at Halden in 2003?"):
        steps = (await asked(question)).steps
        for call, result in pairwise(steps):
            if call.kind is StepKind.TOOL_CALL:
                again = Question(["g"], question, speaker="Mirel Voss")
                run = AskRun(loops.memory, loops.engine.meter, OPEN, again, StepLog(lambda _: None))
                (reply,) = await Toolbox(READS).run_calls(run, [ToolCall("1", call.tool, call.arguments)])
                replayed = run.log.steps[-1]
                assert not reply.is_error, reply.content
                assert (replayed.text, replayed.edge_uuids) == (result.text, result.edge_uuids)
                tools.add(call.tool)
    assert tools == {"get_node_by_property", "traverse", "query", "get_edges", "find_similar_nodes", "search"}


@pytest.mark.parametrize("options", [Options()], ids=["vectors"])
async def test_a_value_must_be_of_the_kind_that_is_asked_for(asked):
    assert (await asked("What sport does Runa play?")).text.startswith("tennis.")
    assert (await asked("What instrument does Runa play?")).outcome is Outcome.NO_EVIDENCE
