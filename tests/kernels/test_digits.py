import re

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from penchant.kernels.digits import DECIMAL, ID, WHOLE, columns_of

INTEGER = "(0|[1-9][0-9]*)"
PLAIN_ROWS = st.tuples(
    st.integers(0, 10**9 - 1).map(str),
    st.from_regex(r"(0|[1-9][0-9]{0,2})(\.[0-9]{0,4})?", fullmatch=True),
    st.integers(0, 10**18 - 1).map(str),
)


@given(st.lists(PLAIN_ROWS, min_size=1), st.sampled_from([",", "\t", "::"]), st.sampled_from(["\n", "\r\n"]))
def test_plain_numbers_are_read_exactly(rows, separator, end):
    text = "".join(separator.join(row) + end for row in rows).encode()
    ids, values, times = columns_of(text, separator.encode(), [ID, DECIMAL, WHOLE])
    assert [*zip(ids, values, times, strict=True)] == [(int(a), np.float32(b), int(c)) for a, b, c in rows]


@given(st.text("019.,-+ e\r\n", max_size=12))
def test_anything_else_is_left_to_another_parser(line):
    text = f"1,2\n{line}\n"
    is_plain = re.fullmatch(rf"({INTEGER},{INTEGER}(\.[0-9]*)?\r?\n)+", text)
    assert is_plain or columns_of(text.encode(), b",", [ID, DECIMAL]) is None


def test_more_digits_than_a_column_holds_are_left_too():
    for text in (b"1000000000,1\n", b"1,1.0000001\n", b"1,1"):
        assert columns_of(text, b",", [ID, DECIMAL]) is None
