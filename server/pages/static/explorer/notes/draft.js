/** What is typed into the ingest form belongs to whoever typed it, and outlasts a change of group or an expired token. */
import { session, whenCleared, whenViewerChanged } from "../state.js";

const identity = () => session.viewer && JSON.stringify([session.viewer.name, session.viewer.groupIds, session.viewer.ownGroupId]);

/** Empties the fields when the viewer goes, and fills them again if the same one is the next to come. @param {{value: string}[]} fields */
export function keepDraft(fields) {
  let owner = identity();
  /** @type {string[] | null} */
  let held = null;
  whenCleared(() => {
    if (session.viewer) return;
    held ??= fields.map((field) => field.value);
    for (const field of fields) field.value = "";
  });
  whenViewerChanged(() => {
    if (!session.viewer) return;
    for (const [place, value] of (identity() === owner ? (held ?? []) : []).entries()) fields[place].value = value;
    [owner, held] = [identity(), null];
  });
}
