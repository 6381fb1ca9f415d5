"""Runs one process, and measures its time and memory."""

import os
import sys
from pathlib import Path
from typing import NamedTuple

from .peers import output_of

# Linux counts what a parent held in its child's peak memory, so the parent is this bare interpreter, of about 8 MiB.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print("", time.perf_counter() - start, usage.ru_maxrss / 1024)
sys.exit(f"({sys.argv[1]} ended with {os.waitstatus_to_exitcode(status)})" if status else 0)
"""


class Run(NamedTuple):
    seconds: float
    # Peak resident memory.
    mib: float
    printed: str


def timed(*command: object, cwd: Path | None = None, environment: dict[str, str] | None = None) -> Run:
    said = output_of(sys.executable, "-I", "-S", "-c", LAUNCHER, *command, cwd=cwd,
                     environment={**os.environ, **(environment or {})})
    printed, seconds, mib = said.rsplit(" ", 2)
    return Run(float(seconds), float(mib), printed)
