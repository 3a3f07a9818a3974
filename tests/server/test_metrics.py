import pytest
from prometheus_client.parser import text_string_to_metric_families

from memory.core import Memory
from memory.loops.usage import ModelMeter
from server.metrics import Metrics
from store.jobs import Usage
from tests.support.api import Api


async def samples(client):
    families = text_string_to_metric_families((await client.http.get("/metrics")).text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


@pytest.mark.any_store
async def test_requests_errors_and_tokens_are_counted_once(client, loops):
    await client.reply("{ __typename }")
    await client.reply("{ nothing }")
    await client.http.get("/anything")
    loops.engine.meter.count(Usage(model_calls=2, input_tokens=300, output_tokens=40))
    await samples(client)
    found = await samples(client)
    assert found["everwas_requests_total", "/graphql", "200"] == 2
    assert found["everwas_requests_total", "other", "404"] == 1
    assert found["everwas_errors_total", "GRAPHQL_VALIDATION_FAILED"] == 1
    assert found["everwas_model_calls_total",] == 2
    assert (found["everwas_model_tokens_total", "input"], found["everwas_model_tokens_total", "output"]) == (300, 40)


async def test_the_backlogs_are_read_from_the_store(store):
    # Nothing works on this memory, so its jobs and vectors wait.
    idle = Memory(store)
    await Api(idle)(
        'mutation { ingest(groupId: "g", episodes: [{content: "a"}, {content: "b"}], wait: false) { __typename } }'
    )
    await Api(idle).upsert("g", ("Tam", "KNOWS", "Ivo"))
    report = (await Metrics(idle, ModelMeter()).report()).decode().splitlines()
    assert {"everwas_queue_depth 2.0", "everwas_failed_jobs 0.0", "everwas_pending_embeddings 5.0"} <= set(report)
