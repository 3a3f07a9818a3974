import { request } from "../api.js";
import { STEP, StepList } from "../ask/steps.js";
import { counted, element, errorBox, fill } from "../dom.js";
import { redraw } from "../redraw.js";
import { canWrite, showNote } from "../state.js";
import { actionButton, changeDetector, linkButton, remarks } from "./controls.js";
import { cancelJobs, isUnfinished, retryJobs, stateBadge, troubleOf } from "./jobs.js";
import { allJobs, queue } from "./queue.js";

/** @import { Job } from "./jobs.js" */

const STEPS = `query Steps($uuid: ID!) { ingestJob(uuid: $uuid) { chainOfThought { ${STEP} } } }`;
const SLOW_SECONDS = 10;

/** A job's state and the reason for it, what it dropped, its steps, and the buttons that retry or cancel it. */
export class JobCard {
  element = element("div", { className: "job" });
  #status = element("div", { role: "status" });
  #clock = element("p", { className: "hint" });
  #rest = element("div");
  #stepList = element("div");
  #steps = element("details", { ontoggle: () => this.#loadSteps() }, element("summary", {}, "Steps"), this.#stepList);
  #hasChanged = changeDetector();
  #haveStepsChanged = changeDetector();
  #uuid = "";

  constructor() {
    fill(this.element, this.#status, this.#clock, this.#rest, this.#steps);
  }

  /** @param {Job} job */
  show(job) {
    this.#uuid = job.uuid;
    this.#steps.hidden = job.attempts === 0;
    this.#loadSteps();
    const wait = waitText(job);
    if (wait !== this.#clock.textContent) fill(this.#clock, wait);
    if (!this.#hasChanged(job, canWrite(), job.status === "QUEUED" && queue.beingRead)) return;
    redraw(this.#status, () => [stateBadge(job), explanation(job)]);
    redraw(this.#rest, () => [remarks(`Not stored (${job.dropped.length})`, job.dropped), canWrite() && buttons(job)]);
  }

  async #loadSteps() {
    if (!this.#steps.open) return;
    try {
      /** @type {{ingestJob: {chainOfThought: Parameters<StepList["add"]>[0][]} | null}} */
      const { ingestJob } = await request(STEPS, { uuid: this.#uuid });
      const steps = ingestJob?.chainOfThought ?? [];
      if (!this.#haveStepsChanged(steps)) return;
      const list = element("ol", { className: "steps" });
      const shown = new StepList(list);
      for (const step of steps) shown.add(step);
      redraw(this.#stepList, () => (steps.length ? list : element("p", { className: "hint" }, "No steps are recorded.")));
    } catch (error) {
      this.#haveStepsChanged();
      fill(this.#stepList, errorBox(error));
    }
  }
}

/** @param {Job} job */
function explanation(job) {
  const trouble = troubleOf(job);
  const line = (/** @type {import("../dom.js").Children[]} */ ...words) => element("p", {}, words);
  const reason = (/** @type {string} */ lead) => trouble && element("p", { className: "reason" }, lead, trouble);
  if (job.status === "SUCCEEDED") return job.summary && line(job.summary);
  if (job.status === "FAILED") return [line("The text is stored and can be searched, but no facts were taken from it."), reason("")];
  if (job.status === "RUNNING") {
    const doing = queue.model ? `The text is stored, and waits for the reply of the model ${queue.model}.` : "The text is stored.";
    return [line(doing), reason("The last attempt failed: ")];
  }
  if (job.delay) return [line(`The text is stored. The next attempt to read it is at ${timeText(job.delay.nextAttemptAt)}.`), reason("")];
  const ahead = queue.beingRead;
  const behind = ahead && [" behind ", linkButton(ahead.name, () => showNote(ahead.uuid))];
  return line("The text is stored, and waits for its turn", behind, ".");
}

/** @param {string} time */
function timeText(time) {
  const date = new Date(time);
  return date.toDateString() === new Date().toDateString() ? date.toLocaleTimeString() : date.toLocaleString();
}

/** @param {Job} job */
function waitText(job) {
  const seconds = Math.floor((Date.now() - Date.parse(job.createdAt)) / 1000);
  if (!isUnfinished(job) || seconds < SLOW_SECONDS) return "";
  const format = new Intl.RelativeTimeFormat("en");
  const [size, unit] = seconds < 120 ? [1, "second"] : seconds < 7200 ? [60, "minute"] : [3600, "hour"];
  const sent = format.format(-Math.floor(seconds / size), /** @type {Intl.RelativeTimeFormatUnit} */ (unit));
  return `Sent ${sent}${job.attempts > 1 ? `, ${counted(job.attempts, "attempt")} so far` : ""}. It goes on if you leave this page.`;
}

/** @param {Job} job */
function buttons(job) {
  const retry = (job.status === "FAILED" || job.delay) && actionButton(job.delay ? "Retry now" : "Retry", () => retryNow(job), "retry");
  const cancel = isUnfinished(job) && actionButton("Cancel", () => cancelJobs([job]));
  return (retry || cancel) && element("div", { className: "buttons" }, retry, cancel);
}

/** A pause belongs to the job at the head of the queue, which may be another. @param {Job} job */
const retryNow = async (job) => retryJobs(job.delay ? await allJobs("QUEUED") : [job]);
