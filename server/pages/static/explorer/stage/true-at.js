/** The slider and the date box for "true at". */
import { DAY, dateText, dayOf } from "../dates.js";
import { byId } from "../dom.js";
import { show, view, whenChanged } from "../state.js";
import { dayScale, drawScale } from "./scale.js";
import { scene } from "./scene.js";

const YEAR_LABEL_PIXELS = 50;
const slider = byId("valid-at", HTMLInputElement);
const box = byId("valid-date", HTMLInputElement);
const now = byId("valid-now", HTMLButtonElement);

const dayNumber = (/** @type {string} */ time) => Math.floor(Date.parse(time) / DAY);
const [FIRST_DAY, LAST_DAY] = ["0001-01-01", "9999-12-31"].map(dayNumber);
/** It is the user's own, which is what a date picker calls today. */
const today = () => Math.floor((Date.now() - new Date().getTimezoneOffset() * 60_000) / DAY);
const chosenDay = () => (Number.isNaN(dayNumber(view.validAt ?? "")) ? today() : dayNumber(view.validAt ?? ""));
const yearOf = (/** @type {number} */ day) => new Date(day * DAY).getUTCFullYear();

/** The days on which a fact on the stage starts or ends, and today. */
let stops = [today()];
let scale = dayScale(stops, today());
let isHeld = false;

export function drawTrueAt() {
  // A scale that changed would slide away under the thumb.
  if (isHeld) return;
  const dates = scene.ever.flatMap((fact) => [fact.validAt, fact.invalidAt]).flatMap((date) => (date ? [dayNumber(date)] : []));
  const inOrder = (/** @type {number[]} */ days) => [...new Set(days)].sort((a, b) => a - b);
  stops = inOrder([...dates, today()]);
  const knots = inOrder([...stops, today() - 30, Math.min(chosenDay(), stops[0]), Math.max(chosenDay(), stops[stops.length - 1])]);
  scale = dayScale(knots, today());
  const [first, last] = [knots[0], knots[knots.length - 1]].map(scale.placeOf);
  const margin = Math.ceil((last - first) * 0.03);
  const [min, max] = [Math.max(first - margin, scale.placeOf(FIRST_DAY)), Math.min(last + margin, scale.placeOf(LAST_DAY))];
  Object.assign(slider, { min, max });

  const shareOf = (/** @type {number} */ place) => (place - min) / (max - min);
  const breaks = scale.shortened.map((ends) => ends.map(shareOf));
  const labels = [
    ...scale.shortened.flat().map((place) => ({ share: shareOf(place), text: String(yearOf(scale.dayAt(place))) })),
    ...landmarks(scale.dayAt(min), scale.dayAt(max), ((max - min) * YEAR_LABEL_PIXELS) / slider.clientWidth)
      .map(({ day, text }) => ({ share: shareOf(scale.placeOf(day)), text }))
      .filter(({ share }) => share >= 0 && share <= 1 && !breaks.some(([from, to]) => share > from && share < to)),
  ];
  drawScale(byId("valid-marks"), { ticks: dates.map((day) => shareOf(scale.placeOf(day))), labels, breaks });
  moveThumb();
}

/** The first days of round years, and over a short span those of months. @param {number} from @param {number} to @param {number} daysApart */
function landmarks(from, to, daysApart) {
  const start = (/** @type {number} */ year, month = 0) => new Date(0).setUTCFullYear(year, month) / DAY;
  const years = Array.from({ length: yearOf(to) - yearOf(from) + 1 }, (_, index) => yearOf(from) + index);
  const step = [1, 2, 5, 10, 20, 50, 100, 200, 500].find((size) => size * 365 >= daysApart) ?? 1000;
  const round = years.filter((year) => year % step === 0);
  const months = to - from < 800 ? years.flatMap((year) => [6, 3, 9, 1, 2, 4, 5, 7, 8, 10, 11].map((month) => start(year, month))) : [];
  return [
    ...round.map((year) => ({ day: start(year), text: String(year) })),
    ...months.map((day) => ({ day, text: dateText(new Date(day * DAY).toISOString(), "MONTH") })),
  ];
}

function moveThumb() {
  const day = dayOf(chosenDay() * DAY);
  if (!isHeld) slider.valueAsNumber = scale.placeOf(chosenDay());
  slider.ariaValueText = view.validAt ? dateText(`${day}T00:00:00Z`, "DAY") : "now";
  if (document.activeElement !== box) box.value = day;
  if (!view.validAt && document.activeElement === now) slider.focus();
  now.disabled = !view.validAt;
}

/** @param {number} day */
function choose(day) {
  show({ validAt: day === today() ? null : dayOf(Math.min(Math.max(day, FIRST_DAY), LAST_DAY) * DAY) }, { gesture: "validAt" });
}

slider.oninput = () => choose(scale.dayAt(slider.valueAsNumber));
slider.onpointerdown = () => {
  isHeld = true;
};
for (const type of ["pointerup", "pointercancel"]) {
  addEventListener(type, () => {
    if (!isHeld) return;
    isHeld = false;
    drawTrueAt();
  });
}
// A day at a time would take an arrow key years to get anywhere, so it goes to the next day on which something changes.
slider.onkeydown = (event) => {
  const step = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
  if (!step || event.altKey || event.metaKey) return;
  event.preventDefault();
  const day = step > 0 ? stops.find((stop) => stop > chosenDay()) : [stops[0] - 1, ...stops].findLast((stop) => stop < chosenDay());
  if (day !== undefined) choose(day);
};
box.onchange = () => box.validity.valid && choose(box.value ? dayNumber(box.value) : today());
box.onblur = moveThumb;
now.onclick = () => show({ validAt: null });
whenChanged(["validAt"], moveThumb);
new ResizeObserver(drawTrueAt).observe(slider);
