"""Reads what a run writes, while it writes it."""

import itertools
import json
from pathlib import Path
from typing import Any

Line = dict[str, Any]
# A line's timestamp and step. Later lines have larger marks, also after a rollback.
Mark = tuple[float, int]

COLUMNS = ["step", "env", "prompt_id", "prompt", "completion", "answer", "reward", "advantage"]
TABLE_INTERVAL = 10
TABLE_GROUPS = 4
TABLE_EPISODES = 8
MAX_CELL = 20_000


def mark_of(line: Line) -> Mark:
    return line["timestamp"], line["step"]


def figures_of(line: Line) -> dict[str, float]:
    return {k: v for k, v in line.items() if k not in ("step", "timestamp") and v is not None}


class MetricsFile:
    def __init__(self, folder: Path) -> None:
        self._path = folder / "metrics.jsonl"
        self._offset, self._last = 0, b""

    def new_lines(self) -> list[Line]:
        """Return the lines since the last call, or all of them if a rollback has cut the file."""
        if not self._path.exists():
            return []
        lines = []
        with self._path.open("rb") as file:
            file.seek(self._offset - len(self._last))
            if file.read(len(self._last)) != self._last:
                self._offset, self._last = file.seek(0), b""
            for text in itertools.takewhile(lambda each: each.endswith(b"\n"), file):
                self._offset, self._last = self._offset + len(text), text
                try:
                    lines.append({"timestamp": 0} | json.loads(text))
                except (ValueError, TypeError):
                    continue
        return [line for line in lines if "step" in line]


def _rows_of(path: Path) -> list[list[Any]]:
    rows = []
    with path.open(encoding="utf-8", errors="replace") as file:
        for group in map(json.loads, itertools.islice(file, TABLE_GROUPS)):
            for episode in group.get("episodes", [])[:TABLE_EPISODES]:
                said = "\n\n".join(turn["reply"] for turn in episode["turns"] if "reply" in turn)
                cells = group | episode | {"completion": said}
                row = [cells.get(name) for name in COLUMNS]
                rows.append([each[:MAX_CELL] if isinstance(each, str) else each for each in row])
    return rows


def tables_of(folder: Path, step: int) -> dict[str, list[list[Any]]]:
    """Return some of the step's episodes: of each evaluation, and of every tenth batch."""
    kinds = {"eval_samples": "eval"}
    if step == 1 or step % TABLE_INTERVAL == 0:
        kinds["samples"] = "step"
    tables = {}
    for name, kind in kinds.items():
        for suffix in (".thin.jsonl", ".jsonl"):
            try:
                tables[name] = _rows_of(folder / "batches" / f"{kind}_{step}{suffix}")
            except (OSError, ValueError):
                continue
    return tables
