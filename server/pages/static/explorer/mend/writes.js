/** The mutations of facts that several dialogs send. Each gives the other facts whose end moved. */
import { mutate } from "../api.js";
import { view } from "../state.js";

/** @typedef {{uuid: string, fact: string, validAt: string | null, retracted: boolean, sourceNodeUuid: string}} Written */

const WRITTEN = "{ uuid fact validAt retracted sourceNodeUuid }";
const UPDATE = `
  mutation Update($uuid: ID!, $patch: EntityEdgePatch!, $reason: String) {
    done: updateEdge(uuid: $uuid, patch: $patch, reason: $reason) { edges ${WRITTEN} }
  }`;
const END = `
  mutation End($uuid: ID!, $at: DateTime, $reason: String) {
    done: invalidateEdges(uuids: [$uuid], invalidAt: $at, reason: $reason) { edges ${WRITTEN} }
  }`;
const RETRACT = `mutation Retract($uuid: ID!, $reason: String) { done: retractEdges(uuids: [$uuid], reason: $reason) { edges ${WRITTEN} } }`;
const STORE = `
  mutation Store($group: String!, $triple: TripleInput!) {
    upsertTriples(groupId: $group, triples: [$triple]) { created unchanged edges ${WRITTEN} invalidated ${WRITTEN} }
  }`;

/** @param {string} mutation @param {object} variables */
async function othersMoved(mutation, variables) {
  /** @type {{done: {edges: Written[]}}} */
  const { done } = await mutate(mutation, variables);
  return done.edges.slice(1);
}

/** @param {string} uuid @param {object} patch @param {string | null} [reason] */
export const updateFact = (uuid, patch, reason) => othersMoved(UPDATE, { uuid, patch, reason });

/** @param {string} uuid @param {string | null} at @param {string | null} reason */
export const endFact = (uuid, at, reason) => othersMoved(END, { uuid, at, reason });

/** @param {string} uuid @param {string | null} reason */
export const retractFact = (uuid, reason) => othersMoved(RETRACT, { uuid, reason });

/** Whoever types a fact means it, so one that had been retracted is restored. @param {object} triple */
export async function storeFact(triple) {
  /** @type {{upsertTriples: {created: number, unchanged: number, edges: Written[], invalidated: Written[]}}} */
  const { upsertTriples } = await mutate(STORE, { group: view.group, triple });
  const [fact] = upsertTriples.edges;
  const moved = fact.retracted ? await updateFact(fact.uuid, { retracted: false }) : upsertTriples.invalidated;
  return { fact, moved, isNew: upsertTriples.created > 0, isUnchanged: upsertTriples.unchanged > 0 && !fact.retracted };
}
