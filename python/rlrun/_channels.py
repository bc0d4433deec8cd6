"""Channels: bounded queues between processes."""

from __future__ import annotations

import contextlib
from collections.abc import AsyncIterator, Iterator
from typing import Any, Generic, TypeVar

from . import _mailboxes, _native
from ._errors import Closed, Error
from ._native import ChannelHandle, ChannelRequest, Future
from ._pickling import PICKLED, Codec
from ._refs import Ref, time_left

T = TypeVar("T")

# By channel, the receives that were interrupted or cancelled. Each may have taken an item before it
# was withdrawn, so this process's next receive looks at it first.
_unfinished: dict[int, list[ChannelRequest]] = {}


class Channel(Generic[T]):
    """A bounded queue with many senders and receivers, which keeps each sender's items in order.

    It can be passed to any process. `for` and `async for` receive until it is closed and drained.
    """

    def __init__(self, handle: ChannelHandle, codec: Codec) -> None:
        self._handle = handle
        self._codec = codec

    def send(self, item: T, timeout: float | None = None) -> None:
        """Send `item`, waiting while the channel is full. After `Timeout`, it was not sent."""
        left, value = time_left(timeout), _native.put(*self._codec.encode(item))
        _native.readiness_of(value).read(left())
        with _withdrawing(self._handle.send(value, left())) as request:
            request.answered().read(None)
        request.item()  # It raises if the send has failed.

    async def async_send(self, item: T, timeout: float | None = None) -> None:
        left, value = time_left(timeout), _native.put(*self._codec.encode(item))
        ready = _native.readiness_of(value)
        if not ready.is_settled():
            import asyncio

            with contextlib.suppress(asyncio.TimeoutError):
                await asyncio.wait_for(_mailboxes.settled(ready), left())
            ready.read(0)
        with _withdrawing(self._handle.send(value, left())) as request:
            await _mailboxes.settled(request.answered())
        request.item()  # It raises if the send has failed.

    def receive(self, timeout: float | None = None) -> T:
        """Return the next item. It raises `Closed` once the channel is closed and drained."""
        while True:
            with self._receiving(timeout) as (request, is_new):
                request.answered().read(None)
                if item := self._item_in(request, is_new):
                    return Ref[T](item, self._codec).get()

    async def async_receive(self, timeout: float | None = None) -> T:
        while True:
            with self._receiving(timeout) as (request, is_new):
                await _mailboxes.settled(request.answered())
                if item := self._item_in(request, is_new):
                    return await Ref[T](item, self._codec)

    def close(self) -> None:
        self._handle.close()

    @contextlib.contextmanager
    def _receiving(self, timeout: float | None) -> Iterator[tuple[ChannelRequest, bool]]:
        earlier = _unfinished.pop(self._handle.id, None)
        request = earlier.pop(0) if earlier else self._handle.receive(timeout)
        if earlier:
            _unfinished.setdefault(self._handle.id, []).extend(earlier)
        try:
            yield request, earlier is None
        except BaseException as error:
            if not (isinstance(error, Exception) and request.answered().is_settled()):
                request.withdraw()
                _unfinished.setdefault(self._handle.id, []).append(request)
            raise

    def _item_in(self, request: ChannelRequest, is_new: bool) -> Future | None:
        if not is_new:
            with contextlib.suppress(Error):
                return request.item()
            return None
        if item := request.item():
            return item
        raise Closed(f"{self._handle.name} is closed, and has no more items")

    def __iter__(self) -> Iterator[T]:
        with contextlib.suppress(Closed):
            while True:
                yield self.receive()

    async def __aiter__(self) -> AsyncIterator[T]:
        with contextlib.suppress(Closed):
            while True:
                yield await self.async_receive()

    def __reduce__(self) -> tuple[Any, ...]:
        return _load, (self._handle.encode(), self._codec)


def _load(handle: bytes, codec: Codec) -> Channel[Any]:
    return Channel(ChannelHandle.decode(handle), codec)


@contextlib.contextmanager
def _withdrawing(request: ChannelRequest) -> Iterator[ChannelRequest]:
    try:
        yield request
    except BaseException:
        request.withdraw()
        raise


def channel(*, name: str = "", capacity: int = 1) -> Channel[Any]:
    """Create a channel on this process's node."""
    return Channel(ChannelHandle.open(name, max(capacity, 0)), PICKLED)
