"""Actor groups: actors of one class, addressed by rank."""

from __future__ import annotations

import copyreg
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NoReturn

from . import _from_ray, _methods, _native
from ._actors import Actor, Method
from ._errors import Error
from ._native import GroupHandle
from ._refs import Ref, completion

copyreg.pickle(GroupHandle, lambda group: (GroupHandle, (group.id, group.pinned)))


class GroupMethod:
    """One method of a group. Each actor's result is a `Ref`, or a `Stream` for a generator."""

    def __init__(self, group: GroupHandle, signature: _methods.Signature) -> None:
        self._group, self._signature = group, signature

    def call_all(self, /, *args: Any, **kwargs: Any) -> list[Any]:
        """Call every actor, and return the results by rank. The arguments are encoded once."""
        signature = self._signature
        futures = self._group.call_all(signature.native, *signature.encode(args, kwargs))
        return [signature.handle(future, signature.result) for future in futures]

    def call_any(self, /, *args: Any, **kwargs: Any) -> Any:
        """Call one actor that is free. Such calls may start in any order."""
        signature = self._signature
        future = self._group.call_any(signature.native, *signature.encode(args, kwargs))
        return signature.handle(future, signature.result)

    def scatter(self, items: Iterable[Any]) -> list[Any]:
        """Call each actor with its own item. There must be as many items as actors."""
        items, members = list(items), self._group.members()
        if len(items) != len(members):
            raise Error(f"cannot scatter {len(items)} items over a group of {len(members)}")
        pairs = zip(members, items, strict=True)
        return [Method(member, self._signature).call(item) for member, item in pairs]

    def __getattr__(self, name: str) -> NoReturn:
        raise _from_ray.no_attribute("a group's method", name)


class Group:
    """A handle to a group of actors, whose methods are its attributes. It is a sequence of them."""

    def __init__(self, handle: GroupHandle, kinds: Mapping[str, int] | None = None) -> None:
        self._handle, self._kinds = handle, kinds

    def method(self, name: str) -> GroupMethod:
        """Return a method by its name, also one that an attribute of the handle hides."""
        table = _methods.table_of(self._handle.member(0)) if self._kinds is None else self._kinds
        return GroupMethod(self._handle, _methods.signature_in(table, name, "the group"))

    def __getattr__(self, name: str) -> GroupMethod:
        if name.startswith("_"):
            raise AttributeError(f"'{name}' begins with an underscore, and so cannot be called")
        method = vars(self)[name] = self.method(name)
        return method

    def resize(self, size: int) -> Ref[None]:
        """Add or remove the highest ranks. Once the ref is ready, every handle sees that."""
        return completion(self._handle.resize(max(size, 0)))

    def pinned(self) -> Group:
        """Return a handle that is bound to the group's current processes."""
        members = [member.pinned() for member in self._handle.members()]
        return Group(GroupHandle(self._handle.id, members), self._kinds)

    def __len__(self) -> int:
        return self._handle.size()

    def __getitem__(self, rank: int) -> Actor:
        if not isinstance(rank, int):
            raise TypeError(f"a group's index is a rank, not {rank!r}; list(group) can be sliced")
        size = len(self)
        if not -size <= rank < size:
            raise IndexError(f"a group of {size} has no member {rank}")
        return Actor(self._handle.member(rank % size), self._kinds)

    def __iter__(self) -> Iterator[Actor]:
        return (Actor(member, self._kinds) for member in self._handle.members())

    def __reduce__(self) -> tuple[Any, ...]:
        return Group, (self._handle, self._kinds)


def find_group(name: str) -> Group | None:
    """Return a handle to the Python or C++ group of that name, or None if there is none."""
    handle = _native.find_group(name)
    return Group(handle) if handle else None
