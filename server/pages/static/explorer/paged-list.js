import { counted, element, errorBox } from "./dom.js";
import { redraw } from "./redraw.js";
import { scope } from "./state.js";

/** What a connection must select beside its nodes. */
export const PAGE = "totalCount pageInfo { hasNextPage endCursor }";

/** The server takes no larger page. */
const MOST_AT_ONCE = 1000;

/**
 * @template T
 * @typedef {{nodes: T[], totalCount: number, pageInfo: {hasNextPage: boolean, endCursor: string | null}}} Connection
 */

/**
 * @template T
 * @typedef {object} Options
 * @property {(page: {first: number, after: string | null}) => Promise<Connection<T> | null | undefined>} load
 * @property {(nodes: T[]) => import("./dom.js").Children} draw Gives the rows of all that is loaded.
 * @property {string} noun What one record is called.
 * @property {string} [plural]
 * @property {string} [title] A heading. With no `empty`, an empty list is hidden, heading and all.
 * @property {import("./dom.js").Children} [empty]
 * @property {number} [pageSize]
 */

/**
 * Any connection of the API as a list that says "60 of 347 facts", and loads more on demand. It empties when the scope ends.
 *
 *     const list = new PagedList({
 *       title: "Facts", noun: "fact", draw: factRows,
 *       load: async (page) => (await request(FACTS, { uuid, ...page })).entityNode?.edges,
 *     });
 *     panel.append(list.element);
 *     whenDataChanged(() => list.refresh());
 * @template T
 */
export class PagedList {
  element = element("div", { className: "paged" });
  /** @type {T[]} */
  nodes = [];
  totalCount = 0;

  #options;
  #rows = element("div", { className: "rows" });
  /** @type {string | null} */
  #after = null;
  #isLoaded = false;
  /** How many records the user has asked to see. */
  #wanted = 0;
  /** @type {{error: unknown} | null} */
  #failure = null;
  /** Tells the newest load from those that it overtook. */
  #turn = 0;
  #clearWithScope = () => this.clear();

  /** @param {Options<T>} options */
  constructor(options) {
    this.#options = { pageSize: 60, ...options };
    this.clear();
  }

  /** Forgets what is loaded, as when the list is to show something else. */
  clear() {
    this.#turn++;
    [this.nodes, this.totalCount, this.#after, this.#failure, this.#isLoaded] = [[], 0, null, null, false];
    this.#wanted = this.#options.pageSize;
    this.element.ariaBusy = "false";
    this.redraw();
  }

  /** Loads the first page, or again as much as is shown. It keeps the scroll and the focus, and never rejects. */
  refresh() {
    return this.#load([], null);
  }

  async more() {
    if (!this.#after) return;
    const shown = this.#rows.querySelectorAll("button, a[href]").length;
    const hadFocus = this.element.querySelector(":scope > footer")?.contains(document.activeElement);
    this.#wanted = this.nodes.length + this.#options.pageSize;
    // A refresh that is under way must not be lost to a page that only adds to the old rows.
    await (this.element.ariaBusy === "true" ? this.refresh() : this.#load(this.nodes, this.#after));
    const firstNew = this.#rows.querySelectorAll("button, a[href]")[shown];
    // The last page takes the button away.
    if (hadFocus && document.activeElement === this.element && firstNew instanceof HTMLElement) firstNew.focus({ preventScroll: true });
  }

  /** @param {T[]} nodes @param {string | null} after */
  async #load(nodes, after) {
    const turn = ++this.#turn;
    scope.signal.addEventListener("abort", this.#clearWithScope);
    this.element.ariaBusy = "true";
    if (!this.#isLoaded) this.redraw();
    try {
      let page;
      do {
        const first = Math.min(this.#wanted - nodes.length, this.#options.pageSize * 4, MOST_AT_ONCE);
        page = await this.#options.load({ first, after });
        if (turn !== this.#turn) return;
        nodes = [...nodes, ...(page?.nodes ?? [])];
        after = page?.pageInfo.hasNextPage ? page.pageInfo.endCursor : null;
      } while (after && nodes.length < this.#wanted);
      [this.nodes, this.totalCount, this.#after, this.#failure, this.#isLoaded] = [nodes, page?.totalCount ?? 0, after, null, true];
    } catch (error) {
      if (turn !== this.#turn) return;
      this.#failure = { error };
    }
    this.element.ariaBusy = "false";
    this.redraw();
  }

  /** Draws what is loaded again, with no request, as when another row is to be marked. */
  redraw() {
    const { title, empty, draw } = this.#options;
    const isEmpty = !this.nodes.length;
    this.element.hidden = isEmpty && !empty && !this.#failure;
    redraw(this.element, () => {
      this.#rows = element("div", { className: "rows" }, !isEmpty && draw(this.nodes));
      const hint = isEmpty && !this.#failure && (this.#isLoaded ? empty : this.element.ariaBusy === "true" && "Loading…");
      return [title && element("h3", {}, title), this.#rows, hint && element("div", { className: "hint" }, hint), this.#footer()];
    });
  }

  #footer() {
    const { noun, plural, pageSize } = this.#options;
    if (this.#failure)
      return element(
        "footer",
        {},
        errorBox(this.#failure.error, () => this.refresh()),
      );
    if (!this.#after && this.nodes.length <= pageSize) return null;
    const total = counted(this.totalCount, noun, plural);
    const count = element("small", {}, this.#after ? `${this.nodes.length.toLocaleString("en")} of ${total}` : `All ${total}`);
    const more =
      this.#after && element("button", { type: "button", key: `more ${this.#options.title}`, onclick: () => this.more() }, "Show more");
    return element("footer", {}, count, more);
  }
}

/**
 * A page of records that are all at hand.
 * @template T @param {T[]} records @param {{first: number, after: string | null}} page
 */
export function pageOf(records, { first, after }) {
  const end = Number(after) + first;
  const pageInfo = { hasNextPage: end < records.length, endCursor: String(end) };
  return { nodes: records.slice(Number(after), end), totalCount: records.length, pageInfo };
}
