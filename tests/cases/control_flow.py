"""Loops, type-unstable variables and branch dispatch."""

import numpy as np

from tests.support.observe import after_warmup, attempt


def case_loop_variable_after_loop(jit):
    """The loop variable keeps its last value, and is unbound if the loop never ran."""

    @jit
    def last_index(start, stop, step):
        total = 0
        for i in range(start, stop, step):
            total += i
        return i, total

    calls = [(0, 6000, 1), (18000, -5, -3), (4, 4, 1), (0, 9, 0), (0, 9.0, 1)]
    return [attempt(last_index, *args) for args in calls]


case_loop_variable_after_loop.native = True


def case_rebinding_loop_variable_and_bound(jit):
    """Assigning to the loop variable or the bound does not change how range iterates."""

    @jit
    def run(n):
        trips = 0
        for i in range(n):
            trips += 1
            if i > 4000:
                i += 50
                n -= 1
        return trips, i, n

    return run(6000)


case_rebinding_loop_variable_and_bound.native = True


def case_loop_else_and_nested_break(jit):
    """for/else and while/else run their else block only when no break happened."""

    @jit
    def primes(limit, wanted):
        found = 0
        for n in range(2, limit):
            d = 2
            while d * d <= n:
                if n % d == 0:
                    break
                d += 1
            else:
                found += 1
                if found == wanted:
                    break
        else:
            return -1, found
        return n, found

    return primes(6000, 700), primes(6000, 5000)


case_loop_else_and_nested_break.native = True


def case_accumulator_type_follows_the_path(jit):
    """A total that starts as int 0 is an int, float or np.float64 depending on what was added."""

    @jit
    def total_above(values, floor):
        total = 0
        for v in values:
            if v > floor:
                total += v
        return total

    data = np.arange(6000) * 0.5
    return [total_above(v, floor) for v in (data, data.tolist()) for floor in (2000.0, 1e9)]


case_accumulator_type_follows_the_path.native = True


def case_variable_changes_type_late(jit):
    """One variable is an int, then a float, then None, then a str, in a single loop."""

    @jit
    def drift(n):
        x = 0
        for i in range(n):
            if i == 5100:
                x = x / 2
            elif i == 5400:
                x = None
            elif i == 5401:
                x = "s"
            elif i < 5400:
                x += 3
        return x

    return [drift(n) for n in (5050, 5300, 5401, 6000)]


def case_conditionally_bound_variable(jit):
    """Reading a variable whose only assignment was skipped raises UnboundLocalError."""

    @jit
    def grade(x):
        if x > 0:
            label = 1.5
        elif x < 0:
            label = -1.5
        return label * 2

    return after_warmup(grade, (3.0,), (-3.0,), (0.0,), (float("nan"),))


def case_untaken_branch_would_fail(jit):
    """Undefined names and bad operations in a branch fail only once that branch is taken."""

    @jit
    def run(n, mode):
        total = 0.0
        for i in range(n):
            if i < 5500 or mode == 0:
                total += i * 0.25
            elif mode == 1:
                total += never_defined  # noqa: F821
            elif mode == 2:
                total += "text"
            else:
                total += np.zeros(3)[i]
        return total

    return [attempt(run, 6000, mode) for mode in (0, 1, 2, 3, 0)]


case_untaken_branch_would_fail.native = True


def case_match_dispatch(jit):
    """match compares numbers with == but True and None by identity, and takes the first hit."""

    @jit
    def classify(x):
        match x:
            case True:
                return "true"
            case 0 | 1:
                return 10
            case int(k) if k < 0:
                return -k
            case float():
                return x / 2
            case [first, *rest]:
                return first, rest
            case {"value": v}:
                return v

    odd = [True, False, 1.0, -4, 7, np.int64(-4), np.float64(3), (1, 2, 3), "ab", {"value": 2}]
    return after_warmup(classify, (1,), *[(x,) for x in odd])


def case_function_table_dispatch(jit):
    """table[i](x) honours negative indices, bounds, and entries replaced after warm-up."""
    table = [lambda x: x + 1, lambda x: x * 3 % 1009, lambda x: x // 2]

    @jit
    def run(codes):
        x = 1
        for code in codes:
            x = table[code](x)
        return x

    codes = [(i * i + i // 7) % 3 for i in range(6000)]
    seen = [run(codes), run(codes + [-1, -3]), attempt(run, codes + [3])]
    table[2] = lambda x: x / 2
    return seen + [run(codes)]


case_function_table_dispatch.native = True


def case_short_circuit_guards(jit):
    """and, or and chained comparisons skip the operand that would fail and return operands."""

    @jit
    def scan(a, n):
        hits = 0
        last = 0
        for i in range(n):
            if i < len(a) and a[i] != 0 and 100 // a[i] > 9:
                hits += 1
            if 0 <= i < len(a) > a[i]:
                hits += 2
            last = (i % 2 and i * 0.5) or i
        return hits, last

    data = [i % 13 for i in range(5500)]
    return scan(data, 6000), scan(data, 6001)


case_short_circuit_guards.native = True
