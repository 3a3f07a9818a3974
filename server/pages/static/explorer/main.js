import { request, storedKey, subscribe, useKey } from "./api.js";
import "./ask.js";
import { drawClocks, moveThumbs } from "./clocks.js";
import { drawDetails } from "./details.js";
import { byId, coalesced, counted, element, fill } from "./dom.js";
import "./finder.js";
import { drawGraph, markGraph } from "./graph.js";
import "./ingest.js";
import { loadGroup, loadStage, scene } from "./scene.js";
import "./tabs.js";
import { show, showGroup, view, whenChanged } from "./view.js";

const GROUPS = "query Groups { groups(first: 1000) { nodes { groupId } } }";
const CHANGES = "subscription Changes($group: String!, $after: String) { graphChanged(groupId: $group, after: $after) { cursor } }";
const LIVE_PAUSE_MS = 250;
const RECONNECT_MS = 3000;

const stage = document.querySelector(".stage");
let groupIsStale = true;
let watched = null;
let timer = null;

function notice(title, text, action, onclick) {
  const button = action && element("button", { className: "primary", onclick }, action);
  fill(byId("notice"), title && element("h2", {}, title), text && element("p", {}, text), button);
}

async function listGroups() {
  const ids = (await request(GROUPS)).groups.nodes.map((group) => group.groupId).sort();
  if (view.group === null && ids.length) show({ group: ids.includes("demo") ? "demo" : ids[0] }, { passing: true });
  const listed = view.group === null || ids.includes(view.group) ? ids : [view.group, ...ids];
  const options = listed.map((id) => element("option", { value: id, selected: id === view.group }, id || "Default group"));
  fill(byId("group"), options.length ? options : element("option", { disabled: true, selected: true }, "No groups"));
}

function reloadSoon(delay) {
  timer ??= setTimeout(() => {
    timer = null;
    reload();
  }, delay);
}

function unwatch() {
  watched?.stop();
  watched = null;
  byId("live").hidden = true;
}

function watch(group) {
  if (watched?.group === group) return;
  unwatch();
  const stop = subscribe(CHANGES, { group, after: scene.group?.changeCursor }, {
    next: () => reloadSoon(LIVE_PAUSE_MS),
    error: () => {
      unwatch();
      reloadSoon(RECONNECT_MS);
    },
  });
  watched = { group, stop };
  byId("live").hidden = false;
}

async function load() {
  if (groupIsStale) {
    await listGroups();
    groupIsStale = false;
    if (view.group === null) return;
    const { group } = view;
    await loadGroup();
    watch(group);
  }
  if (view.group !== null) await loadStage();
}

function draw() {
  drawGraph();
  drawClocks();
  drawDetails();
  const hidden = scene.hidden ? `, and ${scene.hidden.toLocaleString("en")} more not drawn` : "";
  byId("counts").textContent = scene.facts.size ? `${counted(scene.holding.size, "fact")} true at this time${hidden}` : "";
  byId("overview").hidden = !view.alone && !view.open.length;
  if (scene.entities.size) notice();
  else if (view.alone) notice("Not found", "This entity is no longer stored.", "Start over", startOver);
  else notice("No facts here yet", "Write a sentence or two, and watch them become a graph.", "Ingest some text", startWriting);
}

const refresh = coalesced(async () => {
  stage.ariaBusy = "true";
  try {
    await load();
    draw();
  } catch (error) {
    groupIsStale = true;
    if (["UNAUTHENTICATED", "FORBIDDEN"].includes(error.code)) notice("A key is needed", error.message, "Enter a key", () => byId("key").focus());
    else if (error.code === "BAD_USER_INPUT") notice("This link cannot be shown", error.message, "Start over", () => showGroup(null));
    else notice("That did not load", error.message, "Try again", reload);
  }
  stage.ariaBusy = "false";
});

function reload() {
  groupIsStale = true;
  refresh();
}

function startOver() {
  show({ alone: null, open: [], entity: null, fact: null });
}

function startWriting() {
  show({ tab: "ingest" });
  byId("content").focus();
}

whenChanged(["group"], reload);
whenChanged(["validAt", "knownAt"], moveThumbs);
whenChanged(["validAt", "knownAt", "open", "alone"], refresh);
whenChanged(["entity", "fact"], markGraph);
whenChanged(["entity", "fact"], drawDetails);

byId("group").onchange = ({ target }) => showGroup(target.value);
byId("overview").onclick = startOver;
byId("key").value = storedKey();
byId("key-form").onsubmit = (event) => event.preventDefault();
byId("key").onchange = ({ target }) => {
  unwatch();
  useKey(target.value.trim());
  reload();
};

notice("Loading…");
drawClocks();
refresh();
