"""Episodes that the user's Python plays. TEST_VLLM=1 runs the first ones on the real vLLM."""

import json
import os
import shutil
import signal
from pathlib import Path

import pytest
from conftest import eventually
from project import (
    CALL,
    ENVIRONMENTS,
    PATIENCE,
    WITH_VLLM,
    Project,
    environment,
    pid_of,
    replies,
    tokenizer,
)

from rlrun._environments.tool_calls import message_of

ENGINE = WITH_VLLM if os.environ.get("TEST_VLLM") else []


@pytest.fixture
def project(tmp_path):
    shutil.copy(Path(__file__).with_name("agents.py"), tmp_path)
    return Project(tmp_path)


def test_each_function_of_the_api_example_drives_a_run(project):
    kinds = {name: {"reward": f"task.py:{name}"} for name in ("exact", "as_in_trl", "as_in_verl")}
    kinds["calculator"] = {"reward": "task.py:exact", "environment": "task.py:with_calculator"}
    kinds["agent"] = {"environment": "task.py:with_any_agent"}
    project.configure(*(environment(keys=f'name = "{name}"', **kinds[name]) for name in kinds))
    sizes = ["orchestrator.batch_size=160", "orchestrator.rollouts_per_example=32"]
    project.train(*ENGINE, *sizes, "orchestrator.sampling.max_tokens=1", "max_steps=3")
    assert project.figures("dropped_prompts") == [0, 0, 0]
    assert max(project.figures("sampler_gap")) < 1e-4
    for episode in project.samples():
        said, answer = replies(episode)[-1], episode["answer"]
        assert episode["reward"] == (
            answer in said if episode["env"] == "agent" else said == answer
        )
    assert all(sum(project.figures(f"env/{name}/reward_mean")) > 0 for name in kinds)


def test_a_tool_using_agent_learns(project):
    project.use(environment="agents.py:looks_it_up")
    sizes = ["orchestrator.batch_size=32", "orchestrator.rollouts_per_example=16"]
    project.train(*ENGINE, *sizes, "orchestrator.sampling.max_tokens=1", "max_steps=100")
    rewards = project.figures("reward_mean")
    assert rewards[0] < 0.2 and sum(rewards[-5:]) / 5 > 0.85
    assert max(project.figures("sampler_gap")) < 1e-4
    assert sum(project.figures("dropped_prompts")) == sum(project.figures("retries")) == 0
    best = max(project.samples("--step=100"), key=lambda each: each["reward"])
    digit = replies(best)[1]
    assert replies(best)[0] == CALL
    tokens = [token for turn in best["turns"] for token in turn["tokens"]]
    text = f"??<user>?</s><assistant>{CALL}</s><tool>{digit}</s><assistant>{digit}"
    assert tokens == tokenizer().encode(text)


def test_r9_a_rewritten_history_is_trained_on_as_it_was_sampled(project):
    project.use(environment="agents.py:forgets")
    project.train(*ENGINE, "trainer.loss.kl=0.1", "orchestrator.batch_size=8")
    assert project.figures("dropped_prompts") == [0, 0]
    assert max(project.figures("sampler_gap")) < 1e-4 and project.figures("kl")[0] < 1e-6
    for episode in project.samples():
        turns = episode["turns"]
        assert ["starts_over" in turn for turn in turns] == [False] * 4 + [True, False]
        assert turns[4]["tokens"] == tokenizer().encode("<user>33</s><assistant>")
    assert project.figures("reward/forgets/prompt_tokens") == [5, 5]
    assert project.figures("reward/forgets/completion_tokens") == [1, 1]


def test_top_k_and_min_p_cut_alike_in_the_engine_the_trainer_and_an_evaluation(project):
    project.use(reward="task.py:exact", held_out=4)
    cuts = {"top_k": 6, "min_p": 0.5, "top_p": 0.8, "temperature": 0.3, "max_tokens": 1}
    settings = [f"orchestrator.sampling.{key}={value}" for key, value in cuts.items()]
    settings += ["orchestrator.eval.rollouts_per_example=8", "orchestrator.eval.sampling.top_k=1"]
    project.train(*ENGINE, *settings, "orchestrator.batch_size=64")
    assert max(project.figures("sampler_gap")) < 1e-4
    project.run("eval", *ENGINE, *settings, "--model=outputs")
    for folder in "outputs", "outputs/evals/1":
        said = {
            (each["prompt"], *replies(each)) for each in project.samples("--eval", folder=folder)
        }
        assert len(said) == 4


def test_a2_the_endpoint_refuses_other_keys_and_bad_requests(project):
    project.use(environment="agents.py:sends_bad_requests", retries=0)
    project.train("max_steps=1", "orchestrator.batch_size=4")
    assert project.figures("reward_mean") == project.figures("turns") == [1]


def test_a_failed_episode_is_played_again_and_so_are_those_of_a_killed_host(project):
    project.use(environment="agents.py:fails_at_first")
    with project.start("max_steps=150") as training:
        eventually(lambda: len(project.lines()) > 2, PATIENCE)
        os.kill(pid_of("environment/0"), signal.SIGKILL)
        assert training.wait(PATIENCE) == 0
    assert sum(project.figures("dropped_prompts")) == 0
    assert min(project.figures("retries")) == project.figures("turns")[0] == 1
    assert '"restart"' in (project.outputs / "events.jsonl").read_text()

    project.use(environment="agents.py:fails_at_first", retries=0, try_first=False)
    output = project.train("output_dir=other", "seed=1", status=1)
    assert "prompts that step 1 tried have failed" in output and "in fails_at_first" in output


@pytest.mark.parametrize(
    "line, words",
    [
        ("dialogue.generate()", "without `await`"),
        (
            "client.chat.completions.create(model='', messages=prompt.messages)",
            "has blocked the event loop",
        ),
    ],
    ids=["await", "blocking"],
)
def test_a_misuse_of_async_is_refused_before_the_run(project, line, words):
    project.write(
        "own.py",
        f"""
        from openai import OpenAI
        async def play(prompt, dialogue):
            dialogue.observe(prompt)
            await dialogue.generate()
            client = OpenAI(base_url=dialogue.base_url, api_key=dialogue.api_key)
            {line}
            return 1
    """,
    )
    project.use(environment="own.py:play", retries=0)
    assert words in project.train(status=1)


def test_an_environment_that_always_fails_ends_a_run_of_several(project):
    project.write("own.py", "def play(): raise OSError('no sandbox')")
    broken = environment(keys='name = "broken"', environment="own.py:play", try_first=False)
    project.configure(environment(reward="task.py:exact"), broken)
    output = project.train("max_steps=100", status=1)
    assert "the last 32 prompts of 'broken' have failed" in output and "no sandbox" in output


def test_an_episode_that_reaches_max_turns_is_truncated_and_not_dropped(project):
    project.use(environment="agents.py:never_ends", max_turns=5)
    project.train("max_steps=1")
    assert project.figures("turns") == [5] and project.figures("truncated_share") == [1]
    assert project.figures("dropped_prompts") == [0]


def test_verifiers_and_reasoning_gym_train_in_one_run_with_their_own_rewards(project):
    # The harness installs what it needs with the uv that it finds there.
    uv = f"""#!/bin/sh
        [ $1 != sync ] || set -- "$@" --no-index --find-links {ENVIRONMENTS}/wheels
        exec {ENVIRONMENTS}/bin/uv "$@"
    """
    project.write(".local/bin/uv", uv).chmod(0o755)
    project.env["HOME"] = str(project.folder)
    project.write(
        "digits.py",
        """
        import verifiers.v1 as vf
        __all__ = ["Digits"]
        class Data(vf.TaskData):
            answer: str
        class Task(vf.Task[Data]):
            @vf.reward(weight=0.5)
            async def size(self, trace: vf.Trace) -> float:
                return len(trace.last_reply) + int(self.data.answer)
        class Digits(vf.Taskset[Task, vf.TasksetConfig]):
            def load(self):
                return [Task(Data(prompt=f"{n}+", answer=n), self.config.task) for n in "0123"]
    """,
    )
    project.configure("""
    [[orchestrator.env]]
    id = "verifiers"
    args.env.taskset.id = "digits"
    args.env.agent = { harness.id = "null", runtime.type = "subprocess" }
    [[orchestrator.env]]
    id = "reasoning-gym"
    ratio = 3
    args = { task = "chain_sum", size = 50, options = { seed = 7, max_terms = 2, max_digits = 1 } }
    """)
    project.train()
    assert project.figures("dropped_prompts") == [0, 0]
    assert max(project.figures("sampler_gap")) < 1e-4
    theirs = project.samples("--step=all", "--env=digits")
    assert len(theirs) == 8
    for episode in theirs:
        size = len(replies(episode)[0]) + int(episode["answer"])
        assert (episode["reward"], episode["figures"]["reward/digits/size"]) == (size / 2, size)
    gyms = project.samples("--step=all", "--env=chain_sum")
    pairs = [(each["prompt"], replies(each)[0]) for each in gyms]
    assert [each["reward"] for each in gyms] == pytest.approx(
        project.python(f"""
        import json
        from reasoning_gym import create_dataset
        tasks = create_dataset("chain_sum", size=50, seed=7, max_terms=2, max_digits=1)
        entries = {{entry["question"]: entry for entry in tasks}}
        print(json.dumps([tasks.score_answer(said, entries[asked]) for asked, said in {pairs}]))
    """)
    )


@pytest.mark.parametrize(
    "text",
    [
        '<tool_call>\n{"name": "add", "arguments": {"a": 1, "b": "2"}}\n</tool_call>',
        "<tool_call>\n<function=add>\n<parameter=a>\n1\n</parameter>\n<parameter=b>\n2\n"
        "</parameter>\n</function>\n</tool_call>",
        "<tool_call>add\n<arg_key>a</arg_key>\n<arg_value>1</arg_value>\n<arg_key>b</arg_key>\n"
        "<arg_value>2</arg_value>\n</tool_call>",
        '<|python_tag|>{"name": "add", "parameters": {"a": 1, "b": "2"}}',
        '[TOOL_CALLS][{"name": "add", "arguments": {"a": 1, "b": "2"}}]',
        '[TOOL_CALLS]add[ARGS]{"a": 1, "b": "2"}',
    ],
)
def test_each_familys_tool_call_is_read_and_a_broken_one_stays_text(text):
    schema = {"properties": {"a": {"type": "integer"}, "b": {"type": "string"}}}
    tools = [{"function": {"name": "add", "parameters": schema}}]
    message = message_of("<think>Hm.</think>\n" + text, tools, "c00001")
    ((name, arguments),) = [each["function"].values() for each in message["tool_calls"]]
    assert (name, json.loads(arguments)) == ("add", {"a": 1, "b": "2"})
    assert (message["content"], message["reasoning_content"]) == (None, "Hm.")
    assert message_of(text[:-2], tools, "c00001") == {"role": "assistant", "content": text[:-2]}
