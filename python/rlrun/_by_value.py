"""The pickler for all but plain data. It is imported late, since cloudpickle loads slowly."""

from __future__ import annotations

import functools
import io
import marshal
import pickle
import sys
from collections.abc import Callable
from types import CodeType
from typing import Any

import cloudpickle

from . import _tensors
from ._pickling import classes_by_value, complete_definition, load_code

# cloudpickle sends a function with a cache by its name, even one from `__main__`.
_CachedFunction = type(functools.cache(len))


def _cache(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        if kind is CodeType:
            return load_code, (sys.version_info[:2], marshal.dumps(value))
        if kind.__name__ == "ndarray" and kind.__module__ == "numpy":
            return _reduce_array(value)
        if kind.__name__ == "Tensor" and kind.__module__ == "torch":
            return _tensors.reduce(value)
        if kind is _CachedFunction and value.__module__ == "__main__":
            return _cache, (value.__wrapped__, value.cache_parameters())
        reduced = super().reducer_override(value)
        if reduced is NotImplemented or len(reduced) < 6:
            return reduced
        if isinstance(value, type):
            classes_by_value.setdefault(value, True)
        make, arguments, state, *_, setter = reduced
        return make, arguments, (setter, state), None, None, complete_definition


def _reduce_array(array: Any) -> Any:
    """Reduce an array to its memory. NumPy itself would copy a strided or datetime one in band."""
    if array.dtype.hasobject or array.nbytes == 0:
        return NotImplemented
    order = "F" if array.flags.fnc else "C"
    flat = array.ravel(order)
    # Go by its address, or a read-only array would arrive read-only.
    memory = pickle.PickleBuffer(_tensors.memory_at(flat.ctypes.data, flat.nbytes, flat))
    return _load_array, (memory, array.dtype, array.shape, order)


def _load_array(memory: Any, dtype: Any, shape: tuple[int, ...], order: Any) -> Any:
    import numpy

    return numpy.ndarray(shape, dtype, memory, order=order)


def dumps(value: Any, on_buffer: Callable[[pickle.PickleBuffer], Any] | None = None) -> bytes:
    file = io.BytesIO()
    _Pickler(file, 5, on_buffer).dump(value)
    return file.getvalue()
