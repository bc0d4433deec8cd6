"""Finds the function of each call, and decodes and encodes in the way that its caller declares."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from .. import _methods, _native
from .._errors import Error
from .._native import Future
from .._pickling import PICKLED, Data, Encoded

# The numbers of Methods.Encoding in runtime/wire/inspect.capnp.
_TYPED, _PICKLED, _WORDS = range(3)
_MAX_TASK_FUNCTIONS = 256

Read = Callable[[Data, Sequence[Future]], tuple[Sequence[Any], dict[str, Any]]]


class Handler:
    """One method or task, in one encoding."""

    def __init__(self, name: str, streams: bool) -> None:
        self.name, self.streams = name, streams
        self.read: Read = _methods.unpickle_arguments
        self.write: Callable[[Any], Encoded] = PICKLED.encode


class Handlers(dict[int, Handler]):
    """The worker's handlers, by the numbers that it gives the callers' declarations."""

    def __init__(self, worker: _native.Worker) -> None:
        self._worker, self._runs_tasks = worker, worker.runs_tasks
        self.actor: Any = None
        self._functions: dict[int, Callable[..., Any]] = {}

    def __missing__(self, number: int) -> Handler:
        schemas, [(name, kind, encoding, index, _)] = self._worker.declaration(number)
        handler = Handler(name, kind == _methods.GENERATOR)
        if encoding == _TYPED:
            from .._typed.reader import Reader
            from .._typed.schema import Schema
            from .._typed.signature import result_of

            method = Schema(schemas, index)
            handler.read = lambda data, refs: (Reader(data, refs).read_arguments(method), {})
            handler.write = result_of(name, method).encode
        elif encoding == _WORDS:
            from . import words

            handler.read = lambda data, refs: (words.read(self.function(name, refs), data), {})
            handler.write = words.write
        self[number] = handler
        return handler

    def function(self, name: str, refs: Sequence[Future]) -> Callable[..., Any]:
        """Return the actor's method, or the task's function, which is the call's first ref."""
        if not self._runs_tasks:
            method: Callable[..., Any] | None = getattr(self.actor, name, None)
            if not callable(method):
                raise Error(f"its class {type(self.actor).__name__} has no such method")
            return method
        identity = refs[0].identity()
        if identity not in self._functions:
            if len(self._functions) == _MAX_TASK_FUNCTIONS:
                self._functions.clear()
            self._functions[identity] = PICKLED.decode(*refs[0].read(None))
        return self._functions[identity]

    def signature_text(self, name: str) -> str:
        try:
            return (
                str(inspect.signature(getattr(self.actor, name))).encode(errors="replace").decode()
            )
        except Exception:
            return "(...)"  # A built-in function has none, and a default value's repr may raise.
