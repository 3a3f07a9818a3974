// What the vendored scripts put on `window`. Cytoscape's own types declare its global.
import "cytoscape";

declare global {
  const graphqlWs: typeof import("graphql-ws");

  // The little that the GraphiQL page uses of GraphiQL and React.
  const GraphiQL: { GraphQL: typeof import("graphql") };
  const React: { createElement(component: object, properties: object): object };
  const ReactDOM: { createRoot(container: Element): { render(element: object): void } };
}
