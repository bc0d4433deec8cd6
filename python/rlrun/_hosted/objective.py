"""The training loss. docs/algorithms.md has the formulas.

rl/torch/trainer/objective.cpp is the built-in back end's version, and a test holds the two equal.
"""

import math
from collections import defaultdict
from typing import Any

import torch

from rlrun._hosted.models import own_device
from rlrun._hosted.network import Sequences
from rlrun._hosted.process_group import total
from rlrun._hosted.sharding import ShardedModel
from rlrun._hosted.surrogate import PolicyTokens, bounded, surrogate


def _tensor(values: list[float]) -> torch.Tensor:
    return torch.tensor(values, dtype=torch.float32, device=own_device())


def _gae(values: list[float], reward: float, critic: Any) -> list[float]:
    """Return the advantages of an episode whose reward comes with its last token."""
    advantages, advantage, following = [], 0.0, reward
    for value in reversed(values):
        advantage = following - value + critic.gamma * getattr(critic, "lambda") * advantage
        advantages.append(advantage)
        following = critic.gamma * value
    return advantages[::-1]


class MicroBatch:
    """The episodes of one forward pass. Each tensor has an entry for each generated token."""

    def __init__(self, given: Any) -> None:
        self.sequences = Sequences(given.tokens, given.lengths, given.targets)
        self.counts: list[int] = given.counts
        self.rewards: list[float] = given.rewards
        columns = given.columns
        self.weights, self.advantages = _tensor(columns.weights), _tensor(columns.advantages)
        self.sampled, self.reference = _tensor(columns.sampled), _tensor(columns.reference)
        self.old: torch.Tensor | None = None
        """The policy's output before this batch's first update, if there are several."""
        self.old_values = self.returns = _tensor([])


class Objective:
    """One rank's share of a batch. All ranks construct it together, before any update."""

    def __init__(
        self, share: Any, settings: Any, policy: ShardedModel, critic: ShardedModel | None
    ) -> None:
        self.micro_batches = [MicroBatch(each) for each in share.micro_batches]
        self.sums: dict[str, Any] = defaultdict(float)
        """This rank's sums of the loss and of the other metrics, over all passes so far."""
        self._tokens = share.tokens
        self._settings = settings
        if settings.trainer.epochs * settings.trainer.mini_batches > 1:
            for micro in self.micro_batches:
                micro.old = policy.infer(micro.sequences, settings.temperature, settings.truncation)
        if critic is not None:
            self._estimate_with(critic)

    def _estimate_with(self, critic: ShardedModel) -> None:
        """Compute GAE's advantages and returns, and whiten the advantages across all ranks."""
        joined = []
        for micro in self.micro_batches:
            micro.old_values = critic.infer(micro.sequences)
            own = []
            episodes = micro.old_values.split(micro.counts) if micro.counts else ()
            for values, reward in zip(episodes, micro.rewards, strict=True):
                own += _gae(values.tolist(), reward, self._settings.trainer.critic)
            micro.advantages = _tensor(own)
            micro.returns = micro.advantages + micro.old_values
            joined += own
        sums, squares = total([sum(joined), sum(each * each for each in joined)])
        mean = sums / self._tokens
        variance = max(0.0, squares - self._tokens * mean * mean) / max(self._tokens - 1, 1)
        for micro in self.micro_batches:
            micro.advantages = (micro.advantages - mean) / math.sqrt(variance + 1e-8)

    def _weighted(self, micro: MicroBatch, terms: torch.Tensor) -> torch.Tensor:
        loss = (terms * micro.weights).sum()
        self.sums["loss"] += loss.detach().double()
        return loss

    def policy_loss(self, micro: MicroBatch, policy: Any) -> torch.Tensor:
        """Return the part of the loss that depends on `policy`, a function like `Network`."""
        settings, trainer = self._settings, self._settings.trainer
        truncation = settings.truncation if micro.old is None else None
        fresh = policy(micro.sequences, settings.temperature, truncation, trainer.entropy > 0)
        logprobs = fresh[:, 0]
        if settings.loss == "supervised":
            return self._weighted(micro, -logprobs)
        old, mass, _ = (fresh.detach() if micro.old is None else micro.old).unbind(1)
        tokens = PolicyTokens(logprobs, old, mass, micro.sampled, micro.advantages, micro.counts)
        terms, is_clipped = surrogate(tokens, settings)
        self.sums["gaps"] += tokens.sampler_gap().abs().sum()
        self.sums["tokens"] += len(old)
        self.sums["clipped"] += is_clipped.sum() / self._tokens
        if trainer.entropy > 0:
            terms = terms - trainer.entropy * fresh[:, 2]
        if trainer.kl > 0:
            drift = bounded(micro.reference - logprobs)
            kl = drift.exp() - drift - 1
            self.sums["kl"] += kl.detach().sum() / self._tokens
            terms = terms + trainer.kl * kl
        return self._weighted(micro, terms)

    def critic_loss(self, micro: MicroBatch, critic: Any) -> torch.Tensor:
        """Return the part of the loss that depends on `critic`."""
        settings = self._settings.trainer.critic
        values = critic(micro.sequences)
        clipped = values.clamp(micro.old_values - settings.clip, micro.old_values + settings.clip)
        errors = torch.maximum((values - micro.returns) ** 2, (clipped - micro.returns) ** 2) / 2
        self.sums["value_loss"] += errors.detach().sum() / self._tokens
        return self._weighted(micro, settings.weight * errors)
