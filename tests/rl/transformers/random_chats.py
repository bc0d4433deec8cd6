"""random_chats.py FOLDER: seeded chats for real templates, with transformers' tokens and losses.

Each template, from TRL's package, gets a tiny model with a byte-level tokenizer, and one with a
tokenizer in SentencePiece's style.
"""

import importlib.util
import json
import os
import pathlib
import random
import re
import sys

import tokenizers
import torch
import transformers

TEMPLATES = pathlib.Path(importlib.util.find_spec("trl").origin).parent / "chat_templates"
CHATML = "<|im_start|>assistant\n", "<|im_end|>"
LLAMA = "<|start_header_id|>assistant<|end_header_id|>\n\n", "<|eot_id|>"
# What opens and what closes a turn of the assistant's, and what the template can write.
FORMATS = {
    "qwen2_5": (*CHATML, "system tools"),
    "qwen3": (*CHATML, "system tools reasoning think_tags"),
    "qwen3_5_think": (*CHATML, "system tools reasoning parts"),
    "qwen3_coder": (*CHATML, "system tools"),
    "smollm2": (*CHATML, "system"),
    "llama3_1": (*LLAMA, "system tools"),
    "llama3_2": (*LLAMA, "system tools"),
    "deepseek_r1_distill": ("<｜Assistant｜>", "<｜end▁of▁sentence｜>", "system think_tags"),
    "gemma3": ("<start_of_turn>model\n", "<end_of_turn>", "system parts"),
    "phi3": ("<|assistant|>\n", "<|end|>", "system"),
    "mistral": ("[/INST]", "</s>", "system"),
}
WORDS = [
    "the",
    "room",
    "is",
    "warm",
    "cold",
    "twelve",
    "42",
    "3.5",
    "why?",
    "yes,",
    "no.",
    "é",
    "🙂",
    "{x}",
    "'a'",
    '"b"',
    "<b>",
    "\\n",
]
SPECIAL = r"<\|\w+\|>|<｜[^｜]+｜>|<(?:start|end)_of_turn>|\[/?INST\]"
TOOLS = [
    {
        "type": "function",
        "function": {
            "name": "measure",
            "description": "Gives a température.",
            "parameters": {"type": "object", "properties": {"room": {"type": "number"}}},
        },
    }
]


def random_text(rng):
    words = [rng.choice(WORDS) + rng.choice([" "] * 6 + ["\n", "\n\n"]) for _ in range(6)]
    return rng.choice(["", "", "", " "]) + "".join(words[: rng.randint(0, 6)]) + rng.choice(WORDS)


def random_row(rng, features):
    def has(feature):
        return feature in features.split() and rng.random() < 0.5

    def message(role):
        content = random_text(rng)
        if role == "assistant" and has("reasoning"):
            return {"role": role, "reasoning_content": random_text(rng), "content": content}
        if role == "assistant" and has("think_tags"):
            content = f"<think>\n{random_text(rng)}\n</think>\n\n{content}"
        elif has("parts"):
            content = [{"type": "text", "text": text} for text in (content, random_text(rng))]
        return {"role": role, "content": content}

    row = {"messages": [message("system")] * has("system")}
    for _ in range(rng.randint(1, 3)):
        row["messages"].append(message("user"))
        while has("tools"):
            function = {"name": "measure", "arguments": {"room": rng.choice([1, 0.1, 2.5e-7])}}
            call = message("assistant") | {
                "tool_calls": [{"type": "function", "function": function}]
            }
            row["messages"] += [call | rng.choice([{}, {"content": ""}]), message("tool")]
            row["tools"] = TOOLS
        row["messages"].append(message("assistant"))
    if has("reasoning"):
        row["chat_template_kwargs"] = {"enable_thinking": False}
    return row


def save_tokenizer(folder, style, template, closing, rng):
    """It has merges, so tokens can reach across the ends of a turn."""
    corpus = [random_text(rng) for _ in range(300)] + [template]
    settings = {"bos_token": "<s>", "eos_token": "</s>", "chat_template": template}
    if "eos_token" not in template:
        settings["eos_token"] = "<|endoftext|>"  # As in a base model.
    if style == "bytes":
        core = tokenizers.ByteLevelBPETokenizer(trim_offsets=True)
        core.train_from_iterator(corpus, 500, show_progress=False)
        settings["tokenizer_class"] = "PreTrainedTokenizerFast"
    else:
        core = tokenizers.Tokenizer(tokenizers.models.BPE(byte_fallback=True, unk_token="<unk>"))
        core.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
        first = ["<unk>", *(f"<0x{byte:02X}>" for byte in range(256))]
        trainer = tokenizers.trainers.BpeTrainer(
            vocab_size=600, special_tokens=first, limit_alphabet=60, show_progress=False
        )
        core.train_from_iterator(corpus, trainer)
        # As Llama 2's file has it.
        parts, spaces = json.loads(core.to_str()), tokenizers.normalizers
        core = tokenizers.Tokenizer.from_str(
            json.dumps(parts | {"added_tokens": [], "pre_tokenizer": None})
        )
        core.normalizer = spaces.Sequence([spaces.Prepend("▁"), spaces.Replace(" ", "▁")])
        settings |= {"tokenizer_class": "LlamaTokenizer", "legacy": rng.random() < 0.5}
    marks = ["<unk>", "<s>", "</s>", "<|endoftext|>", closing]
    core.add_special_tokens([*marks, *sorted(set(re.findall(SPECIAL, template)))])
    tags = "<think>", "</think>", "<tool_call>", "</tool_call>"
    core.add_tokens([tokenizers.AddedToken(tag, normalized=False) for tag in tags])
    folder.mkdir()
    core.save(str(folder / "tokenizer.json"))
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    return core.get_vocab_size()


def expected_of(row, tokenizer, opening, closing):
    """A turn runs from the end of the generation prompt, or of its part that the chat has."""
    messages = row["messages"]
    how = {"tools": row.get("tools"), **row.get("chat_template_kwargs", {})}
    text = tokenizer.apply_chat_template(messages, tokenize=False, **how)
    tokens = tokenizer.apply_chat_template(messages, return_dict=False, **how)
    asked = [{"role": "user", "content": "."}]
    prompt = tokenizer.apply_chat_template(asked, add_generation_prompt=True, tokenize=False, **how)
    beyond = prompt.rpartition(opening)[2]
    spans = [
        (turn.start(1) + len(os.path.commonprefix([beyond, turn[1]]).rstrip("<")), turn.end())
        for turn in re.finditer(f"{re.escape(opening)}(.*?){re.escape(closing)}", text, re.DOTALL)
    ]
    assert len(spans) == sum(message["role"] == "assistant" for message in messages)
    tokenizer.backend_tokenizer.post_processor = None
    offsets = tokenizer.backend_tokenizer.encode(text).offsets
    mask = [
        any(
            start <= begin < end or (begin < start < stop and bool(text[start:stop].strip()))
            for start, end in spans
        )
        for begin, stop in offsets
    ]
    return tokens, mask


def make(folder, name, style, rng):
    opening, closing, features = FORMATS[name]
    size = save_tokenizer(folder, style, (TEMPLATES / f"{name}.jinja").read_text(), closing, rng)
    shape = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    config = transformers.LlamaConfig(
        vocab_size=size, num_hidden_layers=1, initializer_range=0.5, eos_token_id=None, **shape
    )
    model = transformers.LlamaForCausalLM(config)
    model.save_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    rows = [random_row(rng, features) for _ in range(12)]
    (folder / "chats.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    chats = [expected_of(row, tokenizer, opening, closing) for row in rows]
    total = 0
    for tokens, mask in chats:
        ids = torch.tensor([tokens])
        total += sum(mask) * model(ids, labels=ids.masked_fill(~torch.tensor([mask]), -100)).loss
    loss = total.item() / sum(sum(mask) for _, mask in chats)
    return {"chats": chats, "loss": loss, "closing": tokenizer.convert_tokens_to_ids(closing)}


transformers.utils.logging.disable_progress_bar()
root, rng = pathlib.Path(sys.argv[1]), random.Random(int(os.environ.get("SEED", 0)))
torch.manual_seed(0)
with torch.no_grad():
    expected = {
        f"{name}-{style}": make(root / f"{name}-{style}", name, style, rng)
        for name in FORMATS
        for style in ("bytes", "pieces")
    }
(root / "expected.json").write_text(json.dumps(expected))
