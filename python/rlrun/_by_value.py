"""The pickler for all but plain data. It is imported late, since cloudpickle loads slowly."""

from __future__ import annotations

import io
import marshal
import pickle
import sys
from collections.abc import Callable
from types import CodeType, FunctionType
from typing import Any

import cloudpickle

from . import _tensors
from ._pickling import complete_from_main, load_code


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        if kind is CodeType:
            return load_code, (sys.version_info[:2], marshal.dumps(value))
        if kind.__name__ == "ndarray" and kind.__module__ == "numpy":
            return _reduce_array(value)
        if kind.__name__ == "Tensor" and kind.__module__ == "torch":
            return _tensors.reduce(value)
        reduced = super().reducer_override(value)
        is_definition = isinstance(value, type | FunctionType) and reduced is not NotImplemented
        if is_definition and value.__module__ == "__main__" and len(reduced) == 6:
            make, arguments, state, *_, setter = reduced
            if value.__qualname__ == value.__name__:
                return make, arguments, (setter, state), None, None, complete_from_main
        return reduced


def _reduce_array(array: Any) -> Any:
    """Reduce an array to its memory. NumPy itself would copy a strided or datetime one in band."""
    if array.dtype.hasobject or array.nbytes == 0:
        return NotImplemented
    order = "F" if array.flags.fnc else "C"
    memory = pickle.PickleBuffer(array.ravel(order).view("uint8"))
    return _load_array, (memory, array.dtype, array.shape, order)


def _load_array(memory: Any, dtype: Any, shape: tuple[int, ...], order: Any) -> Any:
    import numpy

    return numpy.ndarray(shape, dtype, memory, order=order)


def dumps(value: Any, on_buffer: Callable[[pickle.PickleBuffer], Any] | None = None) -> bytes:
    file = io.BytesIO()
    _Pickler(file, 5, on_buffer).dump(value)
    return file.getvalue()
