#!/usr/bin/env python3
"""For each workload: the CPU time on one host and of all tasks together, and the bytes that cross the shared folder.

The tasks run one at a time through the stand-in for Slurm, each with its batch script, so Slurm's own work is left out.
"""

import argparse
import fnmatch
import math
import mmap
import re
import resource
import shutil
import tempfile
from pathlib import Path

import slurm
import workloads
from jobs import run, submitted

from benchmarks import datasets, peers

WARM_BYTES = 4 << 30


def cpu_of(*command):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run(*command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def touch_free_memory():
    """A virtual machine's host takes back free pages, and supplying them again costs more than a job's own work."""
    with mmap.mmap(-1, WARM_BYTES, flags=mmap.MAP_PRIVATE) as memory:
        memory.madvise(mmap.MADV_HUGEPAGE)
        for offset in range(0, WARM_BYTES, mmap.PAGESIZE << 9):
            memory[offset] = 1


def on_tasks(job, root, tasks, *flags):
    """The CPU time of each task that ran, the stages, and with --split-all, the bytes that crossed."""
    with slurm.stand_in() as (records, environment):
        run(job, "--data-root", root, *submitted(tasks), *flags, env=environment)
        slurm.wait_until(lambda: not run("squeue", env=environment).stdout, "the last task")
        lines = (records / "times").read_text().splitlines()[1::2]
        each = [sum(60 * int(m) + float(s) for m, s in re.findall(r"(\d+)m([\d.]+)s", line)) for line in lines]
        return each, len(list(records.glob("*.queued"))), sum(map(int, (records / "bytes").read_text().split()))


def measure(workload, data, folder, tasks, runs):
    job, root = workloads.build(workload, data, folder)
    read = sum(file.stat().st_size for file in root.rglob("*") if file.is_file())

    def emptied(path):
        shutil.rmtree(path, ignore_errors=True)
        workloads.new_root(workload, data, path)
        touch_free_memory()
        return path

    host = min(cpu_of(job, "--data-root", emptied(root)) for _ in range(runs))
    _, stages, crossed = on_tasks(job, emptied(folder / "tasks"), tasks, "--split-all")
    each = min((on_tasks(job, emptied(folder / "tasks"), tasks)[0] for _ in range(runs)), key=sum)
    workloads.check_same(workload, folder / "tasks", root)
    shutil.rmtree(folder)
    print(f"{workload.name:18}{host:8.3f}{sum(each):9.3f}{sum(each) / host:7.2f}{len(each):11}{stages:8}"
          f"{read / 1e6:10.1f}{crossed / 1e6:12.3f}", flush=True)
    return host, sum(each)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["*"], help="workloads, with wildcards")
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--tasks", type=int, default=3)
    parser.add_argument("--runs", type=int, default=3, help="of each side; the least time counts")
    parser.add_argument("--data", type=Path, default=Path("/dev/shm/usql-bench"), help="as for tools/bench")
    options = parser.parse_args()
    peers.install_python_peers()
    data = datasets.Data(options.data.resolve() / f"data-{options.scale:g}-1", options.scale)
    chosen = [each for name, each in workloads.WORKLOADS.items()
              if any(fnmatch.fnmatch(name, pattern) for pattern in options.names)]
    print(f"{'':18}  Host s  Tasks s  Ratio  Tasks run  Stages  Input MB  Crossed MB")
    workloads.prepare(chosen, data)
    times = []
    for workload in chosen:
        with tempfile.TemporaryDirectory(dir=data.root) as scratch:
            times.append(measure(workload, data, Path(scratch) / "job", options.tasks, options.runs))
    mean = math.exp(sum(math.log(tasks / host) for host, tasks in times) / len(times))
    print(f"Geometric mean {mean:.2f}; in total {sum(t for _, t in times) / sum(h for h, _ in times):.2f}")


main()
