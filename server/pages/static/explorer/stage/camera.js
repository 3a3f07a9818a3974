/** Where the nodes go, how far the graph is zoomed, and which labels have room at that zoom. */
import { FONT_SIZE } from "./styles.js";

const SMALLEST_LABEL_PIXELS = 11.5;
/** Below this zoom there is no room for the names of relations. */
const EDGE_LABEL_ZOOM = 0.6;
const still = matchMedia("(prefers-reduced-motion: reduce)");

/** @param {cytoscape.Core} cy */
export function fit(cy) {
  if (cy.nodes().empty()) return;
  const positions = cy.nodes().map((node) => node.position());
  const [xs, ys] = [positions.map(({ x }) => x), positions.map(({ y }) => y)];
  const [left, right, top, bottom] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
  // The margins are in pixels, for the labels and for what lies over the stage's corners.
  const [width, height] = [cy.width() - Math.min(cy.width() * 0.32, 190), cy.height() - Math.min(cy.height() * 0.36, 140)];
  const zoom = Math.max(Math.min(width / (right - left || 1), height / (bottom - top || 1), 1.3), cy.minZoom());
  cy.viewport({ zoom, pan: { x: (cy.width() - (left + right) * zoom) / 2, y: (cy.height() - (top + bottom) * zoom) / 2 - 6 } });
  placeLabels(cy);
}

/** As on a map, labels keep a size that can be read, and the less important give way. @param {cytoscape.Core} cy */
export function placeLabels(cy) {
  const scale = Math.max(SMALLEST_LABEL_PIXELS / (FONT_SIZE * cy.zoom()), 1);
  const chosen = cy.$(".chosen").union(cy.$("edge.chosen").connectedNodes());
  const rank = (/** @type {cytoscape.NodeSingular} */ node) =>
    Number(chosen.has(node)) * 1e9 + Number(node.hasClass("lit")) * 1e8 + node.data("factCount") - Number(node.hasClass("idle")) / 2;
  /** @type {{x: number, y: number, width: number, height: number}[]} */
  const taken = [];
  cy.batch(() => {
    cy.elements().data("scale", scale);
    cy.edges().toggleClass("crowded", cy.zoom() < EDGE_LABEL_ZOOM);
    for (const node of cy
      .nodes()
      .toArray()
      .sort((a, b) => rank(b) - rank(a))) {
      const { isValue, hasMore, size, labelWidth } = node.data();
      const height = FONT_SIZE * scale * (hasMore ? 2.2 : 1.2);
      const box = {
        x: node.position("x"),
        y: node.position("y") + (isValue ? 0 : (size + height) / 2 + 5),
        width: (labelWidth + 8) * scale,
        height,
      };
      const isCrowded = taken.some(
        ({ x, y, width, height }) => Math.abs(x - box.x) * 2 < width + box.width && Math.abs(y - box.y) * 2 < height + box.height,
      );
      node.toggleClass("crowded", isCrowded);
      if (!isCrowded) taken.push(box);
    }
  });
}

/** @type {cytoscape.Layouts | undefined} */
let moving;

/**
 * Nodes that are on the stage already move little, so that the eye can follow them.
 * @param {cytoscape.Core} cy @param {cytoscape.NodeCollection} placed @param {(isFresh: boolean) => void} done
 */
export function arrange(cy, placed, done) {
  moving?.stop();
  const isFresh = placed.length * 2 < cy.nodes().length;
  for (const [index, node] of cy.nodes().not(placed).nodes().toArray().entries()) {
    const { x, y } = node.neighborhood().intersection(placed).nodes()[0]?.position() ?? { x: 0, y: 0 };
    node.position({ x: x + 90 * Math.cos(index + 1), y: y + 90 * Math.sin(index + 1) });
  }
  cy.elements().data("scale", 1).removeClass("crowded");
  // biome-ignore format: The options read best on few lines.
  const options = {
    name: "fcose", quality: "proof", randomize: isFresh, animate: !isFresh && !still.matches, animationDuration: 350, fit: false,
    nodeDimensionsIncludeLabels: true, idealEdgeLength: 115, nodeRepulsion: 30_000,
    stop() {
      if (isFresh) spread(cy);
      done(isFresh);
    },
  };
  moving = cy.layout(options).run();
}

/** A layout comes out in any shape. This turns and stretches it towards that of the stage. @param {cytoscape.Core} cy */
function spread(cy) {
  const { w, h } = cy.nodes().boundingBox({ includeLabels: false });
  const wanted = cy.width() / cy.height() || 1;
  const isTurned = w > h !== wanted > 1;
  const stretch = Math.min(Math.max(wanted / (isTurned ? h / w : w / h), 1), 1.5);
  cy.nodes().positions((node) => {
    const { x, y } = node.position();
    return isTurned ? { x: y * stretch, y: x } : { x: x * stretch, y };
  });
}
