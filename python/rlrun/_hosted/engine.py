"""An inference engine that generates with transformers, for runs without a server."""

import random
from typing import Any

import torch
import transformers

from rlrun._hosted import lora
from rlrun._hosted.models import whole_model
from rlrun._hosted.truncation import cuts, truncated

MAX_BATCH = 64


class _Sampler(transformers.LogitsProcessor):
    """Draws each sequence's next token from its own seed, and leaves `generate` no other choice."""

    def __init__(self, requests: list[Any]) -> None:
        self._randoms = [random.Random(request.seed) for request in requests]
        self._temperature, self._truncation = requests[0].temperature, requests[0].truncation
        self.logprobs: list[torch.Tensor] = []
        """For each position, the tokens' log-probabilities over the whole vocabulary."""

    def _draw(self, odds: torch.Tensor) -> torch.Tensor:
        order = None
        if cuts(self._truncation):
            odds, order = odds.sort(descending=True, stable=True)
            odds = truncated(odds, self._truncation)
        # In fp32, a long cumulative sum would round the unlikely tokens away.
        sums = odds.cumsum(-1, dtype=torch.float64)
        aims = sums.new_tensor([[each.random()] for each in self._randoms]) * sums[:, -1:]
        places = torch.searchsorted(sums, aims, right=True).clamp_max(sums.size(1) - 1)
        return places if order is None else order.gather(1, places)

    def __call__(self, _tokens: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        rows = (scores.float() / (self._temperature or 1)).log_softmax(-1)
        chosen = self._draw(rows.exp()) if self._temperature else rows.argmax(-1, keepdim=True)
        self.logprobs.append(rows.gather(1, chosen))
        return torch.full_like(scores, -torch.inf).scatter(1, chosen, 0)


class Engine:
    """The actor. It holds one whole copy of the model."""

    def __init__(self, settings: Any) -> None:
        self._settings = settings
        self._model: Any = None
        self._lineage = self._version = -1

    def _load(self, folder: str) -> None:
        base = self._settings.base_of_adapters
        if not base or self._model is None:
            self._model = None
            self._model = whole_model(base or folder, self._settings.precision)
            # The model's own file may ask for a repetition penalty, or for other sampling.
            self._model.generation_config = transformers.GenerationConfig()
        if base:
            lora.load_adapter(self._model, folder)

    def generate(self, requests: list[Any], weights: Any) -> dict[str, Any]:
        """Complete each request, with these weights or newer ones (guarantee R2)."""
        if self._lineage != weights.lineage or self._version < weights.version:
            self._lineage = -1
            self._load(weights.folder)
            self._lineage, self._version = weights.lineage, weights.version
        # Sequences run on until their batch ends, so only those with equal limits share one.
        alike: dict[int, list[int]] = {}
        for index, request in enumerate(requests):
            alike.setdefault(request.max_tokens, []).append(index)
        answers: dict[int, dict[str, Any]] = {}
        for indices in alike.values():
            for first in range(0, len(indices), MAX_BATCH):
                some = indices[first : first + MAX_BATCH]
                completed = self._complete([requests[index] for index in some])
                answers.update(zip(some, completed, strict=True))
        return {"version": self._version, "answers": [answers[index] for index in sorted(answers)]}

    def _complete(self, requests: list[Any]) -> list[dict[str, Any]]:
        ends = self._settings.end_tokens
        contexts = [request.context for request in requests]
        width = max(map(len, contexts))
        tokens = [[ends[0]] * (width - len(each)) + each for each in contexts]
        mask = [[0] * (width - len(each)) + [1] * len(each) for each in contexts]
        sampler = _Sampler(requests)
        rows = self._model.generate(
            torch.tensor(tokens, device=self._model.device),
            attention_mask=torch.tensor(mask, device=self._model.device),
            max_new_tokens=requests[0].max_tokens,
            do_sample=False,
            use_cache=True,
            eos_token_id=ends,
            pad_token_id=ends[0],
            logits_processor=[sampler],
        )[:, width:]
        # The caller cuts each answer after its first end token.
        logprobs = torch.cat(sampler.logprobs, 1)[:, : rows.size(1)]
        pairs = zip(rows.tolist(), logprobs.tolist(), strict=True)
        return [{"tokens": row, "logprobs": own} for row, own in pairs]
