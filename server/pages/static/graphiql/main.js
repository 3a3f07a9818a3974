import { byId } from "../explorer/dom.js";
import { cleanKey, storedKey, storeKey } from "../explorer/key.js";
import { createFetcher } from "./fetcher.js";
import { removeSavedHeaders, storage } from "./storage.js";

const DEMO = '{ group(groupId: "demo") { groupId } }';

removeSavedHeaders();
const examples = await (await fetch(new URL("examples.graphql", import.meta.url))).text();
// Each example starts at a comment that follows an empty line, and becomes a tab.
const defaultTabs = examples.split(/\n\n(?=#)/).map((query) => ({ query }));

const field = byId("key", HTMLInputElement);
const status = byId("status");
const root = ReactDOM.createRoot(byId("graphiql"));
let ending = new AbortController();
let starts = 0;

/** Starts GraphiQL anew, so that it fetches the schema again and keeps no result that another key was given. */
async function start() {
  ending.abort();
  ending = new AbortController();
  const key = storedKey();
  const fetcher = createFetcher(key, ending.signal);
  field.value = key;
  root.render(
    React.createElement(GraphiQL, { key: ++starts, fetcher, storage, defaultTabs, defaultQuery: "", shouldPersistHeaders: false }),
  );
  showStatus("");
  const reply = /** @type {import("./fetcher.js").Reply} */ (await fetcher({ query: DEMO }));
  showStatus(...statusOf(reply, key));
}

/** @param {import("./fetcher.js").Reply} reply @param {string} key @returns {[text: string, hasFailed?: boolean]} */
function statusOf({ data, errors: [error] = [] }, key) {
  const code = error?.extensions?.code;
  if (code === "UNAUTHENTICATED") return [key ? error.message : "This server needs a key. Enter it once, for every tab.", true];
  if (code === "FORBIDDEN") return ['This key may not read the group "demo". In the examples, put one of the groups that Start lists.'];
  if (error) return [error.message, true];
  return [Object(data).group ? "" : 'The examples after Start read the group "demo". To load it, start the server with --demo.'];
}

/** @param {string} text */
function showStatus(text, hasFailed = false) {
  status.textContent = text;
  status.classList.toggle("failed", hasFailed);
}

function takeKey() {
  const key = cleanKey(field.value);
  // Enter on the same key tries again after a failure, and otherwise keeps the results.
  if (key === storedKey() && !status.classList.contains("failed")) return;
  storeKey(key);
  start();
}

field.onchange = takeKey;
// A click that took the focus from a pasted key would land on the GraphiQL that is about to go.
field.addEventListener("input", (event) => event instanceof InputEvent && event.inputType === "insertFromPaste" && takeKey());
byId("key-form").onsubmit = (event) => {
  event.preventDefault();
  takeKey();
};
// The Back button can restore this page as it was left, after the explorer has changed the key.
addEventListener("pageshow", ({ persisted }) => persisted && field.value !== storedKey() && start());
start();
