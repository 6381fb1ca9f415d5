"""Reduces results to a form that can be kept and compared."""

import csv
import io
import math
import os
import subprocess
from pathlib import Path

from .datasets import columns_of
from .peers import DUCKDB, output_of
from .suite import Workload
from .tables import table_query

# A small result's rows, or a large one's count and checksum.
Digest = list[list[str]]

NULL = "\\N"
NUMBERS = {"DOUBLE": "DOUBLE", "MONEY": "DECIMAL(38,6)"}


def ask_duckdb(query: str) -> Digest:
    return list(csv.reader(io.StringIO(output_of(DUCKDB, "-csv", "-noheader", "-nullvalue", NULL, "-c", query))))


def files_of(path: Path) -> list[Path]:
    return sorted(file for file in path.rglob("*") if file.is_file()) if path.is_dir() else [path]


def is_large(path: Path) -> bool:
    return sum(file.stat().st_size for file in files_of(path)) > 1 << 18


def digest(workload: Workload, path: Path, large: bool, peer: str = "") -> Digest:
    """Naming the peer that wrote it allows for its way of writing: then 1.50 equals 1.5."""
    kinds = ["MONEY" if peer and kind.startswith("DECIMAL") else kind for kind in workload.kinds]
    columns = {f"c{n}": NUMBERS.get(kind, "VARCHAR") for n, kind in enumerate(kinds)}
    every = ", ".join([*columns, *workload.partition.split()])
    dialect = f"delim='\t', quote='', nullstr='{NULL}'" if peer == "clickhouse" else """quote='"', escape='"'"""
    if peer == "clickhouse" and workload.partition:
        columns["written_again"] = "VARCHAR"
    files = f"{path}/*/*" if workload.partition else path
    table = (f"read_csv('{files}', auto_detect=false, header=false, {dialect}, columns={columns}, "
             f"hive_partitioning={bool(workload.partition)})")
    if workload.format == "parquet":
        table = f"read_parquet('{path}') AS t({every})"
    if not large:
        return ask_duckdb(f"SELECT {every} FROM {table}" + ("" if workload.ordered else " ORDER BY ALL"))
    place = "row_number() OVER ()" if workload.ordered else "0"
    return ask_duckdb(f"SELECT count(*), sum(h) FROM (SELECT hash({place}, {every}) AS h FROM {table})")


def digest_tables(loader: Workload, files: dict[str, list[Path]]) -> Digest:
    queries = []
    for name, table in loader.tables.items():
        values = ", ".join(f"{column}::{kind}" for column, kind in columns_of(table["from"], "duckdb").items())
        rows = table_query(loader, name, files[name])
        queries.append(f"SELECT '{name}', count(*), sum(hash({values})) FROM ({rows});")
    return ask_duckdb("".join(queries))


def agree(workload: Workload, got: Digest, expected: Digest, large: bool) -> bool:
    """A small result's doubles need agree to 9 digits only."""
    def same(kind: str, a: str, b: str) -> bool:
        numbers = kind == "DOUBLE" and NULL not in (a, b)
        return a == b or (numbers and math.isclose(float(a), float(b), rel_tol=1e-9, abs_tol=1e-9))

    kinds = workload.kinds + workload.partition.split()
    return got == expected or (not large and len(got) == len(expected) and all(
        same(*cells) for a, b in zip(got, expected) for cells in zip(kinds, a, b, strict=True)))


def check_result(workload: Workload, path: Path, expected: Digest, large: bool) -> None:
    """For a job's output: strings are quoted, rows end in CR LF, and the values are the expected ones."""
    layout = ",".join('("([^"]|"")*+")?' if kind == "VARCHAR" else "[-+.0-9E]*" for kind in workload.kinds)
    grep = ["grep", "-qavxP", layout + "\r", *map(str, files_of(path))]
    if workload.format == "csv" and subprocess.run(
            grep, stdin=subprocess.DEVNULL, env={**os.environ, "LC_ALL": "C"}).returncode != 1:
        raise RuntimeError("the job's output is not laid out as Outputters.Csv() writes it")
    if not agree(workload, digest(workload, path, large), expected, large):
        raise RuntimeError("the job's answer differs from DuckDB's")
