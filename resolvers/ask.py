"""Questions, answered whole or step by step."""

from collections.abc import AsyncGenerator
from typing import Annotated, Any

import strawberry
from strawberry import argument

from memory.common.access import Role
from memory.loops import asking
from schema.context import Info
from schema.loops import Answer, AskEvent, AskInput, to_question

_Input = Annotated[AskInput, argument("The question, and where to look.")]


@strawberry.type
class Query:
    @strawberry.field(
        graphql_type=Answer | None, description="Answers a question from the memory, and cites what it drew on."
    )
    async def ask(self, info: Info, input: _Input) -> asking.Answer:
        return await asking.ask(info.context.loops, info.context.require(Role.READ), to_question(input))


@strawberry.type
class Subscription:
    @strawberry.subscription(
        graphql_type=AskEvent,
        description="Like the query `ask`, but sends each step when it happens, then the answer. "
        "Unsubscribing cancels the work.",
    )
    def ask(self, info: Info, input: _Input) -> AsyncGenerator[Any, None]:
        return asking.ask_live(info.context.loops, info.context.require(Role.READ), to_question(input))
