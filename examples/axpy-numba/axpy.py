"""y += a * x in code that Numba generates while the program runs.

An element takes a multiply and an add, so the region "axpy" does 2 * ELEMENTS * REPEATS FLOPs.
"""

import sys

import carm
import numba
import numpy as np
from numpy.typing import NDArray

ELEMENTS = 1024
REPEATS = 200_000


@numba.njit
def axpy(y: NDArray[np.float64], a: float, x: NDArray[np.float64], repeats: int) -> None:
    for _ in range(repeats):
        for i in range(y.size):
            y[i] += a * x[i]


def main() -> None:
    x, y = np.ones(ELEMENTS), np.zeros(ELEMENTS)

    # The first call compiles the function, which is to stay out of the region.
    axpy(y, 0.5, x, 0)
    with carm.region("axpy"):
        axpy(y, 0.5, x, REPEATS)

    if np.any(y != REPEATS / 2):
        sys.exit("axpy: wrong result")
    print(f"expected: {2 * ELEMENTS * REPEATS} FLOPs")


if __name__ == "__main__":
    main()
