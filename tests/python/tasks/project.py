"""A folder with a tiny chat model, as a user of Python rewards and environments has it."""

import functools
import json
import os
import shutil
import subprocess
from pathlib import Path

import tokenizers
import torch
import transformers
from conftest import CACHE, run, write

SOURCE = Path(__file__).parents[3]
ENVIRONMENTS = CACHE / "environments"
PYTHON = ENVIRONMENTS / "bin/python"
PATIENCE = 600

# A whole tool call is one token, so that a random model makes one now and then.
CALL = '<tool_call>{"name": "look", "arguments": {}}</tool_call>'
WORDS = ["?", *"0123+", CALL]
MARKS = ["<user>", "<tool>", "<assistant>", "</s>"]
TEMPLATE = (
    "{% if tools %}??{% endif %}{% for m in messages %}"
    "<{{ 'user' if m.role == 'system' else m.role }}>{{ m.content or '' }}"
    "{% for call in m.tool_calls or [] %}"
    '<tool_call>{"name": "{{ call.function.name }}", "arguments": {}}</tool_call>'
    "{% endfor %}</s>{% endfor %}{% if add_generation_prompt %}<assistant>{% endif %}"
)
RUN = """
    max_steps = 2
    model.name = "model"
    trainer = { optim.lr = 3e-3, loss.kl = 0, scheduler = { type = "constant", warmup_steps = 0 } }
    roles.rollout.replicas = 1
    [orchestrator]
    batch_size = 16
    rollouts_per_example = 4
    sampling.max_tokens = 2
"""
WITH_VLLM = [
    "inference.backend=vllm",
    f"inference.command={SOURCE}/tests/engines/vllm_on_cpu",
    "inference.gpus=0",
    "seq_len=64",
]


@functools.cache
def tokenizer():
    core = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, unk_token="?"))
    core.decoder = tokenizers.decoders.Fuse()
    core.add_tokens(WORDS)
    core.add_special_tokens(MARKS)
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=core, eos_token="</s>", chat_template=TEMPLATE
    )


def save_model(folder):
    torch.manual_seed(0)
    config = transformers.LlamaConfig(
        vocab_size=len(tokenizer()),
        hidden_size=64,
        intermediate_size=64,
        num_hidden_layers=1,
        num_attention_heads=2,
        max_position_embeddings=128,
        bos_token_id=None,
        eos_token_id=tokenizer().eos_token_id,
    )
    transformers.LlamaForCausalLM(config).save_pretrained(folder)
    tokenizer().save_pretrained(folder)


class Project:
    """It has rows.csv, in which each answer repeats the prompt's last digit, and task.py."""

    def __init__(self, folder):
        self.folder = folder
        self.outputs = folder / "outputs"
        self.env = os.environ | {"RLRUN_PYTHON": str(PYTHON)}
        save_model(folder / "model")
        shutil.copy(SOURCE / "tests/api/python/task.py", folder)
        rows = [f"{a}{b}{c},{c}\n" for a in range(4) for b in range(4) for c in range(4)]
        self.write("rows.csv", "Question,Answer\n" + "".join(rows))

    def write(self, name, text):
        return write(self.folder / name, text)

    def configure(self, *tables):
        self.write("run.toml", RUN + "".join(f"\n    {each.strip()}\n" for each in tables))

    def use(self, **arguments):
        """Configure one environment of the kind "python" on rows.csv."""
        self.configure(environment(**arguments))

    def words(self, command, settings):
        flags = [each if each.startswith(("-", "@")) else f"--set={each}" for each in settings]
        return ["rlrun", command, "run.toml", *flags]

    def start(self, *settings):
        return subprocess.Popen(self.words("train", settings), cwd=self.folder, env=self.env)

    def run(self, command, *settings, status=0):
        words = self.words(command, settings)
        ended, output = run(*words, cwd=self.folder, env=self.env, timeout=PATIENCE)
        assert ended == status, output
        return output

    def train(self, *settings, status=0):
        return self.run("train", *settings, status=status)

    def python(self, code):
        """Return the JSON that this code prints, in the Python of the user's packages."""
        done = subprocess.run(
            [PYTHON, self.write("ask.py", code)],
            cwd=self.folder,
            env=self.env,
            stdout=subprocess.PIPE,
            check=True,
            timeout=PATIENCE,
        )
        return json.loads(done.stdout.splitlines()[-1])

    def lines(self, folder="outputs"):
        path = self.folder / folder / "metrics.jsonl"
        text = path.read_text() if path.exists() else ""
        return [json.loads(line) for line in text.splitlines(keepends=True) if line.endswith("\n")]

    def figures(self, name, folder="outputs"):
        return [line[name] for line in self.lines(folder) if name in line]

    def samples(self, *flags, folder="outputs"):
        words = ["rlrun", "samples", self.folder / folder, "--json", *(flags or ["--step=all"])]
        done = subprocess.run(words, stdout=subprocess.PIPE, check=True, timeout=PATIENCE)
        return [json.loads(line) for line in done.stdout.splitlines()]


def environment(table="orchestrator.env", keys="", **arguments):
    pairs = {"dataset_name": "rows.csv"} | arguments
    args = ", ".join(f"{key} = {json.dumps(value)}" for key, value in pairs.items())
    return f'[[{table}]]\n    id = "python"\n    {keys}\n    args = {{ {args} }}'


def replies(episode):
    return [turn["reply"] for turn in episode["turns"] if "reply" in turn]


def pid_of(name):
    status, output = run("rlrun", "status", "--json")
    actors = json.loads(output)["actors"] if status == 0 else []
    return next((each["pid"] for each in actors if each["name"] == name), None)
