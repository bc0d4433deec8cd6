"""Runs a config's GRPO steps in rlrun and in TRL, and prints the samples a second of each.

    trl_peer.py RLRUN OUTPUT_FOLDER STEPS CONFIG.toml...

The config is one like examples/smollm/sums.toml: a CSV file, and a pattern as the reward. The first
step is not timed, since it pays for fresh memory.
"""

import csv
import json
import os
import random
import re
import subprocess
import sys
import time
from typing import Any

import datasets
import tomllib
import torch
import transformers
import trl


def seconds_of_rlrun(rlrun: str, paths: tuple[str, ...], count: int, folder: str) -> float:
    settings = [
        f"output_dir={folder}/rlrun",
        f"max_steps={count}",
        "orchestrator.env[0].args.held_out=0",
    ]
    flags = [word for each in settings for word in ("--set", each)]
    subprocess.run([rlrun, "train", *paths, *flags], check=True, stdout=subprocess.DEVNULL)
    with open(f"{folder}/rlrun/metrics.jsonl") as lines:
        steps = [json.loads(line) for line in lines][2:]
    phases = {
        name: sum(step[f"time_{name}"] for step in steps) for name in ("publish", "sample", "train")
    }
    for name, total in phases.items():
        print(f"smollm_{name}_s", total / len(steps))
    print("smollm_answer_tokens", sum(step["completion_tokens"] for step in steps) / len(steps))
    return float(sum(phases.values()))


def seconds_of_trl(config: dict[str, Any], count: int, folder: str) -> float:
    sampling = config["orchestrator"]
    task = sampling["env"][0]["args"]
    system = {"role": "system", "content": task["system_prompt"]}
    with open(task["dataset_name"], newline="") as file:
        rows = [
            {
                "prompt": [system, {"role": "user", "content": row["question"]}],
                "answer": row["answer"],
            }
            for row in csv.DictReader(file)
        ]
    random.Random(0).shuffle(rows)
    ends: list[float] = []

    def reward(completions: list[Any], answer: list[str], **_: Any) -> list[float]:
        found = (re.findall(task["pattern"], each[0]["content"])[-1:] for each in completions)
        return [float(said == [wanted]) for said, wanted in zip(found, answer, strict=True)]

    class Clock(transformers.TrainerCallback):
        def on_step_end(self, *_: Any, **__: Any) -> None:
            ends.append(time.monotonic())

    torch.set_num_threads(len(os.sched_getaffinity(0)))
    settings = trl.GRPOConfig(
        output_dir=f"{folder}/trl",
        max_steps=count,
        per_device_train_batch_size=sampling["batch_size"],
        num_generations=sampling["rollouts_per_example"],
        max_completion_length=sampling["sampling"]["max_tokens"],
        learning_rate=config["trainer"]["optim"]["lr"],
        warmup_steps=config["trainer"]["scheduler"]["warmup_steps"],
        beta=config["trainer"]["loss"]["kl"],
        # Its defaults for these two save memory on a GPU, and would slow it here.
        activation_checkpointing=False,
        bf16=False,
        model_init_kwargs={"dtype": "float32"},
        use_cpu=True,
        save_strategy="no",
        logging_strategy="no",
        disable_tqdm=True,
        report_to=[],
    )
    data = datasets.Dataset.from_list(rows)
    trl.GRPOTrainer(config["model"]["name"], reward, settings, data, callbacks=[Clock()]).train()
    return ends[-1] - ends[0]


def main(rlrun: str, folder: str, steps: str, *paths: str) -> None:
    config: dict[str, Any] = {}
    for path in paths:
        with open(path, "rb") as file:
            for key, value in tomllib.load(file).items():
                config[key] = config.get(key, {}) | value if isinstance(value, dict) else value
    count = int(steps)
    samples = (count - 1) * config["orchestrator"]["batch_size"]
    print("smollm_samples_per_s", samples / seconds_of_rlrun(rlrun, paths, count, folder))
    print("smollm_samples_in_trl_per_s", samples / seconds_of_trl(config, count, folder))


main(*sys.argv[1:])
