"""Computes per-token log-probabilities or values with any of transformers' causal models.

A model's own output layer may scale or cap its logits. To get that layer without all logits at
once, `Network` runs the model twice: once to capture its decoder's hidden states, and then for each
chunk of them, with a decoder that only returns the chunk.
"""

import inspect
from dataclasses import dataclass
from typing import Any

import torch
from torch.utils.checkpoint import checkpoint

from rlrun._hosted.truncation import cuts, truncated


@dataclass
class Sequences:
    """Token sequences, joined end to end."""

    tokens: list[int]
    lengths: list[int]
    targets: list[int]
    """The indices in `tokens` of the tokens that the policy generated."""


def _log_mass_kept(logprobs: torch.Tensor, truncation: Any) -> torch.Tensor:
    """Return, for each row, the log of the total probability that truncated sampling keeps."""
    return truncated(logprobs.sort(descending=True).values.exp(), truncation).sum(-1).log()


class Network(torch.nn.Module):
    """A policy, or with `is_critic` a value model on the same decoder."""

    def __init__(self, model: Any, chunk_size: int, is_critic: bool = False) -> None:
        super().__init__()
        self.model = model
        self.chunk_size = chunk_size
        self.packs = False
        """Whether a pass has one packed row, instead of a padded row for each sequence."""
        head = model.get_output_embeddings().weight
        self.vocabulary_size, width = head.shape
        self.value_head = None
        if is_critic:
            self.value_head = torch.nn.Linear(width, 1, False, head.device, head.dtype)

    def forward(
        self,
        sequences: Sequences,
        temperature: float = 1,
        truncation: Any = None,
        with_entropy: bool = False,
    ) -> torch.Tensor:
        """Return a critic's value before each target, or a policy's [targets, 3] tensor.

        Its columns are the target's log-probability, the log of the probability that `truncation`
        keeps at its position, and the entropy there or else 0.
        """
        # An FSDP rank without sequences must still take part in each layer's collectives.
        count = len(sequences.targets)
        if count == 0:
            sequences = Sequences([0, 0], [2], [1])
        device = self.model.get_input_embeddings().weight.device
        tokens = torch.tensor(sequences.tokens, device=device)
        targets = torch.tensor(sequences.targets, device=device)
        states, output_type = self._hidden_states(tokens, sequences.lengths)
        states = states[targets - 1]
        if self.value_head is not None:
            return self.value_head(states).float()[:count, 0]

        def logprobs(some: torch.Tensor, chosen: torch.Tensor) -> torch.Tensor:
            rows = (self._logits(some, output_type).float() / temperature).log_softmax(-1)
            own = rows.gather(1, chosen[:, None])[:, 0]
            zeros = torch.zeros_like(own)
            mass = _log_mass_kept(rows.detach(), truncation) if cuts(truncation) else zeros
            # A model may rule tokens out with -inf, whose product with 0 is not a number.
            entropy = -(rows.exp() * rows.clamp_min(-1e4)).sum(-1) if with_entropy else zeros
            return torch.stack([own, mass, entropy], 1)

        if count <= self.chunk_size:
            return logprobs(states, tokens[targets])[:count]
        chunks = (each.split(self.chunk_size) for each in (states, tokens[targets]))
        pairs = zip(*chunks, strict=True)
        return torch.cat([checkpoint(logprobs, *pair, use_reentrant=False) for pair in pairs])

    def _hidden_states(self, tokens: torch.Tensor, lengths: list[int]) -> tuple[torch.Tensor, type]:
        """Return the decoder's last hidden state for each token, and the class of its output."""
        device = tokens.device
        if self.packs:
            positions = torch.cat([torch.arange(length, device=device) for length in lengths])
            inputs = {"input_ids": tokens[None], "position_ids": positions[None]}
        else:
            # The padding is on the right, where no token of a causal model sees it.
            rows = list(tokens.split(lengths))
            inputs = {"input_ids": torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)}
        outputs = []

        def capture(_decoder: Any, _arguments: Any, output: Any) -> Any:
            outputs.append(output)
            return type(output)(last_hidden_state=output.last_hidden_state[:, :1])

        with self.model.get_decoder().register_forward_hook(capture):
            self.model(**inputs, use_cache=False)
        (output,) = outputs
        states = output.last_hidden_state
        if self.packs:
            return states[0], type(output)
        pairs = zip(states, lengths, strict=True)
        return torch.cat([row[:length] for row, length in pairs]), type(output)

    def _logits(self, states: torch.Tensor, output_type: type) -> torch.Tensor:
        decoder = self.model.get_decoder()
        decoder.forward = lambda *_, **__: output_type(last_hidden_state=states[None])
        try:
            ignored = states.new_zeros((1, len(states)), dtype=torch.long)
            return self.model(input_ids=ignored, use_cache=False).logits[0]
        finally:
            del decoder.forward

    @torch.no_grad()
    def keeps_packed_sequences_apart(self) -> bool:
        """Return whether a packed sequence is unaffected by the one before it.

        Most models build their attention mask from the positions. Recurrent layers carry their
        state across, and some older models ignore the positions.
        """
        if "position_ids" not in inspect.signature(self.model.get_decoder().forward).parameters:
            return False
        packed, self.packs = self.packs, True
        results = []
        for first in (1, 5):
            tokens = [each % self.vocabulary_size for each in (*range(first, first + 8), 2, 3, 4)]
            results.append(self(Sequences(tokens, [8, 3], [9, 10])))
        self.packs = packed
        return bool(torch.allclose(*results, rtol=0, atol=1e-5))
