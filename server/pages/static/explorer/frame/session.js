// @ts-nocheck
import { request, subscribe, whenFailed } from "../api.js";
import { byId, element, fill } from "../dom.js";
import { notice } from "../stage/notice.js";
import { canRead, dataChanged, resetSession, scope, session, setViewer, show, showGroup, view, whenChanged } from "../state.js";

const SESSION = "query Session { viewer { role name groupIds ownGroupId expiresAt } groups(first: 1000) { nodes { groupId } } }";
const CURSOR = "query Cursor($group: String!) { group(groupId: $group) { changeCursor } }";
const CHANGES = "subscription Changes($group: String!, $after: String) { graphChanged(groupId: $group, after: $after) { cursor } }";

let timer = null;
const later = (work, delay) => {
  const { signal } = scope;
  if (timer) return;
  timer = setTimeout(() => {
    timer = null;
    if (!signal.aborted) work();
  }, delay);
};

async function connect() {
  try {
    const { viewer, groups } = await request(SESSION);
    setViewer(viewer);
    const ids = [...new Set([...groups.nodes.map((group) => group.groupId), ...(viewer.groupIds ?? [])])];
    const chosen = ids.includes("demo") ? "demo" : (ids[0] ?? "notes");
    if (view.group === null) return show({ group: chosen }, { passing: true });
    if (!canRead(view.group)) return showGroup(chosen, { passing: true });
    fill(
      byId("group"),
      [...new Set([view.group, ...ids])].map((id) => element("option", { value: id, selected: id === view.group }, id)),
    );
    const { group } = await request(CURSOR, { group: view.group });
    subscribe(
      CHANGES,
      { group: view.group, after: group?.changeCursor },
      { next: () => later(dataChanged, 250), error: () => later(connect, 2000) },
    );
    byId("live").hidden = false;
    dataChanged();
  } catch (error) {
    notice("That did not load", error.message);
    later(connect, 2000);
  }
}

whenFailed((error) => {
  if (error.code !== "UNAUTHENTICATED") return;
  resetSession();
  notice("A key is needed", error.message, "Enter a key", () => byId("key").focus());
});
whenChanged(["group"], connect);
byId("group").onchange = ({ target }) => showGroup(target.value);
byId("key").value = session.key;
byId("key-form").onsubmit = (event) => event.preventDefault();
byId("key").onchange = ({ target }) => {
  resetSession(target.value.trim());
  connect();
};
connect();
