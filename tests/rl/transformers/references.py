"""What transformers says, for the tests to compare with.

references.py make FOLDER         tiny random models, and their and SmolLM2's tokens and logits
references.py drift BASE FINAL    loads both, and prints how far their logits are apart
"""

import json
import pathlib
import sys

import safetensors.torch
import tokenizers
import torch
import transformers

SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEMPLATE = """{{ bos_token }}
{%- for message in messages %}
<|{{ message.role }}|>
{% generation %}{{ message.content }}{{ eos_token }}{% endgeneration %}

{% endfor %}
{% if add_generation_prompt %}
<|assistant|>
{% endif %}"""
CHATS = [
    [{"role": "user", "content": "What is 12 + 30? Réponds vite 🙂"}],
    [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Hi"},
        {"role": "assistant", "content": "Hello."},
        {"role": "tool", "content": "42"},
        {"role": "user", "content": "And now?"},
    ],
]
SHAPE = {
    "vocab_size": 264,
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 256,
    "bos_token_id": 256,
    "eos_token_id": 257,
    "pad_token_id": 258,
}
LLAMA3_ROPE = {
    "rope_type": "llama3",
    "rope_theta": 500.0,
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 64,
}


def byte_tokenizer():
    alphabet = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    core = tokenizers.Tokenizer(tokenizers.models.BPE({c: i for i, c in enumerate(alphabet)}, []))
    core.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = tokenizers.decoders.ByteLevel()
    core.add_special_tokens(["<s>", "</s>", "<pad>"])
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=core,
        bos_token="<s>",
        eos_token="</s>",
        pad_token="<pad>",
        chat_template=TEMPLATE,
    )


def save_random(folder, kind, dtype, shard="1GB", **settings):
    model = kind(kind.config_class(**SHAPE, **settings))
    # Biases begin at zero and norms at one, which would hide their loss.
    for weight in model.parameters():
        weight.data += 0.1 * torch.randn_like(weight)
    model.to(dtype).save_pretrained(folder, max_shard_size=shard)
    byte_tokenizer().save_pretrained(folder)


def load(name, kind=transformers.AutoModelForCausalLM):
    model, report = kind.from_pretrained(name, dtype=torch.float32, output_loading_info=True)
    assert not any(report.values()), report
    return model, transformers.AutoTokenizer.from_pretrained(name, padding_side="left")


def padded_logits(model, tokenizer):
    batch = tokenizer.apply_chat_template(
        CHATS, add_generation_prompt=True, padding=True, return_tensors="pt", return_dict=True
    )
    mask = batch["attention_mask"]
    logits = model(**batch, position_ids=(mask.cumsum(1) - 1).clamp(0)).logits
    rows = [row[real.bool()].tolist() for row, real in zip(batch["input_ids"], mask, strict=True)]
    return rows, logits[mask.bool()]


def rates():
    """Of eight steps with three of warm-up, in the order of rl::Schedule."""
    found = []
    for name in "linear", "constant_with_warmup", "cosine":
        optimizer = torch.optim.SGD([torch.zeros(1, requires_grad=True)], lr=1e-3)
        schedule = transformers.get_scheduler(name, optimizer, 3, 8)
        found.append([1e-3 * schedule.lr_lambdas[0](step) for step in range(8)])
    return found


def make(folder):
    folder = pathlib.Path(folder)
    torch.manual_seed(0)
    save_random(
        folder / "qwen2",
        transformers.Qwen2ForCausalLM,
        torch.bfloat16,
        "40KB",
        tie_word_embeddings=True,
    )
    save_random(folder / "qwen3", transformers.Qwen3ForCausalLM, torch.float32, head_dim=32)
    save_random(
        folder / "llama3",
        transformers.LlamaForCausalLM,
        torch.float16,
        attention_bias=True,
        rope_parameters=LLAMA3_ROPE,
    )
    # Their configs say that the embeddings are tied, and their files have a head.
    for name in "own_head", "only_head":
        save_random(folder / name, transformers.LlamaForCausalLM, torch.float32)
        config = json.loads((folder / name / "config.json").read_text())
        (folder / name / "config.json").write_text(
            json.dumps(config | {"tie_word_embeddings": True})
        )
    weights = safetensors.torch.load_file(folder / "only_head/model.safetensors")
    del weights["model.embed_tokens.weight"]
    safetensors.torch.save_file(weights, folder / "only_head/model.safetensors", {"format": "pt"})
    classifier = transformers.Qwen3ForSequenceClassification
    save_random(folder / "reward", classifier, torch.float32, head_dim=16, num_labels=1)
    experts = {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 32}
    save_random(
        folder / "moe", transformers.Qwen3MoeForCausalLM, torch.float32, head_dim=32, **experts
    )

    expected = {"chats": CHATS, "rates": rates()}
    for name in "qwen2", "qwen3", "llama3", "own_head", "only_head", "smollm":
        expected[name], logits = padded_logits(*load(SMOLLM if name == "smollm" else folder / name))
        logits.numpy().tofile(folder / f"{name}.logits")
    model, tokenizer = load(folder / "reward", classifier)
    tokens = tokenizer.apply_chat_template(CHATS[1][:3], return_tensors="pt", return_dict=True)
    expected["reward"] = model(**tokens).logits.item()
    (folder / "expected.json").write_text(json.dumps(expected))


def drift(base, final):
    (tokens, before), (same, after) = (padded_logits(*load(each)) for each in (base, final))
    assert tokens == same
    print(f"drift {(before - after).abs().max().item()}")


if __name__ == "__main__":
    with torch.no_grad():
        {"make": make, "drift": drift}[sys.argv[1]](*sys.argv[2:])
