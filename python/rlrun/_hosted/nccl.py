"""An NCCL communicator with an inference server, on the library that this process's torch loads.

torch's own process groups cannot join by a unique id, and end the process when a peer hangs.
"""

import ctypes
import functools
import time
from collections.abc import Iterable
from ctypes import byref, c_int, c_size_t, c_uint, c_void_p

import torch

_IN_PROGRESS = 7
_UINT8, _FLOAT32, _SUM = 1, 7, 0
_POLL_SECONDS = 5e-5


class NcclError(Exception):
    """A collective has failed or timed out, and its communicator is unusable."""


class _UniqueId(ctypes.Structure):
    _fields_ = [("bytes", ctypes.c_ubyte * 128)]


class _Config(ctypes.Structure):
    """ncclConfig_t as NCCL 2.14 has it. Later versions read it by its size and version."""

    _fields_ = [("size", c_size_t), ("magic", c_uint), ("version", c_uint), ("blocking", c_int)]


@functools.cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL("libnccl.so.2")
    library.ncclGetErrorString.restype = library.ncclGetLastError.restype = ctypes.c_char_p
    return library


def _check(result: int, what: str) -> None:
    if result not in (0, _IN_PROGRESS):
        causes = _library().ncclGetErrorString(result), _library().ncclGetLastError(None)
        raise NcclError(f"NCCL cannot {what}: {b'; '.join(causes).decode(errors='replace')}")


def version() -> int:
    number = c_int()
    _check(_library().ncclGetVersion(byref(number)), "tell its version")
    return number.value


def new_id() -> bytes:
    unique = _UniqueId()
    _check(_library().ncclGetUniqueId(byref(unique)), "make an id")
    return bytes(unique)


class Communicator:
    """Rank 0 of `size`. It does not block in NCCL, so each of its waits can end after `seconds`."""

    def __init__(self, unique_id: bytes, size: int, seconds: float) -> None:
        self._seconds, self._handle, self._stream = seconds, c_void_p(), torch.cuda.Stream()
        torch.cuda.set_device(self._stream.device)
        unique = _UniqueId.from_buffer_copy(unique_id)
        config = _Config(ctypes.sizeof(_Config), 0xCAFEBEEF, 21400, 0)
        try:
            join = _library().ncclCommInitRankConfig
            self._await(join(byref(self._handle), size, unique, 0, byref(config)), "join a server")
            # vLLM's ranks sum one float as soon as they have joined.
            self._run([torch.zeros(1, device="cuda")], "ncclAllReduce", _FLOAT32, _SUM)
        except NcclError:
            self.abort()
            raise

    def broadcast(self, tensors: Iterable[torch.Tensor]) -> None:
        """Send each tensor in a call of its own, and wait until all are sent."""
        raw = [each.contiguous().view(-1).view(torch.uint8) for each in tensors]
        self._run(raw, "ncclBroadcast", _UINT8, 0)

    def abort(self) -> None:
        """End the communicator, without waiting for its peers."""
        if self._handle:
            _library().ncclCommAbort(self._handle)
        self._handle = c_void_p()

    def _run(self, tensors: list[torch.Tensor], name: str, data_type: int, argument: int) -> None:
        self._stream.wait_stream(torch.cuda.default_stream())
        call, stream = getattr(_library(), name), c_void_p(self._stream.cuda_stream)
        for tensor in tensors:
            at, count = c_void_p(tensor.data_ptr()), c_size_t(tensor.numel())
            self._await(call(at, at, count, data_type, argument, self._handle, stream), "send")

    def _is_done(self, what: str) -> bool:
        state = c_int()
        _check(_library().ncclCommGetAsyncError(self._handle, byref(state)), what)
        _check(state.value, what)
        # An operation is on the stream only once it is no longer in progress.
        return state.value != _IN_PROGRESS and self._stream.query()

    def _await(self, begun: int, what: str) -> None:
        _check(begun, what)
        waited, last = 0.0, time.monotonic()
        while not self._is_done(what):
            # A longer gap is a pause of this process, which is not the peer's fault (guarantee S7).
            now = time.monotonic()
            waited, last = waited + min(now - last, 0.5), now
            if waited > self._seconds:
                raise NcclError(f"NCCL cannot {what}: a peer did not take part in time")
            time.sleep(_POLL_SECONDS)
