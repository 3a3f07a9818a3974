"""Grows chains of relations outward from a question's topic, and keeps those that read best."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from memory.common.direction import Direction
from memory.common.when import Span
from memory.engines.local.ask.linking import is_unspaced
from memory.engines.local.ask.parse_question import Asks, Phrasing
from memory.engines.local.ask.relation_profiles import Relation, Relations
from memory.engines.local.ask.score_paths import Leg, Reading, Scorer
from memory.engines.local.ask.word_match import Likeness
from memory.loops.run import Run
from memory.paths.adjacency import Adjacency, Ints
from memory.paths.route import Facts, Hop
from store.bookkeeping import Group

MOST_HOPS = 3
_BEAM = 16
# Enough entities to meet every relation that leads on from a frontier.
_FRONTIER = 500
# Of the relations met at one distance, in a graph that has very many.
_MOST_RELATIONS = 200

_Chain = tuple[tuple[Leg, ...], Ints]


@dataclass(frozen=True, slots=True)
class Explorer:
    run: Run
    group: Group
    graph: Adjacency
    relations: Relations

    async def readings(self, phrasing: Phrasing) -> list[Reading]:
        """Best first. They follow facts of any time, so that a question means the same whenever it is asked."""
        starts = self.graph.nodes(entity.uuid for entity in phrasing.topic.entities)
        likeness = Likeness(self.graph.relations, phrasing.asks in (Asks.WHERE, Asks.WHEN))
        scorer = Scorer(phrasing, likeness)
        # An English model finds all Chinese words alike.
        words = [word.text for word in phrasing.words if not is_unspaced(word.text)]
        beam: list[_Chain] = [((), starts)]
        found: list[Reading] = []
        for _ in range(MOST_HOPS):
            ways = await asyncio.to_thread(self._ways_on, beam, starts)
            keys = sorted({key for _, key, _, _ in ways}, key=lambda key: (not _is_hinted(key, phrasing), key))
            known = await self.relations.read(self.run.reader, self.group, self.graph, keys[:_MOST_RELATIONS])
            texts = [text for key in keys if key in known for text in _texts(known[key])]
            likeness.vectors = await self.relations.vectors(self.run.memory.embeddings, [*texts, *words])
            chains = [((*legs, Leg(key, known[key], way)), nodes) for legs, key, way, nodes in ways if key in known]
            whole, beam = await asyncio.to_thread(_scored, scorer, chains)
            found += whole
        return sorted(found, key=lambda reading: -reading.score)

    def _ways_on(self, beam: Sequence[_Chain], starts: Ints) -> list[tuple[tuple[Leg, ...], str, Direction, Ints]]:
        facts, keys = Facts(self.graph, self.run.known_at), list(self.graph.relations)
        elsewhere = ~self.graph.mask(starts)
        ways = []
        for legs, nodes in beam:
            arcs = facts.leaving(nodes[:_FRONTIER], Hop(Direction.BOTH, Span()), elsewhere)
            parts = arcs.facts["relation"] * 2 + (arcs.ids & 1)
            for part in sorted(np.unique(parts).tolist(), key=lambda part: (keys[part >> 1], part & 1)):
                direction = Direction.IN if part & 1 else Direction.OUT
                ways.append((legs, keys[part >> 1], direction, np.unique(arcs.to[parts == part])))
        return ways


def _scored(scorer: Scorer, chains: Sequence[_Chain]) -> tuple[list[Reading], list[_Chain]]:
    """The chains as whole readings, and the best of them to grow further."""
    whole = [reading for legs, _ in chains if (reading := scorer.best(legs))]
    growing = [
        (part, chain) for chain in chains if len(chain[0]) < MOST_HOPS and (part := scorer.best(chain[0], False))
    ]
    growing.sort(key=lambda pair: -pair[0].score)
    return whole, [chain for _, chain in growing[:_BEAM]]


def _is_hinted(key: str, phrasing: Phrasing) -> bool:
    return any(word.root in key for word in phrasing.words)


def _texts(relation: Relation) -> list[str]:
    ends = relation.source, relation.target
    return [*(cue.text for cue in relation.own), *(text for end in ends for text in (end.names, *end.labels))]
