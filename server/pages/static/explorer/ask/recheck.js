/** Finds out what has become of the records that a question read. */
import { request } from "../api.js";
import { FACT } from "../records.js";

/** @import { Fact } from "../records.js" */

const RECHECK = `
  query Recheck($nodes: [ID!]!, $edges: [ID!]!, $notes: [ID!]!, $facts: [ID!]!) {
    nodes: graphNodes(uuids: $nodes) { uuid }
    edges: graphEdges(uuids: $edges) { uuid }
    notes: graphNodes(uuids: $notes) { ... on EpisodicNode { content } }
    facts: graphEdges(uuids: $facts) { ...Fact }
  } ${FACT}`;

const COMPARED = /** @type {const} */ (["fact", "validAt", "invalidAt", "retracted"]);

/**
 * @param {import("./steps.js").Step[]} steps
 * @param {import("./answer.js").Answer | null} answer
 * @returns {Promise<{isAnswerErased: boolean, areStepsErased: boolean, hasChanged: boolean}>}
 */
export async function recheck(steps, answer) {
  const { entities = [], edges = [], episodes = [] } = answer ?? {};
  const uuidsOf = (/** @type {{uuid: string}[]} */ records) => records.map(({ uuid }) => uuid);
  const citedEntities = uuidsOf(entities);
  /** @type {{nodes: (object | null)[], edges: (object | null)[], notes: ({content: string} | null)[], facts: (Fact | null)[]}} */
  const now = await request(RECHECK, {
    nodes: [...new Set([...citedEntities, ...steps.flatMap((step) => step.nodeUuids)])],
    edges: [...new Set(steps.flatMap((step) => step.edgeUuids))],
    notes: uuidsOf(episodes),
    facts: uuidsOf(edges),
  });
  // A note's text changes only when words in it are forgotten.
  const isNoteErased = episodes.some(({ content }, place) => now.notes[place]?.content !== content);
  const isAnswerErased = isNoteErased || [...now.facts, ...now.nodes.slice(0, citedEntities.length)].includes(null);
  return {
    isAnswerErased,
    areStepsErased: isAnswerErased || [...now.nodes, ...now.edges].includes(null),
    hasChanged: edges.some((fact, place) => COMPARED.some((field) => now.facts[place]?.[field] !== fact[field])),
  };
}
