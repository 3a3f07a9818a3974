/** A small chart for each of an entity's numbers that has changed. */
import { request } from "../api.js";
import { counted, element, errorBox } from "../dom.js";
import { relationText } from "../parts.js";
import { FACT } from "../records.js";
import { redraw } from "../redraw.js";
import { allTime, NEWEST_FIRST } from "./lists.js";
import { stepChart } from "./step-chart.js";

/** @typedef {import("./step-chart.js").Reading} Reading */

const MOST_READINGS = 500;

const VALUES = `
  query Numbers($uuid: ID!, $filter: EntityEdgeFilter, $time: TimeFilter) {
    entityNode(uuid: $uuid) {
      edges(direction: OUT, filter: $filter, time: $time, ${NEWEST_FIRST}, first: ${MOST_READINGS}) {
        pageInfo { hasNextPage } nodes { ...Fact value { number unit text } }
      }
    }
  } ${FACT}`;

/** Any number passes this test, and no other value does. */
const IS_NUMBER = { values: [{ operator: "GTE", value: -Number.MAX_VALUE }] };

/** @param {() => {uuid: string, filter?: object}} which @returns {import("./record-page.js").Part} */
export function numberCharts(which) {
  const box = element("div");

  async function load() {
    const { uuid, filter } = which();
    /** @type {{entityNode: {edges: {pageInfo: {hasNextPage: boolean}, nodes: Reading[]}} | null}} */
    const { entityNode } = await request(VALUES, { uuid, filter: { ...filter, ...IS_NUMBER }, time: allTime() });
    const charts = changingSeries(entityNode?.edges.nodes ?? []).map(figure);
    const part = `Drawn from the latest ${counted(MOST_READINGS, "number")}. The list below has them all.`;
    const hint = entityNode?.edges.pageInfo.hasNextPage && element("p", { className: "hint" }, part);
    return charts.length > 0 && [element("h3", {}, "Over time"), charts, hint];
  }

  async function refresh() {
    const content = await load().catch((error) => errorBox(error, refresh));
    redraw(box, () => content);
  }

  return { element: box, refresh };
}

/** Gives each series oldest first. Units are never converted, so each has a series of its own. @param {Reading[]} newestFirst */
function changingSeries(newestFirst) {
  const held = newestFirst.filter(({ retracted, validAt, invalidAt }) => !retracted && (!validAt || validAt !== invalidAt)).reverse();
  const series = Map.groupBy(held, ({ name, value }) => JSON.stringify([name, value.unit]).toLowerCase());
  const isChanging = (/** @type {Reading[]} */ readings) => readings[0].validAt !== readings.at(-1)?.validAt;
  return [...series.values()].filter(isChanging).sort((a, b) => a[0].name.localeCompare(b[0].name));
}

/** @param {Reading[]} readings */
function figure(readings) {
  const [{ name, value }] = readings;
  const title = relationText(name) + (value.unit ? ` (${value.unit})` : "");
  return element("figure", { className: "chart" }, element("figcaption", {}, title), stepChart(title, readings));
}
