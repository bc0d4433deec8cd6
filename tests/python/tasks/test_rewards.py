"""Rewards from the user's Python functions."""

import shutil
import subprocess
import sys

import pytest
from project import ENVIRONMENTS, Project, environment, replies

# With these settings, an untrained model is sure to give some right answers.
LUCKY = ["orchestrator.batch_size=64", "orchestrator.sampling.max_tokens=1"]


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def test_a_model_learns_from_a_csv_file_and_each_convention_scores_alike(project):
    rewards = ["task.py:exact", "task.py:as_in_trl", "task.py:as_in_verl"]
    project.use(reward=rewards, reward_weights=[0.5, 0.25, 0.25], held_out=8)
    project.train(
        "max_steps=120", "orchestrator.batch_size=64", "orchestrator.sampling.max_tokens=1"
    )
    accuracies = project.figures("eval_accuracy")
    assert accuracies[0] < 0.6 and accuracies[-1] > 0.8
    for episode in project.samples("--step=1:3"):
        right = replies(episode)[0] == episode["answer"]
        assert episode["reward"] == right
        assert episode["figures"] == {
            "reward/exact": right,
            "reward/exact/empty": replies(episode) == [""],
            "reward/as_in_trl": right,
            "reward/as_in_verl": right,
        }
    assert project.figures("reward/as_in_trl") == project.figures("reward_mean")
    assert project.figures("eval/rows/reward/exact") == accuracies
    entropies = project.figures("entropy")
    assert entropies[0] == pytest.approx(2.4, abs=0.1) and entropies[-1] < 1


def test_a_reward_that_refuses_the_rows_own_answer_is_pointed_out(project):
    project.write("typo.py", "def right(completion, answer):\n    return [completion] == answer\n")
    project.use(reward="typo.py:right")
    assert "gives a reward of 0" in project.train("max_steps=1")
    project.use(reward="task.py:exact")
    assert "gives a reward of 0" not in project.train("max_steps=1", "output_dir=other")


def test_the_reward_functions_of_trl_and_verl_work_unchanged(project):
    project.env["PYTHONPATH"] = str(ENVIRONMENTS / "peers")
    project.write("rows.csv", "prompt,solution\n1,1\n2,2\n")
    project.write(
        "own.py",
        """
        from trl.rewards import get_soft_overlong_punishment
        overlong = get_soft_overlong_punishment(max_completion_len=2, soft_punish_cache=1)
        def length(completions, **_): return [len(each) for each in completions]
        def unwilling(completions, **_): return [None for each in completions]
    """,
    )
    verl = ENVIRONMENTS / "peers/verl/utils/reward_score"
    own = ["own.py:overlong", "own.py:length", "own.py:unwilling"]
    trls = ["trl.rewards:think_format_reward", "trl.rewards:accuracy_reward"]
    project.use(reward=[*own, *trls, f"{verl}/math_dapo.py:compute_score"])
    project.train()
    for episode in project.samples():
        figures = episode["figures"]
        assert figures["reward/length"] == len(replies(episode)[0])
        assert figures["reward/overlong"] == 1 - episode["length"]
        assert (figures["reward/think_format_reward"], figures["reward/compute_score"]) == (0, -1)
        assert figures["reward/compute_score/acc"] == 0 and "reward/accuracy_reward" in figures
        parts = [value for name, value in figures.items() if name.count("/") == 1]
        assert len(parts) == 5 and episode["reward"] == sum(parts)


@pytest.mark.parametrize(
    "code, words",
    [
        ("def f(completion):\n  return 1 / 0", ['own.py", line 2, in f', "ZeroDivisionError"]),
        ("def f(completon): pass", ["the parameter 'completon'", "completion"]),
        ("def g(): pass", ["no function 'f'; it has: g"]),
        ("def f(:", ["SyntaxError", "line 1"]),
        ("import absent_package", ["No module named 'absent_package'", "RLRUN_PYTHON"]),
        ("def f(answer): return answer", ["which is not a number"]),
        ("def f(completions): return 1.0", ["must return a list of 2 rewards"]),
        ("def f(): pass", ["own.py:f returned None"]),
        ("def f(): return {'points': 1}", ["a dict without 'reward'"]),
    ],
)
def test_a_function_that_fails_is_refused_before_the_queue(project, code, words):
    project.write("own.py", code)
    project.use(reward="own.py:f")
    output = project.run("submit", "--dry-run", "deployment.gpus_per_node=0", status=1)
    assert all(each in output for each in words), output
    assert "_environments" not in output and not project.outputs.exists()


def test_a_missing_column_of_answers_is_refused_and_a_blank_answer_is_not(project):
    project.write("rows.csv", "Task,Right Answer (EN)\n1,\n2,2\n")
    project.write("own.py", "def f(answer, right_answer_en): return answer == right_answer_en")
    for arguments, words in (
        ({}, "set question_key"),
        ({"question_key": "task"}, "set args.answer_key"),
        ({"question_key": "task", "answer_key": "Rihgt"}, "no column 'Rihgt'; it has Task, Right"),
    ):
        project.use(reward="own.py:f", **arguments)
        assert words in project.train(status=1)
    project.use(reward="own.py:f", question_key="task", answer_key="right answer (en)")
    project.train()
    assert project.figures("reward_mean") == [1, 1]


def test_a_reward_is_called_again_and_one_that_hangs_or_dies_costs_only_its_prompt(project):
    project.write(
        "own.py",
        """
        import asyncio, os, pathlib, time
        calls = 0
        async def f(completion):
            global calls
            calls += 1
            for fault, act in ("hang", lambda: time.sleep(600)), ("die", lambda: os._exit(3)):
                if calls == 6 and not os.path.exists(fault):
                    pathlib.Path(fault).touch()
                    act()
            if calls == 3:
                raise ConnectionError("the judge is busy")
            await asyncio.sleep(0)
            return len(completion)
    """,
    )
    project.use(reward="own.py:f")
    assert "did not answer within 9 s" in project.train("roles.reward.deadline=10")
    assert project.figures("dropped_prompts") == [1, 0]
    assert (project.folder / "die").exists()
    assert '"restart"' not in (project.outputs / "events.jsonl").read_text()


def test_the_summary_names_the_role_that_the_others_wait_for(project):
    project.write(
        "own.py",
        """
        import time
        def score(): return time.sleep(0.1) or 0
        def play(prompt, dialogue):
            dialogue.observe(prompt)
            dialogue.generate()
            return time.sleep(1.5) or 0
    """,
    )
    project.use(reward="own.py:score")
    assert "give the rewards or the reference more" in project.train()
    assert min(project.figures("idle_trainers")) > 1.5 and min(project.figures("idle_engines")) > 1
    project.use(environment="own.py:play")
    assert "steps wait for tools" in project.train("output_dir=other")


def test_environments_mix_by_ratio_also_across_a_resumption(project):
    project.write("more.jsonl", '{"prompt": "1+1", "answer": "2", "weight": 3}\n')
    project.configure(
        environment(keys="ratio = 3", reward="task.py:exact"),
        environment(dataset_name="more.jsonl", reward="task.py:exact"),
    )
    project.train(*LUCKY, "max_steps=6", "output_dir=whole")
    project.train(*LUCKY, "max_steps=3")
    project.train(*LUCKY, "max_steps=6")
    assert project.samples() == project.samples(folder="whole")
    assert project.figures("env/rows/share") == [0.75] * 6
    more = project.samples("--step=all", "--env=more")
    assert {each["reward"] for each in more} == {0, 3}
    assert sum(project.figures("env/more/reward_mean")) == pytest.approx(
        sum(each["reward"] for each in more) / 16
    )

    with (project.folder / "task.py").open("a") as file:
        file.write("# changed\n")
    assert "you changed the code in task.py" in project.train(*LUCKY, "max_steps=7", status=1)
    project.train(*LUCKY, "max_steps=7", "ckpt.allow_changes=true")


def test_R8_a_changed_module_that_a_reward_imports_is_refused_and_not_replayed(project):
    (project.folder / "rules").mkdir()
    project.write("rules/points.py", "from .scale import SCALE")
    project.write("rules/scale.py", "SCALE = 1")
    project.write("own.py", "def fixed():\n from rules import points\n return points.SCALE")
    project.use(reward="own:fixed")
    project.train("ckpt.interval=1")
    shutil.rmtree(project.folder / "outputs/checkpoints/step_2")
    project.write("rules/scale.py", "SCALE = 20")
    assert "you changed the code in rules/scale.py" in project.train(status=1)
    project.train("ckpt.allow_changes=true")
    assert project.figures("reward_mean") == [1, 20]

    search = ["output_dir=search", "search.trials=1", "search.method=random", "max_steps=1"]
    search += ["search.metric=reward_mean", "search.ranges.seed=[1]"]
    project.run("tune", *search)
    project.write("rules/scale.py", "SCALE = 300")
    assert "you changed the code in rules/scale.py" in project.run("tune", *search, status=1)


def test_a_length_penalty_is_no_bonus_where_rewards_are_negative(project):
    project.write("own.py", "def fixed(): return -1")
    project.use(reward="own.py:fixed")
    project.train(LUCKY[0], "max_steps=1", "orchestrator.length_penalty.output_tokens=0.5")
    episodes = project.samples()
    assert {each["length"] for each in episodes} == {1, 2}
    assert {each["advantage"] for each in episodes} == {0}


def test_an_advantage_and_a_loss_of_the_users_own(project):
    project.write(
        "own.py",
        """
        def centred(rewards): return [each - sum(rewards) / len(rewards) for each in rewards]
        def doubled(logprobs, old_logprobs, advantages):
            return -2 * advantages * (logprobs - old_logprobs).exp()
    """,
    )
    project.env["RLRUN_PYTHON"] = sys.executable
    project.use(reward="task.py:as_in_verl")
    shared = ["max_steps=1", "trainer.loss.correction=none", *LUCKY]
    ours = ["trainer.loss.advantage=group_mean", "trainer.backend=fsdp2", "output_dir=ours"]
    project.train(*shared, *ours)
    own = ["trainer.loss.advantage_function=own.py:centred", "trainer.loss.function=own.py:doubled"]
    assert "runs no Python loss" in project.train(*shared, *own)
    assert project.samples() == project.samples(folder="ours")
    (norm,) = project.figures("grad_norm", "ours")
    assert norm > 0 and project.figures("grad_norm") == pytest.approx([2 * norm], rel=1e-4)


@pytest.mark.parametrize(
    ("delay", "verdict"), [("time.sleep(6)", "True"), ("while True: pass", "False")]
)
def test_a_maths_comparison_is_limited_by_cpu_time_and_not_by_the_clock(delay, verdict):
    program = f"""
import time
from math_verify import grader
from rlrun._formats import maths

def delayed(*arguments, compare=grader.sympy_expr_eq):
    {delay}
    return compare(*arguments)

grader.sympy_expr_eq = delayed
print(maths.is_right("#### x^2 + 2x + 1", "(x+1)^2", False))
"""
    output = subprocess.check_output([ENVIRONMENTS / "bin/python", "-c", program], text=True)
    assert output.strip() == verdict
