"""The user's advantage function. rl/environments/users_advantages.cpp calls it for each group."""

import math
from typing import Any

from .._formats import Refusal
from .functions import Function, as_number, failure_of, run


def compute(target: str, rewards: list[float], **offered: Any) -> list[float]:
    function = Function.load(target)
    try:
        result = run(function.result({"rewards": [float(each) for each in rewards]} | offered))
    except Exception as error:
        raise failure_of(target, error) from error
    given = [*map(as_number, result)] if hasattr(result, "__iter__") else []
    advantages = [each for each in given if each is not None and math.isfinite(each)]
    if not len(given) == len(advantages) == len(rewards):
        raise Refusal(
            f"{target} must return a finite number for each of the rewards {rewards}, but "
            f"returned {result!r:.200}"
        )
    return advantages
