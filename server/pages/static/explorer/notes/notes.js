/** The Notes tab: the list, or the note that the view names. */
import { byId, fill } from "../dom.js";
import { view, whenChanged, whenCleared } from "../state.js";
import { listElement, refreshList } from "./list.js";
import { OpenNote } from "./note.js";
import { keepFresh } from "./queue.js";

const panel = byId("notes");
/** @type {OpenNote | null} */
let note = null;
let listScroll = 0;

function showListOrNote() {
  const left = note;
  if (!left && listElement.isConnected && !panel.hidden) listScroll = panel.scrollTop;
  // The control that was pressed goes, or its tab is hidden, so the keyboard needs a new place.
  const losesFocus = document.activeElement === document.body || Boolean(document.activeElement?.closest("[role=tabpanel]"));
  note = view.note === null ? null : new OpenNote(view.note);
  fill(panel, note?.element ?? listElement);
  panel.scrollTop = note ? 0 : listScroll;
  const row = left && listElement.querySelector(`[data-key="${CSS.escape(left.uuid)}"]`);
  if (losesFocus && (note || left)) (note?.element ?? (row instanceof HTMLElement ? row : panel)).focus({ preventScroll: true });
}

keepFresh("notes", (hasNewData) => note?.refresh(hasNewData) ?? refreshList());
whenChanged(["note"], showListOrNote);
whenChanged(["tab"], () => view.tab === "notes" && note?.reveal());
whenChanged(["validAt"], () => note?.redrawFacts());
whenCleared(() => {
  listScroll = 0;
  note = view.note === null ? null : new OpenNote(view.note);
  fill(panel, note?.element ?? listElement);
});
showListOrNote();
