"""An actor runtime for reinforcement learning. docs/python.md is its manual."""

import typing as _typing

from . import _from_ray
from ._actors import Actor, ActorClass, Spawner, actor, find
from ._buffers import MutableBuffer, allocate
from ._channels import Channel, channel
from ._cluster import (
    Bundle,
    Node,
    PlacementGroup,
    Resources,
    Self,
    Supervisor,
    broadcast,
    nodes,
    reserve,
    self,
    stored_bytes,
    supervise,
)
from ._context import cancelled
from ._errors import (
    ActorDied,
    Backlog,
    Cancelled,
    Closed,
    Error,
    ObjectLost,
    Overdue,
    RemoteError,
    Restarted,
    StoreFull,
    Timeout,
    Unplaceable,
    Unreachable,
    WrongType,
)
from ._groups import Group, find_group
from ._refs import Promise, Ref, Stream, get, put, sleep, wait
from ._services import Endpoint, Health, Service, resolve, serve, serve_group
from ._session import Event, Session, init, redact
from ._tasks import Task, task

__all__ = [
    "Actor", "ActorClass", "ActorDied", "Backlog", "Bundle", "Cancelled", "Channel", "Closed",
    "Endpoint", "Error", "Event", "Group", "Health", "MutableBuffer", "Node", "ObjectLost",
    "Overdue", "PlacementGroup", "Promise", "Ref", "RemoteError", "Resources", "Restarted", "Self",
    "Service", "Session", "Spawner", "StoreFull", "Stream", "Supervisor", "Task", "Timeout",
    "Unplaceable", "Unreachable", "WrongType", "actor", "allocate", "broadcast", "cancelled",
    "channel", "find", "find_group", "get", "init", "nodes", "put", "redact", "reserve", "resolve",
    "self", "serve", "serve_group", "sleep", "stored_bytes", "supervise", "task", "wait",
]  # fmt: skip


if not _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        raise _from_ray.no_attribute("rlrun", name)
