/** Renames, merges and unmerges entities. */
import { mutate } from "../api.js";
import { confirmAction } from "../confirm.js";
import { element, fill } from "../dom.js";
import { redraw } from "../redraw.js";
import { reaching } from "../stage/scene.js";
import { showEntity, view } from "../state.js";
import { entityPicker } from "./entity-picker.js";
import { checkbox, hint, isEdited, labelled, option, textInput } from "./fields.js";
import { report } from "./outcome.js";

/** @typedef {import("../records.js").Entity} Entity */

const RENAME =
  "mutation Rename($group: String!, $entity: EntityInput!) { upsertEntities(groupId: $group, entities: [$entity]) { __typename } }";
const MERGE = "mutation Merge($keep: ID!, $merge: ID!) { mergeEntities(keep: $keep, merge: [$merge]) { mergeId } }";
const UNMERGE = "mutation Unmerge($mergeId: ID!) { undoMerge(mergeId: $mergeId) { __typename } }";

/** @param {Entity} entity */
export function rename({ uuid, name }) {
  const [input, keepsOld] = [textInput(name, { required: true }), checkbox(true)];

  async function run() {
    if (!isEdited(input)) return report("Nothing was changed.");
    await mutate(RENAME, { group: view.group, entity: { uuid, name: input.value.trim(), removeAliases: keepsOld.checked ? [] : [name] } });
    report("Renamed.");
  }

  const body = [
    labelled("Name", input),
    option(keepsOld, `“${name}” still leads to it`),
    hint("Facts that are worded from its name follow. Notes, and facts with a wording of their own, keep their words."),
  ];
  const asked = confirmAction({ title: "Rename this entity", body, action: "Rename", destructive: false, run });
  input.select();
  return asked;
}

/** @param {Entity} entity */
export function merge(entity) {
  const picker = entityPicker("The same as", { except: entity.uuid, mayBeNew: false, onchange: drawPlan });
  const plan = element("div");
  let keepsOther = false;

  /** Gives the one that stays, then the one that goes. @param {Entity} other */
  const inOrder = (other) => (keepsOther ? [other, entity] : [entity, other]);

  function drawPlan() {
    const other = picker.chosen();
    if (!other) return fill(plan);
    const [kept, gone] = inOrder(other);
    const choices = [entity, other].map(({ uuid, name }) => {
      const onchange = () => {
        keepsOther = uuid === other.uuid;
        drawPlan();
      };
      return option(element("input", { type: "radio", name: "kept", key: uuid, checked: uuid === kept.uuid, onchange }), `Keep “${name}”`);
    });
    const effect = `“${gone.name}” becomes another name of “${kept.name}”, which takes over its facts and notes. Facts that then say the same become one.`;
    redraw(plan, () => [
      element("fieldset", {}, element("legend", {}, "Which one stays"), choices),
      element("p", {}, effect),
      hint("Unmerge can undo this."),
    ]);
  }

  async function run() {
    const other = picker.chosen();
    if (!other) throw new Error("Choose the other entity from the list under its name.");
    const [kept, gone] = inOrder(other);
    await mutate(MERGE, { keep: kept.uuid, merge: gone.uuid });
    showEntity(kept.uuid, reaching(kept.uuid));
    report(`Merged “${gone.name}” into “${kept.name}”.`);
  }

  return confirmAction({
    title: `Merge “${entity.name}” with another`,
    body: [picker.element, plan],
    action: "Merge",
    destructive: false,
    run,
  });
}

/** @param {Entity} entity @param {import("../details/entity.js").Merge} merged */
export function unmerge(entity, { mergeId, names }) {
  const quoted = new Intl.ListFormat("en-GB").format(names.map((name) => `“${name}”`));

  async function run() {
    await mutate(UNMERGE, { mergeId });
    report(`Unmerged ${quoted}.`);
  }

  const body = [
    element("p", {}, `This brings back ${quoted}, with the names, facts and notes from before the merge.`),
    hint(`What was learned since stays with “${entity.name}”.`),
  ];
  return confirmAction({ title: "Undo this merge?", body, action: "Unmerge", destructive: false, run });
}
