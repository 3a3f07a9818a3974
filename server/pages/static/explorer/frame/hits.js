/** What the search box finds: entities, facts and notes. */
import { request } from "../api.js";
import { dateText, sortable, spanText } from "../dates.js";
import { FACT } from "../records.js";
import { reaching, reachingFact } from "../stage/scene.js";
import { showEntity, showFact, showNote, view } from "../state.js";

const FIND = `
  query Find($group: String!, $query: String!, $knownAt: DateTime, $first: Int!) {
    searchEntities(groupIds: [$group], query: $query, first: $first) { node { uuid name labels createdAt } }
    search(input: {groupIds: [$group], query: $query, first: $first, multiHop: false, time: {allTime: true, knownAt: $knownAt}}) {
      edges { isMatch node { ...Fact } }
      episodes { isMatch excerpt node { uuid validAt } }
    }
  } ${FACT}`;

/**
 * @typedef {{uuid: string, kind: string, text: string, note: string, choose: () => void}} Hit
 *
 * @typedef {object} Found
 * @property {{node: import("../records.js").Entity & {createdAt: string}}[]} searchEntities
 * @property {{
 *   edges: {isMatch: boolean, node: import("../records.js").Fact}[],
 *   episodes: {isMatch: boolean, excerpt: string, node: {uuid: string, validAt: string}}[],
 * }} search
 */

const LEAD_IN_CHARACTERS = 30;

/** A hit has room for two lines, so it begins shortly before the first word of the query. @param {string} text @param {string} query */
function fromMatch(text, query) {
  const places = query
    .toLowerCase()
    .split(/\s+/)
    .map((word) => text.toLowerCase().indexOf(word))
    .filter((place) => place >= 0);
  const start = places.length ? text.lastIndexOf(" ", Math.min(...places) - LEAD_IN_CHARACTERS) : 0;
  return start > 0 ? `…${text.slice(start + 1)}` : text;
}

/** Gives the best `most` of each kind. @param {string} query @param {number} most @returns {Promise<{hits: Hit[], hasMore: boolean}>} */
export async function findHits(query, most) {
  const { group, knownAt } = view;
  /** @type {Found} */
  const { searchEntities, search } = await request(FIND, { group, query, knownAt, first: most + 1 });
  const entities = searchEntities
    .filter(({ node }) => !knownAt || sortable(node.createdAt) <= sortable(knownAt))
    .map(({ node: { uuid, name, labels } }) => ({
      uuid,
      kind: "Entities",
      text: name,
      note: labels[0] ?? "",
      choose: () => showEntity(uuid, reaching(uuid)),
    }));
  const facts = search.edges
    .filter(({ isMatch }) => isMatch)
    .map(({ node }) => ({
      uuid: node.uuid,
      kind: "Facts",
      text: node.fact,
      note: spanText(node),
      choose: () => showFact(node.uuid, reachingFact(node)),
    }));
  const notes = search.episodes
    .filter(({ isMatch }) => isMatch)
    .map(({ excerpt, node: { uuid, validAt } }) => ({
      uuid,
      kind: "Notes",
      text: fromMatch(excerpt, query),
      note: dateText(validAt, "DAY"),
      choose: () => showNote(uuid),
    }));
  const kinds = [entities, facts, notes];
  return { hits: kinds.flatMap((hits) => hits.slice(0, most)), hasMore: kinds.some((hits) => hits.length > most) };
}
