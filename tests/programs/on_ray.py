"""A program for the real Ray: on_ray.py NAME OTHER STATUS. It reports what its Ray has, while the
job OTHER runs too. If STATUS is 0, it also outlives a raylet."""

import os
import pathlib
import signal
import socket
import sys
import time

import ray

name, other, status = sys.argv[1:]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def live_nodes():
    return {node["NodeID"] for node in ray.nodes() if node["Alive"]}


@ray.remote(num_gpus=1)
class Holder:
    def place(self):
        return socket.gethostname(), os.environ["CUDA_VISIBLE_DEVICES"]

    def kill_raylet(self):
        os.kill(int(os.environ["RAY_RAYLET_PID"]), signal.SIGKILL)


ray.init()
total = ray.cluster_resources()
holders = [Holder.remote() for _ in range(int(total["GPU"]))]
places = ray.get([holder.place.remote() for holder in holders])
print(f"{len(live_nodes())} nodes, {total['CPU']:g} CPUs, {total['GPU']:g} GPUs", flush=True)
pathlib.Path(name).write_text("".join(f"{host}:{gpu}\n" for host, gpu in places))
wait_until(pathlib.Path(other).exists)

if status == "0":
    before = live_nodes()
    far = next(i for i, (host, _) in enumerate(places) if host != socket.gethostname())
    holders[far].kill_raylet.remote()
    wait_until(lambda: live_nodes() - before)
    print("the lost node is back", flush=True)
sys.exit(int(status))
