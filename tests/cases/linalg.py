"""Matrix products and np.linalg keep NumPy's shapes, dtypes and errors."""

import numpy as np

from tests.support.observe import after_warmup, attempt


def positive(*shape, seed=0):
    return np.random.default_rng(seed).uniform(1.0, 2.0, shape)


def case_matmul_shapes_and_layouts(jit):
    """@ handles transposed, strided, vector, stacked and empty operands, and rejects misfits."""

    @jit
    def product(a, b):
        return a @ b

    a, b, v = positive(150, 150), positive(150, 150, seed=1), positive(150, seed=2)
    pairs = [
        (a, b),
        (a.T, b[::-1]),
        (a[::2], v),
        (v, v),
        (a.reshape(3, 50, 150), b),
        (a[:, :0], b[:0]),
        (a, b[1:]),
        (a, 2.0),
    ]
    return [attempt(product, x, y) for x, y in pairs]


case_matmul_shapes_and_layouts.rtol = 1e-12
case_matmul_shapes_and_layouts.native = True


def case_integer_and_bool_matmul(jit):
    """Integer products are exact or wrap in their own dtype, and bool products are logical."""

    @jit
    def square(m):
        return m @ m

    base = np.arange(22500).reshape(150, 150) % 97
    return [square(m) for m in (base, base + 2**27, base.astype(np.int8), base > 94)]


def case_product_written_over_its_operand(jit):
    """A product assigned into one of its own operands uses the old values throughout."""

    @jit
    def run(a, b, x):
        a[:] = a @ b
        b @= a
        x[:] = b @ x

    a, b, x = positive(150, 150), positive(150, 150, seed=1), positive(150, seed=2)
    run(a, b, x)
    return a, b, x


case_product_written_over_its_operand.rtol = 1e-12
case_product_written_over_its_operand.native = True


def case_singular_and_indefinite_matrices(jit):
    """solve, inv and cholesky raise LinAlgError instead of returning inf or garbage."""
    solve = jit(lambda m: np.linalg.solve(m, np.array([2.0, 3.0])))
    invert = jit(lambda m: np.linalg.inv(m))
    factor = jit(lambda m: np.linalg.cholesky(m))
    good = np.array([[4.0, 1.0], [1.0, 3.0]])
    bad = [
        (np.array([[1.0, 2.0], [2.0, 4.0]]),),
        (np.array([[1.0, 5.0], [5.0, 1.0]]),),
        (np.ones((2, 3)),),
    ]
    return [after_warmup(fn, (good,), *bad) for fn in (solve, invert, factor)]


case_singular_and_indefinite_matrices.rtol = 1e-12


def case_complex_dot_does_not_conjugate(jit):
    """dot and @ leave complex operands alone, while vdot conjugates the first one."""

    @jit
    def run(u, v):
        return np.dot(u, v), u @ v, np.vdot(u, v), np.linalg.norm(u)

    return run(positive(20000) + 1j * positive(20000, seed=1), positive(20000, seed=2) + 0.5j)


case_complex_dot_does_not_conjugate.rtol = 1e-12
