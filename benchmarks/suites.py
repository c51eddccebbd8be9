"""The command line of the benchmarks."""

import argparse
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from harness import Setup


def run_suites(suites: Mapping[str, Callable[[Setup], None]]) -> int:
    """Runs those that the command line names, and returns 1 if any answer is wrong."""
    parser = argparse.ArgumentParser(prog="benchmarks/run")
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("--suites", nargs="+", choices=suites, default=list(suites))
    parser.add_argument("--sets", nargs="+", default=[], help="only these data sets or jobs")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument(
        "--peer-limit",
        type=float,
        default=1800,
        help="seconds after which scikit-learn's SVC is stopped",
    )
    parser.add_argument("--device", default="cpu", help="for the suite gpu")
    parser.add_argument(
        "--shrink", type=int, default=1, help="divides the sizes in the suite gpu, to try it out"
    )
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()

    scratch = options.build / "scratch"
    scratch.mkdir(exist_ok=True)
    setup = Setup(
        options.data,
        options.build,
        scratch,
        options.threads,
        options.sets,
        options.peer_limit,
        options.device,
        options.shrink,
    )
    for suite in options.suites:
        suites[suite](setup)
    for failure in setup.failures:
        print("wrong answer:", failure, file=sys.stderr)
    return 1 if setup.failures else 0
