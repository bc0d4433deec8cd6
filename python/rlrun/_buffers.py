"""Objects that are filled in place in the store."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import Any

from . import _native
from ._native import Future
from ._pickling import Data, Encoded
from ._refs import Ref

_FIRST_REF = struct.pack("<I", 0)


def store_bytes(value: Any) -> Future:
    """Copy anything that has the buffer protocol into an object of its own."""
    view = memoryview(value)
    flat = view.cast("B") if view.c_contiguous and view.nbytes else memoryview(view.tobytes())
    return _native.store([flat], [0], len(flat))


class BufferCodec:
    """The codec of raw bytes, which is that of a C++ `Buffer`."""

    def encode(self, value: Any) -> Encoded:
        return _FIRST_REF, [store_bytes(value)]

    def decode(self, data: Data, refs: Sequence[Future], timeout: float | None = None) -> Any:
        return refs[0].private_view(timeout)


class MutableBuffer:
    """A new object in the store, which is filled through `bytes()` and then sealed."""

    def __init__(self, size: int) -> None:
        self._native = _native.UnsealedBuffer(size)

    def bytes(self) -> memoryview:
        """Return a writable view. It, and each array made on it, must be gone before `seal`."""
        return self._native.bytes()

    def seal(self) -> Ref[memoryview]:
        """Make the object immutable, and return a ref to it."""
        return Ref(_native.put(_FIRST_REF, [self._native.seal()]), BufferCodec())


def allocate(size: int) -> MutableBuffer:
    """Allocate an object of `size` bytes, which are not cleared."""
    return MutableBuffer(size)
