"""Runs async methods in an asyncio loop, which waits for calls and its own I/O on one thread."""

from __future__ import annotations

import asyncio
import contextlib
import selectors
import types
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator
from typing import TYPE_CHECKING, Any, TypeVar

from .. import _native
from .._context import current_call
from .._native import Call
from .failures import RUNNING, WRITING, fail
from .handlers import Handler

if TYPE_CHECKING:
    from .runner import Runner

T = TypeVar("T")


class _Selector(selectors.EpollSelector):
    """A selector that sleeps in rlrun's event loop, so that a call wakes no other thread."""

    def __init__(self, worker: _native.Worker, run: Callable[[Call], None]) -> None:
        super().__init__()
        self._worker, self._run, self._fd = worker, run, self.fileno()

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        # Take one call an iteration, so that its task takes a step before the next call starts.
        if call := self._worker.next(timeout, self._fd):
            self._run(call)
        return super().select(0) if self._worker.was_readable() else []


class _Turns(Coroutine[Any, Any, Any]):
    """A coroutine that marks its call as running during each of its steps.

    The node's daemon can then enforce the call's limit, and blame it for a crash.
    """

    __slots__ = ("_call", "_inner", "_worker")

    def __init__(self, worker: _native.Worker, call: Call, inner: Any) -> None:
        self._worker, self._call, self._inner = worker, call, inner

    def _step(self, step: Callable[..., Any], *arguments: Any) -> Any:
        has_resumed = self._worker.resume(self._call)
        try:
            return step(*arguments)
        finally:
            # An exception's traceback leads here. A cycle would keep the call's objects alive.
            del arguments
            if has_resumed:
                self._worker.suspend(self._call)

    def send(self, value: Any) -> Any:
        return self._step(self._inner.send, value)

    def throw(self, *error: Any) -> Any:
        try:
            return self._step(self._inner.throw, *error)
        finally:
            del error

    def close(self) -> None:
        self._inner.close()

    def __await__(self) -> Generator[Any, None, Any]:
        return self._inner.__await__()  # type: ignore[no-any-return]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._inner, name)


@types.coroutine
def _pause() -> Generator[None, None, None]:
    yield


class _AsyncCall:
    """One call of an async method or an async generator."""

    def __init__(self, owner: EventLoop, call: Call, handler: Handler, source: Any) -> None:
        self._owner, self._worker, self._call, self._handler = owner, owner.worker, call, handler
        self._stage = RUNNING
        self._room: asyncio.Future[None] | None = None
        self._was_told = False
        root = self._run(source)
        # Enter the `try`, so that the call is answered even if its task is cancelled unstarted.
        root.send(None)
        self._task = asyncio.Task(_Turns(self._worker, call, root), loop=owner.loop)

    def wake(self) -> None:
        self._worker.suspend(self._call)
        if self._call.is_cancelled and not self._was_told:
            self._was_told = True
            self._task.cancel()
        elif self._room and not self._room.done():
            self._room.set_result(None)

    async def _run(self, source: Any) -> None:
        try:
            await _pause()
            if isinstance(source, types.AsyncGeneratorType) and self._handler.streams:
                async with contextlib.aclosing(source):
                    await self._send_items(source)
                self._worker.finish(self._call, b"", ())
            elif self._handler.streams:
                source.close()
                raise TypeError("it is declared to give a stream, but does not yield")
            else:
                result = await source
                self._stage = WRITING
                self._worker.finish(self._call, *self._handler.write(result))
        except BaseException as error:
            fail(self._worker, self._call, self._handler.name, self._stage, error)
        finally:
            self._owner.forget(self._call)
            del self._task

    async def _send_items(self, items: AsyncGenerator[Any, None]) -> None:
        async for item in items:
            self._stage = WRITING
            if self._worker.emit(self._call, *self._handler.write(item), False):
                await _pause()
            else:
                self._room = self._owner.loop.create_future()
                await self._room
            self._call.check_last_item()
            if self._call.is_cancelled:
                raise asyncio.CancelledError
            self._stage = RUNNING


class EventLoop:
    """The worker's loop. It always runs in an async actor, and else while an async call is open."""

    def __init__(self, worker: _native.Worker, runner: Runner) -> None:
        self.worker, self._runner = worker, runner
        self.loop = asyncio.SelectorEventLoop(_Selector(worker, runner.run))
        self.loop.set_task_factory(self._make_task)
        self._is_permanent = False
        self._open_calls = 0

    def adopt(self, construct: Callable[[], T]) -> T:
        """Run an actor's constructor in the loop, which from then on owns the thread."""
        self._is_permanent = True
        asyncio.set_event_loop(self.loop)

        async def run() -> T:
            return construct()

        return self.loop.run_until_complete(run())

    def is_needed(self) -> bool:
        return self._is_permanent or self._open_calls > 0

    def run(self) -> None:
        self.loop.run_forever()

    def start(self, call: Call, handler: Handler, source: Any) -> None:
        self._runner.wakers[call.lane] = _AsyncCall(self, call, handler, source).wake
        self._open_calls += 1
        self.worker.suspend(call)

    def forget(self, call: Call) -> None:
        del self._runner.wakers[call.lane]
        self._open_calls -= 1
        if not self.is_needed():
            self.loop.stop()

    def _make_task(self, loop: Any, coroutine: Any, **options: Any) -> asyncio.Task[Any]:
        """Make the tasks that a call starts count as that call, for as long as it is open."""
        call = current_call.get()
        wraps = call and asyncio.iscoroutine(coroutine)
        turns = _Turns(self.worker, call, coroutine) if call and wraps else coroutine
        return asyncio.Task(turns, loop=loop, **options)
