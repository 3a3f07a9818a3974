"""Finds candidate paths by beam search, growing chains of relations outward from the question's topic."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from memory.common.direction import Direction
from memory.common.when import Span
from memory.engines.local.ask.entity_linking import is_unspaced
from memory.engines.local.ask.parse_question import Asks, ParsedQuestion
from memory.engines.local.ask.relation_profiles import RelationProfile, RelationProfiles
from memory.engines.local.ask.score_paths import CandidatePath, Leg, PathScorer
from memory.engines.local.ask.word_match import WordMatcher
from memory.loops.ask_run import AskRun
from memory.paths.adjacency import Adjacency, Ints
from memory.paths.route import Facts, Hop
from store.bookkeeping import Group

MOST_HOPS = 3
_BEAM_WIDTH = 16
# Enough entities to meet every relation that leads on from a frontier.
_MOST_FRONTIER_NODES = 500
# Limits the relations scored at each depth, in a graph that has very many.
_MOST_RELATIONS = 200

# A path so far, and the nodes that it reaches.
_Chain = tuple[tuple[Leg, ...], Ints]


@dataclass(frozen=True, slots=True)
class BeamSearch:
    run: AskRun
    group: Group
    graph: Adjacency
    relations: RelationProfiles

    async def find_candidates(self, question: ParsedQuestion) -> list[CandidatePath]:
        """Returns candidates best first. It uses facts of any time, so a question means the same whenever asked."""
        starts = self.graph.nodes(entity.uuid for entity in question.topic.entities)
        matcher = WordMatcher(self.graph.relations, question.asks in (Asks.WHERE, Asks.WHEN))
        scorer = PathScorer(question, matcher)
        # An English model finds all Chinese words alike.
        words = [word.text for word in question.words if not is_unspaced(word.text)]
        beam: list[_Chain] = [((), starts)]
        found: list[CandidatePath] = []
        for _ in range(MOST_HOPS):
            hops = await asyncio.to_thread(self._next_hops, beam, starts)
            keys = sorted({key for _, key, _, _ in hops}, key=lambda key: (not _is_hinted(key, question), key))
            profiles = await self.relations.read(self.run.reader, self.group, self.graph, keys[:_MOST_RELATIONS])
            texts = [text for key in keys if key in profiles for text in _texts_to_embed(profiles[key])]
            matcher.vectors = await self.relations.vectors(self.run.memory.embeddings, [*texts, *words])
            chains = [
                ((*legs, Leg(key, profiles[key], direction)), nodes)
                for legs, key, direction, nodes in hops
                if key in profiles
            ]
            complete, beam = await asyncio.to_thread(_score_chains, scorer, chains)
            found += complete
        return sorted(found, key=lambda candidate: -candidate.score)

    def _next_hops(self, beam: Sequence[_Chain], starts: Ints) -> list[tuple[tuple[Leg, ...], str, Direction, Ints]]:
        """Returns each relation and direction that extends a chain of the beam, with the nodes that it reaches."""
        facts, keys = Facts(self.graph, self.run.known_at), list(self.graph.relations)
        elsewhere = ~self.graph.mask(starts)
        hops = []
        for legs, nodes in beam:
            arcs = facts.leaving(nodes[:_MOST_FRONTIER_NODES], Hop(Direction.BOTH, Span()), elsewhere)
            parts = arcs.facts["relation"] * 2 + (arcs.ids & 1)
            for part in sorted(np.unique(parts).tolist(), key=lambda part: (keys[part >> 1], part & 1)):
                direction = Direction.IN if part & 1 else Direction.OUT
                hops.append((legs, keys[part >> 1], direction, np.unique(arcs.to[parts == part])))
        return hops


def _score_chains(scorer: PathScorer, chains: Sequence[_Chain]) -> tuple[list[CandidatePath], list[_Chain]]:
    """Returns the chains scored as complete candidates, and the best of them as the next beam."""
    complete = [candidate for legs, _ in chains if (candidate := scorer.best(legs))]
    growing = [
        (part, chain) for chain in chains if len(chain[0]) < MOST_HOPS and (part := scorer.best(chain[0], False))
    ]
    growing.sort(key=lambda pair: -pair[0].score)
    return complete, [chain for _, chain in growing[:_BEAM_WIDTH]]


def _is_hinted(key: str, question: ParsedQuestion) -> bool:
    return any(word.root in key for word in question.words)


def _texts_to_embed(relation: RelationProfile) -> list[str]:
    ends = relation.source, relation.target
    return [*(cue.text for cue in relation.own_cues), *(text for end in ends for text in (end.names, *end.labels))]
