import { byId } from "../dom.js";
import { show, view, whenChanged } from "../state.js";

/** Each tab is `#tab-NAME`, and its panel `#NAME`. The first is the default, which the URL leaves out. */
const tabs = [.../** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("aside > [role=tablist] > [role=tab]"))];
const nameOf = (/** @type {HTMLElement} */ tab) => tab.id.replace("tab-", "");

function drawTabs() {
  const active = tabs.find((tab) => nameOf(tab) === view.tab) ?? tabs[0];
  for (const tab of tabs) {
    Object.assign(tab, { ariaSelected: String(tab === active), tabIndex: tab === active ? 0 : -1 });
    byId(nameOf(tab)).hidden = tab !== active;
  }
}

for (const [place, tab] of tabs.entries()) {
  tab.onclick = () => show({ tab: place ? nameOf(tab) : null }, { passing: true });
  tab.onkeydown = (event) => {
    const shown = tabs.filter(({ hidden }) => !hidden);
    const wanted = { ArrowLeft: shown.indexOf(tab) - 1, ArrowRight: shown.indexOf(tab) + 1, Home: 0, End: -1 }[event.key];
    if (wanted === undefined) return;
    event.preventDefault();
    const next = shown.at(wanted % shown.length);
    next?.click();
    next?.focus();
  };
}
whenChanged(["tab"], drawTabs);
drawTabs();

// On a phone, the panel can take the graph's room.
const expand = byId("expand");
expand.onclick = () => {
  const isExpanded = document.body.classList.toggle("expanded");
  expand.textContent = isExpanded ? "Show graph" : "Hide graph";
};
