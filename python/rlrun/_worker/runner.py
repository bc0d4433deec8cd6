"""Runs a worker's calls.

A thread runs a plain method to its end, and a generator up to its next item. A class with async
methods has one thread, which its event loop owns. So calls interleave only at an `await` or a
`yield` (guarantee C7).
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from types import AsyncGeneratorType, CoroutineType
from typing import TYPE_CHECKING, Any, NoReturn

from .. import _native
from .._context import current_call
from .._errors import Cancelled, Error
from .._native import Call
from .failures import READING, RUNNING, WRITING, fail
from .handlers import Handler, Handlers

if TYPE_CHECKING:
    from .event_loop import EventLoop

_END = object()


class Runner:
    def __init__(self, worker: _native.Worker, handlers: Handlers) -> None:
        self._worker, self._handlers = worker, handlers
        # By lane, what goes on with each suspended call when it is woken.
        self.wakers: dict[int, Callable[[], None]] = {}
        self.loop: EventLoop | None = None

    def event_loop(self) -> EventLoop:
        if self.loop is None:
            from .event_loop import EventLoop

            self.loop = EventLoop(self._worker, self)
        return self.loop

    def serve(self) -> NoReturn:
        next_call, run = self._worker.next, self.run
        while True:
            if self.loop and self.loop.is_needed():
                self.loop.run()
            elif call := next_call(None, -1):
                run(call)

    def run(self, call: Call) -> None:
        """Start a new call, or go on with one that has been woken."""
        current_call.set(call)
        if call.method < 0:
            return self.wakers[call.lane]()
        handler, stage = self._handlers[call.method], READING
        try:
            data, refs = call.arguments()
            function = self._handlers.function(handler.name, refs)
            args, kwargs = handler.read(data, refs)
            stage = RUNNING
            result = function(*args, **kwargs)
            if type(result) in (CoroutineType, AsyncGeneratorType):
                if self._worker.concurrency > 1:
                    raise Error("it returned a coroutine, which needs a concurrency of 1")
                self.event_loop().start(call, handler, result)
            elif handler.streams:
                self.wakers[call.lane] = functools.partial(self._step, call, handler, iter(result))
                self.wakers[call.lane]()
            else:
                stage = WRITING
                self._worker.finish(call, *handler.write(result))
        except BaseException as error:
            fail(self._worker, call, handler.name, stage, error)

    def _step(self, call: Call, handler: Handler, items: Iterator[Any]) -> None:
        """Send a generator's next item, and suspend it until its stream has room for another."""
        stage = WRITING
        try:
            call.check_last_item()
            if call.is_cancelled:
                raise Cancelled
            stage = RUNNING
            item = next(items, _END)
            if item is not _END:
                stage = WRITING
                self._worker.emit(call, *handler.write(item), True)
                return self._worker.suspend(call)
        except BaseException as error:
            del self.wakers[call.lane]
            try:
                getattr(items, "close", lambda: None)()
            except BaseException as later:
                return fail(self._worker, call, handler.name, RUNNING, later)
            return fail(self._worker, call, handler.name, stage, error)
        del self.wakers[call.lane]
        self._worker.finish(call, b"", ())
