import { element, errorBox, fill } from "./dom.js";
import { scope } from "./state.js";

/**
 * Asks before an action, and says what will go with it. Gives true once it is done, and false if the user backs out.
 *
 *     const isDone = await confirmAction({
 *       title: "Delete this note?", body: ["These facts go with it:", factRows(facts)], action: "Delete",
 *       run: () => mutate(DELETE, { uuid }),
 *     });
 *
 * If `run` fails, the dialog stays open with the reason. The body may have fields, which are validated before `run`.
 * When the scope ends the dialog closes, and this never settles.
 * @param {object} options
 * @param {string} options.title
 * @param {import("./dom.js").Children} options.body
 * @param {string} options.action The text of the button.
 * @param {() => unknown} [options.run]
 * @param {boolean} [options.destructive] Unless it is false, the button is red.
 * @returns {Promise<boolean>}
 */
export function confirmAction({ title, body, action, run, destructive = true }) {
  const { signal } = scope;
  const problem = element("div");
  const cancel = element("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const submit = element("button", { className: destructive ? "danger" : "primary" }, action);
  const content = element("div", { className: "content" }, body);
  const form = element("form", {}, element("h2", {}, title), content, problem, element("footer", {}, cancel, submit));
  /** @type {HTMLDialogElement} */
  const dialog = element("dialog", { ariaLabel: title }, form);
  dialog.addEventListener("cancel", (event) => cancel.disabled && event.preventDefault());
  const remove = () => dialog.remove();

  return new Promise((resolve) => {
    form.onsubmit = async (event) => {
      event.preventDefault();
      // A button in the body is of the type "submit" unless it says otherwise, and must not confirm.
      if (cancel.disabled || (event.submitter && event.submitter !== submit)) return;
      cancel.disabled = true;
      submit.ariaDisabled = "true";
      try {
        await run?.();
        dialog.close("done");
      } catch (error) {
        fill(problem, errorBox(error));
      }
      cancel.disabled = false;
      submit.ariaDisabled = null;
    };
    dialog.onclose = () => {
      signal.removeEventListener("abort", remove);
      remove();
      if (!signal.aborted) resolve(dialog.returnValue === "done");
    };
    signal.addEventListener("abort", remove);
    document.body.append(dialog);
    dialog.showModal();
    if (!content.querySelector("input, select, textarea")) (destructive ? cancel : submit).focus();
  });
}
