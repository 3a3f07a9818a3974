/** The mutations of facts that several dialogs send. Each gives the other facts whose end moved. */
import { mutate, request } from "../api.js";
import { view } from "../state.js";

/** @typedef {{uuid: string, fact: string, validAt: string | null, retracted: boolean, sourceNodeUuid: string, targetNodeUuid: string, name: string}} Written */

const WRITTEN = "{ uuid name fact validAt retracted sourceNodeUuid targetNodeUuid }";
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
const EARLIEST = `
  query Earliest($group: String!, $filter: EntityEdgeFilter) {
    entityEdges(groupIds: [$group], filter: $filter, time: {allTime: true}, orderBy: {field: VALID_AT}, first: 1) { nodes ${WRITTEN} }
  }`;
const DELETE = "mutation Delete($uuid: ID!) { deleteEdges(uuids: [$uuid]) { __typename } }";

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

/**
 * Takes away the start that the server gave a new, undated fact because it follows another. Gives the uuid of the result.
 * Only one fact of a triple can have no start, so if there is one already, it is restored in the new one's place.
 * @param {Written} fact @param {object} patch What else that one must then say.
 */
export async function withoutStart({ uuid, name, sourceNodeUuid, targetNodeUuid }, patch) {
  /** @type {{entityEdges: {nodes: Written[]}}} */
  const { entityEdges } = await request(EARLIEST, { group: view.group, filter: { sourceNodeUuid, targetNodeUuid, relations: [name] } });
  const twin = entityEdges.nodes.find(({ validAt }) => !validAt);
  if (!twin) return updateFact(uuid, { validAt: null }).then(() => uuid);
  await updateFact(twin.uuid, { ...patch, retracted: false });
  await mutate(DELETE, { uuid });
  return twin.uuid;
}
