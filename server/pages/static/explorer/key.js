/** The key or token that the explorer and GraphiQL share. It lives in session storage, so it goes when the browser's tab does. */

const STORED_KEY = "everwas-key";

export const storedKey = () => sessionStorage.getItem(STORED_KEY) ?? "";
export const storeKey = (/** @type {string} */ key) => sessionStorage.setItem(STORED_KEY, key);

const unquoted = (/** @type {string} */ text) => text.replace(/^[\s"'“”„‘’«»`]+|[\s"'“”„‘’«»`]+$/g, "");

/** Gives the key alone, of a pasted `“KEY”`, `Bearer KEY` or `Authorization: Bearer KEY`. @param {string} typed */
export const cleanKey = (typed) => unquoted(unquoted(typed).replace(/^(authorization["']?:\s*["']?)?bearer\s+/i, ""));
