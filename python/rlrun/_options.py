"""The options of actors, tasks and services, which are given as keyword arguments."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, TypedDict, TypeVar

from . import _from_ray, _native
from ._cluster import Bundle, Node, PlacementGroup, Resources, Supervisor, native_resources

Native = TypeVar("Native", _native.Options, _native.TaskOptions)


class SharedOptions(TypedDict, total=False):
    name: str
    cpus: float
    gpus: float
    memory: float
    custom: Mapping[str, float]
    on: Node | Mapping[str, str] | PlacementGroup | Bundle | None
    env: Mapping[str, str]
    call_limit: float | None
    python: str | os.PathLike[str] | None


class TaskOptions(SharedOptions, total=False):
    retries: int


class ActorOptions(SharedOptions, total=False):
    supervisor: Supervisor | None
    retry: bool
    snapshot: bool
    detached: bool
    concurrency: int
    collective: bool
    max_open_calls: int


def _where(on: Any) -> _native.Where:
    if isinstance(on, Node):
        return _native.Where.node(on.id, on.hostname)
    if isinstance(on, PlacementGroup | Bundle):
        group, index = on if isinstance(on, Bundle) else (on, -1)
        return _native.Where.bundle(group._token, group._id, index)
    return _native.Where.labels(dict(on))


def fill(native: Native, options: Mapping[str, Any]) -> Native:
    """Set `options` in `native`, and return it. None leaves the default."""
    known = (ActorOptions if isinstance(native, _native.Options) else TaskOptions).__annotations__
    amounts = {"cpus": native.resources.cpus}
    for name, value in options.items():
        if name not in known:
            hint = f"use {_from_ray.OPTIONS[name]}" if name in _from_ray.OPTIONS else "there are "
            listed = "" if name in _from_ray.OPTIONS else ", ".join(known)
            raise TypeError(f"'{name}' is no option here; {hint}{listed}")
        if value is None or name == "python":
            continue
        if name in Resources._fields:
            amounts[name] = value
            continue
        try:
            given = _where(value) if name == "on" else value.id if name == "supervisor" else value
            setattr(native, name, dict(value) if name == "env" else given)
        except (TypeError, ValueError, AttributeError):
            kind = known[name].__forward_arg__
            raise TypeError(f"the option {name} cannot be {value!r}; it takes {kind}") from None
    native.resources = native_resources(amounts)
    return native
