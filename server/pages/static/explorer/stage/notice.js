/** The card on the stage. Word about the key or the server hides word about the graph. */
import { byId, element } from "../dom.js";
import { redraw } from "../redraw.js";

/**
 * @typedef {object} Notice
 * @property {string} title
 * @property {string} [text]
 * @property {{label: string, run: () => unknown} | false} [action]
 * @property {boolean} [isBanner] It keeps to the edge, and leaves the graph in sight.
 */

/** @type {Record<"session" | "stage", Notice | null>} */
const notices = { session: null, stage: null };
const card = byId("notice");
let shown = "";

/** @param {keyof typeof notices} about @param {Notice | null} notice */
export function setNotice(about, notice) {
  notices[about] = notice;
  const first = notices.session ?? notices.stage;
  // A screen reader would read out the same words at each retry.
  if (JSON.stringify(first) === shown) return;
  shown = JSON.stringify(first);
  const { title, text, action, isBanner = false } = first ?? {};
  card.classList.toggle("banner", isBanner);
  redraw(card, () => [
    title && element("h2", {}, title),
    text && element("p", {}, text),
    action && element("button", { className: "primary", onclick: () => action.run() }, action.label),
  ]);
}
