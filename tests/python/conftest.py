import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

import rlrun

BUILD = Path(os.environ["BUILD_DIR"])
CACHE = Path(sys.prefix).parent
PATIENCE = 60


@pytest.fixture(scope="session", autouse=True)
def _own_home(tmp_path_factory):
    os.environ["RLRUN_HOME"] = str(tmp_path_factory.mktemp("home"))
    os.environ["RLRUN_PYTHON"] = sys.executable
    os.environ["PATH"] = f"{BUILD}/bin:{BUILD}/tests/bin:{os.environ['PATH']}"
    os.environ.pop("RLRUN_CLUSTER", None)


@pytest.fixture
def session():
    """A cluster of its own for each test."""
    with rlrun.init() as opened:
        yield opened


def eventually(condition, patience=PATIENCE):
    deadline = time.monotonic() + patience
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return result


def run(*command, timeout=2 * PATIENCE, **options):
    """Return the status and both streams of a command."""
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=timeout, **options
    )
    return done.returncode, done.stdout.decode(errors="replace")


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text))
    return path


def run_script(folder, text, python=sys.executable):
    """Run a driver that must succeed, and return its output."""
    status, output = run(python, write(folder / "driver.py", text), cwd=folder)
    assert status == 0, output
    return output
