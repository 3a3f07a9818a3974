"""Stock Strawberry, serving a page of facts from memory: `python -m benchmarks.speed.stock_server FILE PORT`."""

import json
import sys
from pathlib import Path
from typing import Any

import strawberry
import uvicorn
from strawberry.asgi import GraphQL
from strawberry.dataloader import DataLoader
from strawberry.utils.str_converters import to_snake_case


@strawberry.type
class Entity:
    name: str


@strawberry.type
class Fact:
    id: strawberry.ID
    uuid: strawberry.ID
    group_id: str
    name: str
    fact: str
    confidence: float
    valid_at: str | None
    invalid_at: str | None
    created_at: str
    source_node_uuid: strawberry.ID
    target_node_uuid: strawberry.ID

    @strawberry.field
    async def source(self, info: strawberry.Info) -> Entity:
        return await info.context["entities"].load(self.source_node_uuid)

    @strawberry.field
    async def target(self, info: strawberry.Info) -> Entity:
        return await info.context["entities"].load(self.target_node_uuid)


@strawberry.type
class Page:
    nodes: list[Fact]


def application(rows: list[dict[str, Any]]) -> GraphQL:
    entities = {row[f"{end}NodeUuid"]: Entity(**row.pop(end)) for row in rows for end in ("source", "target")}
    page = Page(nodes=[Fact(**{to_snake_case(key): value for key, value in row.items()}) for row in rows])

    async def load(uuids: list[str]) -> list[Entity]:
        return [entities[uuid] for uuid in uuids]

    @strawberry.type
    class Query:
        @strawberry.field
        def entity_edges(self, group_ids: list[str], first: int, after: str | None = None) -> Page:
            return page

    class Application(GraphQL):
        async def get_context(self, request: Any, response: Any) -> Any:
            return {"entities": DataLoader(load)}

    return Application(strawberry.Schema(Query))


if __name__ == "__main__":
    served = application(json.loads(Path(sys.argv[1]).read_text()))
    uvicorn.run(served, port=int(sys.argv[2]), log_level="warning", lifespan="off")
