"""Timing for the peers, by the methods of measure.hpp and probe.hpp."""

import os
import socket
import statistics
import sys
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

WINDOW_SECONDS = 1.5
IN_FLIGHT, TOP_UP = 1000, 100
MIB, GIB = 1 << 20, 1 << 30
LARGE = 256 * MIB
# The first four hosts of the test bed.
HOSTS = [f"10.77.0.10{number}" for number in range(1, 5)]
NEAR, FAR = HOSTS[:2]

# The peers print notices too, which must not get among the figures.
_figures = os.fdopen(os.dup(1), "w", buffering=1)


def report(case: str, value: float) -> None:
    print(case, value, file=_figures)


def timed(action: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = action()
    return time.perf_counter() - start, result


def median_of(repeats: int, measure: Callable[[], float]) -> float:
    return statistics.median(measure() for _ in range(repeats))


def durations(action: Callable[[], Any], warm_up: int) -> list[float]:
    """Of each call of `action`, back to back for one window."""
    for _ in range(warm_up):
        action()
    samples, deadline = [], time.perf_counter() + WINDOW_SECONDS
    while time.perf_counter() < deadline:
        samples.append(timed(action)[0])
    return samples


def rate_of(action: Callable[[], Any], warm_up: int) -> float:
    return 1 / statistics.fmean(durations(action, warm_up))


def report_round_trip(name: str, action: Callable[[], Any]) -> None:
    trips = sorted(durations(action, 300))
    report(f"{name}_p50_us", 1e6 * trips[len(trips) // 2])
    report(f"{name}_p99_us", 1e6 * trips[len(trips) * 99 // 100])


def pipelined_rate(submit: Callable[[], Any], wait: Callable[[list[Any]], Any]) -> float:
    pending = deque(submit() for _ in range(IN_FLIGHT))

    def advance() -> None:
        wait([pending.popleft() for _ in range(TOP_UP)])
        pending.extend(submit() for _ in range(TOP_UP))

    rate = TOP_UP * rate_of(advance, 10)
    wait(list(pending))
    return rate


def own_address() -> str:
    return socket.gethostbyname(socket.gethostname())


def stay_idle() -> None:
    """For footprint.py."""
    print("ready", file=_figures)
    sys.stdin.read()


def run_part(*parts: Callable[[], None]) -> NoReturn:
    """Run the one that the command line names. The end of the namespace ends what it started."""
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    if any(route.split()[1] == "00000000" for route in routes):
        sys.exit("the peers probe outside addresses: run this where there is no route out")
    named = {part.__name__: part for part in parts}
    if len(sys.argv) != 2 or sys.argv[1] not in named:
        sys.exit("name one of: " + ", ".join(named))
    os.dup2(2, 1)
    named[sys.argv[1]]()
    os._exit(0)
