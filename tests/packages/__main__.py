"""Run real packages' own tests plainly and with every function jitted, and report what changes."""

import argparse
import collections
import hashlib
import importlib.metadata
import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.packages.catalogue import ALLOWED_DIFFERENCES, PACKAGES

ROOT = Path(__file__).parents[2]


def run_tests(name, mode, tests, warmup, records):
    """Write the worker's records. They end with its counts, unless it crashed."""
    with tempfile.TemporaryDirectory() as scratch:
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join([str(ROOT), *map(os.path.abspath, sys.path)]),
            "PYTHONHASHSEED": "0",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "MPLBACKEND": "agg",
            "OPENBLAS_NUM_THREADS": "1",
            "NUMBA_CACHE_DIR": scratch,
            "SEAMJIT_TESTING": os.environ.get("SEAMJIT_TESTING", "1"),
        }
        if warmup is not None:
            environment["SEAMJIT_WARMUP"] = str(warmup)
        command = [sys.executable, "-m", "tests.packages.worker", name, mode, records, *tests]
        with open(records.with_suffix(".log"), "w") as log:
            subprocess.run(command, cwd=scratch, env=environment, stdout=log, stderr=log)


def read(records):
    """Each test's last record, and the counts, which are None if the run did not finish."""
    lines = (
        [json.loads(line) for line in records.read_text().splitlines()] if records.exists() else []
    )
    counts = lines.pop() if lines and "called" in lines[-1] else None
    return {line["test"]: line for line in lines}, counts


def compare(name, tests, warmup, folder):
    """Print what differs, and return whether all of it is allowed."""
    versions = sorted(f"{each.name} {each.version}" for each in importlib.metadata.distributions())
    key = hashlib.sha256(repr((sys.version, versions, tests)).encode()).hexdigest()[:12]
    paths = {mode: folder / f"{name}-{key}-{mode}.jsonl" for mode in ("plain", "jitted")}
    if not read(paths["plain"])[1]:
        run_tests(name, "plain", tests, None, paths["plain"])
    paths["jitted"].unlink(missing_ok=True)
    run_tests(name, "jitted", tests, warmup, paths["jitted"])
    (plain, plain_counts), (jitted, counts) = read(paths["plain"]), read(paths["jitted"])
    if not (plain and plain_counts and counts):
        print(f"{name}: the tests did not finish; see {folder}/{name}-{key}-*.log")
        return False

    absent = {"outcome": "absent", "detail": "", "seconds": 0}
    pairs = {test: (plain.get(test, absent), jitted.get(test, absent)) for test in plain | jitted}
    different = [test for test, (old, new) in pairs.items() if old["outcome"] != new["outcome"]]
    for test in different:
        old, new = pairs[test]
        if test in ALLOWED_DIFFERENCES:
            print(f"allowed: {test}: {ALLOWED_DIFFERENCES[test]}")
        else:
            print(f"=== {test}: {old['outcome']} became {new['outcome']}\n{new['detail']}")
    unexpected = set(different) - ALLOWED_DIFFERENCES.keys()
    before, after = (sum(each["seconds"] for each in run.values()) for run in (plain, jitted))
    failing = sum("failed" in each["outcome"] for each in plain.values())
    print(
        f"{name}: {len(plain)} tests, of which {failing} fail anyway; "
        f"{len(different)} differ, of which {len(unexpected)} are not allowed\n"
        f"  {counts['jitted']} functions jitted, {counts['called']} called, "
        f"{counts['called'] - len(counts['why'])} as graphs, {counts['native']} in machine code\n"
        f"  CPU time {before:.1f} s plainly, {after:.1f} s jitted"
    )
    for reason, count in collections.Counter(counts["why"]).most_common(5):
        print(f"  {count} with{reason[1:]}")
    losses = {test: new["seconds"] - old["seconds"] for test, (old, new) in pairs.items()}
    for test in sorted(losses, key=losses.get, reverse=True)[:5]:
        print(f"  {losses[test]:+.2f} s on {pairs[test][0]['seconds']:.2f} s: {test}")
    return not unexpected


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.packages", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(PACKAGES)}; by default, all")
    parser.add_argument("--warmup", type=int, help="as SEAMJIT_WARMUP")
    parser.add_argument("--tests", default="", help="other arguments for `pytest --pyargs`")
    parser.add_argument(
        "--records",
        type=Path,
        default=ROOT / "build" / "packages",
        help="the folder for logs, and for the plain results, which are reused",
    )
    args = parser.parse_args()
    if unknown := set(args.names) - PACKAGES.keys():
        parser.error(f"no such package: {', '.join(sorted(unknown))}")
    args.records.mkdir(parents=True, exist_ok=True)
    agreed = [
        compare(name, shlex.split(args.tests), args.warmup, args.records.resolve())
        for name in args.names or PACKAGES
    ]
    return not all(agreed)


if __name__ == "__main__":
    sys.exit(main())
