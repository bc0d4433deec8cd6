"""Decodes a C++ value into a Python one."""

from __future__ import annotations

import datetime
import struct
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

from .. import _tensors
from .._actors import Actor
from .._channels import Channel
from .._cluster import PlacementGroup
from .._errors import WrongType
from .._groups import Group
from .._native import ActorHandle, ChannelHandle, Future, GroupHandle
from .._pickling import Data
from .._refs import Ref
from .._services import Service
from . import codec
from .schema import TENSOR_TYPES, Kind, Schema


class Reader:
    def __init__(self, data: Data, refs: Sequence[Future], timeout: float | None = None) -> None:
        self._data, self._refs, self._timeout = data, refs, timeout
        self._offset = 0

    def read(self, schema: Schema) -> Any:
        return (_BY_NAME.get(schema.name) or _BY_KIND[schema.kind])(self, schema)

    def read_arguments(self, method: Schema) -> list[Any]:
        """Read a call's arguments, each of which is a value, or a ref that stands for one."""
        return [
            Reader(*self._future().read(None)).read(part) if self.number("?") else self.read(part)
            for part in method.parts[1:]
        ]

    def number(self, code: str) -> Any:
        return self._numbers(code, 1)[0]

    def raw(self) -> bytes:
        size = self.number("Q")
        return bytes(self._numbers("s", size)[0])

    def text(self, _schema: Schema | None = None) -> str:
        return self.raw().decode(errors="surrogateescape")

    def texts(self) -> list[str]:
        return [self.text() for _ in range(self.number("Q"))]

    def _numbers(self, code: str, count: int) -> tuple[Any, ...]:
        layout = f"<{count}{code}"
        numbers = struct.unpack_from(layout, self._data, self._offset)
        self._offset += struct.calcsize(layout)
        return numbers

    def _future(self) -> Future:
        return self._refs[int(self.number("I"))]

    def _scalar(self, schema: Schema) -> Any:
        if schema.format is None:
            return self._opaque(schema)
        number = self.number(schema.format)
        if not schema.tick:
            return number
        return datetime.timedelta(microseconds=round(number * schema.tick * 1_000_000))

    def _list(self, schema: Schema) -> list[Any]:
        element = schema[0]
        count = schema.size if schema.kind == Kind.ARRAY else self.number("Q")
        if element.format and not element.tick:
            return list(self._numbers(element.format, count))
        values = []
        for _ in range(count):
            start = self._offset
            values.append(self.read(element))
            # A container pads each element to one byte at least.
            self._offset += self._offset == start and schema.kind != Kind.ARRAY
        return values

    def _map(self, schema: Schema) -> Any:
        pairs = self._list(schema)
        try:
            return dict(pairs)
        except TypeError:
            return pairs  # A list or a struct cannot be a dict's key.

    def _record(self, schema: Schema) -> Any:
        start = self._offset
        fields = dict(zip(schema.fields, map(self.read, schema.parts), strict=True))
        if schema.item:
            handle = ChannelHandle.decode(bytes(self._data[start : self._offset]))
            return Channel(handle, codec.Typed(schema.item, f"an item of {handle.name}"))
        return SimpleNamespace(**fields)

    def _actor(self) -> ActorHandle:
        return ActorHandle(self.number("Q"), self.text(), self.number("i"))

    def _group(self, _schema: Schema) -> Group:
        number = self.number("Q")
        return Group(GroupHandle(number, [self._actor() for _ in range(self.number("Q"))]))

    def _tensor(self, schema: Schema) -> Any:
        if not self.number("?"):
            return None
        import torch

        parts = self.read(schema[0])
        return _tensors.load(parts.data, getattr(torch, TENSOR_TYPES[parts.type]), parts.sizes)

    def _opaque(self, schema: Schema) -> Any:
        raise WrongType(f"Python cannot read a {schema.name}, since its codec has no `Encoded`")


_Read = Callable[[Reader, Schema], Any]
_BY_KIND: dict[Kind, _Read] = {
    Kind.OPAQUE: Reader._opaque,
    Kind.NOTHING: lambda _reader, _schema: None,
    Kind.BOOLEAN: lambda reader, _: reader.number("?"),
    Kind.INTEGER: Reader._scalar,
    Kind.NATURAL: Reader._scalar,
    Kind.REAL: Reader._scalar,
    Kind.TEXT: Reader.text,
    Kind.LIST: Reader._list,
    Kind.ARRAY: Reader._list,
    Kind.MAP: Reader._map,
    Kind.TUPLE: lambda reader, schema: tuple(map(reader.read, schema.parts)),
    Kind.RECORD: Reader._record,
    Kind.OPTIONAL: lambda reader, schema: reader.read(schema[0]) if reader.number("?") else None,
    Kind.VARIANT: lambda reader, schema: reader.read(schema[reader.number("I")]),
    Kind.REF: lambda reader, schema: Ref(reader._future(), codec.Typed(schema[0], "a ref's value")),
    Kind.BUFFER: lambda reader, _: reader._future().private_view(reader._timeout),
    Kind.ACTOR: lambda reader, _: Actor(reader._actor()),
    Kind.GROUP: Reader._group,
}
_BY_NAME: dict[str, _Read] = {
    "at::Tensor": Reader._tensor,
    "std::monostate": lambda _reader, _schema: None,
    "rlrun::Service": lambda reader, _: Service(reader._actor()),
    "rlrun::PlacementGroup": lambda reader, _: PlacementGroup(
        reader._future(), reader.number("Q"), reader.number("Q")
    ),
}
