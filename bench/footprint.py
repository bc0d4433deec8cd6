"""footprint.py COMMAND...: the memory and CPU use of an idle cluster.

It must be the first process of a PID namespace, and measures all the others. The command says
"ready", and then waits for the end of its input.
"""

import subprocess
import sys
import time
from pathlib import Path

SETTLING_SECONDS, WINDOW_SECONDS = 3, 10


def others() -> list[Path]:
    return [path for path in Path("/proc").glob("[0-9]*") if path.name != "1"]


def cpu_nanoseconds() -> dict[Path, int]:
    threads = [thread for process in others() for thread in process.glob("task/*/schedstat")]
    return {thread: int(thread.read_text().split()[0]) for thread in threads}


def pss_mib(process: Path) -> float:
    if "zombie" in (process / "status").read_text():
        return 0
    words = (process / "smaps_rollup").read_text().split()
    return int(words[words.index("Pss:") + 1]) / 1024


def main() -> None:
    with subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as driver:
        if driver.stdout is None or driver.stdout.readline() != b"ready\n":
            sys.exit("the command did not get ready")
        time.sleep(SETTLING_SECONDS)
        before = cpu_nanoseconds()
        time.sleep(WINDOW_SECONDS)
        busy = sum(now - before.get(thread, 0) for thread, now in cpu_nanoseconds().items())
        print("idle_cpu_percent", busy / 1e7 / WINDOW_SECONDS)
        print("idle_pss_mib", sum(map(pss_mib, others())))


if __name__ == "__main__":
    main()
