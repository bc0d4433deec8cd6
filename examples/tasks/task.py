"""A reward, and an agent with a tool, for the sums in ../smollm/sums.csv."""

import re
from typing import Any

SUM = re.compile(r"(\d{1,9})\s*\+\s*(\d{1,9})")


def right(completion: str, answer: str) -> bool:
    """The last number must be the answer."""
    return re.findall(r"\d+", completion)[-1:] == [answer]


def finished(truncated: bool) -> bool:
    return not truncated


async def with_calculator(prompt: Any, dialogue: Any) -> dict[str, float]:
    """If the policy writes a sum, it is told the result, and answers again."""
    dialogue.observe(prompt)
    call = SUM.search(await dialogue.generate())
    if call:
        dialogue.observe(f"The calculator says {int(call[1]) + int(call[2])}. What is the answer?")
        await dialogue.generate()
    return {"reward": 0, "used_tool": bool(call)}
