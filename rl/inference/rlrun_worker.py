"""The worker extension with which rlrun starts a vLLM server that spans nodes.

Guarantee A2: the workers meet at a torch store, which by itself would listen on every interface.
"""

import importlib
import socket
from typing import Any

from torch.distributed import TCPStore


def store_on_one_address(*, host_name: str, port: int, is_master: bool, **more: Any) -> Any:
    if is_master:
        family = socket.AF_INET6 if ":" in host_name else socket.AF_INET
        more["master_listen_fd"] = socket.create_server((host_name, port), family=family).detach()
    return TCPStore(host_name=host_name, port=port, is_master=is_master, **more)


class Extension:
    """vLLM imports this class in each worker before the workers meet."""


vars(importlib.import_module("torch.distributed.rendezvous"))["TCPStore"] = store_on_one_address
