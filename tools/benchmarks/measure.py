"""Measures workloads: runs the peers and the job in turn, and checks the job's answers against DuckDB's."""

import dataclasses
import hashlib
import itertools
import json
import shutil
import statistics
from dataclasses import dataclass, field
from pathlib import Path

from .answers import Digest, agree, check_result, digest, digest_tables, is_large
from .datasets import DATASETS, Data
from .engines import run_peer
from .peers import output_of
from .results import Result
from .suite import Workload
from .tables import empty_root, table_files, table_query
from .timing import Run, timed

# The flags and the environment of each way to run a job.
VARIANTS: dict[str, tuple[list[str], dict[str, str]]] = {
    "job": ([], {}),
    "one_thread": (["--threads", "1"], {}),
    "two_threads": (["--threads", "2"], {}),
    "avx2": ([], {"USQL_NO_AVX512": "1",
                  "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX512F,-AVX512VL,-AVX512BW,-AVX512DQ,-AVX512CD"}),
}
# Where variants are compared, the job runs this often for each run of the peers. A load takes too long for that.
ROUNDS = 3


def paired_seconds(runs: dict[str, list[Run]]) -> dict[str, float]:
    """A shared host's speed drifts, so each run of a variant counts as a multiple of the job's run beside it."""
    usual = statistics.median(run.seconds for run in runs["job"])
    return {variant: usual * statistics.median(run.seconds / job.seconds for run, job in zip(each, runs["job"]))
            for variant, each in runs.items()}


@dataclass
class Reference:
    """The peers' side of a measurement. It is kept beside the data, and holds while `key` stays the same."""

    key: str
    seconds: dict[str, list[float]] = field(default_factory=dict)
    duckdb_mib: float = 0
    expected: Digest = field(default_factory=list)
    large: bool = False

    def contenders(self) -> list[str]:
        """The peers that might yet be the fastest."""
        first = {peer: times[0] for peer, times in self.seconds.items()}
        return [peer for peer in first if first[peer] <= 2 * min(first.values())]


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


@dataclass
class Bench:
    usqlc: str
    workloads: dict[str, Workload]
    data: Data
    # Where jobs are built: memory file systems often forbid running them.
    scratch: Path
    runs: int = 3
    variants: list[str] = field(default_factory=lambda: ["job"])
    job_flags: list[str] = field(default_factory=list)
    reuse_peers: bool = False
    check_peers: bool = False
    left_out: set[str] = field(default_factory=set)
    # The files of each loader's tables, once this compiler has written them.
    loaded: dict[str, dict[str, list[Path]]] = field(default_factory=dict)

    def measure(self, workload: Workload) -> Result:
        recipes = [(self.data.generate(name), DATASETS[name]) for name in workload.data]
        views, root = {}, self.data.root
        files = [file for name in workload.data for file in self.data.files(name)]
        if workload.tables_of:
            loader = self.workloads[workload.tables_of]
            recipes = [(self.data.generate(name), DATASETS[name]) for name in loader.data]
            tables, root = self.load(loader), root / loader.name
            views = {name: table_query(loader, name, paths) for name, paths in tables.items()}
            files = [file for paths in tables.values() for file in paths]
        elif workload.tables:
            root = empty_root(workload, self.data)
        megabytes = sum(file.stat().st_size for file in files) / 1e6
        compiling = timed(self.usqlc, "build", workload.script, "-o", self.scratch / "job", "--data-root", root)

        # The size stands for the layout of the tables, which DuckDB's time depends on.
        key = repr((dataclasses.replace(workload, folder=Path()), recipes, f"{megabytes:.2g}", sorted(self.left_out)))
        reference = Reference(hashlib.sha256(key.encode()).hexdigest())
        kept = self.data.root / f"{workload.name}.peers.json"
        saved = Reference(**json.loads(kept.read_text())) if self.reuse_peers and kept.exists() else None
        if saved and saved.key == reference.key:
            reference = saved

        runs: dict[str, list[Run]] = {variant: [] for variant in self.variants}
        rounds = ROUNDS if len(self.variants) > 1 and not workload.tables else 1
        for turn in range(self.runs):
            if reference is not saved:
                self.run_peers(workload, views, reference)
                kept.write_text(json.dumps(dataclasses.asdict(reference)))
            for round_, variant in itertools.product(range(rounds), self.variants):
                runs[variant].append(self.run_job(workload, root, variant))
                # Reading an answer can take longer than the job.
                if round_ == 0 and (turn == 0 or not reference.large):
                    self.check_job(workload, root, reference)
        remove(root / "out")

        about = workload.script.read_text().partition("\n")[0]
        return Result(workload.name, workload.group, about[3:].rstrip(".") if about.startswith("//") else "", megabytes,
                      {peer: statistics.median(times) for peer, times in reference.seconds.items()},
                      reference.duckdb_mib, paired_seconds(runs), max(run.mib for run in runs["job"]),
                      compiling.seconds)

    def load(self, loader: Workload) -> dict[str, list[Path]]:
        if loader.name not in self.loaded:
            root = empty_root(loader, self.data)
            output_of(self.usqlc, "run", loader.script, "--data-root", root)
            self.loaded[loader.name] = table_files(self.usqlc, loader, root)
        return self.loaded[loader.name]

    def run_peers(self, workload: Workload, views: dict[str, str], reference: Reference) -> None:
        answer, first = self.data.root / f"{self.scratch.name}.answer", not reference.seconds
        agreed: Digest = []
        for peer in [peer for peer in workload.peers if peer not in self.left_out] if first else reference.contenders():
            try:
                run = run_peer(peer, workload, self.data, views, answer)
                reference.seconds.setdefault(peer, []).append(run.seconds)
                if first and peer == "duckdb":
                    reference.duckdb_mib = run.mib
                    reference.large = bool(workload.tables) or is_large(answer)
                    reference.expected = (
                        digest_tables(workload, {name: [answer / f"{name}.parquet"] for name in workload.tables})
                        if workload.tables else digest(workload, answer, reference.large))
                if first and self.check_peers and len(workload.peers) > 1:
                    got = digest(workload, answer, reference.large, peer)
                    agreed = got if peer == "duckdb" else agreed
                    if not agree(workload, got, agreed, reference.large):
                        raise RuntimeError(f"the answer of {peer} differs from DuckDB's")
            finally:
                remove(answer)

    def run_job(self, workload: Workload, root: Path, variant: str) -> Run:
        remove(root / "out")
        if workload.tables:
            self.loaded.pop(workload.name, None)
            empty_root(workload, self.data)
        flags, environment = VARIANTS[variant]
        return timed(self.scratch / "job", "--data-root", root, *self.job_flags, *flags, environment=environment)

    def check_job(self, workload: Workload, root: Path, reference: Reference) -> None:
        if not workload.tables:
            check_result(workload, root / workload.output, reference.expected, reference.large)
        elif digest_tables(workload, table_files(self.usqlc, workload, root)) != reference.expected:
            raise RuntimeError("the job's tables differ from DuckDB's")
