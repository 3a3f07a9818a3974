/** Asks before anything is erased for good, with the server's dry run of what will go. */
import { ApiError, mutate, request } from "../api.js";
import { confirmAction } from "../confirm.js";
import { element, fill } from "../dom.js";
import { drawPreview, PREVIEW } from "./erasure-preview.js";
import { hint } from "./fields.js";

/**
 * Gives true once the record is erased. It rejects if the dry run fails.
 * @param {object} options
 * @param {"deleteNodes" | "forgetEdges"} options.mutation
 * @param {string} options.uuid
 * @param {string} options.title
 * @param {string} options.action
 */
export async function confirmErasure({ mutation, uuid, title, action }) {
  const of = { [mutation]: [uuid] };
  const effects = element("div", { className: "erasure" });

  /** Gives the server's reason if there is too much to list. */
  async function dryRun() {
    try {
      /** @type {{previewErasure: import("./erasure-preview.js").Preview}} */
      const { previewErasure } = await request(PREVIEW, { of });
      return previewErasure;
    } catch (error) {
      // A rate limit has the same code, and must not pass for this.
      if (error instanceof ApiError && error.message.includes("too many to preview")) return error.message;
      throw error;
    }
  }

  let told = await dryRun();
  const draw = () => fill(effects, typeof told === "string" ? element("p", { className: "warning" }, told) : drawPreview(told, of));

  async function run() {
    const latest = await dryRun();
    if (JSON.stringify(latest) !== JSON.stringify(told)) {
      told = latest;
      draw();
      throw new Error("The memory has changed since this was listed, so nothing was erased. Look at the new list, and confirm again.");
    }
    await mutate(`mutation Erase($uuid: ID!) { ${mutation}(uuids: [$uuid]) { __typename } }`, { uuid });
  }

  draw();
  return confirmAction({ title, body: [hint("This erases history too, and cannot be undone."), effects], action, run });
}
