"""Evaluation by sampling, beside training and with `rlrun eval`, and the batch log."""

import math
import os
import signal
import statistics
import sys

import pytest
from conftest import eventually, run
from project import PATIENCE, Project, environment, pid_of, replies

SETS = "orchestrator.eval.env"
EXACT = {"reward": "task.py:exact"}


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path)
    project.write("test.csv", "prompt,answer\n" + "".join(f"+{n},{n}\n" for n in range(4)))
    return project


def sampled_set(table=SETS):
    keys = (
        'name = "test"\n    rollouts_per_example = 6\n    interval = 3\n    sampling.max_tokens = 1'
    )
    return environment(table, keys, dataset_name="test.csv", **EXACT)


def of_set(line):
    return {name: value for name, value in line.items() if name.startswith("eval/test/")}


def test_sets_have_their_own_intervals_statistics_and_the_weights_of_their_step(project):
    project.configure(environment(held_out=5, **EXACT), sampled_set())
    project.train("max_steps=7", "orchestrator.eval.interval=2", "max_staleness=1")
    lines = project.lines()
    assert [line["step"] for line in lines] == list(range(8))
    assert [line["step"] for line in lines if "eval_accuracy" in line] == [0, 2, 4, 6, 7]
    assert [line["step"] for line in lines if of_set(line)] == [0, 3, 6, 7]
    for line in filter(of_set, lines):
        episodes = project.samples("--eval", f"--step={line['step']}", "--env=test")
        assert {each["turns"][1]["version"] for each in episodes} == {line["step"]}
        passes = [sum(each["reward"] for each in episodes if each["answer"] == n) for n in "0123"]
        for name, of_prompt in {
            "mean@6": lambda count: count / 6,
            "pass@2": lambda count: 1 - math.comb(6 - count, 2) / math.comb(6, 2),
            "pass@6": lambda count: count > 0,
        }.items():
            values = [float(of_prompt(count)) for count in passes]
            assert line[f"eval/test/{name}"] == pytest.approx(statistics.mean(values), abs=1e-5)
            error = statistics.stdev(values) / 2
            assert line[f"eval/test/{name}_stderr"] == pytest.approx(error, abs=1e-5)
    assert sum(project.figures("eval/test/mean@6")) > 0

    project.run("eval")
    assert of_set(project.lines("outputs/evals/1")[0]) == of_set(lines[0])
    assert "test: 4 prompts  mean@6" in project.run("eval", "--model=outputs")
    assert of_set(project.lines("outputs/evals/2")[0]) == of_set(lines[-1])
    assert len(project.samples("--step=0", folder="outputs/evals/2")) == 5 + 24


def test_a_killed_trainer_costs_no_evaluation_and_leaves_no_stale_samples(project):
    project.configure(environment(**EXACT), sampled_set())
    settings = ["max_steps=90", "ckpt.interval=6"]
    project.train(*settings, "output_dir=whole")
    with project.start(*settings) as training:
        eventually(lambda: len(project.lines()) > 8, PATIENCE)
        assert project.samples("--limit=1")
        os.kill(pid_of("trainer/0"), signal.SIGKILL)
        assert training.wait(PATIENCE) == 0
    assert "rollback" in (project.outputs / "events.jsonl").read_text()
    assert list(map(of_set, project.lines())) == list(map(of_set, project.lines("whole")))
    assert project.samples() == project.samples(folder="whole")


def test_sft_is_evaluated_by_sampling_and_so_is_its_sharded_checkpoint(project):
    project.env["RLRUN_PYTHON"] = sys.executable
    project.write(
        "run.toml",
        f"""
    max_steps = 40
    model.name = "model"
    data = {{ name = "rows.csv", batch_size = 16, held_out = 4 }}
    trainer = {{ optim.lr = 1e-2, scheduler.warmup_steps = 0 }}
    roles.rollout.replicas = 1
    {sampled_set("eval.env")}
    """,
    )
    project.write("test.csv", "prompt,answer\n" + "".join(f"+1{n},{n}\n" for n in range(4)))
    for backend in "built-in", "fsdp2":
        own = [f"trainer.backend={backend}", f"output_dir={backend}"]
        project.run("sft", *own)
        means = project.figures("eval/test/mean@6", backend)
        assert means[0] < 0.3 and means[-1] > 0.6 and project.figures("eval_loss", backend)
    project.run("eval", *own, "--model=fsdp2/checkpoints/step_40")
    assert project.figures("eval/test/mean@6", "fsdp2/evals/1") == means[-1:]
    assert not (project.folder / "fsdp2/evals/1/base").exists()
    for key, value in ("rank", 4), ("alpha", 8):
        other = f"trainer.model.lora.{key}={value}"
        refusal = project.run("eval", *own, other, "--model=fsdp2", status=1)
        assert f"has a trainer.model.lora.{key} of" in refusal


def test_the_log_is_thinned_only_before_the_last_checkpoint_and_keeps_some_of_each_step(project):
    project.use(**EXACT)
    project.train("max_steps=12", "ckpt.interval=5", "samples_gb=0")
    for step in range(1, 13):
        episodes = project.samples(f"--step={step}")
        assert len(episodes) == (16 if step == 12 else 8)
        assert all(("tokens" in each["turns"][1]) == (step == 12) for each in episodes)
    project.write("outputs/batches/step_13.jsonl", "mine")
    assert "is not this run's" in project.train("max_steps=14", status=1)


def test_samples_are_chosen_by_reward_and_prompt_and_stay_text(project):
    hostile = "1<script>\x1b[2J\x9b\nstep 9  forged"
    project.write("rows.csv", f'prompt,answer\n"{hostile}",1\n')
    project.use(**EXACT)
    project.train("max_steps=4", "orchestrator.sampling.max_tokens=1")
    everything = project.samples()
    assert {each["prompt"] for each in everything} == {hostile}
    good = project.samples("--step=all", "--min-reward=1")
    assert good == [each for each in everything if replies(each) == ["1"]] != []
    assert project.samples(f"--prompt={everything[0]['prompt_id'][:6]}") == everything

    status, text = run("rlrun", "samples", project.outputs)
    assert status == 0 and text.count("step 4  rows  prompt ") == 3 and "advantage" in text
    assert "1<script>" in text and not any(each in text for each in ("\x1b", "\x9b", "\nstep 9"))
    for flag, words in {"--step=9": "from 1 to 4", "--env=x": "they have: rows"}.items():
        status, text = run("rlrun", "samples", project.outputs, flag)
        assert status == 1 and words in text, text
