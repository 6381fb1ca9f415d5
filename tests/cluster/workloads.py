"""The benchmark's workloads, each with a data root of its own."""

import os
import shutil

from jobs import USQLC, litter, run, submissions

from benchmarks import answers, suite, tables

WORKLOADS = suite.read_workloads()


def new_root(workload, data, folder):
    """A workload that reads tables gets those that `load_tables` has made."""
    folder.mkdir(parents=True)
    for name in workload.data:
        shutil.copytree(data.root / name, folder / name, copy_function=os.link)
    if workload.tables_of:
        shutil.copytree(data.root / workload.tables_of / ".usql-catalog", folder / ".usql-catalog",
                        copy_function=os.link)
    return folder


def prepare(workloads, data):
    for name in {name for workload in workloads for name in workload.data}:
        data.generate(name)
    for name in {workload.tables_of for workload in workloads} - {""}:
        run(USQLC, "run", WORKLOADS[name].script, "--data-root", tables.empty_root(WORKLOADS[name], data))


def build(workload, data, folder):
    root = new_root(workload, data, folder / "host")
    run(USQLC, "build", workload.script, "--data-root", root, "-o", folder / "job")
    return folder / "job", root


def check_same(workload, root, expected_root):
    if workload.tables:
        got, expected = (answers.digest_tables(workload, tables.table_files(str(USQLC), workload, each))
                         for each in (root, expected_root))
        assert got == expected, f"{got} is not {expected}"
        return
    large = answers.is_large(expected_root / workload.output)
    got, expected = (answers.digest(workload, each / workload.output, large) if any(
        file.stat().st_size for file in answers.files_of(each / workload.output)) else []
        for each in (root, expected_root))
    assert answers.agree(workload, got, expected, large), f"{got[:5]} is not {expected[:5]}"


def compare(workload, data, folder, task_counts, flags):
    job, host_root = build(workload, data, folder)
    run(job, "--data-root", host_root)
    for number, how in enumerate(submissions(task_counts)):
        root = new_root(workload, data, folder / str(number))
        run(job, "--data-root", root, *how, *flags)
        check_same(workload, root, host_root)
        assert not litter(root)
    shutil.rmtree(folder)
