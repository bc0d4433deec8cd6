"""monarch_peer.py PART: Monarch's side of the parts in parts.hpp, for the cases that it has.

It has no tasks, object store, placement groups or restarts by the runtime.
"""

import itertools
from typing import Any

import measure
from measure import FAR, GIB, NEAR, median_of, pipelined_rate, report, timed
from monarch.actor import (
    Actor,
    attach_to_workers,
    enable_transport,
    endpoint,
    run_worker_loop_forever,
    this_host,
)


def wait(futures: list[Any]) -> None:
    for future in futures:
        future.get()


def call_rate(targets: Any) -> float:
    turns = itertools.cycle([targets.slice(rank=rank) for rank in range(targets.size())])
    return pipelined_rate(lambda: next(turns).nop.call_one(), wait)


class Probe(Actor):
    def __init__(self) -> None:
        self.target = bytearray()

    @endpoint
    def nop(self) -> None:
        pass

    @endpoint
    def call_rate(self, targets: Any) -> float:
        return call_rate(targets)

    @endpoint
    def time_fetch(self, source: Any) -> float:
        def fetch() -> None:
            self.target = self.target or bytearray(GIB)
            source.read_into(memoryview(self.target), timeout=120).get()

        return timed(fetch)[0]


def ready_probes(count: int, host: Any = None) -> Any:
    probes = (host or this_host()).spawn_procs({"rank": count}).spawn("probe", Probe)
    probes.nop.call().get()
    return probes


def measure_calls(prefix: str, probe: Any) -> None:
    measure.report_round_trip(prefix + "call", lambda: probe.nop.call_one().get())
    report(prefix + "calls_per_s", pipelined_rate(probe.nop.call_one, wait))


def calls() -> None:
    measure_calls("", ready_probes(1))


def lives() -> None:
    report("cluster_start_ms", 1e3 * timed(lambda: ready_probes(1))[0])
    report("actor_start_ms", 1e3 * median_of(3, lambda: timed(lambda: ready_probes(1))[0]))


def idle() -> None:
    _probe = ready_probes(1)
    measure.stay_idle()


def crowds() -> None:
    targets = ready_probes(8)
    report("one_to_many_per_s", call_rate(targets))
    report("many_to_many_per_s", sum(ready_probes(4).call_rate.call(targets).get().values()))


def far_node() -> None:
    run_worker_loop_forever(ca="trust_all_connections", address=f"tcp://{FAR}:7200")


def across() -> None:
    # It loads PyTorch, which would count against the other parts.
    from monarch.rdma import RDMABuffer

    enable_transport(f"tcp://{NEAR}:7201")
    host = attach_to_workers(ca="trust_all_connections", workers=[f"tcp://{FAR}:7200"])
    probe = ready_probes(1, host)
    measure_calls("remote_", probe)
    source = RDMABuffer(memoryview(bytearray(b"1") * GIB))
    for case, repeats in ("fetch_fresh_gib_per_s", 1), ("fetch_gib_per_s", 3):
        report(case, median_of(repeats, lambda: 1 / probe.time_fetch.call_one(source).get()))


if __name__ == "__main__":
    measure.run_part(calls, lives, idle, crowds, across, far_node)
