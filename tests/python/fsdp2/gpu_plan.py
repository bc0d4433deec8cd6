"""Compares the plan with the memory of a real GPU, and times a step. tests/gpu/run runs it.

One rank trains its share of a random full-size model. Its peers are torch's fake process group, so
the times have no communication in them.
"""

import random
import time
from unittest import mock

import pytest
import torch
import torch.distributed as dist
from plans import EPISODE, RUNS, plan_in
from tiny import sft_settings, sft_share
from torch.distributed.device_mesh import init_device_mesh
from torch.testing._internal.distributed.fake_pg import FakeStore

import rlrun
from rlrun._hosted import optimizer, trainer

PASSES = 2


def measure(folder, plan):
    """Return the peaks of allocated and of reserved bytes, and the last step's seconds."""
    dist.init_process_group("fake", store=FakeStore(), rank=0, world_size=plan.ranks)
    settings = sft_settings(folder, "bf16", offload_optimizer=plan.offloads)
    learner = trainer.Learner(settings, init_device_mesh("cuda", (plan.ranks,)))
    learner.policy.network.packs = True
    rows = [
        random.Random(n).choices(range(10**5), k=EPISODE) for n in range(plan.tokens // EPISODE)
    ]
    share = sft_share([rows] * PASSES, PASSES * plan.tokens)

    def ones(values):
        return [1.0] * len(values)

    with mock.patch.object(optimizer, "total", ones), mock.patch.object(trainer, "total", ones):
        for _ in range(2):
            # The fake reduction leaves the gradients, and so the updated weights, arbitrary.
            for parameter in learner.policy.parameters.values():
                parameter.detach().to_local().normal_(std=0.02)
            torch.cuda.synchronize()
            start = time.monotonic()
            learner.step([share], 1e-6)
            torch.cuda.synchronize()
    seconds = time.monotonic() - start
    return torch.cuda.max_memory_allocated(), torch.cuda.max_memory_reserved(), seconds


@pytest.mark.parametrize("name", RUNS)
def test_the_plan_is_within_15_percent_of_the_gpu(session, tmp_path, name):
    plan = plan_in(tmp_path, name)
    allocated, reserved, seconds = rlrun.task(measure).options(gpus=1).call(tmp_path, plan).get()
    print(
        f"\n{name}: planned {plan.gpu / 1e9:.1f} GB, allocated {allocated / 1e9:.1f}, reserved "
        f"{reserved / 1e9:.1f}; {PASSES * plan.tokens} tokens in {seconds:.2f} s"
    )
    assert plan.gpu == pytest.approx(allocated, rel=0.15)
