/** Figures about the whole group. They cost as much as the group is large, so the stage reads them sparingly. */
import { request } from "../api.js";
import { timeFilter, view, whenCleared } from "../state.js";

export const WHOLE_GROUP_FACTS = 120;
const HUBS = 12;

const TOTALS = `
  query Totals($group: String!, $time: TimeFilter) {
    group(groupId: $group) { entityCount entityEdgeCount episodeCount labels { name } }
    entityEdges(groupIds: [$group], time: $time, first: 0) { totalCount }
  }`;

const BEST_CONNECTED = `query BestConnected($group: String!) { group(groupId: $group) { bestConnected(first: ${HUBS}) { entity { uuid } } } }`;

/** @typedef {{entityCount: number, entityEdgeCount: number, episodeCount: number, labels: {name: string}[]}} Totals */

const unread = () => ({
  /** Null for a group that nothing was written to. @type {Totals | null} */
  totals: null,
  holdingCount: 0,
  isLarge: false,
  /** The entities that a large group opens on. @type {string[]} */
  hubs: [],
  /** How many facts the group had when they were ranked. */
  rankedAmong: 0,
});

export const summary = unread();

export async function loadSummary() {
  /** @type {{group: Totals | null, entityEdges: {totalCount: number}}} */
  const { group, entityEdges } = await request(TOTALS, { group: view.group, time: timeFilter() });
  const facts = group?.entityEdgeCount ?? 0;
  const isLarge = facts > WHOLE_GROUP_FACTS;
  // The overview stays put under a stream of writes, until the group has become quite another.
  if (isLarge && (facts >= summary.rankedAmong * 1.5 || facts <= summary.rankedAmong / 1.5)) await rankHubs(facts);
  Object.assign(summary, { totals: group, holdingCount: entityEdges.totalCount, isLarge });
}

export async function rankHubs(rankedAmong = summary.rankedAmong) {
  /** @type {{group: {bestConnected: {entity: {uuid: string}}[]} | null}} */
  const { group } = await request(BEST_CONNECTED, { group: view.group });
  Object.assign(summary, { hubs: group?.bestConnected.map(({ entity }) => entity.uuid) ?? [], rankedAmong });
}

whenCleared(() => Object.assign(summary, unread()));
