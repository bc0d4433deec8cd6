"""The Python actor of tests/programs/bilingual.cpp."""

import dataclasses


@dataclasses.dataclass
class Score:
    points: float
    notes: list


class Peer:
    def __init__(self, greeting, offset):
        self.greeting, self.offset, self.total = greeting, offset, 0

    def echo(self, everything):
        return everything

    def score(self, how):
        return {
            "dataclass": Score(self.offset, [self.greeting]),
            "missing": {"points": 1},
            "extra": {"points": 1, "notes": [], "pionts": 2},
            "deep": {"points": 1, "notes": ["a", None]},
        }[how]

    def count(self, end):
        yield from range(end)

    async def drain(self, numbers, tally, boxed):
        async for number in numbers:
            await tally.add.call(number)
        return bytes(await boxed)
