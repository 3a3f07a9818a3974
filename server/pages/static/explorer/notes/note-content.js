/** A note may be a book, so its text is fetched again only if the group's changes leave a doubt that it is the same. */
import { request } from "../api.js";
import { view } from "../state.js";

const CONTENT = `
  query NoteContent($group: String!, $uuid: ID!) { group(groupId: $group) { changeCursor } episodicNode(uuid: $uuid) { content } }`;
const CHANGES = `
  query ChangesSince($group: String!, $after: String) {
    changes(groupId: $group, after: $after, first: 1000) { nodes { uuid } pageInfo { hasNextPage endCursor } }
  }`;

export class NoteContent {
  #uuid;
  #text = "";
  /** The text is known to be current up to this change. @type {string | null} */
  #cursor = null;

  /** @param {string} uuid */
  constructor(uuid) {
    this.#uuid = uuid;
  }

  async read() {
    if (this.#cursor && (await this.#isUntouched().catch(() => false))) return this.#text;
    /** @type {{group: {changeCursor: string} | null, episodicNode: {content: string} | null}} */
    const { group, episodicNode } = await request(CONTENT, { group: view.group, uuid: this.#uuid });
    [this.#text, this.#cursor] = [episodicNode?.content ?? "", (episodicNode && group?.changeCursor) ?? null];
    return this.#text;
  }

  async #isUntouched() {
    /** @type {{changes: Omit<import("../paged-list.js").Connection<{uuid: string}>, "totalCount">}} */
    const { changes } = await request(CHANGES, { group: view.group, after: this.#cursor });
    if (changes.pageInfo.hasNextPage || changes.nodes.some(({ uuid }) => uuid === this.#uuid)) return false;
    this.#cursor = changes.pageInfo.endCursor ?? this.#cursor;
    return true;
  }
}
