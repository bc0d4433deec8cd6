"""The policy-gradient term of each loss, for each token. docs/algorithms.md has the formulas.

rl/torch/trainer/surrogate.cpp is the built-in back end's version, and a test holds the two equal.
"""

from dataclasses import dataclass
from typing import Any

import torch

from rlrun._environments.functions import loss_terms


@dataclass
class PolicyTokens:
    """A micro-batch's generated tokens. Each tensor has an entry for each of them."""

    logprobs: torch.Tensor
    old: torch.Tensor
    mass: torch.Tensor
    """The log of the probability that the engine's truncation kept, if its figures reflect that."""
    sampled: torch.Tensor
    advantages: torch.Tensor
    lengths: list[int]
    """The number of these tokens in each sequence."""

    def sampler_gap(self) -> torch.Tensor:
        return self.old - self.mass - self.sampled

    def per_sequence(self, values: torch.Tensor, reduce: Any) -> torch.Tensor:
        """Return, for each token, a reduction of `values` over its sequence."""
        if not self.lengths:
            return values
        return torch.cat([reduce(each).expand_as(each) for each in values.split(self.lengths)])


def bounded(log_ratio: torch.Tensor) -> torch.Tensor:
    return log_ratio.clamp(-20, 20)


def _correction(tokens: PolicyTokens, settings: Any) -> torch.Tensor | float:
    """Return the importance-sampling weights for the engine's mismatch with the trainer."""
    if settings.correction == "none":
        return 1.0
    gap, trainer = tokens.sampler_gap(), settings.trainer
    if settings.correction == "sequence":
        gap = tokens.per_sequence(gap, torch.sum)
    weights = bounded(gap).exp()
    clamped = weights.clamp(trainer.correction_floor, trainer.correction_cap)
    return weights * (weights == clamped) if trainer.masks_correction else clamped


def _dppo(tokens: PolicyTokens, trainer: Any) -> tuple[torch.Tensor, torch.Tensor]:
    own = tokens.logprobs - tokens.mass
    log_ratio, change = own - tokens.sampled, own.detach().exp() - tokens.sampled.exp()
    is_masked = (change > trainer.clip_high).where(tokens.advantages > 0, change < -trainer.clip)
    gain = (tokens.advantages * bounded(log_ratio).exp()).masked_fill(is_masked, 0)
    return trainer.sampler_kl * log_ratio.square() - gain, is_masked


def _users_terms(tokens: PolicyTokens, target: str) -> torch.Tensor:
    # A rank without sequences must still run the backward pass.
    if not tokens.lengths:
        return tokens.logprobs
    offered = {
        "logprobs": tokens.logprobs,
        "old_logprobs": tokens.old,
        "sampled_logprobs": tokens.sampled + tokens.mass,
        "advantages": tokens.advantages,
        "lengths": tokens.lengths,
    }
    return loss_terms(target, offered)


def surrogate(tokens: PolicyTokens, settings: Any) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the terms, and whether the trust region has cut or limited each one's gradient."""
    trainer, advantages = settings.trainer, tokens.advantages
    if trainer.loss_function:
        return _users_terms(tokens, trainer.loss_function), advantages.new_zeros(1)
    if settings.loss == "dppo":
        return _dppo(tokens, trainer)
    log_ratio = tokens.logprobs - tokens.old
    if settings.loss == "gspo":
        log_ratio = tokens.per_sequence(log_ratio, torch.mean)
    ratio, weights = bounded(log_ratio).exp(), _correction(tokens, settings)
    low, high = 1 - trainer.clip, 1 + trainer.clip_high
    if settings.loss == "cispo":
        terms = -weights * ratio.detach().clamp_max(high) * advantages * tokens.logprobs
        return terms, (ratio > high) & (advantages != 0)
    gain = torch.minimum(ratio * advantages, ratio.clamp(low, high) * advantages)
    return -weights * gain, (ratio > high).where(advantages > 0, (ratio < low) & (advantages < 0))
