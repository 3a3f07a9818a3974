import { dateText } from "../dates.js";
import { element } from "../dom.js";
import { showNote } from "../state.js";
import { NoteText, runsOf } from "./spans.js";

/** @import { Place, Span, Wording } from "./spans.js" */

const WHOLE_CHARACTERS = 400;
const CONTEXT_CHARACTERS = 120;

/**
 * A note as the source of something, with a button that opens it whole. A long one is cut to the parts around its
 * `quotes`; with none, to the name that it `mentions`, or else to the sentence that is most like `about`.
 * @param {{uuid: string, name?: string, content: string, validAt: string, quotes?: Span[], mentions?: string, about?: Wording}} source
 */
export function quotation({ uuid, name, content, validAt, quotes = [], mentions = "", about = { fact: mentions } }) {
  const note = new NoteText(content);
  const named = mentions ? note.placesOfName(mentions) : [];
  const places = named.length ? named : note.placesOf(about, quotes);
  const stretches = stretchesAround(places, content);
  const isCut = stretches[0].start > 0 || stretches[0].end < content.length;
  const words = stretches.map((stretch) => [
    stretch.start > 0 && "…",
    runsOf(stretch, places).map(({ start, end, spans }) => {
      const text = content.slice(start, end);
      // A guess tells nothing where it is all that there is.
      return spans.length && !(spans[0].isGuess && text === content.trim()) ? markOf(text, spans[0].isGuess) : text;
    }),
  ]);
  const title = name && hasOwnName({ name, opening: content }) && `${name} · `;
  const open = element(
    "button",
    { type: "button", className: "link", key: `open note ${uuid}`, onclick: () => showNote(uuid) },
    isCut ? "Open the whole note" : "Open the note",
  );
  const caption = element("footer", {}, element("small", {}, title, `Said ${dateText(validAt, "DAY")}`), open);
  const goesOn = stretches[stretches.length - 1].end < content.length;
  return element("blockquote", { className: "source" }, words, goesOn && "…", caption);
}

/** @param {string} text @param {boolean} isGuess */
export const markOf = (text, isGuess) =>
  element("mark", isGuess ? { className: "guess", title: "No quote is stored. This sentence is the closest." } : {}, text);

/** A note that was given no name is named by its opening words. @param {{name: string, opening: string}} note */
export function hasOwnName({ name, opening }) {
  const plain = (/** @type {string} */ text) => text.replace(/\s+/g, " ").trim();
  return !plain(opening.slice(0, 1000)).startsWith(plain(name).replace(/(…|\.\.\.)$/, ""));
}

/** @param {Place[]} places @param {string} content @returns {Span[]} */
function stretchesAround(places, content) {
  if (content.length <= WHOLE_CHARACTERS) return [{ start: 0, end: content.length }];
  /** @type {Span[]} */
  const stretches = [];
  for (const place of places.length ? places : [{ start: 0, end: WHOLE_CHARACTERS - CONTEXT_CHARACTERS }]) {
    const { start, end } = widened(place, content);
    const last = stretches.at(-1);
    if (last && start <= last.end) last.end = Math.max(last.end, end);
    else stretches.push({ start, end });
  }
  return stretches;
}

/** Adds whole words on both sides. @param {Span} span @param {string} content */
function widened({ start, end }, content) {
  const before = content.slice(Math.max(start - CONTEXT_CHARACTERS, 0), start);
  const after = content.slice(end, end + CONTEXT_CHARACTERS);
  return {
    start: start <= CONTEXT_CHARACTERS ? 0 : start - before.replace(/^\S*\s+|^[\uDC00-\uDFFF]/, "").length,
    end: end + after.length >= content.length ? content.length : end + after.replace(/\s+\S*$|[\uD800-\uDBFF]$/, "").length,
  };
}
