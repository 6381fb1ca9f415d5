"""The catalog that a loading workload fills, and that others query."""

import os
import shutil
from pathlib import Path

from .datasets import Data, columns_of
from .peers import output_of
from .suite import Workload


def empty_root(loader: Workload, data: Data) -> Path:
    """A data root with the loader's inputs and no catalog. It replaces the one from the call before."""
    root = data.root / loader.name
    shutil.rmtree(root, ignore_errors=True)
    for name in loader.data:
        data.generate(name)
        shutil.copytree(data.root / name, root / name, copy_function=os.link)
    return root


def table_files(usqlc: str, loader: Workload, root: Path) -> dict[str, list[Path]]:
    return {table: [root / line for line in
                    output_of(usqlc, "catalog", "show", table, "--files", "--data-root", root).splitlines()]
            for table in loader.tables}


def table_query(loader: Workload, table: str, files: list[Path]) -> str:
    """DuckDB's query for a table's declared columns: its files may hold others."""
    columns = ", ".join(columns_of(loader.tables[table]["from"], "duckdb"))
    return f"SELECT {columns} FROM read_parquet({[str(file) for file in files]})"
