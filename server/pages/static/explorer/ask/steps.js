// @ts-nocheck
import { element, fill } from "../dom.js";
import { lightUp } from "../stage/graph.js";

export const STEP = "... on ReasoningStep { index kind text tool nodeUuids edgeUuids elapsedMs }";

const TITLES = { THOUGHT: "Thinking", TOOL_CALL: "Calls", TOOL_RESULT: "Result of", FINISH: "Done" };

/** A list that a run's steps stream into. Pointing at a step lights up what it touched. */
export class StepList {
  #list;
  #items = new Map();
  #resting = [];

  constructor(list) {
    this.#list = list;
    fill(list);
    this.rest([]);
  }

  /** What stays lit while no step is pointed at. */
  rest(uuids) {
    this.#resting = uuids;
    lightUp(uuids);
  }

  addText({ index, text }) {
    const item = this.#items.get(index) ?? this.#place(index, this.#item("Thinking", "", ""));
    item.lastChild.append(text);
  }

  add({ index, kind, text, tool, nodeUuids, edgeUuids, elapsedMs }) {
    // A call's text starts with its tool, which the title has already.
    const detail = kind === "TOOL_CALL" && text.startsWith(tool) ? text.slice(tool.length).trim() : text;
    const item = this.#place(index, this.#item(`${TITLES[kind]} ${tool ?? ""}`, `${elapsedMs} ms`, detail));
    const touched = [...nodeUuids, ...edgeUuids];
    if (!touched.length) return;
    item.className = "touched";
    item.onmouseenter = item.onfocus = () => lightUp(touched);
    item.onmouseleave = item.onblur = () => lightUp(this.#resting);
    this.rest(touched);
  }

  #item(title, note, text) {
    const heading = element("div", {}, element("b", {}, title), element("small", {}, note));
    return element("li", { tabIndex: 0 }, heading, element("p", {}, text));
  }

  #place(index, item) {
    if (this.#items.has(index)) this.#items.get(index).replaceWith(item);
    else this.#list.append(item);
    this.#items.set(index, item);
    return item;
  }
}
