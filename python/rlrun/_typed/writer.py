"""Encodes a Python value as a C++ one, and says where a value has the wrong shape."""

from __future__ import annotations

import contextlib
import datetime
import os
import reprlib
import struct
import sys
from collections.abc import Callable, Mapping, Sequence, Set
from fractions import Fraction
from typing import Any

from .. import _tensors
from .._actors import Actor
from .._buffers import store_bytes
from .._channels import Channel
from .._cluster import PlacementGroup
from .._errors import WrongType
from .._groups import Group
from .._native import ActorHandle, Future
from .._services import Service
from . import codec
from .schema import TENSOR_TYPES, Kind, Schema

# For a variant, the kinds that a Python type tries first, so that 1 does not become 1.0 or true.
_OWN_KINDS: dict[type, tuple[Kind, ...]] = {
    bool: (Kind.BOOLEAN,),
    int: (Kind.INTEGER, Kind.NATURAL),
}


class _Misfit(Exception):
    """A value that does not fit its type. `path` grows as the exception leaves its containers."""

    def __init__(self, problem: str) -> None:
        self.problem, self.path = problem, ""


def _require(fits: bool, schema: Schema, value: Any) -> None:
    if not fits:
        raise _Misfit(f"is {reprlib.repr(value)}, but must be {schema.describe()}")


def _plain(value: Any) -> Any:
    """Convert an array, a tensor or one of NumPy's scalars to Python's own types."""
    return value.tolist() if hasattr(value, "tolist") else value


class Writer:
    def __init__(self) -> None:
        self.data = bytearray()
        self.refs: list[Future] = []
        self._place = ""

    def write_at(self, place: str, schema: Schema, value: Any) -> None:
        """Write a whole value. It raises `WrongType`, which names `place` and the field."""
        self._place = place
        try:
            self._write(schema, value)
        except _Misfit as misfit:
            field = f": its field {misfit.path.lstrip('.')}" if misfit.path else ""
            raise WrongType(f"{place}{field} {misfit.problem}") from None

    def numbers(self, layout: str, *values: Any) -> None:
        self.data += struct.pack("<" + layout, *values)

    def raw(self, data: bytes) -> None:
        self.numbers("Q", len(data))
        self.data += data

    def future(self, future: Future) -> None:
        self.numbers("I", len(self.refs))
        self.refs.append(future)

    def _write(self, schema: Schema, value: Any) -> None:
        (_BY_NAME.get(schema.name) or _BY_KIND[schema.kind])(self, schema, value)

    def _write_part(self, step: str, schema: Schema, value: Any) -> None:
        try:
            self._write(schema, value)
        except _Misfit as misfit:
            misfit.path = step + misfit.path
            raise

    def _boolean(self, schema: Schema, value: Any) -> None:
        _require(isinstance(_plain(value), bool), schema, value)
        self.numbers("?", value)

    def _scalar(self, schema: Schema, value: Any) -> None:
        if schema.format is None:
            return self._opaque(schema, value)
        number = _plain(value)
        if schema.tick:
            _require(isinstance(value, datetime.timedelta), schema, value)
            ticks = Fraction(value // datetime.timedelta(microseconds=1), 1_000_000) / schema.tick
            number = float(ticks) if schema.kind == Kind.REAL else round(ticks)
        with contextlib.suppress(struct.error, OverflowError):
            return self.numbers(schema.format, number)
        _require(False, schema, value)

    def _text(self, schema: Schema, value: Any) -> None:
        _require(isinstance(value, str | bytes | os.PathLike), schema, value)
        text = os.fspath(value)
        try:
            self.raw(text.encode(errors="surrogateescape") if isinstance(text, str) else text)
        except UnicodeEncodeError as error:
            raise _Misfit(f"cannot be UTF-8: {error.reason}") from None

    def _elements(self, schema: Schema, value: Any) -> Sequence[Any]:
        if schema.kind == Kind.MAP and isinstance(value, Mapping):
            return list(value.items())
        elements = _plain(value)
        _require(isinstance(elements, Sequence | Set) and not isinstance(value, str), schema, value)
        count = {Kind.ARRAY: schema.size, Kind.TUPLE: len(schema.fields)}.get(schema.kind)
        _require(count in (None, len(elements)), schema, value)
        return elements if isinstance(elements, Sequence) else list(elements)

    def _list(self, schema: Schema, value: Any) -> None:
        elements, element = self._elements(schema, value), schema[0]
        if schema.kind != Kind.ARRAY:
            self.numbers("Q", len(elements))
        if element.format and not element.tick:
            # If this fails, the loop below finds the element that is to blame.
            with contextlib.suppress(struct.error, OverflowError, TypeError):
                return self.numbers(f"{len(elements)}{element.format}", *elements)
        for index, one in enumerate(elements):
            start = len(self.data)
            if schema.kind == Kind.MAP and isinstance(value, Mapping):
                self._write_part(f"[{one[0]!r}]'s key", element[0], one[0])
                self._write_part(f"[{one[0]!r}]", element[1], one[1])
            else:
                self._write_part(f"[{index}]", element, one)
            if len(self.data) == start and schema.kind != Kind.ARRAY:
                self.data.append(0)

    def _tuple(self, schema: Schema, value: Any) -> None:
        for index, one in enumerate(self._elements(schema, value)):
            self._write_part(f"[{index}]", schema[index], one)

    def _record(self, schema: Schema, value: Any) -> None:
        if schema.item:
            fits = isinstance(value, Channel) and codec.Typed(schema.item, "").describes(
                value._codec
            )
            _require(fits, schema, value)
            self.data += value._handle.encode()
            return
        if isinstance(value, Mapping):
            fields = value
            if extra := [key for key in value if key not in schema.fields]:
                raise _Misfit(f"has {extra[0]!r}, but its fields are {', '.join(schema.fields)}")
        else:
            _require(type(value).__module__ != "builtins", schema, value)
            fields = {name: getattr(value, name) for name in schema.fields if hasattr(value, name)}
        for name, part in zip(schema.fields, schema.parts, strict=True):
            if name not in fields:
                raise _Misfit(f"lacks the field '{name}'")
            self._write_part(f".{name}", part, fields[name])

    def _optional(self, schema: Schema, value: Any) -> None:
        self.numbers("?", value is not None)
        if value is not None:
            self._write(schema[0], value)

    def _variant(self, schema: Schema, value: Any) -> None:
        size, refs, own = len(self.data), len(self.refs), _OWN_KINDS.get(type(value), ())
        for index, part in sorted(enumerate(schema.parts), key=lambda one: one[1].kind not in own):
            with contextlib.suppress(_Misfit):
                self.numbers("I", index)
                return self._write(part, value)
            del self.data[size:], self.refs[refs:]
        _require(False, schema, value)

    def _ref(self, schema: Schema, value: Any) -> None:
        self.future(codec.Typed(schema[0], f"a ref in {self._place}").future_for(value))

    def _buffer(self, schema: Schema, value: Any) -> None:
        try:
            view = memoryview(value)
        except (TypeError, ValueError):
            return _require(False, schema, value)
        self.future(store_bytes(view))

    def _handle(self, handle: ActorHandle) -> None:
        self.numbers("Q", handle.id)
        self.raw(handle.name.encode())
        self.numbers("i", handle.incarnation)

    def _actor(self, schema: Schema, value: Any) -> None:
        kind = Service if schema.name == "rlrun::Service" else Actor
        _require(isinstance(value, kind), schema, value)
        self._handle(value._handle)

    def _group(self, schema: Schema, value: Any) -> None:
        _require(isinstance(value, Group), schema, value)
        self.numbers("QQ", value._handle.id, len(value._handle.pinned))
        for member in value._handle.pinned:
            self._handle(member)

    def _placement_group(self, schema: Schema, value: Any) -> None:
        _require(isinstance(value, PlacementGroup), schema, value)
        self.future(value._token)
        self.numbers("QQ", value._id, len(value))

    def _tensor(self, schema: Schema, value: Any) -> None:
        if value is None:
            return self.numbers("?", False)
        torch = sys.modules.get("torch")
        numbers = {f"torch.{name}": number for number, name in TENSOR_TYPES.items()}
        is_tensor = torch is not None and isinstance(value, torch.Tensor)
        if not (is_tensor and _tensors.is_dense(value) and str(value.dtype) in numbers):
            raise _Misfit(f"is a {type(value).__name__}, but must be a dense torch.Tensor")
        self.numbers(
            f"?bQ{value.dim()}q", True, numbers[str(value.dtype)], value.dim(), *value.shape
        )
        self.future(store_bytes(_tensors.memory_of(value) if value.numel() else b""))

    def _nothing(self, schema: Schema, value: Any) -> None:
        if value is not None:
            raise _Misfit(f"is {reprlib.repr(value)}, but must be None")

    def _opaque(self, schema: Schema, _value: Any) -> None:
        raise _Misfit(f"is a {schema.name} in C++, whose codec has no `Encoded` to follow")


_Write = Callable[[Writer, Schema, Any], None]
_BY_KIND: dict[Kind, _Write] = {
    Kind.OPAQUE: Writer._opaque,
    Kind.NOTHING: Writer._nothing,
    Kind.BOOLEAN: Writer._boolean,
    Kind.INTEGER: Writer._scalar,
    Kind.NATURAL: Writer._scalar,
    Kind.REAL: Writer._scalar,
    Kind.TEXT: Writer._text,
    Kind.LIST: Writer._list,
    Kind.ARRAY: Writer._list,
    Kind.MAP: Writer._list,
    Kind.TUPLE: Writer._tuple,
    Kind.RECORD: Writer._record,
    Kind.OPTIONAL: Writer._optional,
    Kind.VARIANT: Writer._variant,
    Kind.REF: Writer._ref,
    Kind.BUFFER: Writer._buffer,
    Kind.ACTOR: Writer._actor,
    Kind.GROUP: Writer._group,
}
_BY_NAME: dict[str, _Write] = {
    "at::Tensor": Writer._tensor,
    "std::monostate": Writer._nothing,
    "rlrun::PlacementGroup": Writer._placement_group,
}
