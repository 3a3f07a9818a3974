// What the vendored scripts put on `window`. Cytoscape's own types declare its global.
import "cytoscape";

declare global {
  const graphqlWs: typeof import("graphql-ws");
}
