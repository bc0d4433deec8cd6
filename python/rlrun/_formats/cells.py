"""A row's cells as texts, messages and JSON."""

import ast
import base64
import decimal
import json
import math
import re
import sys
from typing import Any

from . import Refusal
from .tables import JSON, ExactObject, Spelt, column_name

# The role, the text of the content, and all else as a JSON object.
Message = tuple[str, str, str]

MESSAGES_AS_TEXT = re.compile(r"""\[\s*\{\s*["'](role|content)["']\s*:""")
ROLE = re.compile(r"[a-z_-]+")
BODY_KEYS = {"content", "tool_calls", "function_call"}
USUAL_ROLES = {"system", "user", "assistant", "tool"}


def as_json_type(value: Any) -> Any:
    if isinstance(value, decimal.Decimal):
        return float(value)
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


ENCODER = json.JSONEncoder(
    ensure_ascii=False, check_circular=False, allow_nan=False, default=as_json_type
)


def as_json(value: Any) -> str:
    """Encode a value as JSON, with null for a number that is not finite."""
    try:
        return ENCODER.encode(value)
    except ValueError:
        loose = json.dumps(value, default=as_json_type)
        return ENCODER.encode(json.loads(loose, parse_constant=lambda _: None))


def is_blank(value: Any) -> bool:
    return value is None or value == "" or (isinstance(value, float) and math.isnan(value))


def as_text(value: Any, what: str) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, Spelt):
        return value.text
    if is_blank(value):
        return ""
    if isinstance(value, bool):
        return json.dumps(value)
    # pandas makes floats of whole numbers in a column with a gap.
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    if isinstance(value, dict | list | bytes):
        raise Refusal(f"its {what} must be a text or a number, not a {type(value).__name__}")
    return str(value)


def parse_cell(text: str, what: str) -> Any:
    """In a CSV cell, a list or an object is JSON, or what Python or NumPy printed."""
    try:
        return JSON.decode(text)
    except ValueError:
        source = re.sub(r"\}\n\s*\{", "}, {", text).lstrip(" \t")
        try:
            if sys.version_info < (3, 11):
                # This raises on a long chain of operators, on which `literal_eval` would crash.
                compile(source, "cell", "eval")
            value = ast.literal_eval(source)
            as_json(value)  # A literal may have keys that JSON cannot.
            return value
        # Python's parser raises MemoryError when its stack is full.
        except (SyntaxError, ValueError, TypeError, OverflowError, MemoryError) as error:
            raise Refusal(f"its {what} is neither JSON nor a Python literal") from error


def without_nulls(value: Any) -> Any:
    if isinstance(value, ExactObject):
        return value
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return [without_nulls(item) for item in value] if isinstance(value, list) else value


def text_of_parts(parts: list[dict[str, Any]]) -> str:
    for part in parts:
        if part["type"] not in ("text", "thinking"):
            raise Refusal(f"a message has a part of type '{part['type']}'; rlrun takes only text")
    return "".join(as_text(part.get("text"), "content") for part in parts if part["type"] == "text")


def is_list_of_parts(content: Any) -> bool:
    return isinstance(content, list) and all(
        isinstance(part, dict) and "type" in part for part in content
    )


def as_message(item: Any, is_from_arrow: bool) -> Message:
    is_whole = isinstance(item, dict) and not BODY_KEYS.isdisjoint(item)
    if not is_whole or not isinstance(item.get("role"), str):
        raise Refusal("each of its messages needs a role and a content")
    role, content = item["role"], item.get("content")
    if role not in USUAL_ROLES and not ROLE.fullmatch(role := column_name(role)):
        raise Refusal(f"{item['role']!r} is not a role, such as 'user'")
    if len(item) == 2 and isinstance(content, str):
        return role, content, ""

    fields = {key: value for key, value in item.items() if key != "role" and value is not None}
    if is_from_arrow:
        fields = without_nulls(fields)
    if isinstance(fields.get("tool_calls"), str):
        fields["tool_calls"] = parse_cell(fields["tool_calls"] or "[]", "tool_calls")
    if call := fields.pop("function_call", None):  # OpenAI's earlier form
        fields["tool_calls"] = fields.get("tool_calls") or [{"type": "function", "function": call}]
    # Some templates take any message that has this key for a call.
    if not fields.get("tool_calls"):
        fields.pop("tool_calls", None)
    if content is None:
        return role, "", as_json(fields | {"content": None})
    if is_list_of_parts(content):
        return role, text_of_parts(content), as_json(fields)
    if isinstance(content, dict | list):
        return role, as_json(fields["content"]), as_json(fields)
    del fields["content"]
    return role, as_text(content, "content"), as_json(fields) if fields else ""


def as_messages(given: Any, is_from_arrow: bool) -> list[Message]:
    """Return the messages in a cell, or none if it is a plain text."""
    if isinstance(given, str) and MESSAGES_AS_TEXT.match(given):
        given, is_from_arrow = parse_cell(given, "list of messages"), False
    return [as_message(item, is_from_arrow) for item in given] if isinstance(given, list) else []
