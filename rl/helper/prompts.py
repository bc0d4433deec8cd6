"""A table's rows as prompts and answers."""

import ast
import decimal
import json
import math
import re
from typing import Any

from . import Refusal
from .tables import column_name, rows_of

PROMPT_KEYS = ["prompt", "question", "problem", "messages"]
ANSWER_KEYS = ["answer", "solution", "completion", "response"]
MESSAGES_AS_TEXT = re.compile(r"""\[\s*\{\s*["'](role|content)["']\s*:""")


def cell(row: dict[str, Any], keys: list[str]) -> Any:
    """Of the first key that the row has. A dot in a key goes into a nested object."""
    columns = {column_name(name): value for name, value in row.items()}
    for key in keys:
        outer, _, inner = key.partition(".")
        if key in columns:
            return columns[key]
        if isinstance(columns.get(outer), dict):
            return cell(columns[outer], [inner])
    return None


def as_text(value: Any, what: str) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bool):
        return json.dumps(value)
    # pandas makes floats of whole numbers in a column with a gap.
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if not isinstance(value, str | int | float | decimal.Decimal):
        raise Refusal(f"its {what} must be a text or a number, not a {type(value).__name__}")
    return str(value)


def parse_messages(text: str) -> Any:
    """In a CSV cell they are JSON, or what Python or NumPy printed."""
    try:
        return json.loads(text)
    except json.JSONDecodeError:
        try:
            return ast.literal_eval(re.sub(r"\}\n\s*\{", "}, {", text))
        except (SyntaxError, ValueError) as error:
            raise Refusal("its prompt begins as a list of messages, but is not one") from error


def as_message(item: Any) -> dict[str, str]:
    if not isinstance(item, dict) or not isinstance(item.get("role"), str) or "content" not in item:
        raise Refusal("each of its messages needs a role and a content")
    role = column_name(item["role"])
    if not re.fullmatch(r"[a-z_-]+", role):
        raise Refusal(f"{item['role']!r} is not a role, such as 'user'")
    return {"role": role, "content": as_text(item["content"], "content")}


def as_messages(given: Any) -> list[dict[str, str]]:
    """Empty, if the cell is a plain text."""
    if isinstance(given, str) and MESSAGES_AS_TEXT.match(given):
        given = parse_messages(given)
    return [as_message(item) for item in given] if isinstance(given, list) else []


def as_prompt(
    row: Any, prompt_keys: list[str], answer_keys: list[str], needs_answer: bool
) -> dict[str, Any]:
    if not isinstance(row, dict):
        raise Refusal('a row must be an object, such as {"prompt": ..., "answer": ...}')
    given, completion = cell(row, prompt_keys), cell(row, answer_keys)
    messages, continued = as_messages(given), []
    if not isinstance(completion, list) or any(isinstance(each, dict) for each in completion):
        continued = as_messages(completion)
    if continued and not messages:
        messages = [{"role": "user", "content": as_text(given, "prompt")}]
    messages += continued
    answer = "" if continued else as_text(completion, "answer")
    if messages and messages[-1]["role"] == "assistant":
        last = messages.pop()
        answer = answer or last["content"]
    text = as_text(messages[-1]["content"] if messages else given or None, "prompt")
    for value, keys, needed in ((text, prompt_keys, True), (answer, answer_keys, needs_answer)):
        if needed and not value.strip():
            columns = ", ".join(name for name in row if name)
            raise Refusal(f"the row has nothing under {' or '.join(keys)}; it has {columns}")
    return {"text": text, "messages": messages, "answer": answer}


def read(
    name: str, subset: str, split: str, prompt_key: str, answer_key: str, needs_answer: bool
) -> list[dict[str, Any]]:
    prompt_keys = [column_name(prompt_key)] if prompt_key else PROMPT_KEYS
    answer_keys = [column_name(answer_key)] if answer_key else ANSWER_KEYS
    prompts = []
    for where, row in rows_of(name, subset, split, prompt_keys):
        try:
            prompts.append(as_prompt(row, prompt_keys, answer_keys, needs_answer))
        except Refusal as error:
            raise Refusal(f"{where}: {error}") from error
    if not prompts:
        raise Refusal(f"{name} has no prompts")
    return prompts
