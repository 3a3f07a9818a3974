/** The buttons that change the memory. A reader gets none. */
import { element, errorBox, fill } from "../dom.js";
import { canWrite, show, view } from "../state.js";
import { addFact } from "./add-fact.js";
import { correctFact } from "./correct-fact.js";
import { merge, rename, unmerge } from "./entities.js";
import { confirmErasure } from "./erase.js";
import { outcome, report } from "./outcome.js";
import { askToEnd, askToRetract, restore, togglePin } from "./withdraw-fact.js";

/** @typedef {import("../records.js").Entity} Entity */

/** The keys of the buttons whose work is under way, in this scope. Details empties it. @type {Set<string>} */
export const running = new Set();

/** @param {string} text @param {() => Promise<unknown>} work @param {{key?: string, title?: string, className?: string}} [more] */
function button(text, work, { key = text, ...more } = {}) {
  async function onclick() {
    if (running.has(key)) return;
    running.add(key);
    fill(outcome);
    made.ariaBusy = "true";
    await work().catch((error) => fill(outcome, errorBox(error)));
    made.ariaBusy = null;
    running.delete(key);
    // A dialog gives the focus back only to the very button that opened it, which a redraw may have replaced.
    const successor = document.querySelector(`#details [data-key="${CSS.escape(key)}"]`) ?? document.querySelector("#details");
    if (document.activeElement === document.body && successor instanceof HTMLElement) successor.focus({ preventScroll: true });
  }
  const made = element("button", { key, onclick, ...more }, text);
  return made;
}

/** A change is made to the present, so one that was chosen by looking at the past would be made blind. @param {HTMLElement[]} buttons */
function toolbar(...buttons) {
  if (!canWrite()) return null;
  if (!view.knownAt) return element("div", { className: "actions", role: "group", ariaLabel: "Mend" }, buttons);
  const latest = element("button", { className: "chip", onclick: () => show({ knownAt: null }) }, "Show the latest");
  return element("p", { className: "hint past" }, "The past cannot be changed. ", latest);
}

/** @param {Parameters<typeof confirmErasure>[0]} erasure @param {string} done */
async function erase(erasure, done) {
  if (!(await confirmErasure(erasure))) return;
  const open = view.open.filter((uuid) => uuid !== erasure.uuid);
  show({ entity: null, fact: null, open, alone: open.length ? view.alone : null });
  report(done);
}

export const groupActions = () => !view.knownAt && toolbar(button("Add a fact", () => addFact()));

/** @param {Entity} entity */
export function entityActions(entity) {
  const { uuid, name } = entity;
  const remove = () => erase({ mutation: "deleteNodes", uuid, title: `Delete “${name}”?`, action: "Delete" }, "The entity is deleted.");
  return toolbar(
    button("Add a fact", () => addFact(entity)),
    button("Rename", () => rename(entity)),
    button("Merge", () => merge(entity), { title: "It is the same as another entity" }),
    button("Delete", remove, { title: "Erase it, with its facts", className: "erases" }),
  );
}

/** @param {Entity} entity @param {import("../details/entity.js").Merge} merged */
export const unmergeButton = (entity, merged) =>
  canWrite() && !view.knownAt && button("Unmerge", () => unmerge(entity, merged), { key: merged.mergeId });

/** @param {import("../details/fact.js").FactDetails} fact */
export function factActions(fact) {
  const forget = () =>
    erase({ mutation: "forgetEdges", uuid: fact.uuid, title: "Forget this fact?", action: "Forget" }, "The fact is forgotten.");
  const forgetButton = button("Forget", forget, { title: "Erase it, and the words that said it", className: "erases" });
  if (fact.retracted)
    return toolbar(
      button("Restore", () => restore(fact), { key: "Retract", title: "It was true after all" }),
      forgetButton,
    );
  return toolbar(
    button("Correct", () => correctFact(fact), { title: "A detail is wrong" }),
    button("End", () => askToEnd(fact), { title: "It stopped being true" }),
    button("Retract", () => askToRetract(fact), { title: "It was never true" }),
    button(fact.pinned ? "Unpin" : "Pin", () => togglePin(fact), { key: "Pin", title: "A pinned fact heads its subject's profile" }),
    forgetButton,
  );
}
