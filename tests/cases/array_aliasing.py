"""Views, overlapping operands and arguments that share memory."""

import numpy as np


def case_overlapping_slice_assignment(jit):
    """Slice assignment reads its whole right side before writing, in either direction."""

    @jit
    def shuffle(a, b, c):
        a[1:] = a[:-1]
        b[:] = b[::-1]
        c[1:-1] = 0.5 * (c[:-2] + c[2:])

    arrays = [np.arange(20000.0) ** 2 for _ in range(3)]
    shuffle(*arrays)
    return arrays


case_overlapping_slice_assignment.native = True


def case_overlapping_inplace_operators(jit):
    """In-place operators behave as if an overlapping operand had been copied first."""

    @jit
    def run(a, m, p):
        a[1:] += a[:-1]
        m += m.T
        p -= p[0]

    a = np.ones(20000)
    m = np.arange(22500.0).reshape(150, 150)
    p = m + 1
    run(a, m, p)
    return a, m, p


case_overlapping_inplace_operators.native = True


def case_arguments_alias_after_warmup(jit):
    """An element loop gives sequential results when its output starts to overlap its input."""

    @jit
    def smooth(dst, src):
        for i in range(dst.size):
            dst[i] = src[i] * 0.5 + 1.0

    seen = []
    for pick in (lambda a: np.zeros(7999), lambda a: a[:-1], lambda a: a[1:], lambda a: a[:0:-1]):
        a = np.arange(8000.0)
        dst = pick(a)
        smooth(dst, a[:-1])
        seen.append((dst, a))
    return seen


case_arguments_alias_after_warmup.native = True


def case_alias_through_another_dtype(jit):
    """A store through an int view is seen by the next read through the float array."""

    @jit
    def run(floats, bits, n):
        total = 0.0
        for _ in range(n):
            total += floats[0]
            bits[0] ^= 1 << 51
            total += floats[0] * 2
        return total

    a = np.ones(1)
    return run(a, np.zeros(1, np.int64), 6001), run(a, a.view(np.int64), 6001), a


case_alias_through_another_dtype.native = True


def case_views_and_copies(jit):
    """Each operation returns a view or a copy exactly when NumPy does."""

    @jit
    def derive(m):
        return (
            m[1:],
            m.T,
            m.reshape(-1),
            m.T.reshape(-1),
            m.ravel(),
            m.flatten(),
            m[[0, 1]],
            +m,
            m * 1,
            m + 0,
            np.asarray(m[2]),
            m.astype(m.dtype),
            m.astype(m.dtype, copy=False),
            np.ascontiguousarray(m),
        )

    m = np.arange(20000.0).reshape(100, 200)
    return [(np.shares_memory(m, r), r is m, r.shape, r.strides) for r in derive(m)]


def case_inplace_versus_rebinding(jit):
    """a += 1 changes the caller's array, a = a + 1 does not, and inputs are never reused."""

    @jit
    def run(a, b):
        a += 1
        kept = b
        for _ in range(3):
            b = b + a
        first = a[0]
        a[0] = -5
        return kept, b, first

    a, b = np.arange(20000.0), np.ones(20000)
    kept, result, first = run(a, b)
    return a, b, kept is b, result, first


case_inplace_versus_rebinding.native = True


def case_row_swap_through_views(jit):
    """Tuple-swapping two rows duplicates one of them, while swapping elements works."""

    @jit
    def run(m, v):
        for i in range(v.size - 1):
            m[i], m[i + 1] = m[i + 1], m[i]
            v[i], v[i + 1] = v[i + 1], v[i]

    m, v = np.arange(18000).reshape(6000, 3), np.arange(6000)
    run(m, v)
    return m, v


case_row_swap_through_views.native = True


def case_loop_carried_array_expression(jit):
    """An array that starts as a view and is rebuilt each iteration keeps every earlier value."""

    @jit
    def run(signal, n):
        window = signal[:4]
        history = []
        for i in range(n):
            window = window * 0.5 + signal[i : i + 4]
            if i % 2000 == 0:
                history.append(window)
        return window, history

    signal = np.arange(5004.0)
    return run(signal, 5000), signal


case_loop_carried_array_expression.native = True
