"""A real MLflow server, and the offline files of the real wandb."""

import contextlib
import json
import os
import signal
import socket
import subprocess

import pytest
from conftest import eventually
from project import ENVIRONMENTS, PATIENCE, Project, environment

# The test has a network namespace of its own.
URL = "http://127.0.0.1:5055"
READ_BOTH = f"""
    import glob, json, mlflow
    from wandb.proto.wandb_internal_pb2 import Record

    def records_in(path):
        # LevelDB's log format, after a header of 7 bytes.
        data, at, record = open(path, "rb").read(), 7, b""
        while at + 7 <= len(data):
            size, kind = int.from_bytes(data[at + 4 : at + 6], "little"), data[at + 6]
            record, at = record + data[at + 7 : at + 7 + size], at + 7 + size
            at += -at % 32768 if -at % 32768 < 7 else 0
            if kind in (1, 4):
                yield Record.FromString(record)
                record = b""

    client = mlflow.MlflowClient("{URL}")
    (run,) = client.search_runs([client.get_experiment_by_name("rlrun").experiment_id])
    found = {{"mlflow": {{}}, "wandb": {{}}, "ids": [], "seed": run.data.params["seed"]}}
    for name in run.data.metrics:
        history = client.get_metric_history(run.info.run_id, name)
        for each in sorted(history, key=lambda each: each.timestamp):
            found["mlflow"].setdefault(each.step, {{}})[name.replace("_at_", "@")] = each.value
    mlflow.set_tracking_uri("{URL}")
    found["table"] = mlflow.artifacts.load_dict(run.info.artifact_uri + "/samples/step_10.json")
    for path in sorted(glob.glob("outputs/wandb/offline-run-*/*.wandb")):
        for record in records_in(path):
            found["ids"] += [record.run.run_id] * record.HasField("run")
            items = record.history.item
            row = {{each.key or each.nested_key[0]: json.loads(each.value_json) for each in items}}
            if "timestamp" in row:
                found["wandb"][row["step"]] = {{k: v for k, v in row.items() if k[0] != "_"}}
    print(json.dumps(found))
"""


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path)
    project.env |= {"HOME": str(tmp_path), "MLFLOW_DISABLE_TELEMETRY": "true"}
    project.configure(
        environment(reward="task.py:exact", held_out=4), f'[mlflow]\n    url = "{URL}"'
    )
    return project


def is_listening():
    with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", 5055)):
        return True


@contextlib.contextmanager
def mlflow_server(project):
    words = [ENVIRONMENTS / "bin/mlflow", "server", "--port=5055", "--workers=1"]
    env = project.env | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    server = subprocess.Popen(words, cwd=project.folder, env=env, start_new_session=True)
    try:
        eventually(is_listening, PATIENCE)
        yield
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def has_sent(project):
    record = project.outputs / "trackers.json"
    return record.exists() and "sent" in json.loads(record.read_text()).get("mlflow", {})


def test_both_hold_the_values_of_metrics_jsonl_after_an_outage_a_kill_and_a_resumption(project):
    both = ["wandb.offline=true"]
    output = project.train("max_steps=15", *both)
    assert "mlflow cannot be reached" in output and "the same command sends the rest" in output
    with mlflow_server(project):
        with project.start("max_steps=100000", *both) as training:
            eventually(lambda: has_sent(project) and len(project.lines()) > 25, PATIENCE)
            training.kill()
        last = len(project.lines()) + 20
        eventually(
            lambda: (
                subprocess.run(["flock", "-n", project.outputs / ".lock", "true"]).returncode == 0
            )
        )
        project.train(f"max_steps={last}", *both)
        found = project.python(READ_BOTH)
    lines = {str(line["step"]): line for line in project.lines()}
    assert len(lines) == last + 1 and len(found["ids"]) >= 2 and len(set(found["ids"])) == 1
    for step, line in lines.items():
        assert found["wandb"][step] == line
        figures = {k: v for k, v in line.items() if k not in ("step", "timestamp")}
        assert {name: found["mlflow"][step][name] for name in figures} == figures
    assert found["seed"] == "0" and len(found["table"]["data"]) == 16
    assert list(project.outputs.glob("wandb/*/files/media/table/samples_*.table.json"))


def test_a_missing_client_does_not_end_the_run(project):
    project.env["RLRUN_PYTHON"] = os.environ["RLRUN_PYTHON"]
    assert "nothing goes to mlflow" in project.train()
