import os
import subprocess
import sys
import uuid
from pathlib import Path

import pytest
from conftest import PATIENCE, eventually, run_script, write

DRIVER = """
    import os, signal, subprocess, sys, threading, time, rlrun

    @rlrun.actor
    class Role:
        def start_child(self):
            self.child = subprocess.Popen(["sleep", "600"], start_new_session=True)
        def items(self):
            while True:
                yield bytes(100_000)
        def sleep(self):
            time.sleep(600)

    def call_for_good(role):
        while True:
            try:
                next(role.items.call())
            except rlrun.Error:
                pass

    session = rlrun.init()
    session.on_event(lambda event: None)
    role, sleeper = Role.spawn(), Role.spawn()
    role.start_child.call().get()
    stream, never, promise = role.items.call(), sleeper.sleep.call(), rlrun.Promise()
    never.on_ready(lambda ref: None)
    threading.Thread(target=promise.ref().get, daemon=True).start()
    threading.Thread(target=call_for_good, args=[role], daemon=True).start()
    item = next(stream)
    if sys.argv[1] == "exception":
        raise ValueError("the end")
    if sys.argv[1] == "SIGKILL":
        os.kill(os.getpid(), signal.SIGKILL)
"""


def processes_with(mark):
    found = []
    for environment in Path("/proc").glob("[0-9]*/environ"):
        try:
            if mark.encode() in environment.read_bytes():
                found.append(environment.parent.name)
        except OSError:
            pass
    return found


@pytest.mark.parametrize(("ending", "status"), [("normally", 0), ("exception", 1), ("SIGKILL", -9)])
def test_S5_a_driver_that_ends_neither_hangs_nor_leaves_a_process(tmp_path, ending, status):
    script = write(tmp_path / "driver.py", DRIVER)
    for _ in range(int(os.environ.get("EXIT_ROUNDS", 5))):
        mark = uuid.uuid4().hex
        done = subprocess.run(
            [sys.executable, script, ending],
            env=os.environ | {"MARK": mark},
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        assert done.returncode == status, done.stderr
        assert done.stderr.count("Traceback") == (ending == "exception"), done.stderr
        eventually(lambda mark=mark: not processes_with(mark))


def test_a_python_side_ends_with_its_owner_also_in_condas_python(tmp_path):
    run_script(
        tmp_path,
        """
        import os, subprocess, time

        vars(os).pop("pidfd_open", None)
        from rlrun._hosted.owner import exit_with

        owner = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
        exit_with(owner.pid)
        owner.stdin.close()
        time.sleep(600)
        """,
    )
