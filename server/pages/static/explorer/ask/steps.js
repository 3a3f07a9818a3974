import { element, fill } from "../dom.js";
import { lightUp } from "../stage/graph.js";
import { whenCleared } from "../state.js";

/**
 * @typedef {object} Step
 * @property {number} index
 * @property {keyof typeof TITLES} kind
 * @property {string} text
 * @property {string | null} tool
 * @property {string[]} nodeUuids
 * @property {string[]} edgeUuids
 * @property {number} elapsedMs
 */

export const STEP = "... on ReasoningStep { index kind text tool nodeUuids edgeUuids elapsedMs }";

const TITLES = { THOUGHT: "Thinking", TOOL_CALL: "Calls", TOOL_RESULT: "Result of", FINISH: "Done" };

/** @type {string[]} */
let resting = [];

/** Lights up these records, now and whenever no step is pointed at. @param {string[]} uuids */
export function keepLit(uuids) {
  resting = uuids;
  lightUp(uuids);
}

/** A list that a run's steps stream into. Pointing at a step lights up what it touched. */
export class StepList {
  #list;
  /** @type {Map<number, HTMLElement>} */
  #items = new Map();

  /** @param {HTMLElement} list */
  constructor(list) {
    this.#list = list;
    fill(list);
  }

  /** Adds words to a step that is still being written. @param {{index: number, text: string}} delta */
  addText({ index, text }) {
    const item = this.#items.get(index) ?? this.#place(index, TITLES.THOUGHT, "", "");
    item.lastElementChild?.append(text);
  }

  /** @param {Step} step */
  add({ index, kind, text, tool, nodeUuids, edgeUuids, elapsedMs }) {
    // A call's text starts with its tool, which the title has already.
    const detail = kind === "TOOL_CALL" && tool && text.startsWith(tool) ? text.slice(tool.length).trim() : text;
    const item = this.#place(index, `${TITLES[kind]} ${tool ?? ""}`, `${elapsedMs} ms`, detail);
    const touched = [...nodeUuids, ...edgeUuids];
    if (!touched.length) return;
    item.className = "touched";
    item.onmouseenter = item.onfocus = () => lightUp(touched);
    item.onmouseleave = item.onblur = () => lightUp(resting);
  }

  /** A finished step takes the place of its words so far. @param {number} index @param {string} title @param {string} note @param {string} text */
  #place(index, title, note, text) {
    const item = this.#items.get(index) ?? this.#list.appendChild(element("li", { tabIndex: 0 }));
    fill(item, element("div", {}, element("b", {}, title), element("small", {}, note)), element("p", {}, text));
    this.#items.set(index, item);
    return item;
  }
}

whenCleared(() => keepLit([]));
