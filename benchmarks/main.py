"""Runs Mercer beside its peers, checks that the answers agree, and prints Markdown tables."""

from __future__ import annotations

import argparse
import os
import sys
from pathlib import Path

import cliffs
import exact
import independence
import kernels
import large
import learning
import scaling
import svm
from harness import Setup

SUITES = {
    "svm": svm.compare,
    "mid-sized": svm.mid_sized,
    "budget": svm.budget,
    "tiles": svm.tiles,
    "cliffs": cliffs.compare,
    "kernels": kernels.compare,
    "exact": exact.compare,
    "large-ridge": exact.large_ridge,
    "low-rank": large.compare,
    "growth": large.growth,
    "gp-step": learning.step,
    "gp": learning.compare,
    "large-gp": learning.large,
    "learn": learning.needles,
    "threads": scaling.compare,
    "mpi": large.processes,
    "independence": independence.compare,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="benchmarks/run", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("--sets", nargs="+", default=[], help="only these data sets or jobs")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument(
        "--peer-limit",
        type=float,
        default=1800,
        help="seconds after which scikit-learn's SVC is stopped",
    )
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()

    scratch = options.build / "scratch"
    scratch.mkdir(exist_ok=True)
    setup = Setup(
        options.data, options.build, scratch, options.threads, options.sets, options.peer_limit
    )
    for suite in options.suites:
        SUITES[suite](setup)
    for failure in setup.failures:
        print("wrong answer:", failure, file=sys.stderr)
    return 1 if setup.failures else 0


if __name__ == "__main__":
    sys.exit(main())
