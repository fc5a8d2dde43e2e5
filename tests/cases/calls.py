"""Argument binding, recursion, generators, methods and function attributes."""

import asyncio
import inspect

from tests.support.observe import after_warmup, attempt


def case_argument_binding(jit):
    """Defaults, *args, **kwargs and binding errors behave as for the plain function."""

    @jit
    def blend(a, /, b=2, *rest, scale=1.0, **extra):
        return (a + b + sum(rest)) * scale, extra

    seen = [blend(k) for k in range(200)]
    return seen[-1], [
        attempt(blend, 1, 2, 3, 4, scale=2),
        attempt(blend, 1, z=1, a=5, b=0.5),
        attempt(blend),
        attempt(blend, 1, 2, b=3),
    ]


def case_defaults_are_live(jit):
    """A mutable default persists across calls, and a callee's __defaults__ may be replaced."""

    def weight(x, factor=2):
        return x * factor

    @jit
    def record(x, history=[]):
        history.append(weight(x))
        return len(history), history[-1]

    seen = [record(k) for k in range(200)]
    weight.__defaults__ = (0.5,)
    return seen[-1], record(7), record(7, [])


def case_callee_replaced_after_warmup(jit):
    """Rebinding a callee, or swapping its __code__, takes effect on the next call."""

    def kernel(x):
        return x + 1

    @jit
    def run(n):
        total = 0
        for i in range(n):
            total += kernel(i)
        return total

    seen = [run(6000)]
    kernel.__code__ = (lambda x: x - 1).__code__
    seen.append(run(6000))
    kernel = float
    return seen + [run(6000)]


case_callee_replaced_after_warmup.native = True


def case_recursion_with_mixed_results(jit):
    """Self-recursion and mutual recursion work whatever types they return."""

    @jit
    def fib(n):
        return n if n < 2 else fib(n - 1) + fib(n - 2)

    @jit
    def ping(n):
        return "ping" if n == 0 else pong(n - 1)

    @jit
    def pong(n):
        return None if n == 0 else ping(n - 1)

    return fib(19), fib(6.5), [ping(k) for k in range(60)]


case_recursion_with_mixed_results.native = True


def case_recursion_limit(jit):
    """Recursing past the limit raises RecursionError, and the function stays usable."""

    @jit
    def depth(n):
        return 0 if n == 0 else 1 + depth(n - 1)

    warm = [depth(30) for _ in range(200)]
    try:
        outcome = depth(20000)
    except RecursionError as exc:
        outcome = type(exc).__name__
    return warm[-1], outcome, depth(250)


def case_generator_protocol(jit):
    """A decorated generator is lazy and supports send, throw and close."""
    log = []

    @jit
    def counter(step):
        log.append("started")
        total = 0
        try:
            while True:
                try:
                    given = yield total
                except KeyError:
                    given = -step
                if given is not None:
                    step = given
                total += step
        finally:
            log.append(("closed", total))

    gen = counter(3)
    log.append("created")
    values = [next(gen) for _ in range(5000)]
    values += [gen.send(0.5), gen.throw(KeyError()), next(gen)]
    gen.close()
    return values[-5:], log, attempt(next, gen)


def case_methods_and_super(jit):
    """Decorated methods bind, see overrides, mangle private names and can call super()."""

    class Shape:
        __unit = 2

        def side(self, i):
            return i

        @jit
        def perimeter(self, n):
            total = 0
            for i in range(n):
                total += self.side(i) * self.__unit
            return total

        @classmethod
        @jit
        def label(cls):
            return cls.__name__

    class Half(Shape):
        @jit
        def side(self, i):
            return super().side(i) / 2

    return Shape().perimeter(5000), Half().perimeter(5000), Shape.perimeter(Half(), 3), Half.label()


def case_metadata_and_unchecked_annotations(jit):
    """Name, docstring and signature are preserved, and annotations never coerce values."""

    @jit
    def halve(x: int, *, by: int = 2) -> int:
        """Divide x."""
        result: int = x / by
        return result

    seen = after_warmup(halve, (5,), (5.5,), ("5",))
    return seen, halve.__name__, halve.__qualname__, halve.__doc__, str(inspect.signature(halve))


def case_coroutine_function(jit):
    """A decorated async function can be awaited and interleaves with other tasks."""
    log = []

    @jit
    async def worker(name, n):
        total = 0
        for i in range(n):
            total += i
            if i % 2500 == 0:
                log.append((name, i))
                await asyncio.sleep(0)
        return total

    async def main():
        return await asyncio.gather(worker("a", 6000), worker("b", 5000))

    return asyncio.run(main()), log
