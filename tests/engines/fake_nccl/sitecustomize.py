"""Stands in for rlrun._hosted.nccl in each Python process that has this folder on its path.

It is rank 0 of the communicator in tests/programs/fake_cuda.cpp.
"""

import os
import pathlib
import sys
import time
import uuid

sys.modules["rlrun._hosted.nccl"] = sys.modules[__name__]


class NcclError(Exception):
    pass


def version():
    return 22809


def new_id():
    name = uuid.uuid4().hex * 4
    pathlib.Path(os.environ["FAKE_GPUS"], name).mkdir()
    return name.encode()


class Communicator:
    def __init__(self, unique_id, size, seconds):
        assert size == 2
        self.folder = pathlib.Path(os.environ["FAKE_GPUS"], unique_id.decode())
        self.rounds, self.seconds = 0, seconds
        self.exchange(b"trainer")
        self.exchange(bytes(4))

    def exchange(self, own):
        (self.folder / "own").write_bytes(own)
        (self.folder / "own").rename(self.folder / f"{self.rounds}.0")
        deadline = time.monotonic() + self.seconds
        while not (self.folder / f"{self.rounds}.1").exists():
            if time.monotonic() > deadline:
                raise NcclError("a peer did not take part in time")
            time.sleep(0.001)
        self.rounds += 1

    def broadcast(self, tensors):
        for tensor in tensors:
            self.exchange(tensor.numpy().tobytes())

    def abort(self):
        pass
