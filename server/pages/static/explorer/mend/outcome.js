import { element, fill } from "../dom.js";

/** Says what the last change did. Details shows it above the record, and empties it when another is chosen. */
export const outcome = element("div", { className: "mended", role: "status" });

/** @param {string} text @param {{fact: string}[]} [moved] Other facts whose end moved as a result. */
export function report(text, moved = []) {
  const others = moved.length > 3 ? `${moved.length} other facts` : moved.map(({ fact }) => `“${fact}”`).join(", ");
  fill(outcome, element("p", {}, text, others && ` This moved the end of ${others}.`));
  outcome.scrollIntoView({ block: "nearest" });
}
