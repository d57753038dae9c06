import bitfold
import numpy as np
import pytest
from frameworks import assert_same, field, frame_bytes, largest_error

SHAPE = (16, 40, 70)


def test_a_plan_is_right_for_other_values(side):
    plan = bitfold.Plan(side.put(field(SHAPE)), abs_error=0.01)
    for values in (field(SHAPE, seed=3), np.random.default_rng(0).normal(0, 1e9, SHAPE).astype("f4")):
        frame = plan.compress(side.put(values))
        decoded = bitfold.decompress(frame_bytes(frame, side))
        assert largest_error(values, decoded) <= 0.01
        for reader in (plan, bitfold.Plan.for_frame(frame)):
            assert_same((side.get if side.is_gpu else np.asarray)(reader.decompress(frame)), decoded)


def test_a_plan_reuses_its_outputs(side):
    if not side.is_mutable:
        pytest.skip("the framework's arrays cannot be written")
    values = field(SHAPE)
    given, out = side.put(values), side.put(np.zeros_like(values))
    plan = bitfold.Plan(given)
    room = side.put(np.zeros(plan.max_frame_bytes, np.uint8))
    frame = plan.compress(given, out=room)
    assert_same(side.get(frame), side.get(room)[: len(frame)])
    assert plan.decompress(frame, out=out) is out
    assert_same(side.get(out), values)

    out[...] = 0
    written = plan.enqueue_compress(given, room)
    assert_same(side.get(plan.enqueue_decompress(written, out).result()), values)
    assert len(written.result()) == len(frame)

    with pytest.raises(ValueError, match=f"too small for the frame's {len(frame)} bytes"):
        plan.compress(given, out=room[:100])
    with pytest.raises(ValueError, match="too small"):
        plan.enqueue_decompress(plan.enqueue_compress(given, room[:100]), out).result()


def test_a_plan_refuses_what_it_was_not_made_for(side):
    plan = bitfold.Plan(side.put(field(SHAPE)))
    for wrong in (field(SHAPE[::-1]), field(SHAPE, "f8")):
        with pytest.raises(ValueError, match="must be float32 of shape"):
            plan.compress(side.put(wrong))
        with pytest.raises(ValueError, match="not those of the plan"):
            plan.decompress(bitfold.compress(side.put(wrong)))
