"""notebook.py CLUSTER: runs cells in a real Jupyter kernel, and interrupts one of them."""

import sys

from jupyter_client.manager import start_new_kernel

GREETER = """
@rlrun.actor
class Greeter:
    def greet(self):
        print("printed by an actor")
        return {!r} + " from " + rlrun.self().node.hostname
    def hang(self):
        time.sleep(600)

greeter = Greeter.options(on=rlrun.nodes()[-1]).spawn()
"""

manager, kernel = start_new_kernel()
try:

    def run(cell, interrupts=False):
        """Return the cell's output, and the name of its exception or "ok"."""
        texts = []

        def on_output(message):
            texts.append(message["content"].get("text", ""))
            if interrupts and "waiting" in texts[-1]:
                manager.interrupt_kernel()

        reply = kernel.execute_interactive(cell, timeout=60, output_hook=on_output)["content"]
        print(cell, "".join(texts), *reply.get("traceback", []), sep="\n")
        return "".join(texts), reply.get("ename", "ok")

    for _ in range(2):
        assert run(f"import time, rlrun\nrlrun.init({sys.argv[1]!r})")[1] == "ok"
    for greeting in "hello", "good day":
        assert run(GREETER.format(greeting))[1] == "ok"
        assert f"{greeting} from node" in run("print(greeter.greet.call().get())")[0]
    hanging = "hung = greeter.hang.call()\nrlrun.sleep(0.3).on_ready(lambda _: print('waiting'))"
    assert run(hanging + "\nhung.get()", interrupts=True)[1] == "KeyboardInterrupt"
    assert "good day" in run("greeter.kill()\nprint(await Greeter.spawn().greet.call())")[0]
    print("the notebook went on")
finally:
    kernel.stop_channels()
    manager.shutdown_kernel()
