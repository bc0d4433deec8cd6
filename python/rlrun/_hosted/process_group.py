"""The trainers' process group, and the mesh that FSDP2 shards over."""

import os
import socket
from datetime import timedelta

import torch
import torch.distributed as dist
from torch.distributed.device_mesh import DeviceMesh, init_device_mesh

from rlrun._hosted.models import own_device


def _store(rank: int, size: int, timeout: timedelta) -> dist.Store:
    if size == 1:
        return dist.HashStore()
    host, port = os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"])
    if rank > 0:
        return dist.TCPStore(host, port, size, False, timeout)
    # Guarantee A2: by itself, torch would listen on every interface.
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.create_server((host, port), family=family, backlog=size)
    return dist.TCPStore(host, port, size, True, timeout, master_listen_fd=listener.detach())


def join(replicas: int, seconds: float) -> DeviceMesh:
    """Meet the other ranks. Each of `replicas` runs of consecutive ranks holds one whole model."""
    rank, size = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
    device, timeout = own_device(), timedelta(seconds=seconds)
    if device.type == "cuda":
        torch.cuda.set_device(device)
    dist.init_process_group(
        "cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo",
        store=_store(rank, size, timeout),
        rank=rank,
        world_size=size,
        timeout=timeout,
    )
    if replicas == 1:
        return init_device_mesh(device.type, (size,))
    shape = (replicas, size // replicas)
    return init_device_mesh(device.type, shape, mesh_dim_names=("replicate", "shard"))


def total(values: list[float | torch.Tensor]) -> list[float]:
    """Return the sum of each value over all ranks."""
    sums = torch.tensor([float(value) for value in values], dtype=torch.float64)
    dist.all_reduce(sums)
    return [float(each) for each in sums]


def is_lost_peer(error: BaseException) -> bool:
    """Return whether a collective has failed, as it does when another rank dies."""
    # gloo raises a plain RuntimeError, whose text names its source file.
    return isinstance(error, dist.DistError) or "/gloo/" in str(error)
