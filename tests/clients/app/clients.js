// Runs in the browser: four real clients behind one small interface.
import { ApolloClient, ApolloLink, gql, HttpLink, InMemoryCache } from "@apollo/client";
import { PersistedQueryLink } from "@apollo/client/link/persisted-queries";
import { GraphQLWsLink } from "@apollo/client/link/subscriptions";
import { Client as UrqlClient, cacheExchange, fetchExchange } from "@urql/core";
import { createClient as createSseClient } from "graphql-sse";
import { createClient as createWsClient } from "graphql-ws";

const headersOf = (key) => ({ authorization: `Bearer ${key}` });
const socketOf = (url, key) => createWsClient({ url: url.replace("http", "ws"), connectionParams: headersOf(key), retryAttempts: 0 });

async function sha256(text) {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  return [...new Uint8Array(digest)].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Every result of an operation, from a client that takes an observer. */
const collect = (start) =>
  new Promise((resolve, reject) => {
    const results = [];
    const next = ({ data, errors, error }) => (errors || error ? reject(new Error(JSON.stringify(errors ?? error))) : results.push(data));
    start({ next, error: (cause) => reject(new Error(cause.reason ?? cause.message ?? JSON.stringify(cause))), complete: () => resolve(results) });
  });

export function apolloClient(url, key, { persisted = false } = {}) {
  const http = new HttpLink({ uri: url, headers: headersOf(key) });
  const requests = persisted ? new PersistedQueryLink({ sha256, useGETForHashedQueries: true }).concat(http) : http;
  const link = ApolloLink.split(({ operationType }) => operationType === "subscription", new GraphQLWsLink(socketOf(url, key)), requests);
  return new ApolloClient({ link, cache: new InMemoryCache() });
}

function apollo(client) {
  return async (text, variables) => {
    if (text.startsWith("subscription")) return collect((observer) => client.subscribe({ query: gql(text), variables }).subscribe(observer));
    const result = text.startsWith("mutation") ? client.mutate({ mutation: gql(text), variables }) : client.query({ query: gql(text), variables });
    return [(await result).data];
  };
}

function urql(url, key) {
  const client = new UrqlClient({ url, exchanges: [cacheExchange, fetchExchange], fetchSubscriptions: true, fetchOptions: { headers: headersOf(key) } });
  return (text, variables) =>
    collect(({ next, complete }) =>
      client[text.match(/^\w+/)[0]](text, variables).subscribe((result) => {
        // A stream's last result only says that it has ended, and repeats the data before it.
        if (result.hasNext || !text.startsWith("subscription") || result.error) next(result);
        if (!result.hasNext) complete();
      }),
    );
}

const streaming = (client) => (query, variables) => collect((observer) => client.subscribe({ query, variables }, observer));

/** Each gives a function from an operation and its variables to the list of its results. */
export const connect = {
  "Apollo Client": (url, key) => apollo(apolloClient(url, key)),
  "Apollo Client with persisted queries": (url, key) => apollo(apolloClient(url, key, { persisted: true })),
  urql,
  "graphql-ws": (url, key) => streaming(socketOf(url, key)),
  "graphql-sse": (url, key) => streaming(createSseClient({ url, headers: headersOf(key), retryAttempts: 0 })),
};

export { gql };
