"""Name lookup follows Python's rules, also inside expressions that fall back to CPython."""

import builtins

import numpy as np

from tests.support.observe import after_warmup, attempt

GAIN = 2
OFFSET = 0
TICKS = 0
TABLE = np.arange(8.0)
width = "global width"
item = "global item"


def case_global_rebound_between_calls(jit):
    """A global that changes value, changes type or is deleted after 200 calls is seen."""
    global GAIN

    @jit
    def amplify(x):
        return x * GAIN

    seen = []
    for GAIN in (2, 3, 0.5, "ab", np.float32(2)):
        seen.append([amplify(k % 3) for k in range(200)])
    del GAIN
    seen.append(attempt(amplify, 1))
    GAIN = 2
    return seen


def case_global_rebound_during_call(jit):
    """A global rebound by a fallback call in mid-loop is seen by the very next read."""

    @jit
    def run(n):
        total = 0
        for i in range(n):
            total += OFFSET
            if i == 5000:
                globals().update(OFFSET=1000)
            total += OFFSET
        return total

    return run(6000), OFFSET


case_global_rebound_during_call.native = True


def case_global_store_is_visible_at_once(jit):
    """Stores to a global are visible to fallback calls and persist when the loop raises."""
    log = []

    def peek():
        log.append(globals()["TICKS"])

    @jit
    def run(n):
        global TICKS
        for i in range(n):
            TICKS += 1
            if i % 2500 == 2499:
                peek()
            TICKS += 0 // (5700 - i)

    return attempt(run, 6000), TICKS, log


case_global_store_is_visible_at_once.native = True


def case_global_array_is_live(jit):
    """A global array can be written, changed from outside, and replaced by another dtype."""
    global TABLE

    @jit
    def run(n):
        total = 0
        for i in range(n):
            total += TABLE[i % len(TABLE)]
        TABLE[0] += 1
        return total

    seen = [run(6000), run(6000)]
    TABLE[3] = -100
    seen.append(run(6000))
    TABLE = np.arange(5, dtype=np.int32)
    return seen, run(6000), TABLE


case_global_array_is_live.native = True


def case_local_shadows_global_in_fallback(jit):
    """A fallback expression sees the local, its callee sees the global, and neither leaks."""

    def read_global():
        return width

    @jit
    def run(n):
        notes = []
        for i in range(n):
            width = i * 2
            if i % 1900 == 0:
                notes.append("{}/{}".format(width, read_global()))
        return notes

    return run(6000), width, "notes" in globals(), "i" in globals()


def case_unbound_local_never_falls_through(jit):
    """An unassigned or deleted local raises even though a global has the same name."""

    @jit
    def describe(assign, delete):
        if assign:
            width = 4
        if delete:
            del width
        return "{}".format(width)

    return after_warmup(describe, (True, False), (False, False), (True, True), (False, True))


def case_builtin_shadowed_after_warmup(jit):
    """A module global that appears later hides the builtin, until it is deleted again."""

    @jit
    def run(n):
        total = 0
        for i in range(n):
            total += abs(3000 - i)
        return total

    seen = [run(6000)]
    globals()["abs"] = lambda x: 1
    try:
        seen.append(run(6000))
    finally:
        del globals()["abs"]
    return seen + [run(6000)]


case_builtin_shadowed_after_warmup.native = True


def case_name_added_to_builtins(jit):
    """A name is looked up in the globals and then in the live builtins module."""

    @jit
    def shifted(x):
        return x + site_wide_bias  # noqa: F821

    builtins.site_wide_bias = 1
    try:
        seen = [shifted(k) for k in range(200)]
        builtins.site_wide_bias = 0.5
        seen.append(shifted(1))
    finally:
        del builtins.site_wide_bias
    return seen, attempt(shifted, 1)


def case_comprehension_scope(jit):
    """Comprehensions read enclosing locals, and their own variables do not leak out."""

    @jit
    def run(n):
        k = -1
        scale = 3
        squares = [k * scale for k in range(n)]
        labels = {str(item): [scale + k for _ in range(2)] for item in range(2)}
        return squares, labels, k, item

    return run(6000)


def case_walrus_binds_in_the_function(jit):
    """A walrus inside a comprehension or a fallback expression rebinds the function's local."""

    @jit
    def run(n):
        total = 0
        running = [total := total + k for k in range(n)]
        digits = 0
        for i in range(n):
            if i % 1000 == 999 and (digits := len(str(i * i))) > 7:
                total -= 1
            total += digits
        return running[-3:], total, digits

    return run(6000)


def case_nonlocal_shared_with_callback(jit):
    """A closure cell is shared in both directions between the loop and a callback."""

    @jit
    def run(n):
        level = 0

        def key(x):
            nonlocal level
            level = level / 2
            return x

        for i in range(n):
            level += 1
            if i == 5200:
                sorted([3, 1, 2], key=key)
        return level

    return run(5100), run(6000)


def case_closure_variable_rebound(jit):
    """Closures over one code object keep separate cells, and each cell is read live."""

    def make(rate):
        def total(n):
            out = 0
            for i in range(n):
                out += i * rate
            return out

        def set_rate(value):
            nonlocal rate
            rate = value

        return jit(total), set_rate

    first, set_first = make(2)
    second, _ = make(5)
    seen = [first(6000), second(6000)]
    set_first(0.25)
    return seen + [first(6000), second(6000)]


case_closure_variable_rebound.native = True


def case_locals_and_eval_see_the_frame(jit):
    """locals() and eval() see exactly the current locals, including otherwise dead ones."""

    @jit
    def run(n):
        total = 0
        scratch = 1
        for i in range(n):
            unused = i * 0.5  # noqa: F841
            total += i
        del scratch
        return sorted(locals().items()), eval("total + unused + GAIN")

    return run(6000)
