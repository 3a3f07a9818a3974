/** Asks the server, again and again, what the key may do and which groups there are. That is also how an outage is seen to end. */
import { ApiError, request, whenFailed } from "../api.js";
import { setNotice } from "../stage/notice.js";
import { canRead, endScope, inScope, scope, session, setViewer, show, showGroup, view, whenChanged, whenCleared } from "../state.js";
import { drawGroups, firstGroup, GROUPS, groupName } from "./groups.js";
import { askForKey, whenKeyEntered } from "./key.js";
import { catchUp, noteFailure, noteOutage } from "./live.js";

const SESSION = `query Session { viewer { role name groupIds ownGroupId expiresAt } ${GROUPS} }`;
const POLL_MS = 3000;
const PATIENCE_MS = 20_000;

/** @type {ReturnType<typeof setTimeout> | undefined} */
let nextPoll;
/** The group that was last open. Another key leaves it without a word, whereas a link to a closed group is explained. @type {string | null} */
let lastOpened = null;
/** An empty server has no group to open, so the page follows its first one, unless the user has begun to write. @type {string | null} */
let standIn = null;

async function check() {
  /** @type {{viewer: import("../state.js").Viewer, groups: import("./groups.js").Groups}} */
  const { viewer, groups } = await request(SESSION);
  setViewer(viewer);
  const first = firstGroup(groups);
  if (view.group === null) {
    standIn = groups.nodes.length ? null : first;
    return show({ group: first }, { passing: true });
  }
  if (groups.nodes.some(({ groupId }) => groupId === standIn)) standIn = null;
  const isLeft = view.group === standIn || (view.group === lastOpened && !canRead(view.group));
  if (isLeft && first !== view.group) return showGroup(first, { passing: true });
  drawGroups(groups);
  if (!canRead(view.group)) return refuseGroup(view.group, first);
  await catchUp();
  lastOpened = view.group;
  setNotice("session", null);
}

/** @param {string} group @param {string} instead */
function refuseGroup(group, instead) {
  if (scope.isReady) endScope();
  const action = canRead(instead) && { label: `Open ${groupName(instead)}`, run: () => showGroup(instead) };
  setNotice("session", { title: "No access", text: `This key may not read the group “${groupName(group)}”.`, action });
}

/** @param {ApiError} error */
function explain({ code, message }) {
  // With the server away, nothing else would say so.
  if (Date.parse(session.viewer?.expiresAt ?? "") <= Date.now()) return askForKey("Signed out", "The token has expired. Get a new one.");
  noteOutage();
  const action = { label: "Start over", run: () => showGroup(null) };
  if (code === "BAD_USER_INPUT") setNotice("session", { title: "This link cannot be shown", text: message, action });
  else setNotice("session", { title: "Reconnecting…", text: message, isBanner: scope.isReady });
}

async function poll() {
  const { signal } = scope;
  clearTimeout(nextPoll);
  nextPoll = undefined;
  const silence = new Promise((_, reject) => setTimeout(reject, PATIENCE_MS, new ApiError("The server does not answer.")));
  // A tab that nobody looks at has its subscription.
  if (!(document.hidden && scope.isReady)) await inScope(Promise.race([check(), silence])).catch(explain);
  silence.catch(() => {});
  if (!signal.aborted) nextPoll = setTimeout(poll, POLL_MS);
}

function connect() {
  setNotice("session", { title: "Loading…" });
  poll();
}

whenFailed(({ code, message }) => {
  if (code === "UNREACHABLE" || code === "STORE_UNAVAILABLE") noteFailure();
  if (code !== "UNAUTHENTICATED") return;
  if (!session.key) askForKey("A key is needed", "This server shows its memory only to those with a key or a token.");
  else askForKey(session.viewer ? "Signed out" : "The key was refused", message);
});
whenCleared(() => {
  clearTimeout(nextPoll);
  nextPoll = undefined;
});
whenChanged(["group"], connect);
whenKeyEntered(connect);
document.addEventListener("visibilitychange", () => nextPoll && poll());
document.querySelector("main")?.addEventListener("input", () => {
  standIn = null;
});
connect();
