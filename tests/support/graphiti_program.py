"""Runs graphiti-core with stub models, in its own environment. Each line in is a call, and each line out its result."""

import asyncio
import json
import logging
import random
import re
import sys
import time
import traceback
from datetime import datetime
from urllib.parse import urlsplit

from graphiti_core import Graphiti, edges, nodes
from graphiti_core.cross_encoder.client import CrossEncoderClient
from graphiti_core.driver.falkordb_driver import FalkorDriver
from graphiti_core.driver.neo4j_driver import Neo4jDriver
from graphiti_core.embedder.client import EmbedderClient
from graphiti_core.errors import GroupsEdgesNotFoundError
from graphiti_core.llm_client.client import LLMClient
from graphiti_core.search.search_config_recipes import COMBINED_HYBRID_SEARCH_RRF
from pydantic import BaseModel

NODE_TYPES = ("EntityNode", "EpisodicNode", "CommunityNode", "SagaNode")
EDGE_TYPES = ("EntityEdge", "EpisodicEdge", "CommunityEdge", "HasEpisodeEdge", "NextEpisodeEdge")
TYPES = {name: getattr(nodes if name in NODE_TYPES else edges, name) for name in (*NODE_TYPES, *EDGE_TYPES)}


class Person(BaseModel):
    """A human being."""

    desk: int | None = None


class ScriptedModel(LLMClient):
    """Extracts `facts`, each (person, relation, thing, valid_at), and ends the stored facts that `ends` quotes."""

    facts, ends = (), None

    async def _generate_response(self, messages, response_model=None, *_, **__):
        prompt = messages[-1].content
        types = {name: number for fact in self.facts for name, number in ((fact[0], 1), (fact[2], 0))}
        match response_model.__name__:
            case "ExtractedEntities":
                return {"extracted_entities": [{"name": name, "entity_type_id": n} for name, n in types.items()]}
            case "ExtractedEdges":
                fields = ("source_entity_name", "relation_type", "target_entity_name", "valid_at")
                worded = [dict(zip(fields, fact, strict=True), fact=sentence(*fact[:3])) for fact in self.facts]
                return {"edges": worded}
            case "EdgeDuplicate":
                shown = re.findall(r"""['"]idx['"]: (\d+), ['"]fact['"]: ['"](.*?)['"]""", prompt)
                return {"duplicate_facts": [], "contradicted_facts": [int(n) for n, fact in shown if fact == self.ends]}
            case "Person":
                return {"desk": 4}
        lists = {"entity_resolutions": [], "summaries": [], "timestamps": []}
        return {**lists, "summary": "Who works where", "description": "The harbour crowd"}


class WordEmbedder(EmbedderClient):
    given = {}

    async def create(self, input_data):
        text = input_data if isinstance(input_data, str) else input_data[0]
        words = [random.Random(word) for word in text.lower().split()]
        return self.given.get(text) or [sum(word.gauss(0, 1) for word in words) + 0.01 for _ in range(32)]

    async def create_batch(self, input_data_list):
        return [await self.create(text) for text in input_data_list]


class NoReranker(CrossEncoderClient):
    async def rank(self, query, passages):
        return [(passage, 1.0) for passage in passages]


def sentence(subject, relation, target):
    return f"{subject} {relation.lower().replace('_', ' ')} {target}"


def dumped(records):
    return [record.model_dump(mode="json") for record in records]


class Calls:
    def __init__(self, url):
        if url.scheme == "falkordb":
            self.driver = FalkorDriver(url.hostname, url.port, password=url.password)
        else:
            self.driver = Neo4jDriver(f"bolt://{url.hostname}:{url.port}", url.username, url.password)
        self.model, self.embedder = ScriptedModel(None), WordEmbedder()
        stubs = {"llm_client": self.model, "embedder": self.embedder, "cross_encoder": NoReranker()}
        self.graphiti = Graphiti(graph_driver=self.driver, **stubs)

    async def driver_for(self, group):
        """With Graphiti's indexes built. On FalkorDB it is for the group's graph, and None is the default graph."""
        is_cloned = group is not None and isinstance(self.driver, FalkorDriver)
        driver = self.driver.clone(group) if is_cloned else self.driver
        await driver._init_task
        if isinstance(driver, Neo4jDriver):
            await driver.execute_query("CALL db.awaitIndexes(3600)")
            return driver
        building = "CALL db.indexes() YIELD status WHERE status <> 'OPERATIONAL' RETURN status"
        while (await driver.execute_query(building))[0]:  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        return driver

    async def add_episode(self, group, text, at, facts, ends=None):
        await self.driver_for(group)
        self.model.facts, self.model.ends = facts, ends
        said = {"name": text[:12], "episode_body": text, "reference_time": datetime.fromisoformat(at)}
        added = await self.graphiti.add_episode(
            **said, source_description="chat", group_id=group, saga="Standup", entity_types={"Person": Person}
        )
        return added.episode.uuid

    async def build_communities(self, group):
        await self.graphiti.build_communities(group_ids=[group], driver=await self.driver_for(group))

    async def remove_episode(self, group, uuid):
        stubs = {"llm_client": self.model, "embedder": self.embedder, "cross_encoder": NoReranker()}
        await Graphiti(graph_driver=await self.driver_for(group), **stubs).remove_episode(uuid)

    async def delete_entity(self, group, uuid):
        await nodes.EntityNode.delete_by_uuids(await self.driver_for(group), [uuid])

    async def save(self, graph, type_name, fields):
        record = TYPES[type_name](**{"created_at": "2024-01-01T00:00:00Z", **fields})
        if isinstance(record, nodes.EntityNode):
            await record.generate_name_embedding(self.embedder)
        elif isinstance(record, edges.EntityEdge):
            await record.generate_embedding(self.embedder)
        await record.save(await self.driver_for(graph))

    async def read(self, group, graph):
        """Every record of the group by type, with its vector."""
        driver, found = await self.driver_for(graph), {}
        for name, kind in TYPES.items():
            options = {"with_embeddings": True} if name in ("EntityNode", "EntityEdge") else {}
            try:
                found[name] = dumped(await kind.get_by_group_ids(driver, [group], **options))
            except GroupsEdgesNotFoundError:
                found[name] = []
        return found

    async def search(self, group, query):
        driver = await self.driver_for(group)
        found = await self.graphiti.search_(query, COMBINED_HYBRID_SEARCH_RRF, [group], driver=driver)
        return {"facts": [edge.fact for edge in found.edges], "entities": [node.name for node in found.nodes]}

    async def time_search(self, group, query, vector, first):
        """Its default hybrid search of facts."""
        driver = await self.driver_for(group)
        self.embedder.given = {query: vector}
        started = time.perf_counter()
        found = await self.graphiti.search(query, group_ids=[group], num_results=first, driver=driver)
        return {"seconds": time.perf_counter() - started, "uuids": [edge.uuid for edge in found]}


async def main():
    logging.getLogger("neo4j.notifications").setLevel(logging.ERROR)
    calls = Calls(urlsplit(await asyncio.to_thread(input)))
    while line := await asyncio.to_thread(sys.stdin.readline):
        name, arguments = json.loads(line)
        try:
            reply = {"result": await getattr(calls, name)(*arguments)}
        except Exception:
            reply = {"error": traceback.format_exc()}
        print(json.dumps(reply), flush=True)
    await calls.driver.close()


if __name__ == "__main__":
    asyncio.run(main())
