"""The ways in which /graphql is reached: plain HTTP, streamed HTTP and WebSocket."""
