import type { ResultOf } from "@graphql-typed-document-node/core";
import { graphql } from "./generated/index.js";

const ask = graphql(`
  subscription Ask($input: AskInput!) {
    ask(input: $input) {
      __typename
      ... on ReasoningStep { kind text }
      ... on TextDelta { text }
      ... on Answer { finalAnswer edges { validAt attributes source { name } } }
    }
  }
`);

export const paths = graphql(`
  query Paths($start: EntitySelector!, $time: TimeFilter) {
    traverse(groupId: "demo", start: $start, time: $time) { truncated paths { score nodes { id name } } }
  }
`);

export function describe({ ask: event }: ResultOf<typeof ask>): string {
  if (event.__typename !== "Answer") return event.text;
  // @ts-expect-error An answer has no `text`, which shows that the types are not `any`.
  event.text;
  return event.edges.map((edge) => `${edge.source.name} from ${edge.validAt?.slice(0, 4)}`).join();
}
