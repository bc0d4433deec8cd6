"""A table's rows as prompts and answers."""

import functools
import gc
from collections.abc import Callable
from typing import Any

from . import Refusal
from .cells import (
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

PROMPT_KEYS = ("prompt", "question", "problem", "messages")
ANSWER_KEYS = ("answer", "solution", "completion", "response")
VERL_ANSWER_KEY = "reward_model.ground_truth"

# The fields of rl::Prompt.
Record = tuple[str, str, list[Message], list[Message], str, str]


@functools.lru_cache(maxsize=1024)
def places_of(keys: tuple[str, ...], columns: tuple[str, ...]) -> list[tuple[str, str]]:
    """For each of the keys that these columns may have: the column, and any key inside it."""
    spellings = {column_name(str(column)): column for column in columns}
    splits = ((key, "") if key in spellings else key.partition(".")[::2] for key in keys)
    return [(spellings[outer], inner) for outer, inner in splits if outer in spellings]


def cell(row: dict[str, Any], keys: tuple[str, ...]) -> tuple[Any, str | None]:
    """Return the first value under `keys`, and its column. A dot in a key goes into an object."""
    for column, inner in places_of(keys, tuple(row)):
        value = row[column]
        if inner:
            if isinstance(value, str) and value.startswith("{"):
                value = parse_cell(value, column)
            value = cell(value, (inner,))[0] if isinstance(value, dict) else None
        if not is_blank(value):
            return value, None if inner else column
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
    def __init__(self, prompt_key: str, answer_key: str, use: str, keeps_row: bool = False) -> None:
        """`use` says what happens to the answer: "compare", "imitate", or "pass" to a reward."""
        self.prompt_keys = (column_name(prompt_key),) if prompt_key else PROMPT_KEYS
        usual = (
            (*ANSWER_KEYS, VERL_ANSWER_KEY) if use == "imitate" else (VERL_ANSWER_KEY, *ANSWER_KEYS)
        )
        self.answer_keys = (column_name(answer_key),) if answer_key else usual
        self.use = use
        self.keeps_row = keeps_row
        self.lacks_named_column = bool(answer_key)
        """Whether `answer_key` names a column that no row so far has."""
        self.prefers_chats = use == "imitate" and not answer_key

    def refuse(self, row: dict[str, Any], keys: tuple[str, ...]) -> Refusal:
        return Refusal(f"the row has nothing under {' or '.join(keys)}; it has {', '.join(row)}")

    def __call__(self, row: Any) -> Record:
        if not isinstance(row, dict):
            raise Refusal('a row must be an object, such as {"prompt": ..., "answer": ...}')
        is_from_arrow = isinstance(row, ArrowRow)
        given, prompt_column = cell(row, self.prompt_keys)
        said, answer_column = cell(row, self.answer_keys)
        if said is None and self.prefers_chats and self.prompt_keys is PROMPT_KEYS:
            given, prompt_column = cell(row, ("messages", *PROMPT_KEYS))
        messages = as_messages(given, is_from_arrow)

        answer = ""
        if isinstance(said, dict | list) and not is_chat(said):
            alone = said[0] if isinstance(said, list) and len(said) == 1 else said
            answer = as_json(said) if self.use == "pass" else as_text(alone, "answer")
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
        has_other_fields = self.use == "imitate" and any(fields for _, _, fields in completion)
        if self.use != "pass" and not answer.strip() and not has_other_fields:
            raise self.refuse(row, self.answer_keys)
        if self.use != "imitate" or (len(completion) == 1 and not has_other_fields):
            completion = []

        others = {key: row[key] for key in row if key != prompt_column and key != answer_column}
        has_column = said is not None or bool(places_of(self.answer_keys, tuple(row)))
        self.lacks_named_column = self.lacks_named_column and not has_column
        if self.keeps_row:
            # The key tells a blank answer from a dataset that has none.
            others = ({"answer": ""} if has_column and not answer else {}) | row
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
    """Write a record for each row, in the format of rl/data/prompt_table.hpp."""
    gc.set_threshold(100_000)  # Or looking for cycles would take a fifth of the time.
    with open(path, "wb", buffering=1 << 20) as file:
        for where, row in rows:
            try:
                text, answer, messages, completion, arguments, columns = record_of(row)
            except Refusal as error:
                raise Refusal(f"{where}: {error}") from error
            except RecursionError as error:
                raise Refusal(f"{where}: it nests too deeply") from error
            fields = ["" if messages else text, answer, arguments, columns, str(len(messages))]
            for message in messages + completion:
                fields += message
            file.write(b"\xff".join([each.encode("utf-8", "replace") for each in fields]) + b"\xfe")


def read(
    name: str,
    subset: str,
    split: str,
    prompt_key: str,
    answer_key: str,
    use: str,
    into: str,
    keeps_row: bool = False,
) -> None:
    """Writes a record for each row to the file `into`. A Python reward gets the whole row."""
    reader = RowReader(prompt_key, answer_key, use, keeps_row)
    write_records(rows_of(name, subset, split, Reading(reader.prompt_keys)), reader, into)
    if reader.lacks_named_column and use == "pass":
        for _, row in rows_of(name, subset, split, Reading(reader.prompt_keys)):
            raise Refusal(f"{name} has no column '{answer_key}'; it has {', '.join(row)}")
