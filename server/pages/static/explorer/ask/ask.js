/** The Ask panel: the conversation, and the form that adds to it. */
import { byId, element, fill } from "../dom.js";
import { opened, scene } from "../stage/scene.js";
import { coalesced, scope, show, whenChanged, whenCleared, whenDataChanged } from "../state.js";
import { labelOf } from "./answer.js";
import { speaker, speakerField } from "./speaker.js";
import { keepLit } from "./steps.js";
import { Turn } from "./turn.js";
import { TurnCard } from "./turn-card.js";

const FACTS_STAGED = 8;
const NEAR_PIXELS = 40;

/** @type {TurnCard[]} */
let cards = [];

const panel = byId("ask");
const field = element("input", { id: "question", ariaLabel: "Question", autocomplete: "off", required: true });
const askButton = element("button", { className: "primary" }, "Ask");
const stopButton = element("button", { type: "button", onclick: stop }, "Stop");
const clearButton = element("button", { type: "button", className: "link", onclick: startOver }, "New conversation");
const form = element(
  "form",
  { id: "ask-form" },
  element("div", { className: "row" }, field, askButton, stopButton),
  element("div", { className: "row" }, speakerField, clearButton),
);
const introduction = element(
  "div",
  { className: "introduction" },
  element("h2", {}, "Ask the memory"),
  element("p", {}, "An answer is for the time on the two clocks, unless the question names its own. It lights up the facts that it cites."),
  element("p", {}, "Follow-ups work too, such as “And in 2019?”"),
);
const list = element("ol", { className: "conversation", ariaLabel: "Conversation" });
const announcement = element("p", { className: "announcement", role: "status" });
fill(panel, introduction, list, announcement, form);

const lightUpLast = () => keepLit(cards.at(-1)?.turn.touched ?? []);

function drawForm() {
  const isRunning = cards.at(-1)?.turn.state === "running";
  if (!isRunning && document.activeElement === stopButton) field.focus();
  [askButton.hidden, stopButton.hidden] = [isRunning, !isRunning];
  [introduction.hidden, clearButton.hidden] = [cards.length > 0, cards.length === 0];
  field.disabled = askButton.disabled = !scope.isReady;
  field.placeholder = cards.length ? "Ask a follow-up" : "Ask a question";
}

function draw() {
  for (const card of cards) card.draw();
  drawForm();
  if (cards.length) lightUpLast();
}

/** @param {string} question @param {Turn[]} earlier */
function ask(question, earlier) {
  stop();
  const card = new TurnCard(new Turn(question, speaker(), earlier), () => askAgain(card));
  cards.push(card);
  list.append(card.element);
  card.turn.run(
    (progress) => {
      const wasAtEnd = panel.scrollHeight - panel.scrollTop - panel.clientHeight < NEAR_PIXELS;
      card.add(progress);
      if (wasAtEnd) panel.scrollTop = panel.scrollHeight;
      if (progress.__typename === "ReasoningStep") lightUpLast();
    },
    () => finish(card),
  );
  fill(announcement, "Working…");
  draw();
  field.focus({ preventScroll: true });
  card.element.scrollIntoView({ block: "start" });
}

/** It follows the same turns as before, so that "she" still means the same person. @param {TurnCard} card */
function askAgain(card) {
  if (!card.turn.answer) {
    cards = cards.filter((other) => other !== card);
    card.element.remove();
  }
  ask(card.turn.question, card.turn.earlier);
}

/** @param {TurnCard} card */
function finish(card) {
  const { answer, matchesClocks, state } = card.turn;
  card.foldSteps();
  draw();
  fill(announcement, answer ? `${labelOf(answer)}: ${answer.finalAnswer}` : state === "stopped" && "Stopped.");
  if (form.contains(document.activeElement)) card.element.scrollIntoView({ block: "start" });
  const offStage = answer?.edges.slice(0, FACTS_STAGED).filter((fact) => !scene.facts.has(fact.uuid)) ?? [];
  if (matchesClocks && offStage.length) show(opened(...new Set(offStage.map((fact) => fact.source.uuid))), { passing: true });
  // A record may have been erased while the question ran.
  followChanges();
}

function stop() {
  const last = cards.at(-1);
  if (last?.turn.state !== "running") return;
  last.turn.stop();
  finish(last);
}

function clear() {
  cards.at(-1)?.turn.stop();
  cards = [];
  fill(list);
  fill(announcement);
  keepLit([]);
  drawForm();
}

function startOver() {
  clear();
  field.focus();
}

const followChanges = coalesced(async () => {
  // A check that fails is made again at the next change, or when the server is back.
  await Promise.allSettled(cards.map(({ turn }) => turn.followChanges()));
  if (cards.at(-1)?.turn.state === "erased") fill(announcement);
  draw();
});

form.onsubmit = (event) => {
  event.preventDefault();
  const question = field.value.trim();
  field.value = "";
  const last = cards.findLast(({ turn }) => turn.answer)?.turn;
  if (question) ask(question, last ? [...last.earlier, last] : []);
};
form.onkeydown = ({ key }) => {
  if (key === "Escape") stop();
};

whenChanged(["validAt", "knownAt"], draw);
whenDataChanged(() => {
  drawForm();
  if (cards.length) followChanges();
});
whenCleared(() => {
  field.value = "";
  clear();
});
drawForm();
