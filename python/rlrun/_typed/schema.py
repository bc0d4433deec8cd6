"""C++ type schemas, as <rlrun/detail/type_schema.hpp> describes them."""

from __future__ import annotations

import enum
import functools
import re
from fractions import Fraction
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .._native import _Schemas as Schemas

Kind = enum.IntEnum(
    "Kind",
    "OPAQUE NOTHING BOOLEAN INTEGER NATURAL REAL TEXT LIST MAP ARRAY TUPLE RECORD OPTIONAL VARIANT "
    "REF BUFFER ACTOR GROUP METHOD STREAM",
    start=0,
)

_NUMBER_FORMATS = {
    Kind.INTEGER: {1: "b", 2: "h", 4: "i", 8: "q"},
    Kind.NATURAL: {1: "B", 2: "H", 4: "I", 8: "Q"},
    Kind.REAL: {4: "f", 8: "d"},
}
_DURATION = re.compile(r"std::chrono::duration<.*, std::ratio<(\d+)l*, (\d+)l*> ?>")


class Schema:
    """One type in a table of schemas. Indexing gives a field, an element or an alternative."""

    def __init__(self, table: Schemas, index: int) -> None:
        self.table, self.index = table, index
        kind, self.name, self.size, self._parts, self._item = table[index]
        self.kind = Kind(kind)
        self.fields = [name for name, _ in self._parts]
        # The `struct` format of a number.
        self.format = _NUMBER_FORMATS.get(self.kind, {}).get(self.size)
        unit = _DURATION.fullmatch(self.name)
        # The seconds in one tick of a duration.
        self.tick = Fraction(int(unit[1]), int(unit[2])) if unit else None

    @functools.cached_property
    def parts(self) -> list[Schema]:
        return [Schema(self.table, index) for _, index in self._parts]

    @functools.cached_property
    def item(self) -> Schema | None:
        """The type of a channel's items."""
        return Schema(self.table, self._item) if self._item >= 0 else None

    def __getitem__(self, part: int) -> Schema:
        return self.parts[part]

    def is_same(self, other: Schema, seen: frozenset[tuple[int, int]] = frozenset()) -> bool:
        """Return whether both are one C++ type, even if they come from two programs."""
        if (self.index, other.index) in seen:
            return True
        if (self.table[self.index][:3], self.fields) != (
            other.table[other.index][:3],
            other.fields,
        ):
            return False
        seen |= {(self.index, other.index)}
        pairs = zip([*self.parts, self.item], [*other.parts, other.item], strict=True)
        return all(
            one is None or (two is not None and one.is_same(two, seen)) for one, two in pairs
        )

    def describe(self) -> str:
        """Return what a Python value must be to have this type."""
        if self.tick:
            return "a timedelta"
        if self.item:
            return "a channel of that type, which C++ has made"
        if self.kind == Kind.OPTIONAL:
            return f"{self[0].describe()} or None"
        if self.kind == Kind.VARIANT:
            return " or ".join(part.describe() for part in self.parts)
        return {
            Kind.NOTHING: "None",
            Kind.BOOLEAN: "a bool",
            Kind.INTEGER: f"an integer of {8 * self.size} bits",
            Kind.NATURAL: f"an unsigned integer of {8 * self.size} bits",
            Kind.REAL: f"a number of {8 * self.size} bits",
            Kind.TEXT: "a str",
            Kind.LIST: "a list",
            Kind.MAP: "a dict",
            Kind.ARRAY: f"a list of {self.size}",
            Kind.TUPLE: f"a tuple of {len(self.fields)}",
            Kind.RECORD: f"a dict or an object with the fields {', '.join(self.fields)}",
            Kind.BUFFER: "bytes or an array",
            Kind.ACTOR: "a handle to an actor",
            Kind.GROUP: "a handle to a group",
        }.get(self.kind, f"a {self.name}")

    def __reduce__(self) -> tuple[type, tuple[Schemas, int]]:
        return Schema, (self.table, self.index)


# The names in torch of the values of c10::ScalarType, which a C++ tensor's encoding begins with.
TENSOR_TYPES = dict(
    enumerate(["uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64"])
) | {8: "complex32", 9: "complex64", 10: "complex128", 11: "bool", 15: "bfloat16"}
TENSOR_TYPES |= {23: "float8_e5m2", 24: "float8_e4m3fn", 27: "uint16", 28: "uint32", 29: "uint64"}
