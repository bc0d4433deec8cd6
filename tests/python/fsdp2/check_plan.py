"""Compares `rlrun submit`'s plan with torch's memory tracker. `scripts/stress plan` runs it.

The trainer's own step runs at full size, with fake tensors under the fake process group. The
tracker sees one device, so both sides count the GPU and the host together. Neither counts the copy
of a checkpoint that is being written.
"""

import json
import re
import subprocess
import tempfile
from pathlib import Path
from unittest import mock

import pytest
import torch
import torch.distributed as dist
import transformers
from tiny import byte_tokenizer, sft_settings, sft_share
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.distributed._tools.mem_tracker import MemTracker
from torch.distributed.device_mesh import init_device_mesh
from torch.testing._internal.distributed.fake_pg import FakeStore

from rlrun._hosted import optimizer, sharding, trainer
from rlrun._hosted.models import empty_model

KEYS = [
    "num_hidden_layers",
    "hidden_size",
    "num_attention_heads",
    "num_key_value_heads",
    "vocab_size",
]
EXPERTS = {"num_experts": 128, "num_experts_per_tok": 8, "moe_intermediate_size": 768}
RUNS = {
    "4B": (
        8,
        "qwen3",
        (36, 2560, 32, 8, 151936),
        {"intermediate_size": 9728, "tie_word_embeddings": True},
    ),
    "30B": (8, "qwen3_moe", (48, 2048, 32, 4, 151936), EXPERTS),
    "70B": (64, "llama", (80, 8192, 64, 8, 128256), {"intermediate_size": 28672}),
}
EPISODE = 2048


class PeakTracker(MemTracker):
    """It keeps only the overall peak, since a peak for each module takes minutes."""

    peak = 0

    def _update_peak_stats(self, _state):
        self.peak = max(self.peak, self._curr_mem_snap[torch.device("cpu")]["Total"])


def fake_model(*arguments):
    model = empty_model(*arguments)
    fakes = {}
    for module in model.modules():
        for name, each in module.named_parameters(recurse=False):
            fake = torch.nn.Parameter(torch.empty(each.shape, dtype=each.dtype))
            setattr(module, name, fakes.setdefault(each, fake))
        for name, each in module.named_buffers(recurse=False):
            setattr(module, name, torch.empty(each.shape, dtype=each.dtype))
    return model


def tracked_bytes(folder, ranks, tokens, offloads):
    dist.init_process_group("fake", store=FakeStore(), rank=0, world_size=ranks)
    mesh = init_device_mesh("cpu", (ranks,))
    settings = sft_settings(folder, "bf16", offload_optimizer=offloads)
    # The second pass begins with a gradient, as all but a step's first do.
    share = sft_share([[[0] * EPISODE] * (tokens // EPISODE)] * 2, 2 * tokens)

    def ones(values):
        return [1.0] * len(values)

    with (
        FakeTensorMode(allow_non_fake_inputs=True),
        mock.patch.object(sharding, "empty_model", fake_model),
        mock.patch.object(sharding.ShardedModel, "_allocate"),
        mock.patch.object(optimizer, "total", ones),
        mock.patch.object(trainer, "total", ones),
    ):
        learner = trainer.Learner(settings, mesh)
        learner.policy.network.packs = True
        state = learner.optimizer
        tracker = PeakTracker()
        for tensors in state.parameters, state.mean, state.square:
            tracker.track_external(*(each._local_tensor for each in tensors.values()))
        with tracker:
            tracker._mod_tracker.clear_user_hooks()
            learner.step(share, 1e-6)
    dist.destroy_process_group()
    return tracker.peak


def planned(folder, ranks, offloads):
    """Return the plan's bytes and its micro-batch."""
    (folder / "rows.jsonl").write_text(json.dumps({"prompt": "a", "answer": "b"}))
    (folder / "run.toml").write_text(
        f"model = {{ name = '.', optim_cpu_offload = {json.dumps(offloads)} }}\n"
        f"seq_len = {EPISODE}\nnum_nodes = {ranks // 8}\ndata.name = 'rows.jsonl'"
    )
    output = subprocess.check_output(["rlrun", "submit", "run.toml", "--dry-run"], cwd=folder)
    line = rb"([\d.]+) GB on its GPU and ([\d.]+) GB on its host, with micro-batches of (\d+)"
    gpu, host, tokens = re.search(line, output).groups()
    staged = float(re.search(rb"checkpoints: ([\d.]+) GB", output)[1]) / ranks
    return (float(gpu) + float(host) - staged) * 1e9, int(tokens)


@pytest.mark.parametrize("name", RUNS)
def test_the_plan_is_within_15_percent_of_the_tracker(name):
    ranks, kind, sizes, more = RUNS[name]
    with tempfile.TemporaryDirectory() as path:
        keys = dict(zip(KEYS, sizes, strict=True), head_dim=128, max_position_embeddings=EPISODE)
        transformers.AutoConfig.for_model(kind, **keys, **more).save_pretrained(path)
        byte_tokenizer().save_pretrained(path)
        plan, tokens = planned(Path(path), ranks, name == "30B")
        peak = tracked_bytes(path, ranks, tokens, name == "30B")
    print(f"\n{name}, {tokens} tokens: planned {plan / 1e9:.1f} GB, tracked {peak / 1e9:.1f} GB")
    assert plan == pytest.approx(peak, rel=0.15)
