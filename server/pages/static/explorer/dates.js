// @ts-nocheck
export const DAY = 86_400_000;

const format = (options) => new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", ...options });
const MONTH = format({ month: "short", year: "numeric" });
const DATE = format({ dateStyle: "medium" });
const MOMENT = format({ dateStyle: "medium", timeStyle: "medium" });

export const dayOf = (time) => new Date(time).toISOString().slice(0, 10);
export const momentText = (time) => `${MOMENT.format(new Date(time))} UTC`;

/** With no precision stored, a first instant of a year or month was most likely given as that year or month. */
const likelyPrecision = (time) => (time.endsWith("-01-01T00:00:00Z") ? "YEAR" : time.endsWith("-01T00:00:00Z") ? "MONTH" : "DAY");

export function dateText(time, precision) {
  precision ??= likelyPrecision(time);
  if (precision === "YEAR") return String(Number(time.slice(0, 4)));
  if (precision === "INSTANT" && !time.endsWith("T00:00:00Z")) return momentText(time);
  return (precision === "MONTH" ? MONTH : DATE).format(new Date(time));
}

function periodEnd(time, precision) {
  const date = new Date(time);
  if (precision === "YEAR") return date.setUTCFullYear(date.getUTCFullYear() + 1);
  if (precision === "MONTH") return date.setUTCMonth(date.getUTCMonth() + 1);
  return precision === "DAY" ? date.getTime() + DAY : null;
}

export function spanText({ validAt, invalidAt, statedInvalidAt, validAtPrecision, invalidAtPrecision, retracted }) {
  if (retracted) return "retracted";
  const [start, end] = [validAt && dateText(validAt, validAtPrecision), invalidAt && dateText(invalidAt, invalidAtPrecision)];
  if (!start) return end ? `until ${end}` : "no dates";
  if (validAt === invalidAt) return "never held";
  if (validAtPrecision === "SAID") return end ? `as of ${start}, until ${end}` : `as of ${start}`;
  if (!end) return `from ${start}`;
  const isOnePeriod = invalidAt === statedInvalidAt && Date.parse(invalidAt) === periodEnd(validAt, validAtPrecision);
  return isOnePeriod ? `${validAtPrecision === "DAY" ? "on" : "in"} ${start}` : `${start} – ${end}`;
}

/** Recorded times differ by microseconds, which a Date would lose; this text sorts by them. */
export const sortable = (time) => `${time.slice(0, 19)}${time.slice(20, -1).padEnd(6, "0")}`;

export const byStart = (a, b) => sortable(a.validAt ?? "").localeCompare(sortable(b.validAt ?? ""));

/** In milliseconds: from a little before the first date of these facts to a little after the last, or now. */
export function extent(facts, ...alsoShown) {
  const dates = facts
    .flatMap((fact) => [fact.validAt, fact.invalidAt])
    .concat(alsoShown)
    .filter(Boolean)
    .map(Date.parse);
  const [first, last] = [Math.min(...dates, Date.now() - 30 * DAY), Math.max(...dates, Date.now())];
  const margin = (last - first) * 0.03;
  const from = Math.max(first - margin, Date.parse("0001-01-01"));
  const to = Math.min(last + margin, Date.parse("9999-12-31"));
  return { from, to, share: (time) => (time - from) / (to - from) };
}
