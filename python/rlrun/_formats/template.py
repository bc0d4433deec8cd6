"""A model's chat template, rendered as transformers renders it."""

import contextlib
import datetime
import functools
import json
from collections.abc import Iterator
from typing import Any, NoReturn

import jinja2
import jinja2.ext
import jinja2.nodes
import jinja2.sandbox

from . import Refusal

Messages = list[dict[str, Any]]
Arguments = dict[str, Any]

# Stands for a message's text, to find what the template puts around it.
MARK = "rlrun0turn0mark"
USER = {"role": "user", "content": "."}
MARKED_TURN = {"role": "assistant", "content": MARK}
# For a template that would leave these out.
OTHER_ROLES = {"developer": "system", "human": "user", "function": "tool", "ipython": "tool"}
REASONING_FIELDS = ("reasoning_content", "thinking", "reasoning")


class Generation(jinja2.ext.Extension):
    """Some templates wrap the assistant's text in this tag, which changes nothing."""

    tags = {"generation"}

    def parse(self, parser: Any) -> Any:
        next(parser.stream)
        return jinja2.nodes.Scope(
            parser.parse_statements(("name:endgeneration",), drop_needle=True)
        )


def refuse(message: object) -> NoReturn:
    raise Refusal(f"the model's chat template refuses this conversation: {message}")


def make_environment(date: str) -> Any:
    environment = jinja2.sandbox.ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=[Generation, jinja2.ext.loopcontrols]
    )
    environment.filters["tojson"] = lambda value, ensure_ascii=False, **how: json.dumps(
        value, ensure_ascii=ensure_ascii, **how
    )
    environment.globals["raise_exception"] = refuse
    try:
        day = datetime.datetime.fromisoformat(date) if date else datetime.datetime.now()
    except ValueError as error:
        raise Refusal(f"model.date is '{date}', and not such as '2026-01-31'") from error
    environment.globals["strftime_now"] = day.strftime
    return environment


def reasoning_of(message: dict[str, Any]) -> Any:
    return next((message[key] for key in REASONING_FIELDS if key in message), None)


def function_of(call: dict[str, Any]) -> dict[str, Any]:
    function: dict[str, Any] = call.get("function", call)
    return function


def with_other_arguments(message: dict[str, Any]) -> dict[str, Any]:
    """A tool call's arguments as an object if they are its JSON, and the other way round."""
    calls = json.loads(json.dumps(message.get("tool_calls", [])))
    for function in map(function_of, calls):
        given = function.get("arguments", {})
        is_text = isinstance(given, str)
        function["arguments"] = (
            json.loads(given or "{}") if is_text else json.dumps(given, ensure_ascii=False)
        )
    return message | {"tool_calls": calls} if calls else message


def functions_in(messages: Messages) -> list[dict[str, Any]]:
    return [function_of(call) for message in messages for call in message.get("tool_calls", [])]


def forms_of(messages: Messages) -> Iterator[Messages]:
    """Yield the chat as given, then with other forms of tool arguments and absent content."""
    for convert in dict, with_other_arguments:
        for absent in {}, {"content": ""}, {"content": None}:
            with contextlib.suppress(ValueError):
                yield [absent | convert(message) for message in messages]


def has_json_in_json(messages: Messages, text: str) -> bool:
    given = (function.get("arguments") for function in functions_in(messages))
    return any(
        isinstance(each, str) and json.dumps(each, ensure_ascii=False) in text for each in given
    )


class Template:
    def __init__(self, sources: dict[str, str], defaults: Arguments, date: str) -> None:
        """`sources` are by name. `defaults` has the special tokens and the run's arguments."""
        environment = make_environment(date)
        try:
            trees = {name: environment.parse(source) for name, source in sources.items()}
            self.compiled = {name: environment.from_string(tree) for name, tree in trees.items()}
        except jinja2.TemplateSyntaxError as error:
            raise Refusal(f"the model's chat template, line {error.lineno}: {error}") from error
        self.variables = {
            node.name for tree in trees.values() for node in tree.find_all(jinja2.nodes.Name)
        }
        self.defaults = {"tools": None, "documents": None} | defaults
        self.understands = functools.cache(self.understands_uncached)

    def render(self, messages: Messages, awaits_reply: bool, arguments: Arguments) -> str:
        """Render messages that are plain, or that `adapt` has given."""
        variables = self.defaults | arguments
        has_own = variables["tools"] is not None and "tool_use" in self.compiled
        template = self.compiled["tool_use" if has_own else "default"]
        try:
            return str(
                template.render(variables, messages=messages, add_generation_prompt=awaits_reply)
            )
        except (jinja2.TemplateError, TypeError, ValueError) as error:
            refuse(error)

    def try_render(self, messages: Messages, awaits_reply: bool = False) -> str:
        """Render the messages, or return "" if the template refuses them."""
        try:
            return self.render(messages, awaits_reply, {})
        except Refusal:
            return ""

    def understands_uncached(self, role: str, kind: str) -> bool:
        """Whether it writes a content of that kind. Many write nothing, or Python's repr."""
        content = {"plain": MARK, "object": {"key": MARK}}.get(kind, [{"type": kind, kind: MARK}])
        message = {"role": role, "content": content}
        before = {"assistant": [USER], "tool": [USER, {"role": "assistant", "content": "."}]}
        usual = OTHER_ROLES.get(role, role)
        text = self.try_render([*before.get(usual, []), message, *[USER] * (usual == "system")])
        if kind == "plain":
            return MARK in text
        if kind == "object":
            return json.dumps(content) in text
        return MARK in text and f"{MARK}'" not in text and f'{MARK}"' not in text

    def adapt_message(self, role: str, content: str, fields: str) -> dict[str, Any]:
        if role in OTHER_ROLES and not self.understands(role, "plain"):
            role = OTHER_ROLES[role]
        message: dict[str, Any] = {"role": role, "content": content} | json.loads(fields or "{}")
        given = message["content"]
        if given is None:
            del message["content"]
        elif isinstance(given, list) and all(isinstance(p, dict) and "type" in p for p in given):
            if not given or not all(self.understands(role, part["type"]) for part in given):
                message["content"] = content
                if thoughts := [part.get("thinking", "") for part in given if "thinking" in part]:
                    message.setdefault("reasoning_content", "".join(thoughts))
        elif not isinstance(given, str) and not self.understands(role, "object"):
            message["content"] = content
        if (reasoning := reasoning_of(message)) is not None:
            message = {"thinking": reasoning} | message | {"reasoning_content": reasoning}
        return message

    def writes_calls(self, messages: Messages, arguments: Arguments) -> bool:
        renamed = json.loads(json.dumps(messages))
        for function in functions_in(renamed):
            function["name"] = MARK
        return not functions_in(renamed) or MARK in self.render(renamed, False, arguments)

    def adapt(
        self, given: list[list[str]], awaits_reply: bool, arguments: Arguments
    ) -> tuple[Messages, str]:
        """The messages in a form that the template takes, and its text for them.

        Templates disagree on the form of a tool call. If the file's is refused, left out or
        encoded twice, the others are tried.
        """
        messages = [self.adapt_message(*message) for message in given]
        for form in forms_of(messages) if functions_in(messages) else []:
            with contextlib.suppress(Refusal):
                text = self.render(form, awaits_reply, arguments)
                if not has_json_in_json(form, text) and self.writes_calls(form, arguments):
                    return form, text
        try:
            return messages, self.render(messages, awaits_reply, arguments)
        except Refusal:
            messages = [{"content": ""} | message for message in messages]
            return messages, self.render(messages, awaits_reply, arguments)
