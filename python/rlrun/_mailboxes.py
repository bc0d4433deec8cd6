"""Brings news of settled futures to asyncio loops, and to the thread that runs callbacks."""

from __future__ import annotations

import functools
import itertools
import select
import threading
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from . import _context
from ._native import Future, Loan, Mailbox

if TYPE_CHECKING:
    import asyncio
    from concurrent.futures import ThreadPoolExecutor


class _Waiters:
    """The actions that wait for futures, by the tokens with which a mailbox reports those."""

    def __init__(self) -> None:
        self.mailbox = Mailbox()
        self.actions: dict[int, Callable[[], Any]] = {}
        self._tokens = itertools.count()

    def add(self, future: Future, action: Callable[[], Any]) -> int:
        token = next(self._tokens)
        self.actions[token] = action
        self.mailbox.watch(future, token)
        return token

    def run_due(self) -> None:
        for token in self.mailbox.take():
            if action := self.actions.pop(token, None):
                action()


_by_loop: weakref.WeakKeyDictionary[asyncio.AbstractEventLoop, _Waiters] = (
    weakref.WeakKeyDictionary()
)


async def settled(future: Future) -> None:
    """Wait in the running loop until `future` has a value or an error."""
    if future.is_settled():
        return
    import asyncio

    loop = asyncio.get_running_loop()
    waiters = _by_loop.get(loop)
    if waiters is None:
        waiters = _by_loop[loop] = _Waiters()
        loop.add_reader(waiters.mailbox.fileno(), waiters.run_due)
    news: asyncio.Future[None] = loop.create_future()
    token = waiters.add(future, lambda: None if news.done() else news.set_result(None))
    loan = Loan() if _context.worker and _context.worker.runs_tasks else None
    try:
        await news
    finally:
        waiters.actions.pop(token, None)
        if loan:
            loan.end()


@functools.cache
def _fetching_threads() -> ThreadPoolExecutor:
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(16, "rlrun-read")


async def fetch(read: Callable[[], Any]) -> Any:
    """Read a stored value on another thread, and not in the pool that the user's work may fill."""
    import asyncio

    return await asyncio.get_running_loop().run_in_executor(_fetching_threads(), read)


def start_reader(name: str, mailbox: Mailbox, read: Callable[[], None]) -> None:
    """Start a thread that calls `read` whenever `mailbox` has items."""

    def run() -> None:
        poll = select.poll()
        poll.register(mailbox, select.POLLIN)
        while poll.poll():
            read()

    threading.Thread(target=run, name=name, daemon=True).start()


def run_callback(callback: Callable[..., Any], *arguments: Any) -> None:
    """Run the user's callback. An exception from it is printed, and harms no other."""
    try:
        callback(*arguments)
    except BaseException:
        import traceback

        traceback.print_exc()


@functools.cache
def _waiters_of_thread(name: str) -> _Waiters:
    waiters = _Waiters()
    start_reader(name, waiters.mailbox, waiters.run_due)
    return waiters


_starting = threading.Lock()


def when_settled(future: Future, callback: Callable[[], Any], thread: str) -> None:
    """Run `callback` on the thread of that name, once `future` has a value or an error."""
    with _starting:
        waiters = _waiters_of_thread(thread)
    waiters.add(future, functools.partial(run_callback, callback))
