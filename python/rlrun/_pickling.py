"""The encoding of values between Python processes.

A value is a pickle, with the futures of its refs beside it, so that the runtime keeps their objects
alive. The memory of all its arrays and tensors goes into one more object, which readers map. Such a
value begins with a header that gives each array's place in that object.
"""

from __future__ import annotations

import marshal
import pickle
import struct
import sys
import threading
import weakref
from collections.abc import Callable, Sequence
from types import CodeType
from typing import Any, Protocol

from . import _context, _native
from ._errors import Error
from ._native import Future

Data = bytes | memoryview
Encoded = tuple[bytes, Sequence[Future]]

# A mark that no pickle begins with, the index of the arrays' object, and the number of arrays.
_HEADER = struct.Struct("<BII")
_MARK = 1
_PLACE = struct.Struct("<QQ")
_ALIGNMENT = 64


class Codec(Protocol):
    """How one kind of value is encoded."""

    def encode(self, value: Any) -> Encoded: ...
    def decode(self, data: Data, refs: Sequence[Future], timeout: float | None = None) -> Any: ...


class _Beside(threading.local):
    """The futures of the value that this thread is encoding, and of the one it is decoding."""

    leaving: list[Future] | None = None
    arriving: Sequence[Future] = ()


_beside = _Beside()


class Pickled:
    """The codec of Python values."""

    def encode(self, value: Any, first_refs: Sequence[Future] = ()) -> Encoded:
        if _native.is_plain(value):
            return pickle.dumps(value, 5), first_refs
        from ._by_value import dumps

        refs, outer = list(first_refs), _beside.leaving
        buffers: list[pickle.PickleBuffer] = []
        _beside.leaving = refs
        try:
            data = dumps(value, buffers.append)
        finally:
            _beside.leaving = outer
        return (_store_buffers(buffers, refs) + data if buffers else data), refs

    def decode(self, data: Data, refs: Sequence[Future], timeout: float | None = None) -> Any:
        if not refs:
            return pickle.loads(data)
        buffers: list[memoryview] = []
        if data[0] == _MARK:
            _, index, count = _HEADER.unpack_from(data)
            memory, end = refs[index].private_view(timeout), _HEADER.size + count * _PLACE.size
            places = _PLACE.iter_unpack(data[_HEADER.size : end])
            buffers = [memory[start : start + size] for start, size in places]
            data = memoryview(data)[end:]
        outer, _beside.arriving = _beside.arriving, refs
        try:
            return pickle.loads(data, buffers=buffers)
        finally:
            _beside.arriving = outer

    def __reduce__(self) -> str:
        return "PICKLED"


PICKLED = Pickled()


def _store_buffers(buffers: list[pickle.PickleBuffer], refs: list[Future]) -> bytes:
    """Copy the buffers into one object, add it to `refs`, and return the value's header."""
    parts = [buffer.raw() for buffer in buffers]
    starts, end = [], 0
    for part in parts:
        starts.append(-(-end // _ALIGNMENT) * _ALIGNMENT)
        end = starts[-1] + len(part)
    refs.append(_native.store(parts, starts, end))
    places = b"".join(map(_PLACE.pack, starts, map(len, parts)))
    return _HEADER.pack(_MARK, len(refs) - 1, len(parts)) + places


class Beside:
    """Stands for a future inside a pickle. It is loaded as the future itself."""

    def __init__(self, future: Future) -> None:
        self.future = future

    def __reduce__(self) -> tuple[Any, ...]:
        if _beside.leaving is None:
            raise TypeError(
                "only rlrun can pickle a Ref or a placement group, since it must keep the object "
                "alive; pass it in a call, a channel or rlrun.put"
            )
        _beside.leaving.append(self.future)
        return _future_at, (len(_beside.leaving) - 1,)


def _future_at(index: int) -> Future:
    return _beside.arriving[index]


def load_code(version: tuple[int, int], code: bytes) -> CodeType:
    """Load bytecode, which only the version of Python that made it can run."""
    if version != sys.version_info[:2]:
        raise Error(
            "code that travels by value, from __main__, a notebook or a lambda, was made by Python "
            "{}.{}, but {} is Python {}.{}; use one version, or move the code into a module".format(
                *version, sys.executable, *sys.version_info[:2]
            )
        )
    loaded: CodeType = marshal.loads(code)
    return loaded


# The classes that travel by value: True for those defined here, and False for those loaded here.
classes_by_value: weakref.WeakKeyDictionary[type, bool] = weakref.WeakKeyDictionary()


def complete_definition(thing: Any, setter_and_state: tuple[Callable[..., Any], Any]) -> None:
    """Finish loading a class or function that travels by value.

    cloudpickle finds a class that this process has already, and would overwrite its attributes with
    the sender's. Only a task worker lets it, since no state of its own is to outlast a task.

    A worker also puts what is from `__main__` into its own, where `multiprocessing` looks for it.
    """
    setter, state = setter_and_state
    renews = _context.worker is not None and _context.worker.runs_tasks
    if isinstance(thing, type):
        if thing in classes_by_value and (classes_by_value[thing] or not renews):
            return
        classes_by_value[thing] = False
    setter(thing, state)
    names = vars(sys.modules["__main__"])
    is_from_main = thing.__module__ == "__main__" and thing.__qualname__ == thing.__name__
    if _context.worker and is_from_main and (renews or thing.__name__ not in names):
        names[thing.__name__] = thing
