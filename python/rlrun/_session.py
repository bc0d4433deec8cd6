"""A driver's connection to its cluster."""

from __future__ import annotations

import atexit
import os
import sys
from collections.abc import Callable
from typing import NamedTuple

from . import _context, _interpreter, _mailboxes, _native
from ._errors import Error
from ._refs import Ref, completion


class Event(NamedTuple):
    """A "start", "death", "restart", "node_lost" or "node_left". A death's text is its cause."""

    kind: str
    actor: str
    node: str
    text: str


class Session:
    """A driver's connection to a cluster. Its end ends all that the driver made and did not detach.

    It ends with the `with` block that opened it, at `close()`, or with the process.
    """

    def __init__(self, cluster: str | None) -> None:
        self._cluster = cluster
        self._native = _native.Session(_interpreter.worker_command(), cluster)
        self._listeners: list[Callable[[Event], object]] = []
        # Whether the last `init` opened this session, and the same for each `with` block on it.
        self._is_new = True
        self._blocks: list[bool] = []

    def on_event(self, listener: Callable[[Event], object]) -> None:
        """Call `listener` for each later event, in order, on another thread."""
        self._listeners.append(listener)
        if len(self._listeners) > 1:
            return
        mailbox = _native.Mailbox()

        def read() -> None:
            for fields in mailbox.take():
                for each in list(self._listeners):
                    _mailboxes.run_callback(each, Event(*fields))

        self._native.post_events(mailbox)
        _mailboxes.start_reader("rlrun-events", mailbox, read)

    def log_to(self, folder: str | os.PathLike[str]) -> None:
        """Also append each actor's output, from now on, to a file of its own in `folder`."""
        self._native.log_to(os.fsencode(folder))

    def log(self, text: str) -> None:
        """Add a line to what `rlrun logs` shows."""
        self._native.log(text.encode(errors="replace"))

    def show_run(self, folder: str | os.PathLike[str]) -> None:
        """Make `rlrun dashboard` show the metrics.jsonl and the events.jsonl in `folder`."""
        self._native.show_run(os.fsencode(folder))

    def stop_requested(self) -> bool:
        """Return whether SIGTERM, SIGUSR1 or `rlrun stop` has come, or Slurm's time limit is near.

        From the first call on, those no longer end the program, which must exit by itself.
        """
        return self._native.stop_requested()

    def stopping(self) -> Ref[None]:
        """Return a ref that is ready once `stop_requested()` would be true."""
        return completion(self._native.stopping())

    def close(self) -> None:
        global _open
        if _open is self:
            _open = None
            self._native.close()

    def __enter__(self) -> Session:
        self._blocks.append(self._is_new)
        self._is_new = False
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if not self._blocks.pop():
            return
        self.close()
        if kind is None and (status := _native.Session.exit_status()):
            sys.exit(status)


_open: Session | None = None


@atexit.register
def _close_at_exit() -> None:
    if _open:
        _open.close()


def init(cluster: str | int | None = None) -> Session:
    """Join `cluster`, which is a name, a Slurm job's id or HOST:PORT.

    The default is the cluster that started this program, or else a new one of one node. While a
    session is open, as when a notebook's cell runs again, it returns that session.
    """
    global _open
    wanted = None if cluster is None else str(cluster)
    if _context.worker:
        raise Error(
            "rlrun.init was called in an actor or a task, which has joined its cluster already; if "
            'a module does so as it is imported, put that under `if __name__ == "__main__":`'
        )
    children = sys.modules.get("multiprocessing.process")
    if children and getattr(children.current_process(), "_inheriting", False):
        raise Error(
            "rlrun.init was called while multiprocessing imported the driver's script; put it "
            'under `if __name__ == "__main__":`'
        )
    if _open is None:
        _open = Session(wanted)
        _context.sessions += 1
    elif wanted not in (None, _open._cluster):
        raise Error(f"this process has a session already; close() it before joining {wanted}")
    else:
        _open._is_new = False
    return _open


def redact(secret: str) -> None:
    """Print and log "[redacted]" in place of `secret`, in rlrun's messages and actors' output."""
    _native.redact(secret)
