import { element, errorBox } from "../dom.js";

/**
 * A button that takes one press at a time. If its work fails, the reason appears after the row that it is in.
 * @param {string} label @param {() => Promise<unknown>} work @param {string} [key]
 */
export function actionButton(label, work, key = label) {
  const button = element("button", { type: "button", key }, label);
  /** @type {HTMLElement | undefined} */
  let problem;
  button.onclick = async () => {
    if (button.ariaDisabled) return;
    button.ariaDisabled = "true";
    problem?.remove();
    await work().catch((error) => {
      problem = errorBox(error);
      button.parentElement?.after(problem);
    });
    button.ariaDisabled = null;
  };
  return button;
}

/** @param {string} label @param {() => unknown} onclick @param {string} [key] */
export const linkButton = (label, onclick, key = label) => element("button", { type: "button", className: "link", key, onclick }, label);

/** Every item, in a box that scrolls if they are many. @param {string} title @param {import("../dom.js").Children[]} items */
export function remarks(title, items) {
  const list = items.map((item) => element("li", {}, item));
  return (
    items.length > 0 && [element("h4", {}, title), element("ul", { className: "remarks", tabIndex: 0, ariaLabel: title, key: title }, list)]
  );
}

/**
 * Gives a test of whether its values differ from those of its last call. What a poll finds unchanged is not drawn again,
 * which would end a selection, swallow a click, and be read out once more.
 */
export function changeDetector() {
  let last = "";
  return (/** @type {unknown[]} */ ...values) => {
    const previous = last;
    last = JSON.stringify(values);
    return last !== previous;
  };
}
