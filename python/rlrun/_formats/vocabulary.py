"""A model's tokenizer, set up as transformers sets it up."""

import json
from typing import Any

import tokenizers

from . import Refusal


def read_json(files: dict[str, str], name: str) -> dict[str, Any]:
    try:
        return dict(json.loads(files.get(name, "{}")))
    except (ValueError, TypeError) as error:
        raise Refusal(f"the model's {name} is not a JSON object: {error}") from error


def load_tokenizer(files: dict[str, str], settings: dict[str, Any]) -> Any:
    """`settings` are those of tokenizer_config.json."""
    tokenizer = tokenizers.Tokenizer.from_str(files["tokenizer.json"])
    tokenizer.no_truncation()
    tokenizer.no_padding()
    listed = settings.get("added_tokens_decoder", {})
    for _, token in sorted(listed.items(), key=lambda entry: int(entry[0])):
        if tokenizer.token_to_id(token["content"]) is None:
            tokenizer.add_tokens([tokenizers.AddedToken(**token)])

    # For SentencePiece, these settings and not the file say where a text gets a leading space.
    is_llama = str(settings.get("tokenizer_class")).startswith("LlamaTokenizer")
    if is_llama and getattr(tokenizer.model, "byte_fallback", False):
        scheme = "always" if settings.get("legacy") else "first"
        tokenizer.normalizer = None
        tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace(
            prepend_scheme="never" if settings.get("add_prefix_space") is False else scheme,
            split=False,
        )
    return tokenizer


def special_tokens_of(settings: dict[str, Any]) -> dict[str, str]:
    """By their names in templates, such as eos_token."""
    return {
        key: value["content"] if isinstance(value, dict) else value
        for key, value in settings.items()
        if key.endswith("_token") and isinstance(value, str | dict)
    }


def listed_end_tokens(files: dict[str, str]) -> list[int]:
    ends: list[int] = []
    for name in "generation_config.json", "config.json":
        given = read_json(files, name).get("eos_token_id")
        ends += given if isinstance(given, list) else [] if given is None else [given]
    return ends
