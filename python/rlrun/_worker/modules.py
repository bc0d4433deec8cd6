"""Brings the driver's own modules to a node that does not share its folders.

A top-level module or package is brought when it is first imported, and only if this node's files
differ from the driver's in size or time. Each version goes into a folder of its own in the node's
cache, which is then put on the import path in front of the folder that it stands for.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import shutil
import sys
import threading
from collections.abc import Iterator, Sequence
from importlib.machinery import PathFinder, all_suffixes
from typing import NamedTuple

from .. import _native
from .._errors import Unreachable

_MAX_FILES = 20_000
# A package's other files, such as prompts and settings, come too unless they are larger than this.
_MAX_DATA_BYTES = 16 << 20
_CODE_SUFFIXES = tuple(all_suffixes())


class _File(NamedTuple):
    path: str
    is_folder: bool
    size: int
    seconds: int
    nanoseconds: int


class DriverModules:
    """An import hook that finds nothing itself, but has the files ready for the usual finder."""

    def __init__(self, worker: _native.Worker, roots: Sequence[str], cache: str) -> None:
        self._worker, self._roots, self._cache = worker, roots, cache
        self._listings: dict[str, dict[str, _File]] = {}
        self._lock = threading.RLock()
        self._seen: set[str] = set()
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: object = None, _target: object = None) -> None:
        if path is not None or not _native.is_usable():
            return
        with self._lock:
            if name not in self._seen:
                self._bring_module(name)
                self._seen.add(name)

    def bring_script(self, script: str) -> str:
        """Return the path of this node's copy of one file of the driver's."""
        root, name = os.path.split(script)
        with self._lock, contextlib.suppress(ImportError):
            if file := self._listing(root).get(name):
                return os.path.join(self._bring(root, [file]), name)
        return script

    def _bring_module(self, name: str) -> None:
        """Follow Python's order: a package, then a module, and a namespace only if nothing else."""
        namespaces = []
        for root in self._roots:
            listing = self._listing(root)
            is_folder = name in listing and listing[name].is_folder
            if is_folder and "__init__.py" in self._listing(os.path.join(root, name)):
                return self._add_to_path(root, self._files(root, name, with_data=True))
            if files := [listing[name + end] for end in _CODE_SUFFIXES if name + end in listing]:
                return self._add_to_path(root, files)
            if is_folder:
                namespaces.append(root)
        if namespaces and not getattr(PathFinder.find_spec(name), "loader", None):
            for root in namespaces:
                self._add_to_path(root, self._files(root, name, with_data=False))

    def _add_to_path(self, root: str, files: Sequence[_File]) -> None:
        if (copy := self._bring(root, files)) != root:
            sys.path.insert(sys.path.index(root) if root in sys.path else 0, copy)

    def _listing(self, folder: str) -> dict[str, _File]:
        if folder not in self._listings:
            try:
                entries = self._worker.list_folder(os.fsencode(folder))
            except Unreachable:
                entries = []  # The driver's host has gone, so this node's own files must do.
            files = (_File(os.fsdecode(name), *about) for name, *about in entries)  # type: ignore[arg-type]
            self._listings[folder] = {file.path: file for file in files}
        return self._listings[folder]

    def _walk(self, root: str, folder: str) -> Iterator[_File]:
        for file in self._listing(os.path.join(root, folder)).values():
            if file.path != "__pycache__":
                yield (inside := file._replace(path=os.path.join(folder, file.path)))
                if file.is_folder:
                    yield from self._walk(root, inside.path)

    def _files(self, root: str, package: str, with_data: bool) -> list[_File]:
        files = []
        for count, file in enumerate(self._walk(root, package)):
            if count == _MAX_FILES:
                # It is too large to bring, but need not be brought if this node has it.
                if os.path.isdir(os.path.join(root, package)):
                    return []
                raise ImportError(
                    f"{root}/{package} has over {_MAX_FILES:,} files, too many to bring"
                )
            is_data = with_data and file.size <= _MAX_DATA_BYTES
            if not file.is_folder and (is_data or file.path.endswith(_CODE_SUFFIXES)):
                files.append(file)
        return files

    def _bring(self, root: str, files: Sequence[_File]) -> str:
        """Return a folder that has `files` as the driver's `root` has them."""
        if all(_is_same(os.path.join(root, file.path), file) for file in files):
            return root
        copy = os.path.join(self._cache, hashlib.sha256(repr((root, files)).encode()).hexdigest())
        draft = f"{copy}.{os.urandom(8).hex()}"
        try:
            if not os.path.isdir(copy):
                for file in files:
                    self._download(os.path.join(root, file.path), os.path.join(draft, file.path))
                # Another worker of this node may have been faster.
                with contextlib.suppress(OSError):
                    os.rename(draft, copy)
            os.utime(copy)
        except OSError as error:
            raise ImportError(
                f"cannot copy {root}/{files[0].path} into RLRUN_CACHE: {error}"
            ) from None
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        return copy

    def _download(self, source: str, target: str) -> None:
        os.makedirs(os.path.dirname(target), exist_ok=True)
        with open(target, "wb") as file:
            while part := self._worker.read_file_part(os.fsencode(source), file.tell()):
                file.write(part)


def _is_same(path: str, file: _File) -> bool:
    try:
        here = os.stat(path)
    except OSError:
        return False
    return (here.st_size, int(here.st_mtime)) == (file.size, file.seconds)
