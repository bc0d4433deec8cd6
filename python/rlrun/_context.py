"""What this process is, and which call its code is running."""

from __future__ import annotations

from contextvars import ContextVar

from . import _native

# asyncio's tasks and `to_thread` inherit it, and so count as part of the call that started them.
current_call: ContextVar[_native.Call | None] = ContextVar("current_call", default=None)

# The worker that this process is. It is None in a driver.
worker: _native.Worker | None = None
# How many sessions this driver has opened. What was stored in an earlier one is gone.
sessions = 0


def cancelled() -> bool:
    """Return whether the call that this code runs for has been cancelled, or is overdue."""
    call = current_call.get()
    return call is not None and call.is_cancelled
