/** Loads the stage when the view or the group changes, and has the graph, the clocks and the overview draw it. */
import { byId, counted } from "../dom.js";
import { canWrite, coalesced, show, showGroup, view, whenChanged, whenCleared, whenDataChanged } from "../state.js";
import { drawGraph, markGraph } from "./graph.js";
import { drawKnownAt } from "./known-at.js";
import { loadMoments } from "./moments.js";
import { setNotice } from "./notice.js";
import { drawOverview } from "./overview.js";
import { loadScene, scene } from "./scene.js";
import { loadSummary, summary } from "./summary.js";
import { drawTrueAt } from "./true-at.js";

/** However fast a large group is written to, it is counted no more often than this. */
const RECOUNT_MS = 5000;

const stage = byId("stage");
let isSummaryDue = true;
let countedAt = 0;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let recount;

const startOver = () => show({ alone: null, open: [], entity: null, fact: null });

function startWriting() {
  show({ tab: "ingest" });
  byId("content").focus();
}

function countsText() {
  const entityCount = summary.totals?.entityCount ?? 0;
  if (!scene.entities.size) return "";
  // The group's count may be a few seconds behind the stage.
  const all = `${counted(scene.whole ? scene.holding.size : Math.max(summary.holdingCount, scene.holding.size), "fact")} true at this time`;
  if (!scene.whole) return `A part of the group: ${scene.holding.size.toLocaleString("en")} of ${all}`;
  return scene.entities.size < entityCount ? `${all}, and ${scene.entities.size} of ${counted(entityCount, "entity", "entities")}` : all;
}

/** @returns {import("./notice.js").Notice} */
function emptyNotice() {
  if (view.alone) return { title: "Not found", text: "This entity is no longer stored.", action: { label: "Start over", run: startOver } };
  if (!canWrite()) return { title: "No facts here yet", text: "They will show here as soon as they are written." };
  const action = { label: "Ingest some text", run: startWriting };
  return { title: "No facts here yet", text: "Write a sentence or two, and watch them become a graph.", action };
}

function draw() {
  drawGraph();
  drawTrueAt();
  drawOverview();
  const counts = countsText();
  if (byId("counts").textContent !== counts) byId("counts").textContent = counts;
  byId("overview").hidden = !scene.entities.size || (!view.alone && !view.open.length);
}

const refresh = coalesced(async () => {
  stage.ariaBusy = "true";
  try {
    if (isSummaryDue) {
      [isSummaryDue, countedAt] = [false, Date.now()];
      await loadSummary();
    }
    await loadScene();
    draw();
    setNotice("stage", scene.entities.size ? null : emptyNotice());
    drawKnownAt(await loadMoments(scene.ever));
  } catch (error) {
    isSummaryDue = true;
    const { code, message: text } = /** @type {import("../api.js").ApiError} */ (error);
    const isBadLink = code === "BAD_USER_INPUT";
    const action = isBadLink ? { label: "Start over", run: () => showGroup(view.group) } : { label: "Try again", run: refresh };
    setNotice("stage", { title: isBadLink ? "This link cannot be shown" : "That did not load", text, action });
  }
  stage.ariaBusy = "false";
});

function refreshWithSummary() {
  clearTimeout(recount);
  isSummaryDue = true;
  refresh();
}

whenDataChanged(() => {
  const wait = summary.isLarge ? countedAt + RECOUNT_MS - Date.now() : 0;
  if (wait <= 0) return refreshWithSummary();
  clearTimeout(recount);
  recount = setTimeout(refreshWithSummary, wait);
  refresh();
});
whenChanged(["validAt", "knownAt"], refreshWithSummary);
whenChanged(["open", "alone"], refresh);
whenChanged(["entity", "fact"], () => {
  markGraph();
  if (!scene.whole) refresh();
});
whenCleared(() => {
  clearTimeout(recount);
  stage.ariaBusy = "false";
  draw();
  drawKnownAt([]);
  setNotice("stage", { title: "Loading…" });
});
byId("overview").onclick = startOver;
setNotice("stage", { title: "Loading…" });
drawTrueAt();
drawKnownAt([]);
