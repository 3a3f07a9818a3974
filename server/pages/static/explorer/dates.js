/**
 * @import { Precision } from "./records.js"
 *
 * @typedef {object} Span When a fact holds: from its start until just before its end.
 * @property {string | null} validAt
 * @property {string | null} invalidAt
 * @property {string | null} statedInvalidAt
 * @property {Precision | null} validAtPrecision
 * @property {Precision | null} invalidAtPrecision
 * @property {boolean} retracted
 */

export const DAY = 86_400_000;

const format = (/** @type {Intl.DateTimeFormatOptions} */ options) => new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", ...options });
const MONTH = format({ month: "short", year: "numeric" });
const DATE = format({ dateStyle: "medium" });
const MOMENT = format({ dateStyle: "medium", timeStyle: "medium" });
const CLOCK = format({ timeStyle: "medium" });

export const dayOf = (/** @type {string | number} */ time) => new Date(time).toISOString().slice(0, 10);
export const momentText = (/** @type {string | number} */ time) => `${MOMENT.format(new Date(time))} UTC`;

const isMidnight = (/** @type {string} */ time) => time.endsWith("T00:00:00Z");

/** With no precision stored, a first instant of a year or month was most likely given as that year or month. */
const likelyPrecision = (/** @type {string} */ time) =>
  time.endsWith("-01-01T00:00:00Z") ? "YEAR" : time.endsWith("-01T00:00:00Z") ? "MONTH" : "DAY";

/** @param {string} time @param {Precision | null} [precision] */
export function dateText(time, precision) {
  precision ??= likelyPrecision(time);
  if (precision === "YEAR") return String(Number(time.slice(0, 4)));
  if (precision === "INSTANT" && !isMidnight(time)) return momentText(time);
  return (precision === "MONTH" ? MONTH : DATE).format(new Date(time));
}

/** The shortest text that the API reads as this time, such as 2021 or 2021-03. @param {string | null} time @param {Precision | null} precision */
export function dateAsTyped(time, precision) {
  if (!time || !isMidnight(time)) return time ?? "";
  precision ??= likelyPrecision(time);
  return time.slice(0, precision === "YEAR" ? 4 : precision === "MONTH" ? 7 : 10);
}

/** The API reads a time with no offset as UTC, where a browser would read it as local. @param {string} text */
export const parseTime = (text) => Date.parse(/T[\d:.]+$/.test(text) ? `${text}Z` : text);

/** @param {string} time @param {Precision | null} precision */
function periodEnd(time, precision) {
  const date = new Date(time);
  if (precision === "YEAR") return date.setUTCFullYear(date.getUTCFullYear() + 1);
  return precision === "MONTH" ? date.setUTCMonth(date.getUTCMonth() + 1) : null;
}

/** @param {Span} span */
export function spanText({ validAt, invalidAt, statedInvalidAt, validAtPrecision, invalidAtPrecision, retracted }) {
  if (retracted) return "retracted";
  const end = invalidAt && dateText(invalidAt, invalidAtPrecision);
  if (!validAt) return invalidAt === "0001-01-01T00:00:00Z" ? "never held" : end ? `until ${end}` : "no dates";
  const start = dateText(validAt, validAtPrecision);
  if (!invalidAt) return `${validAtPrecision === "SAID" ? "as of" : "from"} ${start}`;
  if (validAt === invalidAt) return "never held";
  const [from, to] = [Date.parse(validAt), Date.parse(invalidAt)];
  // The end is the first instant that is left out, so a fact that ends at midnight has none of the next day.
  if (dayOf(from) === dayOf(to - 1)) {
    const hasHours = validAtPrecision === "INSTANT" && to - from < DAY;
    return hasHours ? `${DATE.format(from)}, ${CLOCK.format(from)} – ${CLOCK.format(to)} UTC` : `on ${DATE.format(from)}`;
  }
  if (validAtPrecision === "SAID") return `as of ${start}, until ${end}`;
  return invalidAt === statedInvalidAt && to === periodEnd(validAt, validAtPrecision) ? `in ${start}` : `${start} – ${end}`;
}

/** Recorded times differ by microseconds, which a Date would lose; this text sorts by them. */
export const sortable = (/** @type {string} */ time) => `${time.slice(0, 19)}${time.slice(20, -1).padEnd(6, "0")}`;

/** `limit` may be in any form that the API reads. @param {string} time @param {string} limit */
export function isNoLater(time, limit) {
  const ahead = Date.parse(time) - parseTime(limit);
  return ahead === 0 && limit.endsWith("Z") ? sortable(time) <= sortable(limit) : ahead <= 0;
}

/** @param {{validAt: string | null}} a @param {{validAt: string | null}} b */
export const byStart = (a, b) => sortable(a.validAt ?? "").localeCompare(sortable(b.validAt ?? ""));

/**
 * In milliseconds: from a little before the first date of these facts to a little after the last, or now.
 * @param {{validAt: string | null, invalidAt: string | null}[]} facts @param {(string | null)[]} alsoShown
 */
export function extent(facts, ...alsoShown) {
  const given = [...facts.flatMap((fact) => [fact.validAt, fact.invalidAt]), ...alsoShown];
  const dates = given.flatMap((time) => (time ? [parseTime(time)] : []));
  const [first, last] = [Math.min(...dates, Date.now() - 30 * DAY), Math.max(...dates, Date.now())];
  const margin = (last - first) * 0.03;
  const from = Math.max(first - margin, Date.parse("0001-01-01"));
  const to = Math.min(last + margin, Date.parse("9999-12-31"));
  return { from, to, share: (/** @type {number} */ time) => (time - from) / (to - from) };
}
