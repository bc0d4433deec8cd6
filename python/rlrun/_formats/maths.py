"""The reward `math-env`: whether the result that a reply marks has the answer's value."""

import decimal
import math
import re
import signal
from collections.abc import Callable
from typing import Any

THOUGHT_TAGS = "think|thinking|thought|reasoning|seed:think"
THOUGHT_START = re.compile(rf"<(?:{THOUGHT_TAGS})>|\[THINK\]|<\|begin_of_thought\|>")
THOUGHT_END = re.compile(rf"</(?:{THOUGHT_TAGS})>|\[/THINK\]|<\|end_of_thought\|>")
LABEL = re.compile(r"(?:####|\banswer\**(?: is\b\**:?| ?:))[\s*]*", re.IGNORECASE)
# Display maths, or else up to the end of the sentence or the line.
STATEMENT = re.compile(r"\$\$[^$]+\$\$|\\\[[\s\S]+?\\\]|.*?\.(?= +[A-Z])|.+")
THIN_SPACE = re.compile(r"(?<=\d)\\[, ](?=\d{3}\b)")
SCALED = re.compile(r"(?<!\s)\s*\\(?:text|mathrm)\{\s*(thousand|million|billion)\b[^}]*\}")
SCALES = {"thousand": 3, "million": 6, "billion": 9}
# Such as "18 eggs". "2 million" and "3 or more" are not 2 and 3.
WITH_UNIT = re.compile(r"(\S*[\d%$}])\**((?: +[^\W\d]{2,}){1,3})")
NO_UNIT = re.compile(r"\b(or|not|pi|squared|cubed|dozen|hundred|thousand|\w+illion)\b", re.I)

DECIMAL = r"(?<![\w.])(\d+(?:\.\d+)?)"
TIMES_TEN = re.compile(
    DECIMAL + r"\s*(?:\\times|\\cdot|[*×x])\s*10\s*\^\s*"
    r"(?:\{\s*([-+]?\d{1,3})\s*\}|([-+]?\d{1,3})(?!\d))"
)
WITH_E = re.compile(DECIMAL + r"[eE]([-+]?\d{1,3})(?![\w.])()")
MAX_EXPONENT = 999
MAX_RESULT_LENGTH = 2000
MAX_CPU_SECONDS = 5


def after_thinking(text: str, is_opened: bool) -> str:
    """Return what follows the thinking, if that ends. `is_opened`: the prompt has begun it."""
    *thoughts, rest = THOUGHT_END.split(text)
    return "" if THOUGHT_START.search(rest) or (is_opened and not thoughts) else rest


def last_box(text: str) -> str | None:
    _, found, rest = text.replace("\\boxed{}", "").rpartition("\\boxed")
    if not found or not (rest := rest.lstrip()).startswith("{"):
        return None
    depth = 0
    for brace in re.finditer(r"\\.|[{}]", rest):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if depth == 0:
            return rest[1 : brace.start()]
    return None


def has_words(text: str) -> bool:
    return re.search(r"[^\W\d]{2}|\n", re.sub(r"\\[a-z]+", "", text)) is not None


def bare(result: str) -> str:
    """Strip a full stop, emphasis and math delimiters from a result."""
    result = THIN_SPACE.sub("", result).strip().removesuffix(".").strip("* ").removesuffix(".")
    for opening, closing in ("$$", "$$"), ("$", "$"), ("\\(", "\\)"), ("\\[", "\\]"):
        if result.startswith(opening) and result.endswith(closing):
            result = result[len(opening) : -len(closing)]
    return result.strip()


def marked_result(text: str) -> str:
    """Return the marked result. If any number counted, a reply that lists many could win."""
    if "\\boxed" in text.replace("\\boxed{}", ""):
        return bare(last_box(text) or "")
    _, tagged, inside = text.rpartition("</answer>")[0].rpartition("<answer>")
    if tagged:
        text = inside.partition("</answer>")[0]
    if labels := list(LABEL.finditer(text)):
        rest = text[labels[-1].end() :]
        text = statement[0] if (statement := STATEMENT.match(rest)) else ""
        if labels[-1][0].startswith("#") and text.endswith("."):
            text = rest.partition("\n")[0]  # It may be a numbered heading.
    elif not tagged and has_words(text.strip()):
        return ""
    result = bare(text)
    measured = WITH_UNIT.fullmatch(result)
    return bare(measured[1]) if measured and not NO_UNIT.search(measured[2]) else result


def written_out(number: re.Match[str]) -> str:
    """Write a number without its exponent. As floats, 4.5e33 and 45e32 could differ."""
    exponent = int(number[2] or number[3])
    return format(decimal.Decimal(f"{number[1]}e{exponent}"), "f")


def leading_zeros(expressions: list[Any]) -> int:
    """Count the zeros after the decimal point of the smallest number in the expressions."""
    import sympy

    zeros = 0
    for expression in expressions:
        if isinstance(expression, sympy.MatrixBase):
            expression = sympy.Tuple(*expression)
        parts = sympy.preorder_traversal(expression) if isinstance(expression, sympy.Basic) else []
        for part in parts:
            if isinstance(part, sympy.Expr) and part.is_number:
                size = abs(part.evalf(5))
                if isinstance(size, sympy.Float) and 0 < size < 1:
                    zeros = max(zeros, -math.floor(sympy.log(size, 10)) - 1)
    return min(zeros, MAX_EXPONENT)


def within_cpu_limit(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """Call the function, and interrupt it as math-verify does, but by CPU time.

    By the wall clock, a right answer would get 0 on a busy node, or in a job that was suspended.
    """
    from math_verify.errors import TimeoutException

    def interrupt(*_: object) -> None:
        raise TimeoutException

    signal.signal(signal.SIGVTALRM, interrupt)
    # It repeats, since math-verify catches the exception and goes on to other readings.
    signal.setitimer(signal.ITIMER_VIRTUAL, MAX_CPU_SECONDS, MAX_CPU_SECONDS)
    try:
        return function(*arguments, **keywords)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def have_same_value(wanted: str, said: str) -> bool:
    from math_verify import LatexExtractionConfig, parse, verify
    from math_verify.errors import TimeoutException

    never = 10**8  # Given no limit of its own, math-verify would warn.
    latex = [LatexExtractionConfig()]
    try:
        gold, target = (
            within_cpu_limit(parse, f"\\boxed{{{each}}}", latex, parsing_timeout=never)
            for each in (wanted, said)
        )
        zeros = within_cpu_limit(leading_zeros, gold + target)
        # By itself it rounds to six places, so that all small numbers would be equal.
        places = 6 + zeros, 15 + zeros
        return bool(within_cpu_limit(verify, gold, target, *places, timeout_seconds=never))
    except (TimeoutException, ArithmeticError, TypeError, ValueError):
        return False


def is_right(text: str, answer: str, opens_thought: bool) -> bool:
    said, wanted = (
        marked_result(after_thinking(text, opens_thought)),
        bare(last_box(answer) or answer),
    )
    if not said or len(said) > max(MAX_RESULT_LENGTH, len(wanted)):
        return False
    scaled = (
        SCALED.sub(lambda word: f"*10^{{{SCALES[word[1]]}}}", each) for each in (wanted, said)
    )
    plain = tuple(TIMES_TEN.sub(written_out, each) for each in scaled)
    # 2e-1 may also have Euler's number.
    scientific = tuple(WITH_E.sub(written_out, each) for each in plain)
    readings = dict.fromkeys([scientific, plain])
    return any(pair[0] == pair[1] or have_same_value(*pair) for pair in readings)
