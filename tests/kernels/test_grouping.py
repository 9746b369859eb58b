import numpy as np
import pytest

from penchant.kernels import grouping


@pytest.mark.parametrize("threads", [1, 2, 7])
@pytest.mark.parametrize("size", [1, 1000, 400_000])
def test_grouping_and_transposing_are_stable_sorts_at_any_thread_count(threads, size):
    rng = np.random.default_rng(0)
    keys, index = 2 * rng.integers(0, [[50], [30]], (2, size), np.int32)  # odd ones stay empty
    grouped = grouping.group(keys, 100, index, np.arange(size, dtype=np.int32), threads)
    transposed = grouping.transpose(*grouped, 60, threads)
    for (offsets, others, order), major, minor, expected in (
        (grouped, keys, index, keys.argsort(kind="stable")),
        (transposed, index, keys, np.lexsort((keys, index))),
    ):
        np.testing.assert_array_equal(order, expected)
        np.testing.assert_array_equal(others, minor[expected])
        np.testing.assert_array_equal(offsets, np.searchsorted(major[expected], np.arange(len(offsets))))


def test_counting_agrees_with_numpy():
    keys = np.random.default_rng(0).integers(0, 9, 100, np.int32)
    np.testing.assert_array_equal(grouping.count(keys, 12), np.bincount(keys, minlength=12))


@pytest.mark.parametrize("stride", [1, 2**32, -(2**40) - 1])
def test_keys_are_numbered_as_a_dictionary_would_across_calls(stride):
    table, known = grouping.KeyTable(), {}
    for long, short in np.random.default_rng(0).integers(-1, [[3000], [1]], (3, 2, 4000)) * [[stride], [1]]:
        earlier = len(known)
        expected = [known.setdefault(key, len(known)) for key in zip(long, short, strict=True)]
        numbers, firsts = table.numbers(long, short)
        assert numbers.tolist() == expected
        assert numbers[firsts].tolist() == list(range(earlier, len(known)))
