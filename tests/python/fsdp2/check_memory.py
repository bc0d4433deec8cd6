"""The private memory of the driver and of four ranks, with a model of 2 GiB.

`scripts/stress plan` runs it. It needs 16 GiB of memory and 12 GiB of disk.
"""

import json
import os
import re
import subprocess
import threading
from pathlib import Path

import pytest
import torch
import transformers
from conftest import write
from tiny import SHAPE, byte_tokenizer, save_model, sft_settings

import rlrun
from rlrun._hosted.weight_files import BUCKET_BYTES

MIB = 1 << 20
RANKS = 4


def private_bytes(pid):
    found = re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) << 10 if found else 0


def peak_during(pid, action):
    peak, done = private_bytes(pid), threading.Event()

    def watch():
        nonlocal peak
        while not done.wait(0.005):
            peak = max(peak, private_bytes(pid))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        action()
    finally:
        done.set()
        watcher.join()
    return peak


@rlrun.actor(collective=True)
class Probe:
    def growth(self, settings, folder):
        """Return how much each phase adds to a rank that has its weights and moments."""
        from rlrun._hosted.trainer import Rank

        rank = Rank(os.getppid(), settings)
        rank.load("", 0)
        phases = {
            "loading": lambda: rank.load("", 0),
            "publishing": lambda: rank.write_model(folder, False),
            "saving": lambda: (rank.start_saving(folder), rank.finish_saving(True)),
        }
        growth = {}
        for name, phase in phases.items():
            before = private_bytes("self")
            growth[name] = peak_during("self", phase) - before
        return growth


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    sizes = {"hidden_size": 1024, "intermediate_size": 4437, "num_hidden_layers": 32}
    with torch.device("meta"):
        model = transformers.LlamaForCausalLM(transformers.LlamaConfig(**SHAPE | sizes))
    for weight in model.to_empty(device="cpu").parameters():
        weight.data.fill_(0.01)
    model.save_pretrained(folder)
    byte_tokenizer().save_pretrained(folder)
    return folder


def test_a_rank_gains_at_most_its_share_and_a_bucket(large, tmp_path):
    weights = (large / "model.safetensors").stat().st_size
    with rlrun.init():
        results = rlrun.get(Probe.spawn_group(RANKS).growth.call_all(sft_settings(large), tmp_path))
    worst = {name: max(each[name] for each in results) for name in results[0]}
    print(f"\nWith {weights // MIB} MiB, a rank gains", {k: v // MIB for k, v in worst.items()})
    assert max(worst.values()) <= 3 * weights / RANKS + BUCKET_BYTES


def test_the_driver_needs_no_more_than_for_a_tiny_model(large, tmp_path):
    write(tmp_path / "rows.jsonl", json.dumps({"prompt": "a", "answer": "b"}))
    settings = "data = { name = 'rows.jsonl', batch_size = 4 }\ntrainer.model.lora.rank = 1"
    write(tmp_path / "run.toml", f"max_steps = 1\nroles.trainer.replicas = {RANKS}\n{settings}")

    def peak_with(model):
        command = [
            "rlrun",
            "sft",
            "run.toml",
            f"--model.name={model}",
            f"--set=output_dir=_{model.name}",
        ]
        with subprocess.Popen(command, cwd=tmp_path) as driver:
            # The process is not reaped yet, so that its status can be read to the end.
            flags = os.WEXITED | os.WNOWAIT
            peak = peak_during(driver.pid, lambda: os.waitid(os.P_PID, driver.pid, flags))
        assert driver.returncode == 0
        return peak

    tiny, full = peak_with(save_model(tmp_path / "tiny", "llama")), peak_with(large)
    print(f"\nThe driver has {tiny / MIB:.1f} MiB with a tiny model, and {full / MIB:.1f} MiB")
    assert full <= tiny + MIB
