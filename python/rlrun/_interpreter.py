"""Chooses the interpreter and the import path of the workers that this process starts."""

from __future__ import annotations

import os
import site
import sys

from . import _native

# In a worker, the folder with its copies of the driver's modules. It means nothing on other nodes.
module_cache: str | None = None
# In a worker, the driver's script or module, as `_main` gave it there.
drivers_main: str | None = None


def is_installed(folder: str) -> bool:
    """Return whether `folder` holds installed packages, and not the user's own modules."""
    return not {"site-packages", "dist-packages"}.isdisjoint(folder.split(os.sep))


def _main() -> str:
    if drivers_main is not None:
        return drivers_main
    main = sys.modules["__main__"]
    if spec := getattr(main, "__spec__", None):
        return str(spec.name)
    script = getattr(main, "__file__", "")
    return os.path.abspath(script) if os.path.isfile(script) else ""


def worker_command(python: str | os.PathLike[str] | None = None) -> list[str]:
    """Return the command of a worker with this process's interpreter, or with `python`."""
    library = os.path.dirname(os.__file__)
    interpreters_own = {library, *site.getsitepackages(), site.getusersitepackages()}
    before: list[str] = []
    after: list[str] = []
    folders = before
    for folder in map(os.path.abspath, sys.path):
        if folder in interpreters_own or folder.endswith("lib-dynload"):
            folders = after
        elif not (
            (python and is_installed(folder))
            or (module_cache and folder.startswith(module_cache))
            or (folder.endswith(".zip") and not os.path.exists(folder))
        ):
            folders.append(folder)
    if python:
        named = os.path.expanduser(python)
        interpreter, version = os.path.abspath(named) if os.sep in named else named, ""
    else:
        interpreter, version = sys.executable, "{}.{}".format(*sys.version_info)
    package = os.path.dirname(os.path.dirname(__file__))
    package = "" if is_installed(package) else package
    return _native.python_command(interpreter, package, version, _main(), before, after)
