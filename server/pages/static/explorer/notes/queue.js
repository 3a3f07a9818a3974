/** The group's unfinished and failed jobs. The change feed has no jobs, so they are polled while a tab shows them. */
import { request } from "../api.js";
import { coalesced, view, whenChanged, whenCleared, whenDataChanged } from "../state.js";

/** @import { JobStatus } from "./jobs.js" */

const QUEUE = `
  query Queue($group: String!) {
    running: ingestJobs(groupIds: [$group], status: RUNNING, first: 1) { totalCount nodes { episode { uuid name } } }
    queued: ingestJobs(groupIds: [$group], status: QUEUED, first: 0) { totalCount }
    failed: ingestJobs(groupIds: [$group], status: FAILED, first: 0) { totalCount }
    serverInfo { model }
  }`;

const JOBS = `
  query Jobs($group: String!, $status: JobStatus!, $after: String) {
    ingestJobs(groupIds: [$group], status: $status, first: 1000, after: $after) { nodes { uuid } pageInfo { hasNextPage endCursor } }
  }`;

/**
 * @typedef {{uuid: string, name: string}} Named
 * @typedef {Record<"queued" | "failed", {totalCount: number}>
 *   & {running: {totalCount: number, nodes: {episode: Named}[]}, serverInfo: {model: string | null}}} QueueReply
 */

const BUSY_POLL_MS = 1500;
const IDLE_POLL_MS = 10_000;

const empty = () => ({
  counts: { RUNNING: 0, QUEUED: 0, FAILED: 0 },
  /** @type {Named | undefined} */
  beingRead: undefined,
  /** @type {string | null} Null on the local engine. */
  model: null,
});
export const queue = empty();

/** @type {Map<string | null, (hasNewData: boolean) => Promise<unknown>>} */
const refreshers = new Map();
let hasNewData = true;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let timer;

/**
 * Calls `refresh` while the tab is shown, whenever its jobs may have moved on. With `hasNewData`, so may all else.
 * @param {string} tab @param {(hasNewData: boolean) => Promise<unknown>} refresh
 */
export const keepFresh = (tab, refresh) => refreshers.set(tab, refresh);

const poll = coalesced(async () => {
  clearTimeout(timer);
  if (!refreshers.has(view.tab)) return;
  const [before, isStale] = [JSON.stringify(queue), hasNewData];
  hasNewData = false;
  // The tab's own requests would fail too, and it says why.
  await readQueue().catch(() => {});
  const isBusy = queue.counts.RUNNING + queue.counts.QUEUED > 0;
  if (isStale || isBusy || before !== JSON.stringify(queue)) await refreshers.get(view.tab)?.(isStale);
  timer = setTimeout(poll, isBusy ? BUSY_POLL_MS : IDLE_POLL_MS);
});

async function readQueue() {
  /** @type {QueueReply} */
  const { running, queued, failed, serverInfo } = await request(QUEUE, { group: view.group });
  queue.counts = { RUNNING: running.totalCount, QUEUED: queued.totalCount, FAILED: failed.totalCount };
  queue.beingRead = running.nodes[0]?.episode;
  queue.model = serverInfo.model;
}

export function refreshNow() {
  hasNewData = true;
  return poll();
}

/** Every job of the group that stands there. @param {JobStatus} status */
export async function allJobs(status) {
  const jobs = [];
  /** @type {string | null} */
  let after = null;
  do {
    /** @type {{ingestJobs: import("../paged-list.js").Connection<{uuid: string}>}} */
    const { ingestJobs } = await request(JOBS, { group: view.group, status, after });
    jobs.push(...ingestJobs.nodes);
    after = ingestJobs.pageInfo.hasNextPage ? ingestJobs.pageInfo.endCursor : null;
  } while (after);
  return jobs;
}

whenDataChanged(refreshNow);
whenChanged(["tab", "note", "knownAt"], refreshNow);
whenCleared(() => {
  clearTimeout(timer);
  Object.assign(queue, empty());
});
