"""Operations and scripted turns that the tests of both loops share."""

import asyncio

from tests.support.messages_api import calls, says

STEP = "index kind text tool arguments nodeUuids edgeUuids elapsedMs"
USAGE = "usage { modelCalls inputTokens cachedInputTokens outputTokens }"
FACT = "uuid fact validAt invalidAt createdAt episodeUuids source { uuid name } name target { uuid name }"
ANSWER = f"""finalAnswer outcome basis engine entities {{ name }} edges {{ {FACT} }} episodes {{ content }}
    chainOfThought {{ {STEP} }} {USAGE}"""
JOB = f"""uuid status attempts finishedAt error {{ code message }} engine summary episode {{ uuid content }}
    entities {{ uuid name summary aliases merges {{ mergeId names }} }} edges {{ {FACT} }} invalidated {{ {FACT} }}
    chainOfThought {{ {STEP} }} {USAGE}"""

ASK = f"query($input: AskInput!) {{ ask(input: $input) {{ {ANSWER} }} }}"
ASK_LIVE = f"""subscription($input: AskInput!) {{ ask(input: $input) {{
    __typename ... on ReasoningStep {{ {STEP} }} ... on TextDelta {{ index text }} ... on Answer {{ {ANSWER} }} }} }}"""
INGEST = f"""mutation($g: String!, $episodes: [EpisodeInput!]!, $extract: Boolean! = true, $wait: Boolean! = true) {{
    ingest(groupId: $g, episodes: $episodes, extract: $extract, wait: $wait) {{ jobs {{ {JOB} }} }} }}"""
RETRY = f"mutation($uuids: [ID!]!) {{ retryIngest(jobUuids: $uuids) {{ jobs {{ {JOB} }} }} }}"
PROGRESS = f"""subscription($uuid: ID!) {{ ingestProgress(jobUuid: $uuid) {{
    __typename ... on ReasoningStep {{ {STEP} }} ... on IngestJob {{ {JOB} }} }} }}"""

DONE = says("Recorded.")


def question(words, groups=("g",), **more):
    return {"groupIds": list(groups), "question": words, **more}


async def ask(api, words, groups=("g",), **more):
    return await api.one(ASK, input=question(words, groups, **more))


async def ingest(api, content, group="g", wait=True, extract=True, **more):
    episodes = [{"content": content, **more}]
    (job,) = (await api.one(INGEST, g=group, episodes=episodes, wait=wait, extract=extract))["jobs"]
    return job


async def job_of(api, job):
    return await api.one(f"query($uuid: ID!) {{ ingestJob(uuid: $uuid) {{ {JOB} }} }}", uuid=job["uuid"])


async def ended(api, job):
    async with asyncio.timeout(30), api.subscribe(PROGRESS, uuid=job["uuid"]) as events:
        return [event async for event in events][-1]


async def facts(api, group="g", time=None):
    """Each as "source RELATION target", sorted."""
    query = f"query($g: [String!]!, $t: TimeFilter) {{ entityEdges(groupIds: $g, time: $t) {{ nodes {{ {FACT} }} }} }}"
    found = (await api.one(query, g=[group], t=time))["nodes"]
    return sorted(f"{fact['source']['name']} {fact['name']} {fact['target']['name']}" for fact in found)


async def entity_names(api, group="g"):
    found = await api.one("query($g: [String!]!) { entityNodes(groupIds: $g) { nodes { name } } }", g=[group])
    return sorted(entity["name"] for entity in found["nodes"])


async def delete(api, uuid):
    await api("mutation($uuid: ID!) { deleteNodes(uuids: [$uuid]) { deletedIds } }", uuid=uuid)


def edge(source, relation, target, **more):
    return {"source": source, "relation": relation, "target": target, **more}


def writes(*edges, **tools):
    return calls(batch_create_edges={"edges": list(edges)}, **tools)


def extracts(*edges, **tools):
    """The two turns of an ordinary episode."""
    return writes(*edges, **tools), DONE


def is_first_turn(request):
    return len(request["messages"]) == 1


class Gate:
    """A turn that holds the model's reply back until the test lets it through."""

    def __init__(self, reply):
        self.reached, self.open, self._reply = asyncio.Event(), asyncio.Event(), reply

    async def __call__(self, _):
        self.reached.set()
        await self.open.wait()
        return self._reply
