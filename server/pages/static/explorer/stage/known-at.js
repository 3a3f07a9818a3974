/** The slider for "known at". Its stops are evenly spaced, since a day's work may hold more of them than the years before it. */
import { dateText, momentText, sortable } from "../dates.js";
import { byId } from "../dom.js";
import { show, view, whenChanged } from "../state.js";
import { drawScale } from "./scale.js";

const slider = byId("known-at", HTMLInputElement);
const latest = byId("known-now", HTMLButtonElement);
const MOST_LABELS = 40;

/** The moment before the first revision, and that of each but the last. One more stop follows, for all that is known. @type {string[]} */
let stops = [];
let lastDay = "";

/** @param {string[]} moments When the server learned something, oldest first. */
export function drawKnownAt(moments) {
  stops = moments.length ? [new Date(Date.parse(moments[0]) - 1).toISOString(), ...moments.slice(0, -1)] : [];
  lastDay = moments.length ? dateText(moments[moments.length - 1], "DAY") : "";
  slider.max = String(stops.length);
  draw();
}

function draw() {
  const shareOf = (/** @type {number} */ place) => place / stops.length;
  const stride = Math.ceil(stops.length / MOST_LABELS);
  // Where the day has been named already, the time of day stands in for it.
  const labels = stops.flatMap((stop, place) => {
    if (!place || (place - 1) % stride) return [];
    const isNewDay = place <= stride || stops[place - stride].slice(0, 10) !== stop.slice(0, 10);
    return [{ share: shareOf(place), text: isNewDay ? dateText(stop, "DAY") : stop.slice(11, 16), isNewDay }];
  });
  const [days, times] = [labels.filter(({ isNewDay }) => isNewDay), labels.filter(({ isNewDay }) => !isNewDay)];
  const last = { share: 1, text: days.some(({ text }) => text === lastDay) ? "latest" : lastDay };
  drawScale(byId("known-marks"), {
    ticks: stops.length ? [...stops.keys(), stops.length].map(shareOf) : [],
    labels: stops.length ? [last, ...days, { share: 0, text: "before" }, ...times] : [],
  });
  moveThumb();
}

function moveThumb() {
  const knownAt = view.knownAt && !Number.isNaN(Date.parse(view.knownAt)) ? view.knownAt : null;
  const passed = knownAt ? stops.findLastIndex((stop) => sortable(stop) <= sortable(knownAt)) : stops.length;
  slider.valueAsNumber = Math.max(passed, 0);
  slider.ariaValueText = knownAt ? momentText(knownAt) : "All that it knows";
  byId("known-text").textContent = slider.ariaValueText;
  if (!view.knownAt && document.activeElement === latest) slider.focus();
  latest.disabled = !view.knownAt;
}

slider.oninput = () => show({ knownAt: stops[slider.valueAsNumber] ?? null }, { gesture: "knownAt" });
latest.onclick = () => show({ knownAt: null });
whenChanged(["knownAt"], moveThumb);
new ResizeObserver(draw).observe(slider);
