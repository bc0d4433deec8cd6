"""Refs, streams and promises, with `put`, `get` and `wait`."""

from __future__ import annotations

import time
from collections.abc import Callable, Generator, Iterable, Sequence
from typing import Any, Generic, NoReturn, TypeVar, overload

from . import _mailboxes, _native
from ._errors import Closed, Error
from ._native import Future
from ._pickling import PICKLED, Beside, Codec, Data, Encoded

T = TypeVar("T")


def time_left(timeout: float | None) -> Callable[[], float | None]:
    """Return a function that gives what is left of `timeout`, which starts now."""
    if timeout is None:
        return lambda: None
    end = time.monotonic() + timeout
    return lambda: end - time.monotonic()


class Ref(Generic[T]):
    """The future of a call's result or of a stored value. It keeps the value alive, in any process.

    As an argument of a call it stands for its value. It can be awaited.
    """

    __slots__ = ("_codec", "_future")

    def __init__(self, future: Future, codec: Codec) -> None:
        self._future = future
        self._codec = codec

    def get(self, timeout: float | None = None) -> T:
        """Wait for the value and return it, or raise the call's error.

        After `timeout` seconds it raises `Timeout`, and the call goes on.
        """
        left = None if timeout is None else time_left(timeout)
        data, refs = self._future.read(timeout)
        try:
            return self._codec.decode(data, refs, left and left())  # type: ignore[no-any-return]
        except BaseException:
            _native.give_up([self._future])
            raise

    def cancel(self) -> None:
        """Fail the ref with `Cancelled` unless its answer has come, and ask its call to stop."""
        self._future.cancel()

    def on_ready(self, callback: Callable[[Ref[T]], object]) -> None:
        """Call `callback` with this ref once it has a value or an error, on another thread."""
        _mailboxes.when_settled(self._future, lambda: callback(self), "rlrun-callback")

    def __await__(self) -> Generator[Any, None, T]:
        # The wait gets a future of its own, so that it can tell whether any other ref is left.
        return _await_value(self._future.copy(), self._codec).__await__()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Ref) and self._future.identity() == other._future.identity()

    def __hash__(self) -> int:
        return self._future.identity()

    def __repr__(self) -> str:
        return f"<rlrun.Ref, {'ready' if self._future.is_settled() else 'pending'}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Ref, (Beside(self._future), self._codec)

    def __copy__(self) -> Ref[T]:
        return self

    def __deepcopy__(self, _memo: object) -> Ref[T]:
        return self


async def _await_value(future: Future, codec: Codec) -> Any:
    try:
        await _mailboxes.settled(future)
        if not future.has_objects():
            return codec.decode(*future.read(None))
        value = await _mailboxes.fetch(lambda: codec.decode(*future.peek()))
        future.mark_read()
        return value
    except BaseException as error:
        if not isinstance(error, Exception | GeneratorExit):
            future.abandon()
        raise


class _Nothing:
    """The codec of a ref that only says when something is done."""

    def encode(self, value: None) -> Encoded:
        return b"", ()

    def decode(self, data: Data, refs: Sequence[Future], timeout: float | None = None) -> None:
        return None


def completion(future: Future) -> Ref[None]:
    return Ref(future, _Nothing())


class _EndOfStream(Closed):
    pass


class _Item:
    """The codec of a stream's item, which follows a byte that says whether there is one."""

    def __init__(self, codec: Codec) -> None:
        self._codec = codec

    def encode(self, value: Any) -> Encoded:
        data, refs = self._codec.encode(value)
        return b"\1" + data, refs

    def decode(self, data: Data, refs: Sequence[Future], timeout: float | None = None) -> Any:
        if data[0] == 0:
            raise _EndOfStream("the stream has no more items")
        return self._codec.decode(data[1:], refs, timeout)


class Stream(Generic[T]):
    """A generator's items, for `for` or `async for`. Dropping it stops the generator."""

    def __init__(self, future: Future, codec: Codec) -> None:
        self._future = future
        self._codec = _Item(codec)

    def next(self) -> Ref[T]:
        """Return a ref to the next item. After the last item, the ref raises `Closed`.

        If a wait for that ref is given up, the next call returns it again.
        """
        return Ref(self._future.next_item(), self._codec)

    def cancel(self) -> None:
        """Stop the generator. The items that have arrived still come before `Cancelled`."""
        self._future.cancel()

    def __iter__(self) -> Stream[T]:
        return self

    def __next__(self) -> T:
        try:
            return self.next().get()
        except _EndOfStream:
            raise StopIteration from None

    def __aiter__(self) -> Stream[T]:
        return self

    async def __anext__(self) -> T:
        try:
            return await self.next()
        except _EndOfStream:
            raise StopAsyncIteration from None

    def __del__(self) -> None:
        self._future.drop_stream()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Stream has one reader, and cannot travel; use a Channel")


class Promise(Generic[T]):
    """The source of a ref that this process's own code sets, once, from any thread."""

    def __init__(self) -> None:
        self._future = Future.pending()
        self._unclaimed = [self._future]

    def ref(self) -> Ref[T]:
        return Ref(self._future, PICKLED)

    def set(self, value: T | None = None) -> None:
        stored = _native.put(*PICKLED.encode(value))
        self._claim().resolve(stored)

    def fail(self, why: str) -> None:
        """Make the ref raise an `Error` with this message."""
        self._claim().fail(why.encode(errors="replace"))

    def _claim(self) -> Future:
        try:
            return self._unclaimed.pop()
        except IndexError:
            raise Error("this Promise has been set already") from None

    def __del__(self) -> None:
        if self._unclaimed and _native.is_usable():
            self.fail("a Promise was destroyed before it was set")


def put(value: T) -> Ref[T]:
    """Return a ref to a copy of `value`. A large value goes into this node's object store."""
    return Ref(_native.put(*PICKLED.encode(value)), PICKLED)


def futures_of(refs: Iterable[Ref[Any]]) -> list[Future]:
    futures = []
    for ref in refs:
        if not isinstance(ref, Ref):
            raise TypeError(f"expected a Ref, but got a {type(ref).__name__}")
        futures.append(ref._future)
    return futures


@overload
def get(refs: Ref[T], timeout: float | None = None) -> T: ...
@overload
def get(refs: Iterable[Ref[T]], timeout: float | None = None) -> list[T]: ...
def get(refs: Ref[T] | Iterable[Ref[T]], timeout: float | None = None) -> T | list[T]:
    """Return the value of one ref, or the values of many. It raises as soon as any fails."""
    if isinstance(refs, Ref):
        return refs.get(timeout)
    refs, left = list(refs) if isinstance(refs, Iterable) else [refs], time_left(timeout)
    futures = futures_of(refs)
    _native.await_all(futures, timeout)
    try:
        return [ref.get(left()) for ref in refs]
    except BaseException:
        _native.give_up(futures)
        raise


def wait(
    refs: Iterable[Ref[T]], count: int = 1, timeout: float | None = None
) -> tuple[list[Ref[T]], list[Ref[T]]]:
    """Wait until `count` refs have a value or an error, and return those and the rest.

    After `timeout` seconds it returns fewer. Both lists keep the given order.
    """
    if count < 0:
        raise Error(f"cannot wait for {count} refs")
    refs = list(refs)
    ready: list[Ref[T]] = []
    pending: list[Ref[T]] = []
    flags = _native.await_some(futures_of(refs), count, timeout)
    for ref, is_ready in zip(refs, flags, strict=True):
        (ready if is_ready else pending).append(ref)
    return ready, pending


def sleep(seconds: float) -> Ref[None]:
    """Return a ref that is ready after `seconds`."""
    return completion(_native.sleep(seconds))
