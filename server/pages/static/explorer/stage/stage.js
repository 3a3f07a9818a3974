// @ts-nocheck
import { byId, counted } from "../dom.js";
import { coalesced, show, view, whenChanged, whenCleared, whenDataChanged } from "../state.js";
import { drawClocks, moveThumbs } from "./clocks.js";
import { drawGraph, markGraph } from "./graph.js";
import { notice } from "./notice.js";
import { drawOverview } from "./overview.js";
import { clearScene, loadGroup, loadStage, scene } from "./scene.js";

const startOver = () => show({ alone: null, open: [], entity: null, fact: null });

function startWriting() {
  show({ tab: "ingest" });
  byId("content").focus();
}

function draw() {
  drawGraph();
  drawClocks();
  drawOverview();
  byId("counts").textContent = scene.facts.size ? `${counted(scene.holding.size, "fact")} true at this time` : "";
  byId("overview").hidden = !view.alone && !view.open.length;
}

const refresh = coalesced(async () => {
  try {
    await loadGroup();
    await loadStage();
    draw();
    if (scene.entities.size) notice();
    else notice("No facts here yet", "Write a sentence or two, and watch them become a graph.", "Ingest some text", startWriting);
  } catch (error) {
    notice("That did not load", error.message, "Try again", refresh);
  }
});

whenCleared(() => {
  clearScene();
  draw();
});
whenDataChanged(refresh);
whenChanged(["validAt", "knownAt"], moveThumbs);
whenChanged(["validAt", "knownAt", "open", "alone"], refresh);
whenChanged(["entity", "fact"], markGraph);
byId("overview").onclick = startOver;
drawClocks();
