/** The list of the group's notes, or of those whose jobs stand at one point. */
import { request } from "../api.js";
import { dateText, momentText } from "../dates.js";
import { counted, element } from "../dom.js";
import { PAGE, PagedList } from "../paged-list.js";
import { redraw } from "../redraw.js";
import { canWrite, show, showNote, view, whenChanged, whenCleared } from "../state.js";
import { actionButton, changeDetector } from "./controls.js";
import { cancelJobs, JOB, retryJobs, stateBadge, troubleOf } from "./jobs.js";
import { allJobs, queue } from "./queue.js";
import { hasOwnName } from "./quotation.js";

/**
 * @typedef {keyof typeof queue.counts} Filter
 * @typedef {object} Row
 * @property {string} uuid
 * @property {string} name
 * @property {string} opening
 * @property {number} contentLength
 * @property {string} validAt
 * @property {string | null} speaker
 * @property {{name: string} | null} saga
 * @property {import("./jobs.js").Job | null} job
 */

const ROW = `fragment Row on EpisodicNode { uuid name opening contentLength validAt speaker saga { name } job { ...Job } } ${JOB}`;

const NOTES = `
  query Notes($group: String!, $knownAt: DateTime, $order: OrderField!, $first: Int!, $after: String) {
    episodicNodes(groupIds: [$group], knownAt: $knownAt, orderBy: {field: $order, descending: true}, first: $first, after: $after) {
      ${PAGE} nodes { ...Row }
    }
  } ${ROW}`;

const NOTES_BY_JOB = `
  query NotesByJob($group: String!, $status: JobStatus!, $first: Int!, $after: String) {
    ingestJobs(groupIds: [$group], status: $status, first: $first, after: $after) { ${PAGE} nodes { episode { ...Row } } }
  } ${ROW}`;

const LONG_CHARACTERS = 1000;

/** @type {Record<Filter, string>} */
const FILTERS = { RUNNING: "being read", QUEUED: "waiting", FAILED: "failed" };

/** @type {Filter | null} */
let filter = null;
const haveControlsChanged = changeDetector();
const controls = element("div");
const order = element(
  "select",
  { ariaLabel: "Order of the notes", onchange: () => startOver(filter) },
  element("option", { value: "VALID_AT" }, "Latest said first"),
  element("option", { value: "CREATED_AT" }, "Latest added first"),
);
const list = new PagedList({ noun: "note", pageSize: 40, load, draw: (rows) => rows.map(drawRow), empty: "No notes." });

export const listElement = element("div", { className: "note-list" }, controls, list.element);

export async function refreshList() {
  if (filter && !queue.counts[filter]) filter = null;
  await list.refresh();
  drawControls();
}

/** @param {Filter | null} wanted */
function startOver(wanted) {
  filter = wanted;
  list.clear();
  return refreshList();
}

/** @param {{first: number, after: string | null}} page @returns {Promise<import("../paged-list.js").Connection<Row>>} */
async function load(page) {
  const { group, knownAt } = view;
  if (!filter) {
    /** @type {{episodicNodes: import("../paged-list.js").Connection<Row>}} */
    const { episodicNodes } = await request(NOTES, { group, knownAt, order: order.value, ...page });
    return episodicNodes;
  }
  /** @type {{ingestJobs: import("../paged-list.js").Connection<{episode: Row}>}} */
  const { ingestJobs } = await request(NOTES_BY_JOB, { group, status: filter, ...page });
  return { ...ingestJobs, nodes: ingestJobs.nodes.map((job) => job.episode) };
}

function drawControls() {
  if (!haveControlsChanged(filter, queue.counts, list.totalCount, view.knownAt, canWrite())) return;
  const heading = element("h2", {}, counted(list.totalCount, "note"), filter && ` ${FILTERS[filter]}`);
  const add = canWrite() && element("button", { type: "button", onclick: () => show({ tab: "ingest" }) }, "Add");
  redraw(controls, () => [
    element("div", { className: "list-head" }, heading, !filter && list.totalCount > 1 && order, add),
    // Jobs have no history, so they are left out of a view of the past.
    view.knownAt ? element("p", { className: "hint" }, `As known at ${momentText(view.knownAt)}.`) : filterChips(),
    canWrite() && bulkButtons(),
  ]);
}

function filterChips() {
  const chip = (/** @type {Filter | null} */ status, /** @type {string} */ label) =>
    element(
      "button",
      {
        type: "button",
        className: "chip",
        key: `filter ${status}`,
        ariaPressed: String(status === filter),
        onclick: () => startOver(status),
      },
      label,
    );
  const statuses = /** @type {Filter[]} */ (Object.keys(FILTERS)).filter((status) => queue.counts[status]);
  const chips = statuses.map((status) => chip(status, `${queue.counts[status].toLocaleString("en")} ${FILTERS[status]}`));
  return chips.length > 0 && element("div", { className: "chips", role: "group", ariaLabel: "Notes to show" }, chip(null, "All"), chips);
}

function bulkButtons() {
  const status = filter;
  if (!status) return null;
  return element(
    "div",
    { className: "buttons" },
    status !== "RUNNING" && actionButton("Retry all", async () => retryJobs(await allJobs(status))),
    status !== "FAILED" && actionButton("Cancel all", async () => cancelJobs(await allJobs(status))),
  );
}

/** @param {Row} note */
function drawRow(note) {
  const { uuid, name, opening, contentLength, validAt, speaker, saga } = note;
  const job = !view.knownAt && note.job && (note.job.status !== "SUCCEEDED" || note.job.dropped.length > 0) && note.job;
  const trouble = job && troubleOf(job);
  const isCut = contentLength > [...opening].length;
  const size = contentLength > LONG_CHARACTERS && counted(contentLength, "character");
  // An imported chat's name ends in a hash, which only keeps it apart from its namesakes.
  const series = saga?.name.replace(/ \([0-9a-f]{8,}\)$/, "");
  const about = [dateText(validAt, "DAY"), !opening.startsWith(`${speaker}:`) && speaker, series, size].filter(Boolean).join(" · ");
  return element(
    "button",
    { type: "button", className: "note-row", key: uuid, onclick: () => showNote(uuid) },
    hasOwnName(note) && element("b", {}, name),
    element("span", { className: "opening" }, opening, isCut && "…"),
    element("small", {}, about, job && stateBadge(job)),
    trouble && element("small", { className: "trouble" }, trouble),
  );
}

whenChanged(["knownAt"], () => {
  filter = null;
});
whenCleared(() => {
  filter = null;
  haveControlsChanged();
  controls.replaceChildren();
});
