import { counted, element, fill, percent } from "../dom.js";
import { factRows, section } from "../parts.js";
import { redraw } from "../redraw.js";
import { scope, showEntity, view } from "../state.js";
import { reaching, scene } from "./scene.js";
import { summary } from "./summary.js";

/** What Details shows while nothing is chosen. The stage keeps it current. */
export const overview = element("div");

function hubRows() {
  const hubs = summary.hubs.flatMap((uuid) => {
    const [entity, count] = [scene.entities.get(uuid), scene.factCounts.get(uuid)];
    return entity && count ? [{ ...entity, count }] : [];
  });
  hubs.sort((a, b) => b.count - a.count);
  return hubs.map(({ uuid, name, count }) =>
    element(
      "button",
      { className: "hub", key: uuid, onclick: () => showEntity(uuid, reaching(uuid)) },
      element("span", {}, name),
      element("small", {}, counted(count, "fact")),
      element("i", { style: { width: percent(count / hubs[0].count) } }),
    ),
  );
}

export function drawOverview() {
  if (!scope.isReady) return fill(overview);
  redraw(overview, () => {
    if (!summary.totals) return element("p", { className: "hint" }, "Entities and facts show here once there are some.");
    const { entityCount, entityEdgeCount, episodeCount } = summary.totals;
    const totals = [counted(entityCount, "entity", "entities"), counted(entityEdgeCount, "fact"), counted(episodeCount, "note")];
    const facts = [...scene.facts.values()].sort((a, b) => a.fact.localeCompare(b.fact));
    const holds = (/** @type {{uuid: string}} */ { uuid }) => scene.holding.has(uuid);
    const others = facts.filter((fact) => !holds(fact));
    const showsHubs = summary.isLarge && !view.alone;
    const advice = showsHubs
      ? "That is too many to draw, so the graph has only the best-connected entities, with a few facts each. Choose one, or search."
      : "Choose a node or a fact to see its history.";
    return [
      element("h2", {}, view.group || "Default group"),
      element("p", { className: "hint" }, `${totals.join(" · ")}. ${advice}`),
      showsHubs && section("Best connected", hubRows()),
      section(scene.whole ? "True at this time" : "Drawn, and true at this time", factRows(facts.filter(holds))),
      section(
        scene.whole ? "Not true at this time" : "Drawn, and not true at this time",
        factRows(others, () => false),
      ),
    ];
  });
}
