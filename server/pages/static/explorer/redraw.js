import { fill } from "./dom.js";

const CONTROLS = "a[href], button, input, select, textarea, summary, [tabindex]";

/**
 * Fills `parent` with what `build` gives, and keeps the focus, the caret, typed text, open <details> and the scroll.
 *
 *     redraw(panel, () => facts.map((fact) => element("button", { key: fact.uuid }, fact.fact)));
 *
 * A control is known again by its `key`, id or name, or else by its text. `build` may reuse elements, such as a form or a
 * paged list. To show another record, where nothing typed should carry over, use `fill`.
 * @param {HTMLElement} parent @param {() => import("./dom.js").Children} build
 */
export function redraw(parent, build) {
  const before = controlsOf(parent);
  const focused = document.activeElement;
  const scrolled = [parent, ...parent.querySelectorAll("*"), ...ancestorsOf(parent)]
    .map((box) => ({ box, top: box.scrollTop }))
    .filter(({ top }) => top > 0);

  fill(parent, build());

  const after = controlsOf(parent);
  for (const [key, old] of before) {
    const made = old.isConnected ? old : after.get(key);
    if (made && made !== old) carryOver(old, made);
    if (old !== focused) continue;
    made?.focus({ preventScroll: true });
    if (document.activeElement !== made) {
      // The control has gone, and a keyboard user would be sent back to the top of the page.
      if (!parent.hasAttribute("tabindex")) parent.tabIndex = -1;
      parent.focus({ preventScroll: true });
    }
  }
  for (const { box, top } of scrolled) if (box.scrollTop !== top) box.scrollTop = top;
}

/** @param {Element} child @returns {Element[]} */
const ancestorsOf = ({ parentElement }) => (parentElement ? [parentElement, ...ancestorsOf(parentElement)] : []);

/** @param {HTMLElement} parent */
function controlsOf(parent) {
  /** @type {Map<string, HTMLElement>} */
  const controls = new Map();
  for (const control of /** @type {NodeListOf<HTMLElement>} */ (parent.querySelectorAll(CONTROLS))) {
    let key = `${control.tagName} ${control.dataset.key || control.id || control.getAttribute("name") || control.textContent}`;
    while (controls.has(key)) key += "'";
    controls.set(key, control);
  }
  return controls;
}

/** @param {HTMLElement} old @param {HTMLElement} made */
function carryOver(old, made) {
  const isField = (/** @type {HTMLElement} */ field) => field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement;
  if (old.tagName === "SUMMARY") made.parentElement?.toggleAttribute("open", old.parentElement?.hasAttribute("open"));
  if (!edited.has(old)) return;
  edited.add(made);
  if (old instanceof HTMLSelectElement && made instanceof HTMLSelectElement) made.value = old.value;
  if (old instanceof HTMLInputElement && made instanceof HTMLInputElement) made.checked = old.checked;
  if (isField(old) && isField(made) && old.type !== "file") {
    made.value = old.value;
    if (old.selectionStart !== null) made.setSelectionRange(old.selectionStart, old.selectionEnd);
  }
}

/** Only what the user changed carries over, so that other fields show the newest data. @type {WeakSet<EventTarget>} */
const edited = new WeakSet();
addEventListener("input", ({ target }) => target && edited.add(target), { capture: true });
