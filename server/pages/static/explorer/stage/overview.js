import { counted, element } from "../dom.js";
import { factRows, section } from "../parts.js";
import { redraw } from "../redraw.js";
import { scene } from "./scene.js";

/** What Details shows while nothing is chosen. It keeps itself current. */
export const overview = element("div");

export function drawOverview() {
  redraw(overview, () => {
    if (!scene.group) return element("p", { className: "hint" }, "Entities and facts show here once there are some.");
    const { groupId, entityCount, entityEdgeCount, episodeCount } = scene.group;
    const holding = [...scene.facts.values()].filter(({ uuid }) => scene.holding.has(uuid)).sort((a, b) => a.fact.localeCompare(b.fact));
    const totals = [counted(entityCount, "entity", "entities"), counted(entityEdgeCount, "fact"), counted(episodeCount, "episode")];
    return [
      element("h2", {}, groupId || "Default group"),
      element("p", { className: "hint" }, `${totals.join(" · ")}. Choose a node or a fact to see its history.`),
      section("True at this time", factRows(holding)),
    ];
  });
}
