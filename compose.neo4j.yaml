# Everwas on Neo4j, at http://localhost:8000. Put two secrets of letters and digits in a .env file beside this one:
#   NEO4J_PASSWORD=...   at least 8 characters
#   EVERWAS_KEY=...      what clients send as Authorization: Bearer
# and then run: docker compose -f compose.neo4j.yaml up
services:
  everwas:
    build: .
    ports:
      - 127.0.0.1:8000:8000
    environment:
      EVERWAS_STORE: neo4j://neo4j:${NEO4J_PASSWORD:?set it in .env}@neo4j:7687
      EVERWAS_API_KEYS: '[{"key": "${EVERWAS_KEY:?set it in .env}", "groups": ["*"], "role": "admin"}]'
    depends_on:
      neo4j:
        condition: service_healthy
    restart: unless-stopped

  neo4j:
    image: neo4j:5.26-community
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?set it in .env}
      NEO4J_server_default__advertised__address: neo4j
      NEO4J_dbms_usage__report_enabled: "false"
    volumes:
      - graph:/data
    healthcheck:
      test: [CMD-SHELL, 'cypher-shell -u neo4j -p "$${NEO4J_AUTH#neo4j/}" "RETURN 1"']
      interval: 10s
      timeout: 20s
      retries: 18
    restart: unless-stopped

volumes:
  graph:
