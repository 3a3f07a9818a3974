/** Lists what an erasure takes with it, and what it leaves. */
import { request } from "../api.js";
import { dateText, spanText } from "../dates.js";
import { counted, element } from "../dom.js";
import { PAGE, PagedList, pageOf } from "../paged-list.js";

/**
 * @template T @typedef {import("../paged-list.js").Connection<T>} Connection
 */
/**
 * @typedef {import("../dates.js").Span & {fact: string}} Fact
 * @typedef {{uuid: string, name: string, validAt: string}} Note
 * @typedef {object} Preview
 * @property {Connection<Fact>} facts
 * @property {Connection<Fact>} reopened
 * @property {Connection<{name: string}>} entities
 * @property {Connection<Note>} episodes
 * @property {Connection<Note>} remainingEpisodes
 * @property {{text: string, episode: Note}[]} blanked
 */

const PAGE_SIZE = 8;
const FACT = "fact validAt invalidAt statedInvalidAt validAtPrecision invalidAtPrecision retracted";
const NOTE = "uuid name validAt";
const FIELDS = { facts: FACT, reopened: FACT, entities: "name", episodes: NOTE, remainingEpisodes: NOTE };

const firstPages = Object.entries(FIELDS).map(([list, fields]) => `${list}(first: ${PAGE_SIZE}) { ${PAGE} nodes { ${fields} } }`);
export const PREVIEW = `query Preview($of: ErasureInput!) { previewErasure(of: $of) { ${firstPages.join(" ")} blanked { text episode { ${NOTE} } } } }`;

/** @param {import("../dom.js").Children} text @param {string} [aside] */
const row = (text, aside) => element("li", {}, element("span", {}, text), aside && element("small", {}, aside));
const factRow = (/** @type {Fact} */ fact) => row(fact.fact, spanText(fact));
const noteRow = (/** @type {Note} */ note) => row(note.name, dateText(note.validAt, "DAY"));

/**
 * @template T
 * @param {string} title @param {[string, string?]} nouns @param {(node: T) => HTMLElement} draw
 * @param {(page: {first: number, after: string | null}) => Promise<Connection<T>>} load
 */
function listed(title, [noun, plural], draw, load) {
  const list = new PagedList({ title, noun, plural, pageSize: PAGE_SIZE, load, draw: (nodes) => element("ul", {}, nodes.map(draw)) });
  list.refresh();
  return list.element;
}

/** @param {Preview} preview @param {object} of The ErasureInput that it is of. */
export function drawPreview(preview, of) {
  /**
   * @template {keyof typeof FIELDS} Name
   * @param {Name} name @param {[string, string?]} nouns @param {string} fate
   * @param {(node: Preview[Name]["nodes"][number]) => HTMLElement} draw
   */
  function part(name, nouns, fate, draw) {
    const query = `
      query PreviewPage($of: ErasureInput!, $first: Int!, $after: String) {
        previewErasure(of: $of) { ${name}(first: $first, after: $after) { ${PAGE} nodes { ${FIELDS[name]} } } }
      }`;
    /** @type {(page: {after: string | null}) => Promise<Connection<Preview[Name]["nodes"][number]>>} */
    const load = async (page) => (page.after ? (await request(query, { of, ...page })).previewErasure[name] : preview[name]);
    return preview[name].totalCount > 0 && listed(`${counted(preview[name].totalCount, ...nouns)} ${fate}`, nouns, draw, load);
  }

  const isForgetting = "forgetEdges" in of;
  return [
    part("episodes", ["note"], "will be erased", noteRow),
    part("entities", ["entity", "entities"], "will be erased", ({ name }) => row(name)),
    part("facts", ["fact"], "will be erased", factRow),
    isForgetting && blankedWords(preview),
    part("reopened", ["fact"], "will no longer be cut short", factRow),
    !isForgetting && part("remainingEpisodes", ["note"], "will stay, word for word", noteRow),
  ];
}

/** @param {Preview} preview */
function blankedWords({ blanked, remainingEpisodes }) {
  const notes = new Set(blanked.map(({ episode }) => episode.uuid)).size;
  const missed = remainingEpisodes.totalCount - notes;
  const warning = `No words that say it were found in ${counted(missed, "note")} among its sources. If they tell it all the same, delete them too.`;
  const draw = (/** @type {Preview["blanked"][number]} */ { text, episode }) =>
    row(element("del", {}, text), dateText(episode.validAt, "DAY"));
  return [
    notes > 0 &&
      listed(`These words will be blanked in ${counted(notes, "note")}`, ["passage"], draw, async (page) => pageOf(blanked, page)),
    notes > 0 && element("p", { className: "hint" }, "Any other fact that was worded from them stays, in plain words."),
    missed > 0 && element("p", { className: "warning" }, warning),
  ];
}
