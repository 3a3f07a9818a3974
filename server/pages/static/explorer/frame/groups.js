/** The group picker. */
import { confirmAction } from "../confirm.js";
import { byId, element, fill } from "../dom.js";
import { session, showGroup, view, whenViewerChanged } from "../state.js";

export const GROUPS = "groups(first: 1000) { nodes { groupId } pageInfo { hasNextPage } }";
/** @typedef {{nodes: {groupId: string}[], pageInfo: {hasNextPage: boolean}}} Groups */

const GROUP_ID = String.raw`[A-Za-z0-9_\-]{0,128}|[A-Za-z0-9][A-Za-z0-9_@.\|+\-]{0,127}`;
/** No group can have this id. */
const ANOTHER = "*";
const picker = byId("group", HTMLSelectElement);
let listed = "";

export const groupName = (/** @type {string} */ id) => id || "Default group";

/** The group to open when the URL names none: the user's own, else one with data, else one that the key may fill. @param {Groups} groups */
export function firstGroup({ nodes }) {
  const ids = nodes.map(({ groupId }) => groupId);
  return session.viewer?.ownGroupId ?? (ids.includes("demo") ? "demo" : (ids[0] ?? session.viewer?.groupIds?.[0] ?? "notes"));
}

/** @param {Groups} groups */
export function drawGroups({ nodes, pageInfo }) {
  const granted = session.viewer?.groupIds;
  const ids = [...new Set([...nodes.map(({ groupId }) => groupId), ...(granted ?? [view.group ?? ""])])].sort();
  const another = !granted && (pageInfo.hasNextPage ? `Beyond these ${nodes.length.toLocaleString("en")}…` : "Another group…");
  // Filling the picker would close it under the user's hand.
  if (JSON.stringify([ids, another, view.group]) === listed) return;
  listed = JSON.stringify([ids, another, view.group]);
  const options = ids.map((id) => element("option", { value: id }, groupName(id)));
  fill(picker, options, another && element("option", { value: ANOTHER }, another));
  picker.value = view.group ?? "";
  picker.hidden = false;
}

async function askForGroup() {
  const title = "Letters, digits, _ and -; after a first letter or digit, also @ . | +";
  const id = element("input", { pattern: GROUP_ID, title, autocomplete: "off", autocapitalize: "off", spellcheck: false });
  const body = [
    element("label", { className: "field" }, "Its id", id),
    element("p", { className: "hint" }, "A new group is made by its first note or fact."),
  ];
  if (await confirmAction({ title: "Open a group", body, action: "Open", destructive: false })) showGroup(id.value);
}

picker.onchange = () => {
  if (picker.value !== ANOTHER) return showGroup(picker.value);
  picker.value = view.group ?? "";
  askForGroup();
};

whenViewerChanged(() => {
  if (session.viewer) return;
  listed = "";
  fill(picker);
  picker.hidden = true;
});
