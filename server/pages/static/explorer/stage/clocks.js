// @ts-nocheck
import { DAY, dayOf, extent, momentText, sortable } from "../dates.js";
import { byId, element, fill, percent } from "../dom.js";
import { show, view } from "../state.js";
import { scene } from "./scene.js";

const YEAR_LABELS = 8;
const KEY_STEPS = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 };
const [validAt, validDate, knownAt] = ["valid-at", "valid-date", "known-at"].map((id) => byId(id));
const mark = (tag, share, text) => element(tag, { style: { left: percent(share) } }, text);

// The moments at which the server learned something, and so the only ones worth stopping at.
let stops = [];

export function drawClocks() {
  const facts = scene.ever ?? [];
  // A scale that followed the thumb would slide away under it.
  const { from, to, share } = extent(facts, document.activeElement === validAt ? null : view.validAt);
  const dates = new Set(facts.flatMap((fact) => [fact.validAt, fact.invalidAt]).filter(Boolean));
  const ticks = [...dates].map((date) => mark("i", share(Date.parse(date))));
  fill(
    byId("valid-marks"),
    ticks,
    years(from, to).map(([year, time]) => mark("span", share(time), String(year))),
  );
  Object.assign(validAt, { min: Math.ceil(from / DAY), max: Math.floor(to / DAY) });

  const recorded = scene.recorded.toSorted((a, b) => (sortable(a) < sortable(b) ? -1 : 1));
  stops = recorded.length ? [new Date(Date.parse(recorded[0]) - 1).toISOString(), ...recorded.slice(0, -1), null] : [null];
  knownAt.max = stops.length - 1;
  fill(
    byId("known-marks"),
    stops.map((_, place) => mark("i", place / Math.max(stops.length - 1, 1))),
  );
  moveThumbs();
}

export function moveThumbs() {
  const time = Date.parse(view.validAt) || Date.now();
  validAt.value = Math.floor(time / DAY);
  validAt.ariaValueText = view.validAt ?? "now";
  if (document.activeElement !== validDate) validDate.value = dayOf(time);
  byId("valid-now").disabled = !view.validAt;

  const isPast = !Number.isNaN(Date.parse(view.knownAt));
  const passed = stops.findLastIndex((stop) => isPast && stop && sortable(stop) <= sortable(view.knownAt));
  knownAt.value = isPast ? Math.max(passed, 0) : stops.length - 1;
  byId("known-text").value = knownAt.ariaValueText = isPast ? momentText(view.knownAt) : "All that it knows";
  byId("known-now").disabled = !view.knownAt;
}

function years(from, to) {
  const [first, last] = [new Date(from).getUTCFullYear() + 1, new Date(to).getUTCFullYear()];
  const step = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000].find((size) => (last - first) / size < YEAR_LABELS) ?? 2000;
  const found = [];
  for (let year = Math.ceil(first / step) * step; year <= last; year += step) {
    found.push([year, new Date(0).setUTCFullYear(year)]);
  }
  return found;
}

validAt.oninput = () => show({ validAt: dayOf(validAt.valueAsNumber * DAY) }, { passing: true });
// A day at a time would take an arrow key years to get anywhere.
validAt.onkeydown = (event) => {
  if (!(event.key in KEY_STEPS)) return;
  event.preventDefault();
  validAt.valueAsNumber += KEY_STEPS[event.key] * Math.ceil((validAt.max - validAt.min) / 100);
  validAt.oninput();
};
validDate.onchange = () => validDate.validity.valid && show({ validAt: validDate.value || null }, { passing: true });
knownAt.oninput = () => show({ knownAt: stops[knownAt.valueAsNumber] }, { passing: true });
byId("valid-now").onclick = () => show({ validAt: null });
byId("known-now").onclick = () => show({ knownAt: null });
