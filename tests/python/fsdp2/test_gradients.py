"""Two FSDP2 ranks, on GPUs if there are two, beside transformers' own unsharded model."""

import json
import os
import random

import pytest
import torch
from tiny import MODELS, load_model, save_model, sft_settings, sft_share

import rlrun
from rlrun._hosted.optimizer import squared_norm

ON_GPUS = "," in os.environ.get("CUDA_VISIBLE_DEVICES", "")
ROWS = [random.Random(n).choices(range(256), k=n) for n in (9, 4, 12, 7, 5)]
TOKENS = sum(len(row) - 2 for row in ROWS)
# The second rank has nothing for its second pass.
SHARES = [[ROWS[:2], ROWS[2:3]], [ROWS[3:], []]]


@rlrun.actor(collective=True)
class Probe:
    def __init__(self):
        from rlrun._hosted import process_group

        process_group.join(1, 600)

    def step(self, settings, folder):
        """Return the loss and the gradient, and write the model after one update."""
        from torch.distributed.device_mesh import init_device_mesh

        from rlrun._hosted.models import own_device
        from rlrun._hosted.objective import Objective
        from rlrun._hosted.trainer import Learner
        from rlrun._hosted.weight_files import WeightFiles

        shape, names = (2,), None
        if settings.trainer.fsdp.replicas == 2:
            shape, names = (2, 1), ("replicate", "shard")
        mesh = init_device_mesh(own_device().type, shape, mesh_dim_names=names)
        learner = Learner(settings, mesh)
        files = WeightFiles(learner.policy, settings.folder)
        files.load_base(0)
        network = learner.policy.network
        network.packs = network.keeps_packed_sequences_apart()
        share = sft_share(SHARES[rlrun.self().rank], TOKENS)
        loss = learner.loss(share)
        learner.backward(Objective(share, settings, learner.policy, None))
        gradients = {
            name.removeprefix("model."): each.grad.to(own_device()).full_tensor().cpu()
            for name, each in learner.policy.trained().items()
        }
        norm = learner.optimizer.descend(1e-2, torch.zeros(()))
        written = files.write_model(folder, torch.float32)
        return loss, gradients, norm, network.packs, written, learner.loss(share)


@pytest.fixture(scope="module")
def ranks():
    with rlrun.init():
        yield Probe.options(gpus=int(ON_GPUS)).spawn_group(2)


def loss_of(model):
    """Return transformers' own loss, with each row alone."""
    total = 0
    for row in ROWS:
        labels = torch.tensor([[-100, -100, *row[2:]]])
        total += model(torch.tensor([row]), labels=labels).loss * (len(row) - 2) / TOKENS
    return total


def step(ranks, folder, kind, **options):
    """Return the base model, the first rank's results, and the model that the ranks wrote."""
    base, written = save_model(folder / "base", kind), folder / "written"
    written.mkdir()
    results = rlrun.get(ranks.step.call_all(sft_settings(base, **options), written), 300)
    index = {"metadata": {}, "weight_map": results[0][4] | results[1][4]}
    (written / "model.safetensors.index.json").write_text(json.dumps(index))
    (written / "config.json").write_text((base / "config.json").read_text())
    return load_model(base), results[0], load_model(written)


OPTIONS = [
    {"logits_chunk": 3, "checkpoint_every": 0, "attention": "eager"},
    {"offload_activations": True, "offload_optimizer": True, "offload_weights": True},
    {"replicas": 2, "checkpoint_every": 2},
    *[{"attention": "flex_attention"}, {"compile": True}] * ON_GPUS,
]


@pytest.mark.parametrize(
    "kind, options", [*((kind, {}) for kind in MODELS), *(("gemma2", each) for each in OPTIONS)]
)
def test_loss_and_gradients_are_those_of_transformers(ranks, tmp_path, kind, options):
    model, (loss, gradients, norm, packs, _, after), written = step(
        ranks, tmp_path, kind, **options
    )
    expected = loss_of(model)
    expected.backward()
    assert loss == pytest.approx(expected.item(), abs=1e-5)
    for name, parameter in model.named_parameters():
        torch.testing.assert_close(gradients[name], parameter.grad, atol=1e-5, rtol=1e-5, msg=name)
    whole = torch.nn.utils.get_total_norm([each.grad for each in model.parameters()])
    assert norm == pytest.approx(whole.item(), rel=1e-5)
    assert packs == (kind != "mamba")

    torch.optim.AdamW(model.parameters(), 1e-2, (0.9, 0.99), weight_decay=0.1).step()
    assert after == pytest.approx(loss_of(model).item(), abs=1e-3)
    assert after == pytest.approx(loss_of(written).item(), abs=1e-5)


@pytest.mark.parametrize("kind", ["qwen3_moe", "gpt2"])
def test_lora_starts_as_the_base_model_and_is_written_merged(ranks, tmp_path, kind):
    model, (loss, gradients, *_, after), written = step(ranks, tmp_path, kind, rank=3)
    assert loss == pytest.approx(loss_of(model).item(), abs=1e-5)
    assert gradients and all(".lora_" in name for name in gradients)
    assert abs(after - loss) > 0.01
    assert after == pytest.approx(loss_of(written).item(), abs=1e-5)


def test_bf16_computes_on_fp32_weights(ranks, tmp_path):
    model, (loss, gradients, _, packs, *_), _ = step(ranks, tmp_path, "qwen3_moe", precision="bf16")
    assert packs
    assert 0 < abs(loss - loss_of(model).item()) < 0.05
    assert {each.dtype for each in gradients.values()} == {torch.float32}


def test_weights_that_do_not_match_the_config_are_refused_by_name(ranks, tmp_path):
    base = save_model(tmp_path, "phi3")
    config = json.loads((base / "config.json").read_text())
    for change, cause in [
        ({"num_hidden_layers": 3}, "has no model.layers.2."),
        ({"intermediate_size": 90}, "in the shape"),
        ({"tie_word_embeddings": True}, "but the two differ"),
    ]:
        (base / "config.json").write_text(json.dumps(config | change))
        for ref in ranks.step.call_all(sft_settings(base), tmp_path):
            with pytest.raises(ValueError, match=cause):
                ref.get(300)


def test_the_norm_of_a_large_gradient_is_not_too_low():
    large = torch.randn(50_000_000, generator=torch.Generator().manual_seed(0))
    expected = large.double().square().sum().item()
    assert squared_norm([large, torch.empty(0)]).item() == pytest.approx(expected, rel=1e-4)
