"""Turns the policy's text into an assistant's message, with its reasoning and its tool calls."""

import json
import re
from typing import Any

from .sources import Message

Call = tuple[str, Any]

# An unclosed tag matches to the end of the text. If it failed to match, the search would go on
# from each later tag, in quadratic time.
TAGGED = re.compile(r"<tool_call>(.*?)(</tool_call>|\Z)", re.DOTALL)
# Qwen3-Coder's and GLM's forms of a call's name and arguments.
XML_NAME = re.compile(r"\s*(?:<function=([^>\n]+)>|([\w.-]+)\s*(?:<arg_key>|$))")
XML_ARGUMENT = re.compile(
    r"<parameter=([^<>\n]+)>\n?(.*?)\n?(</parameter>|\Z)"
    r"|<arg_key>([^<]*)</arg_key>\s*<arg_value>(.*?)(</arg_value>|\Z)",
    re.DOTALL,
)


def _json_or_none(text: str) -> Any:
    try:
        value = json.loads(text)
        # Python also reads NaN and half a surrogate pair, which a harness could not send back.
        json.dumps([value], ensure_ascii=False, allow_nan=False).encode()
        return value
    except (ValueError, RecursionError):
        return None


def _json_calls(text: str) -> list[Call]:
    found = _json_or_none(text)
    calls = []
    for each in found if isinstance(found, list) else [found]:
        if not isinstance(each, dict) or not isinstance(each.get("name"), str):
            return []
        arguments = each.get("arguments", each.get("parameters", {}))
        calls.append(
            (each["name"], _json_or_none(arguments) if isinstance(arguments, str) else arguments)
        )
    return calls if all(isinstance(arguments, dict) for _, arguments in calls) else []


def _is_string(schema: Any, key: str) -> bool:
    """Return whether a tool's JSON schema, of any shape, declares that parameter a string."""
    for step in "properties", key, "type":
        schema = schema.get(step) if isinstance(schema, dict) else None
    return bool(schema == "string")


def _xml_calls(text: str, tools: dict[str, Any]) -> list[Call]:
    if not (head := XML_NAME.match(text)):
        return []
    name, arguments = head[1] or head[2], {}
    for match in XML_ARGUMENT.finditer(text):
        key, value, closing = match.group(1, 2, 3) if match[1] else match.group(4, 5, 6)
        if not closing:
            return []
        typed = None if _is_string(tools.get(name), key) else _json_or_none(value)
        arguments[key] = value if typed is None else typed
    return [(name, arguments)]


def _mistral_calls(text: str) -> list[Call]:
    calls = []
    for part in text.split("[TOOL_CALLS]"):
        name, _, rest = part.partition("[ARGS]")
        if not isinstance(arguments := _json_or_none(rest), dict):
            return []
        calls.append((name.strip(), arguments))
    return calls


def _split_calls(text: str, tools: dict[str, Any]) -> tuple[str, list[Call]]:
    if blocks := [block for block, closing in TAGGED.findall(text) if closing]:
        parsed = [_json_calls(each) or _xml_calls(each, tools) for each in blocks]
        calls = [call for some in parsed for call in some]
        content = TAGGED.sub(lambda block: "" if block[2] else block[0], text)
        return (content, calls) if all(parsed) else (text, [])
    content, mark, rest = text.partition("[TOOL_CALLS]")
    if mark:
        calls = _json_calls(rest) or _mistral_calls(rest)
        return (content, calls) if calls else (text, [])
    calls = _json_calls(text.strip().removeprefix("<|python_tag|>"))  # Llama's
    return ("", calls) if calls and all(name in tools for name, _ in calls) else (text, [])


def message_of(text: str, tools: list[Any], id_prefix: str) -> Message:
    """Return the message. A call that is not well formed stays in its content."""
    thought, mark, content = text.rpartition("</think>")
    message: Message = {"role": "assistant", "content": content.lstrip() if mark else content}
    if mark:
        message["reasoning_content"] = thought.strip().removeprefix("<think>").strip()
    schemas = {each["function"]["name"]: each["function"].get("parameters") for each in tools}
    content, calls = _split_calls(content, schemas) if tools else (content, [])
    if calls:
        message["content"] = content.strip() or None
        message["tool_calls"] = [
            {
                # Mistral's templates take only nine letters and digits.
                "id": f"{id_prefix}{index:03}"[-9:],
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(arguments, ensure_ascii=False)},
            }
            for index, (name, arguments) in enumerate(calls)
        ]
    return message
