"""Generates the inputs that data/*.toml describe, and says how each peer reads them."""

import hashlib
import re
import shutil
import tomllib
from dataclasses import dataclass
from pathlib import Path

from .peers import DUCKDB, output_of

RECIPES = Path(__file__).resolve().parent / "data"
DATASETS = {name: dataset for file in sorted(RECIPES.glob("*.toml"))
            for name, dataset in tomllib.loads(file.read_text()).items()}
TYPES = {
    "duckdb": {"MONEY": "DECIMAL(15,2)"},
    "clickhouse": {"VARCHAR": "String", "INT": "Int32", "BIGINT": "Int64", "DOUBLE": "Float64",
                   "MONEY": "Decimal(15,2)", "MONEY?": "Nullable(Decimal(15,2))", "DATE": "Date",
                   "INT?": "Nullable(Int32)", "TIMESTAMP": "DateTime"},
    "polars": {"VARCHAR": "pl.String", "INT": "pl.Int32", "BIGINT": "pl.Int64", "DOUBLE": "pl.Float64",
               "MONEY": "pl.Decimal(15, 2)", "DATE": "pl.Date", "TIMESTAMP": "pl.Datetime"},
}


def columns_of(name: str, peer: str) -> dict[str, str]:
    columns = {}
    for column, first, last, kind in re.findall(r"(\w+?)(?:(\d+)\.\.(\d+))? ([A-Z?]+)", DATASETS[name]["columns"]):
        plain = kind.rstrip("?")
        for suffix in map(str, range(int(first), int(last) + 1)) if first else [""]:
            columns[column + suffix] = TYPES[peer].get(kind, TYPES[peer].get(plain, plain))
    return columns


def clickhouse_settings(name: str) -> list[str]:
    """They hold for a whole query, so the data sets of one workload must agree.

    Other settings keep their defaults: not trimming blanks, for one, makes it read CSV at half the speed.
    """
    dataset = DATASETS[name]
    return [f"format_csv_delimiter={dataset.get('delimiter', ',')!r}", "date_time_input_format='basic'",
            f"input_format_csv_skip_first_lines={dataset.get('skip', 0)}",
            *dataset.get("clickhouse_settings", "").split()]


@dataclass(frozen=True)
class Data:
    """A data root that holds a folder for each data set, all of one scale and seed."""

    root: Path
    scale: float = 1
    seed: int = 1

    def generate(self, name: str) -> str:
        """Writes the data set unless it is there already. Returns a hash of its recipe."""
        dataset, folder = DATASETS[name], self.root / name
        origin = self.generate(dataset["from"]) if "from" in dataset else ""
        source = self.source(dataset["from"], "duckdb") if origin else ""
        script = f"CREATE MACRO seed() AS {self.seed}; CREATE MACRO scale() AS {self.scale}::DOUBLE;\n"
        script += "".join((RECIPES / file).read_text() for file in ["macros.sql", *dataset.get("macros", "").split()])
        for part in range(dataset.get("parts", 1)):
            rows = round(dataset.get("rows", 0) * self.scale)
            script += dataset["make"].format(folder=folder, rows=rows, part=part, source=source)
        recipe, done = hashlib.sha256((origin + script).encode()).hexdigest(), self.root / f"{name}.recipe"
        if not done.exists() or done.read_text() != recipe:
            done.unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            output_of(DUCKDB, "-c", script)
            done.write_text(recipe)
        return recipe

    def keep_only(self, names: set[str]) -> None:
        for name in DATASETS.keys() - names:
            (self.root / f"{name}.recipe").unlink(missing_ok=True)
            shutil.rmtree(self.root / name, ignore_errors=True)

    def files(self, name: str) -> list[Path]:
        return sorted((self.root / name).glob(DATASETS[name]["files"]))

    def source(self, name: str, peer: str) -> str:
        """The peer's expression for the rows. Every peer is given the schema, so none spends time on guessing it."""
        dataset = DATASETS[name]
        path, kind = repr(str(self.root / name / dataset["files"])), dataset.get("format", "csv")
        if kind == "parquet":
            return {"duckdb": f"read_parquet({path})", "clickhouse": f"file({path}, Parquet)",
                    "polars": f"pl.scan_parquet({path})"}[peer]
        columns = columns_of(name, peer)
        delimiter, header, skip = dataset.get("delimiter", ","), dataset.get("header", False), dataset.get("skip", 0)
        if peer == "clickhouse":
            text = ("TSV" if delimiter == "\t" else "CSV") + ("WithNames" if header else "")
            structure = ", ".join(f"{column} {type_name}" for column, type_name in columns.items())
            return f"file({path}, {'JSONEachRow' if kind == 'json' else text}, '{structure}')"
        if peer == "polars":
            schema = "dict(" + ", ".join(f"{column}={type_name}" for column, type_name in columns.items()) + ")"
            if kind == "json":
                return f"pl.scan_ndjson({path}, schema={schema})"
            return (f"pl.scan_csv({path}, has_header=False, separator={delimiter!r}, skip_lines={skip + header}, "
                    f"schema={schema})")
        if kind == "json":
            return f"read_json({path}, format='newline_delimited', columns={columns})"
        return (f"read_csv({path}, auto_detect=false, header={header}, delim='{delimiter}', skip={skip}, "
                f"""quote='"', escape='"', columns={columns})""")
