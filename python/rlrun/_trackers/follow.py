"""Follows metrics.jsonl with a thread for each tracker, and retries for as long as the run lasts.

trackers.json has each tracker's id for the run, and the mark of the last line that it has taken.
"""

import atexit
import json
import sys
import threading
import time
from pathlib import Path
from typing import Any

from .clients import Mlflow, Wandb
from .run_files import Line, Mark, MetricsFile, mark_of, tables_of

CLIENTS: dict[str, type[Wandb] | type[Mlflow]] = {"wandb": Wandb, "mlflow": Mlflow}
POLL_SECONDS = 1
LONGEST_PAUSE = 60
LINES_AT_ONCE = 50

_followers: list["Follower"] = []
_ending = threading.Event()


def _say(text: str) -> None:
    print(f"rlrun: {text}", file=sys.stderr)


class Record:
    """The file trackers.json."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "trackers.json"
        self._lock = threading.Lock()
        self._all: dict[str, Any] = {"format": 1}
        if self._path.exists():
            self._all = json.loads(self._path.read_text(encoding="utf-8-sig"))

    def of(self, name: str, place: list[str]) -> dict[str, Any]:
        """Return a tracker's entry, which is a new one if the run now goes to another place."""
        known = dict(self._all.get(name, {}))
        return known if known.get("place") == place else {"place": place}

    def save(self, name: str, entry: dict[str, Any]) -> None:
        with self._lock:
            if self._all.get(name) != entry:
                self._all[name] = dict(entry)
                draft = self._path.with_name(".trackers.json")
                draft.write_text(json.dumps(self._all) + "\n")
                draft.replace(self._path)


class Follower(threading.Thread):
    def __init__(
        self, name: str, folder: Path, options: Any, settings: dict[str, str], record: Record
    ) -> None:
        super().__init__(name=name, daemon=True)
        self.is_failing = False
        self._folder, self._options, self._settings = folder, options, settings
        self._record = record
        place = [options.get(key, "") for key in ("entity", "project", "experiment")]
        self._known = record.of(name, [*place, settings.get("mlflow.url", "") * (name == "mlflow")])
        self._client: Wandb | Mlflow | None = None
        self._file = MetricsFile(folder)
        self._waiting: list[Line] = []
        self._sent: Mark = tuple(self._known.get("sent", (0, -1)))
        self._said: set[str] = set()

    def run(self) -> None:
        pause = POLL_SECONDS
        while True:
            is_last = _ending.is_set()
            try:
                self._send(is_last)
                self.is_failing, pause = False, POLL_SECONDS
            except ImportError as error:
                return _say(f"nothing goes to {self.name}, since {sys.executable} has {error}")
            except Exception as error:
                self.is_failing, pause = True, min(2 * pause, LONGEST_PAUSE)
                self._say_once("cannot be reached; the run goes on, and tries again", error)
            if is_last:
                return
            _ending.wait(pause)

    def _say_once(self, problem: str, error: Exception) -> None:
        if problem not in self._said:
            self._said.add(problem)
            cause = str(error).replace(self._options.get("url") or "\0", "its url")
            _say(f"{self.name} {problem}: {cause:.300}")

    def _send(self, is_last: bool) -> None:
        if self._client is None:
            try:
                kind = CLIENTS[self.name]
                self._client = kind(self._folder, self._options, self._settings, self._known)
            finally:
                self._record.save(self.name, self._known)
            self._sent = max(self._sent, self._client.has_up_to)
        newest = mark_of(self._waiting[-1]) if self._waiting else self._sent
        self._waiting += [line for line in self._file.new_lines() if mark_of(line) > newest]
        while lines := self._waiting[:LINES_AT_ONCE]:
            self._client.add(lines)
            del self._waiting[:LINES_AT_ONCE]
            self._sent = mark_of(lines[-1])
            if not self._client.is_buffered:
                self._record.save(self.name, self._known | {"sent": self._sent})
            self._send_tables(self._client, lines)
        if is_last:
            self._client.close()
            self._record.save(self.name, self._known | {"sent": self._sent})

    def _send_tables(self, client: Wandb | Mlflow, lines: list[Line]) -> None:
        """A table that fails is given up, since the store of tables may never be in reach."""
        for line in lines:
            for name, rows in tables_of(self._folder, line["step"]).items():
                try:
                    client.add_table(name, line["step"], rows)
                except Exception as error:
                    self._say_once("has not taken a table of samples", error)


def start(folder: str, trackers: dict[str, str], settings: dict[str, str]) -> None:
    record = Record(Path(folder))
    for name, options in trackers.items():
        _followers.append(Follower(name, Path(folder), json.loads(options), settings, record))
        _followers[-1].start()
    # If the driver is killed, this process outlives it for that long.
    atexit.register(finish, 5)


def ping() -> None:
    """Do nothing, after the `start` that precedes a process's first call."""


def finish(seconds: float) -> None:
    _ending.set()
    start = time.monotonic()
    while _followers:
        follower = _followers.pop()
        # One that is down gets a last try, but only a short one.
        follower.join(max(0, start + (1 if follower.is_failing else seconds) - time.monotonic()))
        if follower.is_alive() or follower.is_failing:
            _say(f"{follower.name} lacks some of this run; the same command sends the rest")
