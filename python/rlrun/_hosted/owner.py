"""Ties a Python actor's life to that of the C++ actor whose work it does."""

import os
import select
import threading


def exit_with(pid: int) -> None:
    """End this process when that one ends, so that its GPU is free for a successor."""
    owner = os.pidfd_open(pid)

    def watch() -> None:
        select.select([owner], [], [])
        os._exit(0)

    threading.Thread(target=watch, name="owner", daemon=True).start()
