"""A user's Jinja2 template for rl.sh."""

import os
import shlex
from typing import Any

import jinja2

from . import Refusal


def for_sbatch(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def render(path: str, texts: dict[str, str], others: dict[str, Any], lines: dict[str, str]) -> str:
    """`texts` are the user's names and paths; `lines` are rlrun's own, with those quoted."""
    quoted: dict[str, str] = {}

    def set_aside(text: str) -> str:
        """Whatever the rendered text then holds of `texts` has not been quoted."""
        mark = f"\0{len(quoted)}\0"
        quoted[mark] = text
        return mark

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(os.path.dirname(path), encoding="utf-8-sig"),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
    )
    environment.filters["quote"] = lambda value: set_aside(shlex.quote(str(value)))
    environment.filters["sbatch"] = lambda value: set_aside(for_sbatch(str(value)))
    marks = {name: set_aside(line) for name, line in lines.items()}
    try:
        script = environment.get_template(os.path.basename(path)).render(texts | others | marks)
    except jinja2.TemplateSyntaxError as error:
        raise Refusal(f"{error.filename}:{error.lineno}: {error.message}") from error
    except jinja2.TemplateNotFound as error:
        raise Refusal(
            f"cannot read the template {error.name} in {os.path.dirname(path)}"
        ) from error
    except (jinja2.TemplateError, UnicodeError) as error:
        raise Refusal(f"{path}: {error}") from error
    for name, text in sorted(texts.items(), key=lambda each: -len(each[1])):
        if shlex.quote(text) != text and text in script:
            raise Refusal(
                f"{path}: {name} is {text!r}, which a shell would take apart; write "
                f"{{{{ {name} | quote }}}}, or {{{{ {name} | sbatch }}}} after #SBATCH"
            )
    if marks["command"] not in script and "--symmetric" not in script:
        raise Refusal(f"{path} never starts rlrun; end it with a line {{{{ command }}}}")
    for mark, text in reversed(quoted.items()):
        script = script.replace(mark, text)
    return str(script).lstrip()
