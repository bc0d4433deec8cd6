"""The codec of one C++ type."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .. import _mailboxes, _native
from .._errors import WrongType
from .._native import Future
from .._pickling import Data, Encoded
from .._refs import Ref
from .schema import Schema


class Typed:
    """Encodes and decodes values of one C++ type. `place` is what errors call the value."""

    def __init__(self, schema: Schema, place: str) -> None:
        self.schema, self.place = schema, place

    def encode(self, value: Any) -> Encoded:
        writer = Writer()
        writer.write_at(self.place, self.schema, value)
        return bytes(writer.data), writer.refs

    def decode(self, data: Data, refs: Sequence[Future], timeout: float | None = None) -> Any:
        return Reader(data, refs, timeout).read(self.schema)

    def describes(self, codec: object) -> bool:
        return isinstance(codec, Typed) and self.schema.is_same(codec.schema)

    def future_for(self, value: Any) -> Future:
        """Return a future of this type, for a value or for a ref of any type.

        A ref of another type is converted once it is ready, since C++ must never read a pickle.
        """
        if not isinstance(value, Ref):
            return _native.put(*self.encode(value))
        if self.describes(value._codec):
            return value._future
        converted = Future.pending()

        def convert() -> None:
            try:
                if not converted.fail_like(value._future):
                    converted.resolve(_native.put(*self.encode(value.get())))
            except Exception as error:
                why = str(error) if isinstance(error, WrongType) else f"{self.place}: {error}"
                converted.fail(why.encode(errors="replace"))

        _mailboxes.when_settled(value._future, convert, "rlrun-convert")
        return converted


# A ref inside a value has a codec too, so these two modules need this one.
from .reader import Reader  # noqa: E402
from .writer import Writer  # noqa: E402
