"""Between conversations and tokens. rl/model/tokenizer.cpp calls the functions at the end."""

import json
import os
import re
from typing import Any

from . import Refusal
from .template import MARK, MARKED_TURN, USER, Template
from .vocabulary import listed_end_tokens, load_tokenizer, read_json, special_tokens_of

# The role, the content, and the other fields as a JSON object.
Messages = list[list[str]]

OPEN_THOUGHT = re.compile(r"(<(think|thinking|thought|reasoning|seed:think)>|\[THINK\])\s*$")


class Chat:
    def __init__(self, files: dict[str, str], arguments: str, date: str) -> None:
        settings = read_json(files, "special_tokens_map.json")
        settings.update(read_json(files, "tokenizer_config.json"))
        self.tokenizer = load_tokenizer(files, settings)
        self.added = self.tokenizer.get_added_tokens_decoder()
        # A template writes the start mark itself, and nothing may follow a prompt.
        marked = self.tokenizer.encode(".")
        self.start: list[int] = marked.ids[: [*marked.sequence_ids, 0].index(0)]
        self.tokenizer.post_processor = None

        marks = special_tokens_of(settings)
        source = files.get("chat_template.jinja") or settings.get("chat_template")
        sources = {"default": str(source or "")}
        if isinstance(source, list):
            sources = {each["name"]: each["template"] for each in source}
        given = json.loads(arguments or "{}")
        self.template = Template(sources, marks | given, date) if sources.get("default") else None
        for name in given:
            if self.template is None or name not in self.template.variables:
                raise Refusal(
                    f"model.chat_template_kwargs has '{name}', which the model's chat template "
                    "does not use"
                )

        own = self.tokenizer.token_to_id(marks.get("eos_token", ""))
        self.ends = [own] * (own is not None) + listed_end_tokens(files)
        self.turn_end = self.find_turn_end()
        if self.turn_end is not None:
            self.ends.append(self.turn_end)

    def encode(self, text: str) -> Any:
        return self.tokenizer.encode(text, add_special_tokens=False)

    def encode_after_mark(self, text: str) -> list[int]:
        """The tokens of what follows MARK. Encoded alone, it could get a leading space."""
        if MARK not in text:
            return []
        encoded = self.encode(MARK + text.partition(MARK)[2])
        pairs = zip(encoded.ids, encoded.offsets, strict=True)
        return [token for token, (_, end) in pairs if end > len(MARK)]

    def find_turn_end(self) -> int | None:
        """The token with which the template closes a turn of the assistant's."""
        if self.template is None:
            return None
        last, earlier = (
            [
                token
                for token in self.encode_after_mark(self.template.try_render(messages))
                if token in self.added and self.added[token].content.strip()
            ]
            for messages in ([USER, MARKED_TURN], [USER, MARKED_TURN, USER])
        )
        always: Any = os.path.commonprefix([last, earlier])
        known = [token for token in always if token in self.ends]
        # Without a closing token, a turn ends with the one that opens the next.
        return next(iter(known or always or last or earlier), None)


chat: Chat
stops: set[int] = set()


def load(files: dict[str, str], arguments: str, date: str, stop_tokens: list[str]) -> None:
    global chat
    chat = Chat(files, arguments, date)
    for stop in stop_tokens:
        tokens = chat.encode(stop).ids
        if len(tokens) != 1:
            tokens = chat.encode_after_mark(MARK + stop)
        if len(tokens) != 1:
            raise Refusal(f"the stop token {stop!r} is {len(tokens)} tokens of this model, not one")
        stops.add(tokens[0])


def describe() -> dict[str, Any]:
    opening = chat.template.try_render([USER], True) if chat.template else ""
    return {
        "ends": chat.ends,
        "stops": sorted(stops),
        "opens_thought": OPEN_THOUGHT.search(opening) is not None,
    }


def plain_text(messages: Messages) -> str:
    return "\n".join(content for _, content, _ in messages)


def opening(messages: Messages, awaits_reply: bool, arguments: str) -> list[int]:
    if chat.template is None:
        return chat.start + list(chat.encode(plain_text(messages)).ids)
    _, text = chat.template.adapt(messages, awaits_reply, json.loads(arguments or "{}"))
    return list(chat.encode(text).ids)


def reply(messages: Messages, last_token: int, arguments: str) -> list[int]:
    """What follows a turn of the policy's, up to its next one."""
    if chat.template is None:
        return list(chat.encode(plain_text(messages)).ids)
    before = [["user", ".", ""], ["assistant", MARK, ""]]
    _, text = chat.template.adapt(before + messages, True, json.loads(arguments or "{}"))
    if MARK not in text:
        raise Refusal("the model's chat template leaves out the assistant's earlier turns")
    tokens = chat.encode_after_mark(text)
    # The policy has usually closed its turn itself.
    if last_token == chat.turn_end and last_token in tokens[:3]:
        return tokens[tokens.index(last_token) + 1 :]
    return tokens[1:] if tokens[:1] == [last_token] else tokens


def is_markup(token: int) -> bool:
    """Whether that token only ends a turn. A stop token such as </answer> also says something."""
    if token in chat.ends:
        return True
    added = chat.added.get(token) if token in stops else None
    return added is not None and added.special and not added.content.startswith("</")


def decode(turns: list[list[int]]) -> list[str]:
    said = (tokens[:-1] if tokens and is_markup(tokens[-1]) else tokens for tokens in turns)
    return [chat.tokenizer.decode(tokens, skip_special_tokens=False) for tokens in said]
