"""Tasks: function calls that run in whichever worker is free."""

from __future__ import annotations

import functools
import importlib
import sys
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NoReturn, overload

from . import _context, _from_ray, _interpreter, _methods, _native, _options
from ._native import Future
from ._pickling import PICKLED

if TYPE_CHECKING:
    from typing_extensions import Unpack


class _Function:
    """A task's function, which is pickled at its first call in each session."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        name = getattr(function, "__name__", type(function).__name__)
        self.signature = _methods.pickled_signature(name, _methods.kind_of(function))
        self._stored: tuple[int, Future] | None = None

    def stored(self) -> Future:
        if self._stored is None or self._stored[0] != _context.sessions:
            travelling = _name_of_task_for(self.function) or self.function
            future = _native.put(*PICKLED.encode(travelling))
            future.identity()  # A worker knows the function again by this.
            self._stored = _context.sessions, future
        return self._stored[1]


class _ImportedTask:
    """Stands in a pickle for a task that its module defines, and is loaded as that task."""

    def __init__(self, module: str, name: str) -> None:
        self.module, self.name = module, name

    def __reduce__(self) -> tuple[Any, ...]:
        return _import, (self.module, self.name)


def _import(module: str, name: str) -> Any:
    return getattr(importlib.import_module(module), name)


def _name_of_task_for(function: Any) -> _ImportedTask | None:
    """Pickle cannot find a decorated function by its name, which its task has taken."""
    module, name = getattr(function, "__module__", ""), getattr(function, "__qualname__", "")
    found = getattr(sys.modules.get(module), name, None)
    is_imported = isinstance(found, Task) and found._function.function is function
    return _ImportedTask(module, name) if is_imported and module != "__main__" else None


class Task:
    """A function that can run as a task. Calling it directly runs it here."""

    def __init__(self, function: _Function, options: Mapping[str, Any]) -> None:
        functools.update_wrapper(self, function.function, updated=())
        self._function, self._options = function, options
        self._native_options = _options.fill(_native.TaskOptions(), options)
        self._shape: _native.TaskShape | None = None

    def options(self, **options: Unpack[_options.TaskOptions]) -> Task:
        """Return the task with these options too."""
        return Task(self._function, {**self._options, **options})

    def call(self, /, *args: Any, **kwargs: Any) -> Any:
        """Run the task without waiting. It returns a `Ref`, or a `Stream` for a generator."""
        if self._shape is None:
            command = _interpreter.worker_command(self._options.get("python"))
            self._shape = _native.TaskShape(self._native_options, command)
        signature = self._function.signature
        arguments = _methods.pickle_arguments(args, kwargs, (self._function.stored(),))
        return signature.handle(self._shape.call(signature.native, *arguments), PICKLED)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._function.function(*args, **kwargs)

    def __getattr__(self, name: str) -> NoReturn:
        raise _from_ray.no_attribute("a task", name)

    def __reduce__(self) -> tuple[Any, ...]:
        # The function comes as state, so that a task can refer to itself.
        function = self._function.function
        return object.__new__, (Task,), (_name_of_task_for(function) or function, self._options)

    def __setstate__(self, state: tuple[Any, Mapping[str, Any]]) -> None:
        function, options = state
        shared = function._function if isinstance(function, Task) else _Function(function)
        Task.__init__(self, shared, options)


@overload
def task(function: Callable[..., Any], /) -> Task: ...
@overload
def task(**options: Unpack[_options.TaskOptions]) -> Callable[[Callable[..., Any]], Task]: ...
def task(function: Any = None, /, **options: Any) -> Any:
    """Make a function a task, with `options` as its defaults."""
    if function is None:
        return functools.partial(task, **options)
    if isinstance(function, type) or not callable(function):
        raise TypeError(f"rlrun.task takes a function, not {function!r}; a class is an rlrun.actor")
    return Task(_Function(function), options)
