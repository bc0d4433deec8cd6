"""Writes expected.json: what TRL's own trainers compute for a small Llama and fixed episodes.

    pip install trl==1.0.0 && python make_expected.py VERL PRIME_RL

The arguments are the folders of the packages verl (0.9.1) and prime_rl, whose functions give what
TRL lacks. Later releases of TRL have no PPO. Each case is a batch's second update,
so the ratios are not 1 and some are clipped.
"""

import ast
import collections
import contextlib
import inspect
import json
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import datasets
import tokenizers
import torch
import transformers
import trl
from trl.experimental.ppo import PPOConfig, PPOTrainer

MODEL = {"layers": 1, "hidden_size": 8, "heads": 2, "kv_heads": 1, "intermediate_size": 8}
MAX_TOKENS = 6
TEMPERATURE = 0.8
PROMPTS = [[11, 1, 2, 10]] * 4 + [[11, 3, 4, 10]] * 4
ANSWERS = [
    [2, 1, 12],
    [5, 12],
    [1, 2, 3, 4, 5, 6],
    [12],
    [4, 3, 12],
    [4, 12],
    [9, 9, 9, 12],
    [0, 12],
]
REWARDS = [1.0, 0.0, 0.25, -0.5, 2.0, 0.0, 0.0, 0.5]
COMMON = {"use_cpu": True, "bf16": False, "report_to": "none", "gradient_checkpointing": False}
COMMON |= {"per_device_train_batch_size": 8, "temperature": TEMPERATURE, "save_strategy": "no"}
LAYER = ["input_layernorm", *(f"self_attn.{x}_proj" for x in "qkvo"), "post_attention_layernorm"]
LAYER += [f"mlp.{x}_proj" for x in ("gate", "up", "down")]
ORDER = ["model.embed_tokens", *(f"model.layers.0.{name}" for name in LAYER), "model.norm"]


def tokenizer():
    words = tokenizers.models.WordLevel({str(i): i for i in range(14)}, unk_token="0")
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizers.Tokenizer(words), eos_token="12", pad_token="13"
    )


def llama(kind, seed):
    config = transformers.LlamaConfig(
        vocab_size=13,
        num_hidden_layers=MODEL["layers"],
        hidden_size=MODEL["hidden_size"],
        num_attention_heads=MODEL["heads"],
        num_key_value_heads=MODEL["kv_heads"],
        intermediate_size=MODEL["intermediate_size"],
        rope_theta=100,
        rms_norm_eps=1e-5,
        num_labels=1,
    )
    model = kind(config)
    torch.manual_seed(seed)
    for weight in model.parameters():
        weight.data = (torch.randn_like(weight) * 0.3 + (weight.dim() == 1)).round(decimals=3)
    return model


def flat(model, part=lambda weight: weight):
    names = [*ORDER, "lm_head" if hasattr(model, "lm_head") else "score"]
    return torch.cat([part(model.get_parameter(f"{n}.weight")).flatten() for n in names]).tolist()


def gradient(model):
    return flat(model, lambda weight: weight.grad)


def unpadded(rows, answers):
    return [row[: len(answer)] for row, answer in zip(rows.tolist(), answers, strict=True)]


def functions_in(path, **names):
    """Define a file's functions without its imports, which need Ray and GPUs."""
    own = [each for each in ast.parse(path.read_text()).body if isinstance(each, ast.FunctionDef)]
    for each in own:
        each.decorator_list, each.args.kw_defaults = [], [None] * len(each.args.kw_defaults)
    names |= {"torch": torch, "defaultdict": collections.defaultdict}
    for each in own:
        with contextlib.suppress(NameError):
            exec(f"from __future__ import annotations\n{ast.unparse(each)}", names)
    return SimpleNamespace(**names)


def verls_advantages(verl, estimator, mask):
    rewards = torch.zeros(mask.shape)
    rewards[range(8), mask.sum(1) - 1] = torch.tensor(REWARDS)
    compute = getattr(verl, f"compute_{estimator}_outcome_advantage")
    given = {"index": [0] * 4 + [1] * 4, "config": SimpleNamespace(gamma=1)}
    return compute(rewards, mask, **given)[0][:, 0]


def prime_rls_loss(prime_rl, logprobs, inputs):
    mask = inputs["completion_mask"].bool()
    sampled = inputs["sampling_per_token_logps"]
    settings = SimpleNamespace(dppo_mask_low=0.2, dppo_mask_high=0.28, adv_tau=1, kl_tau=1e-3)
    tokens = SimpleNamespace(
        trainer_logprobs=logprobs[mask],
        inference_logprobs=sampled[mask],
        advantages=inputs["advantages"][:, None].expand_as(mask)[mask],
        loss_mask=mask[mask],
        loss_weights=None,
    )
    result = prime_rl.default_loss_fn(tokens, settings)
    assert 0 < result.metrics["is_masked"] < 1
    return result.loss / mask.sum()


def grpo_case(folder, peers, loss, correction, mode="truncate", estimator="group", entropy=0):
    verl, prime_rl = peers
    kl = 0 if loss == "dppo" else 0.1
    model = llama(transformers.LlamaForCausalLM, 0)
    settings = trl.GRPOConfig(
        output_dir=folder,
        num_generations=4,
        num_iterations=2,
        max_completion_length=MAX_TOKENS,
        loss_type={"gspo": "grpo", "dppo": "dapo"}.get(loss, loss),
        importance_sampling_level="sequence" if loss == "gspo" else "token",
        scale_rewards="none" if estimator == "none" else "group",
        epsilon=0.2,
        epsilon_high=1.28 if loss == "cispo" else 0.28,
        vllm_importance_sampling_correction=correction != "none",
        vllm_importance_sampling_mode=f"{correction}_{mode}",
        vllm_importance_sampling_cap=2.0,
        **COMMON,
    )
    rows = [{"prompt": "1"} for _ in PROMPTS]
    trainer = trl.GRPOTrainer(
        model,
        lambda **_: REWARDS,
        settings,
        datasets.Dataset.from_list(rows),
        processing_class=tokenizer(),
    )
    # Set late, so that it neither starts vLLM nor looks for a reference on the hub.
    trainer.use_vllm, trainer.beta = True, 0.1
    trainer.ref_model = llama(transformers.LlamaForCausalLM, 1)
    trainer.pad_token_id = 12
    trainer.current_gradient_accumulation_steps = 1
    sampled = [[-2.0 - 0.4 * ((i + t) % 5) for t in range(len(a))] for i, a in enumerate(ANSWERS)]
    if loss == "dppo":
        sampled = [[each + 1.8 for each in row] for row in sampled]
    count = torch.tensor(sum(map(len, ANSWERS)))
    trainer._generate = lambda _: (PROMPTS, ANSWERS, None, [""] * 8, count, sampled, {})
    model.train()
    inputs = trainer._generate_and_score_completions(rows)

    mask = inputs["completion_mask"]
    if estimator not in ("group", "none"):
        inputs["advantages"] = verls_advantages(verl, estimator, mask)
    start = flat(model)
    for weight, other in zip(model.parameters(), trainer.ref_model.parameters(), strict=True):
        weight.data = weight.data.lerp(other.data, 0.25).round(decimals=3)
    value = trainer._compute_loss(model, inputs)
    clipped = "cispo_clip_ratio" if loss == "cispo" else "clip_ratio/region_mean"
    assert 0 < trainer._metrics["train"][clipped][0] < 1
    tokens = torch.cat([inputs["prompt_ids"], inputs["completion_ids"]], 1)
    logits = model(tokens).logits[:, len(PROMPTS[0]) - 1 : -1] / TEMPERATURE
    if loss == "dppo":
        logprobs = logits.log_softmax(-1).gather(-1, inputs["completion_ids"][..., None])[..., 0]
        value = prime_rls_loss(prime_rl, logprobs, inputs)
    value -= entropy * verl.agg_loss(verl.verl_F.entropy_from_logits(logits), mask, "token-mean")
    value.backward()
    return {
        "loss_type": loss,
        "correction": correction,
        "mode": mode,
        "estimator": estimator,
        "entropy": entropy,
        "kl": kl,
        "clip_high": 0.28,
        "prompts": PROMPTS,
        "answers": ANSWERS,
        "rewards": REWARDS,
        "sampled": sampled,
        "reference": unpadded(inputs["ref_per_token_logps"], ANSWERS),
        "advantages": inputs["advantages"].tolist(),
        "start": start,
        "now": flat(model),
        "loss": value.item(),
        "gradient": gradient(model),
    }


def ppo_case(folder):
    policy = llama(transformers.LlamaForCausalLM, 0)
    critic = llama(transformers.LlamaForSequenceClassification, 2)
    start = flat(policy) + flat(critic)
    updates = []

    def note_update(*_):
        train = next(frame for frame in inspect.stack() if frame.function == "train")
        state = dict(train.frame.f_locals)
        updates.append((state, flat(policy) + flat(critic), gradient(policy) + gradient(critic)))

    optimizer = torch.optim.SGD([*policy.parameters(), *critic.parameters()], lr=0.5)
    optimizer.register_step_pre_hook(note_update)
    settings = PPOConfig(
        output_dir=folder,
        total_episodes=8,
        num_ppo_epochs=2,
        response_length=MAX_TOKENS,
        num_sample_generations=0,
        kl_coef=0,
        gamma=0.9,
        **COMMON,
    )
    prompts = datasets.Dataset.from_dict({"input_ids": PROMPTS})
    policy.generation_config.pad_token_id = 13
    PPOTrainer(
        settings,
        tokenizer(),
        policy,
        None,
        llama(transformers.LlamaForSequenceClassification, 3),
        prompts,
        critic,
        eval_dataset=prompts,
        optimizers=(optimizer, None),
    ).train()

    state, now, slope = updates[1]
    assert 0 < state["vf_clipfrac"] < 1
    assert (state["pg_losses2"] > state["pg_losses"]).any()
    return {
        "loss_type": "ppo",
        "correction": "none",
        "kl": 0,
        "clip_high": 0.2,
        "prompts": state["queries"].tolist(),
        "answers": state["responses"].tolist(),
        "rewards": state["scores"].tolist(),
        "sampled": state["logprobs"].tolist(),
        "reference": state["ref_logprobs"].tolist(),
        "values": state["values"].tolist(),
        "returns": state["returns"].tolist(),
        "start": start,
        "now": now,
        "loss": state["loss"].item(),
        "gradient": slope,
    }


def main():
    with tempfile.TemporaryDirectory() as folder:
        verl, prime_rl = map(Path, sys.argv[1:])
        tools = functions_in(verl / "utils/torch_functional.py")
        peers = (
            functions_in(verl / "trainer/ppo/core_algos.py", verl_F=tools),
            functions_in(prime_rl / "trainer/rl/loss.py", LossOutputs=SimpleNamespace),
        )
        kinds = [
            ("grpo", "none"),
            ("dapo", "token"),
            ("dapo", "sequence"),
            ("dr_grpo", "token", "truncate", "none"),
            ("gspo", "none"),
            ("cispo", "token"),
            ("dppo", "token", "truncate", "none"),
            ("dapo", "token", "mask"),
            ("dapo", "sequence", "mask"),
            ("dapo", "none", "truncate", "rloo", 0.05),
            ("dapo", "none", "truncate", "reinforce_plus_plus"),
            ("dapo", "none", "truncate", "reinforce_plus_plus_baseline"),
        ]
        cases = [grpo_case(folder, peers, *kind) for kind in kinds] + [ppo_case(folder)]
    whole = {"trl": trl.__version__, "model": MODEL, "max_tokens": MAX_TOKENS, "gamma": 0.9}
    whole |= {"temperature": TEMPERATURE, "cases": cases}
    # What a case shares with the first stands once, outside the cases.
    whole |= cases[0]
    whole["cases"] = [{k: v for k, v in case.items() if v != whole.get(k)} for case in cases]
    short = json.loads(json.dumps(whole), parse_float=lambda text: float(f"{float(text):.8g}"))
    Path(__file__).with_name("expected.json").write_text(json.dumps(short) + "\n")


if __name__ == "__main__":
    main()
