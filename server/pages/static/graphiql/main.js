// @ts-nocheck
const examples = await (await fetch(new URL("examples.graphql", import.meta.url))).text();

// Each example starts at a comment that follows an empty line, and becomes a tab.
const defaultTabs = examples.split(/\n\n(?=#)/).map((query) => ({ query }));

const url = location.origin + location.pathname;
// Subscriptions send the Headers tab as the socket's parameters, so one Authorization header serves both.
const fetcher = GraphiQL.createFetcher({ url, subscriptionUrl: url.replace(/^http/, "ws") });

const link = React.createElement("a", { href: ".", className: "graphiql-logo-link" }, "Explorer");
ReactDOM.createRoot(document.getElementById("graphiql")).render(
  React.createElement(GraphiQL, { fetcher, defaultTabs, defaultQuery: "" }, React.createElement(GraphiQL.Logo, null, link)),
);
