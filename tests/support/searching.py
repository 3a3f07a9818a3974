"""Short ways to store text and to search it."""

from functools import partial

from memory.common.times import parse_moment
from memory.edit.episodes import NewEpisode, add_episodes
from store.records import EpisodeSource

_FIELDS = {"edges": "fact", "entities": "name", "episodes": "content", "communities": "name"}


async def say(memory, group_id, *contents, at=None, **more):
    """Stores each as a message, with no extraction."""
    valid_at = at and parse_moment(at).at
    items = [NewEpisode(content=c, source_type=EpisodeSource.MESSAGE, valid_at=valid_at, **more) for c in contents]
    episodes, _ = await memory.writer.write(group_id, None, partial(add_episodes, items=items))
    return episodes


async def searched(api, selection, query, **more):
    document = f"query($input: SearchInput!) {{ search(input: $input) {{ {selection} }} }}"
    return await api.one(document, input={"groupIds": ["g"], "query": query, **more})


async def found(api, kind, query, /, **more):
    """The text of each hit of one kind, best first."""
    result = await searched(api, f"{kind} {{ node {{ text: {_FIELDS[kind]} }} }}", query, **more)
    return [hit["node"]["text"] for hit in result[kind]]


async def put_entities(api, *entities, group_id="g"):
    """Each is a name or an EntityInput. Gives their uuids."""
    document = """mutation($g: String!, $items: [EntityInput!]!) {
        upsertEntities(groupId: $g, entities: $items) { entities { uuid } }
    }"""
    items = [{"name": entity} if isinstance(entity, str) else entity for entity in entities]
    return [entity["uuid"] for entity in (await api.one(document, g=group_id, items=items))["entities"]]
