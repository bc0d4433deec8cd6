"""Describes the exceptions of a worker's calls for their callers."""

from __future__ import annotations

import contextlib
import os
import sys
from typing import NoReturn

from .. import _native
from .._errors import Error, ObjectLost, RemoteError, StoreFull, Unreachable, pickle_exception

# What a call was doing when it failed, in the words of its error.
READING = "could not read its arguments"
RUNNING = "threw"
WRITING = "could not pass on its result"

_MAX_TEXT_BYTES = 64 << 10
# The numbers of rlrun::Failure::Kind.
_REMOTE, _CANCELLED = 1, 10
_KEPT_KINDS: dict[type, int] = {Unreachable: 4, ObjectLost: 6, StoreFull: 7}
_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep


def describe(error: BaseException) -> str:
    """Return a headline for `error`, and its traceback from the first frame of the user's code."""
    import traceback

    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename.startswith(
        (_PACKAGE, "<frozen", os.path.dirname(contextlib.__file__) + "/contextlib")
    ):
        frames = frames.tb_next
    if frames is None and isinstance(error, Error) and not isinstance(error, RemoteError):
        return str(error)
    headline = "".join(traceback.format_exception_only(type(error), error)).strip()
    if isinstance(error, ModuleNotFoundError):
        headline += f" (neither {sys.executable} nor the driver's own folders have it)"
    if frames is None:
        return headline
    whole = "".join(traceback.format_exception(type(error), error, frames)).rstrip()
    return headline.partition("\n")[0] + "\n" + whole


def fail(
    worker: _native.Worker, call: _native.Call, name: str, stage: str, error: BaseException
) -> None:
    """Answer `call` with `error`."""
    if isinstance(error, SystemExit):
        exit_for(error)
    if call.is_cancelled:
        return worker.fail(call, _CANCELLED, b"it was cancelled", b"")
    kind = _KEPT_KINDS.get(type(error), _REMOTE)
    if stage == RUNNING and not isinstance(error, ObjectLost):
        kind = _REMOTE
    text = f"{name} in {worker.title} {stage}: {describe(error)}".encode(errors="backslashreplace")
    if len(text) > _MAX_TEXT_BYTES:
        text = text[: _MAX_TEXT_BYTES // 2] + b"\n[...]\n" + text[-_MAX_TEXT_BYTES // 2 :]
    exception = b""
    with contextlib.suppress(Exception):
        exception = pickle_exception(error)
    flush()
    worker.fail(call, kind, text.replace(b"\0", b"\\x00"), exception)


def flush() -> None:
    for stream in sys.stdout, sys.stderr:
        with contextlib.suppress(Exception):
            stream.flush()


def exit_for(request: SystemExit) -> NoReturn:
    """End the process as `sys.exit` asks. The interpreter cannot, as rlrun's threads never end."""
    if not isinstance(request.code, int | None):
        print(request.code, file=sys.stderr)
    flush()
    os._exit(request.code or 0 if isinstance(request.code, int | None) else 1)
