/** Draws the scene with Cytoscape. */
import { byId, element, fill } from "../dom.js";
import { relationText } from "../parts.js";
import { show, showEntity, showFact, view, whenCleared } from "../state.js";
import { arrange, fit, placeLabels } from "./camera.js";
import { factOfValue, reaching, scene } from "./scene.js";
import { labelWidth, styles } from "./styles.js";
import { summary } from "./summary.js";

const LABEL_COLOURS = ["#3b82c4", "#2a9d7c", "#d9695f", "#9368cf", "#c9a227", "#d168a4", "#3aa6b9", "#7f9c3c"];
const UNLABELLED = "#8c93a3";
const OPENED = "#7673e0";
const LONGEST_NAME = 24;

const canvas = byId("canvas");
const cy = cytoscape({ container: canvas, style: styles(), minZoom: 0.05, maxZoom: 2, autounselectify: true });
/** @type {Set<string>} */
let lit = new Set();
/** Once the user has moved the camera, a live update leaves it where it is. */
let isSteered = false;

/** @param {string | undefined} label */
function colourOf(label) {
  const place = (summary.totals?.labels ?? [])
    .map(({ name }) => name)
    .sort()
    .indexOf(label ?? "");
  return place < 0 ? UNLABELLED : LABEL_COLOURS[place % LABEL_COLOURS.length];
}

/** @param {import("../records.js").Entity} entity @param {number} drawn How many of its facts are on the stage. */
function entityData({ uuid, name, labels }, drawn) {
  const factCount = Math.max(scene.factCounts.get(uuid) ?? 0, drawn);
  const hasMore = factCount > drawn;
  // Cytoscape shortens only a label of one line.
  const short = [...name].length > LONGEST_NAME ? `${[...name].slice(0, LONGEST_NAME - 1).join("")}…` : name;
  const label = hasMore ? `${short}\n+${(factCount - drawn).toLocaleString("en")} more` : name;
  const isMinor = !scene.whole && !scene.factCounts.has(uuid);
  const colour = labels.length || isMinor || scene.whole ? colourOf(labels[0]) : OPENED;
  const size = Math.min(16 + 7 * Math.sqrt(factCount), 46 + Math.sqrt(factCount), 70);
  return { id: uuid, name, label, hasMore, factCount, size, colour, isMinor, labelWidth: labelWidth({ name }) };
}

/** @returns {Map<string, {id: string, source?: string, target?: string}>} */
function wantedElements() {
  const degrees = new Map();
  const edges = [...scene.facts.values()].map(({ uuid, name, source, target }) => {
    for (const end of new Set([source.uuid, target.uuid])) degrees.set(end, (degrees.get(end) ?? 0) + 1);
    return { id: uuid, name: relationText(name), source: source.uuid, target: target.uuid };
  });
  const nodes = [...scene.entities.values()].map((entity) => entityData(entity, degrees.get(entity.uuid) ?? 0));
  const values = [...scene.values.values()].map((value) => ({
    id: value.uuid,
    name: value.name,
    label: value.name,
    isValue: true,
    factCount: 0,
    labelWidth: labelWidth(value),
  }));
  return new Map([...nodes, ...values, ...edges].map((data) => [data.id, data]));
}

export function drawGraph() {
  const wanted = wantedElements();
  // A merge moves a fact's ends, which a drawn edge cannot follow.
  const isCurrent = (/** @type {cytoscape.SingularElementArgument} */ drawn) => {
    const data = wanted.get(drawn.id());
    return data && data.source === drawn.data("source") && data.target === drawn.data("target");
  };
  const removed = cy
    .elements()
    .filter((drawn) => !isCurrent(drawn))
    .remove();
  const placed = cy.nodes();
  cy.batch(() => {
    for (const data of wanted.values()) {
      if (cy.hasElementWithId(data.id)) cy.getElementById(data.id).data(data);
      else cy.add({ data: { ...data, scale: 1 } });
    }
    for (const edge of cy.edges()) edge.toggleClass("idle", !scene.holding.has(edge.id()));
    for (const node of cy.nodes())
      node.toggleClass("idle", !node.data("hasMore") && node.degree() > 0 && node.connectedEdges().not(".idle").empty());
  });
  markGraph();
  drawLegend();
  if (cy.nodes().length > placed.length) arrange(cy, placed, reframe);
  else if (removed.nodes().length > placed.length) reframe(true);
}

function reframe(isFresh = false) {
  if (isFresh) isSteered = false;
  if (isSteered) placeLabels(cy);
  else fit(cy);
}

function drawLegend() {
  const labels = new Set([...scene.entities.values()].map((entity) => entity.labels[0]).filter(Boolean));
  const entry = (/** @type {string} */ className, /** @type {string} */ text, color = "") =>
    element("li", {}, element("span", { className, style: { color } }), text);
  fill(
    byId("legend"),
    [...labels]
      .sort()
      .slice(0, LABEL_COLOURS.length)
      .map((label) => entry("dot", label, colourOf(label))),
    labels.size > LABEL_COLOURS.length && element("li", {}, `and ${labels.size - LABEL_COLOURS.length} more`),
    scene.values.size > 0 && entry("box", "value"),
    scene.facts.size > scene.holding.size && entry("dashes", "not true at this time"),
  );
}

export function markGraph() {
  cy.batch(() => {
    for (const drawn of cy.elements())
      drawn.toggleClass("lit", lit.has(drawn.id())).toggleClass("chosen", [view.entity, view.fact].includes(drawn.id()));
  });
  placeLabels(cy);
}

/** Lights these nodes and facts, and no others. @param {Iterable<string>} uuids */
export function lightUp(uuids) {
  lit = new Set(uuids);
  markGraph();
}

cy.on("tap", ({ target }) => {
  if (target === cy) show({ entity: null, fact: null });
  else if (target.data("isValue")) showFact(factOfValue(target.id()).uuid);
  else if (target.isNode()) showEntity(target.id(), reaching(target.id()));
  else showFact(target.id());
});
cy.on("mouseover mouseout", "*", ({ type, target }) => {
  canvas.style.cursor = type === "mouseover" ? "pointer" : "";
  canvas.title = type === "mouseover" ? (scene.facts.get(target.id())?.fact ?? target.data("name")) : "";
});
/** @type {ReturnType<typeof setTimeout> | undefined} */
let settling;
cy.on("scrollzoom pinchzoom dragpan dragfree", () => {
  isSteered = true;
  clearTimeout(settling);
  settling = setTimeout(placeLabels, 80, cy);
});
cy.on("resize", () => reframe());
byId("fit").onclick = () => reframe(true);
matchMedia("(prefers-color-scheme: dark)").onchange = () => cy.style(styles());
whenCleared(() => {
  lit.clear();
  canvas.title = "";
});
