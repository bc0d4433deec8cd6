"""AdamW with gradient clipping, on each rank's shards."""

import math
from typing import Any

import torch
from torch.optim.adamw import adamw

from rlrun._hosted.process_group import total

EPSILON = 1e-8


def squared_norm(tensors: list[torch.Tensor]) -> torch.Tensor:
    # On a CPU, torch's fp32 norm of a large tensor is too low, by 2% at 10^8 elements.
    pieces = [
        piece
        for each in tensors
        for piece in (each.reshape(-1).split(1 << 20) if each.is_cpu else [each])
    ]
    return torch.stack([torch.linalg.vector_norm(each) for each in pieces]).double().square().sum()


class ShardedAdamW:
    """The optimizer. With offload, its moments stay on the host and visit the GPU one by one."""

    def __init__(self, parameters: dict[str, Any], settings: Any) -> None:
        self.parameters = parameters
        self.updates = 0
        self._settings = settings
        host = "cpu" if settings.fsdp.offload_optimizer else None
        self.mean, self.square = (
            {name: torch.zeros_like(each, device=host) for name, each in parameters.items()}
            for _ in range(2)
        )

    def reset(self) -> None:
        self.updates = 0
        for name, parameter in self.parameters.items():
            parameter.grad = None
            self.mean[name].zero_()
            self.square[name].zero_()

    @torch.no_grad()
    def descend(self, lr: float, loss: torch.Tensor) -> float:
        """Update the weights, clear the gradients, and return the gradient's norm.

        If that or any rank's `loss` is not finite, no rank updates anything (guarantee R6).
        """
        used = {name: each for name, each in self.parameters.items() if each.grad is not None}
        squares, losses = total([squared_norm([p.grad.to_local() for p in used.values()]), loss])
        # Each replica has the same gradient, and was summed too.
        norm = math.sqrt(squares / self._settings.fsdp.replicas)
        if not math.isfinite(losses):
            norm = math.nan
        if math.isfinite(norm):
            clipping = min(1.0, self._settings.max_norm / (norm + 1e-6))
            for name, parameter in used.items():
                self._update(name, parameter.grad.to_local().mul_(clipping), lr)
            self.updates += 1
        for parameter in used.values():
            parameter.grad = None
        return norm

    def _update(self, name: str, gradient: torch.Tensor, lr: float) -> None:
        weights, settings = self.parameters[name].to_local(), self._settings
        kept = [moments[name].to_local() for moments in (self.mean, self.square)]
        mean, square = (each.to(weights.device) for each in kept)
        adamw(
            [weights],
            [gradient],
            [mean],
            [square],
            [],
            [torch.full((), float(self.updates), device=weights.device)],
            fused=True,
            amsgrad=False,
            beta1=settings.beta1,
            beta2=settings.beta2,
            lr=lr,
            weight_decay=settings.weight_decay,
            eps=EPSILON,
            maximize=False,
        )
        if kept[0].device != weights.device:
            kept[0].copy_(mean)
            kept[1].copy_(square)
