"""Lists, tuples, deques, heaps and buffers, which machine code uses in place."""

import array
import bisect
import heapq
import sys
from collections import deque

import numpy as np
import pytest

from seamjit import jit
from tests.support.checks import (
    WHOLLY_NATIVE,
    activity_of,
    assert_agrees,
    assert_compiled,
    assert_native,
)
from tests.support.forcing import force_each_exit, forcible_checks
from tests.support.observe import attempt
from tests.support.sources import jit_body

NAN = float("nan")
REALS = [2.5, -1.0, 7.25, 0.0, 3.5, -1.0, 9.0]


def program(parameters, body):
    f = jit_body(parameters, body)
    f.__wrapped__.__globals__.update(heapq=heapq, bisect=bisect, TABLE=tuple(range(0, 90, 3)))
    return f


def assert_same(f, make, native=True):
    """Compares text, which shows every type, and what became of fresh arguments."""

    def run(function):
        arguments = make()
        return repr((attempt(function, *arguments), arguments))

    want = run(f.__wrapped__)
    for _ in range(5 if native else 2):
        got, activity = activity_of(f, lambda: run(f))
        assert got == want
        if activity == WHOLLY_NATIVE:
            return
    assert not native, activity


LIST_PROGRAMS = {
    "stores": """
        for i in range(len(a)):
            a[i] = a[i - 1] * 2
        a[0] = None
        a[1] = (1, a[2])
        a[2] = 5
        """,
    "stack": """
        s = []
        for x in a:
            s.append(x)
            s.append(x + 1)
            a[0] = s.pop()
        return s, s.pop(0)
        """,
    "bound": "s = []\npush = s.append\nfor x in a:\n push((x, len(s)))\nreturn s",
    "methods": """
        b = a.copy()
        b.reverse()
        b.insert(-2, 1)
        b.extend((1, 2))
        b += range(2)
        a.clear()
        return b
        """,
    "search": "a.remove(-1)\nreturn a.index(-1), a.count(0), 9 in a, None in a, (1, 2) not in a",
    "slices": "n = len(a)\nreturn a[:], a[1:n], a[::-2], a[n:2], tuple(a)[n - 3 :], a[-99:99:3]",
    "slice stores": "a[1:3] = [1]\na[::2] = (7, 8, 9)\na[9:] = a\na[:2] = ()",
    "operators": """
        return a + [1], [0] * len(a), np.int64(2) * a, tuple(a) + (1,), a == a[:], a < [3]
        """,
    "reductions": "return sum(a), sum(a, 0.1), min(a), max(a), any(a), all(a), sum((1, a[0]))",
    "sorting": "b = sorted(a, reverse=True)\na.sort()\nreturn b, list(range(3)), list()",
    "reversed": "s = []\nfor i, x in enumerate(reversed(a)):\n s.append(x * i)\n a.pop()\nreturn s",
    "del": "del a[1], a[-1]\ndel a[len(a) - 3 : -1]",
    "growing": "for x in a:\n if x > 3:\n  a.append(x - 3)",
    "heap": """
        heapq.heapify(a)
        out = [heapq.heappushpop(a, 4.0), heapq.heappushpop(a, -9.0), heapq.heapreplace(a, 5.0)]
        h = []
        for i, x in enumerate(a):
            heapq.heappush(h, (x // 4, -i))
        while h:
            key, i = heapq.heappop(h)
            out.append(h[:])
        return out
        """,
    "bisect": """
        s = []
        for x in a:
            bisect.insort(s, x)
            bisect.insort_left(s, int(x))
        return s, bisect.bisect(s, -1), bisect.bisect_left(s, 3, 1, 4), bisect.bisect(TABLE, a[2])
        """,
}


@pytest.mark.parametrize("name", LIST_PROGRAMS)
def test_lists(name):
    f = program("a", LIST_PROGRAMS[name])
    assert_same(f, lambda: [REALS[:]])
    for items in ([], [1.0, NAN, NAN, 0.0, NAN, 2.0], [1, "a", None]):
        assert_same(f, lambda items=items: [items[:]], native=False)


@pytest.mark.parametrize("name", ["stack", "heap", "slice stores", "reversed"])
def test_any_check_may_fail(name):
    def run(function):
        a = REALS[:]
        return repr((function(a), a))

    with forcible_checks():
        f = program("a", LIST_PROGRAMS[name])
        assert_same(f, lambda: [REALS[:]])
        assert {got for _, got in force_each_exit(lambda: run(f))} == {run(f.__wrapped__)}


def test_numpy_scalars_keep_their_types_and_warnings():
    f = program("a", "return sum(a), max(a), sorted(a), (a[0], 1) < (a[1], 2), a < a[1:]")
    assert_native(f, list(np.array(REALS)))
    assert_agrees(f, list(np.array([1e308, 1e308])))
    assert_agrees(f, list(np.array([2**62, 2**62])))


def test_builtins_reduce_a_vector_in_order():
    f = program("a", "s = sum(a)\na[0] = 5\nreturn s, sum(a), min(a[::-2]), max(a - 1)")
    assert_native(f, np.linspace(0.1, 1e9, 300))
    for items in ([1e308, 1e308], [1, NAN, 7], [1, 0.0, NAN], []):
        assert_agrees(f, np.array(items))


def test_a_moving_window_crosses_blocks():
    f = program(
        "q", "s = 0\nfor i in range(200):\n q.append(i / 7)\n s += sum(q) - min(q)\nreturn s"
    )
    assert_same(f, lambda: [deque(maxlen=9)])


def test_a_row_that_is_missing_is_not_read_early():
    f = program("m, i, n", "s = 0\nfor j in range(n):\n if j > 2:\n  s += m[i + 1][j]\nreturn s")
    assert_native(f, [[], [1, 2, 3, 4]], 0, 4)
    for i, n in [(2**40, 2), (2**62, 0), (1, 4)]:
        assert_agrees(f, [[], [1, 2, 3, 4]], i, n)


def test_a_list_of_mixed_numbers():
    f = program("a", "for i in range(1, len(a)):\n if a[i] is None or a[i] > i:\n  a[i] = i")
    assert_native(f, [0, float("inf"), 1, None, 2**40])
    assert_native(f, [0, float("inf"), 1, None, True, 2**62])


def test_rows_are_read_again_once_replaced():
    body = """
        for j in range(6):
            m[0][j % 2] += m[1][0]
            if j == 2:
                m[0], m[1] = m[1], m[0]
        m[0] = 1.0
        """
    f = program("m", body)
    assert_native(f, [[1.0, 2.0], [3.0, 4.0]])
    assert_native(f, [[1.0, 2.0]] * 2)


def test_tuples_of_any_length():
    f = program("ts", "s = 0\nfor t in ts:\n s += len(t) * t[-1]\n for x in t:\n  s += x\nreturn s")
    assert_native(f, [(1,), (1, 2, 3), tuple(range(40))])


def test_tuples_compare_without_objects():
    body = """
        best = (0, 0)
        for i in range(n):
            for a, b in ((i - 1, i), (i % 3, -i), (i, x)):
                best = max(best, (a % 5, b))
        return best, (n, x) == (n, x), (n,) < (n, 0), (n, x) >= (n, 1)
        """
    f = program("n, x", body)
    assert_native(f, 9, 4)
    assert_agrees(f, 9, NAN)


class Noisy:
    def __init__(self, log, key):
        self.log, self.key = log, key

    def __lt__(self, other):
        self.log.append((self.key, other.key))
        return self.key < other.key

    def __del__(self):
        self.log.append(self.key)


def test_a_heap_calls_user_comparisons_once_each():
    @jit
    def f(keys):
        log, heap = [], []
        for i, key in enumerate(keys):
            heapq.heappush(heap, (key, Noisy(log, i)))
        while heap:
            heapq.heappop(heap)
            log.append("popped")
        return log

    assert_compiled(f, [5, 3, 8, 1, 9])
    for _ in range(3):
        assert_agrees(f, [1, 2, 1, 1, 2, 0, 2, 1])


def test_finalisers_run_in_their_turn():
    @jit
    def f(n):
        log = []
        window = deque(maxlen=1)
        for i in range(n):
            a = [Noisy(log, 0), Noisy(log, 1), Noisy(log, 2), Noisy(log, 3), Noisy(log, 4)]
            a[0] = i
            log.append("stored")
            a.pop()
            log.append("popped")
            a[1:2] = ()
            log.append("cut")
            a.clear()
            log.append("cleared")
            window.append(Noisy(log, 5))
            log.append("pushed")
        return log[:]

    for _ in range(4):
        assert_agrees(f, 3)


def test_no_reference_leaks():
    body = """
        for i in range(50):
            h = [(2, x), (1, x)] * 1
            heapq.heapify(h)
            heapq.heappush(h, (i + 3, x))
            q.append(heapq.heappop(h)[1])
            h[0] = h[::-1] + [x]
            h.pop()
        q.pop()
        q.popleft()
        """
    f, x = program("x, q", body), object()
    before = sys.getrefcount(x)
    assert_native(f, x, deque(maxlen=2))
    assert sys.getrefcount(x) == before


def test_subclasses_keep_their_methods():
    class Doubling(list):
        def append(self, item):
            super().append(2 * item)

    f = program("a, push", "for i in range(3):\n a.append(i)\n push(i)\nreturn a")

    def arguments(kind, name):
        a = kind()
        return a, getattr(a, name)

    for kind, name in [(list, "append")] * 3 + [(Doubling, "append"), (list, "count")]:
        assert f(*arguments(kind, name)) == f.__wrapped__(*arguments(kind, name))
    assert activity_of(f, lambda: f(*arguments(list, "append")))[1].native_entries


def test_deques():
    body = """
        s = 0
        for i in range(300):
            q.append(i)
            if i % 3 == 0:
                q.appendleft(-i)
                s += q.pop() + q[len(q) // 2] + q[-1]
                q[0] = s % 7
        for i, x in enumerate(q):
            s += i * x
        while q and len(q) != q.maxlen:
            s = s * 3 % 1001 + q.popleft()
        return s, sum(q), 299 in q, list(q)
        """
    f = program("q", body)
    for maxlen in (None, 70):
        assert_same(f, lambda maxlen=maxlen: [deque([1], maxlen)])
    assert_same(f, lambda: [deque(maxlen=0)], native=False)


def test_a_deque_changed_while_it_is_iterated():
    f = program("q, n", "s = 0\nfor x in q:\n s += x\n if x == n:\n  q.append(0)\nreturn s")
    assert_same(f, lambda: [deque(range(130)), -1])
    for n in (5, 129):
        assert_same(f, lambda n=n: [deque(range(130)), n], native=False)
    assert_same(f, lambda: [deque([*range(70), 0.5, *range(70)]), -1], native=False)


BUFFER_PROGRAM = "for i, x in enumerate(b):\n b[i] = x + b[i - 1] * k\nb.append(k)\nreturn b[1:]"


def test_arrays_of_every_type_code():
    f = program("b, k", BUFFER_PROGRAM)
    for code in "bBhHiIlLqQfd":
        assert_same(f, lambda code=code: [array.array(code, [1, 2, 3]), 2])
    for code in "bBhHiIlLqQfd":
        for k in (-1, 100, 2**15, 2**31, 2**61, 0.1):
            assert_same(f, lambda c=code, k=k: [array.array(c, [1, 2, 3]), k], native=False)


def test_bytes_and_bytearrays():
    f = program("b, k", BUFFER_PROGRAM)
    assert_same(f, lambda: [bytearray(b"abc")[:0] + b"\1\2\3", 2])
    for b, k in [(bytearray(b"abc"), 2), (b"abc", 0), (bytearray(1), -1)]:
        assert_same(f, lambda b=b, k=k: [b[:], k], native=False)
    g = program("b", "s = 0\nfor x in reversed(b):\n s = s * 3 + x + b'xyz'[x % 3]\nreturn s")
    assert_native(g, b"\xff\x00hello")


def test_a_buffer_that_numpy_views():
    f = program("b, a", "for i in range(4):\n a[0] += 1\n b[0] += a[0]\nb.append(1)")

    def arguments():
        b = bytearray(2)
        return b, np.frombuffer(b, np.uint8)

    assert_same(f, arguments, native=False)
    assert f.stats().native_entries


@pytest.mark.default_warmup
@pytest.mark.parametrize(
    ("kind", "source"), [(deque, "q"), (bytearray, "q"), (list, "reversed(q)")]
)
def test_a_hot_loop_is_entered_midway(kind, source):
    f = program("q", f"out = []\npush = out.append\nfor x in {source}:\n push(x + 1)\nreturn out")
    items = [i % 251 for i in range(60_000)]
    assert f(kind(items)) == f.__wrapped__(kind(items))
    assert f.stats().native_entries
    assert f.stats().fallback_calls < 30_000
