/** @typedef {Node | string | false | null | undefined | 0} Child */
/** @typedef {Child | readonly Children[]} Children */

/**
 * The element with this id, checked to be of a type if one is given: `byId("key", HTMLInputElement)`.
 * @template {HTMLElement} [T=HTMLElement] @param {string} id @param {new () => T} [type] @returns {T}
 */
export function byId(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof (type ?? HTMLElement))) throw new TypeError(`The page has no such element as #${id}.`);
  return /** @type {T} */ (found);
}

/**
 * Children that are strings become text nodes, so nothing that a user wrote is ever read as markup.
 * `key` names the element for `redraw`, and `attributes` are for what has no property.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<Omit<HTMLElementTagNameMap[Tag], "style" | "attributes">>
 *   & {style?: Partial<CSSStyleDeclaration>, key?: string, attributes?: Record<string, string>}} [properties]
 * @param {Children[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, { style, key, attributes = {}, ...properties } = {}, ...children) {
  const made = document.createElement(tag);
  // The children come first, since a select's value needs its options.
  fill(made, ...children);
  Object.assign(made, properties);
  Object.assign(made.style, style);
  if (key) made.dataset.key = key;
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

/** @param {Children} children @returns {(Node | string)[]} */
const flattened = (children) => (Array.isArray(children) ? children.flatMap(flattened) : children ? [/** @type {Node} */ (children)] : []);

/** Skips what is false, null or empty, so that a child can be conditional. @param {Element} parent @param {Children[]} children */
export const fill = (parent, ...children) => parent.replaceChildren(...flattened(children));

export const percent = (/** @type {number} */ share) => `${Math.min(Math.max(share, 0), 1) * 100}%`;

/** @param {number} count @param {string} one */
export const counted = (count, one, many = `${one}s`) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

/** Takes whatever was thrown. With `retry`, it has a button to try again. @param {unknown} error @param {() => unknown} [retry] */
export function errorBox(error, retry) {
  const button = retry && element("button", { type: "button", onclick: () => retry() }, "Try again");
  return element("p", { className: "error", role: "alert" }, String(Object(error).message ?? error), button);
}
