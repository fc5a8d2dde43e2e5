"""Runs many programs on several workers, and reports those that fail."""

import contextlib
import dataclasses
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from tests.fuzz.programs import generate
from tests.fuzz.shrink import shrink
from tests.fuzz.trial import Worker


@dataclasses.dataclass
class Tally:
    programs: int = 0
    entered_machine_code: int = 0
    calls: int = 0
    calls_that_raised: int = 0
    failed_seeds: list[int] = dataclasses.field(default_factory=list)

    def add(self, seed, verdict):
        self.programs += 1
        self.entered_machine_code += verdict.entered_machine_code
        self.calls += verdict.calls
        self.calls_that_raised += verdict.calls_that_raised
        if verdict.failure:
            self.failed_seeds.append(seed)

    def __str__(self):
        return (
            f"{self.programs} programs, {len(self.failed_seeds)} failed; "
            f"{self.entered_machine_code / max(self.programs, 1):.0%} entered machine code; "
            f"{self.calls_that_raised / max(self.calls, 1):.0%} of calls raised"
        )


def run_campaign(seeds, *, seconds, jobs=1, max_failures=10, shrinking=False, **options):
    """Try `seeds` in order until they, the time or the allowed failures run out."""
    seeds, tally, lock = iter(seeds), Tally(), threading.Lock()
    deadline = time.monotonic() + seconds
    stopped = threading.Event()

    def next_seed():
        with lock:
            over = time.monotonic() > deadline or len(tally.failed_seeds) >= max_failures
            return None if over or stopped.is_set() else next(seeds, None)

    def work():
        with contextlib.closing(Worker()) as worker:
            for seed in iter(next_seed, None):
                program = generate(seed, **options)
                verdict = worker.run(program)
                report = verdict.failure and _report(worker, program, verdict.failure, shrinking)
                with lock:
                    tally.add(seed, verdict)
                    if report:
                        print(report, flush=True)
                    if tally.programs % 1000 == 0:
                        print(tally, flush=True)

    with ThreadPoolExecutor(jobs) as pool:
        try:
            for job in [pool.submit(work) for _ in range(jobs)]:
                job.result()
        finally:
            stopped.set()
    return tally


def _report(worker, program, failure, shrinking):
    if worker.run(program).failure is None:
        failure += "\n(it passes in a fresh process)"
    elif shrinking:
        program = shrink(program, lambda candidate: worker.run(candidate).failure)
        failure = f"{worker.run(program).failure}\nbefore shrinking: {failure}"
    return f"=== seed {program.seed}, warm-up {program.warmup}\n{program.functions}\n{failure}\n"
