"""Tries the user's functions before a run waits for GPUs. rl/environments/trial.cpp calls these."""

import json
import reprlib
import sys
from typing import Any

from .._formats import Refusal
from . import advantages, rewards
from .dialogue import Reply
from .functions import Function, failure_of, loss_terms, run
from .host import Host
from .sources import Prompt

TURNS = 3
SECONDS = 300
# Here no other episode can keep the event loop busy.
BLOCKED_SECONDS = 3


async def _play(source: dict[str, Any], prompt: dict[str, Any], said: str) -> Any:
    host = Host(json.dumps([source]), SECONDS, SECONDS, BLOCKED_SECONDS)
    move = await host.start(0, 0, json.dumps(prompt), 0)
    if move.is_over and not move.failure:
        raise Refusal(
            f"{source['environment']} has ended without a turn of the policy; does it call "
            "`dialogue.generate()`, with `await` if it is async?"
        )
    for _ in range(TURNS):
        move = move if move.is_over else await host.resume(0, Reply(said))
    await host.abandon(0)
    return move


def try_source(source: dict[str, Any], prompt: dict[str, Any]) -> None:
    row = Prompt.of(prompt)
    said = row.given_answer or "I do not know."
    try:
        if source["environment"]:
            for _ in range(source["retries"] + 1):
                if not (move := run(_play(source, prompt, said))).failure:
                    break
            else:
                raise Refusal(move.failure)
            must_score = source["id"] == "python" and not source["rewards"]
            if must_score and move.is_over and not move.is_cut and move.reward is None:
                raise Refusal("it has returned no reward, and args.reward names no function")
        messages = [*row.messages, {"role": "assistant", "content": said}]
        episode = {"completion": said, "messages": messages, "truncated": False, "tokens": [0]}
        if source["rewards"]:
            reward = rewards.assess(source, prompt, [episode, episode])["rewards"][0]
            if reward == 0 and row.given_answer and not source["environment"]:
                print(
                    f"rlrun: '{source['name']}' gives a reward of 0 to a completion that is just "
                    f"the row's answer, {reprlib.repr(said)}. Unless it wants a certain format, "
                    "check how it compares them",
                    file=sys.stderr,
                )
    except Refusal as error:
        raise Refusal(f"'{source['name']}' fails when it is tried on one row: {error}") from error


def try_advantages(target: str, size: int) -> None:
    """Try the function, unless it takes `figures`, whose names only the run knows."""
    if "figures" in Function.load(target).names:
        return
    own = [index % 2 for index in range(size)]
    advantages.compute(target, [*map(float, own)], lengths=[1] * size, figures=[{}] * size, step=0)


def try_loss(target: str) -> None:
    import torch

    logprobs = torch.tensor([-1.0, -2.0, -0.5], requires_grad=True)
    others = dict.fromkeys(("old_logprobs", "sampled_logprobs", "advantages"), logprobs.detach())
    try:
        loss_terms(target, {"logprobs": logprobs, "lengths": [2, 1]} | others)
    except Exception as error:
        raise failure_of(target, error) from error
