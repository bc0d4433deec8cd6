"""A collective group runs torch.distributed, and comes back whole after a rank is killed.

It uses NCCL with a GPU for each rank if the cluster has GPUs, and else two ranks on gloo.
"""

import os
import signal

import rlrun


class Rank:
    def __init__(self, on_gpu: bool) -> None:
        import torch.distributed

        self.device = "cuda" if on_gpu else "cpu"
        # rlrun has set RANK, WORLD_SIZE, MASTER_ADDR and MASTER_PORT.
        torch.distributed.init_process_group("nccl" if on_gpu else "gloo")

    def sum_of_ranks(self) -> tuple[int, int]:
        import torch

        number = torch.tensor(rlrun.self().rank + 1, device=self.device)
        torch.distributed.all_reduce(number)
        return int(number), rlrun.self().incarnation

    def crash(self) -> None:
        os.kill(os.getpid(), signal.SIGKILL)


def main() -> None:
    gpus = int(sum(node.resources.gpus for node in rlrun.nodes()))
    size = gpus or 2
    together = rlrun.supervise(strategy="one_for_all")
    spawner = rlrun.actor(Rank).options(collective=True, supervisor=together, gpus=min(gpus, 1))
    ranks = spawner.spawn_group(size, on_gpu=gpus > 0)
    total = size * (size + 1) // 2
    assert rlrun.get(ranks.sum_of_ranks.call_all()) == [(total, 0)] * size

    rlrun.wait([ranks[-1].crash.call()])
    while True:
        try:
            answers = rlrun.get(ranks.pinned().sum_of_ranks.call_all())
            break
        except (rlrun.Restarted, rlrun.RemoteError):
            continue  # A rank of the old group took the call, before it too was ended.
    assert answers == [(total, 1)] * size
    print(f"{size} ranks came back together")


if __name__ == "__main__":
    with rlrun.init():
        main()
