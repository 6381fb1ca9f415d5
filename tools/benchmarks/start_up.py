"""Times what does not depend on the data: starting a job, and compiling it."""

import os
import shutil
import statistics
from pathlib import Path

from .datasets import DATASETS, Data
from .large_scripts import large_scripts
from .peers import output_of
from .suite import Workload
from .timing import timed

SMALL_JOBS = ("log_daily", "pricing", "order_join", "product_sort", "latest_event", "json_lines", "wide_sums")


def time_small_job(usqlc: str, workload: Workload, folder: Path, scratch: Path) -> dict[str, float]:
    """Median seconds, where the workload's first data set has 1,000 rows."""
    dataset = DATASETS[workload.data[0]]
    data = Data(folder / "thousand-rows", 1000 / (dataset["rows"] * dataset.get("parts", 1)))
    for name in workload.data:
        data.generate(name)
    output_of(usqlc, "build", workload.script, "-o", scratch / "job", "--data-root", data.root)

    def run(is_first: bool) -> float:
        if is_first:
            shutil.rmtree(scratch / "cache", ignore_errors=True)
        return timed(usqlc, "run", workload.script, "--data-root", data.root,
                     environment={"XDG_CACHE_HOME": str(scratch / "cache")}).seconds

    return {"job": statistics.median(timed(scratch / "job", "--data-root", data.root).seconds for _ in range(21)),
            "first_run": statistics.median(run(True) for _ in range(3)),
            "cached_run": statistics.median(run(False) for _ in range(9))}


def print_compile_times(usqlc: str, scratch: Path) -> None:
    print("script          lines  CPU s")
    script = scratch / "job.usql"
    for name, text in large_scripts().items():
        script.write_text(text)
        start = os.times().children_user
        output_of(usqlc, "build", script, "-o", script.with_suffix(""))
        print(f"{name:14}{len(text.splitlines()):7}{os.times().children_user - start:7.2f}", flush=True)
