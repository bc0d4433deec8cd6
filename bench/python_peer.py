"""python_peer.py PART: Python on rlrun, doing what ray_peer.py does in Python on Ray."""

import itertools
import os
import signal
import time
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

import measure
import rl_step
from measure import GIB, LARGE, MIB, median_of, pipelined_rate, rate_of, report, timed

import rlrun


def private_mib() -> float:
    fields = Path("/proc/self/status").read_text().split()
    return int(fields[fields.index("RssAnon:") + 1]) / 1024


class Probe:
    def nop(self) -> None:
        pass

    def pid(self) -> int:
        return os.getpid()

    def read(self, array: Any) -> None:
        array[::4096].sum()

    def time_get(self, boxed: list[Any]) -> float:
        return timed(boxed[0].get)[0]


class Reader:
    def private_gain(self, boxed: list[Any]) -> float:
        before = private_mib()
        weights = boxed[0].get()["weights"]
        assert weights.max() == 1
        return private_mib() - before


class Sleeper:
    async def nop(self) -> None:
        pass

    async def count(self) -> AsyncIterator[int]:
        for number in itertools.count():
            yield number


RemoteProbe, RemoteSleeper = rlrun.actor(Probe), rlrun.actor(Sleeper)


@rlrun.task
def nop_task() -> None:
    pass


def first_probe() -> Any:
    rlrun.init()
    probe = RemoteProbe.spawn()
    probe.nop.call().get()
    return probe


def measure_calls(prefix: str, actor: Any) -> None:
    measure.report_round_trip(prefix + "call", lambda: actor.nop.call().get())
    report(prefix + "calls_per_s", pipelined_rate(actor.nop.call, rlrun.get))


def calls() -> None:
    measure_calls("", first_probe())
    report("tasks_per_s", pipelined_rate(nop_task.call, rlrun.get))


def coroutines() -> None:
    first_probe()
    sleeper = RemoteSleeper.spawn()
    measure_calls("async_", sleeper)
    stream, expected = sleeper.count.call(), itertools.count()

    def read() -> None:
        assert next(stream) == next(expected)

    report("stream_items_per_s", rate_of(read, 300))


def objects() -> None:
    import numpy as np
    import torch

    probe, count, payload = first_probe(), 5000, os.urandom(1024)
    seconds, held = timed(lambda: [rlrun.put(payload) for _ in range(count)])
    report("put_small_per_s", count / seconds)
    report("get_small_per_s", count / timed(lambda: [ref.get() for ref in held])[0])
    array = np.ones(MIB, np.uint8)
    report("put_and_read_mib_per_s", rate_of(lambda: probe.read.call(rlrun.put(array)).get(), 20))
    array = np.ones(LARGE, np.uint8)
    for case in "put_large_fresh_gib_per_s", "put_large_gib_per_s":
        held.clear()
        time.sleep(1.5)
        report(case, median_of(5, lambda: 0.25 / timed(lambda: held.append(rlrun.put(array)))[0]))
    report("get_large_us", 1e6 * median_of(5, lambda: probe.time_get.call([held.pop()]).get()))
    reader = rlrun.actor(Reader).spawn()
    for kind, ones in ("array", np.ones), ("tensor", torch.ones):
        for size in MIB, GIB:  # The first read imports the library.
            weights = rlrun.put({"weights": ones(size // 8, dtype=int)})
            gain = reader.private_gain.call([weights]).get()
        report(f"reader_of_gib_{kind}_private_mib", gain)


def seconds_to_restart(victim: Any) -> float:
    pid, start = victim.pid.call().get(), time.perf_counter()
    os.kill(pid, signal.SIGKILL)
    while victim.pid.call().get() == pid:
        pass
    return time.perf_counter() - start


def lives() -> None:
    report("cluster_start_ms", 1e3 * timed(first_probe)[0])
    report("actor_start_ms", 1e3 * median_of(3, lambda: timed(first_probe)[0]))
    victim = RemoteProbe.options(supervisor=rlrun.supervise(backoff=0), retry=True).spawn()
    report("actor_restart_ms", 1e3 * median_of(3, lambda: seconds_to_restart(victim)))


def pipeline() -> None:
    rlrun.init()
    nodes, role = rlrun.nodes(), rlrun.actor(rl_step.Role)
    rl_step.run(lambda index: role.options(on=nodes[-1 - index]).spawn(), "call", rlrun.get)


if __name__ == "__main__":
    measure.run_part(calls, coroutines, objects, lives, pipeline)
