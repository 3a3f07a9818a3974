import { byId, element } from "../dom.js";
import { redraw } from "../redraw.js";

let shown = "";

/**
 * The card in the middle of the stage. With no title, it goes.
 * @param {string} [title] @param {string} [text] @param {string | false} [action] @param {() => unknown} [onclick]
 */
export function notice(title, text, action, onclick) {
  // A screen reader would read out the same words at each retry.
  const words = JSON.stringify([title, text, action]);
  if (words === shown) return;
  shown = words;
  redraw(byId("notice"), () => [
    title && element("h2", {}, title),
    text && element("p", {}, text),
    action && element("button", { className: "primary", onclick }, action),
  ]);
}
