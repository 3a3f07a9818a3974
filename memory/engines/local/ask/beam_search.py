"""Finds the readings of a question by beam search, growing chains of relations outward from the question's topic."""

import asyncio
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

import numpy as np

from memory.common.direction import Direction
from memory.common.when import Span
from memory.engines.local.ask.meanings import Meanings
from memory.engines.local.ask.parse_question import Asks, ParsedQuestion, Word
from memory.engines.local.ask.readings import Leg, Reading
from memory.engines.local.ask.relation_profiles import RelationProfile, RelationProfiles
from memory.engines.local.ask.score_paths import PathScorer
from memory.engines.local.ask.word_match import MOST_RELATIONS, WordMatcher
from memory.loops.ask_run import AskRun
from memory.paths.adjacency import Adjacency, Ints
from memory.paths.route import Facts, Hop
from store.bookkeeping import Group

MOST_HOPS = 3
_BEAM_WIDTH = 16
# Enough entities to meet every relation that leads on from a frontier.
_MOST_FRONTIER_NODES = 500

# A path so far, and the nodes that it reaches.
_Chain = tuple[tuple[Leg, ...], Ints]


@dataclass(frozen=True, slots=True)
class BeamSearch:
    run: AskRun
    group: Group
    graph: Adjacency
    relations: RelationProfiles

    async def matcher_for(
        self, words: Sequence[Word], keys: Collection[str], asks: Asks = Asks.WHAT
    ) -> tuple[WordMatcher, dict[str, RelationProfile]]:
        """Returns the profiles of the relations, or of the likeliest if they are very many, and a matcher for them."""
        likeliest = sorted(keys, key=lambda key: (not any(word.root in key for word in words), key))[:MOST_RELATIONS]
        profiles = await self.relations.read(self.run.reader, self.group, self.graph, likeliest)
        meanings = Meanings(self.run.memory.embeddings, self.relations.vector_cache())
        matcher = WordMatcher(self.graph.relations, meanings, asks)
        await matcher.prepare(words, profiles.values())
        return matcher, profiles

    async def find_readings(self, question: ParsedQuestion) -> list[Reading]:
        """It uses facts of any time, so a question means the same whenever it is asked."""
        starts = self.graph.nodes(entity.uuid for entity in question.topic.entities)
        beam: list[_Chain] = [((), starts)]
        found: list[Reading] = []
        for depth in range(MOST_HOPS):
            # "Ana's husband's wife" is Ana again.
            may_return = depth == 1 and sum(word.relational for word in question.words) > 1
            hops = await asyncio.to_thread(self._next_hops, beam, starts, may_return)
            matcher, profiles = await self.matcher_for(question.words, {hop[1] for hop in hops}, question.asks)
            chains = [
                ((*legs, Leg(key, profiles[key], direction, may_return and nodes[0] in starts)), nodes)
                for legs, key, direction, nodes in hops
                if key in profiles
            ]
            complete, beam = await asyncio.to_thread(_score_chains, PathScorer(question, matcher), chains)
            found += complete
        return found

    def _next_hops(
        self, beam: Sequence[_Chain], starts: Ints, may_return: bool
    ) -> list[tuple[tuple[Leg, ...], str, Direction, Ints]]:
        """Returns each relation and direction that extends a chain of the beam, with the nodes that it reaches."""
        facts, keys = Facts(self.graph, self.run.known_at), list(self.graph.relations)
        elsewhere = ~self.graph.mask(starts)
        hops = []
        for legs, nodes in beam:
            arcs = facts.leaving(
                nodes[:_MOST_FRONTIER_NODES], Hop(Direction.BOTH, Span()), None if may_return else elsewhere
            )
            parts = arcs.facts["relation"] * 2 + (arcs.ids & 1)
            for part in sorted(np.unique(parts).tolist(), key=lambda part: (keys[part >> 1], part & 1)):
                direction, reached = Direction.IN if part & 1 else Direction.OUT, np.unique(arcs.to[parts == part])
                hops.append(
                    (
                        legs,
                        keys[part >> 1],
                        direction,
                        reached[elsewhere[reached]] if elsewhere[reached].any() else reached,
                    )
                )
        return hops


@asynccontextmanager
async def open_search(run: AskRun, group_id: str) -> AsyncIterator[BeamSearch | None]:
    """Gives None if there is no such group. Call no tool inside it, since tools open the same views."""
    if (group := await run.reader.group(group_id)) is None:
        yield None
        return
    async with (
        run.memory.views.open(Adjacency, group) as graph,
        run.memory.views.open(RelationProfiles, group) as relations,
    ):
        yield BeamSearch(run, group, graph, relations)


def _score_chains(scorer: PathScorer, chains: Sequence[_Chain]) -> tuple[list[Reading], list[_Chain]]:
    """Returns the chains scored as complete readings, and the best of them as the next beam."""
    complete = [reading for legs, _ in chains if (reading := scorer.best(legs))]
    growing = [
        (part, chain) for chain in chains if len(chain[0]) < MOST_HOPS and (part := scorer.best(chain[0], False))
    ]
    growing.sort(key=lambda pair: -pair[0].score)
    return complete, [chain for _, chain in growing[:_BEAM_WIDTH]]
