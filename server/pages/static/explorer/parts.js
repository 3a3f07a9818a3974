/** The small pieces that several panels draw. */
import { extent, parseTime, spanText } from "./dates.js";
import { element, percent } from "./dom.js";
import { reaching, scene } from "./stage/scene.js";
import { showEntity, showFact, view } from "./state.js";

/**
 * @import { Children } from "./dom.js"
 * @import { Fact } from "./records.js"
 */

export const relationText = (/** @type {string} */ name) =>
  name
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replaceAll("_", " ")
    .toLowerCase();

/** @param {string} title @param {Children[]} items */
export const section = (title, items) => items.length > 0 && [element("h3", {}, title), items];

export const goToFact = (/** @type {{uuid: string, source: {uuid: string}}} */ fact) =>
  showFact(fact.uuid, scene.facts.has(fact.uuid) ? {} : reaching(fact.source.uuid));

export const chips = (/** @type {Children[]} */ ...items) => element("div", { className: "chips" }, items);

export const chip = (/** @type {string} */ text, className = "") => element("span", { className: `chip ${className}` }, text);

/** @param {{uuid: string, name: string, isValue?: boolean}} entity */
export function entityChip({ uuid, name, isValue }) {
  if (isValue) return chip(name, "value");
  return element("button", { type: "button", className: "chip", key: uuid, onclick: () => showEntity(uuid, reaching(uuid)) }, name);
}

export const factChip = (/** @type {Fact} */ fact) =>
  element("button", { type: "button", className: "chip", key: `chip ${fact.uuid}`, onclick: () => goToFact(fact) }, fact.fact);

/**
 * Facts on one time scale, each with a bar for when it held and a tick for "true at".
 * @template {Fact & {pinned?: boolean}} T @param {T[]} facts @param {(fact: T) => boolean} [holds]
 */
export function factRows(facts, holds = () => true) {
  const { from, to, share } = extent(facts, view.validAt);
  const tick = percent(share(view.validAt ? parseTime(view.validAt) : Date.now()));
  return facts.map((fact) => {
    const start = share(fact.validAt ? Date.parse(fact.validAt) : from);
    const end = share(fact.invalidAt ? Date.parse(fact.invalidAt) : to);
    const bar = !fact.retracted && element("b", { style: { left: percent(start), width: percent(end - start) } });
    const className = ["fact", !holds(fact) && "idle", fact.retracted && "retracted"].filter(Boolean).join(" ");
    // Colour alone would tell a screen reader nothing.
    const ariaDescription = holds(fact) ? null : "Not true at this time";
    const ariaCurrent = String(fact.uuid === view.fact);
    return element(
      "button",
      { type: "button", className, key: fact.uuid, ariaDescription, ariaCurrent, onclick: () => goToFact(fact) },
      element("div", {}, element("span", {}, fact.fact), element("small", {}, fact.pinned && "pinned · ", spanText(fact))),
      element("span", { className: "span" }, bar, element("i", { style: { left: tick } })),
    );
  });
}

export const valueText = (/** @type {unknown} */ value) => (typeof value === "string" ? value : JSON.stringify(value));

/** @param {Record<string, unknown>} attributes */
export function attributeList(attributes) {
  const rows = Object.entries(attributes).map(([key, value]) => [element("dt", {}, key), element("dd", {}, valueText(value))]);
  return rows.length ? [element("dl", { className: "attributes" }, rows)] : [];
}
