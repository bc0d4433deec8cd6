"""Turns the policy's text into an assistant's message, with its reasoning and its tool calls."""

import json
import re
from typing import Any

from .sources import Message

Call = tuple[str, Any]

TAGGED = re.compile(r"<tool_call>(.*?)</tool_call>", re.DOTALL)
# Qwen3-Coder's and GLM's forms of a call's name and arguments.
XML_NAME = re.compile(r"\s*(?:<function=([^>\n]+)>|([\w.-]+)\s*(?:<arg_key>|$))")
XML_ARGUMENT = re.compile(
    r"<parameter=([^>\n]+)>\n?(.*?)\n?</parameter>"
    r"|<arg_key>([^<]*)</arg_key>\s*<arg_value>(.*?)</arg_value>",
    re.DOTALL,
)


def _json_or_none(text: str) -> Any:
    try:
        return json.loads(text)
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


def _xml_calls(text: str, tools: dict[str, Any]) -> list[Call]:
    if not (head := XML_NAME.match(text)):
        return []
    name, arguments = head[1] or head[2], {}
    schemas = (tools.get(name) or {}).get("properties") or {}
    for match in XML_ARGUMENT.finditer(text):
        key, value = (match[1], match[2]) if match[1] else (match[3], match[4])
        typed = None if schemas.get(key, {}).get("type") == "string" else _json_or_none(value)
        arguments[key] = value if typed is None else typed
    return [(name, arguments)]


def _split_calls(text: str, tools: dict[str, Any]) -> tuple[str, list[Call]]:
    if blocks := TAGGED.findall(text):
        parsed = [_json_calls(each) or _xml_calls(each, tools) for each in blocks]
        calls = [call for some in parsed for call in some]
        return (TAGGED.sub("", text), calls) if all(parsed) else (text, [])
    content, mark, rest = text.partition("[TOOL_CALLS]")  # Mistral's
    if mark:
        calls = _json_calls(rest)
        for part in [] if calls else rest.split(mark):
            name, _, arguments = part.partition("[ARGS]")
            calls += _json_calls(json.dumps({"name": name.strip(), "arguments": arguments}))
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
