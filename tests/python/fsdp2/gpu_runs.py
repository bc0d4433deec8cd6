"""Whole runs on real GPUs. tests/gpu/run runs them, and says which need four."""

import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch
import transformers
from conftest import eventually, write
from test_runs import GRPO, PATIENCE, SFT, figures, pid_of, project, succeed  # noqa: F401
from tiny import load_model, save_model

import rlrun

ROOT = Path(__file__).parents[3]
REGEX = """
    max_steps = 100000
    model = { name = "model", precision = "fp32" }
    trainer = { optim.lr = 3e-3, scheduler = { type = "constant", warmup_steps = 0 }, loss.kl = 0 }
    roles.trainer = { replicas = 2, gpus = 1 }
    weight_broadcast = { type = "nccl", timeout = 15 }
    inference = { backend = "vllm", parallel.dp = 2 }
    [orchestrator]
    batch_size = 16
    sampling.max_tokens = 2
    [[orchestrator.env]]
    id = "regex"
    args = { dataset_name = "rows.jsonl", held_out = 3, pattern = "^[a-z]" }
"""
VARIANTS = [
    ["ac.freq=0"],
    ["optim_cpu_offload=true", "ac_offloading=true", "compile=true"],
    ["fsdp_cpu_offload=true"],
    ["lora.rank=16"],
]


def test_the_example_learns_with_each_kind_of_offload_and_with_lora(tmp_path):
    write(tmp_path / "run.toml", (ROOT / "examples/grpo/reverse.toml").read_text())

    def accuracies(keys):
        settings = ["trainer.backend=fsdp2", "roles.trainer.gpus=0.3", "roles.rollout.gpus=0.3"]
        settings += ["roles.rollout.replicas=1", *(f"trainer.model.{key}" for key in keys)]
        succeed(tmp_path, "train", f"output_dir={keys[0]}", *settings)
        found = figures(tmp_path / keys[0], "eval_accuracy")
        print(keys, found, "largest gap", max(figures(tmp_path / keys[0], "sampler_gap")))
        return found

    with ThreadPoolExecutor() as threads:
        for found in list(threads.map(accuracies, VARIANTS)):
            assert found[0] < 0.3 and found[-1] > 0.8


def test_one_gpu_holds_the_trainer_an_engine_and_a_reward_model(project):  # noqa: F811
    classifier = transformers.AutoModelForSequenceClassification
    save_model(project / "judge", "gpt2", classifier, num_labels=1)
    write(project / "run.toml", GRPO)
    shares = [f"roles.{role}.gpus=0.3" for role in ("trainer", "rollout", "reward")]
    succeed(project, "train", "roles.trainer.replicas=1", "model.precision=fp32", *shares)
    outputs = project / "outputs"
    assert max(figures(outputs, "sampler_gap")) < 1e-4
    assert figures(outputs, "kl")[0] < 1e-8 < 1e-5 < figures(outputs, "kl")[-1]
    assert figures(outputs, "dropped_prompts") == [0, 0, 0]
    load_model(outputs / "final")


def test_one_gpu_takes_a_tensor_from_another_actor(session):
    on_gpu = rlrun.task(lambda: torch.arange(6, device="cuda")).options(gpus=0.5).call()
    described = rlrun.task(lambda tensor: (tensor.device.type, tensor.tolist()))
    assert described.options(gpus=0.5).call(on_gpu).get() == ("cuda", list(range(6)))


def test_sft_goes_on_after_a_killed_rank(project):  # noqa: F811
    write(project / "run.toml", SFT)
    outputs = project / "outputs"
    settings = ["--set=max_steps=24", "--set=roles.trainer.gpus=1"]
    with subprocess.Popen(["rlrun", "sft", "run.toml", *settings], cwd=project) as broken:
        rank = eventually(lambda: pid_of("fsdp2/1"))
        eventually((outputs / "checkpoints/step_4/manifest.json").exists, PATIENCE)
        os.kill(rank, signal.SIGKILL)
        assert broken.wait(PATIENCE) == 0
    assert "rollback" in (outputs / "events.jsonl").read_text()
    assert figures(outputs, "loss")[-1] < figures(outputs, "loss")[0] / 2
    load_model(outputs / "final")


@pytest.mark.parametrize("kind", ["qwen3_moe", "llama"])
def test_servers_get_each_broadcast_also_after_a_kill(project, kind):  # noqa: F811
    """The mixture of experts is on FSDP2, and the Llama on the built-in trainer."""
    save_model(project / kind, kind)
    write(project / "run.toml", REGEX)
    outputs = project / "outputs"
    command = json.dumps([sys.executable, str(ROOT / "tests/engines/vllm_stand_in.py")])
    settings = [f"--set=model.name={kind}", f"--set=inference.command={command}"]

    def await_three_broadcasts():
        def since(step):
            assert run.poll() is None
            return figures(outputs, "gpu_deliveries")[step:]

        eventually((outputs / "metrics.jsonl").exists, PATIENCE)
        seen = len(since(0)) + 1
        eventually(lambda: since(seen).count(2) >= 3, PATIENCE)

    with subprocess.Popen(["rlrun", "train", "run.toml", *settings], cwd=project) as run:
        try:
            await_three_broadcasts()
            os.kill(pid_of("inference/1"), signal.SIGKILL)
            await_three_broadcasts()
        finally:
            run.terminate()
        assert run.wait(PATIENCE) == 0
    print(figures(outputs, "gpu_deliveries"), figures(outputs, "time_publish"))
    assert max(figures(outputs, "sampler_gap")) < 1e-4
    assert sum(figures(outputs, "dropped_prompts")) == 0
