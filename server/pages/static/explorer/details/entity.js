import { request } from "../api.js";
import { isNoLater, momentText } from "../dates.js";
import { element } from "../dom.js";
import { entityActions, unmergeButton } from "../mend/actions.js";
import { attributeList, chip, chips, section } from "../parts.js";
import { show, timeFilter, view } from "../state.js";
import { numberCharts } from "./charts.js";
import { allTime, factList } from "./lists.js";
import { recordPage } from "./record-page.js";
import { mentionList } from "./sources.js";

/**
 * @typedef {{mergeId: string, at: string, names: string[]}} Merge
 * @typedef {import("../records.js").Entity & {
 *   createdAt: string, aliases: string[], summary: string, attributes: Record<string, unknown>, profile: string, merges: Merge[],
 *   ever: {totalCount: number, nodes: {uuid: string}[]}, holding: {totalCount: number}
 * }} EntityDetails
 */

const PROFILE_CHARACTERS = 400;

const ENTITY = `
  query Entity($uuid: ID!, $time: TimeFilter, $allTime: TimeFilter) {
    entityNode(uuid: $uuid) {
      uuid name createdAt labels aliases summary attributes isValue
      profile(time: $time, maxChars: ${PROFILE_CHARACTERS})
      merges { mergeId at names }
      ever: edges(time: $allTime, first: 1, orderBy: {field: VALID_AT, descending: true}) { totalCount nodes { uuid } }
      holding: edges(time: $time, first: 0) { totalCount }
    }
  }`;

const wasKnown = (/** @type {string} */ time) => !view.knownAt || isNoLater(time, view.knownAt);

/** @param {string} uuid */
export function entityPage(uuid) {
  let isOnlyHolding = false;
  const onlyHolding = () => isOnlyHolding;
  const charts = numberCharts(() => ({ uuid }));
  const values = factList({ title: "Values", which: () => ({ uuid, filter: { isValue: true } }), onlyHolding, pageSize: 20 });
  const links = factList({ title: "Connections", which: () => ({ uuid, filter: { isValue: false } }), onlyHolding });
  const mentions = mentionList(uuid);
  values.element.classList.add("values");
  links.element.classList.add("connections");

  async function load() {
    /** @type {{entityNode: EntityDetails | null}} */
    const { entityNode: entity } = await request(ENTITY, { uuid, time: timeFilter(), allTime: allTime() });
    // A value has no page of its own.
    if (entity?.isValue && entity.ever.nodes.length && view.entity === uuid)
      show({ entity: null, fact: entity.ever.nodes[0].uuid }, { passing: true });
    return entity;
  }

  /** @param {string} text @param {number} count @param {boolean} isOnly */
  function choice(text, count, isOnly) {
    const onclick = () => {
      isOnlyHolding = isOnly;
      page.refresh();
    };
    const ariaPressed = String(isOnly === isOnlyHolding);
    return element("button", { key: text, ariaPressed, onclick }, `${text} `, element("small", {}, count.toLocaleString("en")));
  }

  /** @param {EntityDetails | null} entity */
  function draw(entity) {
    if (!entity) return element("p", {}, "This entity is no longer stored.");
    // An entity that another was merged into has that one's facts, which may be older than itself.
    if (!wasKnown(entity.createdAt) && !entity.ever.totalCount)
      return element("p", {}, "The server did not know this entity at that time.");
    const { ever, holding } = entity;
    const choices = [choice("All time", ever.totalCount, false), choice("True at this time", holding.totalCount, true)];
    return [
      head(entity),
      entityActions(entity),
      profile(entity.profile),
      section(
        "Merged into it",
        entity.merges
          .filter(({ at }) => wasKnown(at))
          .reverse()
          .map((merge) => mergeRow(entity, merge)),
      ),
      charts.element,
      ever.totalCount > 0 && element("div", { className: "switch", role: "group", ariaLabel: "Which facts to list" }, choices),
      !(isOnlyHolding ? holding : ever).totalCount &&
        element("p", { className: "hint" }, ever.totalCount ? "None of its facts is true at this time." : "No facts are known of it."),
      values.element,
      links.element,
      mentions.element,
    ];
  }

  const page = recordPage({ load, partsOf: (entity) => (entity ? [charts, values, links, mentions] : []), draw });
  return page;
}

/** @param {EntityDetails} entity */
function head({ uuid, name, labels, aliases, summary, attributes }) {
  const alone = element("button", { className: "chip", onclick: () => show({ alone: "1", open: [uuid] }) }, "Show only this");
  const about = [
    aliases.length > 0 && element("p", { className: "hint" }, `Also called ${aliases.join(", ")}`),
    summary && element("p", {}, summary),
    ...attributeList(attributes),
  ].filter(Boolean);
  // The server keeps no history of these, so they may tell what it learned later.
  const today = view.knownAt && about.length > 0 && element("details", {}, element("summary", {}, "As it is described today"), about);
  return [
    element("h2", {}, name),
    chips(
      labels.map((label) => chip(label)),
      alone,
    ),
    today || about,
  ];
}

/** The text is a heading, and then a line for each fact. @param {string} text */
function profile(text) {
  const lines = text.split("\n").slice(1);
  const items = lines.map((line) => {
    const [, words = line, dates] = line.match(/^- (.*?)( \([^()]*\))?$/) ?? [];
    return element("li", {}, words, dates && [" ", element("small", {}, dates.trim())]);
  });
  const hint = `What a model is told first, in up to ${PROFILE_CHARACTERS} characters.`;
  return (
    items.length > 0 && section("Profile", [element("ul", { className: "profile" }, items), element("p", { className: "hint" }, hint)])
  );
}

/** @param {EntityDetails} entity @param {Merge} merge */
function mergeRow(entity, merge) {
  const text = element("div", {}, merge.names.join(", "), element("small", {}, momentText(merge.at)));
  return element("div", { className: "merge" }, text, unmergeButton(entity, merge));
}
