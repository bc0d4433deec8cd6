"""Compares `rlrun submit`'s plan with torch's memory tracker. `scripts/stress plan` runs it.

The trainer's own step runs at full size, with fake tensors under the fake process group. The
tracker sees one device, so both sides count the GPU and the host together. Neither counts the copy
of a checkpoint that is being written.
"""

from unittest import mock

import pytest
import torch
import torch.distributed as dist
from plans import EPISODE, RUNS, plan_in
from tiny import sft_settings, sft_share
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.distributed._tools.mem_tracker import MemTracker
from torch.distributed.device_mesh import init_device_mesh
from torch.testing._internal.distributed.fake_pg import FakeStore

from rlrun._hosted import optimizer, sharding, trainer
from rlrun._hosted.models import empty_model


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


def tracked_bytes(folder, ranks, offloads, tokens):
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
            learner.step([share], 1e-6)
    dist.destroy_process_group()
    return tracker.peak


@pytest.mark.parametrize("name", RUNS)
def test_the_plan_is_within_15_percent_of_the_tracker(tmp_path, name):
    plan = plan_in(tmp_path, name)
    planned, peak = plan.gpu + plan.host, tracked_bytes(tmp_path, *plan[:3])
    print(f"\n{name}, {plan.tokens} tokens: planned {planned:.3g} bytes, tracked {peak:.3g}")
    assert planned == pytest.approx(peak, rel=0.15)
