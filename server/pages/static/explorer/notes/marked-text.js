/** A note's whole text, in which the words of each fact are marked and lead to it. */
import { element } from "../dom.js";
import { goToFact } from "../parts.js";
import { markOf } from "./quotation.js";
import { NoteText, runsOf } from "./spans.js";

/**
 * @import { Place, Span } from "./spans.js"
 * @typedef {import("../records.js").Fact & {quotes: Span[]}} QuotedFact
 * @typedef {Place & {fact: QuotedFact}} FactPlace
 */

// The browser lays out only the blocks that are in sight, so a book opens as fast as a page.
const BLOCK_CHARACTERS = 4000;

/** @param {string} content @param {QuotedFact[]} facts */
export function markedText(content, facts) {
  const text = new NoteText(content);
  const places = facts.flatMap((fact) => text.placesOf(fact, fact.quotes).map((place) => ({ ...place, fact })));
  return blocksOf(content).map((block) => {
    const runs = runsOf(block, places).map(({ start, end, spans }) =>
      spans.length ? factMark(content.slice(start, end), start, spans) : content.slice(start, end),
    );
    return element("div", {}, runs);
  });
}

/** Cuts at the end of a line if one is near, or else of a word. @param {string} content */
function blocksOf(content) {
  const blocks = [];
  for (let start = 0; start < content.length; ) {
    const least = start + BLOCK_CHARACTERS;
    const beyond = content.slice(least, least + BLOCK_CHARACTERS);
    const cut = beyond.indexOf("\n") + 1 || beyond.indexOf(" ") + 1 || (/^[\uDC00-\uDFFF]/.test(beyond) ? 1 : 0);
    const end = beyond.length < BLOCK_CHARACTERS ? content.length : least + cut;
    blocks.push({ start, end });
    start = end;
  }
  return blocks;
}

/** @param {string} words @param {number} start @param {FactPlace[]} places */
function factMark(words, start, places) {
  const facts = [...new Set(places.map((place) => place.fact))];
  const isGuess = places.every((place) => place.isGuess);
  const mark = markOf(words, isGuess);
  const follow = () => (facts.length === 1 ? goToFact(facts[0]) : toggleChoice(mark, facts));
  Object.assign(mark, { tabIndex: 0, title: [...facts.map((fact) => fact.fact), mark.title].join("\n").trim() });
  Object.assign(mark, facts.length === 1 ? { role: "link" } : { role: "button", ariaExpanded: "false" });
  Object.assign(mark.dataset, { key: `words at ${start}`, facts: JSON.stringify(facts.map((fact) => fact.uuid)) });
  // Dragging across the words selects them, and is no click.
  mark.onclick = () => {
    if (getSelection()?.isCollapsed !== false) follow();
  };
  mark.onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    follow();
  };
  return mark;
}

/** Words that say several facts offer them all. @param {HTMLElement} mark @param {QuotedFact[]} facts */
function toggleChoice(mark, facts) {
  const wasOpen = mark.ariaExpanded === "true";
  mark.ariaExpanded = String(!wasOpen);
  if (wasOpen) return mark.nextElementSibling?.remove();
  const chips = facts.map((fact) => element("button", { type: "button", className: "chip", onclick: () => goToFact(fact) }, fact.fact));
  mark.after(element("span", { className: "chips" }, chips));
}

/** Brings a fact's words into sight, if the text has them. @param {HTMLElement} text @param {string} factUuid */
export function revealFact(text, factUuid) {
  const marks = [...text.querySelectorAll("mark")];
  for (const mark of marks) mark.classList.toggle("current", Boolean(mark.dataset.facts?.includes(JSON.stringify(factUuid))));
  const current = text.querySelector("mark.current");
  const block = current?.parentElement;
  // A block's height is only an estimate until it is laid out, which would move the words away again.
  for (const near of [block?.previousElementSibling, block, block?.nextElementSibling]) near?.classList.add("laid-out");
  current?.scrollIntoView({ block: "nearest" });
}
