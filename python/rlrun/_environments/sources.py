"""An environment's settings and prompts, as the C++ side describes them."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from .._formats import Refusal

Message = dict[str, Any]

ANSWER_HINT = "set args.answer_key to one of its columns"


@dataclass
class Source:
    id: str
    name: str
    dataset: str
    options: str
    environment: str
    rewards: list[str]
    weights: list[float]
    max_turns: int
    retries: int


@dataclass
class Prompt:
    """One row of the dataset, as an environment gets it."""

    text: str
    """The content of the last message."""
    given_answer: str | None
    """None if the dataset has no column of answers."""
    messages: list[Message]
    """The chat in OpenAI's form, with the system prompt."""
    row: dict[str, Any]
    step: int = 0
    template_arguments: dict[str, Any] = field(default_factory=dict)
    is_chat: bool = False
    """Whether the dataset has the prompt as a list of messages."""

    @property
    def answer(self) -> str:
        if self.given_answer is None:
            raise Refusal(f"the dataset has no answers; {ANSWER_HINT}: {', '.join(self.row)}")
        return self.given_answer

    def answer_as(self, name: str) -> dict[str, str]:
        """Return the answer as an argument, unless there is none to offer."""
        return {} if self.given_answer is None else {name: self.given_answer}

    @staticmethod
    def of(given: dict[str, Any]) -> "Prompt":
        messages = given["messages"] or [{"role": "user", "content": given["text"]}]
        if given["system_prompt"] and messages[0]["role"] != "system":
            messages = [{"role": "system", "content": given["system_prompt"]}, *messages]
        row = json.loads(given["columns"] or "{}")
        # A column such as "Test Cases" can be a parameter too, as test_cases.
        row = {re.sub(r"\W+", "_", key.lower()).strip("_"): row[key] for key in row} | row
        arguments = json.loads(given["template_arguments"] or "{}")
        is_chat = bool(given["messages"])
        answer = given["answer"] if given["answer"] or "answer" in row else None
        return Prompt(given["text"], answer, messages, row, given["step"], arguments, is_chat)
