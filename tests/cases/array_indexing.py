"""Indexing is bounds-checked and follows NumPy's rules and messages."""

import numpy as np

from tests.support.observe import after_warmup, attempt


def case_index_error_after_partial_write(jit):
    """Running off the end raises IndexError and leaves exactly the earlier stores in place."""

    @jit
    def copy_every_other(src, dst):
        for i in range(dst.size):
            dst[i] = src[2 * i] + 1.0

    dst = np.zeros(20000)
    return attempt(copy_every_other, np.arange(20000.0), dst), dst


case_index_error_after_partial_write.native = True


def case_negative_indices_wrap_once(jit):
    """Indices down to -n count from the end, and -n - 1 raises."""

    @jit
    def walk(a, start, n):
        total = 0
        for i in range(n):
            total += a[start - i] * i
        return total

    a = np.arange(3000)
    return walk(a, 2999, 6000), attempt(walk, a, 2999, 6001)


case_negative_indices_wrap_once.native = True


def case_each_axis_is_checked(jit):
    """A column past the end raises even though the flat offset is inside the buffer."""

    @jit
    def gather(m, rows, cols):
        total = 0.0
        for k in range(rows.size):
            total += m[rows[k], cols[k]]
        return total

    m = np.arange(600.0).reshape(20, 30)
    rows, cols = np.arange(6000) % 20, np.arange(6000) % 30
    first = gather(m, rows, cols)
    cols[5500] = 30
    return first, attempt(gather, m, rows, cols)


case_each_axis_is_checked.native = True


def case_slices_clamp(jit):
    """Slice bounds clamp, -0 means the start, and a zero step raises."""
    a = np.arange(10)

    @jit
    def cut(start, stop, step):
        return a[start:stop:step] * 1

    odd = [
        (-50, 50, 3),
        (8, 2, 1),
        (8, -50, -3),
        (0, -0, 1),
        (None, None, -1),
        (0, 2**70, 1),
        (0, 5, 0),
    ]
    return after_warmup(cut, (1, 7, 2), *odd)


def case_index_type_changes_meaning(jit):
    """A bool, float, None, list or huge int index is not treated as a plain int."""

    @jit
    def pick(a, i):
        return a[i]

    a = np.arange(5.0)
    return after_warmup(
        pick, (a, 1), *[(a, i) for i in (True, 1.0, None, [1, 1], np.uint8(4), 2**63, (1, 1))]
    )


def case_repeated_fancy_index(jit):
    """a[idx] += 1 counts a repeated index once, unlike np.add.at and an explicit loop."""

    @jit
    def count(idx, n):
        once, unbuffered, looped = np.zeros(n), np.zeros(n), np.zeros(n)
        once[idx] += 1
        np.add.at(unbuffered, idx, 1)
        for i in idx:
            looped[i] += 1
        return once, unbuffered, looped

    return count(np.arange(20000) ** 2 % 17, 17)


def case_failed_bulk_store_writes_nothing(jit):
    """A fancy, masked or slice store that is rejected leaves the array untouched."""

    @jit
    def store(a, where, values):
        a[where] = values

    a, n = np.zeros(20000), 20000
    store(a, np.arange(n), np.ones(n))
    bad = np.arange(n)
    bad[-1] = n
    return (
        attempt(store, a, bad, np.full(n, 2.0)),
        attempt(store, a, np.ones(n - 1, bool), 3.0),
        attempt(store, a, slice(1, None), np.full(n, 4.0)),
        a,
    )


def case_broadcasting_changes_after_warmup(jit):
    """Shapes that matched during warm-up may later broadcast, be empty, be 0-d or clash."""

    @jit
    def combine(a, b):
        return a * b + 1.0

    full = np.arange(12.0).reshape(3, 4)
    others = [np.ones((1, 4)), np.ones((3, 1)), np.ones((0, 3, 4)), np.ones((4, 3))]
    return after_warmup(
        combine, (full, full + 1), *[(full, b) for b in others], (np.array(2.0), np.array(3.0))
    )
