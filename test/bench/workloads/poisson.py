"""Solves Poisson's equation with SciPy's conjugate gradients, then filters and sorts with NumPy."""
import sys

import numpy as np
import scipy.sparse
import scipy.sparse.linalg

SIDE = 120

line = scipy.sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(SIDE, SIDE))
laplacian = scipy.sparse.kronsum(line, line, format="csr")
generator = np.random.default_rng(1)
total = 0.0
for _ in range(int(sys.argv[1])):
    load = generator.random(SIDE * SIDE)
    solution, _ = scipy.sparse.linalg.cg(laplacian, load, atol=0.0)
    spectrum = np.abs(np.fft.rfft2(solution.reshape(SIDE, SIDE)))
    total += sum(float(value) ** 0.5 for value in np.sort(spectrum, axis=None))
print(f"{total:.3e}")
