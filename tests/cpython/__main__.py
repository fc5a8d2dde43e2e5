"""Run CPython's own language tests with every test function jitted, and report what changes."""

import argparse
import importlib.util
import sys
from concurrent.futures import ThreadPoolExecutor

from tests.cpython.expectations import ALLOWED_FAILURES, MIN_GRAPH_SHARE, MODULES
from tests.cpython.suite import Outcome, run_module


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.cpython", description=__doc__)
    parser.add_argument("modules", nargs="*", help="such as test_scope; by default, all")
    parser.add_argument("--warmup", type=int, help="as SEAMJIT_WARMUP")
    parser.add_argument("--jobs", type=int, default=1, help="worker processes")
    parser.add_argument("--verbose", action="store_true", help="say why functions have no graph")
    args = parser.parse_args()
    modules = args.modules or MODULES
    for name in modules:
        if not (importlib.util.find_spec("test") and importlib.util.find_spec(f"test.{name}")):
            parser.error(f"this Python has no test.{name}")

    total = Outcome()
    with ThreadPoolExecutor(args.jobs) as pool:
        outcomes = pool.map(lambda name: run_module(name, args.warmup), modules)
        for name, outcome in zip(modules, outcomes, strict=True):
            print(f"{name}: {outcome}", flush=True)
            total.add(outcome)
    if args.verbose:
        for function, reason in total.without_graph.items():
            print(function, reason)
    for test, traceback in total.new_failures.items():
        allowed = ALLOWED_FAILURES.get(test)
        print(f"allowed: {test}: {allowed}" if allowed else f"=== {test}\n{traceback}")
    unexpected = total.new_failures.keys() - ALLOWED_FAILURES.keys()
    print(f"total: {total}, of which {len(unexpected)} are not allowed")
    too_few_graphs = not args.modules and total.graph_share < MIN_GRAPH_SHARE
    if too_few_graphs:
        print(f"at least {MIN_GRAPH_SHARE:.0%} of the functions must run as graphs")
    return bool(unexpected) or too_few_graphs


if __name__ == "__main__":
    sys.exit(main())
