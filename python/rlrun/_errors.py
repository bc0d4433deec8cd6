"""rlrun's exception classes, and how a call's exception reaches its caller with its class."""

from __future__ import annotations

import contextlib
import functools
import pickle
from types import MemberDescriptorType
from typing import Any

# An exception's class, arguments and attributes each travel only if they pickle into this much.
_MAX_PART_BYTES = 32 << 10


class Error(Exception):
    """The base class of rlrun's errors."""


class RemoteError(Error):
    """The call raised, and the actor lives on.

    Its text has the remote traceback. It is also an instance of the class that was raised.
    """

    # The exception as pickle restores it, or None if it cannot. Its class is not a RemoteError.
    original: Exception | None = None
    _text: str | None = None
    _pickled = b""

    def __str__(self) -> str:
        return super().__str__() if self._text is None else self._text

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self)!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return remote_error, (str(self), self._pickled)


class Timeout(Error, TimeoutError):
    """A wait timed out. The call itself goes on."""


class Overdue(Error):
    """The call was ended because it exceeded its `call_limit`."""


class Cancelled(Error):
    """The call was cancelled, or one whose result it takes."""


class ActorDied(Error):
    """The actor has died. It will not come back, unless the error is a `Restarted`."""


class Restarted(ActorDied):
    """The actor died and is being restarted."""


class Unreachable(Error):
    """The peer is not known to be dead, but no connection to it can be made."""


class Backlog(Error):
    """An actor timed out while waiting for another to catch up on its calls."""


class Unplaceable(Error):
    """No node could ever provide the requested resources."""


class ObjectLost(Error):
    """The last copy of an object is gone."""


class StoreFull(Error):
    """The node's store has no room for an object."""


class Closed(Error):
    """A channel was closed, or a stream has no more items."""


class WrongType(Error, TypeError):
    """A value does not have the shape of the C++ type that it is passed as."""


def error_named(cpp_class: str, text: str) -> Error:
    """Return the counterpart of a C++ exception, such as rlrun::Timeout."""
    kind: type[Error] = globals().get(cpp_class.removeprefix("rlrun::"), Error)
    return kind(text)


def pickle_exception(error: BaseException) -> bytes:
    """Return what `remote_error` needs to restore the error's class, arguments and attributes.

    Each part is pickled alone, so that one which the caller cannot load spoils no other. Loading
    the exception as a whole calls its constructor with its `args`, which fails for many classes.
    """
    if isinstance(error, RemoteError):
        return error._pickled
    # A caller would take these for news of its own call, or of its own loop or process.
    if isinstance(error, Error | StopIteration | StopAsyncIteration) or not isinstance(
        error, Exception
    ):
        return b""
    base = _builtin_base(type(error))
    _, arguments, *state = base.__reduce__(error)
    if base.__name__ in ("ExceptionGroup", "BaseExceptionGroup"):
        arguments = arguments[0], [_as_remote(one) for one in arguments[1]]
    classes = [kind for kind in type(error).__mro__ if issubclass(kind, Exception)]
    slots = [
        name
        for kind in classes
        for name, member in vars(kind).items()
        if "__slots__" in vars(kind) and isinstance(member, MemberDescriptorType)
    ]
    attributes = {**(state[0] if state else {}), **vars(error)}
    attributes |= {name: getattr(error, name) for name in slots if hasattr(error, name)}
    return pickle.dumps(
        (
            [_try_to_dump(kind) for kind in classes],
            _try_to_dump(arguments),
            {name: _try_to_dump(value) for name, value in attributes.items()},
            _try_to_dump(error),
        )
    )


def _as_remote(error: BaseException) -> RemoteError:
    return remote_error(f"{type(error).__name__}: {error}", pickle_exception(error))


def remote_error(text: str, pickled: bytes) -> RemoteError:
    """Return the error for a call that raised, of the nearest class that this process can load."""
    error = RemoteError(text)
    classes, arguments, attributes, whole = pickle.loads(pickled) if pickled else ([], b"", {}, b"")
    for kind in classes:
        with contextlib.suppress(Exception):
            error = _restore(pickle.loads(kind), arguments, text)
            break
    for name, value in {"original": whole, **attributes}.items():
        with contextlib.suppress(Exception):
            # Go around the class's own `__setattr__`, which a frozen dataclass has.
            BaseException.__setattr__(error, name, pickle.loads(value))
    vars(error).update(_text=text, _pickled=pickled)
    return error


def _restore(kind: Any, pickled_arguments: bytes, text: str) -> RemoteError:
    try:
        arguments = pickle.loads(pickled_arguments)
    except Exception:
        arguments = (text,)
    base = _builtin_base(kind)
    # MemoryError's `__new__` refuses a subclass that has another base too.
    make = Exception.__new__ if base is MemoryError else base.__new__
    error: RemoteError = make(_also_remote(kind), *arguments)
    base.__init__(error, *arguments)
    return error


@functools.lru_cache(maxsize=256)
def _also_remote(kind: Any) -> type:
    return type(f"RemoteError({kind.__name__})", (RemoteError, kind), {"__module__": "rlrun"})


def _builtin_base(kind: type[Exception]) -> Any:
    return next(base for base in kind.__mro__ if base.__module__ == "builtins")


def _try_to_dump(part: object) -> bytes:
    from ._by_value import dumps

    with contextlib.suppress(Exception):
        if len(data := dumps(part)) <= _MAX_PART_BYTES:
            return data
    return b""


for _kind in list(globals().values()):
    if isinstance(_kind, type) and issubclass(_kind, Error):
        _kind.__module__ = "rlrun"
