"""ledger.cpp, with Python actors and callers."""

import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import rlrun


@rlrun.actor
class Ledger:
    def __init__(self):
        self.pages = {}

    def add(self, series, amount):
        count, total = self.pages.get(series, (0, 0))
        self.pages[series] = count + 1, total + amount
        return count + 1

    def save(self):
        return self.pages

    def restore(self, pages):
        self.pages = pages


@rlrun.actor
class Caller:
    """It may be killed too, so what it has been answered is in a file, named after its series."""

    def __init__(self):
        self.series, self.sent = uuid.uuid4().hex, 0
        self.answers = Path("answers", self.series).open("wb", buffering=0)  # noqa: SIM115

    def add_some(self, ledger):
        amounts = range(self.sent + 1, self.sent + 9)
        self.sent += len(amounts)
        counts = [ledger.add.call(self.series, amount) for amount in amounts]
        for amount, count in zip(amounts, counts, strict=True):
            self.answers.write(b"+" if count.get() == amount else b"!")


def keep_calling(caller, ledger):
    while not Path("stop").exists():
        try:
            caller.add_some.call(ledger).get()
        except rlrun.Restarted:
            continue  # It begins a new series.


with rlrun.init():
    Path("answers").mkdir()
    keeper, nodes = rlrun.supervise(max_restarts=1000, backoff=0), rlrun.nodes()
    ledger = Ledger.options(
        name="ledger", on={"role": "worker"}, supervisor=keeper, retry=True, snapshot=True
    ).spawn()
    callers = [
        Caller.options(name=f"caller{rank}", on=nodes[rank % len(nodes)], supervisor=keeper).spawn()
        for rank in range(4)
    ]
    with ThreadPoolExecutor(4) as threads:
        loops = threads.map(keep_calling, callers, [ledger] * 4)
        print("adding", flush=True)
        list(loops)
    pages, answered = ledger.save.call().get(), 0
    for file in Path("answers").iterdir():
        answers, (count, total) = file.read_text(), pages.get(file.name, (0, 0))
        assert "!" not in answers and count >= len(answers), file
        assert total == count * (count + 1) // 2, file
        answered += len(answers)
    assert answered > 0
    print(answered, "adds count exactly once")
