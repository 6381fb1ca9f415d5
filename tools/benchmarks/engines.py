"""Runs a workload's query in each peer. Only the query is timed, so a peer's start-up is free."""

from pathlib import Path

from .datasets import Data, clickhouse_settings
from .peers import CACHE, PYTHON, output_of
from .suite import Workload
from .timing import Run, timed

DUCKDB_TIMER = """
import sys, time, duckdb
db = duckdb.connect()
db.execute("SET preserve_insertion_order = false; SET enable_progress_bar = false;" + sys.argv[2])
start = time.perf_counter(); db.execute(sys.argv[1]); print(time.perf_counter() - start)
"""
POLARS_TIMER = """
import sys, time, polars as pl
from datetime import date
c, L, D = pl.col, pl.Int64, pl.Decimal(15, 2)
start = time.perf_counter(); exec(sys.argv[1]); print(time.perf_counter() - start)
"""
CLICKHOUSE_TIMER = """
const session = new (require("chdb").Session)(); session.query("SELECT 1");
const start = performance.now(); session.query(process.argv[1]);
console.log((performance.now() - start) / 1000); session.close();
"""


def with_sources(query: str, workload: Workload, data: Data, peer: str) -> str:
    sources = ", ".join(f"{name} AS (FROM {data.source(name, peer)} SELECT *)" for name in workload.data)
    return f"WITH {sources} {query}" if sources else query


def duckdb_script(workload: Workload, data: Data, out: Path) -> str:
    if workload.tables:
        out.mkdir()
        return "".join(f"COPY (FROM {data.source(table['from'], 'duckdb')} ORDER BY {table['order']}) "
                       f"TO '{out}/{name}.parquet';" for name, table in workload.tables.items())
    options = "FORMAT parquet" if workload.format == "parquet" else "FORMAT csv, HEADER false"
    if workload.partition:
        options += f", PARTITION_BY ({workload.partition})"
    return f"COPY ({with_sources(workload.duckdb, workload, data, 'duckdb')}) TO '{out}' ({options})"


def polars_script(workload: Workload, data: Data, out: Path) -> str:
    scans = "".join(f"{name} = {data.source(name, 'polars')}\n" for name in workload.data)
    key = workload.partition
    path = f"pl.PartitionBy('{out}', key='{key}', include_key=False)" if key else f"'{out}'"
    option = "compression='snappy'" if workload.format == "parquet" else "include_header=False"
    return f"{scans}({workload.polars}).sink_{workload.format}({path}, {option}, maintain_order={workload.ordered})"


def clickhouse_script(workload: Workload, data: Data, out: Path) -> str:
    """Its text is tab-separated, as the setting for commas holds for input and output alike."""
    query = with_sources(workload.clickhouse or workload.duckdb, workload, data, "clickhouse")
    settings = ", ".join([*clickhouse_settings(workload.data[0]), *workload.clickhouse_settings.split(),
                          "output_format_parquet_compression_method='snappy'"])
    writer = "Parquet" if workload.format == "parquet" else "TSV"
    if workload.partition:
        return (f"INSERT INTO FUNCTION file('{out}/{workload.partition}={{_partition_id}}/part.csv', {writer}) "
                f"PARTITION BY {workload.partition} SETTINGS {settings} {query}")
    return f"{query} INTO OUTFILE '{out}' TRUNCATE FORMAT {writer} SETTINGS {settings}"


def run_peer(peer: str, workload: Workload, data: Data, views: dict[str, str], out: Path) -> Run:
    """Writes the answer to `out`, which must not exist. `views` are DuckDB's queries for the catalog's tables."""
    if peer == "duckdb":
        prelude = "".join(f"CREATE VIEW {name} AS {query};" for name, query in views.items())
        run = timed(PYTHON, "-c", DUCKDB_TIMER, duckdb_script(workload, data, out), prelude)
    elif peer == "polars":
        run = timed(PYTHON, "-c", POLARS_TIMER, polars_script(workload, data, out))
    else:
        run = timed("node", "-e", CLICKHOUSE_TIMER, clickhouse_script(workload, data, out), cwd=CACHE)
    return run._replace(seconds=float(run.printed))


def peer_versions() -> dict[str, str]:
    question = "import duckdb, polars; print(duckdb.__version__, polars.__version__)"
    duckdb, polars = output_of(PYTHON, "-c", question).split()
    clickhouse = output_of("node", "-e", 'console.log(require("chdb").query("SELECT version()", "TSV"))', cwd=CACHE)
    return {"duckdb": duckdb, "polars": polars, "clickhouse": clickhouse.strip()}
