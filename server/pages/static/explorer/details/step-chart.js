/** A number holds until its fact ends, so it is drawn as steps, with gaps where nothing is known. */
import { dateText, spanText } from "../dates.js";
import { goToFact } from "../parts.js";
import { view } from "../state.js";

/** @typedef {import("../records.js").Fact & {value: {number: number, unit: string | null, text: string}}} Reading */

const [WIDTH, HEIGHT] = [354, 112];
const PLOT = { left: 46, right: WIDTH - 6, top: 10, bottom: HEIGHT - 24 };
/** More dots than this would hide the line. */
const MOST_DOTS = 40;

/** @param {string} tag @param {Record<string, string | number>} attributes @param {(Node | string)[]} children */
function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

/** @param {number} number */
function axisText(number) {
  const plain = number.toLocaleString("en", { maximumSignificantDigits: 6 });
  const notation = Math.abs(number) >= 1 && Math.abs(number) < 1e15 ? "compact" : "scientific";
  return plain.length <= 7 ? plain : number.toLocaleString("en", { notation, maximumSignificantDigits: 3 });
}

/** @param {Reading[]} readings */
function scales(readings) {
  const times = readings.flatMap(({ validAt, invalidAt }) => [validAt, invalidAt].flatMap((time) => (time ? [Date.parse(time)] : [])));
  const numbers = readings.map(({ value }) => value.number);
  const [first, last, least, most] = [Math.min(...times), Math.max(...times), Math.min(...numbers), Math.max(...numbers)];
  // A step with an open end needs room to show.
  const room = (last - first) / 6 || 1;
  const from = readings.some(({ validAt }) => !validAt) ? first - room : first;
  const to = readings.some(({ invalidAt }) => !invalidAt) ? last + room : last;
  const x = (/** @type {number} */ time) => PLOT.left + ((time - from) / (to - from)) * (PLOT.right - PLOT.left);
  const y = (/** @type {number} */ number) =>
    PLOT.bottom - (most > least ? (number - least) / (most - least) : 0.5) * (PLOT.bottom - PLOT.top);
  return { x, y, least, most };
}

/** @param {string} title @param {Reading[]} readings Oldest first, and not all of one start. */
export function stepChart(title, readings) {
  const { x, y, least, most } = scales(readings);
  const startOf = (/** @type {Reading} */ { validAt }) => (validAt ? x(Date.parse(validAt)) : PLOT.left);
  const endOf = (/** @type {Reading} */ { invalidAt }) => (invalidAt ? x(Date.parse(invalidAt)) : PLOT.right);

  const grid = [...new Set([least, most])].flatMap((number) => [
    shape("line", { class: "grid", x1: PLOT.left, x2: PLOT.right, y1: y(number), y2: y(number) }),
    shape("text", { x: PLOT.left - 7, y: y(number) + 4, "text-anchor": "end" }, axisText(number)),
  ]);
  const steps = readings.map((reading, place) => {
    const isJoined = place > 0 && readings[place - 1].invalidAt === reading.validAt;
    return `${isJoined ? "L" : "M"}${startOf(reading)} ${y(reading.value.number)}H${endOf(reading)}`;
  });
  const dots = readings.map((reading) => {
    const kind = reading.uuid === view.fact ? "chosen" : readings.length > MOST_DOTS ? "faint" : "";
    const tip = shape("title", {}, `${reading.value.text}, ${spanText(reading)}`);
    const dot = shape("circle", { class: kind, cx: startOf(reading), cy: y(reading.value.number), r: 3.5 }, tip);
    dot.onclick = () => goToFact(reading);
    return dot;
  });
  const trueAt = x(view.validAt ? Date.parse(view.validAt) : Date.now());
  const isShown = trueAt >= PLOT.left && trueAt <= PLOT.right;
  const tick = isShown ? [shape("line", { class: "tick", x1: trueAt, x2: trueAt, y1: PLOT.top - 6, y2: PLOT.bottom + 6 })] : [];

  const [oldest, newest] = [readings[0], readings[readings.length - 1]];
  /** @param {Reading} reading @param {number} at @param {string} anchor */
  const label = ({ validAt, validAtPrecision }, at, anchor) =>
    shape(
      "text",
      { x: at, y: HEIGHT - 4, "text-anchor": anchor },
      validAt ? dateText(validAt, validAtPrecision === "INSTANT" ? "DAY" : validAtPrecision) : "",
    );
  const dates = [
    label(oldest, PLOT.left, "start"),
    label(newest, Math.min(Math.max(startOf(newest), PLOT.left + 120), PLOT.right - 32), "middle"),
  ];

  const summary = `${title}: ${readings.length} values, from ${oldest.value.text} (${spanText(oldest)}) to ${newest.value.text} (${spanText(newest)})`;
  const frame = { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": summary };
  return shape("svg", frame, ...grid, ...tick, shape("path", { d: steps.join("") }), ...dots, ...dates);
}
