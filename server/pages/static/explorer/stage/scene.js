/** What is on the stage: a small group whole; of a large one, its best-connected entities and those that the user opened. */
import { request } from "../api.js";
import { byStart } from "../dates.js";
import { FACT } from "../records.js";
import { timeFilter, view, whenCleared } from "../state.js";
import { LATEST_REVISIONS } from "./moments.js";
import { rankHubs, summary, WHOLE_GROUP_FACTS } from "./summary.js";

/**
 * @typedef {import("../records.js").Entity} Entity
 * @typedef {import("../records.js").Fact} Fact
 * @typedef {Fact & {revisions: import("./moments.js").Revisions}} StagedFact
 * @typedef {{ever: {nodes: StagedFact[]}, holding: {nodes: Fact[]}}} Facts
 * @typedef {Entity & Facts & {groupId: string, all: {totalCount: number}}} Opened
 * @typedef {Facts & {entityNodes?: {nodes: Entity[]}, hubs: (Opened | null)[], opened: (Opened | null)[],
 *   chosen?: (StagedFact & {groupId: string}) | null, chosenThen?: Fact | null}} Reply
 */

const FACTS_A_HUB = 3;
const FACTS_AN_ENTITY = 30;
const MOST_OPEN = 25;

// Both lists are in the order of uuids, so a fact of the first that holds is also in the second.
const around = (/** @type {number} */ first) => `... on EntityNode {
  uuid name labels groupId isValue all: edges(time: {allTime: true}, first: 0) { totalCount }
  ever: edges(time: {allTime: true}, first: ${first}) { nodes { ...Staged } }
  holding: edges(time: $time, first: ${first}) { nodes { ...Fact } }
}`;

const STAGE = `
  query Stage($group: String!, $whole: Boolean!, $hubs: [ID!]!, $open: [ID!]!, $time: TimeFilter, $knownAt: DateTime, $fact: ID!, $hasFact: Boolean!) {
    entityNodes(groupIds: [$group], first: ${2 * WHOLE_GROUP_FACTS}) @include(if: $whole) { nodes { uuid name labels } }
    ever: entityEdges(groupIds: [$group], time: {allTime: true}, first: ${WHOLE_GROUP_FACTS}) @include(if: $whole) { nodes { ...Staged } }
    holding: entityEdges(groupIds: [$group], time: $time, first: ${WHOLE_GROUP_FACTS}) @include(if: $whole) { nodes { ...Fact } }
    hubs: graphNodes(uuids: $hubs) { ${around(FACTS_A_HUB)} }
    opened: graphNodes(uuids: $open) { ${around(FACTS_AN_ENTITY)} }
    chosen: entityEdge(uuid: $fact) @include(if: $hasFact) { groupId ...Staged }
    chosenThen: entityEdge(uuid: $fact, knownAt: $knownAt) @include(if: $hasFact) { ...Fact }
  }
  fragment Staged on EntityEdge { ...Fact ${LATEST_REVISIONS} }
  ${FACT}`;

const emptyScene = () => ({
  whole: false,
  /** @type {Map<string, Entity>} */
  entities: new Map(),
  /** @type {Map<string, Entity>} */
  values: new Map(),
  /** Those of all time. @type {Map<string, Fact>} */
  facts: new Map(),
  /** The facts that are there whatever the sliders say, as they are now. @type {StagedFact[]} */
  ever: [],
  /** The facts that hold at the sliders' times. @type {Set<string>} */
  holding: new Set(),
  /** How many facts each hub or opened entity has, drawn or not. @type {Map<string, number>} */
  factCounts: new Map(),
});

export const scene = emptyScene();

/** @template {{uuid: string}} T @param {T[]} records */
const byUuid = (records) => new Map(records.map((record) => [record.uuid, record]));

/** @param {Fact} fact @param {number} time */
const holdsAt = ({ validAt, invalidAt, retracted }, time) =>
  !retracted && (!validAt || Date.parse(validAt) <= time) && (!invalidAt || time < Date.parse(invalidAt));

/** @returns {Promise<void>} */
export async function loadScene({ mayRank = true } = {}) {
  const { group, alone, entity, fact, knownAt } = view;
  const whole = !summary.isLarge && !alone;
  const hubs = whole || alone ? [] : summary.hubs;
  const open = (entity && !whole ? opened(entity).open : view.open).slice(-MOST_OPEN);
  const time = timeFilter();
  /** @type {Reply} */
  const reply = await request(STAGE, { group, whole, hubs, open, time, knownAt, fact: fact ?? "", hasFact: Boolean(fact) && !whole });
  if (mayRank && reply.hubs.some((hub, place) => hub?.uuid !== hubs[place])) {
    // One was deleted or merged, and the next best takes its place.
    await rankHubs();
    return loadScene({ mayRank: false });
  }

  const centres = [...reply.hubs, ...reply.opened].flatMap((node) => (node?.ever && !node.isValue && node.groupId === group ? [node] : []));
  const parts = whole ? [reply, ...centres] : centres;
  const chosen = reply.chosen?.groupId === group ? [reply.chosen] : [];
  const holding = parts.flatMap((part) => part.holding.nodes);
  if (reply.chosenThen && holdsAt(reply.chosenThen, time.validAt ? Date.parse(time.validAt) : Date.now())) holding.push(...chosen);
  const ever = [...parts.flatMap((part) => part.ever.nodes), ...chosen];
  const facts = [...ever, ...holding];
  const nodes = [...(reply.entityNodes?.nodes ?? []), ...centres, ...facts.flatMap(({ source, target }) => [source, target])];
  Object.assign(scene, {
    whole,
    entities: byUuid(nodes.filter((node) => !node.isValue)),
    values: byUuid(nodes.filter((node) => node.isValue)),
    facts: byUuid(facts),
    ever: [...byUuid(ever).values()],
    holding: new Set(holding.map(({ uuid }) => uuid)),
    factCounts: new Map(centres.map(({ uuid, all }) => [uuid, all.totalCount])),
  });
}

/** A value that came back has several facts. This is the one that holds, or else the latest. @param {string} uuid */
export function factOfValue(uuid) {
  const facts = [...scene.facts.values()].filter((fact) => fact.target.uuid === uuid).sort(byStart);
  return facts.find((fact) => scene.holding.has(fact.uuid)) ?? facts[facts.length - 1];
}

/** The change of view that brings entities' facts onto the stage. @param {string[]} uuids */
export const opened = (...uuids) => ({ open: [...view.open.filter((uuid) => !uuids.includes(uuid)), ...uuids].slice(-MOST_OPEN) });

/**
 * The change of view that goes to an entity. It leaves the overview of a large group, and any stage that lacks the entity.
 * @param {string} uuid @returns {Partial<import("../state.js").View>}
 */
export function reaching(uuid) {
  if (scene.whole) return scene.entities.has(uuid) ? {} : opened(uuid);
  return view.alone && scene.entities.has(uuid) ? opened(uuid) : { alone: "1", open: [uuid] };
}

/** The change of view that goes to a fact. With one end on the stage, the fact is drawn once it is chosen. @param {Fact} fact */
export const reachingFact = ({ source, target }) =>
  scene.entities.has(source.uuid) || scene.entities.has(target.uuid) ? {} : reaching(source.uuid);

whenCleared(() => Object.assign(scene, emptyScene()));
