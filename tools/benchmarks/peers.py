"""Installs the engines that the benchmark times and the interoperability tests ask."""

import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

CACHE = Path(os.environ.get("BENCH_CACHE", Path.home() / ".cache/usql-bench"))
PYTHON = CACHE / "peers/bin/python"
DUCKDB = CACHE / "peers/bin/duckdb"
NODE_VERSION = 26


def output_of(*command: object, cwd: Path | None = None, environment: dict[str, str] | None = None) -> str:
    done = subprocess.run([str(word) for word in command], cwd=cwd, env=environment, capture_output=True, text=True)
    if done.returncode != 0:
        said = done.stderr.strip().splitlines() or [f"{command[0]} ended with {done.returncode}"]
        raise RuntimeError(" ".join(said)[:600])
    return done.stdout


def require(program: str, purpose: str) -> None:
    if not shutil.which(program):
        sys.exit(f"{sys.argv[0]} needs {program} on the PATH, to install {purpose} under {CACHE}")


def install_from_npm(package: str, folder: Path, *flags: str) -> None:
    require("npm", package)
    version = output_of("node", "--print", "process.versions.node").strip()
    if int(version.partition(".")[0]) < NODE_VERSION:
        sys.exit(f"{sys.argv[0]} needs Node.js {NODE_VERSION} for {package}, and this is {version}")
    output_of("npm", "install", "--prefix", folder, "--no-audit", "--no-fund", *flags, package)


def install_python_peers() -> None:
    CACHE.mkdir(parents=True, exist_ok=True)
    # Tests that run side by side may all ask at once.
    with open(CACHE / "peers.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not DUCKDB.exists():
            require("micromamba", "DuckDB, Polars and pyarrow")
            output_of("micromamba", "create", "-y", "-p", CACHE / "peers", "-c", "conda-forge",
                      "python=3.12", "duckdb-cli=1.5", "python-duckdb=1.5", "polars=1.44", "pyarrow")


def enter_python() -> None:
    """Starts this program again under the peers' Python. Status 77 says that it cannot be installed."""
    if Path(sys.executable).resolve() == PYTHON.resolve():
        return
    if not DUCKDB.exists() and not shutil.which("micromamba"):
        sys.exit(77)
    install_python_peers()
    os.execv(PYTHON, [str(PYTHON), *sys.argv])


def install_peers() -> None:
    install_python_peers()
    if not (CACHE / "node_modules/chdb").exists():
        install_from_npm("chdb@3.4.0", CACHE)
