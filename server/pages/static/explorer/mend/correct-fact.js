import { confirmAction } from "../confirm.js";
import { dateAsTyped } from "../dates.js";
import { element } from "../dom.js";
import { showFact } from "../state.js";
import { checkbox, dateInput, hint, isEdited, labelled, option, reasonField, sideBySide, textInput, textOrNull } from "./fields.js";
import { objectField } from "./object-field.js";
import { report } from "./outcome.js";
import { retractFact, storeFact, updateFact, withoutStart } from "./writes.js";

/** @param {import("../details/fact.js").FactDetails} fact */
export function correctFact(fact) {
  const wording = element("textarea", { defaultValue: fact.fact, rows: 2, placeholder: "Made from the three names" });
  const object = objectField(fact);
  const start = dateInput(dateAsTyped(fact.validAt, fact.validAtPrecision));
  const end = dateInput(dateAsTyped(fact.statedInvalidAt, fact.statedInvalidAt === fact.invalidAt ? fact.invalidAtPrecision : null));
  const confidence = textInput(String(fact.confidence), { type: "number", min: "0", max: "1", step: "any", required: true });
  const replaces = checkbox(fact.replaces);
  const reason = reasonField();

  /** Only what was edited is sent, so the rest keeps its precision and its sources, and any change made meanwhile. */
  function patch() {
    // The same date at both ends means that whole period, but only if both are sent.
    const isOnePeriod = (isEdited(start) || isEdited(end)) && textOrNull(start) === textOrNull(end);
    return {
      ...(isEdited(wording) && { fact: wording.value.trim() }),
      ...((isEdited(start) || isOnePeriod) && { validAt: textOrNull(start) }),
      ...((isEdited(end) || isOnePeriod) && { invalidAt: textOrNull(end) }),
      ...(isEdited(confidence) && { confidence: confidence.valueAsNumber }),
      ...(replaces.checked !== fact.replaces && { replaces: replaces.checked }),
    };
  }

  async function update() {
    const changes = patch();
    if (!Object.keys(changes).length) return report("Nothing was changed.");
    report("Corrected.", await updateFact(fact.uuid, changes, reason.value()));
  }

  /** The facts that this dialog has made. After a failure half way, the server no longer calls them new. @type {Set<string>} */
  const made = new Set();

  /** The object is part of what identifies a fact. The new one is stored first, so that a refusal loses nothing. */
  async function replace() {
    const details = {
      fact: isEdited(wording) ? textOrNull(wording) : null,
      invalidAt: textOrNull(end),
      confidence: confidence.valueAsNumber,
      attributes: fact.attributes,
      replaces: replaces.checked,
      pinned: fact.pinned || null,
    };
    const ends = { subject: fact.source.name, subjectId: fact.source.uuid, relation: fact.name, ...object.triple() };
    const { fact: stored, isNew } = await storeFact({ ...ends, ...details, validAt: textOrNull(start) });
    // Another spelling of the same object leads to the same fact.
    if (stored.uuid === fact.uuid) return report("That is the same object, so the fact stays.");
    if (isNew) made.add(stored.uuid);
    await retractFact(fact.uuid, reason.value() ?? "Corrected").catch((/** @type {Error} */ { message }) => {
      throw new Error(`“${stored.fact}” is stored, but the old fact may not be retracted yet. Save again to finish. ${message}`);
    });
    showFact(made.has(stored.uuid) && stored.validAt && !textOrNull(start) ? await withoutStart(stored, details) : stored.uuid);
    report(`Corrected. “${fact.fact}” is retracted.`);
  }

  const body = [
    labelled("Wording", wording),
    object.element,
    hint("With another object, this fact is retracted and a new one takes its place. If it was true until it changed, add a fact instead."),
    sideBySide(labelled("From", start), labelled("Until", end)),
    fact.supersededBy && hint(`Whatever its own end, it lasts no longer than to the start of “${fact.supersededBy.fact}”.`),
    sideBySide(labelled("Confidence, from 0 to 1", confidence), reason.element),
    option(replaces, "It replaces the subject's earlier facts of this relation"),
  ];
  const run = () => (object.isEdited() ? replace() : update());
  return confirmAction({ title: "Correct this fact", body, action: "Save", destructive: false, run });
}
