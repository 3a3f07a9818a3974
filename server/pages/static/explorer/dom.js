export const byId = (id) => document.getElementById(id);

/** Children that are strings become text nodes, so nothing that a user wrote is ever read as markup. */
export function element(tag, { style, ...properties } = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  Object.assign(made.style, style);
  fill(made, ...children);
  return made;
}

/** Skips what is false, null or empty, so that a child can be conditional. */
export const fill = (parent, ...children) => parent.replaceChildren(...children.flat(Infinity).filter(Boolean));

export const percent = (share) => `${Math.min(Math.max(share, 0), 1) * 100}%`;

export const counted = (count, one, many = `${one}s`) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

export const errorBox = (error) => element("p", { className: "error", role: "alert" }, error.message);

/** Runs one call at a time; of the calls made meanwhile, only the last follows. */
export function coalesced(work) {
  let running = false;
  let again = false;
  return async () => {
    again = true;
    if (running) return;
    running = true;
    try {
      while (again) {
        again = false;
        await work();
      }
    } finally {
      running = false;
    }
  };
}
