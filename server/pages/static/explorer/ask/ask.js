// @ts-nocheck
import { subscribe } from "../api.js";
import { byId, element, errorBox, fill } from "../dom.js";
import { quotation } from "../notes/quotation.js";
import { entityChip, factRows, section } from "../parts.js";
import { FACT } from "../records.js";
import { opened, scene } from "../stage/scene.js";
import { show, timeFilter, view, whenCleared } from "../state.js";
import { STEP, StepList } from "./steps.js";

const ASK = `
  subscription Ask($input: AskInput!) {
    ask(input: $input) {
      __typename
      ${STEP}
      ... on TextDelta { index text }
      ... on Answer { finalAnswer outcome engine entities { uuid name isValue } edges { ...Fact } episodes { uuid content validAt } }
    }
  } ${FACT}`;

const SHOWN_CITATIONS = 8;
const verdict = byId("answer");
let stop = () => {};

function clear() {
  stop();
  fill(verdict);
  return new StepList(byId("ask-steps"));
}

function showAnswer({ finalAnswer, outcome, engine, entities, edges, episodes }, steps) {
  const content = [
    element("p", {}, finalAnswer),
    element("div", { className: "chips" }, entities.slice(0, SHOWN_CITATIONS).map(entityChip)),
    section("Cited facts", factRows(edges.slice(0, SHOWN_CITATIONS))),
    section("Cited episodes", episodes.slice(0, SHOWN_CITATIONS).map(quotation)),
    element("small", {}, `${outcome.replace("_", " ")} · ${engine} engine`.toLowerCase()),
  ];
  fill(verdict, element("div", { className: "verdict" }, content));
  steps.rest([...entities, ...edges.flatMap((fact) => [fact, fact.source, fact.target])].map(({ uuid }) => uuid));
  const offStage = edges.slice(0, SHOWN_CITATIONS).filter((fact) => !scene.facts.has(fact.uuid));
  if (offStage.length) show(opened(...new Set(offStage.map((fact) => fact.source.uuid))));
}

byId("ask-form").onsubmit = (event) => {
  event.preventDefault();
  const steps = clear();
  fill(verdict, element("p", { className: "hint" }, "Working…"));
  // With no time given, the question's own words decide it.
  const time = view.validAt || view.knownAt ? timeFilter() : null;
  const input = { groupIds: [view.group ?? ""], question: byId("question").value, time };
  stop = subscribe(
    ASK,
    { input },
    {
      next: ({ ask }) => {
        if (ask.__typename === "Answer") showAnswer(ask, steps);
        else if (ask.__typename === "TextDelta") steps.addText(ask);
        else steps.add(ask);
      },
      error: (error) => fill(verdict, errorBox(error)),
    },
  );
};
whenCleared(clear);
