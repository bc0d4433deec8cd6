"""The tasks and rewards of reasoning-gym. A task is made anew from its seed when it is scored."""

import functools
import json
from typing import Any

from .._formats import Refusal
from .._formats.prompts import write_records
from .sources import Prompt, Source

# The package seeds a task with the dataset's seed plus the task's index, so seeds lie far apart.
SEED_SPACING = 10**8


@functools.cache
def _dataset(name: str, options: str, seed: int, size: int) -> Any:
    import reasoning_gym

    try:
        return reasoning_gym.create_dataset(
            name, **json.loads(options) | {"seed": seed, "size": size}
        )
    except (AssertionError, TypeError, ValueError) as error:
        raise Refusal(f"reasoning-gym refuses the task '{name}': {error}") from error


def read(name: str, options: str, size: int, seed: int, split: str, into: str) -> None:
    own = (2 * (seed % 20) + (split == "test")) * SEED_SPACING + seed // 20 % SEED_SPACING
    seed = json.loads(options).get("seed", own)
    dataset = _dataset(name, options, seed, size)

    def record_of(index: int) -> Any:
        entry = dataset[index]
        place = json.dumps({"seed": seed, "size": size, "index": index})
        return entry["question"], str(entry["answer"] or ""), [], [], "", place

    write_records(((f"{name}, task {index}", index) for index in range(size)), record_of, into)


def score(source: Source, prompt: Prompt, episodes: list[dict[str, Any]]) -> list[float]:
    from reasoning_gym.utils import extract_answer

    dataset = _dataset(source.dataset, source.options, prompt.row["seed"], prompt.row["size"])
    entry = dataset[prompt.row["index"]]
    if entry["question"] != prompt.text:
        raise Refusal(f"reasoning-gym's '{source.dataset}' makes another task from the same seed")

    def reward_of(episode: dict[str, Any]) -> float:
        said = episode["completion"].rpartition("</think>")[2]
        # The package's search is quadratic in the unclosed tags after the last closed one.
        tagged = extract_answer("".join(said.rpartition("</answer>")[:2]))
        return float(dataset.score_answer(said.strip() if tagged is None else tagged, entry))

    return [reward_of(each) for each in episodes]
