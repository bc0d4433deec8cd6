"""Converts between CPU tensors and their memory. Torch's own pickle copies a whole storage."""

from __future__ import annotations

import ctypes
import pickle
from typing import Any


def is_dense(tensor: Any) -> bool:
    import torch

    return tensor.layout == torch.strided and not (tensor.is_quantized or tensor.is_nested)


def memory_of(tensor: Any) -> memoryview:
    """Return the elements of a dense tensor in row-major order, without a copy if they are so."""
    plain = tensor.detach().cpu().resolve_conj().resolve_neg().contiguous()
    return memory_at(plain.data_ptr(), plain.nbytes, plain)


def memory_at(address: int, size: int, owner: object) -> memoryview:
    """Return a view of memory that `owner` keeps valid."""
    # ctypes keeps a class for each length of array, so use few lengths.
    memory: Any = (ctypes.c_ubyte * (1 << size.bit_length())).from_address(address)
    memory.owner = owner
    return memoryview(memory).cast("B")[:size]


def load(memory: Any, dtype: Any, shape: tuple[int, ...], requires_grad: bool = False) -> Any:
    import torch

    if len(memory) == 0:
        return torch.empty(shape, dtype=dtype, device="cpu", requires_grad=requires_grad)
    return torch.frombuffer(memory, dtype=dtype).view(shape).detach().requires_grad_(requires_grad)


def reduce(tensor: Any) -> Any:
    if not (tensor.is_cpu and is_dense(tensor) and tensor.numel()):
        return NotImplemented
    memory = pickle.PickleBuffer(memory_of(tensor))
    arguments = memory, tensor.dtype, tuple(tensor.shape), tensor.requires_grad
    return load, arguments, vars(tensor) or None, None, None, _set_attributes


def _set_attributes(tensor: Any, attributes: dict[str, Any]) -> None:
    vars(tensor).update(attributes)
