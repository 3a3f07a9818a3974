import asyncio
import gc

import pytest

from memory.common.concurrency import shielded_result


async def test_a_task_outlives_a_cancelled_waiter_and_its_failure_is_not_logged_as_lost():
    lost, release, ran = [], asyncio.Event(), asyncio.Event()
    loop = asyncio.get_running_loop()
    usual = loop.get_exception_handler()
    loop.set_exception_handler(lambda _, context: lost.append(context["message"]))

    async def fail():
        await release.wait()
        ran.set()
        raise KeyError

    waiter = asyncio.create_task(shielded_result(asyncio.create_task(fail())))
    await asyncio.sleep(0)
    waiter.cancel()
    await asyncio.wait((waiter,))
    release.set()
    await ran.wait()
    await asyncio.sleep(0)
    del waiter
    gc.collect()
    loop.set_exception_handler(usual)
    assert lost == []


async def test_a_waiter_gets_the_result_or_the_failure():
    async def invert(number):
        return 1 / number

    assert await shielded_result(asyncio.create_task(invert(2))) == 0.5
    with pytest.raises(ZeroDivisionError):
        await shielded_result(asyncio.create_task(invert(0)))
