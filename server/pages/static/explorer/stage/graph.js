// @ts-nocheck
import { byId, element, fill } from "../dom.js";
import { relationText } from "../parts.js";
import { show, showEntity, showFact, view } from "../state.js";
import { factOfValue, reaching, scene } from "./scene.js";

const LABEL_COLOURS = ["#3b82c4", "#2a9d7c", "#d9695f", "#9368cf", "#c9a227", "#d168a4", "#3aa6b9", "#7f9c3c"];
const UNLABELLED = "#8c93a3";
const PADDING = 48;
const WIDEST_LABEL = 170;
const dark = matchMedia("(prefers-color-scheme: dark)");
const still = matchMedia("(prefers-reduced-motion: reduce)");

const cy = cytoscape({ container: byId("canvas"), style: styles(), minZoom: 0.15, maxZoom: 1.6, autounselectify: true });
let lit = new Set();

function styles() {
  const theme = getComputedStyle(document.documentElement);
  const [page, card, ink, soft, edge, ghost, known, light] = ["page", "card", "ink", "soft", "edge", "ghost", "known", "lit"].map((name) =>
    theme.getPropertyValue(`--${name}`).trim(),
  );
  const text = { "font-family": theme.fontFamily, "text-outline-color": page, "text-wrap": "ellipsis", "text-max-width": WIDEST_LABEL };
  // Cytoscape's own `width: label` leaves a new node invisible.
  const ruler = Object.assign(element("canvas").getContext("2d"), { font: `12px ${theme.fontFamily}` });
  const labelWidth = (node) => Math.min(Math.max(ruler.measureText(node.data("name")).width, 12), WIDEST_LABEL);
  const rules = {
    node: {
      ...text,
      label: "data(name)",
      color: ink,
      "font-size": 14,
      "font-weight": 600,
      "text-valign": "bottom",
      "text-margin-y": 5,
      "text-outline-width": 3,
      "border-width": 3,
      "border-color": page,
      "transition-property": "opacity",
      "transition-duration": "0.2s",
    },
    "node[!isValue]": { width: "data(size)", height: "data(size)", "background-color": "data(colour)" },
    edge: {
      ...text,
      label: "data(name)",
      color: soft,
      "font-size": 11,
      "text-rotation": "autorotate",
      "text-outline-width": 3,
      "min-zoomed-font-size": 6,
      width: 1.8,
      "curve-style": "bezier",
      "control-point-step-size": 34,
      "line-color": edge,
      "target-arrow-shape": "triangle",
      "target-arrow-color": edge,
      "arrow-scale": 0.9,
    },
    "node[?isValue]": {
      shape: "round-rectangle",
      width: labelWidth,
      height: 12,
      padding: 6,
      "font-size": 12,
      "font-weight": 400,
      "text-valign": "center",
      "text-margin-y": 0,
      "text-outline-width": 0,
      "background-color": card,
      "border-width": 1,
      "border-color": edge,
    },
    "node.idle": { opacity: 0.35 },
    "edge.idle": { label: "", width: 1.2, "line-style": "dashed", "line-color": ghost, "target-arrow-color": ghost },
    "node.lit": { opacity: 1, "underlay-color": light, "underlay-opacity": 0.45, "underlay-padding": 8, "underlay-shape": "ellipse" },
    "node[?isValue].lit": { "underlay-padding": 5, "underlay-shape": "round-rectangle" },
    "edge.lit": { label: "data(name)", color: ink, width: 3.5, "line-color": light, "target-arrow-color": light, "z-index": 2 },
    "node.chosen": { opacity: 1, "outline-width": 3, "outline-color": known },
    "edge.chosen": { label: "data(name)", color: ink, width: 3.5, "line-color": known, "target-arrow-color": known, "z-index": 3 },
  };
  return Object.entries(rules).map(([selector, style]) => ({ selector, style }));
}

function colourOf(label) {
  const place = scene.group.labels
    .map(({ name }) => name)
    .sort()
    .indexOf(label);
  return place < 0 ? UNLABELLED : LABEL_COLOURS[place % LABEL_COLOURS.length];
}

function wantedElements() {
  const degrees = new Map();
  const edges = [...scene.facts.values()].map(({ uuid, name, source, target }) => {
    for (const end of [source, target]) degrees.set(end.uuid, (degrees.get(end.uuid) ?? 0) + 1);
    return { id: uuid, name: relationText(name), source: source.uuid, target: target.uuid };
  });
  const nodes = [...scene.entities.values()].map(({ uuid, name, labels }) => {
    return { id: uuid, name, colour: colourOf(labels[0]), size: Math.min(16 + 7 * Math.sqrt(degrees.get(uuid) ?? 0), 46) };
  });
  const values = [...scene.values.values()].map(({ uuid, name }) => ({ id: uuid, name, isValue: true }));
  return new Map([...nodes, ...values, ...edges].map((data) => [data.id, data]));
}

export function drawGraph() {
  const wanted = wantedElements();
  // A merge moves a fact's ends, which a drawn edge cannot follow.
  const isStale = (drawn) => !wanted.has(drawn.id()) || ["source", "target"].some((end) => wanted.get(drawn.id())[end] !== drawn.data(end));
  cy.elements().filter(isStale).remove();
  const placed = cy.nodes();
  for (const data of wanted.values()) {
    if (cy.hasElementWithId(data.id)) cy.getElementById(data.id).data(data);
    else cy.add({ data });
  }
  cy.edges().forEach((edge) => void edge.toggleClass("idle", !scene.holding.has(edge.id())));
  cy.nodes().forEach((node) => void node.toggleClass("idle", node.degree() > 0 && node.connectedEdges().not(".idle").empty()));
  markGraph();
  drawLegend();
  if (cy.nodes().length > placed.length) arrange(placed);
}

/** Nodes that are on the stage already move little, so that the eye can follow them. */
function arrange(placed) {
  const fresh = placed.length * 2 < cy.nodes().length;
  cy.nodes()
    .not(placed)
    .forEach((node, index) => {
      const { x, y } = node.neighborhood().intersection(placed).position() ?? { x: 0, y: 0 };
      node.position({ x: x + 90 * Math.cos(index + 1), y: y + 90 * Math.sin(index + 1) });
    });
  cy.layout({
    name: "fcose",
    quality: "proof",
    randomize: fresh,
    animate: !fresh && !still.matches,
    animationDuration: 350,
    nodeDimensionsIncludeLabels: true,
    idealEdgeLength: 115,
    nodeRepulsion: 30_000,
    padding: PADDING,
  }).run();
}

function drawLegend() {
  const labels = new Set([...scene.entities.values()].map((entity) => entity.labels[0]).filter(Boolean));
  const dots = [...labels]
    .sort()
    .slice(0, LABEL_COLOURS.length)
    .map((label) => element("li", {}, element("span", { className: "dot", style: { color: colourOf(label) } }), label));
  const dashed = scene.facts.size > scene.holding.size;
  const box = scene.values.size > 0 && element("li", {}, element("span", { className: "box" }), "value");
  fill(byId("legend"), dots, box, dashed && element("li", {}, element("span", { className: "dashes" }), "not true at this time"));
}

export function markGraph() {
  cy.elements().forEach((drawn) => {
    drawn.toggleClass("lit", lit.has(drawn.id())).toggleClass("chosen", [view.entity, view.fact].includes(drawn.id()));
  });
}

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
cy.on("mouseover mouseout", "*", ({ type }) => (byId("canvas").style.cursor = type === "mouseover" ? "pointer" : ""));
byId("fit").onclick = () => cy.fit(PADDING);
dark.onchange = () => cy.style(styles());
