"""What tests put in place of NCCL, and ways to kill the engine or to break an update."""

import multiprocessing
import os
import pathlib
import time

import torch


class FileCommunicator:
    """Rank 1 of the communicator in tests/programs/fake_cuda.cpp."""

    def __init__(self, info, _):
        assert (info.rank_offset, info.world_size) == (1, 2)
        name = info.nccl_unique_id_bytes.rstrip(b"\0").decode()
        self.folder = pathlib.Path(os.environ["FAKE_GPUS"], name)
        self.rounds = 0
        torch.accelerator.current_stream = torch.accelerator.empty_cache = lambda: None
        self.exchange(b"server")
        # vLLM's own communicator begins with a sum of one float.
        assert self.exchange(bytes(4)) == bytes(4)

    def exchange(self, own):
        (self.folder / "draft").write_bytes(own)
        (self.folder / "draft").rename(self.folder / f"{self.rounds}.1")
        theirs = self.folder / f"{self.rounds}.0"
        self.rounds += 1
        while not theirs.exists():
            time.sleep(0.001)
        return theirs.read_bytes()

    def broadcast(self, tensor, **_):
        fail_if_asked(self.rounds)
        memoryview(tensor.numpy()).cast("B")[:] = self.exchange(b"")

    def destroy(self):
        pass


def fail_if_asked(tensors_so_far):
    """Once for each time that a test makes the file FAIL_UPDATE, when some tensors have changed."""
    order = pathlib.Path(os.environ.get("FAIL_UPDATE", "/nonexistent"))
    if tensors_so_far % 8 == 7 and order.exists():
        order.unlink()
        raise OSError("the test has broken this update")


def note_engine_pid():
    """Writes the id of vLLM's engine process to the file ENGINE_PID, for a test to kill it."""
    is_engine = multiprocessing.current_process().name.startswith("EngineCore")
    if is_engine and "ENGINE_PID" in os.environ:
        pathlib.Path(os.environ["ENGINE_PID"]).write_text(str(os.getpid()))


def with_faults(get_all_weights):
    def generate(*arguments, **named):
        for count, entry in enumerate(get_all_weights(*arguments, **named)):
            fail_if_asked(count)
            yield entry

    return generate
