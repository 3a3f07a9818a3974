import pytest

from server.demo import load_demo

pytestmark = pytest.mark.any_store

HOME = """query($who: String!, $time: TimeFilter) {
    neighbors(groupId: "demo", of: {name: $who}, filter: {relations: ["LIVES_IN"]}, time: $time) {
        nodes { target { name } episodes { nodes { saga { name } } } }
    }
}"""
CURSOR = '{ group(groupId: "demo") { changeCursor } }'


async def test_the_demo_has_a_past_on_both_clocks(memory, api):
    await load_demo(memory)

    async def home(who, **time):
        (fact,) = (await api.one(HOME, who=who, time=time))["nodes"]
        assert fact["episodes"]["nodes"] == [{"saga": {"name": "Saltmarsh newsletter"}}]
        return fact["target"]["name"]

    assert [await home("Ines Okafor"), await home("Ines Okafor", validAt="2022")] == ["Porto", "Lisbon"]
    assert await home("Marek Lindqvist", validAt="2024") == "Lisbon"
    assert await home("Marek Lindqvist", validAt="2024", knownAt="2024-12") == "Tallinn"
    assert await home("Priya Raman", validAt="2022-10") == "Glasgow"
    assert await home("Priya Raman", knownAt="2022-10") == "Lisbon"


async def test_loading_it_again_changes_nothing(memory, api):
    await load_demo(memory)
    await api.upsert("demo", ("Ines Okafor", "LIVES_IN", "Glasgow"))
    before = await api(CURSOR)
    await load_demo(memory)
    assert await api(CURSOR) == before
