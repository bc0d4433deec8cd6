"""Finds the user's own Python files that a run depends on, without running any of them."""

import ast
import os
from collections.abc import Iterator


def _files_of(module: str, folders: list[str]) -> Iterator[str]:
    """Yield the files in these folders that an import of `module` runs, with its packages'."""
    for stem in folders:
        for part in filter(None, module.split(".")):
            stem = os.path.join(stem, part)
            yield from filter(os.path.isfile, (f"{stem}.py", os.path.join(stem, "__init__.py")))


def _imported_by(file: str, folders: list[str]) -> Iterator[str]:
    with open(file, "rb") as source:
        try:
            tree = ast.parse(source.read())
        except (SyntaxError, ValueError):
            return  # Loading the file gives the better message.
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _files_of(alias.name, folders)
        elif isinstance(node, ast.ImportFrom):
            package = os.path.normpath(os.path.join(file, *[os.pardir] * node.level))
            for alias in node.names:
                module = f"{node.module or ''}.{alias.name}"
                yield from _files_of(module, [package] if node.level else folders)


def own_files(places: list[str]) -> list[str]:
    """Return these files or modules, and all they import from their folder or the working one."""
    found: dict[str, str] = {}
    for place in places:
        is_file = place.endswith(".py")
        folders = [os.path.dirname(place), ""] if is_file else [""]
        pending = [*filter(os.path.isfile, [place])] if is_file else [*_files_of(place, folders)]
        while pending:
            file = pending.pop()
            if (real := os.path.realpath(file)) not in found:
                found[real] = file
                pending += _imported_by(file, folders)
    return sorted(found.values())
