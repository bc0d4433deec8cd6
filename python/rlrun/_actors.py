"""Actor classes, and handles to actors."""

from __future__ import annotations

import copyreg
import functools
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NoReturn, Protocol, TypeVar, overload

from . import _from_ray, _interpreter, _methods, _native, _options
from ._native import ActorHandle
from ._refs import Ref, completion

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._groups import Group

T_co = TypeVar("T_co", covariant=True)

copyreg.pickle(ActorHandle, lambda at: (ActorHandle, (at.id, at.name, at.incarnation)))


class Method:
    """One method of one actor."""

    __slots__ = ("_actor", "_signature")

    def __init__(self, actor: ActorHandle, signature: _methods.Signature) -> None:
        self._actor, self._signature = actor, signature

    def call(self, /, *args: Any, **kwargs: Any) -> Any:
        """Call the method without waiting. It returns a `Ref`, or a `Stream` for a generator."""
        signature = self._signature
        future = self._actor.call(signature.native, *signature.encode(args, kwargs))
        return signature.handle(future, signature.result)

    def __call__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("an actor's method is called as actor.method.call(...), which gives a Ref")

    def __getattr__(self, name: str) -> NoReturn:
        raise _from_ray.no_attribute("a method", name)


class Actor:
    """A handle to an actor, whose methods are its attributes. It can be passed to any process.

    The actor lives until it is killed or its driver ends. Dropping handles does not end it.
    """

    def __init__(self, handle: ActorHandle, kinds: Mapping[str, int] | None = None) -> None:
        self._handle, self._kinds = handle, kinds

    @property
    def name(self) -> str:
        return self._handle.name

    def method(self, name: str) -> Method:
        """Return a method by its name, also one that an attribute of the handle hides."""
        table = _methods.table_of(self._handle) if self._kinds is None else self._kinds
        return Method(self._handle, _methods.signature_in(table, name, self.name))

    def __getattr__(self, name: str) -> Method:
        if name.startswith("_"):
            raise AttributeError(f"'{name}' begins with an underscore, and so cannot be called")
        method = vars(self)[name] = self.method(name)
        return method

    def kill(self) -> None:
        """Kill the actor for good, even under a supervisor. It returns when the process is gone."""
        self._handle.kill()

    def restart(self) -> Ref[None]:
        """Kill the actor and start it again. The ref is ready when the old process is gone."""
        return completion(self._handle.restart())

    def pinned(self) -> Actor:
        """Wait for the actor, and return a handle whose calls fail once its process has died."""
        return Actor(self._handle.pinned(), self._kinds)

    def __dir__(self) -> list[str]:
        return list({*super().__dir__(), *(self._kinds or ())})

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Actor) and self._handle.id == other._handle.id

    def __hash__(self) -> int:
        return self._handle.id

    def __repr__(self) -> str:
        return f"<rlrun.Actor {self.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Actor, (self._handle, self._kinds)


class Spawner:
    """An actor class with options."""

    def __init__(self, kind: type, options: Mapping[str, Any]) -> None:
        self._class, self._options = kind, options

    def options(self, **options: Unpack[_options.ActorOptions]) -> Spawner:
        """Return the class with these options too."""
        _options.fill(_native.Options(), options)
        return Spawner(self._class, {**self._options, **options})

    def spawn(self, /, *args: Any, **kwargs: Any) -> Actor:
        """Spawn an actor that is constructed from the arguments, without waiting for its start."""
        return Actor(*self._spawn(None, args, kwargs))

    def spawn_group(self, size: int, /, *args: Any, **kwargs: Any) -> Group:
        """Spawn `size` actors with the same arguments. Each finds its rank in `rlrun.self()`."""
        from ._groups import Group

        first, kinds = self._spawn(size, args, kwargs)
        return Group(_native.GroupHandle(first.id, []), kinds)

    def __getattr__(self, name: str) -> NoReturn:
        raise _from_ray.no_attribute("an actor class", name)

    def _spawn(
        self, size: int | None, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[ActorHandle, dict[str, int]]:
        name, methods = self._class.__name__, _methods.methods_of(self._class)
        options = _options.fill(_native.Options(), self._options)
        _methods.check_class(name, methods, options.concurrency, options.snapshot)
        command = _interpreter.worker_command(self._options.get("python"))
        arguments = _methods.pickle_arguments((self._class, *args), kwargs)
        handle = _native.spawn(name, options, size, command, *arguments)
        return handle, {name: _methods.kind_of(method) for name, method in methods.items()}


class ActorClass(Protocol[T_co]):
    """A class that `rlrun.actor` has decorated. It can still be constructed and subclassed."""

    def __call__(self, *args: Any, **kwargs: Any) -> T_co: ...
    def options(self, **options: Unpack[_options.ActorOptions]) -> Spawner: ...
    def spawn(self, /, *args: Any, **kwargs: Any) -> Actor: ...
    def spawn_group(self, size: int, /, *args: Any, **kwargs: Any) -> Group: ...


@overload
def actor(kind: type[T_co], /) -> ActorClass[T_co]: ...
@overload
def actor(**options: Unpack[_options.ActorOptions]) -> Callable[[type[T_co]], ActorClass[T_co]]: ...
def actor(kind: Any = None, /, **options: Any) -> Any:
    """Give a class `spawn`, `spawn_group` and `options`, with `options` as their defaults."""
    _options.fill(_native.Options(), options)
    if kind is None:
        return functools.partial(actor, **options)
    if not isinstance(kind, type):
        raise TypeError(f"rlrun.actor takes a class, and not {kind!r}; a function is an rlrun.task")
    if isinstance(vars(kind).get("spawn"), _methods.SpawnAttribute):
        kind = type(kind)(kind.__name__, (kind,), {"__module__": kind.__module__})
    make_spawner = functools.partial(Spawner, options=options)
    for name in "options", "spawn", "spawn_group", "remote":
        hidden = _methods.own_attribute(kind, name)
        setattr(kind, name, _methods.SpawnAttribute(name, make_spawner, hidden))
    return kind


def find(name: str) -> Actor | None:
    """Return a handle to the Python or C++ actor of that name, or None if there is none."""
    handle = _native.find(name)
    return Actor(handle) if handle else None
