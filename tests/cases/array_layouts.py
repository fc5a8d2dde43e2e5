"""Strides, byte order, alignment, writability and ndarray subclasses."""

import numpy as np

from tests.support.observe import attempt


def weighted_total(a):
    total = 0.0
    for i in range(a.shape[0]):
        total += a[i] * (i % 5)
    return total


def case_strides_change_after_warmup(jit):
    """Stepped, reversed, column and zero-stride views all read the right elements."""
    run = jit(weighted_total)
    base = np.arange(18000.0)
    views = [
        base[:6000],
        base[::3],
        base[::-2],
        base.reshape(-1, 3)[:, 1],
        np.broadcast_to(2.5, 6000),
    ]
    return [run(v) for v in views]


case_strides_change_after_warmup.native = True


def case_byteswapped_and_unaligned(jit):
    """Big-endian and unaligned arrays are read and written correctly after native ones."""

    @jit
    def run(a):
        for i in range(1, a.size):
            a[i] += a[i - 1] * 0.5
        return a * 2

    unaligned = np.zeros(8 * 6000 + 1, np.uint8)[1:].view(np.float64)
    unaligned[:] = np.arange(6000)
    arrays = [np.arange(6000.0), np.arange(6000.0).astype(">f8"), unaligned]
    return [(run(a), a.dtype.str, a.tolist()) for a in arrays]


def case_readonly_fails_at_the_store(jit):
    """A read-only array is accepted, and raises only when a store is actually reached."""

    @jit
    def clamp(a, limit, progress):
        for i in range(a.size):
            progress[0] = i
            if a[i] > limit:
                a[i] = limit

    a, progress = np.arange(8000.0), np.zeros(1, np.int64)
    clamp(a, 7000.0, progress)
    a.flags.writeable = False
    return clamp(a, 7000.0, progress), attempt(clamp, a, 6000.0, progress), progress, a


case_readonly_fails_at_the_store.native = True


def case_result_memory_order(jit):
    """Element-wise results and *_like arrays inherit their input's memory order."""

    @jit
    def run(m):
        return m * 2 + 1, np.zeros_like(m), m.copy(), np.copy(m)

    c = np.arange(24000.0).reshape(20, 30, 40)
    inputs = (c, np.asfortranarray(c), c.transpose(1, 0, 2), c[::-1])
    return [[(r[3, 4], r.strides, r.flags.writeable) for r in run(m)] for m in inputs]


case_result_memory_order.native = True


def case_masked_array_keeps_its_mask(jit):
    """A masked array passed after plain ones is not treated as its raw buffer."""

    @jit
    def run(a):
        return a * 2 + 1, a.sum(), a.max(), a[-1]

    data = np.arange(20000)
    plain = run(data)
    doubled, total, top, last = run(np.ma.masked_greater(data, 15000))
    return plain, type(doubled).__name__, doubled.filled(-1), total, top, last is np.ma.masked


def case_subclass_overrides(jit):
    """An ndarray subclass keeps its __getitem__, its attributes and its type in results."""

    class Ring(np.ndarray):
        def __array_finalize__(self, source):
            self.unit = getattr(source, "unit", None)

        def __getitem__(self, i):
            return super().__getitem__(i % len(self))

    @jit
    def run(a, n):
        total = 0
        for i in range(n):
            total += a[i]
        return total, a + 1

    plain = run(np.arange(6000), 6000)
    ring = np.arange(100).view(Ring)
    ring.unit = "m"
    total, shifted = run(ring, 6000)
    return plain, total, type(shifted).__name__, shifted.unit, np.asarray(shifted)
