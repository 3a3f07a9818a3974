const ENDPOINT = new URL("graphql", document.baseURI);
const STORED_KEY = "everwas-key";
let socket;

export const storedKey = () => sessionStorage.getItem(STORED_KEY) ?? "";

export function useKey(key) {
  sessionStorage.setItem(STORED_KEY, key);
  socket?.dispose();
  socket = undefined;
}

const authorization = () => (storedKey() ? { Authorization: `Bearer ${storedKey()}` } : {});
const failure = ([first]) => Object.assign(new Error(first.message), { code: first.extensions?.code });
const unreachable = () => new Error("The server cannot be reached. Check that it is running.");

export async function request(query, variables) {
  const headers = new Headers({ "Content-Type": "application/json", ...authorization() });
  const reply = await fetch(ENDPOINT, { method: "POST", headers, body: JSON.stringify({ query, variables }) })
    .then((response) => response.json())
    .catch(() => Promise.reject(unreachable()));
  if (reply.errors) throw failure(reply.errors);
  return reply.data;
}

/** Gives the function that ends the subscription. */
export function subscribe(query, variables, { next, error, complete = () => {} }) {
  socket ??= graphqlWs.createClient({
    url: ENDPOINT.href.replace(/^http/, "ws"),
    connectionParams: authorization,
    // A retry would ask a question twice; whoever can resume does so itself.
    retryAttempts: 0,
  });
  return socket.subscribe(
    { query, variables },
    {
      next: ({ data, errors }) => (errors ? error(failure(errors)) : next(data)),
      error: (cause) => error(Array.isArray(cause) ? failure(cause) : cause.reason ? new Error(cause.reason) : unreachable()),
      complete,
    },
  );
}
