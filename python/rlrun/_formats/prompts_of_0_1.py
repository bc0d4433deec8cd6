"""Rows as release 0.1 read them.

Its checkpoints and generate.json know their prompts by a checksum of this reading. It only shows
that a file is still the same: the run then goes on with the rows of prompts.py.
"""

from typing import Any

from .cells import MESSAGES_AS_TEXT, Message, as_text, parse_cell
from .prompts import PROMPT_KEYS, Record, write_records
from .sources import rows_of
from .tables import Reading, Spelt, column_name

ANSWER_KEYS = ["answer", "solution", "completion", "response"]


def cell(row: dict[str, Any], keys: list[str]) -> Any:
    columns = {column_name(name): value for name, value in row.items()}
    for key in keys:
        outer, _, inner = key.partition(".")
        if key in columns:
            return columns[key]
        if isinstance(columns.get(outer), dict):
            return cell(columns[outer], [inner])
    return None


def text_of(value: Any) -> str:
    is_whole = isinstance(value, float) and not isinstance(value, Spelt) and value.is_integer()
    return str(int(value)) if is_whole else as_text(value, "cell")


def messages_of(given: Any) -> list[Message]:
    if isinstance(given, str) and MESSAGES_AS_TEXT.match(given):
        given = parse_cell(given, "list of messages")
    items = given if isinstance(given, list) else []
    return [(column_name(item["role"]), text_of(item["content"]), "") for item in items]


def read(
    name: str, subset: str, split: str, prompt_key: str, answer_key: str, use: str, into: str
) -> None:
    prompt_keys = [column_name(prompt_key)] if prompt_key else list(PROMPT_KEYS)
    answer_keys = [column_name(answer_key)] if answer_key else ANSWER_KEYS

    def record_of(row: dict[str, Any]) -> Record:
        given, said = cell(row, prompt_keys), cell(row, answer_keys)
        messages, continued = messages_of(given), messages_of(said)
        if continued:
            messages = (messages or [("user", text_of(given), "")]) + continued
        answer = "" if continued else text_of(said)
        if messages and messages[-1][0] == "assistant":
            last = messages.pop()
            answer = answer or last[1]
        return messages[-1][1] if messages else text_of(given), answer, messages, [], "", ""

    write_records(rows_of(name, subset, split, Reading(prompt_keys, True)), record_of, into)
