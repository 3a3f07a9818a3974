import { request } from "../api.js";
import { counted, element, errorBox, fill } from "../dom.js";
import { redraw } from "../redraw.js";
import { coalesced, view } from "../state.js";
import { hint, labelled, option, textInput } from "./fields.js";

/** @typedef {import("../records.js").Entity & {edges: {totalCount: number}}} Candidate */

const MOST_HITS = 6;

const SEARCH = `
  query Candidates($group: String!, $query: String!) {
    searchEntities(groupIds: [$group], query: $query, first: ${MOST_HITS + 2}) {
      score node { uuid name labels edges(time: {allTime: true}, first: 0) { totalCount } }
    }
  }`;

/**
 * A field for a name, with the stored entities that it may mean. `chosen()` is null until the user picks one.
 * @param {string} label
 * @param {{initial?: import("../records.js").Entity, except?: string, mayBeNew?: boolean, onchange?: () => void}} [options]
 */
export function entityPicker(label, { initial, except, mayBeNew = true, onchange } = {}) {
  const input = textInput(initial?.name, { required: true, placeholder: "A name" });
  const hits = element("div", { className: "candidates", role: "radiogroup", ariaLabel: `Stored entities for ${label}` });
  const radioName = `candidate ${label}`;
  /** @type {import("../records.js").Entity | null} */
  let chosen = initial ?? null;

  /** @param {Candidate} entity */
  function candidate(entity) {
    const radio = element("input", { type: "radio", name: radioName, key: entity.uuid, checked: entity.uuid === chosen?.uuid });
    radio.onchange = () => {
      [chosen, input.value] = [entity, entity.name];
      hits.querySelector(".new")?.remove();
      onchange?.();
    };
    return option(radio, [
      entity.name,
      " ",
      element("small", {}, [...entity.labels, counted(entity.edges.totalCount, "fact")].join(" · ")),
    ]);
  }

  async function results(/** @type {string} */ query) {
    /** @type {{searchEntities: {score: number, node: Candidate}[]}} */
    const { searchEntities } = await request(SEARCH, { group: view.group, query });
    const found = searchEntities.filter(({ node }) => node.uuid !== except);
    const isNew = mayBeNew && !found.some(({ score }) => score === 1);
    return [
      found.slice(0, MOST_HITS).map(({ node }) => candidate(node)),
      found.length > MOST_HITS && hint("There are more. Type more of the name."),
      isNew && element("p", { className: "hint new" }, `“${query}” will be a new entity.`),
      !mayBeNew && !found.length && hint("No other entity has such a name."),
    ];
  }

  const search = coalesced(async () => {
    const query = input.value.trim();
    const content = query && (await results(query).catch((error) => errorBox(error)));
    if (query === input.value.trim()) redraw(hits, () => content);
  });

  input.oninput = () => {
    chosen = null;
    fill(hits);
    onchange?.();
    search();
  };

  return { element: element("div", {}, labelled(label, input), hits), input, chosen: () => chosen };
}
