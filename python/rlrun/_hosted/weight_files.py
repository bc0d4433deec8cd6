"""Moves a sharded model from and to safetensors in Hugging Face's format.

A model's tensors in memory can differ from those in its files: transformers stacks the experts of
a layer, for one. Its own conversions translate between the two, in both directions.
"""

import contextlib
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from safetensors import safe_open
from safetensors.torch import save_file
from torch.distributed.device_mesh import DeviceMesh
from torch.distributed.tensor import DTensor, distribute_tensor
from transformers.conversion_mapping import get_model_conversion_mapping
from transformers.core_model_loading import (
    convert_and_load_state_dict_in_model,
    revert_weight_conversion,
)
from transformers.modeling_utils import LoadStateDictConfig

from rlrun._hosted import lora
from rlrun._hosted.models import empty_model, own_device
from rlrun._hosted.sharding import ShardedModel

BUCKET_BYTES = 256 << 20
"""The size at which a file is full. A layer is never split, so a file can be larger."""


def _local(tensor: Any) -> torch.Tensor:
    return tensor.to_local() if isinstance(tensor, DTensor) else tensor


def _assign(model: Any, name: str, tensor: torch.Tensor) -> None:
    module, _, attribute = name.rpartition(".")
    setattr(model.get_submodule(module), attribute, torch.nn.Parameter(tensor))


def _description(name: str, tensor: torch.Tensor) -> dict[str, Any]:
    return {"name": name, "dtype": str(tensor.dtype).removeprefix("torch."), "shape": tensor.shape}


def _save(tensors: dict[str, torch.Tensor], path: Path) -> None:
    save_file({name: each.contiguous() for name, each in tensors.items()}, path, {"format": "pt"})
    # safetensors makes a file that only its owner can read.
    path.chmod(path.parent.stat().st_mode & 0o666)
    with path.open("rb") as file:
        os.fsync(file.fileno())


class WeightFiles:
    """Reads and writes the files of one sharded model. All ranks call each method together."""

    def __init__(self, sharded: ShardedModel, base: str) -> None:
        self._sharded = sharded
        self._base = Path(base)
        # transformers puts what it loads on the mesh's device, and a GPU may have no room for it.
        mesh = next(iter(sharded.parameters.values())).device_mesh
        self._host_mesh = DeviceMesh("cpu", mesh.mesh, mesh_dim_names=mesh.mesh_dim_names)
        # The same model without adapters or FSDP2. It holds no data between calls.
        self._plain = empty_model(base, sharded.stored_dtype)

    def _tensors(self) -> dict[str, Any]:
        """Return the model's weights and stored buffers. Tied weights appear under each name."""
        return dict(self._sharded.network.model.state_dict(keep_vars=True))

    def _base_files(self) -> list[Path]:
        if (self._base / "model.safetensors").exists():
            return [self._base / "model.safetensors"]
        index = json.loads((self._base / "model.safetensors.index.json").read_text("utf-8-sig"))
        return [self._base / name for name in sorted(set(index["weight_map"].values()))]

    def _read_base(self, wanted: dict[str, Any]) -> dict[str, Any]:
        """Return this rank's part of each of the `wanted` tensors that the base model has."""
        plain, dtype = self._plain, self._sharded.stored_dtype
        for name, tensor in wanted.items():
            if isinstance(tensor, DTensor):
                own = torch.empty_like(tensor.to_local(), device="meta")
                layout = {"shape": tensor.shape, "stride": tensor.stride()}
                empty = DTensor.from_local(own, self._host_mesh, tensor.placements, **layout)
                _assign(plain, name, empty)
        with contextlib.ExitStack() as files:
            slices = {}
            for path in self._base_files():
                file = files.enter_context(safe_open(path, "pt"))
                slices.update({name: file.get_slice(name) for name in file.offset_keys()})
            mapping = get_model_conversion_mapping(plain)
            config = LoadStateDictConfig(dtype=dtype, weight_mapping=mapping)
            report, _ = convert_and_load_state_dict_in_model(plain, slices, config)
        for name, found, expected in sorted(report.mismatched_keys):
            shapes = f"{list(found)}, and its config.json implies {list(expected)}"
            raise ValueError(f"{self._base} has {name} in the shape {shapes}")
        loaded = {name: each for name, each in plain.state_dict().items() if not each.is_meta}
        self._plain = empty_model(str(self._base), dtype)
        self._plain._weight_conversions = plain._weight_conversions
        return loaded

    @torch.no_grad()
    def load_base(self, seed: int) -> None:
        """Set the weights that training starts from. Each rank reads only its own part."""
        tensors = self._tensors()
        base = {lora.plain_name(n): each for n, each in tensors.items() if not lora.is_adapter(n)}
        loaded = self._read_base(base)
        filled: dict[int, str] = {}
        for name, target in base.items():
            if name not in loaded:
                continue
            source = _local(loaded.pop(name))
            if id(target) in filled and not torch.equal(source, _local(target).cpu()):
                raise ValueError(
                    f"{self._base} ties {name} to {filled[id(target)]}, but the two differ. Set "
                    "tie_word_embeddings to false in the model's config.json"
                )
            _local(target).copy_(source)
            filled[id(target)] = name
        for name, target in base.items():
            if id(target) not in filled:
                raise ValueError(f"{self._base} has no {name}")

        for name, target in tensors.items():
            if lora.is_adapter(name):
                whole = lora.initial_weight(name, target.shape, seed)
                mesh, placements = target.device_mesh, target.placements
                own = distribute_tensor(whole, mesh, placements, src_data_rank=None)
                _local(target).copy_(own.to_local())
        if "value_head.weight" in self._sharded.parameters:
            _local(self._sharded.parameters["value_head.weight"]).zero_()

    def _gathered(self, tensors: dict[str, Any], name: str, dtype: torch.dtype) -> torch.Tensor:
        """Return a whole tensor, with any adapter merged into it."""
        if not isinstance(tensors[name], DTensor):
            return tensors[name]
        factors = lora.factor_names(name)
        if factors is None:
            return tensors[name].detach().to(own_device(), dtype).full_tensor()
        weight, a, b = (tensors[each].to(own_device()).full_tensor() for each in (name, *factors))
        return lora.merged(weight, a, b, self._sharded.lora_config).to(dtype)

    @staticmethod
    def _buckets(tensors: dict[str, Any], dtype: torch.dtype) -> list[list[str]]:
        """Divide the base weights over files. A layer stays whole, as conversions need."""
        layers: dict[str, list[str]] = {}
        for name in {id(each): name for name, each in reversed(tensors.items())}.values():
            if not lora.is_adapter(name):
                layer = re.match(r".*?\.\d+\.|.*", name)
                layers.setdefault(layer[0] if layer else name, []).append(name)
        buckets: list[list[str]] = []
        size = BUCKET_BYTES
        for names in layers.values():
            more = sum(tensors[name].numel() for name in names) * dtype.itemsize
            if size + more > BUCKET_BYTES:
                buckets.append([])
                size = 0
            buckets[-1] += names
            size += more
        return buckets

    def describe_buckets(self, dtype: torch.dtype) -> list[list[dict[str, Any]]]:
        """Return the name, dtype and shape of each tensor of `gather_buckets`."""
        tensors, described = self._tensors(), []
        for names in self._buckets(tensors, dtype):
            empty = {
                lora.plain_name(name): torch.empty(
                    tensors[name].shape,
                    dtype=dtype if isinstance(tensors[name], DTensor) else tensors[name].dtype,
                    device="meta",
                )
                for name in names
            }
            stored = revert_weight_conversion(self._plain, empty)
            described.append([_description(*each) for each in stored.items()])
        return described

    @torch.no_grad()
    def gather_buckets(self, dtype: torch.dtype) -> Iterator[list[torch.Tensor]]:
        """Yield the whole model on this rank's device, as its files have it, a bucket at a time."""
        tensors = self._tensors()
        for names in self._buckets(tensors, dtype):
            whole = {lora.plain_name(name): self._gathered(tensors, name, dtype) for name in names}
            yield list(revert_weight_conversion(self._plain, whole).values())
            del whole

    @torch.no_grad()
    def write_model(self, folder: Path, dtype: torch.dtype) -> dict[str, str]:
        """Write the model, and return the file of each tensor that this rank has written.

        The ranks take the files in turn, so each holds one at a time, and all write at once.
        """
        tensors = self._tensors()
        buckets = self._buckets(tensors, dtype)
        rank, size = dist.get_rank(), dist.get_world_size()
        files = {}
        for first in range(0, len(buckets), size):
            own = {}
            for writer, names in enumerate(buckets[first : first + size]):
                for name in names:
                    whole = self._gathered(tensors, name, dtype)
                    if writer == rank:
                        own[lora.plain_name(name)] = whole.cpu()
                    del whole
            if own:
                own = revert_weight_conversion(self._plain, own)
                file = f"model-{first + rank + 1:05}-of-{len(buckets):05}.safetensors"
                _save(own, folder / file)
                files.update(dict.fromkeys(own, file))
        return files

    @torch.no_grad()
    def write_adapter(self, folder: Path, base_name: str) -> None:
        """Write the LoRA adapter as peft loads it."""
        adapter = {
            lora.stored_name(name): tensor.to(own_device()).full_tensor().cpu()
            for name, tensor in self._tensors().items()
            if lora.is_adapter(name)
        }
        if dist.get_rank() == 0:
            config: Any = self._sharded.lora_config
            config.base_model_name_or_path = base_name
            config.save_pretrained(str(folder))
            _save(adapter, folder / lora.ADAPTER_FILE)
