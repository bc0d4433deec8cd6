"""The reference model and the reward model, each as one whole copy in transformers."""

from typing import Any

import torch

from rlrun._hosted.models import whole_classifier, whole_model
from rlrun._hosted.network import Network, Sequences
from rlrun._hosted.owner import exit_with


class Reference:
    def __init__(self, owner: int, folder: str, precision: str, chunk_size: int) -> None:
        exit_with(owner)
        self._network = Network(whole_model(folder, precision), chunk_size)

    def ping(self) -> None:
        """Return once the model is loaded."""

    @torch.no_grad()
    def logprobs(self, tokens: list[int], targets: list[int], temperature: float) -> Any:
        return self._network(Sequences(tokens, [len(tokens)], targets), temperature)[:, 0].tolist()


class RewardModel:
    def __init__(self, owner: int, folder: str, precision: str) -> None:
        exit_with(owner)
        self._model = whole_classifier(folder, precision)

    def ping(self) -> None:
        """Return once the model is loaded."""

    @torch.no_grad()
    def score(self, tokens: list[int]) -> float:
        return float(self._model(torch.tensor([tokens], device=self._model.device)).logits)
