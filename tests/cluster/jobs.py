"""Builds jobs, and runs them on one host or through the sbatch that is on the path."""

import os
import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
USQLC = Path(os.environ.get("USQLC", PROJECT / "build/bin/usqlc"))
sys.path.append(str(PROJECT / "tools"))


def run(*command, status=0, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=900, **options)
    assert done.returncode == status, f"{command} gave status {done.returncode}:\n{done.stderr}"
    return done


def submitted(tasks):
    return ["--submit", "--tasks", str(tasks)]


def submissions(task_counts):
    """Small inputs cross in partitions only with --split-all, so that is tried too."""
    return [submitted(tasks) + ["--split-all"] for tasks in task_counts] + [submitted(3)]


def litter(root):
    """What jobs have left behind."""
    hidden = [path for path in root.rglob(".usql-*") if path.name != ".usql-catalog"]
    return hidden + list(root.glob(".usql-catalog/holds/*"))


def files_under(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
