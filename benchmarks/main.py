"""Runs Mercer beside its peers, checks that the answers agree, and prints Markdown tables."""

from __future__ import annotations

import sys

import cliffs
import exact
import explanations
import gpu
import independence
import kernels
import large
import learning
import processes
import scaling
import solvers
import structured
import svm
import tables
from suites import run_suites

SUITES = {
    "svm": svm.compare,
    "mid-sized": svm.mid_sized,
    "thundersvm": svm.thundersvm,
    "budget": svm.budget,
    "tiles": svm.tiles,
    "cliffs": cliffs.compare,
    "kernels": kernels.compare,
    "narrow": kernels.narrow,
    "solvers": solvers.compare,
    "kci": solvers.conditional_independence,
    "structured": structured.compare,
    "exact": exact.compare,
    "large-ridge": exact.large_ridge,
    "low-rank": large.compare,
    "growth": large.growth,
    "gp-step": learning.step,
    "gp": learning.compare,
    "large-gp": learning.large,
    "gp-neighbours": processes.neighbours,
    "gp-classes": processes.classes,
    "gp-updates": processes.updates,
    "learn": learning.needles,
    "tables": tables.compare,
    "tables-reshuffled": tables.reshuffled,
    "large-tables": tables.large,
    "shapley": explanations.compare,
    "threads": scaling.compare,
    "gpu": gpu.compare,
    "mpi": large.processes,
    "independence": independence.compare,
}


if __name__ == "__main__":
    sys.exit(run_suites(SUITES))
