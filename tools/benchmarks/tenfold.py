"""Measures workloads again on ten times the data, which memory holds for only a few of them at a time."""

from collections.abc import Iterator

from .datasets import DATASETS
from .measure import Bench
from .results import Result

GROWTH = 10
# A peer that took longer than this many times the fastest's time is left out, but for DuckDB, which gives the answer.
MOST_BEHIND = 1.5


def measure_tenfold(bench: Bench, earlier: list[Result]) -> Iterator[Result]:
    """`bench` has the larger data. Each data set is removed once the next workload has no use for it."""
    for result in sorted(earlier, key=lambda result: bench.workloads[result.name].data):
        workload = bench.workloads[result.name]
        bench.data.keep_only({*workload.data, *(DATASETS[name].get("from", name) for name in workload.data)})
        limit = MOST_BEHIND * min(result.peers.values())
        bench.left_out = {peer for peer, seconds in result.peers.items() if seconds > limit and peer != "duckdb"}
        try:
            yield bench.measure(workload)
        except RuntimeError as error:
            print(f"{workload.name:20}FAILED: {error}", flush=True)
    bench.data.keep_only(set())
