"""Lists, dicts, sets, tuples and byte strings are the caller's real objects."""

import numpy as np

from tests.support.observe import attempt


def case_list_with_one_odd_element(jit):
    """A list of floats may hold one int, big int or None near its end."""

    @jit
    def double(values):
        for i in range(len(values)):
            values[i] = values[i] * 2

    seen = []
    for odd in (1.0, 3, 2**70, None):
        values = [0.5] * 6000
        values[5500] = odd
        seen.append((attempt(double, values), values[5498:5503]))
    return seen


case_list_with_one_odd_element.native = True


def case_list_grows_while_iterated(jit):
    """Iterating over a list visits the elements appended during the loop."""

    @jit
    def expand(queue, limit):
        total = 0
        for node in queue:
            total += node
            if 2 * node + 1 < limit:
                queue.append(2 * node)
                queue.append(2 * node + 1)
        return total

    queue = [1]
    return expand(queue, 8000), queue


case_list_grows_while_iterated.native = True


def case_rows_share_one_list(jit):
    """Rows made by [row] * n are one list, and += on a list mutates it in place."""

    @jit
    def run(grid, n):
        for i in range(n):
            grid[i % 3][i % 4] += i
        row = grid[0]
        row += [n]
        row = row + [0]
        return grid

    return run([[0] * 4 for _ in range(3)], 6000), run([[0] * 4] * 3, 6000)


case_rows_share_one_list.native = True


def case_dict_keys_and_order(jit):
    """Dicts keep insertion order and treat 1, 1.0, True and np.int64(1) as one key."""

    @jit
    def tally(keys, probe):
        counts = {}
        for key in keys:
            counts[key] = counts.get(key, 0) + 1
        return list(counts.items()), counts[probe]

    keys = [(i * 7) % 11 for i in range(6000)]
    late = [1.0, True, np.int64(1), 2.5, -0.0, "1"]
    return (
        tally(keys, 3),
        tally(keys + late, 1),
        attempt(tally, keys, 99),
        attempt(tally, keys + [[]], 1),
    )


def case_dict_resized_while_iterated(jit):
    """Adding a key during iteration raises RuntimeError and keeps the updates made so far."""

    @jit
    def run(table):
        for key in table:
            table[key] += 1
            if key == 5500:
                table[-1] = 0

    table = dict.fromkeys(range(6000), 0)
    return attempt(run, table), list(table.values())


def case_unpacking_and_zip(jit):
    """Tuple unpacking checks its length, and zip consumes one extra item of the longer input."""

    @jit
    def run(pairs, weights):
        total = 0
        for (a, b), w in zip(pairs, weights):
            total += (a - b) * w
        return total

    pairs = [(i, i // 2) for i in range(5500)]
    stream = iter(pairs)
    return (
        run(stream, range(5497)),
        list(stream),
        attempt(run, pairs + [(1, 2, 3)], range(6000)),
        attempt(run, pairs + [(1,)], range(6000)),
    )


def case_builtin_sum_of_floats(jit):
    """Builtin sum() rounds as the running interpreter does, which depends on the item type."""

    @jit
    def totals(values):
        plain = 0.0
        for v in values:
            plain += v
        return sum(values), sum(v for v in values), plain

    values = [0.1] * 6000 + [1e16, 1.0, -1e16]
    return totals(values), totals(np.array(values))
