"""The tasksets of `verifiers`. The package plays and scores an episode through its endpoint."""

import asyncio
import contextlib
import functools
import itertools
import json
import os
import sys
from typing import Any

from .._formats import Refusal
from .._formats.prompts import write_records
from .dialogue import Dialogue
from .functions import import_from_working_folder
from .sources import Prompt

_serving = contextlib.AsyncExitStack()
_started: dict[str, asyncio.Future[Any]] = {}


@functools.cache
def _environment(options: str) -> Any:
    from verifiers.v1.configs.agent import agent_config_fields
    from verifiers.v1.utils.loaders import load_environment, resolve_env_config

    import_from_working_folder()
    given = json.loads(options)
    try:
        config = resolve_env_config(given)
    except (ImportError, ValueError) as error:
        name = given["taskset"]["id"]
        raise Refusal(f"verifiers in {sys.executable} cannot load '{name}': {error}") from error
    own = [name for name, agent in agent_config_fields(config).items() if agent.client is None]
    if len(own) > 1:
        raise Refusal(
            f"rlrun has no multi-agent training, and the policy would play {' and '.join(own)}"
        )
    return load_environment(config)


def read(name: str, options: str, size: int, into: str) -> None:
    """Write the tasks as prompts. `size` limits only an endless taskset."""
    taskset = _environment(options).taskset

    def record_of(task: Any) -> Any:
        data = task.data.model_dump(mode="json")
        # The text tells tasks apart, for held-out prompts and for the reader.
        text = task.data.prompt_text or data["name"] or f"task {data['idx']}"
        return text, str(data.get("answer") or ""), [], [], "", json.dumps({"task": data})

    tasks = enumerate(itertools.islice(taskset, None if taskset.bounded else size))
    write_records(((f"{name}, task {index}", task) for index, task in tasks), record_of, into)


async def play(options: str, prompt: Prompt, dialogue: Dialogue) -> dict[str, Any]:
    from verifiers.v1.clients import ModelContext
    from verifiers.v1.configs.client import EvalClientConfig

    environment = _environment(options)
    if options not in _started:
        _started[options] = asyncio.ensure_future(
            _serving.enter_async_context(environment.serving())
        )
    await asyncio.shield(_started[options])
    kind = type(environment.taskset).task_type()
    data = kind.data_type().model_validate(prompt.row["task"])
    (slot,) = environment.slots(kind(data, environment.config.taskset.task))
    # verifiers takes a key only from the environment.
    variable = f"RLRUN_EPISODE_{id(dialogue)}_API_KEY"
    os.environ[variable] = dialogue.api_key
    try:
        client = EvalClientConfig(base_url=dialogue.base_url, api_key_var=variable)
        episode = await environment.run_slot(slot, ModelContext("policy", client))
    finally:
        del os.environ[variable]
    if not environment.complete(episode):
        errors = [*episode.errors, *(each for trace in episode.traces for each in trace.errors)]
        causes = [f"{each.type}: {each.message}\n{each.traceback or ''}" for each in errors]
        raise Refusal(f"verifiers reports {causes[-1].strip() if causes else 'a failure'}")
    trace = [each for each in episode.traces if each.agent.trainable][-1]
    parts = {name: reward.score for name, reward in trace.rewards.items() if reward is not None}
    return {**trace.metrics, **parts, "reward": trace.reward}
