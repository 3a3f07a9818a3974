/** Where GraphiQL keeps its tabs, history and settings: localStorage, without any request's headers, which may hold a key. */

const PREFIX = "graphiql:";
const ONLY_ABOUT_HEADERS = ["headers", "shouldPersistHeaders"].map((name) => PREFIX + name);
const WITH_HEADERS_INSIDE = ["queries", "favorites", "tabState"].map((name) => PREFIX + name);

const savedNames = () => Object.keys(localStorage).filter((name) => name.startsWith(PREFIX));

/** Gives null for what must not be saved. A tab's `hash` repeats its headers. @param {string} name @param {string} value */
function withoutHeaders(name, value) {
  if (ONLY_ABOUT_HEADERS.includes(name)) return null;
  if (!WITH_HEADERS_INSIDE.includes(name)) return value;
  try {
    return JSON.stringify(JSON.parse(value), (field, content) => (field === "headers" || field === "hash" ? null : content));
  } catch {
    return null;
  }
}

/** GraphiQL saves its query only once that is edited. If it starts with saved tabs and no query, it opens a blank tab. */
function queryOfOpenTab() {
  const { tabs, activeTabIndex } = JSON.parse(localStorage.getItem(`${PREFIX}tabState`) ?? "{}") ?? {};
  return tabs?.[activeTabIndex]?.query ?? null;
}

export const storage = {
  getItem: (/** @type {string} */ name) => localStorage.getItem(name) ?? (name === `${PREFIX}query` ? queryOfOpenTab() : null),
  removeItem: (/** @type {string} */ name) => localStorage.removeItem(name),

  /** @param {string} name @param {string} value */
  setItem(name, value) {
    const safe = withoutHeaders(name, value);
    if (safe === null) localStorage.removeItem(name);
    else localStorage.setItem(name, safe);
  },

  clear() {
    for (const name of savedNames()) localStorage.removeItem(name);
  },

  get length() {
    return savedNames().length;
  },
};

/** Earlier versions of this page saved headers with the history. */
export function removeSavedHeaders() {
  for (const name of savedNames()) storage.setItem(name, storage.getItem(name) ?? "");
}
