/** The field that says who "I" is. It suggests the group's entities, and starts as the signed-in user if they are one. */
import { request } from "../api.js";
import { element, fill } from "../dom.js";
import { coalesced, session, view, whenCleared, whenDataChanged } from "../state.js";

const SUGGESTIONS = `
  query Speakers($group: String!, $typed: String!) { searchEntities(groupIds: [$group], query: $typed, first: 8) { node { name } } }`;
const SIGNED_IN = `
  query SignedIn($group: String!, $user: String!) {
    byId: entity(groupId: $group, externalId: $user) { uuid name }
    byName: entity(groupId: $group, name: $user) { uuid name }
  }`;

/** @typedef {{uuid: string, name: string}} Person */

/** @type {Person | null} */
let signedIn = null;
let isEdited = false;

const suggestions = element("datalist", { id: "speakers" });
const field = element("input", { id: "speaker", placeholder: "Your name", autocomplete: "off" });
field.setAttribute("list", suggestions.id);

export const speakerField = element("label", { className: "speaker" }, "I am", field, suggestions);

/** The signed-in user goes by their uuid, since another entity may have their name. */
export const speaker = () => (signedIn?.name === field.value.trim() ? signedIn.uuid : field.value.trim());

// Both look-ups are only conveniences. If one fails, the field still takes any name.
const suggest = coalesced(async () => {
  const typed = field.value.trim();
  /** @type {{searchEntities: {node: {name: string}}[]} | null} */
  const found = typed ? await request(SUGGESTIONS, { group: view.group, typed }).catch(() => null) : null;
  const options = found?.searchEntities.map(({ node }) => element("option", { value: node.name }));
  fill(suggestions, options);
});

const findSignedIn = coalesced(async () => {
  const user = session.viewer?.name;
  if (!user || isEdited) return;
  /** @type {{byId: Person | null, byName: Person | null} | null} */
  const found = await request(SIGNED_IN, { group: view.group, user }).catch(() => null);
  if (!found || isEdited) return;
  signedIn = found.byId ?? found.byName;
  field.value = signedIn?.name ?? "";
});

field.oninput = () => {
  isEdited = true;
  suggest();
};
whenDataChanged(findSignedIn);
whenCleared(() => {
  [signedIn, isEdited, field.value] = [null, false, ""];
  fill(suggestions);
});
