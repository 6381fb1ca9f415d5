#!/usr/bin/env python3
"""Checks the code of expressions by comparing what their row loops call with what a bare copy's loop calls."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

INDIRECT = "(indirect)"
PER_ROW_WORK = r"\(indirect\)|closure|Arena(?!14release)|allocate|SlotTable(6insert|4grow)"
MANY = ", ".join(str(n * n) for n in range(40))
CHANGES = "new StringBuilder().Append(s).Length"

# An expression, and what its row loop must not call.
CASES = {
    "s.Split(',')[2].Length": PER_ROW_WORK,
    "s.Split(',').Length": PER_ROW_WORK,
    "s.Split(',').Where(x => x.Length > n).Count()": PER_ROW_WORK,
    "s.Split(',').Select(x => x.Length).Min()": PER_ROW_WORK,
    "s.Split(',').Contains(\"a\") ? 1 : 0": PER_ROW_WORK,
    "new[] { 1, 5, 42 }.Contains(n) ? 1 : 0": PER_ROW_WORK,
    "Enumerable.Range(0, n).Sum(x => x % 7)": PER_ROW_WORK,
    'new HashSet<string> { "a", "b" }.Contains(s) ? 1 : 0': PER_ROW_WORK,
    f"n IN ({MANY}) ? 1 : 0": PER_ROW_WORK,
    f"n IN ({MANY}) ? {CHANGES} : 0": r"SlotTable(6insert|4grow)",
}


def calls(usqlc: str, expression: str) -> list[str]:
    """What the row loop calls, and the closures that it hands on."""
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder) / "job.usql"
        script.write_text(f'@rows = EXTRACT s string, n int FROM "/in.tsv" USING Extractors.Tsv();\n'
                          f'@out = SELECT s, n, {expression} AS v FROM @rows;\n'
                          'OUTPUT @out TO "/out.csv" USING Outputters.Csv();\n')
        code = subprocess.run([usqlc, "build", script, "--emit-llvm", "-o", "-"], stdout=subprocess.PIPE, text=True,
                              check=True).stdout
    bodies = [body for body in code.split("\ndefine ")[1:] if not re.match(r".*@usql\.(constant|closure)", body)]
    hot = "".join(bodies)
    callees = re.findall(r"\b(?:call|invoke) [^@%\n]*([@%][\w.]+)\(", hot)
    return [name if name.startswith("@") else INDIRECT for name in callees] + re.findall(r"@usql\.closure", hot)


def main() -> int:
    usqlc = sys.argv[1]
    baseline = calls(usqlc, "n + 1")
    failed = False
    for expression, forbidden in CASES.items():
        found = calls(usqlc, expression)
        extra = {name for name in found if re.search(forbidden, name) and found.count(name) > baseline.count(name)}
        if extra or not found:
            print(f"{expression} calls {sorted(extra)} for each row")
            failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
