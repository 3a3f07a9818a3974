/** What is being looked at. It lives in the URL, so a link or the Back button restores it. */
export const view = {};

const SINGLE = ["group", "validAt", "knownAt", "entity", "fact", "tab", "alone"];
const listeners = [];

function readUrl() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  return { ...Object.fromEntries(SINGLE.map((name) => [name, parameters.get(name)])), open: parameters.getAll("open") };
}

function apply(changes) {
  const changed = Object.keys(changes).filter((name) => JSON.stringify(changes[name]) !== JSON.stringify(view[name]));
  Object.assign(view, changes);
  for (const { names, listener } of listeners) if (names.some((name) => changed.includes(name))) listener();
  return changed.length > 0;
}

let pendingUrl;

/** With `passing`, as while a slider is dragged, it makes no entry in the history. */
export function show(changes, { passing = false } = {}) {
  if (!apply(changes)) return;
  const pairs = SINGLE.filter((name) => view[name] !== null).map((name) => [name, view[name]]);
  const url = `#${new URLSearchParams([...pairs, ...view.open.map((uuid) => ["open", uuid])])}`;
  clearTimeout(pendingUrl);
  // Browsers ration changes of the URL.
  if (passing) pendingUrl = setTimeout(() => history.replaceState(null, "", url), 150);
  else history.pushState(null, "", url);
}

export const whenChanged = (names, listener) => listeners.push({ names, listener });

export const showGroup = (group) =>
  show({ group, validAt: null, knownAt: null, entity: null, fact: null, alone: null, open: [] });
export const showEntity = (entity, more) => show({ entity, fact: null, tab: null, ...more });
export const showFact = (fact, more) => show({ fact, entity: null, tab: null, ...more });

/** Left alone, the server would take "true at" to be "known at". */
export const timeFilter = () => ({
  validAt: view.validAt ?? (view.knownAt && new Date().toISOString()),
  knownAt: view.knownAt,
});

Object.assign(view, readUrl());
addEventListener("popstate", () => {
  clearTimeout(pendingUrl);
  apply(readUrl());
});
