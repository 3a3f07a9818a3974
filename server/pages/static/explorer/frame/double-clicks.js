/**
 * A click often puts another button under the pointer: Stop for Ask, Unpin for Pin, or a dialog's Delete. The second click
 * of a double click was not meant for that one, so it is dropped. Quick clicks on one button, such as Show more, all count.
 */

/** @type {string | undefined} */
let firstLabel;

addEventListener(
  "click",
  (event) => {
    const button = event.target instanceof Element ? event.target.closest("button") : null;
    // The keyboard's clicks, and a script's, have no count.
    if (event.detail === 1) firstLabel = button?.textContent;
    if (event.detail < 2 || !button) return;
    // A red button may be asking anew, about a list that has changed since the first click.
    if (button.textContent === firstLabel && !button.classList.contains("danger")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);
