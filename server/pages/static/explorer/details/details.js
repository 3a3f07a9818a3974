// @ts-nocheck
import { request } from "../api.js";
import { byStart, momentText, spanText } from "../dates.js";
import { byId, element, errorBox, fill } from "../dom.js";
import { quotation } from "../notes/quotation.js";
import { attributeList, entityChip, factRows, goToFact, relationText, section } from "../parts.js";
import { FACT } from "../records.js";
import { overview } from "../stage/overview.js";
import { coalesced, show, timeFilter, view, whenChanged, whenCleared, whenDataChanged } from "../state.js";

const panel = byId("details");

const PROFILE_CHARACTERS = 800;

const ENTITY = `
  query Entity($uuid: ID!, $time: TimeFilter, $knownAt: DateTime) {
    entityNode(uuid: $uuid) {
      uuid name labels aliases summary attributes isValue
      profile(time: $time, maxChars: ${PROFILE_CHARACTERS})
      values: edges(filter: {isValue: true}, time: $time, first: 60) { nodes { ...Fact } }
      everValues: edges(filter: {isValue: true}, time: {allTime: true, knownAt: $knownAt}, first: 60, orderBy: {field: VALID_AT, descending: true}) {
        totalCount nodes { ...Fact }
      }
      holding: edges(filter: {isValue: false}, time: $time, first: 60, orderBy: {field: VALID_AT}) { totalCount nodes { ...Fact } }
      ever: edges(filter: {isValue: false}, time: {allTime: true, knownAt: $knownAt}, first: 60, orderBy: {field: VALID_AT}) {
        nodes { ...Fact }
      }
      mentionedIn(first: 5, orderBy: {field: VALID_AT, descending: true}) { nodes { uuid content validAt } }
    }
  } ${FACT}`;

const FACT_DETAILS = `
  query FactDetails($uuid: ID!, $knownAt: DateTime) {
    entityEdge(uuid: $uuid, knownAt: $knownAt) {
      ...Fact confidence attributes pinned
      quotes { start end episode { uuid } }
      episodes(first: 10) { nodes { uuid content validAt } }
      revisions(first: 50) { nodes { recordedAt cause actor reason validAt invalidAt causedBy { ...Fact } } }
    }
  } ${FACT}`;

const TIMELINE = `
  query Timeline($group: String!, $filter: EntityEdgeFilter, $time: TimeFilter, $knownAt: DateTime, $target: ID!, $source: ID!) {
    ever: entityEdges(groupIds: [$group], filter: $filter, time: {allTime: true, knownAt: $knownAt}, orderBy: {field: VALID_AT}, first: 30) {
      nodes { ...Fact }
    }
    holding: entityEdges(groupIds: [$group], filter: $filter, time: $time, orderBy: {field: VALID_AT}, first: 30) { nodes { uuid } }
    between: entityEdges(groupIds: [$group], filter: {sourceNodeUuid: $source, targetNodeUuid: $target}, time: $time) { nodes { uuid } }
  } ${FACT}`;

const chips = (...items) => element("div", { className: "chips" }, items);
const chip = (text, className = "") => element("span", { className: `chip ${className}` }, text);
const partText = (shown, total) => (total > shown ? ` (${shown} of ${total.toLocaleString("en")})` : "");
const among =
  (...connections) =>
  (fact) =>
    connections.some(({ nodes }) => nodes.some(({ uuid }) => uuid === fact.uuid));

async function entityDetails(uuid) {
  const { entityNode: entity } = await request(ENTITY, { uuid, time: timeFilter(), knownAt: view.knownAt });
  if (!entity) return element("p", {}, "This entity is no longer stored.");
  if (entity.isValue) return factDetails((entity.values.nodes[0] ?? entity.everValues.nodes[0])?.uuid ?? uuid);
  const holds = among(entity.holding);
  const others = entity.ever.nodes.filter((fact) => !holds(fact));
  const rows = factRows([...entity.holding.nodes, ...others], holds);
  const { length } = entity.holding.nodes;
  const part = partText(length, entity.holding.totalCount);
  const alone = element("button", { className: "chip", onclick: () => show({ alone: "1", open: [entity.uuid] }) }, "Show only this");
  return [
    element("h2", {}, entity.name),
    chips(
      entity.labels.map((label) => chip(label)),
      alone,
    ),
    entity.aliases.length > 0 && element("p", { className: "hint" }, `Also called ${entity.aliases.join(", ")}`),
    entity.summary && element("p", {}, entity.summary),
    section("Attributes", attributeList(entity.attributes)),
    section("Profile", entity.profile ? [element("p", { className: "profile" }, entity.profile)] : []),
    valueTimelines(entity),
    section(`True at this time${part}`, rows.slice(0, length)),
    section(part ? "Other facts" : "At other times", rows.slice(length)),
    section("Mentioned in", entity.mentionedIn.nodes.map(quotation)),
  ];
}

/** A timeline for each relation. Of many values, it has those that hold and the latest. */
function valueTimelines({ values, everValues }) {
  const holds = among(values);
  const facts = [...values.nodes, ...everValues.nodes.filter((fact) => !holds(fact))].sort(byStart);
  const relations = [...new Set(facts.map(({ name }) => name))].sort();
  const timelines = relations.map((name) => {
    const named = facts.filter((fact) => fact.name === name).map((fact) => ({ ...fact, fact: fact.target.name }));
    return element("div", { className: "timeline" }, element("h4", {}, relationText(name)), factRows(named, holds));
  });
  return section(`Values${partText(facts.length, everValues.totalCount)}`, timelines);
}

async function factDetails(uuid) {
  const { knownAt, group } = view;
  const { entityEdge: fact } = await request(FACT_DETAILS, { uuid, knownAt });
  if (!fact) return element("p", {}, knownAt ? "The server did not know this fact at that time." : "This fact is no longer stored.");
  const [source, target] = [fact.source.uuid, fact.target.uuid];
  const filter = { sourceNodeUuid: source, relations: [fact.name] };
  const { ever, holding, between } = await request(TIMELINE, { group, filter, source, target, knownAt, time: timeFilter() });
  const holds = among(holding, between);
  const sources = fact.episodes.nodes.map((episode) => ({
    ...episode,
    about: fact,
    quotes: fact.quotes.filter((quote) => quote.episode.uuid === episode.uuid),
  }));
  const revisions = fact.revisions.nodes.map((revision) => revisionItem(withPrecisionOf(fact, revision)));
  return [
    element("h2", {}, fact.fact),
    chips(
      holds(fact) ? chip("True at this time", "holds") : chip("Not true at this time"),
      chip(spanText(fact)),
      fact.pinned && chip("pinned"),
      fact.confidence < 1 && chip(`confidence ${fact.confidence}`),
    ),
    chips(entityChip(fact.source), element("small", {}, fact.name), entityChip(fact.target)),
    section("Timeline", factRows(among(ever)(fact) ? ever.nodes : [...ever.nodes, fact], holds)),
    section("Revisions", [element("ol", { className: "steps revisions" }, revisions)]),
    section("Sources", sources.map(quotation)),
    section("Attributes", attributeList(fact.attributes)),
  ];
}

/** A revision has no precision of its own, so a date that the fact still has takes the fact's. */
const withPrecisionOf = (fact, revision) => ({
  ...revision,
  statedInvalidAt: fact.statedInvalidAt,
  validAtPrecision: revision.validAt === fact.validAt ? fact.validAtPrecision : null,
  invalidAtPrecision: revision.invalidAt === fact.invalidAt ? fact.invalidAtPrecision : null,
});

function revisionItem({ cause, recordedAt, actor, reason, causedBy, ...dates }) {
  const title = cause[0] + cause.slice(1).toLowerCase() + (actor ? ` by ${actor}` : "");
  return element(
    "li",
    {},
    element("div", {}, element("b", {}, title), element("small", {}, momentText(recordedAt))),
    element("p", {}, [spanText(dates), reason].filter(Boolean).join("\n")),
    causedBy && element("button", { className: "chip", onclick: () => goToFact(causedBy) }, causedBy.fact),
  );
}

const drawDetails = coalesced(async () => {
  const { entity, fact } = view;
  const back = element("button", { className: "back", onclick: () => show({ entity: null, fact: null }) }, "← All facts");
  const chosen = entity ? entityDetails(entity) : fact && factDetails(fact);
  const content = chosen ? [back, await chosen.catch(errorBox)] : overview;
  // The button that had the focus is about to go, and a keyboard user would be sent back to the top of the page.
  if (panel.contains(document.activeElement)) panel.focus();
  fill(panel, content);
});

whenCleared(() => fill(panel));
whenDataChanged(drawDetails);
whenChanged(["entity", "fact", "validAt", "knownAt"], drawDetails);
