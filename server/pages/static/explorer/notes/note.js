/** One note, opened whole. */
import { request } from "../api.js";
import { dateText, isNoLater, momentText } from "../dates.js";
import { element, errorBox, fill } from "../dom.js";
import { confirmErasure } from "../mend/erase.js";
import { PAGE, PagedList, pageOf } from "../paged-list.js";
import { attributeList, entityChip, factRows } from "../parts.js";
import { redraw } from "../redraw.js";
import { canWrite, show, showNote, view } from "../state.js";
import { actionButton, changeDetector, linkButton } from "./controls.js";
import { JobCard } from "./job-card.js";
import { JOB } from "./jobs.js";
import { markedText, revealFact } from "./marked-text.js";
import { NoteContent } from "./note-content.js";
import { factsOfNote, holds } from "./note-facts.js";
import { refreshNow } from "./queue.js";
import { hasOwnName } from "./quotation.js";

/**
 * @typedef {{uuid: string, createdAt: string}} Neighbour
 * @typedef {Record<"uuid" | "groupId" | "name" | "content" | "validAt" | "createdAt" | "sourceDescription", string>
 *   & Record<"previous" | "next" | "nextVersion", Neighbour | null>
 *   & {speaker: string | null, attributes: Record<string, unknown>, saga: {name: string} | null}} Note
 */

const NOTE = `
  query Note($uuid: ID!) {
    episodicNode(uuid: $uuid) {
      uuid groupId name validAt createdAt sourceDescription speaker attributes saga { name }
      previous { uuid createdAt } next { uuid createdAt } nextVersion { uuid createdAt }
    }
  }`;
const NOTE_JOB = `query NoteJob($uuid: ID!) { episodicNode(uuid: $uuid) { job { ...Job } } } ${JOB}`;
const MENTIONS = `
  query Mentions($uuid: ID!, $first: Int!, $after: String) {
    episodicNode(uuid: $uuid) { mentions(first: $first, after: $after) { ${PAGE} nodes { uuid name labels } } }
  }`;

const isKnown = (/** @type {Neighbour} */ { createdAt }) => !view.knownAt || isNoLater(createdAt, view.knownAt);
const hint = (/** @type {import("../dom.js").Children[]} */ ...words) => element("p", { className: "hint" }, words);

export class OpenNote {
  #body = element("div", {}, hint("Loading…"));
  #problem = element("div");
  #back = element("button", { type: "button", className: "back", onclick: () => show({ note: null }) }, "← All notes");
  #delete = actionButton("Delete note…", () => deleteNote(this.uuid));
  #bar = element("div", { className: "bar" }, this.#back);
  element = element("article", { className: "note", tabIndex: -1, ariaLabel: "Note" }, this.#bar, this.#problem, this.#body);
  #job = new JobCard();
  #text = element("div", { className: "note-text", tabIndex: 0, role: "region", ariaLabel: "The note's text" });
  /** @type {import("./marked-text.js").QuotedFact[]} */
  #facts = [];
  #factList = new PagedList({
    title: "Facts",
    noun: "fact",
    load: async (page) => pageOf(this.#facts, page),
    draw: (facts) => factRows(facts, holds),
  });
  #mentions = new PagedList({
    title: "Names",
    noun: "entity",
    plural: "entities",
    load: async (page) => {
      /** @type {{episodicNode: {mentions: import("../paged-list.js").Connection<import("../records.js").Entity>} | null}} */
      const { episodicNode } = await request(MENTIONS, { uuid: this.uuid, ...page });
      return episodicNode?.mentions;
    },
    draw: (entities) => element("div", { className: "chips" }, entities.map(entityChip)),
  });
  #hasChanged = changeDetector();
  #hasTextChanged = changeDetector();
  #content;

  /** @param {string} uuid */
  constructor(uuid) {
    this.uuid = uuid;
    this.#content = new NoteContent(uuid);
  }

  /** @param {boolean} hasNewData Without it, only the job is read again. */
  async refresh(hasNewData) {
    try {
      await Promise.all([this.#readJob(), hasNewData && this.#readNote()]);
      if (hasNewData) fill(this.#problem);
    } catch (error) {
      fill(this.#problem, errorBox(error, refreshNow));
    }
  }

  redrawFacts() {
    this.#factList.redraw();
  }

  /** Scrolls to the words of the fact that Details shows. */
  reveal() {
    if (view.fact) revealFact(this.#text, view.fact);
  }

  async #readJob() {
    /** @type {{episodicNode: {job: import("./jobs.js").Job | null} | null}} */
    const { episodicNode } = await request(NOTE_JOB, { uuid: this.uuid });
    this.#job.element.hidden = !episodicNode?.job || Boolean(view.knownAt);
    if (episodicNode?.job) this.#job.show(episodicNode.job);
  }

  async #readNote() {
    /** @type {[{episodicNode: Omit<Note, "content"> | null}, string, import("./marked-text.js").QuotedFact[]]} */
    const [{ episodicNode }, content, facts] = await Promise.all([
      request(NOTE, { uuid: this.uuid }),
      this.#content.read(),
      factsOfNote(this.uuid, view.knownAt),
    ]);
    const note = episodicNode?.groupId === view.group ? { ...episodicNode, content } : null;
    this.#facts = facts;
    // Mentions have no history.
    if (view.knownAt) this.#mentions.clear();
    await Promise.all([this.#factList.refresh(), !view.knownAt && this.#mentions.refresh()]);
    const isFirstSight = !this.#text.isConnected;
    if (this.#hasTextChanged(note?.content, facts)) redraw(this.#text, () => note && markedText(note.content, facts));
    if (
      this.#hasChanged(
        note,
        view.knownAt,
        canWrite(),
        facts.map((fact) => fact.quotes.length),
      )
    )
      redraw(this.#body, () => this.#parts(note));
    if (!(canWrite() && note && isKnown(note))) this.#delete.remove();
    else if (!this.#delete.isConnected) this.#bar.append(this.#delete);
    if (isFirstSight) this.reveal();
  }

  /** @param {Note | null} note */
  #parts(note) {
    if (!note) return hint("This note is not in the group. It may have been deleted.");
    if (!isKnown(note))
      return hint(
        "The server did not have this note yet at the time of Known at. ",
        linkButton("Show the latest", () => show({ knownAt: null })),
      );
    const { name, content, validAt, createdAt, speaker, saga, sourceDescription } = note;
    const goTo = (/** @type {Neighbour | null} */ other, /** @type {string} */ label) =>
      other && isKnown(other) && linkButton(label, () => showNote(other.uuid));
    const neighbours = [goTo(note.previous, "← Previous"), goTo(note.next, "Next →"), goTo(note.nextVersion, "Newer version →")];
    const origin = {
      stored: momentText(createdAt),
      ...(saga && { "part of": saga.name }),
      ...(sourceDescription && { from: sourceDescription }),
    };
    const hasGuesses = this.#text.querySelector(".guess");
    return [
      element("h2", { className: hasOwnName({ name, opening: content }) ? "" : "untitled" }, name),
      hint(`Said ${dateText(validAt, "DAY")}`, speaker && ` by ${speaker}`),
      this.#job.element,
      this.#text,
      this.#facts.length > 0 &&
        hint("Marked words lead to their fact.", hasGuesses && " Dotted ones are the closest to a fact that has no quote."),
      neighbours.some(Boolean) && element("nav", { className: "buttons", ariaLabel: "Notes around this one" }, neighbours),
      this.#factList.element,
      this.#mentions.element,
      element("h3", {}, "About"),
      attributeList(origin),
      attributeList(note.attributes),
    ];
  }
}

/** @param {string} uuid */
async function deleteNote(uuid) {
  const isDone = await confirmErasure({ mutation: "deleteNodes", uuid, title: "Delete this note?", action: "Delete" });
  if (isDone) show({ note: null });
}
