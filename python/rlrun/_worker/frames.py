"""Describes a worker's Python frames for `rlrun stack`, innermost first."""

from __future__ import annotations

import collections
import os
import sys
import threading
from collections.abc import Iterable, Iterator
from types import FrameType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .event_loop import EventLoop

_MAX_FRAMES = 128
_OWN_FOLDER = os.path.dirname(__file__)


def _lines(frames: Iterable[FrameType]) -> str:
    users = [frame for frame in frames if not frame.f_code.co_filename.startswith(_OWN_FOLDER)]
    return "".join(
        f"    #{depth:<3}{frame.f_code.co_name}  at {frame.f_code.co_filename}:{frame.f_lineno}\n"
        for depth, frame in enumerate(users[:_MAX_FRAMES])
    )


def _callers(frame: FrameType | None) -> Iterator[FrameType]:
    while frame and frame.f_code.co_filename != "<string>":
        yield frame
        frame = frame.f_back


def _awaited(coroutine: Any) -> Iterator[FrameType]:
    while frame := getattr(coroutine, "cr_frame", None):
        yield frame
        coroutine = coroutine.cr_await


def describe_frames(loop: EventLoop | None) -> str:
    """Return each thread's frames, and then the asyncio tasks, counted by where they wait."""
    names = {thread.ident: thread.name for thread in threading.enumerate()}
    text = ""
    for ident, frame in sys._current_frames().items():
        if ident != threading.get_ident() and (lines := _lines(_callers(frame))):
            text += f"  Python, thread {names.get(ident, ident)}\n{lines}"
    if loop:
        import asyncio

        tasks = asyncio.all_tasks(loop.loop)
        places = (_lines(reversed(list(_awaited(task.get_coro())))) for task in tasks)
        for lines, count in collections.Counter(filter(None, places)).most_common():
            text += f"  Python, {count} asyncio task{'s' * (count > 1)}\n{lines}"
    return text
