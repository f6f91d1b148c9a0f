"""Short decimals, as nearly all vector files write them, parsed in one compiled pass.

A whole number below 2^53 and a power of ten up to 10^22 are both exact in float64, so their
quotient is the correctly rounded value (Clinger 1990). Anything else is left to the caller.
"""

import numpy as np

from distbli.core.kernels import loop_kernel

_MOST_DIGITS = 15  # not counting the zeros in front
_POWERS = np.array([float(10**power) for power in range(23)])
_TOO_LONG = 10**_MOST_DIGITS
_ZERO, _POINT, _MINUS, _E, _SPACE, _LINE_FEED = b"0.-e \n"


def parse(data: bytes, rows: int, dimensions: int) -> np.ndarray | None:
    """So many lines of so many numbers between single spaces, in float32, or None.

    A number must look like `-0.25`, `3` or `2.5e-05`, and every line must end in a line feed.
    """
    values = np.empty((rows, dimensions), np.float32)
    is_read = data.endswith(b"\n") and _fill(np.frombuffer(data, np.uint8), values)
    return values if is_read else None


@loop_kernel()
def _fill(data: np.ndarray, values: np.ndarray) -> bool:
    """The line feed that ends `data` stops every scan within a number."""
    at, one = np.uint64(0), np.uint64(1)  # unsigned, so that numba looks for no negative index
    rows, dimensions = values.shape
    for row in range(rows):
        if at == len(data):
            return False
        for column in range(dimensions):
            is_negative = data[at] == _MINUS
            at += np.uint64(is_negative)
            first, digits, places, exponent = at, 0, 0, 0
            while 0 <= data[at] - _ZERO <= 9 and digits < _TOO_LONG:
                digits = 10 * digits + data[at] - _ZERO
                at += one
            if at == first:
                return False
            if data[at] == _POINT:
                at += one
                while 0 <= data[at] - _ZERO <= 9 and digits < _TOO_LONG:
                    digits, places = 10 * digits + data[at] - _ZERO, places + 1
                    at += one
            if data[at] == _E and data[at + one] == _MINUS:
                at += one + one
                while 0 <= data[at] - _ZERO <= 9 and exponent < len(_POWERS):
                    exponent = 10 * exponent + data[at] - _ZERO
                    at += one
                if not exponent:
                    return False
            ending = _SPACE if column + 1 < dimensions else _LINE_FEED
            if data[at] != ending or digits >= _TOO_LONG or places + exponent >= len(_POWERS):
                return False
            at += one
            value = digits / _POWERS[np.uint64(places + exponent)]
            values[row, column] = -value if is_negative else value
    return at == len(data)
