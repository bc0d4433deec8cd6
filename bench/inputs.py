"""inputs.py RLRUN: what each reader of users' input costs, at one size and at ten times that.

Each reading is a process of its own. Its figures are its CPU time and its peak memory.
"""

import asyncio
import json
import os
import sys
import tempfile
import traceback
import urllib.request
from collections.abc import Callable
from pathlib import Path

from measure import report

from rlrun._environments.dialogue import Dialogue, Reply
from rlrun._environments.endpoint import Endpoint
from rlrun._formats import prompts

QUESTION = "A train leaves at noon. How far has it come by the evening? " * 4


def usage_of(action: Callable[[int], object], size: int) -> tuple[float, float]:
    """Run `action` in a child, and return its CPU seconds and its peak in MiB."""
    if (child := os.fork()) == 0:
        try:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            action(size)
        except Exception:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    _, status, usage = os.wait4(child, 0)
    if status != 0:
        sys.exit(f"a child failed at the size {size}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def measure(
    name: str, size: int, write: Callable[[int], object], read: Callable[[int], object]
) -> None:
    for count in size, 10 * size:
        # The child that writes keeps this process, and so the next child, small.
        usage_of(write, count)
        seconds, peak = usage_of(read, count)
        report(f"{name}_{count}_s", seconds)
        report(f"{name}_{count}_mib", peak)


def write_prompts(name: str, count: int) -> None:
    import pandas  # type: ignore[import-untyped, import-not-found, unused-ignore]

    table = pandas.DataFrame({"prompt": f"{n}. {QUESTION}", "answer": str(n)} for n in range(count))
    if name.endswith(".parquet"):
        table.to_parquet(name, row_group_size=10_000)
    elif name.endswith(".csv"):
        table.to_csv(name, index=False)
    else:
        table.to_json(name, orient="records", lines=name.endswith(".jsonl"))


def measure_prompts(kind: str) -> None:
    name = f"rows.{kind}"
    measure(
        f"{kind}_rows",
        30_000,
        lambda count: write_prompts(name, count),
        lambda _: prompts.read(name, "", "train", "", "", "compare", os.devnull),
    )


def write_batch_log(groups: int) -> None:
    turns = [
        {"messages": [{"role": "user", "content": QUESTION}], "tokens": [1000] * 64},
        {"reply": QUESTION, "version": 0, "logprobs": [-0.5] * 256, "tokens": [1000] * 256},
    ]
    episode = {"reward": 1, "advantage": 0, "truncated": False, "length": 256, "figures": {}}
    group = {"format": 1, "step": 1, "env": "sums", "prompt": QUESTION, "answer": "2"}
    group["episodes"] = [episode | {"turns": turns}] * 8
    Path("out/batches").mkdir(parents=True, exist_ok=True)
    with Path("out/batches/step_1.jsonl").open("w") as log:
        for n in range(groups):
            line = {"prompt_id": f"{n:012x}", "position": n} | group
            print(json.dumps(line, separators=(",", ":")), file=log)


def write_job_group(tasks: int) -> None:
    script = "".join(f"  echo line {n} of the script\n" for n in range(250))
    documents = (f"name: task{n}\nrun: |\n{script}" for n in range(tasks))
    Path("job.yaml").write_text("---\n".join(["name: group\nexecution: parallel\n", *documents]))


def write_request(messages: int) -> None:
    chat = [{"role": "user", "content": QUESTION}] * messages
    Path("request.json").write_text(json.dumps({"messages": chat}))


async def answer_request() -> None:
    dialogue = Dialogue(0, 1, (endpoint := Endpoint(60)).open)
    dialogue.replies.put_nowait(Reply("Far."))
    request = urllib.request.Request(
        endpoint.open(dialogue) + "/chat/completions",
        Path("request.json").read_bytes(),
        {"Authorization": f"Bearer {dialogue.api_key}"},
    )
    await asyncio.to_thread(urllib.request.urlopen, request)


def main() -> None:
    def rlrun(*words: str) -> Callable[[int], object]:
        return lambda _: os.execv(sys.argv[1], ["rlrun", *words])

    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for kind in "jsonl", "csv", "parquet", "json":
            measure_prompts(kind)
        measure("logged_groups", 500, write_batch_log, rlrun("samples", "out", "--json"))
        measure("group_tasks", 12, write_job_group, rlrun("group", "job.yaml", "--dry-run"))
        measure("request_messages", 5000, write_request, lambda _: asyncio.run(answer_request()))


if __name__ == "__main__":
    main()
