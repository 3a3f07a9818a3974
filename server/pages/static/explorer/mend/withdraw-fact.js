/** The changes to a fact that keep its history, and can be undone. */
import { confirmAction } from "../confirm.js";
import { parseTime, spanText } from "../dates.js";
import { element } from "../dom.js";
import { dateInput, hint, labelled, reasonField, textOrNull } from "./fields.js";
import { report } from "./outcome.js";
import { endFact, retractFact, updateFact } from "./writes.js";

/** @typedef {import("../details/fact.js").FactDetails} FactDetails */

const named = (/** @type {FactDetails} */ fact) =>
  element("p", { className: "named" }, fact.fact, " ", element("small", {}, spanText(fact)));

/** @param {FactDetails} fact */
export function askToEnd(fact) {
  const [date, reason] = [dateInput("", "Now, or such as 2024-03-15"), reasonField()];

  async function run() {
    const typed = textOrNull(date);
    const at = typed ? parseTime(typed) : Date.now();
    // The server would take either of these without a word: the first so that the fact never held, the second as no change.
    if (fact.validAt && at <= Date.parse(fact.validAt))
      throw new Error("It had not begun by then. Give a later date, or retract it if it was never true.");
    if (fact.statedInvalidAt && at >= Date.parse(fact.statedInvalidAt))
      throw new Error("It ends by then already. To make it last longer, correct it.");
    report("Ended.", await endFact(fact.uuid, typed, reason.value()));
  }

  const body = [
    named(fact),
    labelled("No longer true from", date),
    reason.element,
    hint("It stays true before then, with its sources and history. Correct can take the end away again."),
  ];
  return confirmAction({ title: "End this fact", body, action: "End", destructive: false, run });
}

/** @param {FactDetails} fact */
export function askToRetract(fact) {
  const reason = reasonField();
  const body = [
    named(fact),
    element("p", {}, "It will count as never true, and any fact that it cut short lasts longer again."),
    reason.element,
    hint("Nothing is erased: its sources and history stay, and it can be restored."),
  ];
  const run = async () => report("Retracted.", await retractFact(fact.uuid, reason.value()));
  return confirmAction({ title: "Retract this fact?", body, action: "Retract", run });
}

export const restore = async (/** @type {FactDetails} */ { uuid }) => report("Restored.", await updateFact(uuid, { retracted: false }));

/** @param {FactDetails} fact */
export async function togglePin({ uuid, pinned, source }) {
  await updateFact(uuid, { pinned: !pinned });
  report(pinned ? "Unpinned." : `Pinned. While it holds, it heads the profile of ${source.name}.`);
}
