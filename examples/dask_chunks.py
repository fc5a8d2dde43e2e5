"""Runs a jitted function over the chunks of a Dask array.

    python examples/dask_chunks.py                      # on a local cluster
    python examples/dask_chunks.py tcp://scheduler:8786 # on yours

The workers need seamjit, but not this file.
"""

import argparse
import contextlib

import dask.array as da
import numpy as np
from dask.distributed import Client, LocalCluster
from numpy.typing import NDArray

import seamjit

LIMIT = 200


def escape_time(c: complex) -> int:
    z = 0j
    for step in range(LIMIT):
        z = z * z + c
        if z.real * z.real + z.imag * z.imag > 4:
            return step
    return LIMIT


@seamjit.jit
def escape_times(points: NDArray[np.complex128]) -> NDArray[np.int64]:
    times = np.empty(points.shape, np.int64)
    for i in range(points.shape[0]):
        for j in range(points.shape[1]):
            times[i, j] = escape_time(points[i, j])
    return times


def probe(points: NDArray[np.complex128]) -> tuple[bool, int]:
    """Whether a worker runs a chunk as machine code, and how many threads it may use."""
    before = escape_times.stats().native_entries
    escape_times(points)
    return escape_times.stats().native_entries > before, seamjit.get_num_threads()


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the Mandelbrot set on a Dask cluster.")
    parser.add_argument("scheduler", nargs="?", help="its address (default: a local cluster)")
    cluster = parser.parse_args().scheduler
    with contextlib.ExitStack() as stack:
        cluster = cluster or stack.enter_context(
            LocalCluster(
                n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
            )
        )
        client = stack.enter_context(Client(cluster))
        real = da.linspace(-2, 1, 1200, chunks=300)
        imaginary = da.linspace(-1.5, 1.5, 1200, chunks=300)
        points = real[None, :] + 1j * imaginary[:, None]
        times = points.map_blocks(escape_times, meta=np.empty((0, 0), np.int64))
        print(f"area: {9 * (times == LIMIT).mean().compute():.2f}")
        for worker, (native, threads) in client.run(probe, np.zeros((50, 50), complex)).items():
            print(f"{worker}: machine code: {native}, threads: {threads}")


if __name__ == "__main__":
    main()
