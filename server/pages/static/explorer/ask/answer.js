/** An answer: what it says, what it rests on, and the records that it cites. */
import { counted, element } from "../dom.js";
import { quotation } from "../notes/quotation.js";
import { entityChip, factRows } from "../parts.js";

/**
 * @import { Children } from "../dom.js"
 * @import { Entity, Fact } from "../records.js"
 *
 * @typedef {{episode: {uuid: string}, start: number, end: number}} Words
 * @typedef {{uuid: string, name: string, content: string, validAt: string}} Note
 *
 * @typedef {object} Answer
 * @property {string} finalAnswer
 * @property {"ANSWERED" | "NO_EVIDENCE" | "BUDGET_EXHAUSTED"} outcome
 * @property {"FACTS" | "EXCERPTS" | "NONE"} basis
 * @property {string} engine
 * @property {import("./times.js").Period | null} period
 * @property {{name: string}[]} speakers
 * @property {Entity[]} entities
 * @property {(Fact & {episodeUuids: string[], quotes: Words[]})[]} edges
 * @property {Note[]} episodes
 * @property {Words[]} passages
 */

export const ANSWER = `... on Answer {
  finalAnswer outcome basis engine period { from to } speakers { name } entities { uuid name labels isValue }
  edges { ...Fact episodeUuids quotes { episode { uuid } start end } }
  episodes { uuid name content validAt } passages { episode { uuid } start end }
}`;

const FIRST_SHOWN = { entities: 8, facts: 4 };

const KINDS = {
  facts: { label: "Rests on facts", caution: "" },
  quote: { label: "Quoted from notes", caution: "It rests on words that were said, not on facts, and they may not settle the question." },
  guess: { label: "Not backed by the memory", caution: "These are the model's own words. No record bears them out." },
  nothing: { label: "No answer", caution: "" },
  unfinished: { label: "Unfinished", caution: "It ran out of steps, tokens or time. Try a narrower question." },
};

/** @param {Answer} answer @returns {keyof typeof KINDS} */
export function kindOf({ outcome, basis, engine }) {
  if (outcome === "BUDGET_EXHAUSTED") return "unfinished";
  if (basis !== "NONE") return basis === "FACTS" ? "facts" : "quote";
  // The local engine has no words of its own to guess with.
  return engine === "LOCAL" ? "nothing" : "guess";
}

export const labelOf = (/** @type {Answer} */ answer) => KINDS[kindOf(answer)].label;

/** @param {Answer} answer @returns {Children} */
export function answerParts(answer) {
  const { finalAnswer, entities, edges, episodes } = answer;
  const { caution } = KINDS[kindOf(answer)];
  const chips = (/** @type {Entity[]} */ some) => element("div", { className: "chips" }, some.map(entityChip));
  const rows = factRows(edges);
  const [moreEntities, moreRows] = [entities.slice(FIRST_SHOWN.entities), rows.splice(FIRST_SHOWN.facts)];
  const sources = episodes.map((note) => sourceOf(answer, note));
  return [
    element("p", { className: "words" }, finalAnswer),
    caution && element("p", { className: "hint" }, caution),
    entities.length && chips(entities.slice(0, FIRST_SHOWN.entities)),
    moreEntities.length && folded(counted(moreEntities.length, "more entity", "more entities"), chips(moreEntities)),
    rows,
    moreRows.length && folded(counted(moreRows.length, "more fact"), moreRows),
    sources.length && folded(counted(sources.length, "source"), sources),
  ];
}

/** @param {string} summary @param {Children} content */
const folded = (summary, content) => element("details", {}, element("summary", {}, summary), content);

/** Marks the words of the cited facts, or else the cited passages of a long note. @param {Answer} answer @param {Note} note */
function sourceOf({ finalAnswer, edges, passages }, note) {
  const inNote = (/** @type {Words} */ { episode }) => episode.uuid === note.uuid;
  const fact = edges.find(({ episodeUuids }) => episodeUuids.includes(note.uuid));
  const isPart = (/** @type {Words} */ { start, end }) => end - start < [...note.content.trim()].length;
  const quotes = fact ? edges.flatMap((cited) => cited.quotes).filter(inNote) : passages.filter(inNote).filter(isPart);
  return quotation({ ...note, quotes, about: fact ?? { fact: finalAnswer } });
}
