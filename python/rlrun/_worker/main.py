"""The start of a worker. actors/api/python.cpp makes its command line."""

from __future__ import annotations

import io
import os
import sys
from importlib.machinery import ModuleSpec

from .. import _context, _interpreter, _native
from .executor import Executor


def main() -> None:
    drivers_main, *folders = sys.argv[3:]
    before, after = folders[: folders.index("--")], folders[folders.index("--") + 1 :]
    sys.argv = [drivers_main]
    _interpreter.drivers_main = drivers_main
    _interpreter.module_cache = os.environ.pop("RLRUN_MODULE_CACHE", None)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    # Leave `__main__` to what comes from the driver's.
    names = vars(sys.modules["__main__"])
    for name in [name for name in names if not name.startswith("__")]:
        del names[name]

    def make_executor(worker: _native.Worker) -> Executor:
        _context.worker = worker
        os.environ.pop("RLRUN_WORKER")
        modules = None
        if _interpreter.module_cache and worker.has_origin:
            from .modules import DriverModules

            own = [folder for folder in before + after if not _interpreter.is_installed(folder)]
            modules = DriverModules(worker, own, _interpreter.module_cache)
        sys.path = list(dict.fromkeys([*before, *sys.path, *after]))
        # A child that `multiprocessing` spawns imports the driver's script, as it would there.
        if drivers_main.startswith(os.sep):
            names["__file__"] = modules.bring_script(drivers_main) if modules else drivers_main
        elif drivers_main:
            names["__spec__"] = ModuleSpec(drivers_main, None)
        return Executor(worker, modules)

    _native.run_worker(make_executor)
