"""Runs a case (earlier facts, an episode and a question), and fits recorded replies to the requests of a new run."""

import asyncio
import json
import re
import time

from memory.common.times import parse_moment
from tests.support.loops import INGEST, ask
from tests.support.messages_api import Reply, text, tool

_TODAY = parse_moment("2026-06-15T12:00:00Z").at
_HANDLE = re.compile(r"\b[NFE]\d+\b")
_GRAPH = """query($g: [String!]!) {
    entityNodes(groupIds: $g) { nodes { name aliases attributes } }
    entityEdges(groupIds: $g, time: {allTime: true}) { nodes {
        source { name } name fact attributes pinned retracted
        validAt validAtPrecision invalidAt invalidAtPrecision } } }"""


async def run_case(api, case, group="g"):
    """Gives the job, the graph after it, and the answer."""
    started = time.time_ns()
    api.memory.clock.wall = lambda: _TODAY + (time.time_ns() - started) // 1000
    for episode in case["given"]:
        await api(INGEST, g=group, episodes=[episode], extract=False)
    await _embedded(api, group)
    (job,) = (await api.one(INGEST, g=group, episodes=[case["episode"]]))["jobs"]
    await _embedded(api, group)
    graph = await api(_GRAPH, g=[group])
    answer = await ask(api, case["question"]["question"], [group], speaker=case["question"]["speaker"])
    return job, graph, answer


def outcome(job, graph, answer):
    return {
        "job": job["summary"],
        "dropped": job["dropped"],
        "entities": sorted(map(_entity_line, graph["entityNodes"]["nodes"])),
        "facts": sorted(map(_fact_line, graph["entityEdges"]["nodes"])),
        "answer": answer["finalAnswer"],
        "outcome": answer["outcome"],
        "cited": sorted(fact["fact"] for fact in answer["edges"]),
    }


def records_in(request):
    """Says what each handle stands for. Ranking breaks ties by uuid, so handles differ from run to run."""
    records = {}

    def walk(value):
        if isinstance(value, str) and value.startswith("{"):
            walk(json.loads(value))
        elif isinstance(value, list):
            if len(value) == 2 and isinstance(value[0], str) and _HANDLE.fullmatch(value[0]):
                records.setdefault(value[0], value[1])
            for item in value:
                walk(item)
        elif isinstance(value, dict):
            if "handle" in value:
                records[value["handle"]] = _described(value)
            for key, item in value.items():
                if _HANDLE.fullmatch(key):
                    records[key] = _HANDLE.sub("", item)
                elif key != "text" or value.get("type") == "text":
                    walk(item)

    walk(request["messages"])
    return records


def replaying(recorded):
    """The scripted turn for a recorded reply. It fails if the request lacks a record that the reply used."""

    def turn(request):
        handles = {record: handle for handle, record in records_in(request).items()}
        now = {handle: handles[record] for handle, record in recorded["records"].items()}
        blocks = json.loads(_HANDLE.sub(lambda old: now.get(old[0], old[0]), json.dumps(recorded["reply"])))
        if isinstance(blocks, dict):
            return Reply([text(json.dumps(blocks))])
        blocks = [text(block) if isinstance(block, str) else tool(*next(iter(block.items()))) for block in blocks]
        return Reply(blocks, "tool_use" if blocks[-1]["type"] == "tool_use" else "end_turn")

    return turn


async def _embedded(api, group):
    while await api.memory.embedding_backlog.pending_count(group):  # noqa: ASYNC110
        await asyncio.sleep(0.02)


def _described(record):
    fields = ("name", "summary", "source", "relation", "target", "value", "valid_at", "on", "attributes", "fact")
    parts = (record.get(field) for field in (*fields, "said_at", "speaker"))
    return " | ".join(str(part[1] if isinstance(part, list) else part) for part in parts if part is not None)


def _entity_line(entity):
    return " ".join(str(part) for part in entity.values() if part)


def _fact_line(fact):
    start, end = (
        f"{fact[end][:10]} ({fact[f'{end}Precision']})" if fact[end] else "" for end in ("validAt", "invalidAt")
    )
    notes = (fact["attributes"], *(flag for flag in ("pinned", "retracted") if fact[flag]), f"{start}..{end}")
    return " | ".join(str(part) for part in (f"{fact['source']['name']} {fact['name']}", fact["fact"], *notes) if part)
