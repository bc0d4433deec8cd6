"""A C++ method, as a Python caller sees it."""

from __future__ import annotations

from typing import Any

from .. import _methods, _native
from .._errors import WrongType
from .._pickling import Codec
from .._refs import Ref
from .codec import Typed
from .schema import Kind, Schema
from .writer import Writer


def result_of(name: str, method: Schema) -> Typed:
    """Return the codec of a method's result, or of the items of its stream."""
    if method[0].kind == Kind.STREAM:
        return Typed(method[0][0], f"an item of {name}")
    return Typed(method[0], f"the result of {name}")


class TypedSignature:
    def __init__(
        self, name: str, kind: int, schemas: _native._Schemas, index: int, native: _native.Method
    ) -> None:
        self._name, self._method = name, Schema(schemas, index)
        self.native = native
        self.result: Codec = result_of(name, self._method)
        self.handle = _methods.handle_for(kind)

    def encode(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> _methods.Arguments:
        parameters = self._method.parts[1:]
        if kwargs or len(args) != len(parameters):
            wanted = "; ".join(part.describe() for part in parameters) or "nothing"
            given = "arguments by name" if kwargs else f"{len(args)} of them"
            raise WrongType(
                f"{self._name} is a C++ method with {len(parameters)} positional parameters "
                f"({wanted}), but got {given}"
            )
        writer, needed = Writer(), []
        for number, (schema, value) in enumerate(zip(parameters, args, strict=True), start=1):
            place = f"argument {number} of {self._name}"
            stands_for_value = isinstance(value, Ref) and schema.kind != Kind.REF
            writer.numbers("?", stands_for_value)
            if stands_for_value:
                needed.append(len(writer.refs))
                writer.future(Typed(schema, place).future_for(value))
            else:
                writer.write_at(place, schema, value)
        return bytes(writer.data), writer.refs, needed
