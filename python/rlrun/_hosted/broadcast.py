"""Sends one rank's gathered weights to the inference servers that this rank serves."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch

from rlrun._hosted import nccl


class _Link:
    """The communicator with one server. After a failure it sends nothing more."""

    def __init__(self, server: Any, seconds: float) -> None:
        self.id: str = server.communicator
        self.failure = ""
        self._size, self._seconds = server.size, seconds
        self._communicator: nccl.Communicator | None = None

    def send(self, bucket: list[torch.Tensor]) -> None:
        if self.failure:
            return
        try:
            if self._communicator is None:
                unique_id = self.id.encode(errors="surrogateescape")
                self._communicator = nccl.Communicator(unique_id, self._size, self._seconds)
            self._communicator.broadcast(bucket)
        except nccl.NcclError as error:
            self.failure = str(error)
            self.close()

    def close(self) -> None:
        if self._communicator is not None:
            self._communicator.abort()
        self._communicator = None


class Broadcaster:
    """Keeps a communicator for each server, so that the loss of one does not cut off the others."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._links: dict[int, _Link] = {}

    def _link_to(self, server: Any) -> _Link:
        link = self._links.get(server.index)
        if link is not None and link.id == server.communicator:
            return link
        if link is not None:
            link.close()
        self._links[server.index] = _Link(server, self._seconds)
        return self._links[server.index]

    def send(self, buckets: Iterable[list[torch.Tensor]], servers: list[Any]) -> list[str]:
        """Return why each server did not get the weights, or "" if it did.

        All buckets are taken whatever fails, since the other ranks gather each one with this rank.
        """
        links = [self._link_to(server) for server in servers]
        # With a thread for each, several dead servers cost one timeout.
        with ThreadPoolExecutor(max(len(links), 1)) as threads:
            for bucket in buckets:
                list(threads.map(_Link.send, links, [bucket] * len(links)))
                del bucket
        return [link.failure for link in links]
