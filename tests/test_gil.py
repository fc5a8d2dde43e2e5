"""Long native stretches leave the GIL to other threads."""

import sys
import threading

import numpy as np

import seamjit


def wait_for(flags):
    flags[0] = 1
    passes = 0
    while flags[1] == 0:
        passes += 1
    return passes


def test_two_threads_are_in_machine_code_at_once():
    jitted = seamjit.jit(wait_for)
    jitted(np.array([0, 1]))
    flags = np.array([0, 0])
    interval = sys.getswitchinterval()
    # No thread is asked to hand the GIL over, so this one runs only if the loop lets go of it.
    sys.setswitchinterval(1000)
    try:
        worker = threading.Thread(target=jitted, args=(flags,))
        worker.start()
        assert flags[0] == 1
        flags[1] = 1
        worker.join()
    finally:
        sys.setswitchinterval(interval)
    assert jitted.stats().native_entries >= 2


RUNNING = True


def spin():
    passes = 0
    while RUNNING:
        passes += 1
    return passes


def test_a_loop_without_the_gil_sees_a_global_change():
    global RUNNING
    jitted = seamjit.jit(spin)
    worker = threading.Thread(target=jitted)
    worker.start()
    while jitted.stats().native_entries == 0 and not jitted.stats().compilations:
        pass
    RUNNING = False
    worker.join()
    assert jitted.stats().compilations >= 1
