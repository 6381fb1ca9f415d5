"""What a run of the benchmark found, the figures that follow from it, and its form as JSON."""

import dataclasses
import json
import statistics
from dataclasses import dataclass, field
from pathlib import Path

from .suite import GROUPS


@dataclass
class Result:
    name: str
    group: str
    about: str
    megabytes: float
    # Median seconds.
    peers: dict[str, float]
    duckdb_mib: float
    # Median seconds by variant: "job" is the job as users run it, and measure.VARIANTS has the others.
    job: dict[str, float]
    job_mib: float
    compile_seconds: float

    def ratio(self, variant: str = "job") -> float:
        return min(self.peers.values()) / self.job[variant]

    @property
    def speedup(self) -> float:
        """On two cores, the job as users run it has two threads."""
        return self.job["one_thread"] / self.job.get("two_threads", self.job["job"])

    @property
    def serial_share(self) -> float:
        """By Amdahl's law. It also takes in what two threads lose to a shared cache or memory bus."""
        return max(0, 2 / self.speedup - 1)


@dataclass
class Results:
    command: str
    machine: str
    versions: dict[str, str]
    workloads: list[Result] = field(default_factory=list)
    # By workload, at 1,000 rows: seconds for the "job", and for a "first_run" and a "cached_run" of `usqlc run`.
    start_up: dict[str, dict[str, float]] = field(default_factory=dict)
    # Some of the workloads again, on ten times the data.
    tenfold: list[Result] = field(default_factory=list)

    def named(self, name: str) -> Result:
        return next(result for result in self.workloads if result.name == name)

    def by_group(self) -> dict[str, list[Result]]:
        groups = {group: [result for result in self.workloads if result.group == group] for group in GROUPS}
        return {group: results for group, results in groups.items() if results}

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(dataclasses.asdict(self), indent=1) + "\n")


def load_results(path: Path) -> Results:
    saved = json.loads(path.read_text())
    return Results(**saved | {key: [Result(**result) for result in saved.get(key, [])]
                              for key in ("workloads", "tenfold")})


def mean_ratio(results: list[Result], variant: str = "job") -> float:
    return statistics.geometric_mean(result.ratio(variant) for result in results)
