"""A pool of threads in which each group has a share, and whose work stops when it is cancelled."""

import asyncio
import ctypes
import gc
import sys
import threading
from collections import deque
from collections.abc import Callable, Hashable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import ContextVar
from traceback import walk_stack
from types import FrameType
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")
# Whose share the current task's work counts against: a group's id, or a stand-in until the group is known.
working_for: ContextVar[Hashable] = ContextVar("working_for", default=None)
# Code of these packages may be left at any point. Other libraries may hold a lock, or be filling a cache.
_STOPPABLE_PACKAGES = frozenset(("server", "resolvers", "schema", "memory", "store", "graphql"))
_RETRY_SECONDS = 0.005


class _Stopped(BaseException):
    """Raised inside a thread whose work was cancelled. No `except Exception` can swallow it."""


class _Work(Future[Any]):
    def __init__(self, call: Callable[[], Any], interrupt: Callable[[int], None]) -> None:
        super().__init__()
        self._call = call
        self._interrupt = interrupt
        self._thread: int | None = None
        self._is_stopped = False
        # While this is held, the thread cannot go on to other work.
        self._leaving = threading.Lock()

    def run(self) -> None:
        if not self.set_running_or_notify_cancel():
            return
        try:
            result = self._call_stoppably()
        except _Stopped:
            self.set_exception(CancelledError())
        except BaseException as error:
            self.set_exception(error)
        else:
            self.set_result(result)

    def _call_stoppably(self) -> Any:
        try:
            self._thread = threading.get_ident()
            return self._call()
        finally:
            self._thread = None
            with self._leaving:
                if self._is_stopped:
                    # The exception may be still to come, and this one takes its place at once. Withdrawing it
                    # instead would leave Python 3.11 looking for it at every step.
                    _raise_in(threading.get_ident())

    def cancel(self) -> bool:
        if not (cancelled := super().cancel()):
            self._stop()
        return cancelled

    def _stop(self) -> None:
        """Tries until the work has ended, since the thread may be inside a library, or swallow the exception."""
        with self._leaving:
            if (thread := self._thread) is not None:
                self._interrupt(thread)
                if _may_be_stopped(thread) and not (self._is_stopped and _is_cleaning_up(thread)):
                    self._is_stopped = True
                    _raise_in(thread)
        if not self.done():
            with suppress(RuntimeError):
                asyncio.get_running_loop().call_later(_RETRY_SECONDS, self._stop)


def _may_be_stopped(thread: int) -> bool:
    frame = sys._current_frames()[thread]
    modules = [caller.f_globals.get("__name__") or "" for caller, _ in walk_stack(frame)]
    # A module that is left half imported may never import again.
    is_importing = any(module.startswith("importlib") for module in modules)
    is_own = modules[0] != __name__ and modules[0].partition(".")[0] in _STOPPABLE_PACKAGES
    return is_own and not is_importing and not _is_collecting(frame)


def _is_collecting(frame: FrameType) -> bool:
    """The garbage collector would log an exception in its callback, and go on."""
    callbacks = [getattr(callback, "__code__", None) for callback in gc.callbacks]
    return any(caller.f_code in callbacks for caller, _ in walk_stack(frame))


def _is_cleaning_up(thread: int) -> bool:
    """Whether it is on its way out, in a `finally` or the like, which a second exception would cut short."""
    handled: Any = sys._current_exceptions().get(thread)
    # Python 3.11 gives a triple.
    error = handled[1] if isinstance(handled, tuple) else handled
    while error is not None and not isinstance(error, _Stopped | GeneratorExit):
        error = error.__context__
    return error is not None


def _raise_in(thread: int) -> None:
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(_Stopped))


class SharedThreads(ThreadPoolExecutor):
    """Work beyond a group's `share` of the threads waits for that group's other work, and holds up nobody else.

    Cancelled work gets an exception wherever it is. So it must change nothing that outlives its caller, or be shielded.
    `interrupt` is given the id of its thread, to end a call that Python cannot.
    """

    def __init__(self, name: str, threads: int, share: int, interrupt: Callable[[int], None] = lambda _: None) -> None:
        super().__init__(threads, name)
        self._share = share
        self._interrupt = interrupt
        self._waiting: dict[Hashable, deque[_Work]] = {}
        self._taken: dict[Hashable, int] = {}
        self._counting = threading.Lock()

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        owner, work = working_for.get(), _Work(lambda: fn(*args, **kwargs), self._interrupt)
        with self._counting:
            if (taken := self._taken.get(owner, 0)) < self._share:
                super().submit(self._work_for, owner)
                self._taken[owner] = taken + 1
            self._waiting.setdefault(owner, deque()).append(work)
        return work

    def _work_for(self, owner: Hashable) -> None:
        """Runs one piece of the owner's work. The next goes to the back of the pool's queue, so owners take turns."""
        while True:
            with self._counting:
                waiting = self._waiting[owner]
                work = waiting.popleft() if waiting else None
            if work:
                work.run()
            with self._counting:
                if not waiting:
                    self._taken[owner] -= 1
                    if not self._taken[owner]:
                        del self._taken[owner], self._waiting[owner]
                    return
            # A pool that is shutting down takes nothing new, and this thread then does the rest itself.
            with suppress(RuntimeError):
                super().submit(self._work_for, owner)
                return
