/** The Ingest tab: a form for a text or files, and the outcome of each that was sent. */
import { mutate } from "../api.js";
import { byId, counted, element, errorBox, fill } from "../dom.js";
import { redraw } from "../redraw.js";
import { canWrite, scope, session, show, showGroup, view, whenChanged, whenCleared, whenViewerChanged } from "../state.js";
import { changeDetector, linkButton } from "./controls.js";
import { keepDraft } from "./draft.js";
import { acceptDrops } from "./dropping.js";
import { isUploading, upload } from "./files.js";
import { Outcome, SENT } from "./outcome.js";
import { keepFresh, queue, refreshNow } from "./queue.js";

const INGEST = `
  mutation Ingest($group: String!, $episode: EpisodeInput!) { ingest(groupId: $group, episodes: [$episode], wait: false) { ${SENT} } }`;

const content = element("textarea", {
  id: "content",
  rows: 5,
  required: true,
  ariaLabel: "Text to remember",
  placeholder: "Ada Brandt joined Lumen Works in May 2024.",
  onkeydown: (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  },
});
const name = element("input", { placeholder: "Optional", autocomplete: "off" });
const speaker = element("input", { placeholder: "Optional", autocomplete: "off" });
const saidOn = element("input", { id: "said-on", type: "date", min: "0001-01-01", max: "9999-12-31" });
const group = element("input", {
  id: "ingest-group",
  autocomplete: "off",
  pattern: "[A-Za-z0-9_\\-]{0,128}|[A-Za-z0-9][A-Za-z0-9_@.\\|+\\-]{0,127}",
  title: "Letters, digits, _ and -; after a first letter or digit, also @ . | +",
});
const picker = element("input", { type: "file", multiple: true, hidden: true, onchange: sendPicked });
const submit = element("button", { className: "primary" }, "Ingest");
const problem = element("div");
const labelled = (/** @type {string} */ label, /** @type {HTMLElement} */ field) => element("label", {}, label, field);
const groupLabel = labelled("Group", group);
/** @type {HTMLFormElement} */
const form = element(
  "form",
  { id: "ingest-form", onsubmit: sendText },
  content,
  element("div", { className: "row" }, labelled("Name", name), labelled("Who “I” is", speaker)),
  element("div", { className: "row" }, groupLabel, labelled("Said on", saidOn), submit),
  problem,
);
const dropZone = element(
  "div",
  { className: "drop-zone" },
  element(
    "div",
    {},
    "Drop files here, or ",
    linkButton("choose files", () => picker.click()),
    picker,
  ),
  element("small", {}, "PDF, Word, slides, text, e-mail and chat exports"),
);
const backlog = element("p", { className: "hint" });
const outcomeList = element("div", { id: "outcomes" });
const hasBacklogChanged = changeDetector();
/** @type {Outcome[]} */
let outcomes = [];

/** @param {Outcome[]} added */
function report(...added) {
  outcomes.push(...added);
  outcomeList.prepend(...added.map((outcome) => outcome.element));
  // On a phone they would be below the screen.
  added[0]?.element.scrollIntoView({ block: "nearest" });
}

/** Goes to the group that the form names, and gives false if the form has a mistake in it. */
function enterGroup() {
  if (![group, saidOn].every((field) => field.reportValidity())) return false;
  if (group.value !== view.group) showGroup(group.value);
  return true;
}

const details = () => ({ validAt: saidOn.value || null, speaker: speaker.value.trim() || null });

/** @param {SubmitEvent} event */
async function sendText(event) {
  event.preventDefault();
  if (content.readOnly || !enterGroup()) return;
  setSending(true);
  try {
    const episode = { content: content.value, name: name.value.trim() || null, ...details() };
    /** @type {{ingest: import("./outcome.js").Sent}} */
    const { ingest } = await mutate(INGEST, { group: view.group, episode });
    const outcome = new Outcome();
    outcome.follow(ingest);
    report(outcome);
    // Only now is the text safe: it is a note, whatever becomes of its job.
    content.value = name.value = "";
    refreshNow();
  } catch (error) {
    fill(problem, errorBox(error));
  }
  setSending(false);
}

/** @param {boolean} isSending */
function setSending(isSending) {
  if (isSending) fill(problem);
  content.readOnly = name.readOnly = isSending;
  submit.ariaDisabled = isSending ? "true" : null;
}

function sendPicked() {
  sendFiles([...(picker.files ?? [])].map((file) => ({ file, isFolder: false })));
  picker.value = "";
}

/** @param {import("./dropping.js").Dropped[]} files */
function sendFiles(files) {
  show({ tab: "ingest" });
  if (enterGroup()) report(...files.map((file) => upload(file, details())));
}

function drawBacklog() {
  const { RUNNING, QUEUED, FAILED } = queue.counts;
  if (!hasBacklogChanged(RUNNING + QUEUED, FAILED)) return;
  const counts = [
    RUNNING + QUEUED > 0 && `${counted(RUNNING + QUEUED, "note")} still to be read`,
    FAILED > 0 && `${counted(FAILED, "note")} whose reading failed`,
  ];
  const text = counts.filter(Boolean).join(", and ");
  redraw(backlog, () => text && [`This group has ${text}. `, linkButton("See the notes", () => show({ tab: "notes", note: null }))]);
}

function followViewer() {
  const isReader = session.viewer?.role === "READ";
  byId("tab-ingest").hidden = isReader;
  groupLabel.hidden = session.viewer?.groupIds?.length === 1;
  group.value = view.group ?? "";
  if (isReader && view.tab === "ingest") show({ tab: "notes" }, { passing: true });
  const refusal = element("p", { className: "hint" }, "Adding notes needs a key that may write.");
  redraw(byId("ingest"), () => (canWrite() ? [form, dropZone, backlog, outcomeList] : refusal));
}

keepDraft([content, name, speaker, saidOn]);
acceptDrops(() => canWrite() && scope.isReady, sendFiles);
keepFresh("ingest", (hasNewData) => {
  drawBacklog();
  return Promise.all(outcomes.map((outcome) => outcome.refresh(hasNewData)));
});
addEventListener("beforeunload", (event) => (content.value.trim() || isUploading()) && event.preventDefault());
whenViewerChanged(followViewer);
whenChanged(["group"], followViewer);
whenCleared(() => {
  outcomes = [];
  for (const part of [outcomeList, problem]) fill(part);
  setSending(false);
  drawBacklog();
});
followViewer();
