"""Times a job that reads from an S3 server on loopback, beside curl fetching the same objects."""

import statistics
import sys
from pathlib import Path

from .datasets import Data
from .peers import output_of
from .suite import Workload
from .timing import Run, timed

sys.path.append(str(Path(__file__).resolve().parents[2] / "tests/remote"))
import servers  # type: ignore[import]  # noqa: E402

BUCKET = "bench"
CONNECTIONS = (1, 2, 4, 8)


def compare_with_download(usqlc: str, workload: Workload, data: Data, scratch: Path, runs: int) -> float:
    """Returns the job's time over that of the fastest download."""
    data.generate(workload.data[0])
    files = data.files(workload.data[0])
    script = scratch / "remote.usql"
    script.write_text(workload.script.read_text().replace('FROM "/', f'FROM "s3://{BUCKET}/'))
    output_of(usqlc, "build", script, "-o", scratch / "job")
    output_of(usqlc, "run", workload.script, "--data-root", data.root)

    with servers.scratch_folder() as folder, servers.s3(folder) as store:
        store.create(BUCKET)
        fetches = []
        for file in files:
            key = file.relative_to(data.root).as_posix()
            store.put(BUCKET, key, file.read_bytes())
            fetches += ["-o", "/dev/null", f"{store.environment['AWS_ENDPOINT_URL']}/{BUCKET}/{key}"]
        curl = ["curl", "-q", "-sSf", "--noproxy", "*", "--aws-sigv4", "aws:amz:us-east-1:s3", "-u",
                f"{store.KEY_ID}:{store.secret}", "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD", *fetches,
                "--parallel", "--parallel-immediate", "--parallel-max"]
        clean = ["env", "-i", *map("=".join, store.environment.items())]
        jobs: list[Run] = []
        downloads: dict[int, list[float]] = {count: [] for count in CONNECTIONS}
        for _ in range(runs):
            jobs.append(timed(*clean, scratch / "job", "--data-root", scratch))
            for count, times in downloads.items():
                times.append(timed(*curl, count).seconds)

    if (scratch / workload.output).read_bytes() != (data.root / workload.output).read_bytes():
        raise RuntimeError("the job's answer from S3 differs from its answer from files")
    job = statistics.median(run.seconds for run in jobs)
    download = min(statistics.median(times) for times in downloads.values())
    print(f"{workload.name}, {sum(file.stat().st_size for file in files) / 1e6:.0f} MB in {len(files)} objects: "
          f"{job:.3f} s and {max(run.mib for run in jobs):.0f} MiB, {job / download:.2f} times curl's {download:.3f} s")
    return job / download
