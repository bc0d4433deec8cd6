"""One episode's conversation with the policy, which the rollout actor answers turn by turn."""

import asyncio
import json
import secrets
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any

from .._formats import Refusal
from .._formats.cells import as_message
from .sources import Message, Prompt


class EpisodeOver(Exception):
    """The policy can take no more turns: the context is full, or max_turns is reached."""


@dataclass
class Reply:
    text: str
    is_cut: bool = False
    prompt_tokens: int = 0
    tokens: int = 1


@dataclass
class Move:
    """What the environment has done since the policy's last turn; see python_environments.cpp."""

    messages: list[dict[str, str]] = field(default_factory=list)
    template_arguments: str = ""
    starts_over: bool = False
    max_reply_tokens: int = 0
    is_over: bool = False
    is_cut: bool = False
    failure: str = ""
    reward: float | None = None
    figures: dict[str, float] = field(default_factory=dict)


def _for_template(message: Message) -> dict[str, str]:
    role, content, fields = as_message(message, is_from_arrow=False)
    return {"role": "system" if role == "developer" else role, "content": content, "fields": fields}


def _essence(message: Message) -> Any:
    """Return what must be equal for a harness's copy of a message to count as the same message."""
    try:
        own = _for_template({"content": None} | message)
        calls = [call["function"] for call in message.get("tool_calls") or []]
        for index, call in enumerate(calls):
            arguments = call.get("arguments") or "{}"
            calls[index] = (
                call["name"],
                json.loads(arguments) if isinstance(arguments, str) else arguments,
            )
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise Refusal(
            "a message must be an object, and each of its tool calls needs a 'function' with a "
            f"'name' and with 'arguments' in JSON: {message!r:.200}"
        ) from error
    return own["role"], own["content"].strip(), calls


class Dialogue:
    """The object that an async environment gets. All its methods run in the host's event loop."""

    def __init__(
        self, seed: int, max_turns: int, open_endpoint: Callable[["Dialogue"], str]
    ) -> None:
        self.seed = seed
        self.api_key = "rlrun-" + secrets.token_hex(16)
        self.moves: asyncio.Queue[Move] = asyncio.Queue()
        self.replies: asyncio.Queue[Reply] = asyncio.Queue()
        self.loop = asyncio.get_running_loop()
        self.is_spent = False
        """Whether the policy has been refused a turn."""
        self.unawaited = 0
        """The number of calls of `generate` that have not begun to run."""
        self.misuse = ""
        """A mistake of the environment's that fails the episode, whatever that returns."""
        self._open_endpoint = open_endpoint
        self._turns_left = max_turns
        self._history: list[Any] = []
        """The essence of each message of the branch that the policy has read or written."""
        self._fresh: list[Message] = []
        self._arguments: dict[str, Any] = {}
        self._turn = asyncio.Lock()

    @property
    def base_url(self) -> str:
        return self._open_endpoint(self)

    def observe(self, what: Prompt | str | Message | list[Message], role: str = "user") -> None:
        """Add the prompt, a text or messages to what the policy reads next."""
        if isinstance(what, Prompt):
            self._arguments = what.template_arguments
            what = what.messages
        elif isinstance(what, str):
            what = {"role": role, "content": what}
        if not isinstance(what, dict | list):
            raise TypeError(f"observe takes the prompt, a str or messages, not {what!r:.100}")
        self._fresh += what if isinstance(what, list) else [what]

    def generate(self, max_tokens: int = 0) -> Coroutine[Any, Any, str]:
        """Give the policy's next turn."""
        self.unawaited += 1
        return self._generate(max_tokens)

    async def _generate(self, max_tokens: int) -> str:
        self.unawaited -= 1
        async with self._turn:
            if not self._fresh:
                raise RuntimeError("each `generate` needs an `observe` before it")
            fresh, self._fresh = self._fresh, []
            reply = await self._ask(Move(max_reply_tokens=max_tokens), fresh, self._arguments)
            self._history.append(_essence({"role": "assistant", "content": reply.text}))
            return reply.text

    async def complete(
        self,
        messages: list[Message],
        arguments: dict[str, Any],
        max_tokens: int,
        parse: Callable[[str], Message],
    ) -> tuple[Message, Reply]:
        """Answer a whole chat. Unless it continues the last one, it begins a new branch."""
        async with self._turn:
            known = len(self._history)
            goes_on = (
                len(messages) > known
                and arguments == self._arguments
                and [_essence(each) for each in messages[:known]] == self._history
            )
            move = Move(starts_over=not goes_on, max_reply_tokens=max_tokens)
            self._fresh = []
            reply = await self._ask(move, messages[known:] if goes_on else messages, arguments)
            if reply.tokens == 0:
                raise EpisodeOver(
                    "the messages exceed the maximum context length, which is seq_len"
                )
            message = parse(reply.text)
            self._history.append(_essence(message))
            return message, reply

    def last_move(self) -> Move:
        fresh, self._fresh = self._fresh, []
        messages = [_for_template(each) for each in fresh]
        return Move(messages, is_over=True, is_cut=self.is_spent)

    async def _ask(self, move: Move, fresh: list[Message], arguments: dict[str, Any]) -> Reply:
        if self._turns_left == 0:
            self.is_spent = True
            raise EpisodeOver("the episode has reached its max_turns")
        # A malformed message raises here, before the branch has changed.
        move.messages = [_for_template(each) for each in fresh]
        move.template_arguments = json.dumps(arguments) if arguments else ""
        essences = [_essence(each) for each in fresh]
        self._history = essences if move.starts_over else self._history + essences
        self._arguments = arguments
        self._turns_left -= 1
        self.moves.put_nowait(move)
        waiting = asyncio.ensure_future(self.replies.get())
        # Even if the caller gives up, this reply is taken, so that no later turn gets it.
        reply = await asyncio.shield(waiting)
        self.is_spent = self.is_spent or reply.tokens == 0
        return reply


class BlockingDialogue:
    """The object that a plain function gets, on a thread of its own."""

    def __init__(self, dialogue: Dialogue) -> None:
        self._dialogue = dialogue
        self.seed, self.api_key, self.observe = dialogue.seed, dialogue.api_key, dialogue.observe
        self.is_abandoned = False
        self._waiting: Any = None

    @property
    def base_url(self) -> str:
        return self._dialogue.base_url

    def generate(self, max_tokens: int = 0) -> str:
        if self.is_abandoned:
            raise EpisodeOver("the episode has been abandoned")
        turn = self._dialogue.generate(max_tokens)
        self._waiting = asyncio.run_coroutine_threadsafe(turn, self._dialogue.loop)
        return str(self._waiting.result())

    def abandon(self) -> None:
        self.is_abandoned = True
        if self._waiting is not None:
            self._waiting.cancel()
