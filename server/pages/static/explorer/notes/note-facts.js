/** Reads the facts that a note is a source of. */
import { request } from "../api.js";
import { isNoLater } from "../dates.js";
import { PAGE } from "../paged-list.js";
import { FACT } from "../records.js";
import { timeFilter, view } from "../state.js";

/** @typedef {import("../paged-list.js").Connection<import("./marked-text.js").QuotedFact>} FactPage */

const CLOCK_SKEW_MS = 60_000;

const FACTS = `
  query NoteFacts($uuid: ID!, $knownAt: DateTime, $first: Int!, $after: String) {
    episodicNode(uuid: $uuid) {
      entityEdges(knownAt: $knownAt, first: $first, after: $after) { ${PAGE} nodes { ...Fact quotes(episodeUuid: $uuid) { start end } } }
    }
  } ${FACT}`;

/** All of them, in the order in which the text says them. @param {string} uuid @param {string | null} knownAt */
export async function factsOfNote(uuid, knownAt) {
  const facts = [];
  /** @type {string | null} */
  let after = null;
  do {
    /** @type {{episodicNode: {entityEdges: FactPage} | null}} */
    const { episodicNode } = await request(FACTS, { uuid, knownAt, first: 1000, after });
    facts.push(...(episodicNode?.entityEdges.nodes ?? []));
    after = episodicNode?.entityEdges.pageInfo.hasNextPage ? episodicNode.entityEdges.pageInfo.endCursor : null;
  } while (after);
  const placeOf = (/** @type {FactPage["nodes"][0]} */ fact) => fact.quotes[0]?.start ?? Number.MAX_SAFE_INTEGER;
  return facts.sort((a, b) => placeOf(a) - placeOf(b));
}

/** Whether it is true at the time of True at. @param {import("../records.js").Fact} fact */
export function holds({ validAt, invalidAt, retracted }) {
  const time = timeFilter().validAt ?? new Date().toISOString();
  // This browser's clock may be behind that of the server, which dated a new fact.
  const hasBegun = !validAt || isNoLater(validAt, time) || (!view.validAt && Date.parse(validAt) < Date.now() + CLOCK_SKEW_MS);
  return !retracted && hasBegun && !(invalidAt && isNoLater(invalidAt, time));
}
