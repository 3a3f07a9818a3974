# Everwas on PostgreSQL, at http://localhost:8000. Put two secrets of letters and digits in a .env file beside this one:
#   POSTGRES_PASSWORD=...
#   EVERWAS_KEY=...      what clients send as Authorization: Bearer
# and then run: docker compose up
# For Neo4j, which this file ran in release 0.1, use compose.neo4j.yaml. It finds the same volume.
services:
  everwas:
    build: .
    ports:
      - 127.0.0.1:8000:8000
    environment:
      EVERWAS_STORE: postgresql://everwas:${POSTGRES_PASSWORD:?set it in .env, or use compose.neo4j.yaml}@postgres/everwas
      EVERWAS_API_KEYS: '[{"key": "${EVERWAS_KEY:?set it in .env}", "groups": ["*"], "role": "admin"}]'
    depends_on:
      postgres:
        condition: service_healthy
    restart: unless-stopped

  postgres:
    image: postgres:18
    environment:
      POSTGRES_USER: everwas
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env, or use compose.neo4j.yaml}
    volumes:
      - tables:/var/lib/postgresql
    healthcheck:
      # Over TCP, since the server that sets the database up answers on its socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=everwas]
      interval: 2s
      retries: 60
    restart: unless-stopped

volumes:
  tables:
