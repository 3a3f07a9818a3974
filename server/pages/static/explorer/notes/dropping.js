/** Lets files be dropped anywhere on the page. */

/** @typedef {{file: File, isFolder: boolean}} Dropped */

/** @param {() => boolean} isAllowed @param {(files: Dropped[]) => void} receive */
export function acceptDrops(isAllowed, receive) {
  const hasFiles = (/** @type {DragEvent} */ event) => event.dataTransfer?.types.includes("Files");
  const invite = (/** @type {boolean} */ isOver) => document.body.classList.toggle("dropping", isOver);

  addEventListener("dragover", (event) => {
    if (!event.dataTransfer || !hasFiles(event)) return;
    // Left alone, the browser would open the file in place of this page.
    event.preventDefault();
    event.dataTransfer.dropEffect = isAllowed() ? "copy" : "none";
    invite(isAllowed());
  });
  addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || invite(false));
  addEventListener("drop", (event) => {
    if (!event.dataTransfer || !hasFiles(event)) return;
    event.preventDefault();
    invite(false);
    const files = [...event.dataTransfer.items].flatMap((item) => {
      const file = item.getAsFile();
      return file ? [{ file, isFolder: Boolean(item.webkitGetAsEntry()?.isDirectory) }] : [];
    });
    if (isAllowed()) receive(files);
  });
}
