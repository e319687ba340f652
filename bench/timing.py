"""What the benchmarks have in common: timing a command, writing a workload and building the floor."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple, Sequence

BENCH = Path(__file__).resolve().parent


class Timing(NamedTuple):
    status: int  # The exit status, or minus the number of the signal that ended the command.
    wall_seconds: float
    cpu_seconds: float
    mebibytes: float
    output: str
    errors: str


def time_command(command: Sequence[str | Path], folder: Path | None = None) -> Timing:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        began = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        return Timing(process.returncode, seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024,
                      output.read(), errors.read())


def time_or_exit(*command: str | Path) -> Timing:
    """Times a command that must succeed, and ends the benchmark with the command's errors if it fails."""
    timing = time_command(command)
    if timing.status:
        sys.exit(f"failed: {' '.join(map(str, command))}\n{timing.errors}")
    return timing


def write_workload(kind: str, folder: Path, *flags: str) -> None:
    """Runs workload.py as a process of its own, because Linux counts a parent's memory in its child's peak."""
    subprocess.run([sys.executable, BENCH / "workload.py", kind, folder, *flags], check=True)


def build_floor(folder: Path) -> Path:
    """Compiles floor.c with fixed flags, so that the floor does not depend on how podsim was built."""
    subprocess.run(["cc", "-O2", BENCH / "floor.c", "-o", folder / "floor", "-lsqlite3"], check=True)
    return folder / "floor"
