"""One rank of the FSDP2 trainer. rl/hosted/fsdp_trainer.cpp makes its batches, and calls it."""

import functools
import math
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist

from rlrun._hosted import lora, nccl, process_group
from rlrun._hosted.broadcast import Broadcaster
from rlrun._hosted.checkpoints import Checkpointer
from rlrun._hosted.models import compute_dtype
from rlrun._hosted.objective import Objective
from rlrun._hosted.optimizer import ShardedAdamW
from rlrun._hosted.owner import exit_with
from rlrun._hosted.process_group import total
from rlrun._hosted.sharding import ShardedModel
from rlrun._hosted.weight_files import WeightFiles


def _collective(method: Callable[..., Any]) -> Callable[..., Any]:
    """Mark a method that all ranks run together.

    A lost peer ends this actor, so that the group restarts. Any other error ends the run.
    """

    @functools.wraps(method)
    def call(*arguments: Any) -> Any:
        try:
            return method(*arguments)
        except Exception as error:
            if process_group.is_lost_peer(error):
                sys.exit(f"another trainer is gone: {error}")
            raise

    return call


class Learner:
    """The sharded models and their optimizer."""

    def __init__(self, settings: Any, mesh: Any) -> None:
        self._settings, self._mesh = settings, mesh
        self.models = {"policy": ShardedModel(settings, mesh, "policy")}
        if settings.loss == "ppo":
            self.models["critic"] = ShardedModel(settings, mesh, "critic")
        self.policy, self.critic = self.models["policy"], self.models.get("critic")
        self._reference: ShardedModel | None = None
        trained = {
            f"{role}.{name}": parameter
            for role, model in self.models.items()
            for name, parameter in model.trained().items()
        }
        self.optimizer = ShardedAdamW(trained, settings.trainer)

    def _reference_logprobs(self, sequences: Any) -> torch.Tensor:
        settings = self._settings
        if self.policy.lora_config is not None:
            with lora.without_adapters(self.policy.network):
                return self.policy.infer(sequences, settings.temperature)[:, 0]
        # A pipeline with its own reference actors never needs this copy.
        if self._reference is None:
            self._reference = ShardedModel(settings, self._mesh, "reference")
            WeightFiles(self._reference, settings.folder).load_base(settings.seed)
            self._reference.network.packs = self.policy.network.packs
        return self._reference.infer(sequences, settings.temperature)[:, 0]

    def _objective(self, share: Any) -> Objective:
        objective = Objective(share, self._settings, self.policy, self.critic)
        if share.needs_reference:
            for micro in objective.micro_batches:
                micro.reference = self._reference_logprobs(micro.sequences)
        return objective

    def backward(self, objective: Objective) -> None:
        """Add the gradient of the whole batch's loss to the sharded parameters."""
        # FSDP2 averages the ranks' gradients, but their losses are parts of one sum.
        ranks = dist.get_world_size()
        for micro in objective.micro_batches:
            (objective.policy_loss(micro, self.policy.network) * ranks).backward()
            if self.critic is not None:
                (objective.critic_loss(micro, self.critic.network) * ranks).backward()

    def step(self, shares: list[Any], lr: float) -> dict[str, float]:
        """Train on this rank's share of each mini-batch."""
        trainer = self._settings.trainer
        # All are made before the first update, whose starting weights they need.
        objectives, norms = [self._objective(share) for share in shares], []
        for objective in objectives * trainer.epochs:
            self.backward(objective)
            norms.append(self.optimizer.descend(lr, objective.sums["loss"]))
        names = ("loss", "kl", "value_loss", "gaps", "tokens", "clipped")
        sums = [sum(each.sums[name] for each in objectives) for name in names]
        loss, kl, value_loss, gaps, tokens, clipped = total(sums)
        metrics = {
            "lr": lr,
            "loss": loss / len(norms),
            "grad_norm": sum(norms) / len(norms),
            "skipped_updates": sum(not math.isfinite(norm) for norm in norms),
        }
        if tokens > 0:
            metrics["sampler_gap"] = gaps / tokens
        if self._settings.loss != "supervised" and not trainer.loss_function:
            metrics["clipped_share"] = clipped / len(norms)
        if trainer.kl > 0:
            metrics["kl"] = kl / len(norms)
        if self.critic is not None:
            metrics["value_loss"] = value_loss / len(norms)
        return metrics

    def loss(self, share: Any) -> float:
        objective = self._objective(share)
        for micro in objective.micro_batches:
            objective.policy_loss(micro, self.policy.infer)
            if self.critic is not None:
                objective.critic_loss(micro, self.critic.infer)
        return total([objective.sums["loss"]])[0]


class Rank:
    """The actor. `load` comes before any other call."""

    def __init__(self, owner: int, settings: Any) -> None:
        exit_with(owner)
        self._settings = settings
        self._broadcaster = Broadcaster(settings.broadcast_timeout)

    def ping(self) -> None:
        """Return once PyTorch and transformers are imported."""

    def _start(self) -> None:
        settings = self._settings
        mesh = process_group.join(settings.trainer.fsdp.replicas, settings.deadline)
        self._learner = Learner(settings, mesh)
        self._files = {
            role: WeightFiles(model, settings.folder)
            for role, model in self._learner.models.items()
        }
        self._checkpointer = Checkpointer(self._learner.optimizer, settings.deadline)

    @_collective
    def load(self, folder: str, updates: int) -> bool:
        """Load the base model and any checkpoint. Return whether sequences can be packed."""
        if not dist.is_initialized():
            self._start()
        learner = self._learner
        # A checkpoint has only what is trained, and so neither frozen weights nor buffers.
        for files in self._files.values():
            files.load_base(self._settings.seed)
        learner.optimizer.reset()
        # This is tried on the base model, so that a resumed run decides alike.
        (doubts,) = total([not learner.policy.network.keeps_packed_sequences_apart()])
        learner.policy.network.reshard()
        for model in learner.models.values():
            model.network.packs = doubts == 0
        if folder:
            self._checkpointer.load(folder, updates)
        return doubts == 0

    @_collective
    def step(self, shares: list[Any], lr: float) -> dict[str, float]:
        return self._learner.step(shares, lr)

    @_collective
    def loss(self, share: Any) -> float:
        return self._learner.loss(share)

    @_collective
    def start_saving(self, folder: str) -> None:
        self._checkpointer.start_saving(Path(folder))

    @_collective
    def finish_saving(self, waits: bool) -> dict[str, Any] | None:
        return self._checkpointer.finish_saving(waits)

    @_collective
    def write_model(self, folder: str, is_final: bool) -> dict[str, Any]:
        dtype = torch.float32 if is_final else compute_dtype(self._settings.precision)
        files = self._files["policy"]
        if is_final and self._learner.policy.lora_config is not None:
            files.write_adapter(Path(folder) / "adapter", self._settings.model_name)
        return {"bf16": dtype == torch.bfloat16, "files": files.write_model(Path(folder), dtype)}

    @_collective
    def write_adapter(self, folder: str) -> None:
        self._files["policy"].write_adapter(Path(folder), self._settings.model_name)

    def nccl_version(self) -> int:
        return nccl.version()

    def new_communicator_id(self) -> bytes:
        return nccl.new_id()

    def describe_buckets(self) -> list[list[dict[str, Any]]]:
        return self._files["policy"].describe_buckets(compute_dtype(self._settings.precision))

    @_collective
    def broadcast(self, servers: list[Any]) -> list[str]:
        buckets = self._files["policy"].gather_buckets(compute_dtype(self._settings.precision))
        return self._broadcaster.send(buckets, servers)
