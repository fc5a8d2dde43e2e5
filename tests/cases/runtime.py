"""Signals, threads, forked workers and edited source files."""

import importlib.util
import multiprocessing
import pathlib
import signal
import tempfile
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from tests.support.observe import attempt


def case_keyboard_interrupt_stops_a_loop(jit):
    """The Ctrl-C handler interrupts a long numeric loop instead of waiting for it to end."""

    @jit
    def spin(n, finished):
        x = 1
        for _ in range(n):
            x = (x * 31 + 7) % 1000003
        finished[0] = x + 1

    spin(20000, np.zeros(1, np.int64))
    finished = np.zeros(1, np.int64)
    outcome = "completed"
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.08)
        spin(1_000_000_000, finished)
    except KeyboardInterrupt:
        outcome = "interrupted"
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    return outcome, finished


case_keyboard_interrupt_stops_a_loop.native = True


def case_first_calls_from_several_threads(jit):
    """Threads may warm up one function at once, with different types and their own errors."""

    @jit
    def run(step, pole):
        total = 0
        for i in range(8000):
            total += step * i + 1 // (i - pole)
        return total

    jobs = [(1, -1), (0.5, -1), (2**60, -1), (3, 7000)] * 3
    with ThreadPoolExecutor(3) as pool:
        return list(pool.map(lambda job: attempt(run, *job), jobs))


def case_forked_worker_after_warmup(jit):
    """A forked child can run an already hot function and warm it up for a new dtype."""

    @jit
    def run(a):
        return (a * 3 + 1).max()

    def child(pipe):
        pipe.send([run(np.arange(200000.0)), run(np.arange(200000, dtype=np.int32))])

    before = run(np.arange(200000.0))
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    worker = context.Process(target=child, args=(sender,))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # its text holds the process id
        worker.start()
    with receiver, sender:
        reply = receiver.recv() if receiver.poll(15) else "no reply"
    worker.kill()
    worker.join()
    return before, reply, run(np.arange(200000.0))


def case_edited_callee_file_is_picked_up(jit):
    """Code compiled for an unchanged file is not reused once a callee it calls was edited."""

    def load(path):
        module = importlib.util.module_from_spec(
            importlib.util.spec_from_file_location(path.stem, path)
        )
        exec(compile(path.read_text(), str(path), "exec"), module.__dict__)
        return module

    seen = []
    with tempfile.TemporaryDirectory() as folder:
        main, callee = pathlib.Path(folder, "model.py"), pathlib.Path(folder, "terms.py")
        main.write_text(
            "def run(n):\n"
            "    total = 0\n"
            "    for i in range(n):\n"
            "        total += terms.term(i)\n"
            "    return total\n"
        )
        for factor, bias in ((2, 1), (3, 1), (3, 9)):
            callee.write_text(f"BIAS = {bias}\ndef term(i):\n    return i * {factor} + BIAS\n")
            model = load(main)
            model.terms = load(callee)
            seen.append(jit(model.run)(6000))
    return seen


case_edited_callee_file_is_picked_up.native = True
