"""Hybrid search of facts beside graphiti-core's, on the same facts and the same vectors.

Everwas is timed over HTTP, and embeds each query. Graphiti is timed inside its own process, and is handed the vector.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, closing
from pathlib import Path
from statistics import fmean, median
from typing import Any, NamedTuple

import msgspec
import neo4j
import redis
from msgspec.structs import replace

from benchmarks.speed.harness import GROUP, SEARCH, Bench, Figure, Row, serving
from memory.common.indexing import tokens_of
from memory.common.when import When
from memory.core import Memory
from memory.embedding.vectors import unpacked
from memory.search.batch_reads import all_records
from store.cypher.reads import read
from store.neo4j.backend import batched
from store.neo4j.dialect import Neo4jDialect
from store.protocol import ChangeSet, GraphStore, Put, VectorPut
from store.query import In, Select
from store.records import Entity, Fact
from store.registry import open_store
from tests.support.databases import FalkorServer, Neo4jServer
from tests.support.peer import graphiti_on

QUERIES = 15
WARM_UPS = 3
FIRST = 10
_EACH_FACT = "UNWIND $rows AS row MATCH ()-[r:RELATES_TO {uuid: row[0]}]->()"


class Timing(NamedTuple):
    milliseconds: float
    # The uuids that each query found.
    hits: list[list[str]]


def measure(bench: Bench) -> Iterator[Row | Figure]:
    queries = bench.queries[: WARM_UPS + QUERIES]
    on_sqlite = _time_everwas(bench.embedded, queries)

    with Neo4jServer.running(heap="3g", page_cache="3g", quick_start=False) as server:
        uri, auth = f"bolt://127.0.0.1:{server.port}", ("neo4j", server.password)
        with neo4j.GraphDatabase.driver(uri, auth=auth, notifications_min_severity="OFF") as driver:
            setting = (
                f"{_EACH_FACT} USING INDEX SEEK r:RELATES_TO(uuid) "
                "CALL db.create.setRelationshipVectorProperty(r, 'fact_embedding', row[1])"
            )
            asyncio.run(_copy(bench.embedded, server.address, lambda rows: driver.execute_query(setting, rows=rows)))
            yield from _plans(driver)
        theirs = asyncio.run(_time_graphiti(bench.embedded, server.address, queries))
        on_neo4j = _time_everwas(server.address, queries)
    assert on_neo4j.hits == on_sqlite.hits, "The two stores rank differently."
    yield Row("Hybrid search, both on one Neo4j", on_neo4j.milliseconds, "Graphiti", theirs.milliseconds)
    yield from _beside("Neo4j", on_sqlite, theirs)

    with (
        FalkorServer.running(optimized=True) as server,
        closing(redis.Redis("127.0.0.1", server.port, password=server.password, socket_timeout=600)) as client,
    ):

        def set_vectors(rows: list[Any]) -> None:
            query = (
                f"CYPHER rows={msgspec.json.encode(rows).decode()} {_EACH_FACT} SET r.fact_embedding = vecf32(row[1])"
            )
            client.execute_command("GRAPH.QUERY", GROUP, query)

        client.execute_command("GRAPH.CONFIG", "SET", "TIMEOUT", 0)
        client.config_set("appendonly", "no")
        asyncio.run(_copy(bench.embedded, server.address, set_vectors, for_everwas=False))
        theirs = asyncio.run(_time_graphiti(bench.embedded, server.address, queries))
    yield from _beside("FalkorDB", on_sqlite, theirs)


def _beside(database: str, ours: Timing, theirs: Timing) -> Iterator[Row | Figure]:
    shared = fmean(len(set(left) & set(right)) for left, right in zip(ours.hits, theirs.hits, strict=True))
    first = sum(left[0] in right for left, right in zip(ours.hits, theirs.hits, strict=True))
    assert first > QUERIES / 2, f"Graphiti on {database} finds other facts, so the times do not compare."
    yield Row("Hybrid search, on SQLite", ours.milliseconds, f"Graphiti on {database}", theirs.milliseconds)
    yield Figure(
        f"Agreement with Graphiti on {database}",
        f"{shared:.1f} of the best {FIRST} are shared; it has our best for {first} of {QUERIES} queries",
    )


def _time_everwas(store: Path | str, queries: list[str]) -> Timing:
    with serving(store, request_seconds=600) as everwas:
        assert not everwas.pending()
        timed = [everwas.timed(SEARCH, query=query) for query in queries][WARM_UPS:]
    hits = [[hit["node"]["uuid"] for hit in found["edges"]] for _, found in timed]
    return Timing(median(elapsed for elapsed, _ in timed), hits)


async def _time_graphiti(embedded: Path, address: str, queries: list[str]) -> Timing:
    async with _opened(str(embedded)) as store:
        model = await Memory(store).embeddings.require_model()
        vectors = [(await model.embed([query], query=True))[0].tolist() for query in queries]
    async with graphiti_on(address) as call:
        asked = zip(queries, vectors, strict=True)
        timed = [await call("time_search", GROUP, query, vector, FIRST) for query, vector in asked][WARM_UPS:]
    return Timing(median(each["seconds"] for each in timed) * 1000, [each["uuids"] for each in timed])


async def _copy(
    embedded: Path, address: str, give_graphiti: Callable[[list[Any]], object], for_everwas: bool = True
) -> None:
    """The store writes Graphiti's layout, all but its vectors."""
    async with _opened(str(embedded)) as source, _opened(address) as target:
        group, version = await Memory(source).reader().group(GROUP), 0
        assert group
        for kind in (Entity, Fact):
            async for records in all_records(source, kind, GROUP):
                listed = Select(kind, (GROUP,), (In("uuid", [record.uuid for record in records]),))
                vectors = await source.project(listed, ("uuid", "vector"))
                changes = ChangeSet(replace(group, version=version + 1))
                changes.inserts = [Put(record, tokens_of(record) if for_everwas else "") for record in records]
                changes.vectors = [VectorPut(kind, *row) for row in vectors if for_everwas]
                await target.commit(version, changes)
                version += 1
                if kind is Fact:
                    give_graphiti(
                        [[uuid, unpacked(vector).astype(float).round(6).tolist()] for uuid, vector in vectors]
                    )


@asynccontextmanager
async def _opened(address: str) -> AsyncIterator[GraphStore]:
    store = await open_store(address)
    try:
        yield store
    finally:
        await store.close()


def _plans(driver: neo4j.Driver) -> Iterator[Figure]:
    facts, uuid = driver.execute_query("MATCH (n:EverwasFact) RETURN count(n), max(n.uuid)").records[0]
    page = Select(Fact, (GROUP,), When().fact_conditions(0), ("uuid",), descending=True, after=("8",), limit=100)
    for what, query in (
        ("a cursor page of 100", page),
        ("a look-up by uuid", Select(Fact, None, (In("uuid", [uuid]),))),
    ):
        clauses, parameters, limit = read(Neo4jDialect(), query, "RETURN collect(n.body) AS found")
        steps = [driver.execute_query(f"PROFILE {batched(clauses)}", batch=[parameters], limit=limit).summary.profile]
        for step in steps:
            steps += step.get("children", ())
        sources = {step["operatorType"].partition("@")[0] for step in steps if "Node" in step["operatorType"]}
        hits = sum(step["dbHits"] for step in steps)
        yield Figure(f"Neo4j's plan for {what}, at {facts:,} facts", f"{', '.join(sources)}; {hits:,} db hits")
