"""Tiny random models, and what the trainer's C++ side would send for them."""

import sys
from pathlib import Path
from types import SimpleNamespace as Struct

import torch
import transformers

sys.path.append(str(Path(__file__).parents[2] / "rl/transformers"))
from references import SHAPE, byte_tokenizer  # noqa: E402

TOKENS = {key: value for key, value in SHAPE.items() if key.endswith(("_token_id", "vocab_size"))}
MODELS = {
    "llama": {**SHAPE, "tie_word_embeddings": True},
    "qwen3_moe": {**SHAPE, "num_experts": 5, "num_experts_per_tok": 2, "moe_intermediate_size": 16},
    "mixtral": {**SHAPE, "num_local_experts": 3, "sliding_window": 4},
    "gemma2": {**SHAPE, "head_dim": 16, "final_logit_softcapping": 2.0, "sliding_window": 4},
    "phi3": SHAPE,
    "granite": {**SHAPE, "logits_scaling": 3.0},
    "gpt2": {**TOKENS, "n_embd": 32, "n_layer": 2, "n_head": 2},
    "mamba": {**TOKENS, "hidden_size": 32, "num_hidden_layers": 2},
}


def save_model(folder, kind, auto=transformers.AutoModelForCausalLM, **more):
    torch.manual_seed(0)
    model = auto.from_config(transformers.AutoConfig.for_model(kind, **MODELS[kind], **more))
    # Biases begin at zero and norms at one, which would hide their loss.
    for weight in model.parameters():
        weight.data += 0.05 * torch.randn_like(weight)
    model.to(torch.bfloat16).save_pretrained(folder, max_shard_size="100KB")
    byte_tokenizer().save_pretrained(folder)
    return folder


def load_model(folder, auto=transformers.AutoModelForCausalLM):
    model, report = auto.from_pretrained(folder, dtype=torch.float32, output_loading_info=True)
    assert not any(report.values()), report
    return model


def sft_settings(folder, precision="fp32", rank=0, **options):
    fsdp = {
        "attention": "auto",
        "checkpoint_every": 1,
        "offload_activations": False,
        "offload_optimizer": False,
        "offload_weights": False,
        "compile": False,
        "replicas": 1,
        "logits_chunk": 2048,
        "lora": Struct(rank=rank, alpha=32, target_modules=[]),
    }
    loss = {"epochs": 1, "mini_batches": 1, "kl": 0, "entropy": 0}
    optimizer = {"beta1": 0.9, "beta2": 0.99, "weight_decay": 0.1, "max_norm": 1e9}
    return Struct(
        folder=str(folder),
        model_name=str(folder),
        precision=precision,
        trainer=Struct(fsdp=Struct(**fsdp | options), **loss, **optimizer),
        loss="supervised",
        temperature=1,
        truncation=None,
        seed=0,
        deadline=600,
        broadcast_timeout=30,
    )


def sft_share(micro_batches, tokens):
    """Each micro-batch is a list of sequences, of which all but the first two tokens are learnt."""

    def flat(rows):
        starts = [sum(map(len, rows[:index])) for index in range(len(rows))]
        pairs = zip(starts, rows, strict=True)
        targets = [start + at for start, row in pairs for at in range(2, len(row))]
        weights = [1 / tokens] * len(targets)
        return Struct(
            tokens=sum(rows, []),
            lengths=[len(row) for row in rows],
            targets=targets,
            counts=[len(row) - 2 for row in rows],
            rewards=[],
            columns=Struct(weights=weights, advantages=[], sampled=[], reference=[]),
        )

    batches = [flat(rows) for rows in micro_batches]
    return Struct(micro_batches=batches, tokens=tokens, needs_reference=False)
