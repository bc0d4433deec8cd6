"""Ties a Python actor's life to that of the C++ actor whose work it does."""

import ctypes
import os
import select
import threading

# conda's builds of Python have no `os.pidfd_open`. The number is the same on x86-64 and Arm.
_SYS_PIDFD_OPEN = 434


def exit_with(pid: int) -> None:
    """End this process when that one ends, so that its GPU is free for a successor."""
    syscall = ctypes.CDLL(None, use_errno=True).syscall
    owner = syscall(*map(ctypes.c_long, (_SYS_PIDFD_OPEN, pid, 0)))
    if owner < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"cannot watch this actor's C++ side, {pid}: {os.strerror(number)}")

    def watch() -> None:
        select.select([owner], [], [])
        os._exit(0)

    threading.Thread(target=watch, name="owner", daemon=True).start()
