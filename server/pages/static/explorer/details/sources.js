/** The notes behind a fact or an entity, latest first. */
import { request } from "../api.js";
import { quotation } from "../notes/quotation.js";
import { PAGE, PagedList } from "../paged-list.js";
import { FACT } from "../records.js";
import { view } from "../state.js";
import { NEWEST_FIRST } from "./lists.js";

/**
 * @import { Connection } from "../paged-list.js"
 * @import { Fact } from "../records.js"
 * @typedef {{uuid: string, name: string, content: string, validAt: string}} Note
 */

const NOTES = `${PAGE} nodes { uuid name content validAt }`;

const SOURCES = `
  query Sources($uuid: ID!, $knownAt: DateTime, $first: Int!, $after: String) {
    entityEdge(uuid: $uuid, knownAt: $knownAt) { ...Fact episodes(${NEWEST_FIRST}, first: $first, after: $after) { ${NOTES} } }
  } ${FACT}`;

const MENTIONS = `
  query Mentions($uuid: ID!, $knownAt: DateTime, $first: Int!, $after: String) {
    entityNode(uuid: $uuid) { name mentionedIn(knownAt: $knownAt, ${NEWEST_FIRST}, first: $first, after: $after) { ${NOTES} } }
  }`;

/** A fact that was said thousands of times has as many quotes, so only those of one page are read. @param {string} uuid @param {Note[]} notes */
async function quotesIn(uuid, notes) {
  const fields = notes.map((note, place) => `in${place}: quotes(episodeUuid: ${JSON.stringify(note.uuid)}) { start end }`);
  const query = `query Quotes($uuid: ID!, $knownAt: DateTime) { entityEdge(uuid: $uuid, knownAt: $knownAt) { ${fields.join(" ")} } }`;
  /** @type {{entityEdge: Record<string, {start: number, end: number}[]> | null}} */
  const { entityEdge } = notes.length ? await request(query, { uuid, knownAt: view.knownAt }) : { entityEdge: null };
  return notes.map((_, place) => entityEdge?.[`in${place}`] ?? []);
}

/** @param {string} uuid */
export function sourceList(uuid) {
  /** @param {{first: number, after: string | null}} page */
  async function load(page) {
    /** @type {{entityEdge: Fact & {episodes: Connection<Note>} | null}} */
    const { entityEdge: fact } = await request(SOURCES, { uuid, knownAt: view.knownAt, ...page });
    if (!fact) return null;
    const quotes = await quotesIn(uuid, fact.episodes.nodes);
    return { ...fact.episodes, nodes: fact.episodes.nodes.map((note, place) => ({ ...note, quotes: quotes[place], about: fact })) };
  }
  const empty = "No note says it. It was added directly.";
  return new PagedList({ title: "Sources", noun: "note", empty, pageSize: 5, load, draw: (notes) => notes.map(quotation) });
}

/** @param {string} uuid */
export function mentionList(uuid) {
  /** @param {{first: number, after: string | null}} page */
  async function load(page) {
    /** @type {{entityNode: {name: string, mentionedIn: Connection<Note>} | null}} */
    const { entityNode: entity } = await request(MENTIONS, { uuid, knownAt: view.knownAt, ...page });
    return entity && { ...entity.mentionedIn, nodes: entity.mentionedIn.nodes.map((note) => ({ ...note, mentions: entity.name })) };
  }
  return new PagedList({ title: "Mentioned in", noun: "note", pageSize: 5, load, draw: (notes) => notes.map(quotation) });
}
