"""A user's function, which gets what its parameters name."""

import asyncio
import functools
import importlib
import importlib.util
import inspect
import numbers
import os
import sys
import traceback
from collections.abc import Mapping
from types import ModuleType
from typing import Any

from .._formats import Refusal
from .sources import ANSWER_HINT

ANSWER_NAMES = ("answer", "solution", "ground_truth")
OWN_FOLDER = os.path.dirname(os.path.dirname(__file__))
BY_NAME = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


def traceback_of(error: BaseException) -> str:
    """Return the error with its traceback, from the first frame of the user's code on."""
    if isinstance(error, Refusal):
        return str(error)
    frames = error.__traceback__
    plumbing = (OWN_FOLDER, os.path.dirname(os.__file__) + os.sep, "<frozen")
    while frames and (name := frames.tb_frame.f_code.co_filename).startswith(plumbing):
        if "site-packages" in name.removeprefix(OWN_FOLDER):
            break
        frames = frames.tb_next
    lines = traceback.format_exception(type(error), error, frames)
    summary = traceback.format_exception_only(error)[-1].strip()
    return f"{summary}\n{''.join(lines).rstrip()}" if len(lines) > 1 else summary


def failure_of(name: str, error: BaseException) -> Refusal:
    return error if isinstance(error, Refusal) else Refusal(f"{name} raised {traceback_of(error)}")


def as_number(value: Any) -> float | None:
    """Return a number of Python, NumPy or torch as a float, and None for any other value."""
    if getattr(value, "ndim", None) == 0:
        value = value.item()
    return float(value) if isinstance(value, numbers.Real) else None


@functools.cache
def _module_in(path: str) -> ModuleType:
    if not os.path.isfile(path):
        raise Refusal(f"there is no file {path}")
    sys.path.insert(0, os.path.dirname(path))
    name = os.path.basename(path).removesuffix(".py")
    # The file gets its own name, so that its neighbours can import it, unless that is taken.
    while (known := sys.modules.get(name)) is not None:
        if getattr(known, "__file__", None) == path:
            return known
        name += "_"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module


def import_from_working_folder() -> None:
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())


@functools.cache
def _loop() -> asyncio.AbstractEventLoop:
    """Return the loop of all async rewards, which may keep a client from one call to the next."""
    return asyncio.new_event_loop()


def run(awaitable: Any) -> Any:
    return _loop().run_until_complete(awaitable)


class Function:
    def __init__(self, target: str, function: Any) -> None:
        self.target = target
        self.name = target.rpartition(":")[2]
        self.function = function
        self.is_async = any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))
        parameters = inspect.signature(function).parameters.values()
        self.names = [each.name for each in parameters if each.kind in BY_NAME]
        self._needed = [
            each.name for each in parameters if each.kind in BY_NAME and each.default is each.empty
        ]
        self._takes_all = any(each.kind == each.VAR_KEYWORD for each in parameters)

    @staticmethod
    @functools.cache
    def load(target: str) -> "Function":
        """Load "FILE.py:NAME" or "MODULE:NAME"."""
        where, _, name = target.rpartition(":")
        import_from_working_folder()
        try:
            is_file = where.endswith(".py")
            module = (
                _module_in(os.path.abspath(where)) if is_file else importlib.import_module(where)
            )
        except (Exception, SystemExit) as error:
            hint = ""
            if isinstance(error, ModuleNotFoundError):
                hint = f"\nThis is {sys.executable}; RLRUN_PYTHON can name another Python"
            raise Refusal(f"cannot load {target}: {traceback_of(error)}{hint}") from error
        if not callable(function := getattr(module, name, None)):
            own = inspect.getmembers(module, inspect.isfunction)
            known = [key for key, each in own if each.__module__ == module.__name__]
            raise Refusal(f"{where} has no function '{name}'; it has: {', '.join(known) or 'none'}")
        return Function(target, function)

    def arguments_from(self, offered: Mapping[str, Any]) -> dict[str, Any]:
        for name in self._needed:
            if name not in offered:
                raise Refusal(
                    f"{self.target} has the parameter '{name}', which is none of: "
                    + ", ".join(offered)
                    + (f". For an answer, {ANSWER_HINT}" if name in ANSWER_NAMES else "")
                )
        return {key: offered[key] for key in offered if self._takes_all or key in self.names}

    def call(self, offered: Mapping[str, Any]) -> Any:
        return self.function(**self.arguments_from(offered))

    async def result(self, offered: Mapping[str, Any]) -> Any:
        """Call the function, and await its result if that is awaitable."""
        value = self.call(offered)
        return await value if inspect.isawaitable(value) else value


def loss_terms(target: str, offered: Mapping[str, Any]) -> Any:
    """Call the user's loss function, and return its term for each token."""
    terms = Function.load(target).call(offered)
    if getattr(terms, "shape", None) != offered["logprobs"].shape or not terms.requires_grad:
        raise Refusal(f"{target} must return a tensor like `logprobs`, and computed from it")
    return terms
