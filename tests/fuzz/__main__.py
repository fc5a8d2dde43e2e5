"""Compare CPython and seamjit on random programs. Each seed is one program."""

import argparse
import itertools
import math
import sys

from tests.fuzz.campaign import run_campaign
from tests.fuzz.programs import calls, generate
from tests.fuzz.trial import run


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="the first program")
    extent = parser.add_mutually_exclusive_group()
    extent.add_argument("--count", type=int, default=1, help="how many programs")
    extent.add_argument("--seconds", type=float, help="run for this long")
    extent.add_argument(
        "--debug", action="store_true", help="print one whole program, and run it in this process"
    )
    parser.add_argument("--jobs", type=int, default=1, help="worker processes")
    parser.add_argument("--max-failures", type=int, default=10, help="stop after this many")
    parser.add_argument("--shrink", action="store_true", help="cut failing programs down")
    parser.add_argument(
        "--max-compilations",
        type=int,
        metavar="N",
        help="compile each program at most N times: faster, but shallower",
    )
    parser.add_argument(
        "--force-exits", action="store_true", help="also make each check of one call fail in turn"
    )
    parser.add_argument(
        "--count-references", action="store_true", help="also repeat the calls, to find leaks"
    )
    parser.add_argument("--family", choices=["numbers", "objects", "both"], default="both")
    parser.add_argument("--quick", action="store_true", help="skip LLVM's optimiser")
    parser.add_argument("--vectorise", action="store_true", help="whatever it costs")
    parser.add_argument("--force-threads", action="store_true", help="thread even tiny loops")
    args = parser.parse_args()
    options = {
        "family": args.family,
        "max_compilations": args.max_compilations,
        "forces_exits": args.force_exits,
        "counts_references": args.count_references,
        "forces_threads": args.force_threads,
        "optimises": not args.quick,
        "always_vectorises": args.vectorise,
    }
    if args.debug:
        program = generate(args.seed, **options)
        arguments = [] if program.has_objects else calls(args.seed)
        print(program.source(), *arguments, sep="\n", flush=True)
        failure = run(program).failure
        print(failure or "passed")
        return bool(failure)
    tally = run_campaign(
        itertools.count(args.seed) if args.seconds else range(args.seed, args.seed + args.count),
        seconds=args.seconds or math.inf,
        jobs=args.jobs,
        max_failures=args.max_failures,
        shrinking=args.shrink,
        **options,
    )
    print(tally)
    return bool(tally.failed_seeds)


if __name__ == "__main__":
    sys.exit(main())
