#!/usr/bin/env python3
"""pyarrow, DuckDB and Polars read the Parquet files that a job writes, and a job reads theirs."""

import argparse
import datetime
import decimal
import random
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "tools/benchmarks"))
import peers  # noqa: E402

peers.enter_python()

import duckdb  # type: ignore  # noqa: E402
import polars  # type: ignore  # noqa: E402
import pyarrow as pa  # type: ignore  # noqa: E402
import pyarrow.parquet as pq  # type: ignore  # noqa: E402

RANDOM = random.Random(1)
EPOCH = datetime.datetime(1970, 1, 1)


def maybe(make):
    return None if RANDOM.random() < 0.15 else make()


def word():
    return RANDOM.choice(["", "Oslo", "Köln", "東京", "shared prefix of a long value "]) + "x" * RANDOM.randrange(3)


def signed(bits):
    return RANDOM.getrandbits(bits) - (1 << bits - 1)


def several(make):
    return [maybe(make) for _ in range(RANDOM.randrange(4))]


# For each column: its type in a script and in Arrow, its columnOptions, and a random value.
COLUMNS = {
    "flag": ("bool?", pa.bool_(), "", lambda: RANDOM.random() < 0.5),
    "tiny": ("sbyte?", pa.int8(), "", lambda: signed(8)),
    "small": ("ushort?", pa.uint16(), "~snappy", lambda: RANDOM.getrandbits(16)),
    "whole": ("int?", pa.int32(), "~gzip", lambda: signed(32)),
    "wide": ("long?", pa.int64(), "~brotli", lambda: signed(64)),
    "huge": ("ulong?", pa.uint64(), "~zstd", lambda: RANDOM.getrandbits(64)),
    "single": ("float?", pa.float32(), "~lz4", lambda: signed(8) / 8),
    "ratio": ("double?", pa.float64(), "", RANDOM.random),
    "price": ("decimal?", pa.decimal128(9, 2), ":9.2", lambda: decimal.Decimal(signed(9)).scaleb(-2)),
    "total": ("decimal?", pa.decimal128(28, 8), "", lambda: decimal.Decimal(signed(90)).scaleb(-8)),
    "day": ("DateTime?", pa.date32(), ":days", lambda: EPOCH.date() + datetime.timedelta(signed(12))),
    "stamp": ("DateTime?", pa.timestamp("us"), "", lambda: EPOCH + datetime.timedelta(microseconds=signed(53))),
    "city": ("string", pa.string(), "~snappy", word),
    "raw": ("byte[]", pa.binary(), "", lambda: RANDOM.randbytes(RANDOM.randrange(9))),
    "grid": ("SQL.ARRAY<SQL.ARRAY<int?>>", pa.list_(pa.list_(pa.int32())), "",
             lambda: several(lambda: several(lambda: signed(5)))),
    "tags": ("SQL.MAP<string, string>", pa.map_(pa.string(), pa.string()), "~zstd",
             lambda: [(key, maybe(word)) for key in "abc"[:RANDOM.randrange(4)]]),
}
EXTRACT = "EXTRACT id int, " + ", ".join(f"{name} {column[0]}" for name, column in COLUMNS.items())
OPTIONS = ",".join(f"{index + 1}{column[2]}" for index, column in enumerate(COLUMNS.values()))


def make_table(rows):
    arrays = {name: pa.array([maybe(column[3]) for _ in range(rows)], column[1]) for name, column in COLUMNS.items()}
    return pa.table({"id": pa.array(range(rows), pa.int32()), **arrays})


def write_samples(table, folder):
    """The same rows, as each peer writes them."""
    def encoded(**names):
        return dict(use_dictionary=False, column_encoding={n: key for key, some in names.items() for n in some.split()})

    variants = {codec: dict(compression=codec) for codec in ("none", "snappy", "gzip", "brotli", "zstd", "lz4")}
    variants |= {
        "spark": dict(version="2.4", use_deprecated_int96_timestamps=True, store_decimal_as_integer=True),
        "checked": dict(write_page_checksum=True, data_page_size=200, write_batch_size=7, row_group_size=1100),
        "fallback": dict(dictionary_pagesize_limit=100, write_batch_size=50, data_page_version="2.0"),
        "plain": dict(use_dictionary=False, compression="none"),
        "delta": dict(compression="none", data_page_version="2.0",
                      **encoded(DELTA_BINARY_PACKED="id whole wide huge stamp", DELTA_BYTE_ARRAY="city total",
                                DELTA_LENGTH_BYTE_ARRAY="raw", RLE="flag")),
        "split": dict(compression="none", **encoded(BYTE_STREAM_SPLIT="single ratio whole wide total")),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, options in variants.items():
        pq.write_table(table, folder / f"pyarrow-{name}.parquet", **options)
    for version in ("V1", "V2"):
        copy = f"COPY t TO '{folder}/duckdb-{version}.parquet' (PARQUET_VERSION {version})"
        duckdb.from_arrow(table).query("t", copy)
    no_map = table.select([name for name in table.column_names if name != "tags"])
    polars.from_arrow(no_map).write_parquet(folder / "polars.nomap")


def require_same(got, expected, what):
    got = got.select(expected.column_names).cast(expected.schema)
    differing = [name for name in expected.column_names if not got[name].equals(expected[name])]
    assert not differing, f"{what}: {differing} differ"


def run(usqlc, root, script, *flags):
    (root / "job.usql").write_text(script)
    subprocess.run([usqlc, "build", root / "job.usql", "-o", root / "job"], check=True)
    subprocess.run([root / "job", "--data-root", root, *flags], check=True)


def check_copies(usqlc, root, table):
    """Each sample is copied to a file that the data names; every peer must see the first rows in the copy."""
    write_samples(table, root / "in")
    no_map = EXTRACT[:EXTRACT.index(", tags")]
    run(usqlc, root, f'''
        @all = {EXTRACT}, name string FROM "/in/{{name}}.parquet" USING Extractors.Parquet();
        OUTPUT @all TO "/out/{{name}}.parquet"
        USING Outputters.Parquet(rowGroupRows : 2000, columnOptions : "{OPTIONS}");
        @some = {no_map} FROM "/in/polars.nomap" USING Extractors.Parquet();
        OUTPUT @some TO "/polars.parquet" USING Outputters.Parquet();
        @none = SELECT id FROM @some WHERE id < 0;
        OUTPUT @none TO "/none.parquet" USING Outputters.Parquet();
        ''', "--threads", "3", "--morsel-size", "1400")
    for sample in (root / "in").glob("*.parquet"):
        require_same(pq.read_table(root / "out" / sample.name), table, f"pyarrow, on the copy of {sample.name}")
    require_same(pq.read_table(root / "polars.parquet"), table.drop_columns("tags"), "pyarrow, on the copy of Polars")
    assert pq.read_table(root / "none.parquet").shape == (0, 1)
    ours = root / "out/pyarrow-none.parquet"
    require_same(duckdb.read_parquet(str(ours)).to_arrow_table(), table, "DuckDB")
    require_same(polars.read_parquet(ours).to_arrow(), table.drop_columns("tags"), "Polars")

    pq.write_table(table, root / "theirs.parquet", row_group_size=2000)
    groups = [pq.read_metadata(path).row_group(1) for path in (ours, root / "theirs.parquet")]
    for leaf in range(groups[0].num_columns):
        got, expected = (group.column(leaf).statistics for group in groups)
        assert (got.min, got.max, got.null_count) == (expected.min, expected.max, expected.null_count), leaf


def check_skipping(usqlc, root):
    """Only a job that skips the first row group, whose pages are ruined, can succeed; nulls must stop the skipping."""
    numbers = [1, 2, 5, 6]
    table = pa.table({"n": pa.array(numbers, pa.int16()), "s": [str(n) for n in numbers], "gap": [None, 1, 1, 1],
                      "d": [decimal.Decimal(n) for n in numbers], "t": [EPOCH.replace(day=n) for n in numbers]})
    pq.write_table(table, root / "whole.parquet", row_group_size=2)
    content = bytearray((root / "whole.parquet").read_bytes())
    end = pq.read_metadata(root / "whole.parquet").row_group(1).column(0).dictionary_page_offset
    content[4:end] = b"\xff" * (end - 4)
    (root / "ruined.parquet").write_bytes(content)
    tests = [("ruined", "n > @two", "5 6"), ("ruined", "2 < n && n <= 5L", "5"), ("ruined", 's == "6"', "6"),
             ("ruined", "n == 5", "5"), ("ruined", "d >= 2.5m", "5 6"), ("ruined", "t > new DateTime(1970, 1, 5)", "6"),
             ("whole", "gap.GetValueOrDefault() == 0", "1"), ("whole", "(gap ?? 0) < 1", "1"),
             ("whole", "gap == @unknown", "1"), ("whole", "n < 2 || n > 5", "1 6")]
    run(usqlc, root, "DECLARE EXTERNAL @two int = 2; DECLARE EXTERNAL @unknown long? = null;" + "".join(f'''
        @r = EXTRACT n short?, s string, d decimal?, t DateTime, gap long?
             FROM "/{name}.parquet" USING Extractors.Parquet();
        @r = SELECT n FROM @r WHERE {test};
        OUTPUT @r TO "/{index}.csv" USING Outputters.Csv();''' for index, (name, test, _) in enumerate(tests)))
    for index, (_, test, expected) in enumerate(tests):
        assert (root / f"{index}.csv").read_text().split() == expected.split(), test


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--usqlc", default="build/bin/usqlc")
    parser.add_argument("--samples", type=Path, help="only write small files into this folder, to start a fuzzer with")
    options = parser.parse_args()
    if options.samples:
        table = make_table(12)
        for name in COLUMNS:
            write_samples(table.select(["id", name]), options.samples / name)
        return
    with tempfile.TemporaryDirectory() as folder:
        check_copies(options.usqlc, Path(folder), make_table(5000))
        check_skipping(options.usqlc, Path(folder))


if __name__ == "__main__":
    main()
