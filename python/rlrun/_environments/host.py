"""The actor in which episodes run. rl/environments/python_environments.cpp is its other end."""

import asyncio
import concurrent.futures
import json
import math
import threading
from typing import Any

from . import tasksets
from .dialogue import BlockingDialogue, Dialogue, Move, Reply
from .endpoint import Endpoint
from .functions import Function, failure_of
from .rewards import split_result
from .sources import Prompt, Source


async def _on_own_thread(function: Function, offered: dict[str, Any]) -> Any:
    """Run a plain function on a new thread.

    A pool would deadlock, since a group's turns may be sampled only once all have asked.
    """
    blocking = BlockingDialogue(offered["dialogue"])
    outcome: concurrent.futures.Future[Any] = concurrent.futures.Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(function.call(offered | {"dialogue": blocking}))
        except BaseException as error:
            outcome.set_exception(failure_of(function.target, error))

    threading.Thread(target=run, name="episode", daemon=True).start()
    try:
        return await asyncio.wrap_future(outcome)
    finally:
        blocking.abandon()


async def _result_of(source: Source, prompt: Prompt, dialogue: Dialogue) -> Any:
    if source.id == "verifiers":
        return await tasksets.play(source.options, prompt, dialogue)
    function = Function.load(source.environment)
    own = {"prompt": prompt, "dialogue": dialogue, "row": prompt.row} | prompt.answer_as("answer")
    call = Function.result if function.is_async else _on_own_thread
    return await call(function, prompt.row | own)


class Host:
    def __init__(
        self, sources: str, move_seconds: float, turn_seconds: float, blocked_seconds: float = 30
    ) -> None:
        """An environment has `move_seconds` between two turns, and the policy `turn_seconds`."""
        self._sources = [Source(**each) for each in json.loads(sources)]
        self._move_seconds, self._turn_seconds = move_seconds, turn_seconds
        self._endpoint = Endpoint(blocked_seconds)
        self._episodes: dict[int, tuple[Dialogue, asyncio.Task[None]]] = {}
        self._timers: dict[int, asyncio.TimerHandle] = {}

    async def start(self, id: int, source: int, prompt: str, seed: int) -> Move:
        settings = self._sources[source]
        dialogue = Dialogue(seed, settings.max_turns, self._endpoint.open)
        task = asyncio.create_task(self._play(settings, Prompt.of(json.loads(prompt)), dialogue))
        self._episodes[id] = dialogue, task
        return await self._next_move(id)

    async def resume(self, id: int, reply: Any) -> Move:
        if id not in self._episodes:
            return Move(is_over=True, failure="the environment's process has restarted")
        self._timers.pop(id).cancel()
        own = Reply(reply.text, reply.is_cut, reply.prompt_tokens, reply.tokens)
        self._episodes[id][0].replies.put_nowait(own)
        return await self._next_move(id)

    async def abandon(self, id: int) -> None:
        self._end(id)

    def _end(self, id: int) -> None:
        if timer := self._timers.pop(id, None):
            timer.cancel()
        if episode := self._episodes.pop(id, None):
            self._endpoint.close(episode[0])
            episode[0].moves.put_nowait(Move(is_over=True, failure="the episode was abandoned"))
            episode[1].cancel()

    async def _next_move(self, id: int) -> Move:
        move = Move(is_over=True)
        try:
            move = await asyncio.wait_for(self._episodes[id][0].moves.get(), self._move_seconds)
        except asyncio.TimeoutError:
            move.failure = (
                f"the environment has neither asked for a turn nor ended in {self._move_seconds:g} "
                "s, which is a quarter of roles.rollout.deadline"
            )
        finally:
            if move.is_over:
                self._end(id)
        if not move.is_over:
            # A rollout actor that has died never says so.
            loop = asyncio.get_running_loop()
            self._timers[id] = loop.call_later(self._turn_seconds, self._end, id)
        return move

    async def _play(self, source: Source, prompt: Prompt, dialogue: Dialogue) -> None:
        name = source.environment or source.name
        try:
            reward, figures = split_result(name, await _result_of(source, prompt, dialogue))
            move = dialogue.last_move()
            label = "reward/" + name.rpartition(":")[2]
            move.reward = reward
            move.figures = {f"{label}/{key}": value for key, value in figures.items()}
            if reward is not None and math.isfinite(reward):
                move.figures[label] = reward
        except (Exception, SystemExit) as error:
            # Running out of tokens or turns is the policy's doing, and so is no failure.
            failure = "" if dialogue.is_spent else str(failure_of(name, error))
            move = Move(is_over=True, is_cut=dialogue.is_spent, failure=failure)
        if dialogue.unawaited > 0:
            dialogue.misuse = "calls `dialogue.generate()` without `await`"
        if dialogue.misuse:
            move.failure = f"{name} {dialogue.misuse}"
        dialogue.moves.put_nowait(move)
