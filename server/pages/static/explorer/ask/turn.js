import { subscribe } from "../api.js";
import { FACT } from "../records.js";
import { timeFilter, view } from "../state.js";
import { ANSWER } from "./answer.js";
import { recheck } from "./recheck.js";
import { STEP } from "./steps.js";

/**
 * @import { Answer } from "./answer.js"
 * @import { Step } from "./steps.js"
 *
 * @typedef {{__typename: "TextDelta", index: number, text: string} | Step & {__typename: "ReasoningStep"}} Progress
 */

const ASK = `
  subscription Ask($input: AskInput!) {
    ask(input: $input) { __typename ${STEP} ... on TextDelta { index text } ${ANSWER} }
  } ${FACT}`;

const TURNS_SENT = 20;

/** One question of the conversation, and what came of it. */
export class Turn {
  /** @type {"running" | "answered" | "stopped" | "failed" | "erased"} */
  state = "running";
  /** @type {Step[]} */
  steps = [];
  /** @type {Answer | null} */
  answer = null;
  /** @type {Error | null} */
  error = null;
  /** Whether a cited fact has since been ended, corrected or retracted. */
  hasChanged = false;
  areStepsErased = false;
  askedAt = Date.now();
  clocks = { validAt: view.validAt, knownAt: view.knownAt };
  #unsubscribe = () => {};

  /** @param {string} question @param {string} speaker @param {Turn[]} earlier The turns that it follows, oldest first. */
  constructor(question, speaker, earlier) {
    this.question = question;
    this.speaker = speaker;
    this.earlier = earlier;
  }

  get matchesClocks() {
    return this.clocks.validAt === view.validAt && this.clocks.knownAt === view.knownAt;
  }

  /** The records to light up: what it cites, or while it runs, what it last touched. */
  get touched() {
    if (!this.matchesClocks || this.hasChanged) return [];
    if (this.state === "running") {
      const last = this.steps.findLast((step) => step.nodeUuids.length + step.edgeUuids.length > 0);
      return last ? [...last.nodeUuids, ...last.edgeUuids] : [];
    }
    const { entities = [], edges = [] } = this.answer ?? {};
    return [...entities, ...edges.flatMap((fact) => [fact, fact.source, fact.target])].map(({ uuid }) => uuid);
  }

  /** @param {(progress: Progress) => void} onProgress @param {() => void} onEnd It is not called after `stop`. */
  run(onProgress, onEnd) {
    const history = this.earlier.flatMap(({ question, answer }) => (answer ? [{ question, answer: answer.finalAnswer }] : []));
    const input = {
      groupIds: [view.group],
      question: this.question,
      speaker: this.speaker || null,
      history: history.slice(-TURNS_SENT),
      // With no time given, the question's own words decide it.
      time: view.validAt || view.knownAt ? timeFilter() : null,
    };
    const fail = (/** @type {Error} */ error) => {
      if (this.state !== "running") return;
      [this.state, this.error] = ["failed", error];
      onEnd();
    };
    const next = (/** @type {{ask: Progress | Answer & {__typename: "Answer"}}} */ { ask }) => {
      if (ask.__typename === "ReasoningStep") this.steps.push(ask);
      if (ask.__typename !== "Answer") return onProgress(ask);
      [this.state, this.answer] = ["answered", ask];
      onEnd();
    };
    const complete = () => fail(new Error("The server ended the question with no answer."));
    this.#unsubscribe = subscribe(ASK, { input }, { next, error: fail, complete });
  }

  /** The server then drops its call to the model. */
  stop() {
    if (this.state !== "running") return;
    this.#unsubscribe();
    this.state = "stopped";
  }

  /** Drops what repeats an erased record, so that it is neither shown nor sent again as history. */
  async followChanges() {
    if (this.state === "running" || !(this.answer || this.steps.length)) return;
    const { isAnswerErased, areStepsErased, hasChanged } = await recheck(this.steps, this.answer);
    if (isAnswerErased) [this.state, this.answer] = ["erased", null];
    if (areStepsErased) [this.steps, this.areStepsErased] = [[], true];
    // What was known at an earlier time stays as it was.
    this.hasChanged = hasChanged && !this.clocks.knownAt;
  }
}
