"""A table's rows as prompts and answers."""

import functools
from collections.abc import Callable
from typing import Any

from . import Refusal
from .cells import (
    ENCODER,
    Message,
    as_json,
    as_messages,
    as_text,
    is_blank,
    parse_cell,
    without_nulls,
)
from .sources import rows_of
from .tables import ArrowRow, Reading, Rows, column_name

PROMPT_KEYS = ["prompt", "question", "problem", "messages"]
ANSWER_KEYS = ["answer", "solution", "completion", "response", "reward_model.ground_truth"]

# As rl/tasks/prompt_table.cpp reads it: the fields of rl::Prompt.
Record = tuple[str, str, list[Message], list[Message], str, str]


@functools.lru_cache(maxsize=1024)
def spellings_of(names: tuple[str, ...]) -> dict[str, str]:
    return {column_name(name): name for name in names}


def cell(row: dict[str, Any], keys: list[str]) -> tuple[Any, str | None]:
    """The first of these that has a value, with its column. A dot in a key goes into an object."""
    spellings = spellings_of(tuple(row))
    for key in keys:
        if key in spellings:
            if not is_blank(value := row[spellings[key]]):
                return value, spellings[key]
        elif "." in key:
            outer, _, inner = key.partition(".")
            nested = row[spellings[outer]] if outer in spellings else None
            if isinstance(nested, str) and nested.startswith("{"):
                nested = parse_cell(nested, outer)
            if isinstance(nested, dict) and (value := cell(nested, [inner])[0]) is not None:
                return value, None
    return None, None


def template_arguments_of(row: dict[str, Any]) -> str:
    if "tools" not in row and "chat_template_kwargs" not in row:
        return ""
    arguments: dict[str, Any] = {}
    for key, kind in ("chat_template_kwargs", dict), ("tools", list):
        value = without_nulls(row.get(key)) if isinstance(row, ArrowRow) else row.get(key)
        if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
            value = parse_cell(value, key)
        if isinstance(value, dict) and key == "chat_template_kwargs":
            arguments |= value
        # A column of tools' names is only for the reward.
        elif value and isinstance(value, kind) and all(isinstance(tool, dict) for tool in value):
            arguments[key] = value
    return as_json(arguments) if arguments else ""


class RowReader:
    def __init__(self, prompt_key: str, answer_key: str, use: str) -> None:
        """`use` says what happens to the answer: "compare", "imitate", or "pass" to a reward."""
        self.prompt_keys = [column_name(prompt_key)] if prompt_key else PROMPT_KEYS
        self.answer_keys = [column_name(answer_key)] if answer_key else ANSWER_KEYS
        self.use = use
        self.prefers_chats = use == "imitate" and not answer_key

    def refuse(self, row: dict[str, Any], keys: list[str]) -> Refusal:
        return Refusal(f"the row has nothing under {' or '.join(keys)}; it has {', '.join(row)}")

    def __call__(self, row: Any) -> Record:
        if not isinstance(row, dict):
            raise Refusal('a row must be an object, such as {"prompt": ..., "answer": ...}')
        is_from_arrow = isinstance(row, ArrowRow)
        given, prompt_column = cell(row, self.prompt_keys)
        said, answer_column = cell(row, self.answer_keys)
        if said is None and self.prefers_chats and self.prompt_keys is PROMPT_KEYS:
            given, prompt_column = cell(row, ["messages", *PROMPT_KEYS])
        messages = as_messages(given, is_from_arrow)

        answer = ""
        if isinstance(said, dict | list) and not is_chat(said):
            answer = as_json(said) if self.use == "pass" else as_text(said, "answer")
        elif continued := as_messages(said, is_from_arrow):
            messages = (messages or [("user", as_text(given, "prompt"), "")]) + continued
        else:
            answer = as_text(said, "answer")

        completion = self.take_completion(messages)
        if completion and (self.prefers_chats or not answer):
            answer = completion[0][1]
        else:
            completion = []
        text = messages[-1][1] if messages else "" if completion else as_text(given, "prompt")
        if not text.strip() and len(messages) < 2:
            raise self.refuse(row, self.prompt_keys)
        has_other_fields = any(fields for _, _, fields in completion) and self.use == "imitate"
        if self.use != "pass" and not answer.strip() and not has_other_fields:
            raise self.refuse(row, self.answer_keys)
        if self.use != "imitate" or (len(completion) == 1 and not has_other_fields):
            completion = []

        others = {key: row[key] for key in row if key != prompt_column and key != answer_column}
        columns = as_json(others) if others and self.use != "imitate" else ""
        return text, answer, messages, completion, template_arguments_of(row), columns

    def take_completion(self, messages: list[Message]) -> list[Message]:
        """Removes the assistant's last turn. Only a chat to imitate may go on after that."""
        last = len(messages) - 1
        while self.prefers_chats and last > 0 and messages[last][0] != "assistant":
            last -= 1
        if last < 0 or messages[last][0] != "assistant":
            return []
        completion, messages[last:] = messages[last:], []
        return completion


def is_chat(value: Any) -> bool:
    return isinstance(value, list) and any(
        isinstance(item, dict) and "role" in item for item in value
    )


def write_records(rows: Rows, record_of: Callable[[Any], Record], path: str) -> None:
    with open(path, "w", encoding="utf-8", errors="replace", newline="\n") as file:
        for where, row in rows:
            try:
                file.write(ENCODER.encode(record_of(row)) + "\n")
            except Refusal as error:
                raise Refusal(f"{where}: {error}") from error


def read(
    name: str, subset: str, split: str, prompt_key: str, answer_key: str, use: str, into: str
) -> None:
    """Writes a line of JSON for each row to the file `into`."""
    reader = RowReader(prompt_key, answer_key, use)
    write_records(rows_of(name, subset, split, Reading(reader.prompt_keys)), reader, into)
