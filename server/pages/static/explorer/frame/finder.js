// @ts-nocheck
import { request } from "../api.js";
import { spanText } from "../dates.js";
import { byId, element, fill } from "../dom.js";
import { goToFact } from "../parts.js";
import { FACT } from "../records.js";
import { reaching } from "../stage/scene.js";
import { coalesced, showEntity, view } from "../state.js";

const [input, list] = ["search", "hits"].map((id) => byId(id));

const FIND = `
  query Find($group: String!, $query: String!, $knownAt: DateTime) {
    searchEntities(groupIds: [$group], query: $query, first: 4) { node { uuid name labels } }
    search(input: {groupIds: [$group], query: $query, first: 5, time: {allTime: true, knownAt: $knownAt}}) {
      edges { node { ...Fact } }
    }
  } ${FACT}`;

function option(text, note, choose) {
  // On mousedown, since a click would come after the input's blur has closed the list.
  const onmousedown = () => {
    open([]);
    choose();
  };
  return element("li", { role: "option", onmousedown }, element("span", {}, text), element("small", {}, note));
}

async function hits(query) {
  const found = await request(FIND, { group: view.group, query, knownAt: view.knownAt });
  const options = [
    ...found.searchEntities.map(({ node }) =>
      option(node.name, node.labels[0] ?? "Entity", () => showEntity(node.uuid, reaching(node.uuid))),
    ),
    ...found.search.edges.map(({ node }) => option(node.fact, spanText(node), () => goToFact(node))),
  ];
  return options.length ? options : [element("li", {}, "Nothing matches.")];
}

function open(items) {
  fill(list, items);
  list.hidden = !items.length;
  input.ariaExpanded = String(!list.hidden);
  activate(0);
}

function activate(place) {
  const options = [...list.querySelectorAll("[role=option]")];
  const active = options.at(place % options.length);
  for (const [index, item] of options.entries()) Object.assign(item, { id: `hit-${index}`, ariaSelected: String(item === active) });
  input.setAttribute("aria-activedescendant", active?.id ?? "");
}

input.oninput = coalesced(async () => {
  const query = input.value.trim();
  const items = query && view.group !== null ? await hits(query).catch((error) => [element("li", {}, error.message)]) : [];
  if (document.activeElement === input) open(items);
});
input.onblur = () => open([]);
input.onkeydown = (event) => {
  const active = list.querySelector("[aria-selected=true]");
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step && active) {
    event.preventDefault();
    activate([...list.children].indexOf(active) + step);
  } else if (event.key === "Enter") active?.onmousedown();
  else if (event.key === "Escape") open([]);
};
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("textarea, input:not([type=range])")) return;
  event.preventDefault();
  input.focus();
});
