"""Drivers as scripts: code from `__main__`, interpreters, signals and child processes."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import CACHE, PATIENCE, eventually, run, run_script, write

ROOT = Path(__file__).parents[2]
OLDEST = CACHE / "oldest_python/bin/python"
needs_oldest = pytest.mark.skipif(not OLDEST.exists(), reason="there is no Python 3.10")


@pytest.mark.parametrize(
    "example", sorted((ROOT / "examples/python").glob("*.py")), ids=lambda path: path.stem
)
def test_the_examples_run(example):
    status, output = run(sys.executable, example)
    assert status == 0, output


def test_the_manuals_programs_run(tmp_path):
    for page in "README.md", "docs/python.md":
        blocks = (ROOT / page).read_text().split("```python\n")[1:]
        assert blocks, page
        run_script(tmp_path, "".join(block.partition("```")[0] for block in blocks))


def test_main_travels_by_value_and_modules_by_name(tmp_path):
    write(tmp_path / "lib/scoring.py", "import os\nLOADED_IN = os.getpid()")
    run_script(
        tmp_path,
        """
        import dataclasses, os, sys, rlrun
        sys.path.append("lib")

        @dataclasses.dataclass
        class Point:
            x: int

        class Odd(Exception):
            pass

        @rlrun.task
        def countdown(point):
            if point.x % 2:
                raise Odd(point)
            return countdown.call(Point(point.x - 2)).get() if point.x else point

        @rlrun.actor(env={"MOOD": "calm"})
        class Asker:
            def ask(self):
                import scoring
                is_imported_here = scoring.LOADED_IN == os.getpid()
                return is_imported_here, os.getcwd(), sys.executable, os.environ["MOOD"]

        with rlrun.init():
            assert Asker.spawn().ask.call().get() == (True, os.getcwd(), sys.executable, "calm")
            assert countdown.call(Point(2)).get() == Point(0)
            try:
                countdown.call(Point(1)).get()
                sys.exit("it did not raise")
            except Odd as odd:
                assert odd.args == (Point(1),)
        """,
    )


def test_an_actor_uses_multiprocessing_and_a_data_loader(tmp_path):
    run_script(
        tmp_path,
        """
        import multiprocessing, rlrun

        def square(number):
            return number * number

        class Numbers:
            def __init__(self, array):
                self.array = array
            def __len__(self):
                return len(self.array)
            def __getitem__(self, index):
                return self.array[index, 0]

        @rlrun.actor
        class Loader:
            def pool(self, method):
                with multiprocessing.get_context(method).Pool(2) as pool:
                    return pool.map(square, range(4))

            def load(self, dataset):
                from torch.utils.data import DataLoader
                return sum(int(batch.sum()) for batch in DataLoader(dataset, 8, num_workers=2))

        if __name__ == "__main__":
            import numpy
            with rlrun.init():
                loader = Loader.spawn()
                for method in "fork", "spawn", "forkserver":
                    assert loader.pool.call(method).get(60) == [0, 1, 4, 9], method
                for _ in range(2):
                    assert loader.load.call(Numbers(numpy.ones((100, 1000)))).get(60) == 100
        """,
    )


def test_C6_a_forked_child_cannot_use_rlrun_and_harms_nobody(tmp_path):
    output = run_script(
        tmp_path,
        """
        import os, sys, rlrun

        @rlrun.actor
        class Forker:
            def fork(self):
                if child := os.fork():
                    return os.waitpid(child, 0)[1]
                return "the child's answer"

        with rlrun.init():
            forker = Forker.spawn()
            if os.fork() == 0:
                try:
                    forker.fork.call()
                except rlrun.Error as error:
                    sys.exit(str(error))
            os.wait()
            assert forker.fork.call().get() == 0
        """,
    )
    assert "a forked child cannot use rlrun" in output


def test_a_process_has_one_session_at_a_time(tmp_path):
    run_script(
        tmp_path,
        """
        import functools, os, pathlib, time, numpy, rlrun
        weights, held = numpy.ones(1 << 20), set()
        descriptors = pathlib.Path("/proc/self/fd")

        @functools.cache
        def cached(depth):
            return cached(depth - 1) if depth else weights.sum()

        total = rlrun.task(lambda: cached(2))
        for _ in range(3):
            with rlrun.init() as session:
                with rlrun.init() as inner:
                    assert inner is session
                assert total.call().get() == 1 << 20
                kept = rlrun.put(weights).get()
            assert kept.sum() == 1 << 20
            # The I/O thread closes the session's sockets when it reads their end.
            deadline = time.monotonic() + 20
            while any(fd.is_socket() and int(fd.name) > 2 for fd in descriptors.iterdir()):
                assert time.monotonic() < deadline, "an ended session keeps a socket"
                time.sleep(0.01)
            held.add(len(os.listdir(descriptors)))
        assert len(held) == 1, held
        """,
    )


@needs_oldest
def test_the_oldest_python_runs_actors_and_names_another_version(tmp_path):
    write(
        tmp_path / "roles.py",
        """
        import sys, rlrun

        @rlrun.actor
        class Role:
            async def version(self):
                yield await rlrun.put(sys.version_info[:2])
        """,
    )
    output = run_script(
        tmp_path,
        f"""
        import rlrun
        from roles import Role

        with rlrun.init():
            assert list(Role.spawn().version.call()) == [(3, 10)]
            other = {sys.executable!r}
            newer = Role.options(python=other).spawn()
            assert list(newer.version.call()) == [{sys.version_info[:2]}]
            try:
                rlrun.task(lambda: 1, python=other).call().get()
            except rlrun.Error as error:
                print(error, "at", rlrun.nodes()[0].hostname in str(error))
        """,
        python=OLDEST,
    )
    assert f"made by Python 3.10, but {sys.executable} is Python 3." in output
    assert "at True" in output


@pytest.mark.parametrize(
    ("python", "message"),
    [
        ("'/no/python'", "could not start: cannot run '/no/python': No such file"),
        ("'bare/bin/python'", "bare/bin/python cannot import rlrun on this node"),
        ("None", "No module named 'vanished' (neither "),
    ],
)
def test_what_a_node_lacks_is_one_error_that_names_it(tmp_path, python, message):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    write(tmp_path / "vanished.py", "class Role:\n    def ask(self): pass")
    output = run_script(
        tmp_path,
        f"""
        import os, rlrun, vanished
        os.remove(vanished.__file__)
        with rlrun.init():
            try:
                rlrun.actor(vanished.Role, name="role", python={python}).spawn().ask.call().get()
            except rlrun.ActorDied as error:
                assert str(error).startswith("role on " + rlrun.nodes()[0].hostname), error
                print(error)
        """,
    )
    assert message in output and "Traceback" not in output


WAITS = [
    "never.get()",
    "rlrun.get([never])",
    "rlrun.wait([never])",
    "next(Role.spawn().items.call(never))",
    "queue.receive()",
    "queue.send(never)",
    "Role.spawn(never)",
    "Role.options(cpus=0.5).spawn().pinned()",
    "rlrun.reserve([{'cpus': 1}]).wait()",
    "rlrun.resolve('none')",
    "rlrun.find(Role.options(cpus=0.5).spawn().name).items",
    "[role.items.call(never, bytes(1 << 20)) for _ in range(100)]",
]


def test_ctrl_c_interrupts_any_wait_and_the_driver_goes_on(tmp_path):
    script = write(
        tmp_path / "driver.py",
        f"""
        import rlrun, signal
        signal.signal(signal.SIGINT, signal.default_int_handler)

        @rlrun.actor
        class Role:
            def items(self, *_):
                yield 1

        with rlrun.init():
            promise, queue, role = rlrun.Promise(), rlrun.channel(), Role.spawn()
            never, all_cpus = promise.ref(), rlrun.reserve([rlrun.nodes()[0].resources])
            for wait in {WAITS}:
                try:
                    print("waiting", flush=True)
                    eval(wait)
                    raise AssertionError(wait)
                except KeyboardInterrupt:
                    pass
            queue.send("still works")
            print(queue.receive())
        """,
    )
    with subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE, text=True) as driver:
        try:
            for _ in WAITS:
                assert driver.stdout.readline() == "waiting\n"
                # Its wait has begun once the driver has slept and woken a few times.
                status = Path(f"/proc/{driver.pid}/status")

                def sleeps(status=status):
                    return int(status.read_text().split("\nvoluntary_ctxt_switches:")[1].split()[0])

                before = sleeps()
                eventually(lambda before=before: sleeps() > before + 3)
                driver.send_signal(signal.SIGINT)
            assert driver.communicate(timeout=PATIENCE)[0] == "still works\n"
        finally:
            driver.kill()


def test_a_driver_hears_a_request_to_stop(tmp_path):
    run_script(
        tmp_path,
        """
        import subprocess, rlrun
        with rlrun.init() as session:
            stopping = session.stopping()
            assert not session.stop_requested()
            asker = subprocess.Popen(["rlrun", "stop"])
            stopping.get(60)
            assert session.stop_requested()
        """,
    )
