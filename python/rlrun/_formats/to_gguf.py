"""A model that rlrun has written, as the file that llama-server loads."""

import json
import math
import os
from typing import Any

import gguf
import numpy


def tensors_in(path: str) -> dict[str, Any]:
    """bf16 comes as 16-bit integers, since NumPy has no such type."""
    data = numpy.memmap(path, mode="r")
    start = 8 + int(data[:8].view("<u8")[0])
    table = json.loads(bytes(data[8:start]))
    table.pop("__metadata__")
    return {
        name: data[start:][slice(*entry["data_offsets"])]
        .view({"F32": "<f4", "BF16": "<u2"}[entry["dtype"]])
        .reshape(entry["shape"])
        for name, entry in table.items()
    }


def add_vocabulary(writer: Any, size: int, end_tokens: list[int]) -> None:
    """Only ids go in and out, so token N is spelt <N>.

    With the model's own spellings, the server would report no probability for a token that is a
    part of a character.
    """
    writer.add_tokenizer_model("llama")
    writer.add_token_list([f"<{token}>" for token in range(size)])
    writer.add_token_scores([0.0] * size)
    writer.add_token_types([gguf.TokenType.NORMAL] * size)
    writer.add_add_bos_token(False)
    writer.add_bos_token_id(end_tokens[0])
    writer.add_unk_token_id(end_tokens[0])
    # The server stops at these three. rlrun cuts its answer at any other.
    ends = (writer.add_eos_token_id, writer.add_eot_token_id, writer.add_eom_token_id)
    for add, token in zip(ends, end_tokens, strict=False):
        add(token)


def write(folder: str, path: str, shape: dict[str, Any]) -> None:
    write_tensors(tensors_in(os.path.join(folder, "model.safetensors")), path, shape)


def write_tensors(tensors: dict[str, Any], path: str, shape: dict[str, Any]) -> None:
    architecture = {name: key for key, name in gguf.MODEL_ARCH_NAMES.items()}[shape["type"]]
    writer = gguf.GGUFWriter(path + ".part", shape["type"])
    writer.add_context_length(shape["context"])
    writer.add_embedding_length(shape["hidden_size"])
    writer.add_feed_forward_length(shape["intermediate_size"])
    writer.add_block_count(shape["layers"])
    writer.add_head_count(shape["heads"])
    writer.add_head_count_kv(shape["kv_heads"])
    for add in (writer.add_key_length, writer.add_value_length, writer.add_rope_dimension_count):
        add(shape["head_size"])
    writer.add_layer_norm_rms_eps(shape["norm_eps"])
    writer.add_rope_freq_base(shape["rope_theta"])
    add_vocabulary(writer, shape["vocabulary_size"], shape["end_tokens"])
    if any(not math.isclose(each, 1) for each in shape["rope_divisors"]):
        writer.add_tensor("rope_freqs.weight", numpy.array(shape["rope_divisors"], "<f4"))

    names = gguf.get_tensor_name_map(architecture, shape["layers"])
    for name, tensor in tensors.items():
        if shape["type"] == "llama" and (".q_proj." in name or ".k_proj." in name):
            # Its Llama rotates neighbours, and Hugging Face's the two halves of a head.
            halves = tensor.reshape(-1, 2, shape["head_size"] // 2, *tensor.shape[1:])
            tensor = halves.swapaxes(1, 2).reshape(tensor.shape)
        if tensor.dtype == "<u2" and tensor.ndim == 1:
            tensor = (tensor.astype("<u4") << 16).view("<f4")
        kind = gguf.GGMLQuantizationType.BF16 if tensor.dtype == "<u2" else None
        writer.add_tensor(names.get_name(name, (".weight", ".bias")), tensor, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    os.replace(path + ".part", path)
