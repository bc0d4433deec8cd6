"""LoRA adapters, by peft, on the linear modules of a model's layers."""

import contextlib
import math
import re
import zlib
from collections.abc import Iterator
from typing import Any

import torch
from safetensors.torch import load_file
from transformers.pytorch_utils import Conv1D

ADAPTER = "default"
ADAPTER_FILE = "adapter_model.safetensors"


def inject(model: Any, layers: list[Any], settings: Any) -> Any:
    """Add adapters to `model`, freeze all else, and return their `LoraConfig`."""
    import peft

    inside = {module for layer in layers for module in layer.modules()}
    linear = {
        name: module
        for name, module in model.named_modules()
        if module in inside and type(module) in (torch.nn.Linear, Conv1D)
    }
    # A mixture of experts' router is left alone, unless it is asked for.
    known = sorted({name.rpartition(".")[2] for name in linear})
    wanted = settings.target_modules or [name for name in known if name not in ("gate", "router")]
    for target in wanted:
        if not any(name.endswith("." + target) for name in linear):
            raise ValueError(
                f"trainer.model.lora.target_modules has '{target}', but the linear modules of "
                f"this model's layers are {', '.join(known)}"
            )
    chosen = [name for name in linear if name.endswith(tuple("." + each for each in wanted))]
    patterns = {re.sub(r"(?<=\.)\d+(?=\\\.)", r"\\d+", re.escape(name)) for name in chosen}
    config = peft.LoraConfig(
        r=settings.rank,
        lora_alpha=settings.alpha,
        target_modules="|".join(sorted(patterns)),
        fan_in_fan_out=isinstance(linear[chosen[0]], Conv1D),
        task_type="CAUSAL_LM",
    )
    peft.inject_adapter_in_model(config, model, ADAPTER, low_cpu_mem_usage=True)
    return config


def load_adapter(model: Any, folder: str) -> None:
    """Give an unsharded model the adapter in `folder`, in place of any that it has."""
    import peft

    if not hasattr(model, "peft_config"):
        peft.inject_adapter_in_model(peft.LoraConfig.from_pretrained(folder), model, ADAPTER)
    stored = load_file(f"{folder}/{ADAPTER_FILE}")
    with torch.no_grad():
        for name, parameter in model.named_parameters():
            if is_adapter(name):
                parameter.copy_(stored[stored_name(name)])


def is_adapter(name: str) -> bool:
    return ".lora_" in name


def plain_name(name: str) -> str:
    """Return the name that a base weight has in the model without adapters."""
    return name.replace(".base_layer.", ".")


def stored_name(name: str) -> str:
    """Return the name that an adapter's weight has in peft's files."""
    return "base_model.model." + name.replace(f".{ADAPTER}.", ".")


def initial_weight(name: str, shape: Any, seed: int) -> torch.Tensor:
    """Return peft's initial value of an adapter's weight, the same on each rank."""
    weight = torch.zeros(shape)
    if ".lora_A." in name:
        generator = torch.Generator().manual_seed(zlib.crc32(f"{seed} {name}".encode()))
        torch.nn.init.kaiming_uniform_(weight, math.sqrt(5), generator=generator)
    return weight


def factor_names(name: str) -> tuple[str, str] | None:
    """Return the names of the matrices A and B that adapt a base weight, if any do."""
    module, found, _ = name.partition(".base_layer.weight")
    if not found:
        return None
    return f"{module}.lora_A.{ADAPTER}.weight", f"{module}.lora_B.{ADAPTER}.weight"


def merged(weight: torch.Tensor, a: torch.Tensor, b: torch.Tensor, config: Any) -> torch.Tensor:
    change = (b @ a) * (config.lora_alpha / config.r)
    return weight + (change.T if config.fan_in_fan_out else change)


@contextlib.contextmanager
def without_adapters(model: Any) -> Iterator[None]:
    """Make the model compute as the base model does."""
    # peft's own switch also freezes the adapters, which FSDP2 takes for permanent.
    adapted = [module for module in model.modules() if hasattr(module, "lora_A")]
    for module in adapted:
        module.set_scale(ADAPTER, 0)
    try:
        yield
    finally:
        for module in adapted:
            module.set_scale(ADAPTER, 1)
