"""Services: external programs that are named, placed, supervised and logged as actors are."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from . import _native, _options
from ._native import ActorHandle
from ._refs import Ref, completion

Command = Sequence["str | os.PathLike[str]"]


class Health(NamedTuple):
    """A service's health check: a URL path that must answer 2xx, and times in seconds."""

    http: str = ""
    ready_within: float = 600
    every: float = 5
    misses: int = 3
    key: str = ""
    first_rank_only: bool = False


class Endpoint(NamedTuple):
    """The address at which a service listens. It may change when the service restarts."""

    host: str
    port: int
    incarnation: int


class Service:
    """A handle to a service. It can be passed to any process."""

    def __init__(self, handle: ActorHandle) -> None:
        self._handle = handle

    @property
    def name(self) -> str:
        return self._handle.name

    def endpoint(self, timeout: float | None = None) -> Endpoint:
        """Wait until the service is ready, and return its address."""
        return Endpoint(*_native.endpoint(self._handle, timeout))

    def ready(self) -> Ref[None]:
        return completion(_native.service_ready(self._handle))

    def finished(self) -> Ref[None]:
        """Return a ref that is ready when the service's program has exited with status 0."""
        return completion(_native.service_finished(self._handle))

    def restart(self) -> Ref[None]:
        return completion(self._handle.restart())

    def kill(self) -> None:
        self._handle.kill()


def _start(
    size: int | None,
    command: Command,
    health: Health | None = None,
    stop_grace: float = 10,
    release_port: bool = False,
    permanent: bool = False,
    **options: Any,
) -> list[Service]:
    if isinstance(command, str):
        raise TypeError("a service's command is a list of words, which runs without a shell")
    if "python" in options:
        raise TypeError("a service has no option 'python'; name the interpreter in its command")
    program = _native.Program()
    program.command = [os.fspath(word) for word in command]
    for name, value in (health or Health())._asdict().items():
        setattr(program.health, name, value)
    program.stop_grace, program.release_port = stop_grace, release_port
    program.permanent = permanent
    handles = _native.serve(_options.fill(_native.Options(), options), size, program)
    return [Service(handle) for handle in handles]


def serve(command: Command, /, **options: Any) -> Service:
    """Start a service, without waiting for it.

    It takes an actor's options, and `health`, `stop_grace`, `release_port` and `permanent`.
    """
    return _start(None, command, **options)[0]


def serve_group(size: int, command: Command, /, **options: Any) -> list[Service]:
    return _start(size, command, **options)


def resolve(name: str, timeout: float | None = None) -> Endpoint:
    """Wait until a service of that name exists and is ready, and return its address."""
    return Endpoint(*_native.resolve(name, timeout))
