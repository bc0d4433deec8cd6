"""The trackers' own clients, behind one interface. Each goes on in the run that `known` names."""

import os
import re
import uuid
from pathlib import Path
from typing import Any

from .run_files import COLUMNS, Line, Mark, figures_of


class Wandb:
    is_buffered = True
    """Whether what `add` has taken is safe only after `close`."""

    def __init__(
        self, folder: Path, options: dict[str, Any], settings: dict[str, str], known: dict[str, Any]
    ) -> None:
        import wandb

        self._wandb = wandb
        given = {key: value for key, value in options.items() if value and key != "offline"}
        defaults = {"project": "rlrun", "name": folder.name}
        chosen = {k: v for k, v in defaults.items() if f"WANDB_{k.upper()}" not in os.environ}
        is_offline = options["offline"] or os.environ.get("WANDB_MODE") == "offline"
        # The helper's console, code and machine say nothing about the run.
        quiet = wandb.Settings(
            console="off", quiet=True, disable_git=True, x_disable_stats=True, x_disable_meta=True
        )
        self._run = wandb.init(
            **chosen | given,
            id=known.setdefault("id", uuid.uuid4().hex[:12]),
            dir=str(folder),
            config=settings,
            mode="offline" if is_offline else None,
            resume=None if is_offline else "allow",
            allow_val_change=True,
            settings=quiet,
        )
        # wandb's own step cannot go back, as a run's does after a rollback.
        self._run.define_metric("*", step_metric="step")
        summary = self._run.summary
        self.has_up_to: Mark = (summary.get("timestamp", 0), summary.get("step", -1))

    def add(self, lines: list[Line]) -> None:
        for line in lines:
            self._run.log(figures_of(line) | {key: line[key] for key in ("step", "timestamp")})

    def add_table(self, name: str, step: int, rows: list[list[Any]]) -> None:
        self._run.log({name: self._wandb.Table(columns=[*COLUMNS], data=rows), "step": step})

    def close(self) -> None:
        self._run.finish()


class Mlflow:
    is_buffered = False
    has_up_to: Mark = (0, -1)

    def __init__(
        self, folder: Path, options: dict[str, Any], settings: dict[str, str], known: dict[str, Any]
    ) -> None:
        # The follower retries by itself, and must know at once that the server is down.
        os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
        os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "15")
        os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
        import mlflow

        self._mlflow = mlflow
        url = options["url"] or os.environ.get("MLFLOW_TRACKING_URI")
        if not url:
            raise ValueError("neither mlflow.url nor MLFLOW_TRACKING_URI is set")
        mlflow.set_tracking_uri(url)
        self._client = mlflow.MlflowClient(url)
        if "id" not in known:
            name = options["experiment"] or os.environ.get("MLFLOW_EXPERIMENT_NAME", "rlrun")
            found = self._client.get_experiment_by_name(name)
            experiment = found.experiment_id if found else self._client.create_experiment(name)
            run = self._client.create_run(experiment, run_name=options["name"] or folder.name)
            known["id"] = run.info.run_id
        self._id = known["id"]
        self._client.update_run(self._id, "RUNNING")
        # MLflow cannot change a parameter, so those of the first start stay.
        stored = self._client.get_run(self._id).data.params
        named = {self._name(key): value[:6000] for key, value in settings.items()}
        fresh = [mlflow.entities.Param(k, v) for k, v in named.items() if k not in stored]
        self._client.log_batch(self._id, params=fresh)

    @staticmethod
    def _name(text: str) -> str:
        """Return a name of the characters that MLflow allows, which is a plain path too."""
        parts = re.sub(r"[^\w./ -]", "_", text.replace("@", "_at_")).split("/")
        return "/".join(part if part.strip(".") else "_" for part in parts)[:250]

    def add(self, lines: list[Line]) -> None:
        metric = self._mlflow.entities.Metric
        metrics = [
            metric(self._name(name), value, round(1000 * line["timestamp"]), line["step"])
            for line in lines
            for name, value in figures_of(line).items()
        ]
        self._client.log_batch(self._id, metrics=metrics)

    def add_table(self, name: str, step: int, rows: list[list[Any]]) -> None:
        table = {column: [row[index] for row in rows] for index, column in enumerate(COLUMNS)}
        self._client.log_table(self._id, table, f"{name}/step_{step}.json")

    def close(self) -> None:
        self._client.set_terminated(self._id)
