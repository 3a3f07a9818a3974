/** The labelled fields of Mend's dialogs. */
import { element } from "../dom.js";

const DATE_PATTERN = String.raw`\s*\d{4}(-\d\d(-\d\d(T\d\d:\d\d.*)?)?)?\s*`;

let fieldCount = 0;

/** @param {string} label @param {HTMLElement} control */
export function labelled(label, control) {
  control.id ||= `field-${++fieldCount}`;
  return element("div", { className: "field" }, element("label", { htmlFor: control.id }, label), control);
}

export const sideBySide = (/** @type {HTMLElement[]} */ ...fields) => element("div", { className: "side-by-side" }, fields);

export const hint = (/** @type {string} */ text) => element("p", { className: "hint" }, text);

/** @param {HTMLInputElement} input @param {import("../dom.js").Children} label */
export const option = (input, label) => element("label", { className: "option" }, input, element("span", {}, label));

export const checkbox = (checked = false) => element("input", { type: "checkbox", checked });

/** Its `defaultValue` is what it began with. @param {Partial<Omit<HTMLInputElement, "style" | "attributes">>} [more] */
export const textInput = (defaultValue = "", more = {}) => element("input", { defaultValue, autocomplete: "off", ...more });

export const isEdited = (/** @type {HTMLInputElement | HTMLTextAreaElement} */ field) => field.value.trim() !== field.defaultValue.trim();

export const textOrNull = (/** @type {HTMLInputElement | HTMLTextAreaElement} */ field) => field.value.trim() || null;

/** A date picker could not say "2021", which the server keeps as a year. */
export const dateInput = (defaultValue = "", placeholder = "2024 or 2024-03") =>
  textInput(defaultValue, { placeholder, pattern: DATE_PATTERN, title: "A year, month or day, such as 2024, 2024-03 or 2024-03-15" });

export function reasonField() {
  const input = textInput("", { placeholder: "Why it changed" });
  return { element: labelled("Reason (optional)", input), value: () => textOrNull(input) };
}
