"""Files in prime-rl's current layout. The expected defaults are those of its config classes."""

import pytest
import tomllib
from project import Project

FILE = """
    [model]
    name = "model"
    [monitors.wandb]
    [ckpt]
    [deployment]
    num_train_gpus = 2
    num_infer_gpus = 4
    [trainer.model]
    impl = "custom"
    [orchestrator]
    group_size = 16
    max_off_policy_steps = 8
    algo.length_penalty.num_turns_weight = 0.5
    [[orchestrator.train.source]]
    name = "first"
    curriculum.gates.zero.type = "advantage_range"
    env = { taskset.id = "tasks", agent = { harness.id = "null", runtime.type = "subprocess" } }
    [[orchestrator.eval.source]]
    group_size = 4
    env.taskset.id = "tasks"
    [inference.vllm]
    tensor_parallel_size = 2
"""


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path)
    project.write("run.toml", FILE)
    project.write(
        "tasks.py",
        """
        import verifiers.v1 as vf
        __all__ = ["Tasks"]
        class Tasks(vf.Taskset[vf.Task, vf.TasksetConfig]):
            def load(self): return [vf.Task(vf.TaskData(prompt="1+1"), self.config.task)]
    """,
    )
    return project


def test_R8_a_key_among_a_tasksets_settings_is_refused_and_not_recorded(project):
    project.write("run.toml", FILE.replace('"null"', '"null", harness.api_key = "hunter2"'))
    output = project.run("submit", "--dry-run", status=1)
    assert "api_key' is a secret" in output and "hunter2" not in output
    assert not project.outputs.exists()


def test_a_file_with_sources_gets_prime_rls_defaults_and_its_job_reads_them_back(project):
    output = project.run("submit", "--dry-run", "seq_len=64")
    assert "ignored: trainer.model.impl" in output and "are trained on in first" in output
    files = sorted(project.outputs.glob("configs/*.toml"))
    written = [path.read_text() for path in files]
    inference, orchestrator, top = map(tomllib.loads, written)
    orchestrator, trainer = orchestrator["orchestrator"], top["trainer"]
    loss = {"type": "dppo", "advantage": "group_mean", "kl": 0, "sampler_kl": 1e-3, "clip": 0.2}
    assert loss.items() <= trainer["loss"].items()
    assert {"lr": 1e-6, "weight_decay": 0.01, "betas2": 0.999}.items() <= trainer["optim"].items()
    assert trainer["scheduler"] == {"type": "constant", "warmup_steps": 0}
    assert orchestrator["length_penalty"] == {
        "output_tokens": 0.25,
        "input_tokens": 0.1,
        "turns": 0.5,
    }
    assert orchestrator["drop_uniform_groups"] and orchestrator["sampling"]["max_tokens"] == 64
    (evaluated,) = orchestrator["eval"]["env"]
    assert (evaluated["interval"], evaluated["rollouts_per_example"]) == (100, 4)
    assert (top["wandb"]["project"], top["roles"]["trainer"]["replicas"]) == ("prime-rl", 2)
    assert inference["inference"]["parallel"] == {"tp": 2, "dp": 2, "nodes": 1}
    assert "--gres=gpu:6" in (project.outputs / "rl.sh").read_text()

    project.write("run.toml", "deployment.gpus_per_node = 6")
    project.run("submit", "--dry-run", *(f"@{path}" for path in files))
    assert [path.read_text() for path in files] == written


def test_a_runs_name_is_its_folder(project):
    project.run("submit", "--dry-run", "seq_len=64", "run.name=first")
    assert (project.outputs / "first/rl.sh").exists()


@pytest.mark.parametrize(
    "setting, feature",
    [
        ("orchestrator.algo.type=opd", "on-policy distillation"),
        ("orchestrator.train.source[0].algo.type=echo", "ECHO"),
        ("orchestrator.train.source[0].curriculum.sampler.type=difficulty_pool", "curriculum"),
        ("trainer.optim.type=muon", "AdamW"),
        ("trainer.enable_router_replay=true", "router replay"),
        ("trainer.model.quantization.type=fp8", "quantization"),
        ("trainer.ckpt.skip_optimizer=true", "partial checkpoints"),
        ("inference.vllm.rope_scaling=yarn", "inference.args"),
        ("model.vlm.vision_encoder_attr=visual", "vision-language"),
        ("weight_broadcast.type=nixl", "NIXL"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_the_features_name(project, setting, feature):
    output = project.run("submit", "--dry-run", setting, status=1)
    assert feature in output and "cannot be honoured" in output, output
