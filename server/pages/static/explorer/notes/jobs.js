/** What a job's state is called, why it is in it, and how it is retried or cancelled. */
import { mutate } from "../api.js";
import { element } from "../dom.js";

/**
 * @typedef {"QUEUED" | "RUNNING" | "SUCCEEDED" | "FAILED"} JobStatus
 * @typedef {object} Job
 * @property {string} uuid
 * @property {JobStatus} status
 * @property {number} attempts
 * @property {string} createdAt
 * @property {string | null} engine
 * @property {string | null} summary
 * @property {string[]} dropped
 * @property {{code: string, message: string} | null} error
 * @property {{reason: {message: string}, nextAttemptAt: string} | null} delay
 */

export const JOB = `
  fragment Job on IngestJob {
    uuid status attempts createdAt engine summary dropped error { code message } delay { reason { message } nextAttemptAt }
  }`;

const RETRY = "mutation Retry($uuids: [ID!]!) { retryIngest(jobUuids: $uuids, wait: false) { notes } }";
const CANCEL = "mutation Cancel($uuids: [ID!]!) { cancelIngest(jobUuids: $uuids) { notes } }";
const JOBS_A_WRITE = 1000;

/** @param {string} mutation @returns {(jobs: {uuid: string}[]) => Promise<void>} */
const inBatches = (mutation) => async (jobs) => {
  for (let start = 0; start < jobs.length; start += JOBS_A_WRITE)
    await mutate(mutation, { uuids: jobs.slice(start, start + JOBS_A_WRITE).map((job) => job.uuid) });
};
export const retryJobs = inBatches(RETRY);
export const cancelJobs = inBatches(CANCEL);

export const isUnfinished = (/** @type {Job} */ { status }) => status === "QUEUED" || status === "RUNNING";
const isCancelled = (/** @type {Job} */ { status, error }) => status === "FAILED" && error?.code === "CANCELLED";

/** @param {Job} job */
export function stateOf(job) {
  if (isCancelled(job)) return "Cancelled";
  if (job.status === "SUCCEEDED") return job.dropped.length ? "Read in part" : job.engine ? "Read" : "Stored";
  return { QUEUED: "Waiting", RUNNING: "Being read", FAILED: "Failed" }[job.status];
}

/** @param {Job} job */
export const stateBadge = (job) =>
  element("span", { className: `state ${job.dropped.length ? "partial" : job.status.toLowerCase()}` }, stateOf(job));

/** What holds the job up or made it fail, if anything does. @param {Job} job */
export function troubleOf(job) {
  const message = isCancelled(job) ? null : (job.delay?.reason ?? job.error)?.message;
  // The page has a button for what the API's messages advise.
  return message?.replace(/ [^.]* with retryIngest\.$/, "") ?? null;
}
