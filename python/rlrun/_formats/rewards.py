"""The reward `regex`, whose patterns people know from Python."""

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
