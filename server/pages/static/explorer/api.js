/** The GraphQL API, under the key and within the scope of state.js. */
import { dataChanged, inScope, scope, session, whenCleared } from "./state.js";

const ENDPOINT = new URL("graphql", document.baseURI);

/** @typedef {{message: string, extensions?: {code?: string}}} GraphQLError */

/** Its `code` is one of the API's, or UNREACHABLE. */
export class ApiError extends Error {
  /** @param {string} message @param {string} [code] */
  constructor(message, code) {
    super(message);
    this.code = code;
  }
}

/** @type {import("graphql-ws").Client | undefined} */
let socket;
/** @type {(error: ApiError) => void} */
let onFailure = () => {};

/** The listener hears of each failure before its caller does, and may end the scope. @param {typeof onFailure} listener */
export function whenFailed(listener) {
  onFailure = listener;
}

/** @returns {Record<string, string>} */
const authorization = () => (session.key ? { Authorization: `Bearer ${session.key}` } : {});
const unreachable = () => new ApiError("The server cannot be reached. Check that it is running.", "UNREACHABLE");
const failure = (/** @type {readonly GraphQLError[]} */ [first]) => new ApiError(first.message, first.extensions?.code);

/**
 * Gives the reply's data, whose type the caller states. If the scope ends first, it never settles.
 * @template T @param {string} query @param {object} [variables] @returns {Promise<T>}
 */
export function request(query, variables) {
  const { signal } = scope;
  const headers = { "Content-Type": "application/json", ...authorization() };
  const data = fetch(ENDPOINT, { method: "POST", headers, body: JSON.stringify({ query, variables }), signal })
    .then((response) => response.json().catch(() => Promise.reject(notGraphQL(response))))
    .then((reply) => (reply.errors ? Promise.reject(failure(reply.errors)) : (reply.data ?? Promise.reject(unreachable()))))
    .catch((cause) => {
      const error = cause instanceof ApiError ? cause : unreachable();
      if (!signal.aborted) onFailure(error);
      throw error;
    });
  return inScope(data);
}

/** Such a reply comes from a proxy. @param {Response} response */
function notGraphQL({ ok, status, statusText }) {
  return ok || status >= 500 ? unreachable() : new ApiError(`The request was refused with HTTP ${status} ${statusText}`.trim());
}

/**
 * A request that writes. Every part then reads the group again, with no wait for the live update.
 * @template T @param {string} query @param {object} [variables] @returns {Promise<T>}
 */
export async function mutate(query, variables) {
  /** @type {T} */
  const data = await request(query, variables);
  if (scope.isReady) dataChanged();
  return data;
}

/** A socket is closed with a reason such as "UNAUTHENTICATED: The token has expired." @param {unknown} cause */
function socketFailure(cause) {
  if (Array.isArray(cause)) return failure(cause);
  const [, code, message] = (cause instanceof CloseEvent && cause.reason.match(/^([A-Z_]+): (.*)/s)) || [];
  return code ? new ApiError(message, code) : unreachable();
}

/**
 * Gives the function that ends the subscription. After that, or once the scope ends, no handler is called.
 * @template T
 * @param {string} query
 * @param {Record<string, unknown>} variables
 * @param {{next: (data: T) => void, error: (error: ApiError) => void, complete?: () => void}} handlers
 */
export function subscribe(query, variables, { next, error, complete }) {
  const { signal } = scope;
  let isStopped = false;
  const isOpen = () => !isStopped && !signal.aborted;
  const fail = (/** @type {ApiError} */ cause) => {
    if (isOpen()) onFailure(cause);
    if (isOpen()) error(cause);
  };
  socket ??= graphqlWs.createClient({
    url: ENDPOINT.href.replace(/^http/, "ws"),
    connectionParams: authorization(),
    // A retry would ask a question twice; whoever can resume does so itself.
    retryAttempts: 0,
  });
  const unsubscribe = socket.subscribe(
    { query, variables },
    {
      next: ({ data, errors }) => (errors ? fail(failure(errors)) : isOpen() && next(/** @type {T} */ (data))),
      error: (cause) => fail(socketFailure(cause)),
      complete: () => isOpen() && complete?.(),
    },
  );
  return () => {
    isStopped = true;
    unsubscribe();
  };
}

whenCleared(() => {
  // Disposing of a socket that is still connecting rejects if it then fails to connect.
  Promise.resolve(socket?.dispose()).catch(() => {});
  socket = undefined;
});
