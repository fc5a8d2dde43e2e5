"""Runs one program plainly and jitted, in a worker process that may crash or hang."""

import collections
import contextlib
import dataclasses
import itertools
import linecache
import multiprocessing
import os

import seamjit
from seamjit import _core
from seamjit.testing._compare import difference
from seamjit.testing._observation import observe
from tests.fuzz import cast
from tests.fuzz.programs import calls
from tests.fuzz.scenes import first_difference, play
from tests.support.checks import NEVER, max_compilations, setting, warmup
from tests.support.forcing import force_each_exit, forcible_checks
from tests.support.references import drift
from tests.support.sources import compile_source, run_module

TIME_LIMIT = 30
PROGRAMS_PER_WORKER = 1000
MAX_FORCED_EXITS = 400
# What an object program's `arguments(odd)` is called with.
OBJECT_CALLS = [(False,), (False,), (False,), (True,), (False,)]


@dataclasses.dataclass
class Verdict:
    failure: str | None = None
    entered_machine_code: bool = False
    calls: int = 0
    calls_that_raised: int = 0


def run(program):
    code = compile_source(program.source())
    plain, compiled = run_module(code), run_module(code)
    jitted = seamjit.jit(compiled["f"])
    arguments, verdict = OBJECT_CALLS if program.has_objects else calls(program.seed), Verdict()

    def compare(args):
        if program.has_objects:
            want = play(plain["f"], plain["arguments"], *args)
            found = first_difference(want, play(jitted, compiled["arguments"], *args))
        else:
            want, got = observe(plain["f"], *args), observe(jitted, *args)
            found = difference(want, got) or difference(_state(plain), _state(compiled))
        verdict.calls += 1
        verdict.calls_that_raised += want.raised is not None
        return found and f"call {verdict.calls}: {found}\narguments: {args!r}"

    def failures():
        if program.max_compilations:
            # What the executor has not seen is left out of machine code, so let it look first.
            with warmup(NEVER):
                yield from map(compare, arguments[: 1 + program.seed % 3])
        with warmup(program.warmup), max_compilations(program.max_compilations or NEVER):
            yield from map(compare, arguments)
        if program.forces_exits:
            forced = force_each_exit(lambda: compare(arguments[0]))
            for check, found in itertools.islice(forced, MAX_FORCED_EXITS):
                yield found and f"with check {check} forced to fail, {found}"
        if program.counts_references:
            yield _imbalance(program, arguments, plain, compiled, jitted)

    checks = forcible_checks() if program.forces_exits else contextlib.nullcontext()
    optimiser = setting(_core.set_optimises, program.optimises)
    vectoriser = setting(_core.set_always_vectorises, program.always_vectorises)
    threads = setting(_core.set_forces_threads, program.forces_threads)
    with checks, threads, optimiser, vectoriser, contextlib.closing(failures()) as found:
        verdict.failure = next(filter(None, found), None)
    verdict.entered_machine_code = jitted.stats().native_entries > 0
    linecache.cache.pop(code.co_filename, None)
    return verdict


def _imbalance(program, arguments, plain, compiled, jitted):
    """How reference counts drift over repeated calls, if not as they do in plain Python."""

    def drift_of(function, module):
        def call(args):
            if program.has_objects:
                play(function, module["arguments"], *args)
            else:
                observe(function, *args)
                module["log"].clear()

        def take_every_path():
            for args in arguments:
                call(args)
            if program.forces_exits:
                forced = force_each_exit(lambda: call(arguments[0]))
                collections.deque(itertools.islice(forced, MAX_FORCED_EXITS), maxlen=0)

        return drift(take_every_path, [module, vars(cast), arguments, function])

    with warmup(program.warmup), max_compilations(0):
        got = drift_of(jitted, compiled)
    want = got and drift_of(plain["f"], plain)
    # NumPy itself loses count of some dtypes.
    return got.keys() - want.keys() and f"drift: {got}, expected {want}"


def _state(module):
    """What a call left in the module. Empties the log, so that each entry is compared once."""
    log = module["log"].copy()
    module["log"].clear()
    return {"log": log, "G": module["G"]}


def _serve(connection):
    connection.send("ready")
    while True:
        try:
            program = connection.recv()
        except EOFError:
            return
        connection.send(run(program))


class Worker:
    """A child process that runs programs, and is replaced when it dies or has run many."""

    def __init__(self):
        self._process = None

    def run(self, program):
        if self._process is None:
            self._start()
        self._programs_left -= 1
        try:
            self._connection.send(program)
            if self._connection.poll(TIME_LIMIT):
                verdict = self._connection.recv()
            else:
                verdict = Verdict(f"no answer in {TIME_LIMIT} s")
        except (EOFError, ConnectionError):
            self._process.join()
            verdict = Verdict(f"crashed with status {self._process.exitcode}")
        # A wrong answer may have come with damaged memory, which must not spoil the next program.
        if verdict.failure or not self._programs_left:
            self.close()
        return verdict

    def close(self):
        if self._process is not None:
            self._process.kill()
            self._process.join()
            self._connection.close()
            self._process = None

    def _start(self):
        context = multiprocessing.get_context("spawn")
        self._connection, child_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(child_end,), daemon=True)
        os.environ["OPENBLAS_NUM_THREADS"] = "1"  # The child reads it as it imports NumPy.
        self._process.start()
        child_end.close()
        self._connection.recv()
        self._programs_left = PROGRAMS_PER_WORKER
