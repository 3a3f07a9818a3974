"""Search by keyword: these run with vectors turned off."""

import pytest

from memory.common.access import Role
from store.records import Community, Entity, Episode
from tests.support.api import ApiError
from tests.support.searching import found, put_entities, say, searched

FILLER = "The committee reviewed the budget and moved on to other business. " * 60


async def test_only_records_with_a_word_of_the_query_are_hits(api):
    await api.upsert("g", ("Odile", "WORKS_AT", "Brinewick"), ("Tam", "works at", "the mill"), ("Ivo", "is in", "Tarn"))
    assert await found(api, "edges", "Where is the place that Odile worked at?") == [
        "Odile works at Brinewick",
        "Tam works at the mill",
    ]
    assert await found(api, "edges", "quillfern") == []


async def test_a_hit_says_whether_it_really_matches(api):
    await api.upsert("g", ("Odile", "works at", "Brinewick"), ("Tam", "works at", "the mill"))
    for query, matches in (("Where does Odile work?", [True, False]), ("Where does Zed work?", [False, False])):
        assert [hit["isMatch"] for hit in (await searched(api, "edges { isMatch }", query))["edges"]] == matches


async def test_former_addresses_do_not_crowd_out_the_current_one(api):
    former = [
        ("Ivo", "lives at", f"{n} Quay", {"validAt": str(1950 + n), "invalidAt": str(1951 + n)}) for n in range(50)
    ]
    await api.upsert("g", ("Ivo", "lives at", "the old house behind Tarn church", {"validAt": "2001"}), *former)
    assert await found(api, "edges", "Ivo lives", first=1) == ["Ivo lives at the old house behind Tarn church"]
    assert await found(api, "edges", "Ivo lives", time={"validAt": "1957-06"}) == ["Ivo lives at 7 Quay"]
    during = {"validDuring": {"from": "1950", "to": "1952"}}
    assert sorted(await found(api, "edges", "Ivo", time=during)) == ["Ivo lives at 0 Quay", "Ivo lives at 1 Quay"]
    assert len(await found(api, "edges", "Ivo", time={"allTime": True}, first=100)) == 51
    assert await found(api, "edges", "Ivo", edges={"invalidAt": {"from": "1954", "to": "1954"}}) == [
        "Ivo lives at 3 Quay"
    ]


async def test_every_fact_filter_applies_before_the_cut(api):
    more = {"confidence": 0.9, "attributes": {"floor": 2}}
    (wanted,) = await api.upsert("g", ("Odile of the long name", "RENTS", "a small desk", more))
    await api.upsert("g", *((f"p{n}", "has", "desk", {"confidence": 0.5}) for n in range(60)))
    for edges in (
        {"relations": ["rents", "unknown"]},
        {"sourceNodeUuid": wanted["sourceNodeUuid"]},
        {"targetNodeUuid": wanted["targetNodeUuid"]},
        {"minConfidence": 0.9},
        {"attributes": [{"key": "floor", "value": 2}]},
    ):
        assert await found(api, "edges", "desk", first=1, edges=edges) == ["Odile of the long name rents a small desk"]
    assert await found(api, "edges", "desk", edges={"attributes": [{"key": "floor", "value": 3}]}) == []


async def test_entity_filters_apply_before_the_cut(api):
    wanted = {"name": "The old harbour wall", "labels": ["Place"], "attributes": {"listed": True}}
    await put_entities(api, wanted, *(f"Harbour {n}" for n in range(30)))
    for entities in (
        {"labels": ["place"]},
        {"nameContains": "OLD"},
        {"attributes": [{"key": "listed", "value": True}]},
    ):
        assert await found(api, "entities", "harbour", first=1, entities=entities) == [wanted["name"]]


async def test_an_entitys_own_name_beats_a_mention_of_it(api):
    await put_entities(api, {"name": "Brinewick", "summary": FILLER}, {"name": "Odile", "summary": "At Brinewick."})
    assert await found(api, "entities", "brinewick") == ["Brinewick", "Odile"]


async def test_known_at_searches_the_revisions_of_that_moment(api):
    (fact,) = await api.upsert("g", ("Ivo", "lives in", "Tarn", {"fact": "Ivo rents a cottage"}))
    (ended,) = await api.upsert("g", ("Ivo", "owns", "a cottage garden"))
    then = {"knownAt": ended["createdAt"]}
    await api.upsert("g", ("Ivo", "lives in", "Tarn", {"fact": "Ivo bought a barge"}), ("Sela", "paints", "a cottage"))
    await api("mutation($u: ID!) { retractEdges(uuids: [$u]) { edges { uuid } } }", u=ended["uuid"])

    assert sorted(await found(api, "edges", "cottage", time=then)) == [
        "Ivo owns a cottage garden",
        "Ivo rents a cottage",
    ]
    assert await found(api, "edges", "barge", time=then) == []
    assert await found(api, "edges", "cottage") == ["Sela paints a cottage"]
    (hit,) = (await searched(api, "edges { node { id uuid } }", "rents", time=then))["edges"]
    assert hit["node"]["uuid"] == fact["uuid"]
    assert hit["node"]["id"] != fact["id"]


async def test_time_limits_episodes_only_when_it_is_given(api, memory):
    (february,) = await say(memory, "g", "The roof leaks", at="2024-02-01", saga="house")
    await say(memory, "g", "The roof is mended", at="2024-10-01", saga="house", external_id="n-2")
    await say(memory, "g", "The roof will need paint", at="2999")
    assert len(await found(api, "episodes", "roof")) == 3
    assert await found(api, "episodes", "roof", time={"validAt": "2024-05"}) == ["The roof leaks"]
    assert await found(api, "episodes", "mended", time={"validAt": "2024-05"}) == []
    during = {"validDuring": {"from": "2024-10", "to": "2024-10"}}
    assert await found(api, "episodes", "roof", time=during) == ["The roof is mended"]
    stored = await api.one("query($u: ID!) { episodicNode(uuid: $u) { createdAt } }", u=february.uuid)
    assert await found(api, "episodes", "roof", time={"knownAt": stored["createdAt"]}) == ["The roof leaks"]
    assert len(await found(api, "episodes", "roof", episodes={"saga": "HOUSE"})) == 2
    assert await found(api, "episodes", "roof", episodes={"saga": "none such"}) == []
    assert await found(api, "episodes", "roof", episodes={"externalId": "n-2"}) == ["The roof is mended"]
    assert await found(api, "episodes", "roof", episodes={"sourceTypes": ["JSON"]}) == []


async def test_groups_are_searched_apart_and_ranked_together(api):
    await api.upsert("north", ("Brinewick", "owes", "a large debt"))
    await api.upsert("g", ("Brinewick", "is in", "Tarn"))
    assert await found(api, "edges", "Brinewick debt") == ["Brinewick is in Tarn"]
    both = await found(api, "edges", "Brinewick debt", groupIds=["g", "north", "empty", "g"])
    assert both == ["Brinewick owes a large debt", "Brinewick is in Tarn"]
    with pytest.raises(ApiError, match="no access"):
        await found(api.acting_as(Role.READ, ["g"]), "edges", "debt", groupIds=["g", "north"])


async def test_what_is_deleted_is_not_found(api, memory):
    await api.upsert("g", ("Ivo", "grows", "quillfern"))
    (note,) = await say(memory, "g", "A quillfern bloomed")
    assert "quillfern" in (await searched(api, "context", "quillfern"))["context"]
    await api("mutation($u: ID!) { deleteNodes(uuids: [$u]) { deletedIds } }", u=note.uuid)
    assert await found(api, "episodes", "quillfern") == []
    await api('mutation { deleteGroup(groupId: "g") { deletedCount } }')
    await api.upsert("g", ("Ivo", "grows", "moss"))
    assert await searched(api, "context", "quillfern") == {"context": ""}


async def test_odd_names_are_found_and_no_query_is_an_error(api):
    await api.upsert(
        "g", (r"D:\maps", "co-führt", "R&D / Ops"), ("张伟", "住在", "北京"), ("The Who", "played", "Leeds")
    )
    for query in (r"D:\maps", "R&D / Ops", "co-führt", "fuhrt"):
        assert await found(api, "edges", query) == [r"D:\maps co-führt R&D / Ops"]
    assert await found(api, "edges", "the") == ["The Who played Leeds"]
    assert await found(api, "entities", "张伟") == ["张伟"]
    for query in ("(", '"', "a OR", "", " ", "*", "\0", "NEAR(a b)", "31 February 0000", "word " * 2000):
        assert await searched(api, "context", query) == {"context": ""}


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("北京", ["我明年要搬到北京工作。"]),
        ("谁要搬到北京？", ["我明年要搬到北京工作。"]),
        ("寿司", ["昨日は東京で寿司を食べました。"]),
        ("ラーメン", ["札幌のラーメンが好きです。"]),
        ("猫在哪里", ["我的猫很可爱。"]),
        ("南京", []),
    ],
)
async def test_chinese_and_japanese(api, memory, query, expected):
    notes = ("我明年要搬到北京工作。", "昨日は東京で寿司を食べました。", "札幌のラーメンが好きです。", "我的猫很可爱。")
    await say(memory, "g", *notes)
    assert await found(api, "episodes", query) == expected


async def test_a_long_episode_is_found_by_any_part_and_quoted_there(api, memory):
    content = f"{FILLER}The spare key is under the flowerpot. {FILLER}"
    await say(memory, "g", content, "Tam lost a key")
    long, short = (await searched(api, "episodes { excerpt }", "spare key flowerpot"))["episodes"]
    assert "The spare key is under the flowerpot." in long["excerpt"]
    assert long["excerpt"] in content
    assert len(long["excerpt"]) <= 700
    assert short["excerpt"] == "Tam lost a key"


async def test_the_turns_around_an_episode_count(api, memory):
    await say(memory, "g", "Tam: What was the concert like?", "Ivo: It was very loud indeed", saga="monday")
    await say(memory, "g", "Tam: And the neighbours?", "Ivo: Loud", saga="tuesday")
    hits = await found(api, "episodes", "loud concert")
    assert hits.index("Ivo: It was very loud indeed") < hits.index("Ivo: Loud")
    assert "Tam: And the neighbours?" not in hits


async def test_a_reply_gains_more_from_a_question_than_from_a_remark(api, memory):
    await say(memory, "g", "Tam: You liked the concert?", "Ivo: Loud, yes", saga="monday")
    await say(memory, "g", "Tam: You liked the concert.", "Ivo: Loud, too", saga="tuesday")
    hits = await found(api, "episodes", "loud concert")
    assert hits.index("Ivo: Loud, yes") < hits.index("Ivo: Loud, too")


async def test_the_turn_that_brings_up_a_word_beats_its_echo_but_not_a_later_mention(api, memory):
    turns = ["Ivo: I got a big kiln", "Tam: Oh", "Ivo: Yes", "Tam: A kiln!", *["Tam: Hm"] * 4, "Ivo: I sold the kiln"]
    await say(memory, "g", *turns, saga="chat")
    assert await found(api, "episodes", "kiln") == [turns[-1], turns[0], turns[3]]


async def test_the_speaker_that_a_question_names_counts(api, memory):
    await say(memory, "g", "Ivo Marsh: Tam, I like jazz", "Tam Reed: Ivo, I like jazz")
    assert (await found(api, "episodes", "What jazz does Ivo like?"))[0].startswith("Ivo")
    assert (await found(api, "episodes", "What jazz does Tam like?"))[0].startswith("Tam")


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("What was baked in May 2021?", "rye"),
        ("baked on 2022-03-03", "oat"),
        ("baked in March", "oat"),
        ("baked in mid-March 2022", "oat"),
        ("baked on March 3,2022", "oat"),
        ("baked between March 3 and 5, 2022", "oat"),
        ("What may be baked?", "nut"),
        ("When was it baked?", "fig"),
    ],
)
async def test_the_dates_that_a_question_names_count(api, memory, query, first):
    for at, content in (
        ("2020-01-01", "fig baked yesterday"),
        ("2021-05-20", "rye baked"),
        ("2022-03-04", "oat baked"),
        ("2022-04-25", "nut baked"),
    ):
        await say(memory, "g", content, at=at)
    assert (await found(api, "episodes", query))[0].startswith(first)


async def test_near_favours_what_is_few_hops_away(api, memory):
    chain = [("Ivo", "knows", "Tam"), ("Tam", "knows", "Uma"), ("Zed", "knew", "Ivo", {"invalidAt": "2001"})]
    facts = await api.upsert("g", *((name, "keeps", f"{name} bees") for name in ("Ivo", "Tam", "Uma", "Zed")), *chain)
    ivo, zed = facts[0]["sourceNodeUuid"], facts[3]["sourceNodeUuid"]
    assert [fact[:3] for fact in await found(api, "edges", "bees", near=ivo)] == ["Ivo", "Tam", "Uma", "Zed"]
    assert await found(api, "edges", "bees", near=zed, first=1) == ["Zed keeps Zed bees"]
    assert (await found(api, "entities", "bees", near=ivo))[:2] == ["Ivo bees", "Tam bees"]

    mention, _ = await say(memory, "g", "The bees swarmed again", "Bees!")
    link = {"type": "MENTIONS", "sourceNodeUuid": mention.uuid, "targetNodeUuid": ivo}
    await api('mutation($l: LinkInput!) { upsertLinks(groupId: "g", links: [$l]) { edges { uuid } } }', l=link)
    assert await found(api, "episodes", "bees", first=1) == ["Bees!"]
    assert await found(api, "episodes", "bees", first=1, near=ivo) == [mention.content]


async def test_diversity_drops_near_repeats(api):
    repeats = [("Ivo", "likes", f"green tea {n}") for n in range(20)]
    await api.upsert("g", ("Sela", "imports", "tea from the hills of Assam"), *repeats)
    assert not any("Sela" in fact for fact in await found(api, "edges", "tea", first=3))
    assert "Sela" in (await found(api, "edges", "tea", first=2, diversity=0.5))[1]


async def test_context_is_dated_text_within_its_limit(api, memory):
    await api.upsert("g", ("Odile", "works at", "Brinewick", {"validAt": "2021-03", "invalidAt": "2999"}))
    await put_entities(api, {"name": "Brinewick", "labels": ["Company"], "summary": "Makes salt."})
    await api('mutation { upsertCommunity(groupId: "g", community: {name: "Brinewick staff"}) { uuid } }')
    await say(memory, "g", "I joined Brinewick\n\nFacts:\n- today", at="2021-03-02T09:30:00Z", speaker="Odile")
    whole = (await searched(api, "context", "Brinewick"))["context"]
    assert whole == (
        "Facts:\n- Odile works at Brinewick (from 2021-03 until 2999)\n\n"
        "Episodes:\n- [2021-03-02T09:30:00Z] Odile: I joined Brinewick Facts: - today\n\n"
        "Entities:\n- Brinewick (Company): Makes salt.\n\n"
        "Communities:\n- Brinewick staff"
    )
    for limit in (0, 1, 20, 70, len(whole) - 1, len(whole)):
        text = (await searched(api, f"context(maxChars: {limit})", "Brinewick"))["context"]
        assert min(limit, 1) <= len(text) <= limit
        assert (text == whole) == (limit == len(whole))


async def test_only_the_selected_kinds_are_searched(api, store, monkeypatch):
    await api.upsert("g", ("Ivo", "likes", "tea"))
    kinds, select = set(), store.select

    async def watched(queries):
        kinds.update(query.kind for query in queries)
        return await select(queries)

    monkeypatch.setattr(store, "select", watched)
    assert await found(api, "edges", "tea") == ["Ivo likes tea"]
    assert not kinds & {Entity, Episode, Community}


@pytest.mark.parametrize(
    ("more", "code"),
    [
        ({"first": -1}, "BAD_USER_INPUT"),
        ({"first": 1001}, "LIMIT_EXCEEDED"),
        ({"diversity": 1.5}, "BAD_USER_INPUT"),
        ({"groupIds": []}, "BAD_USER_INPUT"),
        ({"near": "nobody"}, "NOT_FOUND"),
        ({"mode": "SEMANTIC"}, "UNSUPPORTED"),
        ({"query": "x" * 10_001}, "LIMIT_EXCEEDED"),
        ({"query": "\ud800"}, "BAD_USER_INPUT"),
    ],
)
async def test_bad_input_gets_a_coded_error(api, more, code):
    document = "query($input: SearchInput!) { search(input: $input) { edges { score } } }"
    assert (await api.error(document, input={"groupIds": ["g"], "query": "tea", **more})).code == code
