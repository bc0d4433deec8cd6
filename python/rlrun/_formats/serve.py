"""Answers requests on descriptor 3, a line of JSON each.

A request is {"call": "MODULE.FUNCTION", "with": {...}}, and an answer {"value": ...} or
{"error": TEXT}. A module is imported at its first call, so a run needs only the packages it uses.
"""

import importlib
import json
import os
import select
import signal
import socket
import sys
import threading
from typing import Any

from . import Refusal


def answer(request: dict[str, Any]) -> dict[str, Any]:
    module, function = request["call"].rsplit(".", 1)
    name = f".._{module}" if "." in module else f".{module}"
    try:
        call = getattr(importlib.import_module(name, __package__), function)
        return {"value": call(**request["with"])}
    except ModuleNotFoundError as error:
        return {
            "error": f"{sys.executable} lacks the package '{error.name}'; run `scripts/setup "
            "models`, or set RLRUN_PYTHON to a Python that has it"
        }
    except Refusal as error:
        return {"error": str(error)}
    except Exception as error:
        return {"error": f"{type(error).__name__}: {error}"}


def exit_if_orphaned(link: socket.socket, busy: threading.Event) -> None:
    """End a call whose caller has gone. An idle process ends by itself, and in good order."""
    watch = select.poll()
    watch.register(link, select.POLLRDHUP)
    watch.poll()
    busy.wait()
    os._exit(1)


def main() -> None:
    # Slurm or a terminal sends these to every process, while the run has a checkpoint to make.
    for number in (signal.SIGTERM, signal.SIGUSR1, signal.SIGINT):
        signal.signal(number, lambda *_: None)
    link = socket.socket(fileno=3)
    link.set_inheritable(False)
    busy = threading.Event()
    threading.Thread(target=exit_if_orphaned, args=(link, busy), daemon=True).start()
    for line in link.makefile("r", encoding="utf-8", errors="replace", newline="\n"):
        busy.set()
        text = json.dumps(answer(json.loads(line)), ensure_ascii=False)
        link.sendall(text.encode(errors="replace") + b"\n")
        busy.clear()
