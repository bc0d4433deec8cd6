import copy
import dataclasses
import gc
import pickle
from pathlib import Path

import numpy
import pytest
import torch
from conftest import eventually

import rlrun

pytestmark = pytest.mark.usefixtures("session")


@dataclasses.dataclass
class Batch:
    payload: object


def private_mib():
    fields = Path("/proc/self/status").read_text().split()
    return int(fields[fields.index("RssAnon:") + 1]) / 1024


def stored():
    return rlrun.stored_bytes(rlrun.nodes()[0])


@rlrun.actor
class Holder:
    def keep(self, value):
        self.value = value

    def give(self):
        return self.value

    def private_gain(self, boxed):
        before = private_mib()
        payload = boxed[0].get()["batch"].payload
        assert payload.max() == 1
        return private_mib() - before


GRID = numpy.arange(60_000, dtype="float32").reshape(200, 300)
ARRAYS = {
    "plain": GRID,
    "fortran": GRID.T,
    "strided": GRID[::3, ::-2],
    "broadcast": numpy.broadcast_to(GRID[0], (4, 300)),
    "read_only": numpy.frombuffer(bytes(800)),
    "scalar": numpy.array(3.5),
    "empty": GRID[:0],
    "big_endian": GRID.astype(">i4"),
    "dates": numpy.arange("2020", "2021", dtype="datetime64[D]"),
    "text": numpy.array(["a", "ünï"]),
    "records": numpy.ones(3, [("a", "i1"), ("b", "f8")]),
    "objects": numpy.array([{}, None]),
    "masked": numpy.ma.masked_greater(GRID, 5),
}
CUBE = torch.arange(24.0).view(2, 3, 4)
TENSORS = {
    "plain": CUBE,
    "permuted": CUBE.permute(2, 0, 1),
    "bfloat16": CUBE.bfloat16(),
    "bool": CUBE > 3,
    "scalar": CUBE[0, 0, 1],
    "empty": CUBE[:0],
    "conjugate": (CUBE * 1j).conj(),
    "with_gradient": CUBE.clone().requires_grad_() * 2,
    "parameter": torch.nn.Parameter(CUBE),
    "sparse": CUBE.to_sparse(),
}


def test_arrays_and_tensors_arrive_equal():
    holder = Holder.spawn()
    holder.keep.call((ARRAYS, TENSORS))
    arrays, tensors = holder.give.call().get()
    for name, array in ARRAYS.items():
        assert (type(arrays[name]), arrays[name].dtype) == (type(array), array.dtype), name
        assert arrays[name].tolist() == array.tolist(), name
        assert arrays[name].flags.aligned and arrays[name].flags.writeable, name
    for name, tensor in TENSORS.items():
        assert (type(tensors[name]), tensors[name].requires_grad) == (
            type(tensor),
            tensor.requires_grad,
        )
        torch.testing.assert_close(tensors[name], tensor, rtol=0, atol=0)


def test_a_module_keeps_its_tied_weights_and_trains():
    model = torch.nn.Sequential(torch.nn.Linear(200, 200), torch.nn.Linear(200, 200))
    model[1].weight = model[0].weight
    ref = rlrun.put(model)
    arrived = ref.get()
    arrived(torch.ones(200)).sum().backward()
    torch.optim.SGD(arrived.parameters(), lr=1).step()
    assert arrived[1].weight is arrived[0].weight
    assert not torch.equal(arrived[0].weight, model[0].weight)
    assert torch.equal(ref.get()[0].weight, model[0].weight)


@pytest.mark.parametrize("ones", [numpy.ones, torch.ones])
def test_a_reader_gains_no_private_memory(ones):
    ref = rlrun.put({"batch": Batch(ones(32 << 20, dtype=int))})
    assert Holder.spawn().private_gain.call([ref]).get() < 16


def test_a_slice_of_a_tensor_stores_only_its_elements():
    ref = rlrun.put(torch.ones(64, 1 << 16)[0])
    assert stored() == 4 << 16 == ref.get().nbytes


def test_O1_a_write_to_an_array_reaches_nobody_else():
    ref = rlrun.put(numpy.zeros(1 << 20))
    mine = ref.get()
    mine += 1
    assert mine.all() and not ref.get().any()


def test_a_ref_inside_a_value_keeps_its_object_alive():
    holder = Holder.spawn()
    holder.keep.call(Batch({"deep": [rlrun.put(numpy.ones(1 << 20))]})).get()
    gc.collect()
    array = holder.give.call().get().payload["deep"][0].get()
    holder.kill()
    assert array.sum() == 1 << 20 and stored() == 8 << 20
    del array
    eventually(lambda: stored() == 0)


def test_a_ref_equals_its_copy_from_another_process_and_refuses_other_picklers():
    holder, ref = Holder.spawn(), rlrun.put(1)
    holder.keep.call([ref])
    assert {ref: "found"}[holder.give.call().get()[0]] == "found"
    assert copy.deepcopy([ref]) == [ref]
    with pytest.raises(TypeError, match="only rlrun can pickle a Ref"):
        pickle.dumps(ref)


def test_a_value_that_contains_itself_travels():
    loop = []
    loop += [loop, loop]
    arrived = rlrun.put(loop).get()
    assert arrived[0] is arrived


def test_O1_a_buffer_is_filled_in_place_and_sealed_only_without_views():
    draft = rlrun.allocate(1 << 20)
    array = numpy.frombuffer(draft.bytes(), "uint8")
    array[:] = 7
    with pytest.raises(rlrun.Error, match="while a view of it exists"):
        draft.seal()
    del array
    ref = draft.seal()
    rlrun.broadcast(ref, rlrun.nodes()).get()
    assert rlrun.task(lambda view: set(view)).call(ref).get() == {7}
