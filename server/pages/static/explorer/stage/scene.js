// @ts-nocheck
import { request } from "../api.js";
import { byStart } from "../dates.js";
import { FACT } from "../records.js";
import { timeFilter, view } from "../state.js";

const emptyScene = () => ({
  /** @type {{groupId: string, entityCount: number, entityEdgeCount: number, episodeCount: number} | null} */
  group: null,
  whole: false,
  /** @type {Map<string, import("../records.js").Entity>} */
  entities: new Map(),
  values: new Map(),
  /** @type {Map<string, import("../records.js").Fact>} */
  facts: new Map(),
  holding: new Set(),
  ever: [],
  recorded: [],
});

/** What is on the stage: facts of all time, and which of them hold at the sliders' times. */
export const scene = emptyScene();
export const clearScene = () => Object.assign(scene, emptyScene());

const WHOLE_GROUP_FACTS = 120;
const FACTS_AN_ENTITY = 30;
const MOST_OPEN = 25;

const GROUP = `
  query Group($group: String!) {
    group(groupId: $group) { groupId entityCount entityEdgeCount episodeCount changeCursor labels { name } }
    entityEdges(groupIds: [$group], time: {allTime: true}, first: 1) { totalCount nodes { sourceNodeUuid } }
  }`;

const STAGE = `
  query Stage($group: String!, $whole: Boolean!, $open: [ID!]!, $time: TimeFilter) {
    entityNodes(groupIds: [$group], first: ${WHOLE_GROUP_FACTS}) @include(if: $whole) { nodes { uuid name labels } }
    ever: entityEdges(groupIds: [$group], time: {allTime: true}, first: ${WHOLE_GROUP_FACTS}) @include(if: $whole) { ...Ever }
    holding: entityEdges(groupIds: [$group], time: $time, first: ${WHOLE_GROUP_FACTS}) @include(if: $whole) { ...Holding }
    graphNodes(uuids: $open) {
      ... on EntityNode {
        uuid name labels groupId isValue
        ever: edges(time: {allTime: true}, first: ${FACTS_AN_ENTITY}) { ...Ever }
        holding: edges(time: $time, first: ${FACTS_AN_ENTITY}) { ...Holding }
      }
    }
  }
  fragment Ever on EntityEdgeConnection { nodes { ...Fact revisions(first: 10) { nodes { recordedAt } } } }
  fragment Holding on EntityEdgeConnection { totalCount nodes { ...Fact } }
  ${FACT}`;

const byUuid = (records) => new Map(records.map((record) => [record.uuid, record]));

let opening = { whole: false, start: [] };

/** A small group is shown whole; a large one from one of its entities outward. */
export async function loadGroup() {
  const { group, entityEdges } = await request(GROUP, { group: view.group });
  const whole = entityEdges.totalCount <= WHOLE_GROUP_FACTS;
  const stays = group && group.groupId === scene.group?.groupId && !opening.whole;
  opening = { whole, start: whole ? [] : stays ? opening.start : [entityEdges.nodes[0].sourceNodeUuid] };
  scene.group = group;
}

export async function loadStage() {
  const open = [...new Set([...(view.alone ? [] : opening.start), ...view.open])].slice(-MOST_OPEN);
  const whole = opening.whole && !view.alone;
  const data = await request(STAGE, { group: view.group, whole, open, time: timeFilter() });
  const opened = data.graphNodes.filter((node) => node?.ever && !node.isValue && node.groupId === view.group);
  const parts = whole ? [data, ...opened] : opened;
  const ever = parts.flatMap((part) => part.ever.nodes);
  const holding = parts.flatMap((part) => part.holding.nodes);
  const facts = [...ever, ...holding];
  const nodes = [...(data.entityNodes?.nodes ?? []), ...opened, ...facts.flatMap((fact) => [fact.source, fact.target])];
  Object.assign(scene, {
    whole,
    entities: byUuid(nodes.filter((node) => !node.isValue)),
    values: byUuid(nodes.filter((node) => node.isValue)),
    facts: byUuid(facts),
    holding: new Set(holding.map((fact) => fact.uuid)),
    ever,
    recorded: [...new Set(ever.flatMap((fact) => fact.revisions.nodes.map((revision) => revision.recordedAt)))],
    hidden: parts.reduce((sum, part) => sum + part.holding.totalCount - part.holding.nodes.length, 0),
  });
}

/** A value that came back has several facts. This is the one that holds, or else the latest. */
export function factOfValue(uuid) {
  const facts = [...scene.facts.values()].filter((fact) => fact.target.uuid === uuid).sort(byStart);
  return facts.find((fact) => scene.holding.has(fact.uuid)) ?? facts.at(-1);
}

/** The change of view that brings an entity's facts onto the stage. */
export const opened = (...uuids) => ({ open: [...view.open.filter((uuid) => !uuids.includes(uuid)), ...uuids].slice(-MOST_OPEN) });

/** The change of view that goes to an entity, leaving the present stage if it is not on it. */
export function reaching(uuid) {
  if (!scene.entities.has(uuid)) return { alone: "1", open: [uuid] };
  return scene.whole ? {} : opened(uuid);
}
