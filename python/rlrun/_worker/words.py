"""Converts the words of `rlrun call` to a method's arguments, and its result to JSON."""

from __future__ import annotations

import contextlib
import dataclasses
import inspect
import json
import math
from collections.abc import Callable, Mapping, Set
from types import SimpleNamespace
from typing import Any

from .._actors import Actor
from .._errors import WrongType
from .._pickling import Data, Encoded
from .._refs import Ref
from .._typed.reader import Reader
from .._typed.writer import Writer


class _Fields(dict[str, Any]):
    """A JSON object. Its keys are also attributes, for a method that expects a C++ struct."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"the JSON object lacks the field '{name}'")
        return self[name]


def read(method: Callable[..., Any], data: Data) -> list[Any]:
    """Read each word as JSON if it is that, and else as text. A `str` parameter gets the text."""
    annotations = []
    with contextlib.suppress(ValueError):
        annotations = [one.annotation for one in inspect.signature(method).parameters.values()]
    arguments = []
    for index, word in enumerate(Reader(data, ()).texts()):
        is_text = index < len(annotations) and annotations[index] in (str, "str")
        try:
            value = json.loads(word, object_hook=_Fields)
        except ValueError as error:
            if word.startswith(("[", "{", '"')) and not is_text:
                raise WrongType(f"argument {index + 1} is not JSON: {error}") from None
            value = word
        arguments.append(word if is_text and not isinstance(value, str) else value)
    return arguments


def _plain(value: Any) -> Any:
    """Return `value` in JSON's types. What has no such form becomes its repr."""
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | Set):
        return [_plain(item) for item in value]
    if isinstance(value, bytes | bytearray | memoryview):
        return {"bytes": memoryview(value).nbytes}
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {
            field.name: _plain(getattr(value, field.name)) for field in dataclasses.fields(value)
        }
    if isinstance(value, SimpleNamespace):
        return _plain(vars(value))
    if isinstance(value, Ref):
        return _plain(value.get())
    if isinstance(value, Actor):
        return value.name
    return _plain(value.tolist()) if hasattr(type(value), "tolist") else repr(value)


def write(result: Any) -> Encoded:
    writer = Writer()
    writer.raw(json.dumps(_plain(result), ensure_ascii=False).encode(errors="replace"))
    return bytes(writer.data), ()
