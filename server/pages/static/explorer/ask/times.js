/** Says in words which time an answer was for. */
import { dateText, momentText, parseTime } from "../dates.js";

/**
 * @typedef {{validAt: string | null, knownAt: string | null}} Clocks
 * @typedef {{from: string | null, to: string | null}} Period
 */

/** A clock's time comes from the URL, and may be no time at all. A year or month stands for its first day. @param {string} time */
function clockText(time) {
  const instant = parseTime(time);
  if (Number.isNaN(instant)) return time;
  return time.includes("T") ? momentText(instant) : dateText(time, "DAY");
}

/** @param {Clocks} clocks */
export const knownText = ({ knownAt }) => (knownAt ? `, as known at ${clockText(knownAt)}` : "");

/** @param {Clocks} clocks @param {string} now What to say while "true at" is left alone. */
export const clocksText = (clocks, now) => (clocks.validAt ? clockText(clocks.validAt) : now) + knownText(clocks);

/** Gives "2018", "Mar 2018 – Jun 2019" or "the time before 2018". @param {Period} period */
export function periodText({ from, to }) {
  if (!from || !to) return from ? `${dateText(from)} onward` : `the time before ${to ? dateText(to) : "now"}`;
  const both = (/** @type {string} */ ending) => from.endsWith(ending) && to.endsWith(ending);
  const precision = both("-01-01T00:00:00Z") ? "YEAR" : both("-01T00:00:00Z") ? "MONTH" : "DAY";
  // A period leaves out its end.
  const last = new Date(Math.max(Date.parse(to) - 1, Date.parse(from))).toISOString();
  return [...new Set([from, last].map((time) => dateText(time, precision)))].join(" – ");
}
