/** The moments at which the server learned something about the facts on the stage. */
import { request } from "../api.js";
import { sortable } from "../dates.js";
import { whenCleared } from "../state.js";

/** @typedef {{nodes: {recordedAt: string}[], pageInfo: {hasNextPage: boolean, endCursor: string | null}}} Revisions */

const PAGE = "{ nodes { recordedAt } pageInfo { hasNextPage endCursor } }";
export const LATEST_REVISIONS = `revisions(first: 10, newestFirst: true) ${PAGE}`;
const EARLIER = `query Earlier($uuid: ID!, $after: String) { entityEdge(uuid: $uuid) { revisions(first: 1000, after: $after, newestFirst: true) ${PAGE} } }`;

/** Each fact's whole history, so that a long one is read only once. @type {Map<string, Set<string>>} */
let histories = new Map();

/** @param {{uuid: string, revisions: Revisions}} fact */
async function historyOf({ uuid, revisions }) {
  const known = histories.get(uuid) ?? new Set();
  const times = new Set();
  /** @type {Revisions | undefined} */
  let page = revisions;
  while (page) {
    for (const { recordedAt } of page.nodes) times.add(recordedAt);
    if (!page.pageInfo.hasNextPage) break;
    if (page.nodes.some(({ recordedAt }) => known.has(recordedAt))) return new Set([...times, ...known]);
    /** @type {{entityEdge: {revisions: Revisions} | null}} */
    const { entityEdge } = await request(EARLIER, { uuid, after: page.pageInfo.endCursor });
    page = entityEdge?.revisions;
  }
  return times;
}

/** Gives them oldest first. @param {{uuid: string, revisions: Revisions}[]} facts @returns {Promise<string[]>} */
export async function loadMoments(facts) {
  histories = new Map(await Promise.all(facts.map(async (fact) => /** @type {const} */ ([fact.uuid, await historyOf(fact)]))));
  const moments = new Set([...histories.values()].flatMap((times) => [...times]));
  return [...moments].sort((a, b) => (sortable(a) < sortable(b) ? -1 : 1));
}

whenCleared(() => histories.clear());
