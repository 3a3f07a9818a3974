# The image starts only with credentials or --no-auth. docs/operations.md has the commands.
FROM python:3.11-slim-bookworm AS build
RUN pip install --no-cache-dir uv==0.13.15
ENV UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1 VIRTUAL_ENV=/opt/everwas HF_HOME=/opt/models
WORKDIR /src

# The lock also pins the test tools. As a constraint it gives its versions and hashes to just what the server needs.
COPY pyproject.toml requirements.lock ./
RUN uv venv "$VIRTUAL_ENV" \
    && uv pip install --require-hashes --all-extras --requirements pyproject.toml --constraints requirements.lock

COPY . .
RUN uv pip install --no-deps . \
    && "$VIRTUAL_ENV/bin/python" -I -c "import asyncio; \
from memory.embedding.files import download; \
from memory.options import EmbeddingOptions; \
asyncio.run(download(EmbeddingOptions().embedder))"

FROM python:3.11-slim-bookworm
RUN useradd --system --uid 10001 --home-dir /data everwas && install -d -o everwas /data
COPY --from=build /opt/everwas /opt/everwas
COPY --from=build --chown=everwas /opt/models /opt/models
ENV PATH=/opt/everwas/bin:$PATH HF_HOME=/opt/models EVERWAS_HOST=0.0.0.0 EVERWAS_PORT=8000 EVERWAS_STORE=/data/everwas.db
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --start-period=60s \
    CMD python -c "import os, urllib.request as web; web.urlopen(f'http://127.0.0.1:{os.environ[\"EVERWAS_PORT\"]}/healthz')"
ENTRYPOINT ["everwas"]
CMD ["serve"]
