"""Serves the scripted Messages API until standard input closes. Each reply is the system prompt that it was sent."""

import asyncio
import json
import sys

from tests.support.messages_api import KEY, MessagesApi, says


async def main():
    async with MessagesApi() as model:
        model.otherwise = lambda request: says(json.dumps(request["system"]))
        print(json.dumps({"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": KEY}), flush=True)
        await asyncio.to_thread(sys.stdin.read)


asyncio.run(main())
