"""The configs of three full-size models, and what `rlrun submit` plans for them."""

import json
import re
import subprocess
from typing import NamedTuple

import transformers
from tiny import byte_tokenizer

KEYS = [
    "num_hidden_layers",
    "hidden_size",
    "num_attention_heads",
    "num_key_value_heads",
    "vocab_size",
]
EXPERTS = {"num_experts": 128, "num_experts_per_tok": 8, "moe_intermediate_size": 768}
RUNS = {
    "4B": (
        8,
        "qwen3",
        (36, 2560, 32, 8, 151936),
        {"intermediate_size": 9728, "tie_word_embeddings": True},
    ),
    "30B": (8, "qwen3_moe", (48, 2048, 32, 4, 151936), EXPERTS),
    "70B": (64, "llama", (80, 8192, 64, 8, 128256), {"intermediate_size": 28672}),
}
EPISODE = 2048


class Plan(NamedTuple):
    """One rank's bytes, without the copy of a checkpoint that is being written."""

    ranks: int
    offloads: bool
    tokens: int
    gpu: float
    host: float


def plan_in(folder, name):
    """Write that model's config to `folder`, and return the plan for its SFT."""
    ranks, kind, sizes, more = RUNS[name]
    offloads = name == "30B"
    keys = dict(zip(KEYS, sizes, strict=True), head_dim=128, max_position_embeddings=EPISODE)
    transformers.AutoConfig.for_model(kind, **keys, **more).save_pretrained(folder)
    byte_tokenizer().save_pretrained(folder)
    (folder / "rows.jsonl").write_text(json.dumps({"prompt": "a", "answer": "b"}))
    (folder / "run.toml").write_text(
        f"model = {{ name = '.', optim_cpu_offload = {json.dumps(offloads)} }}\n"
        f"seq_len = {EPISODE}\nnum_nodes = {ranks // 8}\ndata.name = 'rows.jsonl'"
    )
    output = subprocess.check_output(["rlrun", "submit", "run.toml", "--dry-run"], cwd=folder)
    line = rb"([\d.]+) GB on its GPU and ([\d.]+) GB on its host, with micro-batches of (\d+)"
    gpu, host, tokens = re.search(line, output).groups()
    staged = float(re.search(rb"checkpoints: ([\d.]+) GB", output)[1]) / ranks
    return Plan(ranks, offloads, int(tokens), float(gpu) * 1e9, (float(host) - staged) * 1e9)
