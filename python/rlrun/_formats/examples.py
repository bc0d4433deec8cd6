"""A whole chat as SFT takes it: the template's tokens, and which of them are the assistant's.

A template may write an earlier turn differently from the last, so the turns cannot be rendered one
by one. Each is found in the text of the whole chat, by where other renderings depart from that.
"""

import bisect
import json
import re
from typing import Any

from . import Refusal
from . import chat as loaded
from .template import MARK, MARKED_TURN, USER, Messages, Template, function_of, reasoning_of

Span = tuple[int, int]


def shared_length(first: str, second: str) -> int:
    """Return the length of the common prefix. Bisection compares in C, and so beats a loop."""
    lengths = range(1, min(len(first), len(second)) + 1)
    return bisect.bisect_left(lengths, True, key=lambda length: first[:length] != second[:length])


def text_of(message: dict[str, Any]) -> str:
    content = message.get("content") or ""
    if isinstance(content, list):
        return "".join(part.get("text", "") for part in content if isinstance(part, dict))
    return content if isinstance(content, str) else ""


def marked(message: dict[str, Any]) -> dict[str, Any]:
    """The message with MARK before each of its texts."""
    changed: dict[str, Any] = json.loads(json.dumps(message))
    content = changed.get("content")
    if isinstance(content, list) and content and isinstance(content[0], dict):
        content[0] = {k: v if k == "type" else f"{MARK}{v}" for k, v in content[0].items()}
    elif content or not changed.get("tool_calls"):
        # Many templates leave out all that precedes this tag.
        changed["content"] = MARK + str(content or "").replace("</think>", "</think>" + MARK)
    if reasoning := reasoning_of(changed):
        changed["reasoning_content"] = changed["thinking"] = f"{MARK}{reasoning}"
    for function in map(function_of, changed.get("tool_calls", [])):
        function["name"] = f"{MARK}{function.get('name', '')}"
    return changed


class Example:
    def __init__(self, template: Template, given: loaded.Messages, arguments: str) -> None:
        self.template = template
        self.arguments = json.loads(arguments or "{}")
        self.messages, self.text = template.adapt(given, False, self.arguments)
        encoded = loaded.chat.encode(self.text)
        self.tokens: list[int] = encoded.ids
        self.offsets: list[Span] = encoded.offsets

    def render(self, messages: Messages, awaits_reply: bool = False) -> str:
        return self.template.render(messages, awaits_reply, self.arguments)

    def first_text_of(self, index: int) -> int:
        """Where that message's own text begins. The end, if the template leaves all of it out."""
        changed = self.messages.copy()
        changed[index] = marked(changed[index])
        return shared_length(self.text, self.render(changed))

    def header(self) -> str:
        """What stands before each turn of the assistant's, from its last added token on."""
        asked = self.render([USER], True)
        shared = asked[: shared_length(asked, self.render([USER, MARKED_TURN, USER]))]
        encoded = loaded.chat.encode(shared)
        pairs = zip(encoded.ids, encoded.offsets, strict=True)
        starts = [start for token, (start, _) in pairs if token in loaded.chat.added]
        return shared[starts[-1] if starts else shared.rfind(".") + 1 :]

    def start_of(self, index: int, earliest: int) -> int:
        """Where the model would have begun to write that turn."""
        prompt = self.render(self.messages[:index], True)
        if self.text.startswith(prompt):
            return max(len(prompt), earliest)
        latest, header = max(self.first_text_of(index), earliest), self.header()
        # The turn before may have ended with the token that opens this header.
        found = self.text.rfind(header, max(earliest - len(header), 0), latest)
        if found < 0 or not header:
            return latest
        opened = prompt[prompt.rfind(header) :] if header in prompt else header
        shared = opened[: shared_length(opened, self.text[found:latest])]
        # <think> and <tool_call> only begin alike.
        return max(found + len(re.sub(r"<[^<>]*\Z", "", shared)), earliest)

    def token_at(self, position: int) -> int:
        """Return the index of the first token that ends after that position in the text."""
        return bisect.bisect_right(self.offsets, position, key=lambda span: span[1])

    def first_token_of(self, start: int) -> int:
        """Return a turn's first token. One across `start` counts, unless only space is after it."""
        first = self.token_at(start)
        begin, end = self.offsets[first] if first < len(self.offsets) else (start, start)
        return first + (begin < start and not self.text[start:end].strip())

    def end_of(self, index: int, first: int, start: int) -> int:
        """The token after the one that closes that turn."""
        chat, message = loaded.chat, self.messages[index]
        is_last = index + 1 == len(self.messages)
        limit = len(self.text) if is_last else self.first_text_of(index + 1)
        if limit < start:
            limit = len(self.text)
        closers = [at for at in range(first, self.token_at(limit)) if self.tokens[at] in chat.ends]
        content = text_of(message).strip()
        spelt = sum(token in chat.ends for token in chat.encode(content).ids)
        if len(closers) > spelt:
            return closers[spelt] + 1
        found = self.text.rfind(content, start, limit)
        if content and found >= 0 and not message.get("tool_calls"):
            end = self.token_at(found + len(content) - 1) + 1
            return end + (end < len(self.tokens) and self.tokens[end] in chat.added)
        alone = self.render(self.messages[: index + 1]).rstrip()
        return max(self.token_at(shared_length(self.text, alone) - 1) + 1, first)

    def turns(self) -> list[Span]:
        """The tokens of each turn that is trained on."""
        spans, earliest = [], 0
        # A greeting that nothing precedes is a part of the prompt.
        opener = next((i for i, m in enumerate(self.messages) if m["role"] != "assistant"), 0)
        for index, message in enumerate(self.messages):
            if message["role"] != "assistant" or index <= opener:
                continue
            start = self.start_of(index, earliest)
            first = max(self.first_token_of(start), 1)
            end = self.end_of(index, first, start)
            if end <= first:
                continue
            earliest = self.offsets[end - 1][1]
            if index + 1 == len(self.messages) and self.tokens[end - 1] not in loaded.chat.ends:
                # The template leaves the last turn open, and the model must learn to stop.
                self.tokens += [closing_token()]
                end = len(self.tokens)
            if message.get("weight") != 0:
                spans.append((first, end))
        return spans

    def left_out(self) -> str:
        """What the chat has and the template does not write. Earlier thinking often is not."""
        roles = [message["role"] for message in self.messages]
        last_question = len(roles) - roles[::-1].index("user") if "user" in roles else 0
        if not self.template.writes_calls(self.messages, self.arguments):
            return "tool calls"
        for role in sorted({*roles} - {"user", "assistant"}):
            if self.first_text_of(roles.index(role)) == len(self.text):
                return f"messages of the role '{role}'"
        for index, message in enumerate(self.messages):
            thought = reasoning_of(message) or text_of(message).rpartition("</think>")[0]
            thought = str(thought).removeprefix("<think>").strip()
            is_due = index >= last_question and roles[index] == "assistant"
            if is_due and thought not in self.text:
                return "reasoning"
        return ""


def closing_token() -> int:
    chat = loaded.chat
    if not chat.ends and not loaded.stops:
        raise Refusal("the model has no token that ends a turn")
    return chat.turn_end if chat.turn_end is not None else [*chat.ends, *loaded.stops][0]


def without_template(messages: loaded.Messages) -> dict[str, Any]:
    """Each answer follows its prompt directly, and the two are encoded as one text."""
    chat = loaded.chat
    tokens = chat.start.copy()
    spans: list[Span] = []
    said: loaded.Messages = []
    for message in messages:
        role, content, _ = message
        if role != "assistant" or not (said or spans):
            said.append(message)
            continue
        prompt = loaded.plain_text(said)
        encoded = chat.encode(prompt + content)
        first = len(tokens) + sum(end <= len(prompt) for _, end in encoded.offsets)
        tokens += [*encoded.ids, closing_token()]
        spans.append((max(first, 1), len(tokens)))
        said = []
    has_calls = any("tool_calls" in json.loads(fields or "{}") for _, _, fields in messages)
    return {"tokens": tokens, "turns": spans, "left_out": "tool calls" if has_calls else ""}


def encode(messages: loaded.Messages, arguments: str) -> dict[str, Any]:
    if loaded.chat.template is None:
        return without_template(messages)
    example = Example(loaded.chat.template, messages, arguments)
    return {"turns": example.turns(), "tokens": example.tokens, "left_out": example.left_out()}
