"""Python and C++ actors in one cluster. The C++ side is tests/programs/bilingual.cpp."""

import datetime
import json
import subprocess
from pathlib import Path
from types import SimpleNamespace

import numpy
import pytest
from conftest import run

import rlrun

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def mirror():
    with subprocess.Popen(
        ["rlrun", "--name", "bilingual", "--", "bilingual", "host"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        cwd=HERE,
    ) as host:
        assert host.stdout.readline() == b"hosting\n"
        with rlrun.init("bilingual"):
            yield rlrun.find("mirror")


def everything(**changes):
    return {
        "flag": True,
        "small": -128,
        "large": 2**64 - 1,
        "real": 0.5,
        "text": "ünï\0\udcff",
        "tokens": [1, 2, 3],
        "flags": [True, False],
        "pair": (1, "a"),
        "triple": [1.0, 2.0, 3.0],
        "weights": {"a": 1.5},
        "maybe": None,
        "either": 3,
        "limit": datetime.timedelta(milliseconds=1500),
        "path": "/a/b",
        "mood": 1,
        "blanks": [SimpleNamespace(), SimpleNamespace()],
        "tree": SimpleNamespace(label="r", children=[SimpleNamespace(label="c", children=[])]),
    } | changes


def test_a_cpp_driver_calls_python():
    status, output = run("bilingual", "drive", cwd=HERE)
    assert status == 0, output


def test_C6_every_kind_of_value_is_what_cpp_makes_of_it(mirror):
    assert vars(mirror.example.call().get()) == everything()
    assert mirror.is_example.call(everything()).get()
    loose = everything(tokens=numpy.arange(1, 4), real=numpy.float32(0.5), path=Path("/a/b"))
    assert mirror.is_example.call(loose).get()
    assert not mirror.is_example.call(everything(either=3.0)).get()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"small": 128}, ": its field small is 128, but must be an integer of 8 bits"),
        ({"large": -1}, ": its field large is -1, but must be an unsigned integer of 64 bits"),
        ({"real": "1"}, ": its field real is '1', but must be a number"),
        ({"flag": 1}, ": its field flag is 1, but must be a bool"),
        ({"tokens": [1, 2.5]}, ": its field tokens[1] is 2.5, but must be an integer of 32 bits"),
        ({"tokens": "12"}, ": its field tokens is '12', but must be a list"),
        ({"triple": [1]}, ": its field triple is [1], but must be a list of 3"),
        ({"weights": {"a": None}}, ": its field weights['a'] is None"),
        ({"either": []}, ": its field either is [], but must be a number of 64 bits or an integer"),
        ({"limit": 1.5}, ": its field limit is 1.5, but must be a timedelta"),
        (
            {"tree": {"label": "r", "children": [{}]}},
            ": its field tree.children[0] lacks the field 'label'",
        ),
        ({"tokns": []}, " has 'tokns', but its fields are flag, small"),
    ],
)
def test_C6_a_wrong_shape_names_the_method_and_the_field(mirror, changes, message):
    with pytest.raises(rlrun.WrongType) as caught:
        mirror.is_example.call(everything(**changes))
    assert "argument 1 of is_example" + message in str(caught.value)


def test_C6_a_ref_of_either_language_stands_for_its_value(mirror):
    assert mirror.is_example.call(mirror.example.call()).get()
    assert mirror.is_example.call(rlrun.task(everything).call()).get()
    assert rlrun.task(lambda value: value.tokens).call(mirror.example.call()).get() == [1, 2, 3]
    with pytest.raises(rlrun.Error, match="argument 1 of is_example is 'text', but must be a dict"):
        mirror.is_example.call(rlrun.put("text")).get()
    with pytest.raises(ZeroDivisionError):
        mirror.is_example.call(rlrun.task(divmod).call(1, 0)).get()


def test_streams_buffers_channels_and_errors_of_cpp(mirror):
    assert list(mirror.count.call(1000)) == list(range(1000))
    array = numpy.arange(1 << 18, dtype="float32")
    assert (numpy.frombuffer(mirror.same.call(array).get(), "float32") == array).all()
    numbers = mirror.open.call().get()
    numbers.send(4)
    assert rlrun.task(lambda: numbers.receive()).call().get() == 4
    with pytest.raises(rlrun.WrongType, match="an item of channel numbers is 'four'"):
        numbers.send("four")
    with pytest.raises(rlrun.WrongType, match="count is a C.. method with 1 positional"):
        mirror.count.call(end=1)
    with pytest.raises(rlrun.RemoteError, match="a negative end"):
        list(mirror.count.call(-1))


@rlrun.actor
class Desk:
    def greet(self, name: str, times=1) -> dict:
        return {"text": name * times, "nan": float("nan"), "array": numpy.arange(2)}

    def length(self, reply):
        return len(reply.text)

    def count(self, end):
        yield from range(end)


def test_rlrun_call_and_cpp_reach_an_actor_of_a_python_driver(mirror):
    Desk.options(name="desk").spawn()

    def call(*words):
        return run("rlrun", "call", "--cluster", "bilingual", "desk", *words)

    assert "greet(name: str, times=1) -> dict" in call()[1]
    assert json.loads(call("greet", "007", "2")[1]) == {
        "text": "007007",
        "nan": "nan",
        "array": [0, 1],
    }
    assert call("count", "2") == (0, "0\n1\n")
    assert call("length", '{"text": "abc"}') == (0, "3\n")
    status, output = call("length", '{"txt": "abc"}')
    assert status == 1 and "length in desk" in output and "lacks the field 'text'" in output
    assert mirror.count_of.call("desk", 4).get() == 6
