import { byId } from "./dom.js";
import { show, view, whenChanged } from "./view.js";

// The first is the default, which the URL leaves out.
const TABS = ["details", "ask", "ingest"];

function drawTabs() {
  const active = TABS.includes(view.tab) ? view.tab : TABS[0];
  for (const name of TABS) {
    Object.assign(byId(`tab-${name}`), { ariaSelected: String(name === active), tabIndex: name === active ? 0 : -1 });
    byId(name).hidden = name !== active;
  }
}

TABS.forEach((name, place) => {
  const tab = byId(`tab-${name}`);
  tab.onclick = () => show({ tab: place ? name : null }, { passing: true });
  tab.onkeydown = ({ key }) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (!step) return;
    const next = byId(`tab-${TABS.at((place + step) % TABS.length)}`);
    next.click();
    next.focus();
  };
});
whenChanged(["tab"], drawTabs);
drawTabs();
