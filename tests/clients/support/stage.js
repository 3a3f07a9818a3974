/** Ways to look at the explorer's graph, which is a canvas and has no elements to find. */

/** Waits until the canvas draws, among the elements that the Cytoscape selector finds, one that reads so, or none. */
export const drawn = (page, selector, text, present = true) =>
  page.waitForFunction(([selector, text, present]) => {
    const label = (item) => (item.isNode() ? item.data("name") : `${item.source().data("name")} > ${item.target().data("name")}`);
    return document.getElementById("canvas")._cyreg?.cy.$(selector).filter(":visible").map(label).includes(text) === present;
  }, [selector, text, present]);

export const holds = (page, text) => drawn(page, "edge", text).then(() => drawn(page, "edge.idle", text, false));

/** The data of each node, with the height in pixels of its label, if it shows one. */
export const nodes = (page) =>
  page.evaluate(() => {
    const { cy } = document.getElementById("canvas")._cyreg;
    return cy.nodes().map((node) => ({ ...node.data(), labelPixels: node.style("label") ? node.numericStyle("font-size") * cy.zoom() : null }));
  });

/** The page must have been opened with reduced motion, or the node may still be moving. */
export async function clickNode(page, name) {
  const position = await page.evaluate((name) => document.getElementById("canvas")._cyreg.cy.$(`[name = "${name}"]`).renderedPosition(), name);
  await page.locator("#canvas").click({ position });
}
