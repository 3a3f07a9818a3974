/** The scales under the two sliders. */
import { element, fill, percent } from "../dom.js";

const LONGEST_PLAIN_GAP = 3 * 366;
const CHARACTER_PIXELS = 6.5;
const LABEL_GAP_PIXELS = 18;

/**
 * A scale of days on which a long empty stretch is shortened, so that one date in 1066 or 9999 leaves room for the rest.
 * A place on it is a day's own number, less what is skipped between that day and `anchor`.
 * @param {number[]} days Distinct and in order, with `anchor` among them. @param {number} anchor
 */
export function dayScale(days, anchor) {
  const gaps = days.slice(1).map((day, index) => ({ index, days: day - days[index] }));
  const widths = gaps.map(() => 0);
  let total = 0;
  for (const gap of gaps.toSorted((a, b) => a.days - b.days)) {
    widths[gap.index] = Math.min(gap.days, Math.max(LONGEST_PLAIN_GAP, Math.round(total / 4)));
    total += widths[gap.index];
  }
  const offsets = [0];
  for (const width of widths) offsets.push(offsets[offsets.length - 1] + width);
  const places = offsets.map((offset) => offset - offsets[days.indexOf(anchor)] + anchor);
  return {
    placeOf: (/** @type {number} */ day) => interpolate(day, days, places),
    dayAt: (/** @type {number} */ place) => interpolate(place, places, days),
    shortened: gaps.filter((gap) => widths[gap.index] < gap.days / 2).map(({ index }) => [places[index], places[index + 1]]),
  };
}

/** Beyond the ends, it goes on one for one. @param {number} value @param {number[]} from @param {number[]} to */
function interpolate(value, from, to) {
  const last = Math.max(
    from.findLastIndex((knot) => knot <= value),
    0,
  );
  const isInside = value > from[0] && last < from.length - 1;
  const slope = isInside ? (to[last + 1] - to[last]) / (from[last + 1] - from[last]) : 1;
  return Math.round(to[last] + (value - from[last]) * slope);
}

/**
 * Draws ticks and labels at shares from 0 to 1. Of the labels, it takes in turn each one that is new and has room.
 * @param {HTMLElement} marks @param {{ticks: number[], labels: {share: number, text: string}[], breaks?: number[][]}} scale
 */
export function drawScale(marks, { ticks, labels, breaks = [] }) {
  const width = marks.clientWidth || 1;
  /** @type {{centre: number, half: number, text: string}[]} */
  const taken = [];
  for (const { share, text } of labels) {
    const half = (text.length * CHARACTER_PIXELS) / 2;
    const centre = Math.min(Math.max(share * width, half - 9), width - half + 9);
    const hasRoom = taken.every((other) => other.text !== text && Math.abs(other.centre - centre) > other.half + half + LABEL_GAP_PIXELS);
    if (hasRoom) taken.push({ centre, half, text });
  }
  const pixels = new Set(ticks.map((share) => Math.round(share * width)));
  fill(
    marks,
    breaks.map(([from, to]) => element("b", { style: { left: percent(from), width: percent(to - from) } })),
    [...pixels].map((left) => element("i", { style: { left: `${left}px` } })),
    taken.sort((a, b) => a.centre - b.centre).map(({ centre, text }) => element("span", { style: { left: `${centre}px` } }, text)),
  );
}
