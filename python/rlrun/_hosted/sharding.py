"""Builds a network whose weights FSDP2 shards over the ranks."""

import functools
from collections.abc import Callable
from typing import Any

import torch
import transformers
from torch.distributed.device_mesh import DeviceMesh
from torch.distributed.fsdp import (
    CPUOffloadPolicy,
    MixedPrecisionPolicy,
    OffloadPolicy,
    fully_shard,
)
from torch.utils.checkpoint import checkpoint

from rlrun._hosted import lora
from rlrun._hosted.models import compute_dtype, empty_model, own_device
from rlrun._hosted.network import Network


def layers_of(model: Any) -> list[Any]:
    """Return the repeated blocks of a model, each of which is gathered as one unit."""
    layers: list[Any] = []
    inside: set[Any] = set()
    for module in model.modules():
        if isinstance(module, torch.nn.ModuleList) and module not in inside:
            layers += module
            inside.update(module.modules())
    return layers


def _recomputed(forward: Callable[..., Any], offloads: bool, *arguments: Any, **more: Any) -> Any:
    """Run a layer with activation checkpointing, and keep its input on the host if `offloads`."""
    if not offloads:
        return checkpoint(forward, *arguments, use_reentrant=False, **more)
    with torch.autograd.graph.save_on_cpu(pin_memory=torch.cuda.is_available()):
        return checkpoint(forward, *arguments, use_reentrant=False, **more)


def _initialize_buffers(model: Any) -> None:
    """Compute the buffers that no file holds, such as RoPE's frequencies."""
    for owner in model.modules():
        if isinstance(owner, transformers.PreTrainedModel):
            for module in owner.modules():
                if list(module.buffers(recurse=False)):
                    owner._init_weights(module)


class ShardedModel:
    """One rank's part of the "policy", the "critic" or the "reference". Its weights are unset."""

    def __init__(self, settings: Any, mesh: DeviceMesh, role: str) -> None:
        options, dtype = settings.trainer.fsdp, compute_dtype(settings.precision)
        is_trained = role != "reference"
        self.stored_dtype = torch.float32 if is_trained else dtype
        model = empty_model(settings.folder, self.stored_dtype, options.attention)
        model.requires_grad_(is_trained)
        layers = layers_of(model)
        self.lora_config = None
        if is_trained and options.lora.rank > 0:
            self.lora_config = lora.inject(model, layers, options.lora)
        self.network: Any = Network(model, options.logits_chunk, role == "critic")

        for index, layer in enumerate(layers):
            if is_trained and options.checkpoint_every and index % options.checkpoint_every == 0:
                offloads = options.offload_activations
                layer.forward = functools.partial(_recomputed, layer.forward, offloads)
            if options.compile:
                layer.compile()
        offload = CPUOffloadPolicy(pin_memory=torch.cuda.is_available())
        for module in (*layers, self.network):
            fully_shard(
                module,
                mesh=mesh,
                mp_policy=MixedPrecisionPolicy(dtype, torch.float32, cast_forward_inputs=False),
                offload_policy=offload if options.offload_weights else OffloadPolicy(),
            )
        self._allocate("cpu" if options.offload_weights else own_device())
        # FSDP2 swaps a module's parameters for gathered ones while it computes. These stay sharded.
        self.parameters: dict[str, Any] = dict(self.network.named_parameters())

    def _allocate(self, device: Any) -> None:
        self.network.to_empty(device=device)
        for module in self.network.modules():
            for name, buffer in module.named_buffers(recurse=False):
                setattr(module, name, torch.empty_like(buffer, device=own_device()))
        _initialize_buffers(self.network.model)

    def trained(self) -> dict[str, Any]:
        return {name: each for name, each in self.parameters.items() if each.requires_grad}

    def infer(self, *arguments: Any) -> torch.Tensor:
        """Run the network without gradients. All ranks must do so together."""
        with torch.no_grad():
            result = self.network(*arguments)
        # The outermost unit would stay gathered for a backward pass, and so miss the next update.
        self.network.reshard()
        return result
