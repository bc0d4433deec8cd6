"""Top-k, min-p and top-p sampling, in vLLM's order."""

from typing import Any

import torch


def cuts(truncation: Any) -> bool:
    return bool(truncation and (truncation.top_p < 1 or truncation.top_k or truncation.min_p))


def truncated(odds: torch.Tensor, truncation: Any) -> torch.Tensor:
    """Return rows of descending probabilities, with 0 for the tokens that are not kept."""
    odds = odds.masked_fill(odds < odds[:, :1] * truncation.min_p, 0)
    if truncation.top_k:
        odds[:, truncation.top_k :] = 0
    if truncation.top_p == 1:
        return odds
    return odds.masked_fill(odds.cumsum(-1) - odds >= truncation.top_p * odds.sum(-1, True), 0)
