"""Nodes, placement groups and supervisors."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from . import _native
from ._native import Future
from ._pickling import Beside
from ._refs import Ref, completion, futures_of

_PLACEMENTS = "pack", "spread", "strict_pack", "strict_spread"
_RESTARTS = "one_for_one", "one_for_all", "rest_for_one"


class Resources(NamedTuple):
    """What a node offers, or a bundle needs. `memory` is in bytes."""

    cpus: float = 0
    gpus: float = 0
    memory: int = 0
    custom: Mapping[str, float] = {}


class Node(NamedTuple):
    """A node of the cluster."""

    hostname: str
    address: str
    resources: Resources
    labels: Mapping[str, str]
    id: int

    def __hash__(self) -> int:
        return self.id


class Self(NamedTuple):
    """An actor's rank in its group, its restart count (in a task, its attempt), and its node."""

    rank: int
    incarnation: int
    node: Node


def _node_of(node: _native.Node) -> Node:
    has = node.resources
    resources = Resources(has.cpus, has.gpus, has.memory, has.custom)
    return Node(node.hostname, node.address, resources, node.labels, node.id)


def nodes() -> list[Node]:
    """Return the live nodes, with the head's node first."""
    return [_node_of(node) for node in _native.nodes()]


def self() -> Self:
    rank, incarnation, node = _native.self()
    return Self(rank, incarnation, _node_of(node))


def stored_bytes(node: Node) -> int:
    """Return the total size of the live objects on `node`, in memory and spilled."""
    return _native.stored_bytes(node.id)


def broadcast(ref: Ref[Any], nodes: Iterable[Node]) -> Ref[None]:
    """Copy the stored objects of `ref` to each of `nodes`, which relay them to each other."""
    return completion(_native.broadcast(futures_of([ref])[0], [node.id for node in nodes]))


class PlacementGroup:
    """Bundles that are reserved together, until their last handle and user are gone."""

    def __init__(self, token: Future, number: int, size: int) -> None:
        self._token, self._id, self._size = token, number, size

    def wait(self, timeout: float | None = None) -> None:
        """Wait until the group is placed, or raise a `Timeout` that says what it lacks."""
        _native.await_placement(self._token, self._id, timeout)

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, index: int) -> Bundle:
        if not -self._size <= index < self._size:
            raise IndexError(f"a placement group of {self._size} has no bundle {index}")
        return Bundle(self, index % self._size)

    def __reduce__(self) -> tuple[Any, ...]:
        return PlacementGroup, (Beside(self._token), self._id, self._size)

    def __deepcopy__(self, _memo: object) -> PlacementGroup:
        return self


class Bundle(NamedTuple):
    """One bundle of a placement group. It also counts as a handle to the whole group."""

    group: PlacementGroup
    number: int


def native_resources(amounts: Mapping[str, Any]) -> _native.Resources:
    resources = _native.Resources()
    for name, amount in amounts.items():
        if name not in Resources._fields:
            raise TypeError(
                f"'{name}' is no resource; there are cpus, gpus, memory and custom={{NAME: N}}"
            )
        try:
            is_bytes = name == "memory" and isinstance(amount, float)
            setattr(resources, name, int(amount) if is_bytes else amount)
        except (TypeError, ValueError, OverflowError):
            raise TypeError(f"{name} cannot be {amount!r}") from None
    return resources


def _index_of(strategy: str, known: Sequence[str]) -> int:
    if strategy not in known:
        raise ValueError(f"the strategy {strategy!r} is none of: {', '.join(known)}")
    return known.index(strategy)


def reserve(
    bundles: Iterable[Resources | Mapping[str, Any]],
    *,
    strategy: Literal["pack", "spread", "strict_pack", "strict_spread"] = "pack",
    labels: Mapping[str, str] | None = None,
) -> PlacementGroup:
    """Create a placement group, without waiting for it to be placed."""
    needs = [
        native_resources(bundle._asdict() if isinstance(bundle, Resources) else bundle)
        for bundle in bundles
    ]
    token, number = _native.reserve(needs, _index_of(strategy, _PLACEMENTS), dict(labels or {}))
    return PlacementGroup(token, number, len(needs))


class Supervisor(NamedTuple):
    """A handle to a supervisor, for the option `supervisor`."""

    id: int


def supervise(
    *,
    strategy: Literal["one_for_one", "one_for_all", "rest_for_one"] = "one_for_one",
    max_restarts: int = 3,
    within: float = 60,
    backoff: float = 0.1,
    parent: Supervisor | None = None,
) -> Supervisor:
    """Create a supervisor, which allows `max_restarts` in any `within` seconds."""
    parent_id = parent.id if parent else 0
    number = _index_of(strategy, _RESTARTS)
    return Supervisor(_native.supervise(number, max_restarts, within, backoff, parent_id))
