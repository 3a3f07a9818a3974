// @ts-nocheck
import { extent, spanText } from "./dates.js";
import { element, percent } from "./dom.js";
import { reaching, scene } from "./stage/scene.js";
import { showEntity, showFact, view } from "./state.js";

export const relationText = (name) =>
  name
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replaceAll("_", " ")
    .toLowerCase();

export const section = (title, items) => items.length > 0 && [element("h3", {}, title), items];

export const goToFact = (fact) => showFact(fact.uuid, scene.facts.has(fact.uuid) ? {} : reaching(fact.source.uuid));

export function entityChip({ uuid, name, isValue }) {
  if (isValue) return element("span", { className: "chip value" }, name);
  return element("button", { className: "chip", onclick: () => showEntity(uuid, reaching(uuid)) }, name);
}

/** Facts on one time scale, each with a bar for when it held and a tick for "true at". */
export function factRows(facts, holds = () => true) {
  const { from, to, share } = extent(facts, view.validAt);
  const tick = percent(share(Date.parse(view.validAt) || Date.now()));
  return facts.map((fact) => {
    const start = share(fact.validAt ? Date.parse(fact.validAt) : from);
    const end = share(fact.invalidAt ? Date.parse(fact.invalidAt) : to);
    const bar = !fact.retracted && element("b", { style: { left: percent(start), width: percent(end - start) } });
    return element(
      "button",
      { className: holds(fact) ? "fact" : "fact idle", ariaCurrent: String(fact.uuid === view.fact), onclick: () => goToFact(fact) },
      element("div", {}, element("span", {}, fact.fact), element("small", {}, spanText(fact))),
      element("span", { className: "span" }, bar, element("i", { style: { left: tick } })),
    );
  });
}

export function attributeList(attributes) {
  const shown = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  const rows = Object.entries(attributes).map(([key, value]) => [element("dt", {}, key), element("dd", {}, shown(value))]);
  return rows.length ? [element("dl", { className: "attributes" }, rows)] : [];
}
