"""Whole runs on the FSDP2 back end."""

import json
import os
import pickle
import signal
import subprocess

import peft
import pytest
import torch
import transformers
from conftest import eventually, run, write
from tiny import load_model, save_model
from torch.distributed.checkpoint import metadata

from rlrun._hosted.checkpoints import Reader

# Several processes import PyTorch at once, beside other tests.
PATIENCE = 300
SFT = """
    max_steps = 8
    model.name = "model"
    data = { name = "rows.jsonl", batch_size = 6 }
    trainer = { optim.lr = 1e-2, scheduler = { type = "constant", warmup_steps = 0 } }
    roles.trainer.replicas = 2
    ckpt = { interval = 2, keep = 2 }
"""
GRPO = """
    max_steps = 3
    model.name = "model"
    roles.trainer.replicas = 2
    roles.rollout.replicas = 1
    [trainer]
    optim.lr = 1e-2
    scheduler.warmup_steps = 0
    [trainer.model.lora]
    [orchestrator]
    batch_size = 16
    sampling = { max_tokens = 4, temperature = 0.8, top_p = 0.9 }
    [[orchestrator.env]]
    id = "reward-model"
    args = { dataset_name = "rows.jsonl", held_out = 3, model = "judge" }
"""


def rlrun_in(folder, command, *settings):
    words = ["rlrun", command, "run.toml", *(f"--set={each}" for each in settings)]
    return run(*words, cwd=folder, timeout=PATIENCE)


def succeed(folder, command, *settings):
    status, output = rlrun_in(folder, command, *settings)
    assert status == 0, output
    return output


def figures(folder, name):
    rows = map(json.loads, (folder / "metrics.jsonl").read_text().splitlines())
    return [row[name] for row in rows if name in row]


def weights(folder):
    return {path.name: path.read_bytes() for path in folder.glob("final/*.safetensors")}


@pytest.fixture
def project(tmp_path):
    save_model(tmp_path / "model", "qwen3_moe")
    rows = [{"prompt": f"{n}" * (n % 4 + 1) + "?", "answer": f"{n}!"} for n in range(20)]
    write(tmp_path / "rows.jsonl", "\n".join(map(json.dumps, rows)))
    return tmp_path


def pid_of(name):
    status, output = run("rlrun", "status", "--json")
    actors = json.loads(output)["actors"] if status == 0 else []
    return next((each["pid"] for each in actors if each["name"] == name), None)


def test_sft_with_a_killed_rank_ends_with_the_unbroken_bytes(project):
    write(project / "run.toml", SFT)
    longer = ["max_steps=40", "ckpt.interval=4"]
    output = succeed(project, "sft", "output_dir=whole", *longer)
    assert "FSDP2, since the built-in back end has no architecture 'Qwen3MoeForCausalLM'" in output
    whole = project / "whole"
    assert figures(whole, "loss")[-1] < figures(whole, "loss")[0] / 2
    assert {path.name for path in (whole / "checkpoints").iterdir()} == {"step_36", "step_40"}
    shard = next((project / "model").glob("*.safetensors"))
    assert shard.read_bytes() == (whole / "base" / shard.name).read_bytes()
    load_model(whole / "final")

    words = ["rlrun", "sft", "run.toml", *(f"--set={each}" for each in longer)]
    with subprocess.Popen(words, cwd=project) as broken:
        rank = eventually(lambda: pid_of("fsdp2/1"))
        eventually((project / "outputs/checkpoints/step_4/manifest.json").exists, PATIENCE)
        os.kill(rank, signal.SIGKILL)
        assert broken.wait(PATIENCE) == 0
    assert "rollback" in (project / "outputs/events.jsonl").read_text()
    assert weights(project / "outputs") == weights(whole) != {}


def test_a_run_resumes_on_other_ranks_from_its_last_whole_checkpoint(project):
    write(project / "run.toml", SFT)
    succeed(project, "sft")
    outputs = project / "outputs"
    losses, first = figures(outputs, "loss"), weights(outputs)
    shard = outputs / "checkpoints/step_8/shards/__1_0.distcp"
    shard.write_bytes(shard.read_bytes()[::-1])
    write(outputs / "checkpoints/step_6/notes.txt", "mine")

    output = succeed(project, "sft", "max_steps=10", "roles.trainer.replicas=1")
    assert "__1_0.distcp does not match its checksum" in output
    assert figures(outputs, "loss")[:8] == pytest.approx(losses, abs=1e-4)
    assert [path.name for path in (outputs / "checkpoints/step_6").iterdir()] == ["notes.txt"]
    kept = {path.name: path.read_bytes() for path in outputs.glob("previous_final/*.safetensors")}
    assert kept == first != weights(outputs)

    for setting in "trainer.backend=built-in", "trainer.model.lora.rank=4":
        status, output = rlrun_in(project, "sft", "max_steps=12", setting)
        assert status == 1 and "cannot resume" in output, output


def test_a_checkpoints_metadata_runs_no_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / ".metadata").write_bytes(pickle.dumps(Trap()))
    with pytest.raises(pickle.UnpicklingError, match="would run posix.mkdir"):
        Reader(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_metadata_may_name_an_enums_member_as_debians_python_does(tmp_path):
    class Attribute:
        def __init__(self, *arguments):
            self.arguments = arguments

        def __reduce__(self):
            return getattr, self.arguments

    member = metadata._MEM_FORMAT_ENCODING.TORCH_CONTIGUOUS_FORMAT
    (tmp_path / ".metadata").write_bytes(pickle.dumps(Attribute(type(member), member.name)))
    assert Reader(tmp_path).read_metadata() is member
    (tmp_path / ".metadata").write_bytes(pickle.dumps(Attribute(metadata.Metadata, "__init__")))
    with pytest.raises(pickle.UnpicklingError, match="would run builtins.getattr"):
        Reader(tmp_path)


def test_grpo_with_lora_a_reward_model_and_no_server(project):
    classifier = transformers.AutoModelForSequenceClassification
    save_model(project / "judge", "gpt2", classifier, num_labels=1)
    write(project / "run.toml", GRPO)
    assert "It generates with transformers" in succeed(project, "train")
    outputs = project / "outputs"
    assert max(figures(outputs, "sampler_gap")) < 1e-5
    assert figures(outputs, "kl")[0] < 1e-9 < 1e-5 < figures(outputs, "kl")[-1]
    assert figures(outputs, "eval_failed") == [0, 0]
    assert figures(outputs, "dropped_prompts") == [0, 0, 0]

    tokens = torch.arange(10)[None]
    base = load_model(project / "model")
    before = base(tokens).logits
    adapted = peft.PeftModel.from_pretrained(base, outputs / "final/adapter")(tokens).logits
    torch.testing.assert_close(load_model(outputs / "final")(tokens).logits, adapted)
    assert not torch.allclose(before, adapted, atol=1e-2)


def test_generate_gives_the_greedy_answers_of_transformers(project):
    settings = "model.name = 'model'\ndata.name = 'rows.jsonl'\n"
    write(project / "run.toml", settings + "generate = { temperature = 0, max_tokens = 5 }")
    succeed(project, "generate")
    model = load_model(project / "model")
    tokenizer = transformers.AutoTokenizer.from_pretrained(project / "model")
    rows = [json.loads(line) for line in (project / "outputs/generations.jsonl").open()]
    assert len(rows) == 20
    for row in rows[:4]:
        chat = [{"role": "user", "content": row["prompt"]}]
        inputs = tokenizer.apply_chat_template(
            chat, add_generation_prompt=True, return_tensors="pt"
        )
        answer = model.generate(**inputs, max_new_tokens=5)[0, inputs["input_ids"].size(1) :]
        assert row["completions"][0]["text"] == tokenizer.decode(answer).removesuffix("</s>")
