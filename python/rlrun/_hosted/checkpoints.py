"""Saves and loads the weights and AdamW's moments as a torch distributed checkpoint."""

import enum
import hashlib
import pickle
from concurrent.futures import Future, ThreadPoolExecutor, wait
from datetime import timedelta
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
import torch.distributed.checkpoint as dcp

from rlrun._hosted.optimizer import ShardedAdamW

# What the metadata of tensors consists of, besides their types.
_METADATA = {
    "torch": ["Size"],
    "torch.serialization": ["_get_layout"],
    "torch.distributed.checkpoint.filesystem": ["_StorageInfo"],
    "torch.distributed.checkpoint.metadata": [
        *["Metadata", "MetadataIndex", "StorageMeta", "ChunkStorageMetadata"],
        *["TensorStorageMetadata", "TensorProperties", "_MEM_FORMAT_ENCODING"],
    ],
    **{module: ["PosixPath"] for module in ("pathlib", "pathlib._local")},
}


def _enum_member(kind: Any, name: str) -> Any:
    if not isinstance(kind, enum.EnumMeta):
        raise pickle.UnpicklingError("the checkpoint's .metadata would run builtins.getattr")
    return kind.__members__[name]


class _MetadataUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        # Early releases of Python 3.11, such as Debian 12's, pickle an enum's member so.
        if (module, name) == ("builtins", "getattr"):
            return _enum_member
        is_dtype = module == "torch" and isinstance(vars(torch).get(name), torch.dtype)
        if not is_dtype and name not in _METADATA.get(module, []):
            raise pickle.UnpicklingError(f"the checkpoint's .metadata would run {module}.{name}")
        return super().find_class(module, name)


class Reader(dcp.FileSystemReader):
    """Reads a checkpoint without running its code, as torch's own reader of the metadata would."""

    def __init__(self, folder: str) -> None:
        super().__init__(folder)
        # `dcp.load` would hide an error of `read_metadata`.
        with (Path(folder) / ".metadata").open("rb") as file:
            self._metadata = _MetadataUnpickler(file).load()

    def read_metadata(self, *_: Any, **__: Any) -> Any:
        return self._metadata


def _sum_of(path: Path) -> dict[str, Any]:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while piece := file.read(1 << 20):
            digest.update(piece)
    return {"bytes": path.stat().st_size, "sha256": digest.hexdigest()}


class Checkpointer:
    """One rank's part of checkpointing. One checkpoint at a time is written in the background."""

    def __init__(self, optimizer: ShardedAdamW, seconds: float) -> None:
        self._optimizer = optimizer
        # The writers need their own group, since their collectives run beside those of training.
        self._group = dist.new_group(backend="gloo", timeout=timedelta(seconds=seconds))
        self._thread = ThreadPoolExecutor(1, "checkpoint")
        self._saving: Future[dict[str, Any]] | None = None

    def _state(self) -> dict[str, Any]:
        optimizer = self._optimizer
        weights = {name: each.detach() for name, each in optimizer.parameters.items()}
        return {"weights": weights, "mean": optimizer.mean, "square": optimizer.square}

    def load(self, folder: str, updates: int) -> None:
        """Load a checkpoint, which any number of ranks may have written."""
        if self._saving is not None:
            wait([self._saving])
        dcp.load(self._state(), storage_reader=Reader(folder), process_group=self._group)
        self._optimizer.updates = updates

    def start_saving(self, folder: Path) -> None:
        """Copy this rank's state to the host's memory, and begin to write it."""
        if self._saving is not None:
            wait([self._saving])
        written = dcp.async_save(self._state(), checkpoint_id=folder, process_group=self._group)
        rank, updates = dist.get_rank(), self._optimizer.updates

        def finish() -> dict[str, Any]:
            written.result()
            own = [*folder.glob(f"__{rank}_*.distcp"), *[folder / ".metadata"] * (rank == 0)]
            return {"updates": updates, "files": {path.name: _sum_of(path) for path in own}}

        self._saving = self._thread.submit(finish)

    def finish_saving(self, waits: bool) -> dict[str, Any] | None:
        """Return the checksums of this rank's files, or None while they are being written."""
        if self._saving is None:
            raise RuntimeError("no checkpoint is being saved")
        try:
            return self._saving.result() if waits or self._saving.done() else None
        except dcp.CheckpointException as error:
            # It is no `Exception`, and its text has each rank's traceback.
            rank, (cause, _) = min(error.failures.items())
            raise OSError(f"trainer/{rank} cannot write its checkpoint: {cause}") from None
