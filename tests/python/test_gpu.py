"""What only a GPU shows: the two sides, stream order, and whose memory is used."""

import bitfold
import numpy as np
import pytest
from frameworks import assert_same, field, framework, needs_gpu

SLEEP_CYCLES = 200_000_000


@pytest.fixture
def torch():
    needs_gpu()
    return pytest.importorskip("torch")


@pytest.fixture
def cupy():
    needs_gpu()
    return pytest.importorskip("cupy")


def test_either_side_decodes_to_either(gpu):
    values = field((40, 50, 60))
    on_gpu = gpu.put(values)
    frame = bitfold.compress(on_gpu)
    assert_same(gpu.get(bitfold.decompress(frame)), values)
    assert_same(bitfold.decompress(frame, out=np.empty_like(values)), values)
    assert_same(gpu.get(bitfold.decompress(gpu.put(np.append(np.uint8(0), gpu.get(frame)))[1:])), values)
    other = framework("torch-cuda" if gpu.name == "cupy" else "cupy")
    assert_same(other.get(bitfold.decompress(frame, like=other.put(0))), values)
    with pytest.raises(ValueError, match="on the CPU, and the plan is for GPU 0"):
        bitfold.Plan(on_gpu).compress(values)


def test_calls_follow_the_current_stream_of_pytorch(torch):
    values = torch.from_numpy(field((64, 64, 64))).cuda()
    plan, expected = bitfold.Plan(values), bitfold.compress(values)
    late, late_frame = torch.zeros_like(values), torch.zeros_like(expected)
    for call, target, source, wanted in [
        (bitfold.compress, late, values, expected),
        (plan.compress, late, values, plan.compress(values)),
        (bitfold.decompress, late_frame, expected, values),
        (lambda frame: bitfold.open(frame)[:], late_frame, expected, values),
    ]:
        target.zero_()
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda._sleep(SLEEP_CYCLES)
            assert torch.equal(call(target.copy_(source)), wanted)


@pytest.mark.parametrize("protocol", ["own", "dlpack", "interface"])
def test_calls_follow_the_stream_of_cupy_and_of_its_protocols(torch, cupy, protocol):
    values = field((64, 64, 64))
    source, late = cupy.asarray(values), cupy.zeros(values.shape, "f4")
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        with torch.cuda.stream(torch.cuda.ExternalStream(stream.ptr)):
            torch.cuda._sleep(SLEEP_CYCLES)
        late[...] = source
        if protocol == "own":
            frame = bitfold.compress(late)
        elif protocol == "dlpack":
            names = {"__dlpack__": late.__dlpack__, "__dlpack_device__": late.__dlpack_device__}
            frame = bitfold.compress(type("Foreign", (), names)())
        else:
            foreign = type("Foreign", (), {"__cuda_array_interface__": late.__cuda_array_interface__})()
    if protocol == "interface":
        frame = bitfold.compress(foreign)
    assert frame.get().tobytes() == bitfold.compress(values)


def test_memory_is_pytorchs_and_a_frame_holds_no_more_than_itself(torch):
    values = torch.from_numpy(field((128, 256, 256))).cuda()
    plan = bitfold.Plan(values, abs_error=0.1)
    for call in (lambda: bitfold.compress(values, abs_error=0.1), lambda: plan.compress(values)):
        before = torch.cuda.memory_allocated()
        frame = call()
        assert frame.untyped_storage().nbytes() == len(frame)
        assert len(frame) <= torch.cuda.memory_allocated() - before < len(frame) + (2 << 20)
        del frame


def test_the_frameworks_own_error_tells_that_memory_is_short(cupy):
    values = cupy.asarray(field((128, 256, 256)))
    pool = cupy.cuda.MemoryPool()
    pool.set_limit(1 << 20)
    with cupy.cuda.using_allocator(pool.malloc), pytest.raises(cupy.cuda.memory.OutOfMemoryError):
        bitfold.compress(values)
    assert pool.used_bytes() == 0


def test_a_plan_runs_in_a_cuda_graph(torch):
    values = torch.from_numpy(field((64, 64, 64))).cuda()
    plan, out = bitfold.Plan(values), torch.empty_like(values)
    room = torch.empty(plan.max_frame_bytes, dtype=torch.uint8, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        pending = plan.enqueue_decompress(plan.enqueue_compress(values, room), out)
    values.mul_(3)
    graph.replay()
    torch.cuda.synchronize()
    assert torch.equal(pending.result(), values)
