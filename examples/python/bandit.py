"""Online RL in small: rollout actors play a bandit, and a learner publishes a better policy.

Run it with `python bandit.py`, or under any launcher: `rlrun --symmetric -- python bandit.py`.
"""

import asyncio
from typing import Any

import numpy

import rlrun

PAYOUTS = numpy.array([0.2, 0.5, 0.8])


def softmax(logits: Any) -> Any:
    return numpy.exp(logits) / numpy.exp(logits).sum()


class Rollout:
    def __init__(self) -> None:
        self.random = numpy.random.default_rng(rlrun.self().rank)

    async def play(self, logits: Any) -> tuple[int, float]:
        arm = int(self.random.choice(len(logits), p=softmax(logits)))
        await asyncio.sleep(0.01)  # A tool would be called here, while other episodes go on.
        return arm, float(self.random.random() < PAYOUTS[arm])


class Learner:
    def __init__(self) -> None:
        self.logits = numpy.zeros(len(PAYOUTS))

    def weights(self) -> Any:
        return self.logits

    def update(self, episodes: list[tuple[int, float]]) -> Any:
        arms, rewards = map(numpy.array, zip(*episodes, strict=True))
        gradients = numpy.eye(len(PAYOUTS))[arms] - softmax(self.logits)
        self.logits += 2 * (rewards - rewards.mean()) @ gradients / len(episodes)
        return self.logits

    # With these two, the learner's state survives its restarts.
    def save(self) -> Any:
        return self.logits

    def restore(self, logits: Any) -> None:
        self.logits = logits


def main() -> None:
    keeper = rlrun.supervise()
    rollouts = rlrun.actor(Rollout).options(supervisor=keeper, retry=True).spawn_group(2)
    learner = rlrun.actor(Learner).options(supervisor=keeper, retry=True, snapshot=True).spawn()
    weights = learner.weights.call()
    for step in range(40):
        # The ref stands for its value, so this loop need not wait for the update.
        episodes = rlrun.get([rollouts.play.call_any(weights) for _ in range(128)])
        weights = learner.update.call(episodes)
        if step == 20:
            learner.restart().get()
    policy = softmax(weights.get())
    print("the policy is", policy.round(2))
    assert policy.argmax() == PAYOUTS.argmax()


if __name__ == "__main__":
    with rlrun.init():
        main()
