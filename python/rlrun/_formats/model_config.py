"""The settings that a model's config.json leaves to the defaults of its class in transformers."""

import json
from typing import Any

from transformers import AutoConfig


def text_config(folder: str) -> Any:
    """The whole config of a multimodal model's language model."""
    config = AutoConfig.from_pretrained(folder, trust_remote_code=False).get_text_config()
    return json.loads(config.to_json_string(use_diff=False))
