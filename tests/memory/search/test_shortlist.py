"""A search by sketches finds what a scan of every vector finds, under filters too, and reads few of the vectors."""

import random

import numpy as np
import pytest

from memory.core import Memory
from memory.embedding.vectors import unit_rows
from memory.search import index, shortlist
from memory.search.sketches import BITS, Sketches, ceilings
from memory.search.vector_index import VectorIndex, quantize
from tests.support.api import Api
from tests.support.embedder import embedded, serving
from tests.support.searching import put_entities, searched

WORDS = [f"w{number}x" for number in range(150)]
FILTERS = [
    {},
    {"time": {"validAt": "1905"}},
    {"edges": {"relations": ["r3"]}, "entities": {"labels": ["Rare"]}},
    {"edges": {"attributes": [{"key": "odd", "value": True}]}},
    {"edges": {"relations": ["unknown"]}},
]


@pytest.fixture
def options():
    with serving() as endpoint:
        yield endpoint.options("words-128")


@pytest.mark.any_store
async def test_sketches_lose_few_of_the_best_and_spare_most_vectors(api, store, options, monkeypatch):
    chance = random.Random(1)

    def phrase(count):
        return " ".join(chance.sample(WORDS, count))

    def more(n):
        return {"fact": f"{phrase(3)} often", "validAt": f"{1900 + n % 100}", "attributes": {"odd": n % 20 == 1}}

    names = list({phrase(3): None for _ in range(1500)})
    await put_entities(api, *({"name": name, "labels": ["Rare"] * (n % 10 == 0)} for n, name in enumerate(names)))
    await api.upsert("g", *((name, f"r{n % 7}", names[n - 1], more(n)) for n, name in enumerate(names)))
    await embedded(api.memory, "g")
    queries = [*(f"{phrase(2)} often" for _ in range(4)), names[5], "often"]
    searches = [
        (query, {"mode": mode, **only}) for only in FILTERS for mode in ("HYBRID", "SEMANTIC") for query in queries
    ]

    async def scores(api):
        found = [await searched(api, "edges { score } entities { score }", query, **more) for query, more in searches]
        return [[hit["score"] for hit in hits] for result in found for hits in result.values()]

    exact = await scores(api)
    monkeypatch.setattr(index, "_FEWEST_SKETCHED", 100)
    monkeypatch.setattr(shortlist, "_EXTRA_SEEDS", 10)
    read, among = [], VectorIndex.cosines_among
    monkeypatch.setattr(VectorIndex, "cosines_among", lambda *given: read.append(len(given[2])) or among(*given))
    sketched = Api(Memory(store, options))
    await sketched.memory.embeddings.require_model()
    found = await scores(sketched)

    assert list(map(len, found)) == list(map(len, exact))
    right = [score >= best[-1] - 1e-5 for own, best in zip(found, exact, strict=True) for score in own]
    assert np.mean(right) >= 0.99
    assert all(own[0] == pytest.approx(best[0], abs=1e-5) for own, best in zip(found, exact, strict=True) if best)
    monkeypatch.setattr(VectorIndex, "cosines", None)
    read.clear()
    await searched(sketched, "edges { score }", queries[0])
    assert 0 < sum(read) < len(names) / 4


@pytest.mark.any_store
async def test_a_record_with_no_vector_is_found_by_its_words(store, options, monkeypatch):
    api = Api(Memory(store, options))
    await api.memory.embeddings.require_model()
    await api.upsert("g", *((f"a{n}", "near", "birch") for n in range(20)))
    await api.upsert("g", *((f"b{n}", "near", "cedar" if n else "larch") for n in range(200)))
    assert await api.memory.embedding_backlog.pending_count("g")
    queries = ("larch", "near larch", "near unheard", "birch cedar")
    exact = [await searched(api, "edges { score node { fact } }", query, first=30) for query in queries]
    monkeypatch.setattr(index, "_FEWEST_SKETCHED", 10)
    sketched = Api(Memory(store, options))
    await sketched.memory.embeddings.require_model()
    assert [await searched(sketched, "edges { score node { fact } }", query, first=30) for query in queries] == exact


@pytest.mark.parametrize("dimensions", [64, 384, 1024])
@pytest.mark.parametrize("bits", [BITS // 3, BITS])
def test_a_ceiling_holds_even_if_the_vectors_share_a_few_large_numbers(dimensions, bits):
    noise = np.random.default_rng(0).normal(size=(2001, dimensions))
    noise[:, :2] += np.linspace(2 * dimensions**0.5, 0, len(noise))[:, np.newaxis]
    vectors = unit_rows(noise)
    sketches, held = Sketches.of_size(dimensions, len(vectors)), []
    sketches.draw(np.arange(len(vectors)), quantize(vectors)[0])
    for query in vectors[::50]:
        sketches.add_distances(distances := np.zeros(len(vectors), np.uint16), query, range(bits))
        held.append(ceilings(bits)[distances] >= vectors @ query)
    assert np.mean(held) >= 0.97
