"""Operations and scripted turns that the tests of both loops share."""

import asyncio
import json

from tests.support.messages_api import says

STEP = "index kind text tool arguments nodeUuids edgeUuids elapsedMs"
USAGE = "usage { modelCalls inputTokens cachedInputTokens outputTokens }"
FACT = "uuid fact validAt invalidAt createdAt episodeUuids source { uuid name } name target { uuid name }"
ANSWER = f"""finalAnswer outcome basis engine entities {{ name }} edges {{ {FACT} }} episodes {{ content }}
    chainOfThought {{ {STEP} }} {USAGE}"""
JOB = f"""uuid status attempts finishedAt error {{ code message }} engine summary dropped episode {{ uuid content }}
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

DONE = says('{"entities": [], "facts": [], "changes": []}')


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


def edge(subject, relation, target, *flags, **more):
    return {"subject": subject, "relation": relation, "object": target, "flags": list(flags), **more}


def reads(*facts, entities=(), changes=(), **more):
    """The model's reply to an episode."""
    return says(json.dumps({"entities": entities, "facts": facts, "changes": changes, **more}))


def extracts(*facts, **more):
    """The turns of an ordinary episode. A fact with no quote of its own gets the whole text."""

    def turn(request):
        return reads(*({"quote": request.opening["episode"]["text"], **fact} for fact in facts), **more)

    return (turn,)


def handle_of(request, words, kind="facts"):
    """Gives the handle of the one known record whose line has these words."""
    (handle,) = (handle for handle, line in request.opening["known"][kind].items() if words in line)
    return handle


class Gate:
    """A turn that holds the model's reply back until the test lets it through."""

    def __init__(self, reply):
        self.reached, self.open, self._reply = asyncio.Event(), asyncio.Event(), reply

    async def __call__(self, _):
        self.reached.set()
        await self.open.wait()
        return self._reply
