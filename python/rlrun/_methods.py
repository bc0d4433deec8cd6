"""What a caller knows of methods: how their arguments are encoded, and what a call returns."""

from __future__ import annotations

import functools
import inspect
import pickle
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

from . import _native
from ._errors import Error
from ._native import Future
from ._pickling import PICKLED, Codec, Data
from ._refs import Ref, Stream

# The kinds of method, as rlrun::caller::Method::Kind numbers them.
PLAIN, COROUTINE, GENERATOR = range(3)

# A call's bytes, its refs, and the indices of the refs that stand for their values.
Arguments = tuple[bytes, Sequence[Future], Sequence[int]]


class Signature(Protocol):
    """One method, as its caller needs it."""

    native: _native.Method
    result: Codec
    handle: Callable[[Future, Codec], Any]

    def encode(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Arguments: ...


def handle_for(kind: int) -> Callable[[Future, Codec], Any]:
    return Stream if kind == GENERATOR else Ref


def pickle_arguments(
    args: tuple[Any, ...], kwargs: dict[str, Any], first_refs: Sequence[Future] = ()
) -> Arguments:
    """Encode a call between Python processes. A ref among the arguments stands for its value."""
    if _native.is_plain((args, kwargs)):
        return pickle.dumps((args, kwargs, ()), 5), first_refs, ()
    refs = list(first_refs)
    awaited: list[tuple[int | str, int, Codec]] = []

    def without_ref(place: int | str, value: Any) -> Any:
        if not isinstance(value, Ref):
            return value
        awaited.append((place, len(refs), value._codec))
        refs.append(value._future)
        return None

    positional = [without_ref(place, value) for place, value in enumerate(args)]
    named = {name: without_ref(name, value) for name, value in kwargs.items()}
    data, all_refs = PICKLED.encode((positional, named, awaited), refs)
    return data, all_refs, [index for _, index, _ in awaited]


def unpickle_arguments(data: Data, refs: Sequence[Future]) -> tuple[Sequence[Any], dict[str, Any]]:
    args, kwargs, awaited = PICKLED.decode(data, refs)
    for place, index, codec in awaited:
        (args if isinstance(place, int) else kwargs)[place] = Ref[Any](refs[index], codec).get()
    return args, kwargs


class _PickledSignature:
    result: Codec = PICKLED
    encode = staticmethod(pickle_arguments)

    def __init__(self, name: str, kind: int) -> None:
        self.native = _native.Method.pickled(name, kind)
        self.handle = handle_for(kind)


@functools.cache
def pickled_signature(name: str, kind: int) -> Signature:
    return _PickledSignature(name, kind)


def is_async(function: Any) -> bool:
    """Return whether `function` is defined by `async def`, also behind a decorator."""
    return any(
        inspect.iscoroutinefunction(one) or inspect.isasyncgenfunction(one)
        for one in (function, inspect.unwrap(function))
    )


def kind_of(function: Any) -> int:
    for one in function, inspect.unwrap(function):
        if inspect.isgeneratorfunction(one) or inspect.isasyncgenfunction(one):
            return GENERATOR
        if inspect.iscoroutinefunction(one):
            return COROUTINE
    return PLAIN


class SpawnAttribute:
    """`spawn`, `spawn_group` or `options` of an actor class. Instances see the class's own."""

    def __init__(self, name: str, make_spawner: Callable[[type], Any], hidden: Any) -> None:
        self.name, self.make_spawner, self.hidden = name, make_spawner, hidden

    def __get__(self, instance: Any, owner: type) -> Any:
        if instance is None:
            return getattr(self.make_spawner(owner), self.name)
        if self.hidden is None:
            raise AttributeError(f"'{owner.__name__}' object has no attribute '{self.name}'")
        bind = getattr(self.hidden, "__get__", None)
        return bind(instance, owner) if bind else self.hidden


def own_attribute(kind: type, name: str) -> Any:
    """Return the class's attribute as the user defined it, without running a descriptor."""
    found = next((vars(base)[name] for base in kind.__mro__ if name in vars(base)), None)
    return found.hidden if isinstance(found, SpawnAttribute) else found


def methods_of(kind: type) -> dict[str, Any]:
    """Return the methods that can be called: those whose names do not begin with an underscore."""
    found = {name: own_attribute(kind, name) for name in dir(kind) if not name.startswith("_")}
    return {
        name: method.__func__ if isinstance(method, staticmethod | classmethod) else method
        for name, method in found.items()
        if isinstance(method, classmethod | functools.partialmethod)
        or (callable(method) and not isinstance(method, type))
    }


def check_class(name: str, methods: Mapping[str, Any], concurrency: int, snapshot: bool) -> None:
    """Raise if a class with these methods cannot have these options."""
    if concurrency > 1 and any(map(is_async, methods.values())):
        raise Error(
            f"{name}: async methods share one event loop, so concurrency must be 1; use "
            "max_open_calls to limit them, and asyncio.to_thread for work that blocks"
        )
    if not snapshot:
        return
    if not {"save", "restore"} <= methods.keys():
        raise Error(f"{name}: snapshot needs the methods save() and restore(state)")
    for method, function in methods.items():
        if kind_of(function) != PLAIN:
            raise Error(
                f"{name}: snapshot needs methods that run to their end, or it could catch a call "
                f"half done; {method} is async or a generator"
            )


# An actor's methods by name: a Python method's kind, or a C++ method's signature.
Table = Mapping[str, int | Signature]
_MAX_TABLES = 4096
_tables: dict[int, Table] = {}


def table_of(actor: _native.ActorHandle) -> Table:
    """Ask an actor for its methods, unless this process has done so. It waits for the actor."""
    table = _tables.get(actor.id)
    if table is None:
        from ._typed import TypedSignature

        schemas, methods = actor.methods()
        table = {
            name: TypedSignature(name, kind, schemas, index, native) if native else kind
            for name, kind, _, index, native in methods
        }
        if len(_tables) >= _MAX_TABLES:
            _tables.clear()
        _tables[actor.id] = table
    return table


def signature_in(table: Table, name: str, owner: str) -> Signature:
    if name not in table:
        raise AttributeError(f"{owner} has no method '{name}'; it has: {', '.join(table)}")
    method = table[name]
    return pickled_signature(name, method) if isinstance(method, int) else method
