"""Measures llama.cpp on the work of `bench_generation decode`.

    llama_peer.py FOLDER_OF_PROGRAMS MODEL PRECISION OUTPUT_FOLDER

MODEL is a Llama in the hub's cache. It takes the faster of llama.cpp's two kinds of attention.
"""

import itertools
import json
import os
import pathlib
import random
import subprocess
import sys
import time
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import huggingface_hub
import numpy

from rlrun._formats import to_gguf

# bench/generation.cpp has the same numbers.
SLOTS = 64
PROMPT_TOKENS = 32
EVEN_LENGTH = 128
UNEVEN_LENGTHS = [16, 64, 24, 384, 32, 128, 40, 80] * 16
PORT = 8080


def convert(model: str, precision: str, folder: pathlib.Path) -> str:
    """Writes the model, whose own weights are bf16, as a GGUF file of that precision."""
    config = json.loads(
        pathlib.Path(huggingface_hub.hf_hub_download(model, "config.json")).read_text()
    )
    tensors = to_gguf.tensors_in(huggingface_hub.hf_hub_download(model, "model.safetensors"))
    if precision == "fp32":
        tensors = {name: (own.astype("<u4") << 16).view("<f4") for name, own in tensors.items()}
    head_size = config["hidden_size"] // config["num_attention_heads"]
    shape = {
        "type": "llama",
        "context": config["max_position_embeddings"],
        "hidden_size": config["hidden_size"],
        "intermediate_size": config["intermediate_size"],
        "layers": config["num_hidden_layers"],
        "heads": config["num_attention_heads"],
        "kv_heads": config["num_key_value_heads"],
        "head_size": head_size,
        "norm_eps": config["rms_norm_eps"],
        "rope_theta": config["rope_theta"],
        "rope_divisors": numpy.ones(head_size // 2),
        "vocabulary_size": config["vocab_size"],
        "end_tokens": [config["eos_token_id"]],
    }
    path = str(folder / "model.gguf")
    to_gguf.write_tensors(tensors, path, shape)
    return path


def even_rate(programs: str, flags: list[str]) -> float:
    sizes = ["-npp", str(PROMPT_TOKENS), "-ntg", str(EVEN_LENGTH), "-npl", str(SLOTS)]
    command = [f"{programs}/llama-batched-bench", *flags, *sizes, "--output-format", "jsonl"]
    said = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return float(json.loads(said[said.index("{") : said.index("}") + 1])["speed_tg"])


def ask(route: str, body: dict[str, Any] | None = None) -> Any:
    data = None if body is None else json.dumps(body).encode()
    with urllib.request.urlopen(f"http://127.0.0.1:{PORT}/{route}", data) as answer:
        return json.load(answer)


def complete(index: int, length: int) -> int:
    prompt = random.Random(index).sample(range(100, 10_000), PROMPT_TOKENS)
    request = {"prompt": prompt, "n_predict": length, "ignore_eos": True, "samplers": []}
    return int(ask("completion", request)["tokens_predicted"])


def uneven_rate(programs: str, flags: list[str]) -> float:
    command = [f"{programs}/llama-server", *flags, "--parallel", str(SLOTS), "--port", str(PORT)]
    command += ["--cache-ram", "0", "--threads-http", str(len(UNEVEN_LENGTHS))]
    with subprocess.Popen(command, stdout=sys.stderr) as server:
        try:
            for _ in range(600):
                try:
                    ask("health")
                    break
                except urllib.error.URLError:
                    time.sleep(0.1)
            start = time.monotonic()
            with ThreadPoolExecutor(2 * SLOTS) as pool:
                tokens = sum(pool.map(complete, itertools.count(), UNEVEN_LENGTHS))
            return tokens / (time.monotonic() - start)
        finally:
            server.kill()


def main(programs: str, model: str, precision: str, folder: str) -> None:
    flags = ["--model", convert(model, precision, pathlib.Path(folder))]
    flags += ["--threads", str(len(os.sched_getaffinity(0)))]
    flags += ["--ctx-size", str(SLOTS * 512), "--flash-attn"]
    rate, attention = max((even_rate(programs, [*flags, kind]), kind) for kind in ("on", "off"))
    print("decode_tokens_in_llama_per_s", rate, flush=True)
    print("uneven_tokens_in_llama_per_s", uneven_rate(programs, [*flags, attention]))


main(*sys.argv[1:])
