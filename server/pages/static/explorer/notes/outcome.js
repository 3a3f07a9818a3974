/** What became of one text or file that was sent. */
import { request } from "../api.js";
import { keepLit } from "../ask/steps.js";
import { counted, element, errorBox, fill } from "../dom.js";
import { PagedList, pageOf } from "../paged-list.js";
import { factRows } from "../parts.js";
import { FACT } from "../records.js";
import { redraw } from "../redraw.js";
import { opened, scene } from "../stage/scene.js";
import { show, showNote } from "../state.js";
import { actionButton, changeDetector, linkButton, remarks } from "./controls.js";
import { JobCard } from "./job-card.js";
import { cancelJobs, isUnfinished, JOB, retryJobs, stateOf, troubleOf } from "./jobs.js";

/**
 * @import { Job } from "./jobs.js"
 * @import { Fact } from "../records.js"
 * @typedef {{uuid: string, name: string, job?: Job}} SentNote
 * @typedef {{notes: string[], jobs: {episode: SentNote & {createdAt: string}}[], alreadyStored?: number}} Sent
 */

/** What `ingest` and `ingestFile` must select. */
export const SENT = "notes jobs { episode { uuid name createdAt } }";

const JOBS = `query SentJobs($uuids: [ID!]!) { graphNodes(uuids: $uuids) { ... on EpisodicNode { uuid name job { ...Job } } } } ${JOB}`;
const RESULT = `query Result($uuid: ID!) { ingestJob(uuid: $uuid) { edges { ...Fact } invalidated { ...Fact } } } ${FACT}`;
const NOTES_A_REQUEST = 500;
const FACTS_SHOWN = 6;

export class Outcome {
  #body = element("div");
  #problem = element("div");
  #repeats = element("div");
  element = element("section", { className: "outcome" });
  /** @type {Map<string, SentNote>} */
  #notes = new Map();
  /** @type {string[] | null} Null until the server has taken it. */
  #leftOut = null;
  #card = new JobCard();
  #hasChanged = changeDetector();
  /** @type {{edges: Fact[], invalidated: Fact[]} | null} */
  #result = null;
  #lists = [this.#factList("Facts", "edges"), this.#factList("Ended", "invalidated")];
  #isFile;

  /** @param {string} [fileName] */
  constructor(fileName) {
    this.#isFile = fileName !== undefined;
    this.element.ariaLabel = fileName ?? "Ingested text";
    fill(this.element, fileName && element("h4", { className: "file" }, fileName), this.#problem, this.#repeats, this.#body);
  }

  /** Shows how sending goes, or why it failed. @param {import("../dom.js").Children} news */
  say(news) {
    redraw(this.#body, () => news);
  }

  /** @param {Sent} sent */
  follow({ notes, jobs, alreadyStored = 0 }) {
    this.#leftOut = notes;
    this.#notes = new Map(jobs.map(({ episode }) => [episode.uuid, episode]));
    const repeats =
      alreadyStored === this.#notes.size
        ? "This was already in the group, so nothing was added."
        : `Of its notes, ${counted(alreadyStored, "was", "were")} already in the group.`;
    fill(this.#repeats, alreadyStored > 0 && element("p", {}, repeats));
    this.say(element("p", { className: "hint" }, "Stored."));
  }

  /** @param {boolean} hasNewData */
  async refresh(hasNewData) {
    if (!this.#leftOut) return;
    try {
      await this.#readJobs(hasNewData);
      const [only, another] = this.#notes.values();
      if (only?.job && !another) {
        this.#card.show(only.job);
        if (only.job.status === "SUCCEEDED" && (hasNewData || !this.#result)) await this.#readResult(only.job);
      }
      fill(this.#problem);
      if (this.#hasChanged([...this.#notes.values()])) this.say(this.#parts());
    } catch (error) {
      fill(this.#problem, errorBox(error));
    }
  }

  /** Jobs end in order, so a long chat is read only as far as something has changed. @param {boolean} hasNewData */
  async #readJobs(hasNewData) {
    const rank = (/** @type {SentNote} */ { job }) => (!job || isUnfinished(job) ? 0 : job.status === "FAILED" ? 1 : 2);
    const notes = [...this.#notes.values()].filter((note) => hasNewData || rank(note) < 2).sort((a, b) => rank(a) - rank(b));
    for (let start = 0; start < notes.length; start += NOTES_A_REQUEST) {
      const before = notes.slice(start, start + NOTES_A_REQUEST);
      /** @type {{graphNodes: (SentNote | null)[]}} */
      const { graphNodes } = await request(JOBS, { uuids: before.map((note) => note.uuid) });
      for (const [place, note] of graphNodes.entries()) note ? this.#notes.set(note.uuid, note) : this.#notes.delete(before[place].uuid);
      if (JSON.stringify(graphNodes) === JSON.stringify(before)) return;
    }
  }

  /** @param {Job} job */
  async #readResult({ uuid }) {
    /** @type {{ingestJob: {edges: Fact[], invalidated: Fact[]} | null}} */
    const { ingestJob } = await request(RESULT, { uuid });
    if (ingestJob && !this.#result && !this.#isFile) bringOntoStage(ingestJob.edges);
    this.#result = ingestJob;
    await Promise.all(this.#lists.map((list) => list.refresh()));
  }

  /** @param {string} title @param {"edges" | "invalidated"} field @returns {PagedList<Fact>} */
  #factList(title, field) {
    const load = async (/** @type {Parameters<typeof pageOf>[1]} */ page) => pageOf(this.#result?.[field] ?? [], page);
    return new PagedList({ title, noun: "fact", pageSize: FACTS_SHOWN, load, draw: (facts) => factRows(facts, () => field === "edges") });
  }

  #parts() {
    const notes = [...this.#notes.values()];
    const leftOut = remarks("Left out", this.#leftOut ?? []);
    if (notes.length > 1) return [summaryOf(notes), leftOut];
    if (!notes.length) return [element("p", { className: "hint" }, "No note of it is in the group."), leftOut];
    const [{ uuid, name }] = notes;
    const open = element(
      "p",
      {},
      linkButton("Open the note", () => showNote(uuid)),
    );
    return [!this.#isFile && element("h4", {}, name), this.#card.element, leftOut, this.#lists.map((list) => list.element), open];
  }
}

/** @param {Fact[]} facts */
function bringOntoStage(facts) {
  if (!scene.whole) show(opened(...new Set(facts.map((fact) => fact.source.uuid))), { passing: true });
  keepLit(facts.flatMap((fact) => [fact.uuid, fact.source.uuid, fact.target.uuid]));
}

/** A chat or an archive gives many notes. @param {SentNote[]} notes */
function summaryOf(notes) {
  const jobs = notes.flatMap((note) => note.job ?? []);
  const [unfinished, failed] = [jobs.filter(isUnfinished), jobs.filter((job) => job.status === "FAILED")];
  const states = [...Map.groupBy(jobs, stateOf)].map(([state, some]) => `${some.length.toLocaleString("en")} ${state.toLowerCase()}`);
  const troubles = new Set(jobs.flatMap((job) => troubleOf(job) ?? []));
  const dropped = notes.flatMap(
    ({ uuid, name, job }) => job?.dropped.map((why) => [linkButton(name, () => showNote(uuid)), `: ${why}`]) ?? [],
  );
  return [
    element("p", {}, `${counted(notes.length, "note")}: ${states.join(", ")}.`),
    unfinished.length > 0 && element("progress", { max: jobs.length, value: jobs.length - unfinished.length, ariaLabel: "Notes read" }),
    [...troubles].map((trouble) => element("p", { className: "reason" }, trouble)),
    remarks(`Not stored (${dropped.length})`, dropped),
    element(
      "div",
      { className: "buttons" },
      failed.length > 0 && actionButton("Retry", () => retryJobs(failed)),
      unfinished.length > 0 && actionButton("Cancel", () => cancelJobs(unfinished)),
      linkButton("Open the first note", () => showNote(notes[0].uuid)),
    ),
  ];
}
