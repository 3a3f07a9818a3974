"""The local engine's answers as a client gets them: citations, steps, clocks, vocabularies and excerpts."""

import pytest

pytestmark = pytest.mark.any_store

ASK = """query($input: AskInput!) { ask(input: $input) {
    finalAnswer outcome engine entities { name } edges { fact } episodes { content }
    chainOfThought { kind tool text } } }"""
INGEST = """mutation($episodes: [EpisodeInput!]!, $extract: Boolean!) {
    ingest(groupId: "g", episodes: $episodes, extract: $extract) { jobs { status } } }"""


@pytest.fixture
def ask(api):
    return lambda question, **more: api.one(ASK, input={"groupIds": ["g"], "question": question, **more})


@pytest.fixture
def names(ask):
    async def names(question, **more):
        return [entity["name"] for entity in (await ask(question, **more))["entities"]]

    return names


async def test_an_ingested_sentence_is_answered_with_its_fact_and_episode(api, ask):
    said = "Dana Whitlock joined Corvid Systems in March 2021."
    await api(INGEST, episodes=[{"content": said}], extract=True)
    answer = await ask("Where does Dana Whitlock work?")
    assert (answer["outcome"], answer["engine"]) == ("ANSWERED", "LOCAL")
    assert answer["finalAnswer"].startswith("Corvid Systems. ")
    assert answer["entities"] == [{"name": "Corvid Systems"}]
    assert (len(answer["edges"]), answer["episodes"]) == (1, [{"content": said}])
    calls = [step["tool"] for step in answer["chainOfThought"] if step["kind"] == "TOOL_CALL"]
    assert calls == ["get_node_by_property", "traverse"]
    for question in ("What is Dana Whitlock's blood type?", "Where does Dana Okoro work?", "Where does Zed work?"):
        unknown = await ask(question)
        assert (unknown["outcome"], unknown["edges"], unknown["episodes"]) == ("NO_EVIDENCE", [], [])


@pytest.mark.parametrize("relation", ["supplies_to", "suppliesTo", "SUPPLIES_TO", "supplies to"])
async def test_a_relation_is_read_in_any_spelling_and_only_the_right_way_round(api, names, relation):
    await api.upsert("g", ("Kestrel", relation, "Heron"), ("Heron", relation, "Tern"))
    assert await names("Who supplies Heron?") == ["Kestrel"]
    assert await names("Who does Heron supply to?") == ["Tern"]
    assert await names("Who are the suppliers of Tern's supplier?") == ["Kestrel"]
    assert await names("Who supplies Kestrel?") == []


async def test_a_bare_verb_keeps_its_direction_between_unlike_kinds(api, names):
    await api.upsert(
        "g",
        ("Otter", "owns", "Ledger", {"subjectType": "Team", "objectType": "Service"}),
        ("Outage 4", "caused_by", "Ledger", {"subjectType": "Incident"}),
    )
    assert await names("What does Otter own?") == await names("What caused Outage 4?") == ["Ledger"]
    assert await names("Who owns Otter?") == await names("What did Outage 4 cause?") == []


async def test_a_check_is_about_the_entity_that_it_names_in_lower_case(api, ask):
    await api.upsert("g", ("payments", "depends_on", "ledger"), ("ledger", "written_in", "Rust"))
    for question in ("Is ledger written in Rust?", "Does payments depend on ledger?"):
        assert (await ask(question))["finalAnswer"].startswith("Yes.")
    for question in ("Is payments written in Rust?", "Does ledger depend on payments?"):
        assert (await ask(question))["outcome"] == "NO_EVIDENCE"


async def test_a_dependency_is_what_is_depended_on(api, names):
    await api.upsert("g", ("Checkout", "depends_on", "Payments"), ("Payments", "depends_on", "Ledger"))
    for question in ("What are the dependencies of Payments?", "What is Payments's dependency?"):
        assert await names(question) == ["Ledger"]
    assert await names("What are the dependents of Payments?") == ["Checkout"]


async def test_a_date_is_of_the_entity_that_is_named_in_lower_case(api, ask):
    await api.upsert("g", ("Ana", "works_on", "checkout", {"validAt": "2020"}), ("Dee", "works_on", "payments"))
    assert (await ask("When did Ana start working on checkout?"))["finalAnswer"].startswith("2020.")
    assert (await ask("When did Ana start working on payments?"))["outcome"] == "NO_EVIDENCE"


async def test_chinese_questions_use_the_relations_as_their_dictionary(api, names):
    await api.upsert(
        "g", ("林涛", "负责", "星河项目"), ("星河项目", "使用技术", "Rust"), ("星河项目", "客户", "远山公司")
    )
    assert await names("林涛负责什么？") == ["星河项目"]
    assert await names("谁负责星河项目？") == ["林涛"]
    assert await names("星河项目的客户是谁？") == ["远山公司"]
    assert await names("林涛负责的项目使用什么技术？") == ["Rust"]
    assert await names("林涛的血型是什么？") == []


async def test_ontology_phrases_and_labels_say_what_a_code_means(api, names):
    ontology = {"relationTypes": [{"name": "R7", "phrases": ["is insured by"]}]}
    await api('mutation($o: OntologyInput!) { setOntology(groupId: "g", ontology: $o) { id } }', o=ontology)
    await api.upsert("g", ("Skiff", "R7", "Tern Mutual"), ("Skiff", "R9", "Oban", {"objectType": "Harbour"}))
    assert await names("Who insures Skiff?") == ["Tern Mutual"]
    assert await names("What is Skiff's harbour?") == ["Oban"]


async def test_aliases_and_attributes_are_known(api, ask, names):
    entity = {"name": "R&D / Ops", "aliases": ["RDO"], "attributes": {"phone": "555 0100", "floor_area": 80}}
    await api(
        'mutation($e: EntityInput!) { upsertEntities(groupId: "g", entities: [$e]) { entities { id } } }', e=entity
    )
    await api.upsert("g", ("Sela", "leads", "R&D / Ops"))
    assert await names("who leads rdo") == await names("Who leads R&D / Ops?") == ["Sela"]
    assert (await ask("What is RDO's phone number?"))["finalAnswer"] == "The phone of R&D / Ops is 555 0100."
    assert (await ask("What floor is RDO on?"))["outcome"] == "NO_EVIDENCE"


async def test_the_callers_time_is_the_default_and_known_at_binds(api, names):
    (first,) = await api.upsert("g", ("Ivo", "hosted_on", "Tarn", {"validAt": "2010"}))
    moved = {"validAt": "2010", "invalidAt": "2015"}
    await api.upsert("g", ("Ivo", "hosted_on", "Tarn", moved), ("Ivo", "hosted_on", "Brine", {"validAt": "2015"}))
    assert await names("What is Ivo hosted on?") == ["Brine"]
    assert await names("What is Ivo hosted on?", time={"validAt": "2012"}) == ["Tarn"]
    assert await names("What was Ivo hosted on in 2020?", time={"validAt": "2012"}) == ["Brine"]
    assert await names("What was Ivo hosted on in 2020?", time={"knownAt": first["createdAt"]}) == ["Tarn"]


async def test_a_retracted_fact_answers_nothing(api, ask):
    (fact,) = await api.upsert("g", ("Ivo", "lives_in", "Tarn"))
    await api("mutation($u: ID!) { retractEdges(uuids: [$u]) { edges { id } } }", u=fact["uuid"])
    for question in ("Where does Ivo live?", "Where has Ivo ever lived?", "Who is Ivo?"):
        answer = await ask(question, time={"allTime": True})
        assert (answer["outcome"], "Tarn" in answer["finalAnswer"]) == ("NO_EVIDENCE", False)


async def test_an_event_is_dated_by_its_start_and_years_may_be_entities(api, names):
    await api.upsert(
        "g",
        ("Ada", "has_won", "Gold Quill", {"validAt": "1990"}),
        ("Ben", "has_won", "Gold Quill", {"validAt": "1995"}),
        *(("Ada", "painted", work) for work in ("Dusk", "Noon")),
        *(("Dusk", "year", "1988"), ("Noon", "year", "1991")),
    )
    assert await names("Who won the Gold Quill in 1995?") == ["Ben"]
    assert await names("What did Ada paint in 1988?") == ["Dusk"]


async def test_the_wording_of_a_fact_tells_a_mother_from_a_father(api, names):
    await api.upsert(
        "g",
        ("Odile", "parent_of", "Pia", {"fact": "Odile is Pia's mum."}),
        ("Ivo", "parent_of", "Pia", {"fact": "Ivo is the father of Pia."}),
        ("Tam", "sibling_of", "Pia", {"fact": "Tam is Pia's brother."}),
    )
    assert await names("Who is Pia's mother?") == ["Odile"]
    assert await names("Who are Pia's parents?") == ["Ivo", "Odile"]
    assert await names("Who is Pia's sister?") == []


async def test_a_role_is_found_on_its_fact_and_a_mention_is_no_start_date(api, ask, names):
    await api(
        INGEST,
        episodes=[{"content": "Priya Nair is the CTO of Corvid Systems.", "validAt": "2024-02-03"}],
        extract=True,
    )
    assert await names("Who is the CTO of Corvid Systems?") == ["Priya Nair"]
    role = await ask("What is Priya's role?")
    assert role["finalAnswer"] == "CTO. Priya Nair works at Corvid Systems as CTO (as of 3 February 2024)."
    for question in ("Who is the CEO of Corvid Systems?", "When did Priya join Corvid Systems?"):
        assert (await ask(question))["outcome"] == "NO_EVIDENCE"


async def test_only_the_named_groups_are_read(api, names):
    await api.upsert("g", ("Brinewick", "located_in", "Tarn"))
    await api.upsert("other", ("Brinewick", "owes", "Tern Bank"))
    assert await names("Who does Brinewick owe?") == []
    assert await names("Who does Brinewick owe?", groupIds=["g", "other", "empty"]) == ["Tern Bank"]


async def test_what_no_fact_holds_is_quoted_from_an_episode_with_its_date(api, ask):
    said = "Ivo: The ferry was late again. I am allergic to walnuts, so skip the cake."
    episodes = [{"content": said, "sourceType": "MESSAGE", "validAt": "2023-05-01"}, {"content": "Tam likes cake."}]
    await api(INGEST, episodes=episodes, extract=False)
    answer = await ask("What is Ivo allergic to?")
    assert (answer["outcome"], answer["episodes"]) == ("ANSWERED", [{"content": said}])
    assert "1 May 2023" in answer["finalAnswer"]
    assert "allergic to walnuts" in answer["finalAnswer"]
    for question in ("What is Tam allergic to?", "What is Ivo's blood type?"):
        assert (await ask(question))["outcome"] == "NO_EVIDENCE"


@pytest.mark.parametrize(
    "question",
    [
        "Ivo",
        "'s",
        "(",
        "Ivo Ivo's Ivo",
        "in 2019",
        "Ivo in 9999",
        "years ago",
        "\0",
        "的",
        "Ivo " * 2000,
        "boss of " * 25 + "Ivo",
    ],
    ids=range(11),
)
async def test_no_question_is_an_error(api, ask, question):
    await api.upsert("g", ("Ivo", "reports_to", "Tam"), ("Tam", "reports_to", "Ivo"), ("Ivo", "year", "2019"))
    for history in ([], [{"question": "Who is Ivo?", "answer": ""}], [{"question": "", "answer": "?"}]):
        assert (await ask(question, history=history))["chainOfThought"][-1]["kind"] == "FINISH"
