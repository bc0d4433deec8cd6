"""Builds transformers' models, and chooses their device and dtype."""

from typing import Any

import torch
import transformers

# Progress bars would fill the actors' logs.
transformers.utils.logging.disable_progress_bar()


def own_device() -> torch.device:
    """Return the GPU that this worker was given, or else the CPU."""
    return torch.device("cuda", 0) if torch.cuda.is_available() else torch.device("cpu")


def compute_dtype(precision: str) -> torch.dtype:
    """Return the dtype that `model.precision` selects on this worker's device."""
    has_bf16 = torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False)
    uses_bf16 = precision == "bf16" or (precision == "auto" and has_bf16)
    return torch.bfloat16 if uses_bf16 else torch.float32


def _read_config(folder: str) -> tuple[Any, Any]:
    """Return a causal model's class and its config."""
    config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
    text = config.get_text_config()
    if getattr(text, "output_router_logits", False):
        text.output_router_logits = False
    # The class that config.json names has all the tensors of the files, such as a vision tower's.
    # Inference servers expect them all in each weight update.
    named = getattr(transformers, (config.architectures or [""])[0], None)
    if named is not None:
        return named, config
    if type(config) not in transformers.MODEL_FOR_CAUSAL_LM_MAPPING:
        raise ValueError(f"transformers has no causal model of the type '{config.model_type}'")
    return transformers.MODEL_FOR_CAUSAL_LM_MAPPING[type(config)], config


def empty_model(folder: str, dtype: torch.dtype, attention: str = "auto") -> Any:
    """Return the model in `folder` on the meta device, with dropout off."""
    model_class, config = _read_config(folder)
    chosen = {} if attention == "auto" else {"attn_implementation": attention}
    try:
        with torch.device("meta"):
            return model_class._from_config(config, dtype=dtype, **chosen).eval()
    except (ImportError, ValueError) as error:
        if not chosen:
            raise
        raise ValueError(f"trainer.model.attn is '{attention}', but here: {error}") from None


def _whole(model_class: Any, folder: str, precision: str, **more: Any) -> Any:
    model, report = model_class.from_pretrained(
        folder,
        dtype=compute_dtype(precision),
        output_loading_info=True,
        **more,
    )
    # transformers would fill these with random numbers.
    if report["missing_keys"]:
        raise ValueError(f"{folder} has no {min(report['missing_keys'])}")
    return model.to(own_device()).eval()


def whole_model(folder: str, precision: str) -> Any:
    """Load a causal model onto this worker's device."""
    model_class, config = _read_config(folder)
    return _whole(model_class, folder, precision, config=config)


def whole_classifier(folder: str, precision: str) -> Any:
    """Load a reward model onto this worker's device."""
    auto = transformers.AutoModelForSequenceClassification
    model = _whole(auto, folder, precision, trust_remote_code=False)
    if model.config.num_labels != 1:
        raise ValueError(f"{folder} has {model.config.num_labels} outputs; a reward is one number")
    return model
