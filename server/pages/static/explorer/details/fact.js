import { request } from "../api.js";
import { spanText } from "../dates.js";
import { element } from "../dom.js";
import { factActions } from "../mend/actions.js";
import { attributeList, chip, chips, entityChip, factChip, relationText, section } from "../parts.js";
import { FACT } from "../records.js";
import { timeFilter, view } from "../state.js";
import { numberCharts } from "./charts.js";
import { factList } from "./lists.js";
import { recordPage } from "./record-page.js";
import { revisionList } from "./revisions.js";
import { sourceList } from "./sources.js";

/**
 * @typedef {import("../records.js").Fact} Fact
 * @typedef {Fact & {
 *   confidence: number, attributes: Record<string, unknown>, pinned: boolean, replaces: boolean, supersededBy: Fact | null,
 *   value: {type: string, text: string, unit: string | null} | null
 * }} FactDetails
 */

const FACT_DETAILS = `
  query FactDetails($uuid: ID!, $knownAt: DateTime) {
    entityEdge(uuid: $uuid, knownAt: $knownAt) {
      ...Fact confidence attributes pinned replaces value { type text unit } supersededBy { ...Fact }
    }
  } ${FACT}`;

const HOLDING = `
  query Holding($uuid: ID!, $filter: EntityEdgeFilter, $time: TimeFilter) {
    entityNode(uuid: $uuid) { edges(direction: OUT, filter: $filter, time: $time, first: 1000) { nodes { uuid } } }
  }`;

/** @param {string} uuid */
export function factPage(uuid) {
  /** The subject's facts of this relation. A merge may change the subject. @type {import("./lists.js").Which} */
  let timelineOf = { uuid: "", filter: {} };
  const timeline = factList({ title: "Timeline", which: () => timelineOf, pageSize: 10 });
  const charts = numberCharts(() => timelineOf);
  const [sources, revisions] = [sourceList(uuid), revisionList(uuid)];
  timeline.element.classList.add("timeline");

  async function load() {
    /** @type {{entityEdge: FactDetails | null}} */
    const { entityEdge: fact } = await request(FACT_DETAILS, { uuid, knownAt: view.knownAt });
    if (!fact) return null;
    timelineOf = { uuid: fact.source.uuid, direction: "OUT", filter: { relations: [fact.name] } };
    const filter = { relations: [fact.name], targetNodeUuid: fact.target.uuid };
    /** @type {{entityNode: {edges: {nodes: {uuid: string}[]}} | null}} */
    const { entityNode } = await request(HOLDING, { uuid: fact.source.uuid, filter, time: timeFilter() });
    return { ...fact, holds: Boolean(entityNode?.edges.nodes.some((other) => other.uuid === uuid)) };
  }

  /** @param {Awaited<ReturnType<typeof load>>} fact */
  function draw(fact) {
    if (!fact) return element("p", {}, view.knownAt ? "The server did not know this fact at that time." : "This fact is no longer stored.");
    return [
      element("h2", {}, fact.fact),
      chips(
        fact.holds ? chip("True at this time", "holds") : chip("Not true at this time"),
        chip(spanText(fact)),
        fact.pinned && chip("pinned"),
        fact.confidence < 1 && chip(`confidence ${fact.confidence}`),
      ),
      chips(entityChip(fact.source), element("small", {}, relationText(fact.name)), entityChip(fact.target)),
      fact.supersededBy && chips(element("small", {}, "Replaced by"), factChip(fact.supersededBy)),
      factActions(fact),
      section("Attributes", attributeList(fact.attributes)),
      sources.element,
      charts.element,
      timeline.element,
      revisions.element,
    ];
  }

  return recordPage({ load, partsOf: (fact) => (fact ? [sources, timeline, revisions, ...(fact.value ? [charts] : [])] : []), draw });
}
