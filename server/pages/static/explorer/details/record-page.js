import { element, errorBox } from "../dom.js";
import { redraw } from "../redraw.js";
import { coalesced } from "../state.js";

/**
 * @typedef {{element: HTMLElement, refresh: () => Promise<unknown>}} Part
 */

/**
 * One record with its lists. If it cannot be read again, what is shown stays, under the reason.
 * @template T
 * @param {object} options
 * @param {() => Promise<T>} options.load
 * @param {(record: T) => Part[]} options.partsOf Those that load their own data, once the record has.
 * @param {(record: T) => import("../dom.js").Children} options.draw
 * @returns {Part}
 */
export function recordPage({ load, partsOf, draw }) {
  const page = element("div", {}, element("p", { className: "hint" }, "Loading…"));
  /** @type {{record: T} | null} */
  let shown = null;

  const refresh = coalesced(async () => {
    /** @type {HTMLElement | null} */
    let problem = null;
    page.ariaBusy = "true";
    try {
      const record = await load();
      await Promise.all(partsOf(record).map((part) => part.refresh()));
      shown = { record };
    } catch (error) {
      problem = errorBox(error, refresh);
    }
    redraw(page, () => [problem, shown && draw(shown.record)]);
    page.ariaBusy = "false";
  });

  return { element: page, refresh };
}
