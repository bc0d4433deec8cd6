import asyncio
import gc
import itertools
import os
import threading
import time

import pytest
from conftest import eventually, run

import rlrun

pytestmark = pytest.mark.usefixtures("session")


@rlrun.actor
class Agent:
    def __init__(self):
        self.log = []
        self.gate = asyncio.Event()
        self.ticker = asyncio.create_task(asyncio.sleep(0, "ticked"))

    async def run(self, function, *args):
        return await function(self, *args)

    async def wait_at_gate(self, label):
        self.log.append(label)
        try:
            await self.gate.wait()
        except asyncio.CancelledError:
            self.log.append(f"{label} cancelled")
            raise

    def read_log(self):
        return self.log

    async def count(self, padding=b""):
        try:
            for number in itertools.count():
                self.made = number
                yield number, padding
        finally:
            self.log.append("closed")

    def how_far(self):
        return self.made


@rlrun.actor
class Plain:
    closed = False

    def count(self, end):
        try:
            yield from range(end)
            raise ValueError("after the last")
        finally:
            self.closed = True

    def is_closed(self):
        return self.closed

    def own_loop(self):
        return asyncio.run(asyncio.sleep(0, "ran"))


@rlrun.task
async def depth(levels):
    return 0 if levels == 0 else 1 + await depth.call(levels - 1)


@rlrun.task
def letters(word):
    yield from word


def test_C7_calls_start_in_order_and_interleave_only_at_an_await():
    agent = Agent.spawn()
    waiting = [agent.wait_at_gate.call(number) for number in range(500)]
    assert agent.read_log.call().get() == list(range(500))

    async def open_gate(self):
        self.gate.set()
        return await self.ticker

    assert agent.run.call(open_gate).get() == "ticked"
    rlrun.get(waiting)


def test_the_loop_serves_sockets_threads_and_subprocesses():
    async def use_everything(_self):
        server = await asyncio.start_server(lambda _, out: out.write(b"hi\n"), "127.0.0.1")
        reader, _writer = await asyncio.open_connection(*server.sockets[0].getsockname())
        child = await asyncio.create_subprocess_exec("echo", "ho", stdout=asyncio.subprocess.PIPE)
        return await asyncio.gather(reader.readline(), child.communicate(), asyncio.to_thread(int))

    assert Agent.spawn().run.call(use_everything).get() == [b"hi\n", (b"ho\n", None), 0]


def test_a_cancellation_passes_on_unless_another_ref_is_left():
    inner, outer = Agent.spawn(), Agent.spawn()

    async def await_temporary(_self):
        await inner.wait_at_gate.call("temporary")

    async def await_kept(self):
        self.kept = inner.wait_at_gate.call("kept")
        await self.kept

    calls = [outer.run.call(await_kept), outer.run.call(await_temporary)]
    eventually(lambda: len(inner.read_log.call().get()) == 2)
    for call in calls:
        call.cancel()
    log = eventually(lambda: inner.read_log.call().get()[2:])
    assert log == ["temporary cancelled"]


def test_an_overdue_call_that_obeys_leaves_its_actor_alive():
    agent = Agent.options(call_limit=0.2).spawn()
    with pytest.raises(rlrun.Overdue):
        agent.wait_at_gate.call("slow").get()
    assert agent.read_log.call().get() == ["slow", "slow cancelled"]


async def block_in_child_task(_self):
    async def block():
        time.sleep(600)

    await asyncio.gather(block())


async def block_in_callback(_self):
    asyncio.get_running_loop().call_soon(time.sleep, 600)
    await asyncio.sleep(600)


@pytest.mark.parametrize("hang", [block_in_child_task, block_in_callback])
def test_S3_an_overdue_call_that_holds_the_loop_costs_the_process(hang):
    agent = Agent.options(call_limit=0.2, supervisor=rlrun.supervise(), retry=True).spawn()
    with pytest.raises(rlrun.Overdue):
        agent.run.call(hang).get()

    async def incarnation(_self):
        return rlrun.self().incarnation

    assert agent.run.call(incarnation).get() == 1


def test_C3_a_crash_in_a_child_task_is_blamed_on_its_call_alone():
    async def crash(_self):
        async def abort():
            os.abort()

        await asyncio.gather(abort())

    agent = Agent.options(supervisor=rlrun.supervise(max_restarts=9, backoff=0), retry=True).spawn()
    innocent = agent.wait_at_gate.call("innocent")
    with pytest.raises(rlrun.Restarted, match="running at 3 deaths"):
        agent.run.call(crash).get()
    assert agent.read_log.call().get() == ["innocent"]
    assert rlrun.wait([innocent], timeout=0) == ([], [innocent])


@pytest.mark.parametrize(
    ("padding", "window"), [(b"", 256), (bytes(1 << 20), 4)], ids=["small", "large"]
)
def test_C7_a_stream_runs_a_bounded_way_ahead_and_stops_when_dropped(padding, window):
    agent = Agent.spawn()
    stream = agent.count.call(padding)
    assert [next(stream)[0] for _ in range(2 * window)] == list(range(2 * window))
    assert max(agent.how_far.call().get() for _ in range(2 * window)) <= 3 * window
    del stream
    assert eventually(lambda: agent.read_log.call().get()) == ["closed"]


@pytest.mark.parametrize("concurrency", [1, 3])
def test_C7_a_plain_generator_gives_its_items_and_then_its_error(concurrency):
    plain, items = Plain.options(concurrency=concurrency).spawn(), []
    endless = plain.count.call(10**9)
    assert endless.next().get() == 0  # A generator that has not started has nothing to close.
    assert plain.own_loop.call().get() == "ran"
    endless.cancel()
    eventually(lambda: plain.is_closed.call().get())
    with pytest.raises(ValueError, match="after the last"):
        items.extend(plain.count.call(1000))
    assert items == list(range(1000))


def test_a_driver_awaits_refs_streams_and_channels():
    async def main():
        agent, queue = Agent.spawn(), rlrun.channel()
        large = await rlrun.put(bytes(1 << 20))
        assert await asyncio.gather(agent.read_log.call(), rlrun.sleep(0.01)) == [[], None]
        assert [letter async for letter in letters.call("abc")] == ["a", "b", "c"]

        async def produce(_self):
            for item in None, large:
                await queue.async_send(item)
            queue.close()

        agent.run.call(produce)
        assert [item async for item in queue] == [None, large]
        with pytest.raises(ZeroDivisionError):
            await rlrun.task(divmod).call(1, 0)

    asyncio.run(main())


def test_async_tasks_lend_their_cpus():
    assert depth.options(cpus=rlrun.nodes()[0].resources.cpus).call(3).get() == 3


def test_a_task_lends_its_cpus_also_in_a_loop_of_its_own():
    async def ask():
        return await depth.call(0)

    outer = rlrun.task(lambda: asyncio.run(ask()), cpus=rlrun.nodes()[0].resources.cpus)
    assert outer.call().get(60) == 0


def test_a_stored_value_is_read_while_all_threads_of_to_thread_are_busy():
    async def main():
        gate = threading.Event()
        busy = asyncio.gather(*(asyncio.to_thread(gate.wait, 60) for _ in range(40)))
        await asyncio.sleep(0)
        await rlrun.put(bytes(1 << 20))
        gate.set()
        return all(await busy)

    assert asyncio.run(main())


def test_a_cancelled_task_leaves_no_object_to_the_garbage_collector():
    async def give_up(_self, _boxed):
        async def child(_held):
            await asyncio.sleep(600)

        gc.disable()
        task = asyncio.create_task(child(_boxed))
        await asyncio.sleep(0)
        task.cancel()
        await asyncio.wait([task])

    Agent.spawn().run.call(give_up, [rlrun.put(bytes(1 << 20))]).get()
    eventually(lambda: rlrun.stored_bytes(rlrun.nodes()[0]) == 0)


@pytest.mark.parametrize("size", [0, 100_000])
def test_no_item_is_lost_when_waits_for_it_time_out(size):
    async def main():
        queue, items = rlrun.channel(capacity=4), []
        rlrun.task(lambda: [queue.send((number, bytes(size))) for number in range(300)]).call()
        for turn in itertools.count():
            wait = asyncio.create_task(queue.async_receive())
            for _ in range(turn % 40):
                await asyncio.sleep(0)
            wait.cancel()
            await asyncio.wait([wait])
            if not wait.cancelled():
                items.append(wait.result())
            if turn % 50 == 0 and len(items) < 300:
                items.append(await queue.async_receive())
            if len(items) == 300:
                return items

    assert [number for number, _ in asyncio.run(main())] == list(range(300))


def test_channels_time_out_and_close():
    queue = rlrun.channel(name="replay")
    queue.send(1)
    with pytest.raises(rlrun.Timeout):
        queue.send(2, timeout=0.01)
    assert queue.receive() == 1
    with pytest.raises(rlrun.Timeout):
        queue.receive(timeout=0.01)
    queue.close()
    with pytest.raises(rlrun.Closed, match="replay"):
        queue.receive()


def test_options_that_async_methods_cannot_have_are_refused():
    with pytest.raises(rlrun.Error, match="use max_open_calls"):
        Agent.options(concurrency=2).spawn()
    saving = type("Saving", (Agent,), {"save": lambda self: 0, "restore": lambda self, state: 0})
    with pytest.raises(rlrun.Error, match="count is async or a generator"):
        saving.options(snapshot=True).spawn()


def test_stack_counts_the_tasks_by_where_they_wait():
    agent = Agent.options(name="agent").spawn()
    for number in range(3):
        agent.wait_at_gate.call(number)
    agent.read_log.call().get()
    output = run("rlrun", "stack", "agent")[1]
    assert "3 calls of wait_at_gate" in output
    assert "wait_at_gate  at " in output.partition("Python, 3 asyncio tasks")[2]
