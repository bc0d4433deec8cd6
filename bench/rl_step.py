"""The pipeline of pipeline.cpp, for the sides that pass refs: Python on rlrun, and Ray."""

import statistics
from collections.abc import Callable
from typing import Any

from measure import MIB, report, timed

ROLLOUTS, REWARDS, TRAINERS, SAMPLES_EACH = 32, 4, 2, 8
SAMPLE_BYTES, WEIGHTS_BYTES = 100 << 10, 100 * MIB
WARM_UP, STEPS = 3, 7


class Role:
    def __init__(self) -> None:
        import numpy as np

        self.ones = np.ones
        self.source: Any = None
        self.loaded: Any = None
        self.read = 0.0

    def filled(self, size: int) -> Any:
        if self.source is None:
            self.source = self.ones(size, "uint8")
        return self.source

    def weights(self) -> Any:
        return self.filled(WEIGHTS_BYTES)

    def load(self, weights: Any) -> None:
        self.loaded = weights

    def generate(self) -> Any:
        return self.filled(SAMPLE_BYTES)

    def score(self, sample: Any) -> float:
        self.read += float(sample[-1])
        return self.read

    def add(self, sample: Any, reward: float) -> None:
        self.read += reward + self.score(sample)


def report_steps(publish: Callable[[], Any], sample: Callable[[], Any]) -> None:
    steps = [(timed(publish)[0], timed(sample)[0]) for _ in range(WARM_UP + STEPS)][WARM_UP:]
    report("pipeline_step_ms", 1e3 * statistics.median(map(sum, steps)))
    report("pipeline_weights_ms", 1e3 * statistics.median(step[0] for step in steps))
    report("pipeline_samples_ms", 1e3 * statistics.median(step[1] for step in steps))


def run(spawn: Callable[[int], Any], verb: str, get: Callable[[list[Any]], Any]) -> None:
    """`spawn` takes a node's index from the end, and `verb` is the attribute that makes a call."""
    rollouts, rewards, trainers = (
        [spawn(index % 4) for index in range(count)] for count in (ROLLOUTS, REWARDS, TRAINERS)
    )

    def call(method: Any, *arguments: Any) -> Any:
        return getattr(method, verb)(*arguments)

    def publish() -> None:
        weights = call(trainers[0].weights)
        get([call(rollout.load, weights) for rollout in rollouts])

    def sample() -> None:
        added = []
        for index in range(ROLLOUTS * SAMPLES_EACH):
            made = call(rollouts[index % ROLLOUTS].generate)
            reward = call(rewards[index // ROLLOUTS % REWARDS].score, made)
            added.append(call(trainers[index % TRAINERS].add, made, reward))
        get(added)

    report_steps(publish, sample)
