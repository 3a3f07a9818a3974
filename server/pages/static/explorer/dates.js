export const DAY = 86_400_000;

const format = (options) => new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", ...options });
const MONTH = format({ month: "short", year: "numeric" });
const DATE = format({ dateStyle: "medium" });
const MOMENT = format({ dateStyle: "medium", timeStyle: "medium" });

export const dayOf = (time) => new Date(time).toISOString().slice(0, 10);
export const momentText = (time) => `${MOMENT.format(new Date(time))} UTC`;

/** A first instant of a year or month was most likely given as that year or month. */
export function dateText(time) {
  if (time.endsWith("-01-01T00:00:00Z")) return String(Number(time.slice(0, 4)));
  return (time.endsWith("-01T00:00:00Z") ? MONTH : DATE).format(new Date(time));
}

export function spanText({ validAt, invalidAt, retracted }) {
  if (retracted) return "retracted";
  if (validAt && invalidAt) return `${dateText(validAt)} – ${dateText(invalidAt)}`;
  if (validAt) return `from ${dateText(validAt)}`;
  return invalidAt ? `until ${dateText(invalidAt)}` : "no dates";
}

/** Recorded times differ by microseconds, which a Date would lose; this text sorts by them. */
export const sortable = (time) => `${time.slice(0, 19)}${time.slice(20, -1).padEnd(6, "0")}`;

/** In milliseconds: from a little before the first date of these facts to a little after the last, or now. */
export function extent(facts, ...alsoShown) {
  const dates = facts.flatMap((fact) => [fact.validAt, fact.invalidAt]).concat(alsoShown).filter(Boolean).map(Date.parse);
  const [first, last] = [Math.min(...dates, Date.now() - 30 * DAY), Math.max(...dates, Date.now())];
  const margin = (last - first) * 0.03;
  const from = Math.max(first - margin, Date.parse("0001-01-01"));
  const to = Math.min(last + margin, Date.parse("9999-12-31"));
  return { from, to, share: (time) => (time - from) / (to - from) };
}
