/** The key's field, and the line beside it that says who is signed in. */
import { byId } from "../dom.js";
import { cleanKey } from "../key.js";
import { setNotice } from "../stage/notice.js";
import { resetSession, session, whenViewerChanged } from "../state.js";

const ROLES = { READ: "can read", WRITE: "can write", ADMIN: "admin" };
const field = byId("key", HTMLInputElement);

/** Clears the page, and asks for a key. @param {string} title @param {string} text */
export function askForKey(title, text, key = session.key) {
  resetSession(key);
  const run = () => {
    field.focus();
    field.select();
  };
  setNotice("session", { title, text, action: { label: "Enter a key", run } });
}

/** @param {() => void} connect Is called once the page has been cleared for another key. */
export function whenKeyEntered(connect) {
  const enter = () => {
    const key = cleanKey(field.value);
    const [odd] = key.match(/[^\x20-\x7e\xa0-\xff]/u) ?? [];
    if (odd) return askForKey("That is not a key", `It has the character ${odd}, which no key can have. Copy it again as plain text.`, "");
    if (key === session.key && session.viewer) return;
    resetSession(key);
    connect();
  };
  field.onchange = enter;
  field.oninput = () => field.value || enter();
  byId("key-form").onsubmit = (event) => {
    event.preventDefault();
    enter();
  };
  byId("sign-out").onclick = () => {
    field.value = "";
    field.focus();
    enter();
  };
}

field.value = session.key;
whenViewerChanged(() => {
  const { viewer, key } = session;
  byId("viewer").textContent = viewer && key ? [viewer.name, ROLES[viewer.role]].filter(Boolean).join(" · ") : "";
  byId("sign-out").hidden = !(viewer && key);
});
