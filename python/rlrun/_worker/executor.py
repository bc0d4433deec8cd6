"""Constructs a worker's actor, and saves and restores it. python/native/executor.cpp calls this."""

from __future__ import annotations

import contextlib
import importlib
import os
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from .. import _methods, _native
from .._errors import Error
from .._native import Future
from .._pickling import PICKLED, Data
from . import failures
from .handlers import Handlers
from .runner import Runner

if TYPE_CHECKING:
    from .modules import DriverModules


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    """Turn any exception into an `Error` whose text is the cause of the actor's death."""
    try:
        yield
    except BaseException as error:
        raise Error(failures.describe(error).encode(errors="backslashreplace").decode()) from None
    finally:
        failures.flush()


class Executor:
    def __init__(self, worker: _native.Worker, modules: DriverModules | None) -> None:
        self._worker, self._modules = worker, modules
        self._handlers = Handlers(worker)
        self._runner = Runner(worker, self._handlers)

    def construct(
        self, is_from_cpp: bool, data: Data, refs: Sequence[Future]
    ) -> list[tuple[str, int, str]]:
        """Construct the actor, and return its methods' names, kinds and signatures."""
        with _explained():
            if is_from_cpp:
                kind, args, kwargs = *self._read_from_cpp(data, refs), dict[str, Any]()
            else:
                (kind, *args), kwargs = _methods.unpickle_arguments(data, refs)
            methods = _methods.methods_of(kind)
            _methods.check_class(
                kind.__name__, methods, self._worker.concurrency, self._worker.saves
            )
            if any(map(_methods.is_async, methods.values())):
                # The constructor runs in the loop too, so that it can make tasks and clients.
                actor = self._runner.event_loop().adopt(lambda: kind(*args, **kwargs))
            else:
                actor = kind(*args, **kwargs)
            self._handlers.actor = actor
            return [
                (name, _methods.kind_of(method), self._handlers.signature_text(name))
                for name, method in methods.items()
            ]

    def save(self) -> Future:
        with _explained():
            return _native.put(*PICKLED.encode(self._handlers.actor.save()))

    def restore(self, data: Data, refs: Sequence[Future]) -> None:
        with _explained():
            self._handlers.actor.restore(PICKLED.decode(data, refs))

    def serve(self) -> None:
        try:
            self._runner.serve()
        except SystemExit as request:
            failures.exit_for(request)

    def frames(self) -> bytes:
        from .frames import describe_frames

        return describe_frames(self._runner.loop).encode(errors="replace")

    def _read_from_cpp(self, data: Data, refs: Sequence[Future]) -> tuple[type, list[Any]]:
        """Read a `ConstructFromCpp` of actors/api/python.hpp, and the arguments after it."""
        from .._typed.reader import Reader
        from .._typed.schema import Schema

        reader = Reader(data, refs)
        target, declaration, wanted = reader.text(), reader.raw(), reader.texts()
        schemas, [(interface, _, _, index, _)] = _native.declared(declaration)
        kind = self._load(target)
        if missing := [name for name in wanted if name not in _methods.methods_of(kind)]:
            raise Error(f"{target} lacks '{missing[0]}', which RLRUN_INTERFACE({interface}) lists")
        return kind, reader.read_arguments(Schema(schemas, index))

    def _load(self, target: str) -> type:
        source, _, name = target.rpartition(":")
        module = (
            self._import_file(source) if source.endswith(".py") else importlib.import_module(source)
        )
        kind = getattr(module, name, None)
        if not isinstance(kind, type):
            raise Error(f"{source} has no class '{name}'")
        return kind

    def _import_file(self, path: str) -> Any:
        """Import a file under its own name, if no module that is loaded has that name."""
        from importlib.util import module_from_spec, spec_from_file_location

        name = os.path.basename(path).removesuffix(".py")
        here = self._modules.bring_script(path) if self._modules else path
        spec = spec_from_file_location(name + "_" * (name in sys.modules), here)
        if not (spec and spec.loader and os.path.isfile(here)):
            raise Error(f"there is no file {path}")
        module = sys.modules[spec.name] = module_from_spec(spec)
        spec.loader.exec_module(module)
        return module
