import { momentText } from "../dates.js";
import { counted, element, errorBox, fill } from "../dom.js";
import { redraw } from "../redraw.js";
import { show, view } from "../state.js";
import { answerParts, kindOf, labelOf } from "./answer.js";
import { StepList } from "./steps.js";
import { clocksText, knownText, periodText } from "./times.js";

/**
 * @import { Children } from "../dom.js"
 * @import { Answer } from "./answer.js"
 * @import { Progress, Turn } from "./turn.js"
 */

const FIRST_PERSON = /\b(I|[Mm]y|[Mm]ine|myself)\b/;

/** A turn on the page: its question, its answer or why there is none, and its steps. */
export class TurnCard {
  #reply = element("div");
  #summary = element("summary", {}, "Steps");
  #list = element("ol", { className: "steps" });
  #stepList = new StepList(this.#list);
  #steps = element("details", { open: true }, this.#summary, this.#list);
  #askAgain;

  /** @param {Turn} turn @param {() => void} askAgain */
  constructor(turn, askAgain) {
    this.turn = turn;
    this.#askAgain = askAgain;
    const question = element("h2", { className: "question" }, turn.question);
    this.element = element("li", { className: "turn" }, question, this.#reply, this.#steps);
  }

  /** @param {Progress} progress */
  add(progress) {
    if (progress.__typename === "TextDelta") this.#stepList.addText(progress);
    else this.#stepList.add(progress);
  }

  /** Folds the steps away, unless the keyboard is in them. */
  foldSteps() {
    this.#steps.open &&= this.#list.contains(document.activeElement);
    fill(this.#summary, counted(this.#list.childElementCount, "step"));
    this.#steps.hidden = !this.#list.childElementCount;
  }

  draw() {
    if (this.turn.areStepsErased) this.#steps.remove();
    redraw(this.#reply, () => this.#content());
  }

  /** @returns {Children} */
  #content() {
    const { answer, state, error } = this.turn;
    if (answer) return this.#verdict(answer);
    if (state === "failed") return errorBox(error, this.#askAgain);
    if (state === "running") return element("p", { className: "hint working" }, "Working…");
    const why =
      state === "stopped" ? "Stopped. " : "This answer was removed, because a record that it cited is no longer stored as it was. ";
    return element("p", { className: "hint" }, why, link("Ask again", this.#askAgain));
  }

  /** @param {Answer} answer */
  #verdict(answer) {
    const { clocks, askedAt, speaker, question } = this.turn;
    const time = answer.period
      ? `${periodText(answer.period)}, as the question says${knownText(clocks)}`
      : clocksText(clocks, momentText(askedAt));
    const [asker] = answer.speakers;
    const outdated = this.#outdated();
    const lacksSpeaker = !asker && FIRST_PERSON.test(question);
    const whoIsI = speaker ? `The memory knows nobody called “${speaker}”.` : "To ask about yourself, enter your name under “I am”.";
    return element(
      "div",
      { className: `verdict ${kindOf(answer)}${outdated ? " outdated" : ""}` },
      outdated,
      element("b", { className: "basis" }, labelOf(answer)),
      element("small", { className: "for" }, `For ${time}`, asker && ` · asked as ${asker.name}`),
      answerParts(answer),
      lacksSpeaker && element("p", { className: "hint" }, whoIsI),
    );
  }

  #outdated() {
    const { matchesClocks, hasChanged, clocks } = this.turn;
    const notice = (/** @type {string} */ why, /** @type {Children[]} */ ...links) =>
      element("p", { className: "notice" }, why, element("span", {}, links));
    if (!matchesClocks) {
      const back = link("Set the clocks back", () => show(clocks));
      return notice(`This is not the answer for ${clocksText(view, "the present")}.`, link("Ask for this time", this.#askAgain), back);
    }
    return hasChanged && notice("A fact that it cites has changed since.", link("Ask again", this.#askAgain));
  }
}

/** @param {string} text @param {() => void} onclick */
const link = (text, onclick) => element("button", { type: "button", className: "link", onclick }, text);
