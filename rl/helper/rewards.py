"""The rewards whose rules people know from Python."""

import re

from . import Refusal


def compiled(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern, re.DOTALL)
    except re.error as error:
        raise Refusal(f"the pattern {pattern!r} is no regular expression: {error}") from error


def has_group(pattern: str) -> bool:
    return compiled(pattern).groups > 0


def matches(pattern: str, text: str, answer: str) -> bool:
    """With a group, what that takes in the last match must be the answer."""
    found = list(compiled(pattern).finditer(text))
    if not found or not has_group(pattern):
        return bool(found)
    return (found[-1][1] or "").strip() == answer.strip()


def last_box(text: str) -> str | None:
    _, found, rest = text.rpartition("\\boxed{")
    depth = 1
    for index, character in enumerate(rest if found else ""):
        depth += {"{": 1, "}": -1}.get(character, 0)
        if depth == 0:
            return rest[:index]
    return None


def has_words(text: str) -> bool:
    return re.search(r"[^\W\d]{2}|\n", re.sub(r"\\[a-z]+", "", text)) is not None


def is_same_maths(text: str, answer: str) -> bool:
    """Only a marked result counts, or a reply that lists many numbers could win."""
    import math_verify

    said = last_box(text)
    if said is None and "####" in text:
        said = text.rpartition("####")[2].strip()
    if said is None and "\\boxed" not in text and not has_words(text.strip()):
        said = text.strip()
    wanted = (last_box(answer) or answer).strip().strip("$")
    if not said:
        return False
    return said == wanted or bool(
        math_verify.verify(*(math_verify.parse(f"\\boxed{{{each}}}") for each in (wanted, said)))
    )
