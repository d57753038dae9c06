import collections

import bitfold
import numpy as np
import pytest
from frameworks import assert_same, frame_bytes


@pytest.fixture(scope="module")
def plain():
    rng = np.random.default_rng(0)
    return [
        np.unique(rng.integers(0, 9000, length)).astype("i4") for length in [0, 1, 5000, 300, 2000, 0, 7000]
    ]


def test_lists_are_decoded_sought_and_intersected(side, plain):
    offsets = np.cumsum([0, *map(len, plain)])
    frame = bitfold.compress_lists(side.put(np.concatenate(plain)), side.put(offsets))
    assert frame_bytes(frame, side) == bitfold.compress_lists(plain)
    lists = bitfold.open(frame, like=side.put(0))
    assert (len(lists), lists.dtype) == (7, "i4")
    assert_same(lists.offsets, offsets)
    for found, expected in zip(bitfold.decompress(frame, like=side.put(0)), plain, strict=True):
        assert_same(side.get(found), expected)
    assert_same(side.get(lists[-1]), plain[-1])
    assert_same(side.get(lists[0]), plain[0])
    assert_same(
        side.get(lists.intersect([2, 4, 6])), np.intersect1d(np.intersect1d(plain[2], plain[4]), plain[6])
    )
    wanted = np.arange(-5, 9100, 37)
    positions, ids = lists.seek(3, wanted)
    assert_same(positions, np.searchsorted(plain[3], wanted))
    assert_same(ids, np.append(plain[3], np.int32(0))[positions])
    assert lists.seek(1, 0) == (0, plain[1][0])
    with pytest.raises(IndexError, match="list 7 is out of range"):
        lists[7]


def test_search_counts_matches(side, plain):
    queries = [[2, 3, 4, 6], {1}, [], np.array([6, 2, 2])]
    ids, counts = map(
        side.get, bitfold.open(bitfold.compress_lists(plain), like=side.put(0)).search(queries, 10)
    )
    for query, found_ids, found_counts in zip(queries, ids, counts, strict=True):
        counter = collections.Counter(id for number in set(query) for id in plain[number].tolist())
        best = sorted(counter.items(), key=lambda pair: (-pair[1], pair[0]))
        assert list(zip(found_ids, found_counts, strict=True)) == (best + [(0, 0)] * 10)[:10]


def test_python_lists_keep_large_ids_exactly():
    given = [[1, 2**63 + 1], [], [2**60 + 1]]
    assert [one.tolist() for one in bitfold.decompress(bitfold.compress_lists(given))] == given
    assert len(bitfold.open(bitfold.compress_lists([]))) == 0


@pytest.mark.parametrize(
    ("given", "error", "words"),
    [
        ([[1], [3, 2]], ValueError, "list 1 is not sorted"),
        ([[-1]], ValueError, "negative"),
        ([[1.5]], TypeError, "integer"),
    ],
)
def test_bad_lists_are_named(given, error, words):
    with pytest.raises(error, match=words):
        bitfold.compress_lists(given)
