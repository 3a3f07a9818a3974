/** Sends GraphiQL's operations. Every failure becomes a GraphQL reply, since GraphiQL shows a thrown error as a stack trace. */

/**
 * @typedef {{query: string, variables?: Record<string, unknown>, operationName?: string}} Operation
 * @typedef {{data?: unknown, errors?: readonly {message: string, extensions?: {code?: unknown}}[]}} Reply
 * @typedef {{headers?: Record<string, string>, documentAST?: import("graphql").DocumentNode}} Options
 */

const ENDPOINT = location.origin + location.pathname;
const UNREACHABLE = "The server cannot be reached. Check that it is running.";

/** @param {string} message @param {string} [code] @returns {Reply} */
const failure = (message, code) => ({ errors: [{ message, ...(code && { extensions: { code } }) }] });

/**
 * The key goes with each operation, unless its tab has an Authorization header of its own.
 * @param {string} key @param {AbortSignal} signal Ends the subscriptions, and holds back late replies.
 */
export function createFetcher(key, signal) {
  /** @param {Operation} operation @param {Options} [options] */
  return (operation, { headers = {}, documentAST } = {}) => {
    const hasOwn = Object.keys(headers).some((name) => name.toLowerCase() === "authorization");
    const all = hasOwn || !key ? headers : { ...headers, Authorization: `Bearer ${key}` };
    const isSubscription =
      documentAST && GraphiQL.GraphQL.getOperationAST(documentAST, operation.operationName)?.operation === "subscription";
    return isSubscription
      ? subscription(operation, all, signal)
      : post(operation, all).finally(() => signal.aborted && new Promise(() => {}));
  };
}

/** @param {Operation} operation @param {Record<string, string>} given @returns {Promise<Reply>} */
async function post(operation, given) {
  const headers = new Headers({ "Content-Type": "application/json" });
  for (const [name, value] of Object.entries(given)) {
    try {
      headers.set(name, value);
    } catch {
      return failure(`The header ${name} has a character that HTTP cannot send, such as a curly quote.`);
    }
  }
  const response = await fetch(ENDPOINT, { method: "POST", headers, body: JSON.stringify(operation) }).catch(() => null);
  if (!response) return failure(UNREACHABLE);
  return response.json().catch(() => failure(`The reply is not GraphQL. It has the HTTP status ${response.status}.`));
}

/** A socket is closed with a reason such as "UNAUTHENTICATED: The token has expired." @param {unknown} cause */
function socketFailure(cause) {
  if (Array.isArray(cause)) return { errors: cause };
  const reason = cause instanceof CloseEvent ? cause.reason : "";
  const [, code, message] = reason.match(/^([A-Z_]+): (.*)/s) ?? [];
  return failure(message ?? (reason || UNREACHABLE), code);
}

/** @param {Operation} operation @param {Record<string, string>} connectionParams @param {AbortSignal} signal */
const subscription = (operation, connectionParams, signal) => ({
  /** @param {{next: (reply: Reply) => void, complete: () => void}} observer */
  subscribe({ next, complete }) {
    // A retry would hide a refused key behind its pauses, and would ask a question twice.
    const socket = graphqlWs.createClient({ url: ENDPOINT.replace(/^http/, "ws"), connectionParams, retryAttempts: 0 });
    const error = (/** @type {unknown} */ cause) => {
      next(socketFailure(cause));
      complete();
    };
    const unsubscribe = socket.subscribe(operation, { next, error, complete });
    signal.addEventListener("abort", unsubscribe);
    return { unsubscribe };
  },
});
