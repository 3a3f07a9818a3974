/** A fact's revisions, each with the old and the new of whatever it changed. */
import { request } from "../api.js";
import { dateText, momentText, spanText } from "../dates.js";
import { element } from "../dom.js";
import { PagedList } from "../paged-list.js";
import { factChip, valueText } from "../parts.js";
import { FACT } from "../records.js";
import { showNote, view } from "../state.js";

/**
 * @typedef {import("../dates.js").Span & {
 *   recordedAt: string, cause: keyof typeof CAUSES, actor: string | null, reason: string | null, fact: string, confidence: number,
 *   attributes: Record<string, unknown>, pinned: boolean, replaces: boolean,
 *   episode: {uuid: string, name: string} | null, causedBy: import("../records.js").Fact | null
 * }} Revision
 */

const CAUSES = {
  ASSERTED: "First stored",
  UPDATED: "Updated",
  SUPERSEDED: "Superseded",
  INVALIDATED: "Ended",
  RETRACTED: "Retracted",
  REOPENED: "Reopened",
};

const REVISIONS = `
  query Revisions($uuid: ID!, $knownAt: DateTime, $first: Int!, $after: String) {
    entityEdge(uuid: $uuid, knownAt: $knownAt) {
      revisions(newestFirst: true, first: $first, after: $after) {
        totalCount
        edges {
          cursor
          node {
            recordedAt cause actor reason fact confidence attributes pinned replaces retracted
            validAt invalidAt statedInvalidAt validAtPrecision invalidAtPrecision
            episode { uuid name } causedBy { ...Fact }
          }
        }
      }
    }
  } ${FACT}`;

/** @param {string} uuid */
export function revisionList(uuid) {
  /** It reads one more than the page holds, to compare the page's last with. @param {{first: number, after: string | null}} page */
  async function load({ first, after }) {
    /** @type {{entityEdge: {revisions: {totalCount: number, edges: {cursor: string, node: Revision}[]}} | null}} */
    const { entityEdge } = await request(REVISIONS, { uuid, knownAt: view.knownAt, first: first + 1, after });
    if (!entityEdge) return null;
    const { totalCount, edges } = entityEdge.revisions;
    const nodes = edges.slice(0, first).map(({ node }, place) => ({ now: node, before: edges.at(place + 1)?.node }));
    return { totalCount, nodes, pageInfo: { hasNextPage: edges.length > first, endCursor: edges.at(first - 1)?.cursor ?? null } };
  }
  /** @param {{now: Revision, before?: Revision}[]} pairs */
  const draw = (pairs) =>
    element(
      "ol",
      { className: "revisions" },
      pairs.map(({ now, before }) => revisionItem(now, before)),
    );
  return new PagedList({ title: "Revisions", noun: "revision", pageSize: 20, load, draw });
}

/** @param {Revision} revision @param {Revision} [before] */
function revisionItem(revision, before) {
  const { cause, recordedAt, actor, reason, causedBy, episode } = revision;
  const changes = before ? changesBetween(before, revision) : [];
  // Nothing but its sources is left that could have changed.
  const unchanged = before && !changes.length && cause === "UPDATED" && (episode ? "Said again" : "Sources changed");
  const title = `${unchanged || CAUSES[cause]}${actor ? ` by ${actor}` : ""}`;
  const openNote = episode && element("button", { className: "chip", onclick: () => showNote(episode.uuid) }, `Note: ${episode.name}`);
  return element(
    "li",
    {},
    element("div", {}, element("b", {}, title), element("small", {}, momentText(recordedAt))),
    !before && element("p", {}, `${revision.fact} (${spanText(revision)})`),
    changes.length > 0 && element("dl", { className: "changes" }, changes),
    reason && element("p", {}, `Reason: ${reason}`),
    causedBy && factChip(causedBy),
    openNote,
  );
}

/** @param {Revision} before @param {Revision} now */
function changesBetween(before, now) {
  const [old, current] = [described(before), described(now)];
  const names = [...new Set([...old.keys(), ...current.keys()])];
  return names.flatMap((name) => {
    const [was, is] = [old.get(name), current.get(name)];
    if (was?.exact === is?.exact) return [];
    // Two dates of one day, or a number and its text, would read alike.
    const [from, to] = [was, is].map((side) => (was?.text === is?.text ? side?.exact : side?.text) ?? "none");
    const arrow = element("span", { role: "img", ariaLabel: "changed to" }, " → ");
    return [[element("dt", {}, name), element("dd", {}, element("del", {}, from), arrow, element("ins", {}, to))]];
  });
}

/** Each thing that a revision can change, by its name. @param {Revision} revision */
function described(revision) {
  const plain = (/** @type {string} */ text) => ({ text, exact: text });
  const flag = (/** @type {boolean} */ isSet) => plain(isSet ? "yes" : "no");
  /** @param {string | null} time @param {import("../records.js").Precision | null} precision */
  const date = (time, precision) =>
    time ? { text: dateText(time, precision), exact: `${momentText(time)}${precision ? ` (${precision.toLowerCase()})` : ""}` } : undefined;
  const { invalidAt, statedInvalidAt } = revision;
  const all = new Map([
    ["Wording", plain(revision.fact)],
    ["Start", date(revision.validAt, revision.validAtPrecision)],
    ["End", date(invalidAt, revision.invalidAtPrecision)],
    ["Own end", date(statedInvalidAt === invalidAt ? null : statedInvalidAt, null)],
    ["Confidence", plain(String(revision.confidence))],
    ["Retracted", flag(revision.retracted)],
    ["Pinned", flag(revision.pinned)],
    ["Replaces earlier", flag(revision.replaces)],
  ]);
  for (const [key, value] of Object.entries(revision.attributes))
    all.set(`“${key}”`, { text: valueText(value), exact: JSON.stringify(value) });
  return all;
}
