#!/usr/bin/env python3
"""Checks that usqlc and Mono give the same answers to random expressions over random rows."""

import argparse
import sys
import tempfile
from pathlib import Path

from expressions_engines import REFUSED, with_mono, with_usqlc
from expressions_generator import COLUMNS, Generator

EXPRESSIONS = 120
ROWS = 60


def disagreements(usqlc: str, seed: int) -> int:
    generator = Generator(seed)
    expressions = [generator.any_expression() for _ in range(EXPRESSIONS)]
    rows = [generator.row() for _ in range(ROWS)]
    with tempfile.TemporaryDirectory() as folder:
        expected = with_mono(expressions, COLUMNS, rows, Path(folder))
        actual = with_usqlc(usqlc, expressions, COLUMNS, rows, Path(folder))
    count = 0
    for text, wanted, given in zip(expressions, expected, actual, strict=True):
        if wanted == given and not wanted[0].startswith(REFUSED):
            continue
        count += 1
        row, want, got = next(each for each in zip(rows, wanted, given) if each[1] != each[2])
        values = {name: value for name, value in row.items() if name in text}
        print(f"seed {seed}: {text}\n  with {values}\n  Mono {want!r}, usqlc {got!r}", flush=True)
    return count


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("usqlc", type=Path)
    parser.add_argument("--first", type=int, default=1, help="the first seed")
    parser.add_argument("--seeds", type=int, default=2)
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.seeds)
    count = sum(disagreements(str(options.usqlc.resolve()), seed) for seed in seeds)
    print(f"{count} of {len(seeds) * EXPRESSIONS} expressions disagree")
    return int(count != 0)


if __name__ == "__main__":
    sys.exit(main())
