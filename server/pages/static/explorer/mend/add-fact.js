import { request } from "../api.js";
import { confirmAction } from "../confirm.js";
import { element, fill } from "../dom.js";
import { relationText } from "../parts.js";
import { reaching } from "../stage/scene.js";
import { showFact, view } from "../state.js";
import { entityPicker } from "./entity-picker.js";
import { checkbox, dateInput, labelled, option, sideBySide, textInput, textOrNull } from "./fields.js";
import { objectField } from "./object-field.js";
import { report } from "./outcome.js";
import { storeFact } from "./writes.js";

const RELATIONS = "query Relations($group: String!) { group(groupId: $group) { relations { name } ontology { relationTypes { name } } } }";

/** Those that the group declares or uses. */
async function knownRelations() {
  /** @type {{group: {relations: {name: string}[], ontology: {relationTypes: {name: string}[]} | null} | null}} */
  const { group } = await request(RELATIONS, { group: view.group });
  return [...(group?.ontology?.relationTypes ?? []), ...(group?.relations ?? [])].map(({ name }) => name);
}

/** To the server, "works at" and WORKS_AT would be two relations, with a timeline each. @param {string} typed */
async function relationNamed(typed) {
  const known = (await knownRelations()).find((name) => relationText(name) === relationText(typed));
  return known ?? relationText(typed).toUpperCase().replace(/\s+/g, "_");
}

/** @param {import("../records.js").Entity} [about] */
export function addFact(about) {
  const subject = entityPicker("Subject", { initial: about });
  const relation = textInput("", { required: true, placeholder: "works at", autofocus: Boolean(about) });
  const suggestions = element("datalist", { id: "known-relations" });
  const object = objectField();
  const [start, end, wording] = [dateInput(), dateInput(), textInput("", { placeholder: "Made from the three names" })];
  const [replaces, pinned] = [checkbox(), checkbox()];
  relation.setAttribute("list", suggestions.id);
  knownRelations().then(
    (names) =>
      fill(
        suggestions,
        [...new Set(names.map(relationText))].map((value) => element("option", { value })),
      ),
    // The form works without suggestions, and saving will name the cause.
    () => {},
  );

  async function run() {
    const { fact, moved, isNew, isUnchanged } = await storeFact({
      subject: subject.input.value.trim(),
      subjectId: subject.chosen()?.uuid,
      relation: await relationNamed(relation.value.trim()),
      ...object.triple(),
      validAt: textOrNull(start),
      invalidAt: textOrNull(end),
      fact: textOrNull(wording),
      // False would overrule a stored fact that this one only repeats.
      replaces: replaces.checked || null,
      pinned: pinned.checked || null,
    });
    showFact(fact.uuid, reaching(fact.sourceNodeUuid));
    report(isNew ? "Added." : isUnchanged ? "This was already known." : "This was already known, and is now updated.", moved);
  }

  const body = [
    subject.element,
    labelled("Relation", relation),
    suggestions,
    object.element,
    sideBySide(labelled("From (optional)", start), labelled("Until (optional)", end)),
    labelled("Wording (optional)", wording),
    option(replaces, "It replaces the subject's earlier facts of this relation"),
    option(pinned, "Pin it to the subject's profile"),
  ];
  return confirmAction({ title: "Add a fact", body, action: "Add", destructive: false, run });
}
