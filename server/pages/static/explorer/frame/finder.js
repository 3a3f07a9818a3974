/** The search box: a combobox whose list is always that of the text in it. */
import { byId, element, fill } from "../dom.js";
import { coalesced, scope, whenChanged, whenCleared, whenDataChanged } from "../state.js";
import { findHits } from "./hits.js";

/** @typedef {import("./hits.js").Hit} Hit */

const FIRST_HITS = 4;
const MOST_HITS = 256;
const input = byId("search", HTMLInputElement);
const list = byId("hits");

const closed = () => ({
  isOpen: false,
  most: FIRST_HITS,
  /** The text that `hits` were found for. @type {string | null} */
  query: null,
  /** @type {Hit[]} */
  hits: [],
  active: 0,
  /** Enter was pressed before the hits had come. */
  isChoosing: false,
});
let box = closed();
const typed = () => input.value.trim();

function close() {
  box = closed();
  draw();
}

/** @param {Hit} hit */
function choose(hit) {
  if (hit !== MORE) close();
  hit.choose();
}

/** @type {Hit} */
const MORE = {
  uuid: "more",
  kind: "",
  text: "Show more results",
  note: "",
  choose() {
    box.most *= FIRST_HITS;
    search();
  },
};

/** @param {string} [message] */
function draw(message) {
  const rows = box.hits.map((hit, place) => [
    hit.kind !== box.hits[place - 1]?.kind && element("li", { role: "presentation", className: "kind" }, hit.kind),
    element(
      "li",
      { role: "option", id: `hit-${place}`, ariaSelected: String(place === box.active), onclick: () => choose(hit) },
      element("span", {}, hit.text),
      element("small", {}, hit.note),
    ),
  ]);
  fill(list, rows, message && element("li", { role: "status" }, message));
  list.ariaBusy = String(box.hits.length > 0 && box.query !== typed());
  list.hidden = !list.childElementCount;
  input.ariaExpanded = String(!list.hidden);
  input.setAttribute("aria-activedescendant", box.hits.length ? `hit-${box.active}` : "");
  list.querySelector("[aria-selected=true]")?.scrollIntoView({ block: "nearest" });
}

const search = coalesced(async () => {
  const [asked, query] = [box, typed()];
  if (!box.isOpen) return;
  const found = await findHits(query, box.most).catch((/** @type {Error} */ error) => error);
  if (box !== asked || query !== typed()) return;
  if (found instanceof Error) {
    Object.assign(box, { query: null, hits: [], isChoosing: false });
    return draw(found.message);
  }
  const hits = found.hasMore && box.most < MOST_HITS ? [...found.hits, MORE] : found.hits;
  if (box.isChoosing && hits.length) return choose(hits[0]);
  const kept = query === box.query && box.hits[box.active];
  const active =
    kept === MORE
      ? hits.findIndex(({ uuid }) => !box.hits.some((old) => old.uuid === uuid))
      : kept
        ? hits.findIndex(({ uuid }) => uuid === kept.uuid)
        : 0;
  Object.assign(box, { query, hits, active: Math.max(active, 0), isChoosing: false });
  if (!hits.length) draw("Nothing matches.");
  else draw(found.hasMore && !hits.includes(MORE) ? "There are more. Add a word to narrow the search." : undefined);
});

function open() {
  if (!typed()) return close();
  Object.assign(box, { isOpen: true, most: FIRST_HITS, isChoosing: false });
  if (scope.isReady) draw(box.hits.length ? undefined : "Searching…");
  search();
}

input.oninput = input.onfocus = open;
input.onblur = close;
// The input would lose the focus, and the list close, before the click.
list.onmousedown = (event) => event.preventDefault();
input.onkeydown = (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.isComposing || !(step || event.key === "Enter" || (event.key === "Escape" && box.isOpen))) return;
  event.preventDefault();
  if (event.key === "Escape") close();
  else if (box.query !== typed() || !box.hits.length) {
    open();
    box.isChoosing = box.isOpen && !step;
  } else if (step) {
    box.active = (box.active + step + box.hits.length) % box.hits.length;
    draw();
  } else choose(box.hits[box.active]);
};

addEventListener("keydown", (event) => {
  const isTyping = event.target instanceof Element && event.target.closest("dialog, textarea, select, input:not([type=range])");
  if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  input.focus();
  input.select();
});
whenDataChanged(search);
whenChanged(["knownAt"], search);
whenCleared(() => {
  input.value = "";
  close();
});
