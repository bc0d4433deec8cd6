import dataclasses
import os
import pickle
import signal
import sys
import threading
import time

import pytest
from conftest import eventually, run

import rlrun

pytestmark = pytest.mark.usefixtures("session")


class Refused(Exception):
    """Its constructor cannot be called with its own `args`, as with many libraries' errors."""

    def __init__(self, *, status):
        super().__init__(f"refused with {status}")
        self.status = status
        self.lock = threading.Lock()


@rlrun.actor
class Probe:
    def __init__(self, start=0):
        self.seen = [start]
        self.options = "its own"

    def note(self, item):
        self.seen.append(item)
        return self.seen

    def run(self, function, *args):
        return function(*args)

    def kill(self):
        return self.options

    def spawn(self):
        return "its own method"

    @staticmethod
    def twice(number):
        return 2 * number

    def wait_for_cancellation(self, started):
        started.send(True)
        while not rlrun.cancelled():
            time.sleep(0.001)
        self.seen.append("cancelled")

    def save(self):
        return self.seen

    def restore(self, seen):
        self.seen = seen


@rlrun.task
def fibonacci(number):
    if number < 2:
        return number
    return sum(rlrun.get([fibonacci.call(number - 1), fibonacci.call(number - 2)]))


@rlrun.task(retries=2)
def succeed_at_attempt(attempt):
    if rlrun.self().incarnation < attempt:
        os.kill(os.getpid(), signal.SIGKILL)
    return attempt


def fail_with(error):
    raise error


def test_C1_calls_start_in_order_also_behind_a_pending_argument():
    probe, late = Probe.spawn(start=rlrun.put("start")), rlrun.Promise()
    probe.note.call(item=late.ref())
    last = probe.note.call("second")
    late.set("first")
    assert last.get() == ["start", "first", "second"]


def test_a_class_keeps_its_own_attributes_and_still_works_locally():
    probe = Probe.spawn()
    assert probe.method("kill").call().get() == Probe().kill() == "its own"
    assert probe.spawn.call().get() == Probe().spawn() == "its own method"
    assert probe.twice.call(4).get() == 8
    with pytest.raises(AttributeError, match="no method 'nope'; it has: kill, note"):
        probe.nope.call()


def test_an_exception_keeps_its_class_attributes_and_traceback():
    def refuse():
        raise Refused(status=429)

    probe = Probe.spawn()
    with pytest.raises(Refused, match=r"run in Probe#1 on .* threw: .*refused with 429") as caught:
        probe.run.call(refuse).get()
    assert isinstance(caught.value, rlrun.RemoteError)
    assert caught.value.status == 429
    assert "in refuse\n    raise Refused(status=429)" in str(caught.value)
    assert "_worker" not in str(caught.value)
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), Refused)

    with pytest.raises(FileNotFoundError) as missing:
        rlrun.get([probe.note.call(1), probe.run.call(open, "/no/such")])
    assert (missing.value.errno, missing.value.filename) == (2, "/no/such")


def test_awkward_exceptions_keep_their_class_too():
    import numpy

    @dataclasses.dataclass(frozen=True)
    class Frozen(Exception):
        code: int

    def error_of(make):
        with pytest.raises(rlrun.RemoteError) as caught:
            probe.run.call(lambda: fail_with(make())).get()
        assert isinstance(caught.value, type(make()))
        return caught.value

    probe = Probe.spawn()
    assert error_of(lambda: Frozen(3)).code == 3
    assert error_of(lambda: numpy.exceptions.AxisError(5, 2)).axis == 5
    assert type(error_of(lambda: MemoryError("x")).original) is MemoryError
    if sys.version_info >= (3, 11):
        group = error_of(lambda: ExceptionGroup("two", [KeyError(), Refused(status=1)]))  # noqa: F821
        assert group.subgroup(Refused).exceptions[0].status == 1


def test_rays_names_lead_to_ours():
    for owner in rlrun, Probe, Probe.options(), Probe.spawn().note, fibonacci:
        with pytest.raises(AttributeError, match="no attribute 'remote'; use "):
            owner.remote()


def test_an_exception_keeps_its_class_through_arguments_and_nested_calls():
    one, two = Probe.spawn(), Probe.spawn()
    with pytest.raises(KeyError):
        two.note.call(one.run.call(fail_with, KeyError("x"))).get()
    with pytest.raises(KeyError, match="(?s)Probe#2.*Probe#1"):
        two.run.call(lambda: one.run.call(fail_with, KeyError("x")).get()).get()


@pytest.mark.parametrize("error", [rlrun.ActorDied("x"), StopIteration(), KeyboardInterrupt()])
def test_what_a_caller_would_take_for_its_own_news_is_a_plain_remote_error(error):
    with pytest.raises(rlrun.RemoteError, match=type(error).__name__) as caught:
        Probe.spawn().run.call(fail_with, error).get()
    assert type(caught.value) is rlrun.RemoteError


def test_a_result_that_cannot_travel_fails_only_its_call():
    probe = Probe.spawn()
    with pytest.raises(TypeError, match="could not pass on its result.*lock"):
        probe.run.call(lambda: threading.Lock()).get()
    assert probe.twice.call(1).get() == 2


def test_deaths_name_their_cause():
    with pytest.raises(rlrun.ActorDied, match="exited with status 3"):
        Probe.spawn().run.call(sys.exit, 3).get()
    with pytest.raises(rlrun.ActorDied, match="failed in its constructor: TypeError.*'wrong'"):
        Probe.spawn(wrong=1).twice.call(1).get()


def test_an_error_that_is_not_unicode_keeps_its_message():
    with pytest.raises(rlrun.ActorDied, match=r"ValueError: bad .udcff name"):
        rlrun.actor(
            type(
                "Bad",
                (),
                {"__init__": lambda _: fail_with(ValueError("bad \udcff name")), "ask": id},
            )
        ).spawn().ask.call().get()


def test_a_class_that_comes_back_by_value_keeps_its_state():
    class Ticket:
        issued = 0

    def issue():
        Ticket.issued += 1
        return Ticket.issued, Ticket()

    probe = Probe.spawn()
    assert [probe.run.call(issue).get()[0] for _ in range(3)] == [1, 2, 3]
    assert Ticket.issued == 0


def test_C7_an_interrupt_while_an_item_is_decoded_loses_no_item(monkeypatch):
    def interrupt(_data):
        monkeypatch.undo()
        raise KeyboardInterrupt

    stream = rlrun.task(lambda: (yield from range(3))).call()
    monkeypatch.setattr(pickle, "loads", interrupt)
    with pytest.raises(KeyboardInterrupt):
        next(stream)
    assert list(stream) == [0, 1, 2]


def test_a_child_of_an_actor_is_no_worker():
    assert Probe.spawn().run.call(lambda: os.environ.get("RLRUN_WORKER")).get() is None


def test_timeout_wait_and_cancel():
    probe, started = Probe.spawn(), rlrun.channel()
    running, queued = probe.wait_for_cancellation.call(started), probe.note.call("queued")
    started.receive()
    with pytest.raises(rlrun.Timeout, match="wait_for_cancellation on Probe#1"):
        running.get(timeout=0.01)
    done = rlrun.put(1)
    assert rlrun.wait([running, done, queued], 2, timeout=0.01) == ([done], [running, queued])
    queued.cancel()
    running.cancel()
    with pytest.raises(rlrun.Cancelled):
        running.get()
    assert probe.save.call().get() == [0, "cancelled"]


def test_S3_a_call_that_holds_the_gil_past_its_limit_is_ended():
    probe = Probe.options(call_limit=0.3, supervisor=rlrun.supervise()).spawn()
    with pytest.raises(rlrun.Overdue):
        probe.run.call(lambda: sum(range(10**15))).get()
    assert probe.run.call(lambda: rlrun.self().incarnation).get() == 1


def test_S1_a_pinned_handle_notices_a_restart_and_a_snapshot_survives_it():
    probe = Probe.options(supervisor=rlrun.supervise(), snapshot=True, retry=True).spawn("a")
    pinned = probe.pinned()
    pinned.note.call("b").get()
    os.kill(probe.run.call(os.getpid).get(), signal.SIGKILL)
    assert probe.note.call("c").get() == ["a", "b", "c"]
    with pytest.raises(rlrun.Restarted):
        pinned.note.call("d").get()


def test_threads_run_calls_side_by_side():
    probe, meeting = Probe.options(concurrency=2).spawn(), rlrun.channel()
    waiting = probe.run.call(meeting.receive)
    probe.run.call(meeting.send, "met")
    assert waiting.get() == "met"


def test_groups():
    group = Probe.options(name="pool").spawn_group(2)
    assert rlrun.get(group.twice.scatter([1, rlrun.put(2)])) == [2, 4]
    group.resize(3).get()
    found = rlrun.find_group("pool")
    assert rlrun.get(found.run.call_all(lambda: rlrun.self().rank)) == [0, 1, 2]
    assert [member.name for member in found] == ["pool/0", "pool/1", "pool/2"]
    assert group[0].run.call(lambda: len(group.pinned())).get() == 3
    assert found[-1] == group[2] and rlrun.find_group("none") is None
    with pytest.raises(rlrun.Error, match="cannot scatter 1 items over a group of 3"):
        group.twice.scatter([1])


def test_tasks_nest_and_are_retried():
    assert fibonacci.call(4).get() == 3
    assert succeed_at_attempt.call(2).get() == 2
    with pytest.raises(rlrun.ActorDied):
        succeed_at_attempt.options(retries=0).call(1).get()
    assert rlrun.task(os.getenv).options(env={"MOOD": "calm"}).call("MOOD").get() == "calm"


def test_placement_groups_hold_their_resources_and_travel():
    cpus = rlrun.nodes()[0].resources.cpus
    held = rlrun.reserve([{"cpus": cpus}], strategy="strict_pack")
    held.wait()
    with pytest.raises(rlrun.Timeout):
        rlrun.reserve([rlrun.Resources(cpus=cpus)]).wait(0.05)
    inside = Probe.spawn().run.call(lambda: Probe.options(on=held[0], cpus=cpus).spawn()).get()
    assert inside.twice.call(1).get() == 2
    with pytest.raises(rlrun.Unplaceable):
        Probe.options(on={"rack": "none"}).spawn()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_gpus": 1}, "'num_gpus' is no option here; use gpus"),
        ({"retries": 1}, "'retries' is no option here; there are name"),
        ({"cpus": "1"}, "cpus cannot be '1'"),
        ({"env": {"A": 1}}, "the option env cannot be {'A': 1}"),
        ({"on": "node1"}, "the option on cannot be 'node1'"),
        ({"call_limit": float("nan")}, "call_limit cannot be nan"),
    ],
)
def test_a_wrong_option_is_named(options, message):
    with pytest.raises(TypeError, match=message):
        Probe.options(**options)


def test_services(tmp_path):
    import urllib.request

    (tmp_path / "page").write_text("served")
    command = [sys.executable, "-m", "http.server", "-b", "${RLRUN_HOST}", "-d", tmp_path]
    web = rlrun.serve([*command, "${RLRUN_PORT}"], name="web", health=rlrun.Health(http="/page"))
    host, port, _ = rlrun.resolve("web")
    assert Probe.spawn().run.call(web.endpoint).get() == (host, port, 0)
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    assert opener.open(f"http://{host}:{port}/page").read() == b"served"
    rlrun.serve(["true"]).finished().get()


def test_events_and_callbacks(session):
    events, results = [], []
    session.on_event(events.append)
    probe = Probe.options(name="watched").spawn()
    ref = probe.twice.call(2)
    ref.on_ready(lambda ready: 1 / 0)
    ref.on_ready(lambda ready: results.append(ready.get()))
    probe.run.call(os.abort)
    death = eventually(lambda: [event for event in events if event.kind == "death"])[0]
    assert death.actor == "watched" and "SIGABRT" in death.text
    assert eventually(lambda: results) == [4]


def test_print_and_logging_reach_the_logs():
    def speak():
        import logging

        print("printed")
        logging.getLogger("reward").warning("warned")

    Probe.options(name="speaker").spawn().run.call(speak).get()
    eventually(lambda: all(word in run("rlrun", "logs")[1] for word in ("printed", "warned")))


def test_stack_shows_python_frames_also_while_the_gil_is_held():
    def sleeps_in_here(started):
        started.send(True)
        time.sleep(600)

    def computes_in_here(started):
        started.send(True)
        return sum(range(10**15))

    started = rlrun.channel()
    for function in sleeps_in_here, computes_in_here:
        probe = Probe.options(name=function.__name__).spawn()
        probe.run.call(function, started)
        started.receive()
        frames = run("rlrun", "stack", probe.name)[1].partition("Python")[2]
        assert function.__name__ in frames and "test_calls.py" in frames
        probe.kill()
