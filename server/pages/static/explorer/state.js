/**
 * The one owner of the page's state: the view, who is signed in, and the scope.
 *
 * A scope is one key looking at one group. It ends when either changes, or when the key is refused or expires. Then every
 * part is cleared, and no request of that scope ever settles, so a late reply cannot draw. A part needs three lines:
 *
 *     whenCleared(() => fill(panel));      // Drop all that came from the server or was typed, and enable the buttons.
 *     whenDataChanged(draw);               // The scope is ready, the group was written to, or the server is back.
 *     whenChanged(["note"], () => scope.isReady && draw());
 */

/**
 * @typedef {object} View What is being looked at. It lives in the URL, so a link or the Back button restores it.
 * @property {string | null} group
 * @property {string | null} validAt
 * @property {string | null} knownAt
 * @property {string | null} entity
 * @property {string | null} fact
 * @property {string | null} note The open episode.
 * @property {string | null} tab
 * @property {string | null} alone Set when the stage shows only what is in `open`.
 * @property {string[]} open The entities whose facts were brought onto the stage.
 *
 * @typedef {object} Viewer
 * @property {"READ" | "WRITE" | "ADMIN"} role
 * @property {string | null} name
 * @property {string[] | null} groupIds Null is every group.
 * @property {string | null} ownGroupId
 * @property {string | null} expiresAt
 */

import { storedKey, storeKey } from "./key.js";

const SINGLE = /** @type {const} */ (["group", "validAt", "knownAt", "entity", "fact", "note", "tab", "alone"]);
const NOTHING_CHOSEN = { validAt: null, knownAt: null, entity: null, fact: null, note: null, alone: null, open: [] };

const events = new EventTarget();
const emit = (/** @type {string} */ name, /** @type {string[]} */ detail = []) => events.dispatchEvent(new CustomEvent(name, { detail }));
const listenerTo = (/** @type {string} */ name) => (/** @type {() => unknown} */ listener) =>
  events.addEventListener(name, () => listener());

let ending = new AbortController();
const current = { signal: ending.signal, isReady: false };
const signedIn = { key: storedKey(), viewer: /** @type {Viewer | null} */ (null) };

/** @type {Readonly<View>} */
export const view = readUrl();

/** @type {Readonly<typeof current>} While `isReady`, the key is accepted and may read `view.group`. */
export const scope = current;

/** @type {Readonly<typeof signedIn>} The viewer is null until the server has accepted the key. */
export const session = signedIn;

export const canWrite = () => session.viewer !== null && session.viewer.role !== "READ";
export const canRead = (/** @type {string} */ group) => session.viewer !== null && (session.viewer.groupIds?.includes(group) ?? true);

export const whenCleared = listenerTo("cleared");
export const whenDataChanged = listenerTo("data");
export const whenViewerChanged = listenerTo("viewer");

/** @param {(keyof View)[]} names @param {() => unknown} listener */
export function whenChanged(names, listener) {
  events.addEventListener("view", (event) => names.some((name) => /** @type {CustomEvent} */ (event).detail.includes(name)) && listener());
}

/** Tells every part to read the group again. */
export function dataChanged() {
  current.isReady = true;
  emit("data");
}

/** Ends the scope and forgets the viewer, as when another key is entered or this one is refused. @param {string} key */
export function resetSession(key = session.key) {
  storeKey(key);
  Object.assign(signedIn, { key, viewer: null });
  endScope();
  emit("viewer");
}

/** @param {Viewer} viewer */
export function setViewer(viewer) {
  if (JSON.stringify(viewer) === JSON.stringify(session.viewer)) return;
  signedIn.viewer = viewer;
  emit("viewer");
}

export function endScope() {
  const ended = ending;
  ending = new AbortController();
  Object.assign(current, { signal: ending.signal, isReady: false });
  ended.abort();
  emit("cleared");
}

/**
 * Settles as the promise does, or never if the scope ends first: `const text = await inScope(file.text())`.
 * @template T @param {Promise<T>} promise @returns {Promise<T>}
 */
export function inScope(promise) {
  const { signal } = scope;
  return promise.finally(() => signal.aborted && new Promise(() => {}));
}

/**
 * Runs one call at a time; of the calls made meanwhile, only the last follows. Outside a ready scope it does nothing.
 * @param {() => Promise<unknown>} work
 */
export function coalesced(work) {
  /** @type {AbortSignal | null} */
  let runningIn = null;
  let again = false;
  return async () => {
    const { signal, isReady } = scope;
    again = isReady;
    if (runningIn === signal) return;
    runningIn = signal;
    try {
      while (again && !signal.aborted) {
        again = false;
        await work();
      }
    } finally {
      if (runningIn === signal) runningIn = null;
    }
  };
}

/** @returns {View} */
function readUrl() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  return /** @type {View} */ ({
    ...Object.fromEntries(SINGLE.map((name) => [name, parameters.get(name)])),
    open: parameters.getAll("open"),
  });
}

function urlOfView() {
  const pairs = SINGLE.flatMap((name) => (view[name] === null ? [] : [[name, view[name]]]));
  return `#${new URLSearchParams([...pairs, ...view.open.map((uuid) => ["open", uuid])])}`;
}

/** @param {Partial<View>} changes */
const changedBy = (changes) =>
  Object.entries(changes).flatMap(([name, value]) => (JSON.stringify(value) === JSON.stringify(Reflect.get(view, name)) ? [] : [name]));

/** @param {string[]} changed */
function announce(changed) {
  if (changed.includes("group")) endScope();
  emit("view", changed);
}

/** @type {ReturnType<typeof setTimeout> | undefined} */
let pendingUrl;
/** @type {string | undefined} */
let lastGesture;

/**
 * Changes the view, as a new entry in the browser's history. With `passing`, it rewrites the present entry.
 * Changes in a row that name the same `gesture`, as those of one slider do, share one new entry.
 * @param {Partial<View>} changes @param {{passing?: boolean, gesture?: string}} [options]
 */
export function show(changes, { gesture, passing = gesture !== undefined && gesture === lastGesture } = {}) {
  const changed = changedBy(changes);
  if (!changed.length) return;
  lastGesture = gesture;
  clearTimeout(pendingUrl);
  if (!passing && location.hash !== urlOfView()) history.replaceState(null, "", urlOfView());
  Object.assign(view, changes);
  // Browsers ration changes of the URL, and a dragged slider makes many.
  if (passing) pendingUrl = setTimeout(() => history.replaceState(null, "", urlOfView()), 150);
  else history.pushState(null, "", urlOfView());
  announce(changed);
}

/** @param {string | null} group @param {{passing?: boolean}} [options] */
export const showGroup = (group, options) => show({ ...NOTHING_CHOSEN, group }, options);
/** @param {string} entity @param {Partial<View>} [more] */
export const showEntity = (entity, more) => show({ entity, fact: null, tab: null, ...more });
/** @param {string} fact @param {Partial<View>} [more] */
export const showFact = (fact, more) => show({ fact, entity: null, tab: null, ...more });
/** @param {string} note @param {Partial<View>} [more] */
export const showNote = (note, more) => show({ note, tab: "notes", ...more });

/** A day takes in all that happened on it; today, all that has so far. @param {string} time */
function lastMomentOf(time) {
  const now = new Date().toISOString();
  if (!/^\d{4}-\d\d-\d\d$/.test(time)) return time;
  return now.startsWith(time) ? now : `${time}T23:59:59.999Z`;
}

/** The two sliders as the API's TimeFilter. Left alone, the server would take "true at" to be "known at". */
export const timeFilter = () => ({
  validAt: view.validAt ? lastMomentOf(view.validAt) : view.knownAt && new Date().toISOString(),
  knownAt: view.knownAt,
});

addEventListener("popstate", () => {
  clearTimeout(pendingUrl);
  lastGesture = undefined;
  const changed = changedBy(readUrl());
  Object.assign(view, readUrl());
  announce(changed);
});
