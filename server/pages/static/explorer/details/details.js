/** The Details panel: the chosen entity or fact, or else the group's overview. */
import { byId, element, fill } from "../dom.js";
import { groupActions, running } from "../mend/actions.js";
import { outcome } from "../mend/outcome.js";
import { redraw } from "../redraw.js";
import { overview } from "../stage/overview.js";
import { scope, show, view, whenChanged, whenCleared, whenDataChanged, whenViewerChanged } from "../state.js";
import { entityPage } from "./entity.js";
import { factPage } from "./fact.js";

const panel = byId("details");
const back = element("button", { className: "back", onclick: () => show({ entity: null, fact: null }) }, "← Overview");
const body = element("div");

/** @type {import("./record-page.js").Part | null} */
let page = null;

function overviewPage() {
  const actions = element("div", { className: "group-actions" });
  return { element: element("div", {}, actions, overview), refresh: async () => redraw(actions, groupActions) };
}

function refresh() {
  if (!scope.isReady) return;
  if (!page) {
    page = view.entity ? entityPage(view.entity) : view.fact ? factPage(view.fact) : overviewPage();
    // The button that had the focus is about to go, and a keyboard user would be sent back to the top of the page.
    if (body.contains(document.activeElement)) panel.focus({ preventScroll: true });
    fill(body, (view.entity || view.fact) && back, page.element);
    panel.scrollTop = 0;
  }
  page.refresh();
}

function forgetPage() {
  page = null;
  fill(outcome);
}

fill(panel, outcome, body);

whenCleared(() => {
  forgetPage();
  fill(body);
  running.clear();
});
whenChanged(["entity", "fact"], forgetPage);
whenChanged(["entity", "fact", "validAt", "knownAt"], refresh);
whenDataChanged(refresh);
whenViewerChanged(refresh);
