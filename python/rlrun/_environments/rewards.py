"""Scores a group of episodes. rl/rewards/python_rewards.cpp calls `assess`.

A function with one of TRL's parameters is called once for the group, as TRL does. Any other is
called for each episode, with our names and veRL's.
"""

import asyncio
import copy
import functools
import math
import sys
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

from .._formats import Refusal
from . import gym
from .functions import Function, as_number, failure_of, run
from .sources import Prompt, Source

Episode = dict[str, Any]
Figures = dict[str, float]

TRLS_NAMES = {"completions", "completion_ids", "prompts"}
# The functions for which a prompt that is plain text has turned out to need the form of a chat.
_takes_chats: set[str] = set()


@functools.lru_cache(maxsize=1)
def _say_once(text: str) -> None:
    print(text, file=sys.stderr)


def split_result(name: str, result: Any) -> tuple[float | None, Figures]:
    """Return the reward and the other numbers in what a function has returned."""
    figures = {}
    value = result
    if isinstance(result, Mapping):
        key = next((each for each in ("reward", "score") if each in result), None)
        if key is None:
            raise Refusal(f"{name} returned a dict without 'reward'; it has: {list(result)}")
        value = result[key]
        others = {str(each): as_number(result[each]) for each in result if each != key}
        figures = {k: v for k, v in others.items() if v is not None and math.isfinite(v)}
    if value is not None and as_number(value) is None:
        raise Refusal(f"{name} returned {value!r:.200}, which is not a number")
    return as_number(value), figures


def _for_episode(source: Source, prompt: Prompt, episode: Episode) -> dict[str, Any]:
    row = prompt.row
    in_verl = row.get("reward_model")
    truth = in_verl.get("ground_truth") if isinstance(in_verl, dict) else None
    verls: dict[str, Any] = {"data_source": source.name, "extra_info": {}}
    verls |= prompt.answer_as("ground_truth") if truth is None else {"ground_truth": truth}
    own = {
        "completion": episode["completion"],
        "solution_str": episode["completion"],
        "prompt": prompt.text,
        "messages": episode["messages"],
        "truncated": episode["truncated"],
        "row": row,
    }
    return verls | row | own | prompt.answer_as("answer")


def _for_group(prompt: Prompt, episodes: list[Episode], as_chats: bool) -> dict[str, Any]:
    def said(episode: Episode) -> Any:
        roles = [message["role"] for message in episode["messages"]]
        given = sum(message["role"] == "assistant" for message in prompt.messages)
        starts = [index for index, role in enumerate(roles) if role == "assistant"][given:]
        last = [{"role": "assistant", "content": episode["completion"]}]
        chat = episode["messages"][starts[0] :] if starts else last
        return chat if as_chats else episode["completion"]

    columns = prompt.answer_as("answer") | prompt.answer_as("solution") | prompt.row
    columns.pop("prompt", None)
    return {key: [value] * len(episodes) for key, value in columns.items()} | {
        "prompts": [prompt.messages if as_chats else prompt.text] * len(episodes),
        "completions": [said(each) for each in episodes],
        "completion_ids": [each["tokens"] for each in episodes],
        "trainer_state": SimpleNamespace(global_step=prompt.step),
    }


async def _of_group(function: Function, prompt: Prompt, episodes: list[Episode]) -> list[Any]:
    logged: Figures = {}

    async def call(as_chats: bool) -> Any:
        offered = copy.deepcopy(_for_group(prompt, episodes, as_chats))
        hooks = {"log_metric": logged.__setitem__, "log_extra": lambda *_, **__: None}
        return await function.result(offered | hooks)

    as_chats = prompt.is_chat or len(prompt.messages) > 1 or function.target in _takes_chats
    try:
        results = await call(as_chats)
    except (TypeError, IndexError, AttributeError):
        # TRL's form follows the dataset's, but rlrun makes a chat of any prompt, so both are right.
        results = await call(not as_chats)
        if not as_chats:
            _takes_chats.add(function.target)
    if not hasattr(results, "__len__") or len(results) != len(episodes):
        raise Refusal(
            f"{function.target} takes a group, as in TRL, so it must return a list of "
            f"{len(episodes)} rewards; it returned {results!r:.200}"
        )
    return [each if isinstance(each, Mapping) else logged | {"reward": each} for each in results]


async def _results(
    function: Function, source: Source, prompt: Prompt, episodes: list[Episode]
) -> list[Any]:
    async def patiently(attempt: Any) -> Any:
        for retries in range(source.retries + 1):
            try:
                return await attempt()
            except (Exception, SystemExit) as error:
                if isinstance(error, Refusal) or retries == source.retries:
                    raise failure_of(function.target, error) from error
                _say_once(f"{function.target} is called again after {error!r}")
                await asyncio.sleep(0.05 * 4 ** min(retries, 3))

    async def of_episode(episode: Episode) -> Any:
        offered = _for_episode(source, prompt, episode)
        return await patiently(lambda: function.result(copy.deepcopy(offered)))

    if not TRLS_NAMES.isdisjoint(function.names):
        return list(await patiently(lambda: _of_group(function, prompt, episodes)))
    return await _all(map(of_episode, episodes))


async def _all(calls: Any) -> list[Any]:
    """Await all calls, so that none is left running when one has failed."""
    results = await asyncio.gather(*calls, return_exceptions=True)
    for result in results:
        if isinstance(result, BaseException):
            raise result
    return results


def _names_of(functions: list[Function]) -> list[str]:
    names = [each.name for each in functions]
    return [name if names.count(name) == 1 else f"{name}_{at}" for at, name in enumerate(names)]


def assess(source: dict[str, Any], prompt: dict[str, Any], episodes: list[Episode]) -> Any:
    """Return the weighted sums and the figures. A sum that is not a finite number is None."""
    settings, row = Source(**source), Prompt.of(prompt)
    if settings.id == "reasoning-gym":
        return {"rewards": gym.score(settings, row, episodes), "figures": []}
    functions = [Function.load(target) for target in settings.rewards]
    results = run(_all(_results(each, settings, row, episodes) for each in functions))
    terms: list[list[float]] = [[] for _ in episodes]
    figures: list[Figures] = [{} for _ in episodes]
    parts = zip(functions, _names_of(functions), settings.weights, results, strict=True)
    for function, name, weight, own in parts:
        for index, result in enumerate(own):
            reward, others = split_result(function.target, result)
            figures[index] |= {f"reward/{name}/{key}": value for key, value in others.items()}
            # As in TRL, None says that this function does not apply.
            if reward is not None:
                terms[index].append(weight * reward)
            if reward is not None and math.isfinite(reward):
                figures[index][f"reward/{name}"] = reward
    if not all(terms):
        raise Refusal(f"there is no reward, since {' and '.join(settings.rewards)} returned None")
    sums = [sum(each) if math.isfinite(sum(each)) else None for each in terms]
    return {"rewards": sums, "figures": figures}
