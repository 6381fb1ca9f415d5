"""The workloads: each is a folder with a job.usql, and a peers.toml that holds the fields of Workload."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
GROUPS = {"text": "Delimited text", "formats": "JSON Lines and Parquet", "load": "Loading tables", "tpch": "TPC-H"}


@dataclass
class Workload:
    folder: Path
    group: str = "text"
    # The data sets that it reads.
    data: list[str] = field(default_factory=list)
    # The tables that it fills instead of writing a result, each `from` a data set and in an `order`.
    tables: dict[str, dict[str, str]] = field(default_factory=dict)
    # The workload whose tables it reads.
    tables_of: str = ""
    # The result's types; "INT * 3" is three columns. DOUBLE and MONEY are compared as numbers, and the rest as text.
    result: list[str] = field(default_factory=list)
    ordered: bool = False
    format: str = "csv"
    # The column for each of whose values the result has a folder.
    partition: str = ""
    # The peers' queries. ClickHouse's defaults to DuckDB's, and without one for Polars only DuckDB runs.
    duckdb: str = ""
    clickhouse: str = ""
    clickhouse_settings: str = ""
    polars: str = ""

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def script(self) -> Path:
        return self.folder / "job.usql"

    @property
    def peers(self) -> tuple[str, ...]:
        return ("duckdb", "polars", "clickhouse") if self.polars else ("duckdb",)

    @property
    def kinds(self) -> list[str]:
        entries = (entry.partition(" * ") for entry in self.result)
        return [kind for kind, _, count in entries for _ in range(int(count or 1))]

    @property
    def output(self) -> str:
        """The file or folder that the job writes, under its data root."""
        return "out/result" if self.partition else f"out/result.{self.format}"


def read_workloads(folder: Path = HERE / "workloads") -> dict[str, Workload]:
    """By group, and then by name."""
    found = [Workload(path.parent, **tomllib.loads(path.read_text())) for path in folder.glob("*/peers.toml")]
    found.sort(key=lambda workload: (list(GROUPS).index(workload.group), workload.name))
    return {workload.name: workload for workload in found}


def member_workloads(folder: Path) -> dict[str, Workload]:
    """One for each entry of members.toml, with its script written under `folder`."""
    members = tomllib.loads((HERE / "members.toml").read_text())
    workloads = {}
    for name, member in members["members"].items():
        folds = "MIN(v) AS least, MAX(v) AS greatest" if member.get("text") else "SUM(v) AS total"
        workload = Workload(folder / f"member_{name}", data=[members["data"]], ordered=True,
                            result=["VARCHAR * 2" if member.get("text") else "BIGINT"],
                            duckdb=f"SELECT {folds} FROM (SELECT {member['duckdb']} AS v FROM {members['data']})")
        workload.folder.mkdir(parents=True, exist_ok=True)
        workload.script.write_text(
            f"@rows = {members['extract'].format(ts=member.get('ts', 'DateTime'))};\n"
            f"@values = SELECT {member['usql']} AS v FROM @rows;\n@result = SELECT {folds} FROM @values;\n"
            'OUTPUT @result TO "/out/result.csv" USING Outputters.Csv();\n')
        workloads[workload.name] = workload
    return workloads
