/** The lists of facts and notes in Details. Each has the newest first, and shows only what was known at Known at. */
import { request } from "../api.js";
import { PAGE, PagedList } from "../paged-list.js";
import { factRows } from "../parts.js";
import { FACT } from "../records.js";
import { timeFilter, view } from "../state.js";

/**
 * @typedef {import("../records.js").Fact} Fact
 * @typedef {Fact & {holds: boolean}} ListedFact
 * @typedef {{uuid: string, filter: object, direction?: "OUT" | "BOTH"}} Which Those of an entity's facts that pass a filter.
 */

export const NEWEST_FIRST = "orderBy: {field: VALID_AT, descending: true}";

/** The same page of the facts that hold has all of those that hold in `listed`, by the server's clock and not the browser's. */
const FACTS = `
  query EntityFacts(
    $uuid: ID!, $direction: Direction! = BOTH, $filter: EntityEdgeFilter, $listed: TimeFilter, $time: TimeFilter, $first: Int!, $after: String
  ) {
    entityNode(uuid: $uuid) {
      listed: edges(direction: $direction, filter: $filter, time: $listed, ${NEWEST_FIRST}, first: $first, after: $after) {
        ${PAGE} nodes { ...Fact pinned }
      }
      holding: edges(direction: $direction, filter: $filter, time: $time, ${NEWEST_FIRST}, first: $first, after: $after) { nodes { uuid } }
    }
  } ${FACT}`;

export const allTime = () => ({ allTime: true, knownAt: view.knownAt });

/**
 * @param {object} options
 * @param {string} options.title
 * @param {() => Which} options.which
 * @param {() => boolean} [options.onlyHolding]
 * @param {number} [options.pageSize]
 * @returns {PagedList<ListedFact>}
 */
export function factList({ title, which, onlyHolding = () => false, pageSize = 60 }) {
  /** @param {{first: number, after: string | null}} page */
  async function load(page) {
    const time = timeFilter();
    /** @type {{entityNode: {listed: import("../paged-list.js").Connection<Fact>, holding: {nodes: {uuid: string}[]}} | null}} */
    const { entityNode } = await request(FACTS, { ...which(), ...page, time, listed: onlyHolding() ? time : allTime() });
    if (!entityNode) return null;
    const holding = new Set(entityNode.holding.nodes.map(({ uuid }) => uuid));
    return { ...entityNode.listed, nodes: entityNode.listed.nodes.map((fact) => ({ ...fact, holds: holding.has(fact.uuid) })) };
  }
  return new PagedList({ title, noun: "fact", pageSize, load, draw: (facts) => factRows(facts, (fact) => fact.holds) });
}
