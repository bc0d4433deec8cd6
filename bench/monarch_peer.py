"""monarch_peer.py PART: Monarch's side of the parts in parts.hpp, for the cases that it has.

It has no tasks, object store, placement groups or restarts by the runtime.
"""

import itertools
import subprocess
import sys
from typing import Any

import measure
import rl_step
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


class Role(Actor):
    """Without refs, each role sends its data straight to those that need it."""

    @endpoint
    def publish(self, rollouts: Any) -> None:
        self.weights: bytes = getattr(self, "weights", b"") or bytes(rl_step.WEIGHTS_BYTES)
        rollouts.load.call(self.weights).get()

    @endpoint
    def load(self, weights: bytes) -> None:
        self.loaded = weights

    @endpoint
    def generate(self, reward: Any, trainer: Any) -> None:
        sample = bytes(rl_step.SAMPLE_BYTES)
        trainer.add.call_one(sample, reward.score.call_one(sample).get()).get()

    @endpoint
    def score(self, sample: bytes) -> float:
        return float(sample[-1])

    @endpoint
    def add(self, sample: bytes, reward: float) -> None:
        self.read = reward + sample[-1]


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
    run_worker_loop_forever(
        ca="trust_all_connections", address=f"tcp://{measure.own_address()}:7200"
    )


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


def pipeline() -> None:
    near_node = subprocess.Popen([sys.executable, __file__, "far_node"])
    enable_transport(f"tcp://{NEAR}:7201")
    workers = [f"tcp://{host}:7200" for host in reversed(measure.HOSTS)]
    hosts = attach_to_workers(ca="trust_all_connections", workers=workers)

    def hire(name: str, nodes: int, each: int) -> tuple[Any, list[Any]]:
        mesh = hosts.slice(hosts=slice(nodes)).spawn_procs({"rank": each}).spawn(name, Role)
        return mesh, [mesh.slice(hosts=i % nodes, rank=i // nodes) for i in range(nodes * each)]

    all_rollouts, rollouts = hire("rollout", 4, rl_step.ROLLOUTS // 4)
    rewards = hire("reward", rl_step.REWARDS, 1)[1]
    trainers = hire("trainer", rl_step.TRAINERS, 1)[1]

    def generate(index: int) -> Any:
        reward = rewards[index // len(rollouts) % len(rewards)]
        trainer = trainers[index % len(trainers)]
        return rollouts[index % len(rollouts)].generate.call_one(reward, trainer)

    rl_step.report_steps(
        lambda: trainers[0].publish.call_one(all_rollouts).get(),
        lambda: wait([generate(index) for index in range(len(rollouts) * rl_step.SAMPLES_EACH)]),
    )
    near_node.kill()


if __name__ == "__main__":
    measure.run_part(calls, lives, idle, crowds, across, pipeline, far_node)
