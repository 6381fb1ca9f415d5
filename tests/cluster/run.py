#!/usr/bin/env python3
"""Starts a three-node Slurm on loopback, and checks that submitted jobs give the answers of one host."""

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import scenarios
import slurm
import workloads
from jobs import PROJECT, USQLC

from benchmarks import datasets, peers

# Between them: each way of crossing, each format, a reducer, a load and queries of tables.
USUAL = ["full_join", "gzip_csv", "json_lines", "latest_event", "many_outputs", "parquet_out", "product_sort",
         "quoted_csv", "top_groups", "visits", "tpch_load", "tpch_q03"]
# Small morsels make small inputs behave as large ones: files are cut, and joins are partitioned.
FLAGS = ["--morsel-size", "16K", "--threads", "2"]
# Jobs mostly wait for Slurm.
SIDE_BY_SIDE = 24


def passes(named):
    name, check = named
    start = time.monotonic()
    try:
        check()
        verdict = "ok"
    except Exception:
        verdict = "FAILED\n" + traceback.format_exc()
    print(f"{name} ({time.monotonic() - start:.0f} s): {verdict}", flush=True)
    return verdict == "ok"


def run_other_suites(flags):
    """The script tests and the differential queries, with every job submitted to the stand-in."""
    with slurm.stand_in() as (_, environment):
        commands = [["ctest", "--test-dir", PROJECT / "build", "-L", "scripts", "-j", "2", "--output-on-failure"],
                    [sys.executable, PROJECT / "tests/differential/queries.py", USQLC]]
        return any([subprocess.run(command, env=environment | {"USQL_JOB_FLAGS": flags}).returncode
                    for command in commands])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="every workload")
    parser.add_argument("--stand-in", action="store_true", help="the workloads only, and without Slurm")
    parser.add_argument("--scripts", action="store_true", help=run_other_suites.__doc__)
    parser.add_argument("-k", default="", metavar="TEXT", help="only the checks with this in their names")
    options = parser.parse_args()
    if options.scripts:
        return any([run_other_suites("--submit --tasks 3" + more) for more in ("", " --split-all")])
    peers.install_python_peers()
    with contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="cluster-")))
        os.environ["XDG_CACHE_HOME"] = str(scratch / "cache")
        if options.stand_in:
            os.environ.update(stack.enter_context(slurm.stand_in())[1])
        else:
            stack.enter_context(slurm.cluster())

        def in_folders(checks):
            return [(check.__name__, partial(check, Path(tempfile.mkdtemp(dir=scratch)))) for check in checks
                    if options.k in check.__name__ and not options.stand_in]

        names = workloads.WORKLOADS if options.all else USUAL
        chosen = [workloads.WORKLOADS[name] for name in names if options.k in name]
        data = datasets.Data(scratch / "data", 0.004)
        workloads.prepare(chosen, data)
        checks = in_folders(scenarios.TOGETHER) + [
            (each.name, partial(workloads.compare, each, data, scratch / each.name, (1, 3, 7), FLAGS))
            for each in chosen]
        with ThreadPoolExecutor(3 if options.stand_in else SIDE_BY_SIDE) as pool:
            verdicts = list(pool.map(passes, checks))
        verdicts += map(passes, in_folders(scenarios.ALONE))
    print(f"{sum(verdicts)} of {len(verdicts)} passed")
    return not (verdicts and all(verdicts))


sys.exit(main())
