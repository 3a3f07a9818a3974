graphql`
  fragment relay_facts on EntityNode
  @refetchable(queryName: "relayFactsPageQuery")
  @argumentDefinitions(first: { type: "Int", defaultValue: 10 }, after: { type: "String" }) {
    edges(first: $first, after: $after, time: { allTime: true }) @connection(key: "relay_edges") {
      edges { node { fact } }
    }
  }
`;
