"""An environment's settings and prompts, as the C++ side describes them."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

Message = dict[str, Any]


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
    answer: str
    messages: list[Message]
    """The chat in OpenAI's form, with the system prompt."""
    row: dict[str, Any]
    step: int = 0
    template_arguments: dict[str, Any] = field(default_factory=dict)
    is_chat: bool = False
    """Whether the dataset has the prompt as a list of messages."""

    @staticmethod
    def of(given: dict[str, Any]) -> "Prompt":
        messages = given["messages"] or [{"role": "user", "content": given["text"]}]
        if given["system_prompt"] and messages[0]["role"] != "system":
            messages = [{"role": "system", "content": given["system_prompt"]}, *messages]
        row = json.loads(given["columns"] or "{}")
        # A column such as "Test Cases" can be a parameter too, as test_cases.
        row = {re.sub(r"\W+", "_", key.strip().lower()): row[key] for key in row} | row
        arguments = json.loads(given["template_arguments"] or "{}")
        is_chat = bool(given["messages"])
        return Prompt(
            given["text"], given["answer"], messages, row, given["step"], arguments, is_chat
        )
