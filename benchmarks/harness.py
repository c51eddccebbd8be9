"""Runs one side of a comparison in its own process, and prints tables."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")
Report = dict[str, Any]

REPEATS = 3
AFFORDABLE_SECONDS = 20.0  # a job is not run again once it has taken this long in all


@dataclass(frozen=True)
class Setup:
    """What every suite needs to know."""

    data: Path
    build: Path
    scratch: Path
    threads: int
    sets: Sequence[str]
    peer_limit: float
    device: str
    shrink: int
    failures: list[str] = field(default_factory=list)

    def expect(self, holds: bool, what: str) -> None:
        """Records a wrong answer; the run then ends with status 1."""
        if not holds:
            self.failures.append(what)

    def wants(self, name: str) -> bool:
        return not self.sets or name in self.sets

    def run(
        self, command: Sequence[object], limit: float | None = None, **variables: str
    ) -> Report | None:
        """The JSON that `command` prints, plus `peak_mb`; None if it passes `limit` seconds."""
        pinned = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")  # these slow a current BLAS
        environment = {k: v for k, v in os.environ.items() if k not in pinned} | variables
        environment["OPENBLAS_NUM_THREADS"] = environment["OMP_NUM_THREADS"] = str(self.threads)
        with tempfile.NamedTemporaryFile("r") as peak:
            timed = ["/usr/bin/time", "-f", "%M", "-o", peak.name, *map(str, command)]
            with subprocess.Popen(
                timed, stdout=subprocess.PIPE, env=environment, start_new_session=True
            ) as process:
                try:
                    output, _ = process.communicate(timeout=limit)
                except subprocess.TimeoutExpired:
                    return None
                finally:
                    if process.returncode is None:
                        os.killpg(process.pid, signal.SIGKILL)
            if process.returncode != 0:
                raise subprocess.CalledProcessError(process.returncode, timed)
            report: Report = json.loads(output)
            return report | {"peak_mb": int(peak.read()) / 1024}

    def finish(self, command: Sequence[object], **variables: str) -> Report:
        """As `run`, with no limit."""
        report = self.run(command, None, **variables)
        assert report is not None
        return report

    def mercer(self, seconds_key: str, *arguments: object, **variables: str) -> Report:
        """The fastest of a few runs of the command, each in a new process, and the first's time."""
        command = [self.build / "bin/mercer", *arguments, "--json", "--quiet"]
        command += ["--threads", self.threads]
        reports = [self.finish(command, **variables)]
        while len(reports) < REPEATS and sum(r[seconds_key] for r in reports) < AFFORDABLE_SECONDS:
            reports.append(self.finish(command, **variables))
        best = min(reports, key=lambda report: report[seconds_key])
        return best | {"first_seconds": reports[0][seconds_key]}

    def train(self, data: object, algorithm: object, gamma: object, *flags: object) -> Report:
        """Fits with an RBF kernel, and keeps the model for `predict`."""
        own = (
            "--algorithm",
            algorithm,
            "--kernel",
            f"rbf(gamma={gamma})",
            "-o",
            self.scratch / "model",
        )
        return self.mercer("fit_seconds", "train", data, *own, *flags)

    def predict(self, data: object, *flags: object) -> Report:
        return self.mercer("predict_seconds", "predict", self.scratch / "model", data, *flags)

    def peer(self, *arguments: object) -> Report:
        """One of the jobs in peers.py."""
        command = self.peer_command("peers.py", *arguments)
        try:
            return self.finish(command)
        except subprocess.CalledProcessError as error:
            if error.returncode != 128 + signal.SIGSEGV:
                raise
        print(f"\nThe peer for {arguments[0]} crashed, so it runs on OpenBLAS's AVX2 kernels.")
        return self.finish(command, OPENBLAS_CORETYPE="Haswell")

    def peer_command(self, script: str, *arguments: object) -> list[object]:
        return [sys.executable, Path(__file__).with_name(script), *arguments]


def best_time(job: Callable[[], T]) -> tuple[float, T]:
    """The least seconds that `job` takes, after a warm-up where affordable, and its result."""
    times, result = all_times(job)
    return min(times), result


def all_times(job: Callable[[], T], repeats: int = REPEATS) -> tuple[list[float], T]:
    """The seconds of each of a few runs of `job`, and its result."""
    times: list[float] = []
    while True:
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
        if len(times) > repeats or sum(times) > AFFORDABLE_SECONDS:
            return times, result
        del result  # so that two results never count towards the peak


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Prints a Markdown table."""
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(row) + " |", flush=True)


def print_comparisons(title: str, jobs: Sequence[tuple[str, Report, Report, str]]) -> None:
    """Each job is its name, Mercer's report, the peer's, and a word on their answers.

    Mercer's time is its first run's, which is what a user meets, and the peer's is its best.
    """
    rows = []
    for name, ours, peer, answer in jobs:
        times = (
            f"{ours['first_seconds']:.3g}",
            f"{peer['seconds']:.3g}",
            f"{peer['seconds'] / ours['first_seconds']:.1f}",
        )
        rows.append([name, *times, f"{ours['peak_mb']:.0f} / {peer['peak_mb']:.0f}", answer])
    print_table(
        title, ["Job", "Mercer, seconds", "Peer", "Ratio", "Peak MB, Mercer / peer", "Answer"], rows
    )
