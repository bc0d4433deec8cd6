"""A model's tokenizer and chat template, used as transformers uses them."""

import datetime
import json
from typing import Any, NoReturn

import jinja2
import jinja2.ext
import jinja2.sandbox
import tokenizers

from . import Refusal

Messages = list[dict[str, str]]

# Stands for the policy's turn, to find what the template puts after one.
MARK = "rlrun0turn0mark"


class Generation(jinja2.ext.Extension):
    """Some templates wrap the assistant's text in this tag, which changes nothing."""

    tags = {"generation"}

    def parse(self, parser: Any) -> Any:
        next(parser.stream)
        return parser.parse_statements(("name:endgeneration",), drop_needle=True)


def refuse(message: str) -> NoReturn:
    raise Refusal(f"the model's chat template refuses this conversation: {message}")


def compile_template(source: str) -> Any:
    environment = jinja2.sandbox.ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=[Generation, jinja2.ext.loopcontrols]
    )
    environment.filters["tojson"] = lambda value, **how: json.dumps(
        value, **{"ensure_ascii": False, **how}
    )
    environment.globals["raise_exception"] = refuse
    environment.globals["strftime_now"] = lambda form: datetime.datetime.now().strftime(form)
    return environment.from_string(source)


class Chat:
    def __init__(self, files: dict[str, str]) -> None:
        self.tokenizer = tokenizers.Tokenizer.from_str(files["tokenizer.json"])
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()
        settings = json.loads(files.get("special_tokens_map.json", "{}"))
        settings.update(json.loads(files.get("tokenizer_config.json", "{}")))
        self.marks = {
            key: value["content"] if isinstance(value, dict) else value
            for key, value in settings.items()
            if key.endswith("_token") and isinstance(value, str | dict)
        }
        source = files.get("chat_template.jinja") or settings.get("chat_template")
        if isinstance(source, list):
            source = {each["name"]: each["template"] for each in source}.get("default")
        self.template = compile_template(source) if source else None

    def render(self, messages: Messages, awaits_reply: bool) -> str:
        if self.template is None:
            return "\n".join(message["content"] for message in messages)
        return str(
            self.template.render(
                messages=messages,
                add_generation_prompt=awaits_reply,
                tools=None,
                documents=None,
                **self.marks,
            )
        )

    def encode(self, text: str, opens: bool) -> list[int]:
        # A template writes the start mark itself.
        marked = opens and self.template is None
        return list(self.tokenizer.encode(text, add_special_tokens=marked).ids)


chat: Chat


def load(files: dict[str, str]) -> None:
    global chat
    chat = Chat(files)


def end_tokens(stops: list[str]) -> list[int]:
    """The tokenizer's own, and one for each of `stops`."""
    ends = [chat.tokenizer.token_to_id(chat.marks.get("eos_token", ""))]
    for stop in stops:
        tokens = chat.encode(stop, opens=False)
        if len(tokens) != 1:
            raise Refusal(f"the stop token {stop!r} is {len(tokens)} tokens of this model, not one")
        ends += tokens
    return [token for token in ends if token is not None]


def opening(messages: Messages, awaits_reply: bool) -> list[int]:
    return chat.encode(chat.render(messages, awaits_reply), opens=True)


def reply(messages: Messages, last_token: int) -> list[int]:
    """What follows a turn of the policy's, up to its next one."""
    if chat.template is None:
        return chat.encode(chat.render(messages, True), opens=False)
    before = [{"role": "user", "content": "."}, {"role": "assistant", "content": MARK}]
    _, found, after = chat.render(before + messages, True).partition(MARK)
    if not found:
        raise Refusal("the model's chat template leaves out the assistant's earlier turns")
    tokens = chat.encode(after, opens=False)
    # The policy has usually closed its turn itself.
    return tokens[1:] if tokens[:1] == [last_token] else tokens


def answer(text: str) -> list[int]:
    """A turn of the assistant's, with the token that ends it."""
    before = [{"role": "user", "content": "."}, {"role": "assistant", "content": MARK}]
    closing = chat.encode(chat.render(before, False).partition(MARK)[2], opens=False)[:1]
    if not closing or closing[0] not in chat.tokenizer.get_added_tokens_decoder():
        closing = end_tokens([])
    return chat.encode(text, opens=False) + closing


def decode(turns: list[list[int]]) -> list[str]:
    return [chat.tokenizer.decode(tokens, skip_special_tokens=True) for tokens in turns]
