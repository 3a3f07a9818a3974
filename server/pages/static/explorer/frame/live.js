/** Tells the page of each change to the group. A subscription brings them at once, and the group's cursor shows any that it missed. */
import { request, subscribe } from "../api.js";
import { byId } from "../dom.js";
import { dataChanged, scope, view, whenCleared } from "../state.js";

const CURSOR = "query Cursor($group: String!) { group(groupId: $group) { changeCursor } }";
const CHANGES = "subscription Changes($group: String!, $after: String) { graphChanged(groupId: $group, after: $after) { cursor } }";

/** One write is many changes, which should make one redraw. */
const PAUSE_MS = 250;
/** Behind a proxy that passes no sockets, the cursor alone keeps the page current. */
const MOST_SOCKET_FAILURES = 3;

const unwatched = () => ({
  /** @type {string | null} */
  cursor: null,
  isSubscribed: false,
  socketFailures: 0,
  hasHeard: false,
  hasMissed: false,
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  pause: undefined,
});
let watch = unwatched();

/** A request has failed, so some part may be out of date even if the group is not. */
export function noteFailure() {
  watch.hasMissed = true;
}

export function noteOutage() {
  Object.assign(watch, { hasMissed: true, socketFailures: 0 });
  byId("live").hidden = true;
}

/** Makes the scope ready, and at each later call catches up with what was missed. */
export async function catchUp() {
  /** @type {{group: {changeCursor: string} | null}} */
  const { group } = await request(CURSOR, { group: view.group });
  const cursor = group?.changeCursor ?? null;
  const isBehind = !scope.isReady || watch.hasMissed || (cursor !== watch.cursor && !(watch.isSubscribed && watch.hasHeard));
  Object.assign(watch, { cursor, hasHeard: false, hasMissed: false });
  if (watch.isSubscribed) watch.socketFailures = 0;
  else if (watch.socketFailures < MOST_SOCKET_FAILURES) follow(cursor);
  byId("live").hidden = false;
  if (isBehind) dataChanged();
}

/** @param {string | null} after */
function follow(after) {
  const lost = () => Object.assign(watch, { isSubscribed: false, socketFailures: watch.socketFailures + 1 });
  watch.isSubscribed = true;
  subscribe(CHANGES, { group: view.group, after }, { next: hear, error: lost, complete: lost });
}

function hear() {
  watch.hasHeard = true;
  if (watch.pause) return;
  watch.pause = setTimeout(() => {
    watch.pause = undefined;
    dataChanged();
  }, PAUSE_MS);
}

whenCleared(() => {
  clearTimeout(watch.pause);
  watch = unwatched();
  byId("live").hidden = true;
});
