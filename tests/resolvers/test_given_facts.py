"""`EpisodeInput.facts`: the caller reads the text, and the server keeps time, identity and sources."""

from itertools import permutations

import pytest

INGEST = """mutation($e: [EpisodeInput!]!, $extract: Boolean! = true) {
    ingest(groupId: "g", episodes: $e, extract: $extract, wait: false) { jobs {
        uuid status engine entities { name } invalidated { fact }
        episode { uuid mentions { totalCount } }
        edges { uuid fact validAt validAtPrecision quotes { text start end episode { uuid } } } } } }"""
TIMELINE = """query($time: TimeFilter = {allTime: true}) {
    entityEdges(groupIds: ["g"], time: $time, orderBy: {field: VALID_AT}) {
        nodes { uuid target { name } validAt invalidAt episodes { nodes { content } } } } }"""


def fact(relation, object_, **more):
    return {"subject": "Eve", "relation": relation, "object": object_, **more}


def home(place, said, **more):
    facts = [fact("LIVES_IN", place, **{"replaces": True, **more})]
    return {"content": f"{place} {said}", "validAt": said, "facts": facts}


async def ingest(api, *episodes, **options):
    return (await api.one(INGEST, e=list(episodes), **options))["jobs"]


async def timeline(api):
    nodes = (await api.one(TIMELINE))["nodes"]
    return [(n["target"]["name"], *(n[end] and n[end][:7] for end in ("validAt", "invalidAt"))) for n in nodes]


async def holding(api, **time):
    return sorted(node["target"]["name"] for node in (await api.one(TIMELINE, time=time))["nodes"])


async def test_facts_are_stored_at_once_with_their_quotes_and_no_engine_runs(api):
    content = "🥜 Ich bin allergisch gegen Erdnüsse. Bo works at Acme. Ich bin in Graz geboren."
    facts = [
        fact("ALLERGIC_TO", "Erdnüsse", valueType="TEXT", quote="allergisch gegen Erdnüsse", subject="I"),
        fact("BORN_IN", "Graz"),
    ]
    episode = {"content": content, "speaker": "Eve", "validAt": "2024-05-02", "externalId": "m1", "facts": facts}
    (job,) = await ingest(api, episode, extract=False)
    allergy, birth = job["edges"]
    assert (job["status"], job["engine"]) == ("SUCCEEDED", None)
    assert (job["entities"], job["episode"]["mentions"]) == ([{"name": "Eve"}, {"name": "Graz"}], {"totalCount": 2})
    assert (allergy["fact"], allergy["validAtPrecision"]) == ("Eve allergic to Erdnüsse", "SAID")
    source = {"uuid": job["episode"]["uuid"]}
    assert allergy["quotes"] == [{"text": "allergisch gegen Erdnüsse", "start": 10, "end": 35, "episode": source}]
    assert (birth["validAt"], birth["validAtPrecision"], birth["quotes"]) == (None, None, [])

    assert await ingest(api, episode | {"facts": [fact("OWNS", "", quote="absent")]}) == [job]

    await api.one("mutation($u: ID!) { deleteNodes(uuids: [$u]) { deletedIds } }", u=source["uuid"])
    assert await api.one('{ entityNodes(groupIds: ["g"]) { totalCount } }') == {"totalCount": 0}

    none, unread = await ingest(api, {"content": "Bo works at Acme.", "facts": []}, {"content": "Cy works at Acme."})
    assert (none["status"], none["edges"], unread["status"]) == ("SUCCEEDED", [], "QUEUED")


async def test_one_bad_fact_stores_nothing_and_is_named(api):
    bad = {"content": "I like tea.", "facts": [fact("LIKES", "tea"), fact("LIKES", "tea", quote="I love tea")]}
    error = await api.error(INGEST, e=[home("Oslo", "2020"), bad, {"content": "x", "facts": [fact("IS", "\ud83d")]}])
    assert error.code == "BAD_USER_INPUT"
    assert error.message.startswith('episodes[1]: facts[1]: The quote "I love tea" is not in the text.')
    assert ("episodes[2]: facts[0]" in error.message, error.message.count("Nothing was stored")) == (True, 1)
    assert await api.one('{ episodicNodes(groupIds: ["g"]) { totalCount } }') == {"totalCount": 0}


@pytest.mark.parametrize("order", list(permutations(range(3))))
@pytest.mark.parametrize("together", [False, True])
async def test_a_fact_resumes_at_its_later_saying_in_any_order_of_arrival(api, order, together):
    episodes = [[home("Oslo", "2020"), home("Rome", "2022"), home("Oslo", "2024")][place] for place in order]
    for batch in [episodes] if together else [[episode] for episode in episodes]:
        await ingest(api, *batch)
    assert await timeline(api) == [
        ("Oslo", "2020-01", "2022-01"),
        ("Rome", "2022-01", "2024-01"),
        ("Oslo", "2024-01", None),
    ]
    sources = [node["episodes"]["nodes"] for node in (await api.one(TIMELINE))["nodes"]]
    assert sources == [[{"content": content}] for content in ("Oslo 2020", "Rome 2022", "Oslo 2024")]


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
async def test_a_dated_move_overrules_what_was_said_since_it(api, order):
    episodes = [home("Berlin", "2025-03"), home("Lisbon", "2025-06", validAt="2024")]
    jobs = await ingest(api, *(episodes[place] for place in order))
    assert await timeline(api) == [("Lisbon", "2024-01", None), ("Berlin", "2025-03", "2025-03")]
    lisbon = jobs[order.index(1)]
    assert lisbon["invalidated"] == [{"fact": "Eve lives in Berlin"}]

    end = 'mutation($u: ID!) { invalidateEdges(uuids: [$u], invalidAt: "2026") { __typename } }'
    await api.one(end, u=lisbon["edges"][0]["uuid"])
    assert await holding(api) == []
    await api.one("mutation($u: ID!) { deleteNodes(uuids: [$u]) { __typename } }", u=lisbon["episode"]["uuid"])
    assert await holding(api) == ["Berlin"]


async def test_a_fact_resumes_only_at_a_saying_after_the_move_was_told(api):
    await ingest(api, *(home("Oslo", said) for said in ("2019", "2021", "2025")), home("Rome", "2023", validAt="2020"))
    assert await timeline(api) == [
        ("Oslo", "2019-01", "2020-01"),
        ("Rome", "2020-01", "2025-01"),
        ("Oslo", "2025-01", None),
    ]


async def test_a_plain_fact_that_resumes_replaces_its_successor_only_if_it_stood_alone(api):
    def plain(place, said):
        return home(place, said, replaces=None)

    *_, rome = await ingest(api, plain("Oslo", "2020"), plain("Oslo", "2024"), home("Rome", "2022"))
    assert await holding(api) == ["Oslo"]
    await api.one("mutation($u: ID!) { deleteNodes(uuids: [$u]) { __typename } }", u=rome["episode"]["uuid"])
    assert await timeline(api) == [("Oslo", "2020-01", "2024-01"), ("Oslo", "2024-01", None)]

    await api.one('mutation { deleteGroup(groupId: "g") { deletedCount } }')
    both = [plain("Oslo", "2020"), plain("Lima", "2021"), plain("Oslo", "2024"), plain("Lima", "2025")]
    await ingest(api, *both, home("Rome", "2022"))
    assert await holding(api) == ["Lima", "Oslo", "Rome"]


async def test_a_stay_that_has_ended_or_an_earlier_word_overrules_nothing(api):
    await ingest(api, home("Berlin", "2025-03"), home("Lisbon", "2025-06", validAt="2020", invalidAt="2022"))
    await ingest(api, home("Paris", "2025-01", validAt="2024"))
    assert await holding(api) == ["Berlin"]


async def test_facts_said_together_coexist_and_a_later_turn_of_the_same_time_replaces_them(api):
    def managers(said, *names):
        return {"content": "x", "validAt": said, "facts": [fact("REPORTS_TO", name, replaces=True) for name in names]}

    await ingest(api, managers("2020", "Ana"), managers("2022", "Ana", "Ben"))
    assert await holding(api) == ["Ana", "Ben"]
    await ingest(api, managers("2023", "Ben"))
    assert await holding(api) == ["Ben"]
    await ingest(api, managers("2024", "Cy"), managers("2024", "Di"))
    assert await holding(api) == ["Di"]


async def test_an_end_yields_only_to_a_saying_that_came_after_it(api):
    def left(said):
        return {"content": "Left.", "validAt": said, "facts": [fact("LIVES_IN", "Oslo", invalidAt="2022")]}

    await ingest(api, home("Oslo", "2020"), home("Oslo", "2024"), left("2023"))
    assert await timeline(api) == [("Oslo", "2020-01", "2022-01"), ("Oslo", "2024-01", None)]
    await api.one('mutation { deleteGroup(groupId: "g") { deletedCount } }')
    await ingest(api, home("Oslo", "2020"), home("Oslo", "2024"), left("2025"))
    assert await timeline(api) == [("Oslo", "2020-01", "2022-01")]


async def test_an_older_episode_never_overwrites_a_newer_ones_attributes(api):
    for said, attributes in (("2025-01", {"desk": 7}), ("2024-10", {"desk": 3, "floor": 1})):
        await ingest(api, home("Oslo", said, validAt="2020", attributes=attributes, replaces=False))
    stored = await api.one('{ entityEdges(groupIds: ["g"]) { nodes { attributes } } }')
    assert stored["nodes"] == [{"attributes": {"desk": 7}}]
    assert await timeline(api) == [("Oslo", "2020-01", None), ("Oslo", "2024-10", "2025-01")]


async def test_a_batch_that_changes_a_sourced_fact_and_changes_it_back_changes_nothing(api, memory):
    await ingest(api, home("Oslo", "2020"))
    batch = [fact("LIVES_IN", "Oslo", confidence=confidence) for confidence in (0.5, 0.8)]
    await api.upsert("g", *batch)
    before = await memory.reader().group("g")
    await api.upsert("g", *batch)
    assert await memory.reader().group("g") == before


async def test_i_and_me_are_the_speaker_at_either_end_but_never_a_value_or_an_entity_with_an_id(api):
    facts = [
        fact("MENTORS", "Me", subject="Bo"),
        fact("LIVES_IN", "ME", subject="i"),
        fact("GRADE", "I", valueType="TEXT"),
        fact("READ", "I", objectId="book-1"),
    ]
    (job,) = await ingest(api, {"content": "Notes", "speaker": "Eve", "facts": facts})
    assert [edge["fact"] for edge in job["edges"]] == ["Bo mentors Eve", "Eve lives in ME", "Eve grade I", "Eve read I"]


@pytest.mark.parametrize("together", [False, True])
async def test_a_new_role_starts_a_new_fact(api, together):
    episodes = [
        {"content": role, "validAt": said, "facts": [fact("WORKS_AT", "Acme", attributes={"role": role})]}
        for role, said in (("engineer", "2020"), ("manager", "2022"))
    ]
    jobs = await ingest(api, *episodes) if together else [(await ingest(api, one))[0] for one in episodes]
    assert await timeline(api) == [("Acme", "2020-01", "2022-01"), ("Acme", "2022-01", None)]
    assert [len(job["invalidated"]) for job in jobs] == [0, 1]
