"""Runs seeded random scripts through usqlc and DuckDB, and compares every output.

A failing script stays in its folder with its data, and `--seed N --scripts 1` makes it again.
"""

import argparse
import math
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "tools/benchmarks"))
import peers  # noqa: E402

peers.enter_python()

from queries_scripts import Script  # noqa: E402
from queries_shapes import RangeScript, WideScript, WindowScript  # noqa: E402
from queries_values import parse  # noqa: E402

CELL = re.compile(r'(?:"((?:[^"]|"")*)"|([^,]*)),')
SHAPES = [Script] * 5 + [WideScript, WindowScript, RangeScript]
JOB_FLAGS = [["--threads", "1"], ["--threads", "5", "--morsel-size", "256"], ["--threads", "2", "--memory", "1M"]]


def read_rows(path, kinds):
    def value(kind, cell):
        if cell[1] is not None:
            return parse(kind, cell[1].replace('""', '"'))
        return parse(kind, cell[2]) if cell[2] else None

    return [tuple(value(kind, cell) for kind, cell in zip(kinds, CELL.finditer(line + ","), strict=True))
            for line in path.read_text(encoding="utf-8").splitlines()]


def difference(got, expected, kinds, is_ordered):
    """The first row that differs, or None."""
    def sort_key(row):
        exact = [(value is None, value) for value, kind in zip(row, kinds) if kind != "inexact"]
        inexact = [(value is None, value or 0) for value, kind in zip(row, kinds) if kind == "inexact"]
        return exact, [(is_null, float(f"{round(value, 6):.9g}")) for is_null, value in inexact]

    def same(a, b, kind):
        return a == b or (kind == "inexact" and None not in (a, b) and math.isclose(a, b, rel_tol=1e-7, abs_tol=1e-6))

    if len(got) != len(expected):
        return f"{len(got)} rows, and DuckDB has {len(expected)}"
    if not is_ordered:
        got, expected = sorted(got, key=sort_key), sorted(expected, key=sort_key)
    return next((f"{a}, and DuckDB has {b}" for a, b in zip(got, expected)
                 if a != b and not all(map(same, a, b, kinds))), None)


def faults(usqlc, seed, query_count, root):
    script = SHAPES[seed % len(SHAPES)](random.Random(seed), root, query_count)
    (root / "job.usql").write_text("\n".join(script.lines) + "\n", encoding="utf-8")
    build = [usqlc, "build", "job.usql", "-o", "job"] + ["--no-optimize"] * (seed % 4 == 3)
    for command in [build] + [["./job", *flags, *os.environ.get("USQL_JOB_FLAGS", "").split()] for flags in JOB_FLAGS]:
        shutil.rmtree(root / "out", ignore_errors=True)
        done = subprocess.run(command, cwd=root, capture_output=True, text=True, errors="replace", timeout=300)
        if done.returncode != 0:
            return [f"{' '.join(command)} gave status {done.returncode}:\n{done.stderr[:1500]}"]
        found = []
        for n, (rowset, is_ordered, expected) in enumerate(script.outputs if command is not build else []):
            kinds = [column.kind for column in rowset.columns]
            if fault := difference(read_rows(root / f"out/{n}.csv", kinds), expected, kinds, is_ordered):
                found.append(f"{' '.join(command)}: out/{n}.csv ({rowset.variable}) has {fault[:500]}")
        if found:
            return found
    return []


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("usqlc", type=Path)
    parser.add_argument("--seed", type=int, default=1, help="of the first script")
    parser.add_argument("--scripts", type=int, default=16)
    parser.add_argument("--queries", type=int, default=25, help="in each script")
    options = parser.parse_args()
    failed = 0
    for seed in range(options.seed, options.seed + options.scripts):
        root = Path(tempfile.mkdtemp(prefix=f"usql-queries-{seed}-"))
        found = faults(str(options.usqlc.absolute()), seed, options.queries, root)
        print(f"seed {seed}: " + (f"FAILED in {root}" if found else "agrees"), *found[:5], sep="\n  ", flush=True)
        failed += bool(found)
        if not found:
            shutil.rmtree(root)
    print(f"{failed} of {options.scripts} scripts failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
