"""Results as text: lines for the terminal, and tables for docs/performance.md."""

from .results import Result, Results, mean_ratio
from .suite import GROUPS

PEERS = {"duckdb": "DuckDB", "polars": "Polars", "clickhouse": "ClickHouse"}

# The cells of a row, by their headings.
Row = dict[str, str]


def workload_row(result: Result) -> Row:
    row = {"MB": f"{result.megabytes:.0f}"}
    row |= {title: f"{result.peers[peer]:.3f}" if peer in result.peers else "" for peer, title in PEERS.items()}
    row |= {"Job": f"{result.job['job']:.3f}", "Ratio": f"{result.ratio():.2f}"}
    if "avx2" in result.job:
        row["AVX2 ratio"] = f"{result.ratio('avx2'):.2f}"
    if "one_thread" in result.job:
        row |= {"Two threads": f"{result.speedup:.2f}x", "Serial": f"{result.serial_share:.0%}"}
    return row | {"Job MiB": f"{result.job_mib:.0f}", "DuckDB MiB": f"{result.duckdb_mib:.0f}"}


def group_row(results: list[Result]) -> Row:
    worst = min(results, key=Result.ratio)
    row = {"Workloads": str(len(results)), "Geometric mean": f"{mean_ratio(results):.2f}",
           "Worst": f"{worst.ratio():.2f} ({worst.name})"}
    if "avx2" in worst.job:
        row["AVX2 keeps"] = f"{mean_ratio(results, 'avx2') / mean_ratio(results):.0%}"
    if "one_thread" in worst.job:
        serial = max(results, key=lambda result: result.serial_share)
        row["Most serial"] = f"{serial.serial_share:.0%} ({serial.name})"
    heavier = [result.name for result in results if result.job_mib >= result.duckdb_mib]
    return row | {"More memory than DuckDB": ", ".join(heavier) or "none"}


def tenfold_row(result: Result, earlier: Result) -> Row:
    row = workload_row(result)
    return ({"MB": row["MB"], "Fastest peer": f"{min(result.peers.values()):.3f}", "Job": row["Job"],
             "Ratio": row["Ratio"], "Of the first ratio": f"{result.ratio() / earlier.ratio():.0%}",
             "Job MiB": row["Job MiB"], "DuckDB MiB": row["DuckDB MiB"]})


def start_up_row(seconds: dict[str, float]) -> Row:
    titles = {"job": "Job ms", "first_run": "First run ms", "cached_run": "Cached run ms"}
    return {title: f"{1000 * seconds[key]:.1f}" for key, title in titles.items()}


def print_row(name: str, row: Row, with_headings: bool) -> None:
    def line(first: str, cells: list[str]) -> str:
        return f"{first:20}" + "".join(cell.rjust(max(len(heading), 6) + 2) for heading, cell in zip(row, cells))

    if with_headings:
        print(line("Workload", list(row)))
    print(line(name, list(row.values())), flush=True)


def print_groups(results: Results) -> None:
    for group, members in results.by_group().items():
        print(f"{GROUPS[group]}. " + "; ".join(f"{heading}: {cell}" for heading, cell in group_row(members).items()))


def markdown_table(rows: list[Row], text_columns: int) -> str:
    """Columns with no cell are left out, and all but the first `text_columns` are set right."""
    headings = [heading for heading in rows[0] if any(row[heading] for row in rows)]
    rule = "|" + "---|" * text_columns + "--:|" * (len(headings) - text_columns)
    lines = ["| " + " | ".join(cells) + " |" for cells in [headings, *([row[h] for h in headings] for row in rows)]]
    return "\n".join([lines[0], rule, *lines[1:]])


def markdown(results: Results) -> str:
    versions = ", ".join(f"{PEERS[peer]} {version}" for peer, version in results.versions.items())
    parts = [f"`{results.command}` on {results.machine}, beside {versions}."]
    if groups := results.by_group():
        parts.append(markdown_table([{"Group": GROUPS[group]} | group_row(groups[group]) for group in groups], 1))
    for group, members in groups.items():
        rows = [{"Workload": f"`{result.name}`", "What it does": result.about} | workload_row(result)
                for result in members]
        parts += [f"### {GROUPS[group]}", markdown_table(rows, 2)]
    if results.start_up:
        rows = [{"Workload": f"`{name}`"} | start_up_row(seconds) for name, seconds in results.start_up.items()]
        parts += ["### At 1,000 rows", markdown_table(rows, 1)]
    if results.tenfold:
        rows = [{"Workload": f"`{result.name}`"} | tenfold_row(result, results.named(result.name))
                for result in sorted(results.tenfold, key=lambda result: result.name)]
        parts += ["### At ten times the size", markdown_table(rows, 1)]
    return "\n\n".join(parts)
