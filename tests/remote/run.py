#!/usr/bin/env python3
"""Runs the tests of each server side by side, since they mostly wait. Flags go to unittest."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SUITES = ["stores_test.S3Test", "stores_test.AzureTest", "databases_test.PostgresTest"]


def run(suite):
    done = subprocess.run([sys.executable, "-B", "-m", "unittest", "-v", *sys.argv[1:], suite], text=True,
                          cwd=Path(__file__).parent, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    print(done.stdout, flush=True)
    return done.returncode


with ThreadPoolExecutor(len(SUITES)) as pool:
    sys.exit(any(list(pool.map(run, SUITES))))
