/** How the graph looks. A node's `scale` enlarges its label as the graph is zoomed out, and `crowded` takes the label away. */
import { element } from "../dom.js";

export const FONT_SIZE = 14;
const VALUE_FONT_SIZE = 12;
const WIDEST_LABEL = 170;
const ruler = /** @type {CanvasRenderingContext2D} */ (element("canvas").getContext("2d"));

/** The width of a node's label, before it is scaled. @param {{name: string, isValue?: boolean}} node */
export function labelWidth({ name, isValue }) {
  ruler.font = `${isValue ? `${VALUE_FONT_SIZE}px` : `600 ${FONT_SIZE}px`} ${getComputedStyle(document.documentElement).fontFamily}`;
  return Math.min(Math.max(ruler.measureText(name).width, 12), WIDEST_LABEL);
}

export function styles() {
  const theme = getComputedStyle(document.documentElement);
  const [page, card, ink, soft, edge, ghost, known, light] = ["page", "card", "ink", "soft", "edge", "ghost", "known", "lit"].map((name) =>
    theme.getPropertyValue(`--${name}`).trim(),
  );
  const scaled = (/** @type {number} */ size) => (/** @type {cytoscape.Singular} */ drawn) => size * drawn.data("scale");
  const text = {
    "font-family": theme.fontFamily,
    "text-outline-color": page,
    "text-outline-width": scaled(2.5),
    "text-wrap": "ellipsis",
    "text-max-width": scaled(WIDEST_LABEL),
  };
  // biome-ignore format: A rule reads best on few lines.
  const rules = {
    node: {
      ...text, label: "data(label)", color: ink, "font-size": scaled(FONT_SIZE), "font-weight": 600, "text-valign": "bottom",
      "text-margin-y": 5, "border-width": 3, "border-color": page,
    },
    "node[!isValue]": { width: "data(size)", height: "data(size)", "background-color": "data(colour)", "z-index": 1 },
    "node[?hasMore]": { "text-wrap": "wrap", "text-max-width": scaled(2 * WIDEST_LABEL), "z-index": 2 },
    "node[?isMinor]": { "font-weight": 400 },
    edge: {
      ...text, label: "data(name)", color: soft, "font-size": scaled(11), "text-rotation": "autorotate", width: scaled(1.6),
      "curve-style": "bezier", "control-point-step-size": 34, "line-color": edge, "target-arrow-shape": "triangle",
      "target-arrow-color": edge, "arrow-scale": 0.9,
    },
    "node[?isValue]": {
      // Cytoscape's own `width: label` leaves a new node invisible.
      width: (/** @type {cytoscape.Singular} */ node) => node.data("labelWidth") * node.data("scale"), height: scaled(12),
      shape: "round-rectangle", padding: 6, "font-size": scaled(VALUE_FONT_SIZE), "font-weight": 400, "text-valign": "center",
      "text-margin-y": 0, "text-outline-width": 0, "background-color": card, "border-width": 1, "border-color": edge,
    },
    ".crowded": { label: "" },
    "node[?isValue].crowded": { width: 16, height: 6 },
    "node.idle": { "background-opacity": 0.35, color: soft, "font-weight": 400, "text-opacity": 0.8 },
    "edge.idle": { label: "", width: scaled(1.2), "line-style": "dashed", "line-color": ghost, "target-arrow-color": ghost },
    "node.lit": { "underlay-color": light, "underlay-opacity": 0.45, "underlay-padding": 8, "underlay-shape": "ellipse" },
    "node[?isValue].lit": { "underlay-padding": 5, "underlay-shape": "round-rectangle" },
    "edge.lit": { label: "data(name)", color: ink, width: scaled(3.5), "line-color": light, "target-arrow-color": light, "z-index": 2 },
    "node.chosen": { "background-opacity": 1, color: ink, "outline-width": 3, "outline-color": known },
    "edge.chosen": { label: "data(name)", color: ink, width: scaled(3.5), "line-color": known, "target-arrow-color": known, "z-index": 3 },
  };
  return /** @type {cytoscape.StylesheetJson} */ (Object.entries(rules).map(([selector, style]) => ({ selector, style })));
}
