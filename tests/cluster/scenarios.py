"""Each `check_` function gets an empty folder. They run side by side, except those in ALONE."""

import fcntl
import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

from jobs import USQLC, files_under, litter, run, submissions, submitted
from slurm import said_by, wait_until

ROWS = '@rows = EXTRACT id int, text string FROM "/in.csv" USING Extractors.Csv();\n'
TABLE = "CREATE TABLE IF NOT EXISTS T(id int, text string, INDEX i CLUSTERED(id) DISTRIBUTED BY HASH(id));\n"
# The row with this id says which process has it, and then waits for as long as the file `gate` is there.
GATED = ROWS + TABLE + """
@passed = SELECT Gate.Pass(id) AS id, text FROM @rows;
INSERT INTO T SELECT * FROM @passed;
OUTPUT @passed TO "/out/copy.csv" USING Outputters.Csv();
"""
GATE = """
#include <unistd.h>
#include <cstdio>
#include <cstdlib>
struct Gate {
  static int Pass(int id) {
    if (id != 59000 || access("gate", F_OK) != 0) return id;
    FILE* note = std::fopen("waiting", "a");
    std::fprintf(note, "%d %s\\n", getpid(), std::getenv("SLURMD_NODENAME"));
    std::fclose(note);
    while (access("gate", F_OK) == 0) usleep(20000);
    return id;
  }
};
"""
COUNT = '@n = SELECT COUNT(*) AS n FROM T; OUTPUT @n TO "/count.csv" USING Outputters.Csv(quoting : false);'


def make_job(folder, script, code=None, text=lambda n: f"row {n % 97}", rows=60000):
    (folder / "in.csv").write_text("".join(f'{n},"{text(n)}"\n' for n in range(rows)))
    (folder / "job.usql").write_text(script)
    if code:
        (folder / "job.usql.cpp").write_text(code)
    run(USQLC, "build", "job.usql", "-o", "job", cwd=folder)


def run_script(folder, script):
    (folder / "other.usql").write_text(script)
    run(USQLC, "run", "other.usql", cwd=folder)


def table_size(folder):
    run_script(folder, COUNT)
    return int((folder / "count.csv").read_text())


def compare_with_one_host(folder, *flags, task_counts=(1, 3, 7)):
    said = run("./job", *flags, cwd=folder).stderr
    expected = files_under(folder / "out")
    assert expected
    for how in submissions(task_counts):
        shutil.rmtree(folder / "out")
        assert run("./job", *flags, *how, cwd=folder).stderr == said
        assert files_under(folder / "out") == expected
        assert not litter(folder)


def check_line_breaks_inside_quotes(folder):
    # Most lines inside the quotes of the second half look like rows, so guesses there go wrong.
    make_job(folder, ROWS + """
        OUTPUT @rows TO "/out/copy.csv" USING Outputters.Csv();
        @keyed = SELECT id, id % 5 AS k FROM @rows;
        OUTPUT @keyed TO "/out/ties.csv" ORDER BY k USING Outputters.Csv();
        OUTPUT @keyed TO "/out/by/{k}.csv" USING Outputters.Csv();""",
             text=lambda n: "one\ntwo" if n < 10000 else "\n1,a" * 20 + "\n", rows=12000)
    compare_with_one_host(folder, "--morsel-size", "4K")


def check_partitions_cross(folder):
    """Enough rows for senders to partition them, with keys that the first ranges do and do not suit."""
    make_job(folder, ROWS + """
        @keyed = SELECT id, text, id * 7919L % 50021 AS mixed, id < 90000 ? 0 : -id AS late FROM @rows;
        OUTPUT @keyed TO "/out/mixed.csv" ORDER BY mixed USING Outputters.Csv();
        OUTPUT @keyed TO "/out/late.csv" ORDER BY late USING Outputters.Csv();
        OUTPUT @keyed TO "/out/reversed.csv" ORDER BY id DESC USING Outputters.Csv();
        @groups = SELECT mixed, MAX(text) AS most, COUNT(*) AS n FROM @keyed GROUP BY mixed;
        @joined = SELECT id, most, n FROM @keyed AS k FULL OUTER JOIN @groups AS g ON (long) k.id == g.mixed;
        OUTPUT @joined TO "/out/joined.csv" ORDER BY id USING Outputters.Csv();""", rows=150000)
    compare_with_one_host(folder, "--morsel-size", "16K", task_counts=[3])
    compare_with_one_host(folder, "--morsel-size", "16K", "--memory", "16M", task_counts=[3])


def check_filters_drop_whole_groups(folder):
    """The join's filter reaches the scan below the GROUP BY. A part of a group would divide by zero."""
    make_job(folder, ROWS + """
        @few = SELECT * FROM (VALUES (3), (5), (19999)) AS t(k);
        @groups = SELECT id % 20000 AS k, COUNT(*) AS n FROM @rows GROUP BY id % 20000;
        @risky = SELECT k, 100 / (n / 3) AS share FROM @groups;
        @again = SELECT k, SUM(share) AS share FROM @risky GROUP BY k;
        @found = SELECT a.k, share FROM @again AS a INNER JOIN @few AS f ON a.k == f.k;
        OUTPUT @found TO "/out/found.csv" ORDER BY k USING Outputters.Csv();""")
    compare_with_one_host(folder, "--morsel-size", "16K", task_counts=[3])


COUNTS = ROWS + """
    @counts = SELECT text, COUNT(*) AS n FROM @rows GROUP BY text;
    OUTPUT @counts TO "/out/counts.csv" ORDER BY text USING Outputters.Csv();"""


def check_light_stages_take_one_task(folder):
    make_job(folder, COUNTS)
    run("./job", *submitted(3), "--profile", "profile.json", cwd=folder)
    lanes = {lane["name"].rpartition(",")[0] for lane in json.loads((folder / "profile.json").read_text())["workers"]}
    assert "stage 1, task 3" in lanes and "stage 2, task 1" in lanes and "stage 2, task 2" not in lanes
    assert "worker 2" not in (folder / "profile.json").read_text(), "Slurm gave each task one processor"


def check_task_killed_while_going_on(folder):
    make_job(folder, COUNTS)
    held = run("./job", *submitted(3), "--detach", "--sbatch=--hold", cwd=folder).stdout.strip()
    with open(f"{held}/committing", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        release(held)
        inode = f":{os.fstat(lock.fileno()).st_ino} "
        waiter = wait_until(lambda: [line.split()[5] for line in Path("/proc/locks").read_text().splitlines()
                                     if "->" in line and inode in line], "a task that would commit")[0]
        assert Path(f"/proc/{waiter}/cmdline").read_text().split("\0")[2:4] == [held, "0"]
        os.kill(int(waiter), signal.SIGKILL)
    wait_until(lambda: said_by(USQLC, "status", held) == "done\n", "the job")
    assert len((folder / "out/counts.csv").read_text().splitlines()) == 97
    run(USQLC, "cancel", held)


def check_formats(folder):
    make_job(folder, """
        REFERENCE ASSEMBLY [Microsoft.Analytics.Samples.Formats];
        USING Microsoft.Analytics.Samples.Formats.Json;""" + ROWS + """
        OUTPUT @rows TO "/out/a.csv.gz" USING Outputters.Csv(outputHeader : true);
        OUTPUT @rows TO "/out/wide.csv" USING Outputters.Csv(encoding : Encoding.Unicode);
        OUTPUT @rows TO "/out/a.json.gz" USING new JsonOutputter();
        OUTPUT @rows TO "/out/a.json" USING new JsonOutputter();""")
    compare_with_one_host(folder, "--morsel-size", "16K", task_counts=[3])
    (folder / "out/a.json").rename(folder / "in.json")
    script = (folder / "job.usql").read_text()
    make_job(folder, script.replace('"/in.csv" USING Extractors.Csv()', '"/in.json" USING new JsonExtractor()'))
    compare_with_one_host(folder, "--morsel-size", "16K", task_counts=[7])


def check_rejects(folder):
    make_job(folder, ROWS.replace("Csv()", "Csv(silent : true)") + 'OUTPUT @rows TO "/out/a" USING Outputters.Csv();',
             text=lambda n: 'a","b' if n % 999 == 0 else "c")
    compare_with_one_host(folder, task_counts=[3])
    compare_with_one_host(folder, "--rejects", "out/rejects.csv", task_counts=[3])


def check_values_are_fixed_and_stay_text(folder):
    folder /= "a b'$(touch x)%j"
    folder.mkdir()
    make_job(folder, ROWS + """
        DECLARE EXTERNAL @note = "";
        DECLARE @now = DateTime.Now.Ticks.ToString() + Guid.NewGuid().ToString();
        @all = SELECT DISTINCT (id < 0 ? "" : @now) AS now, @note AS note FROM @rows;
        OUTPUT @all TO "/out.csv" USING Outputters.Csv();""")
    note = "`touch x`; $HOME '\\"
    run(USQLC, "submit", "job.usql", "--tasks", 3, "--param", f"note={note}", "--sbatch=--comment=a b", "--split-all",
        "--profile", "profile.json", cwd=folder)
    lines = (folder / "out.csv").read_text().splitlines()
    assert len(lines) == 1 and lines[0].endswith(f',"{note}"') and not (folder / "x").exists()
    report = json.loads((folder / "profile.json").read_text())
    scan = report["operators"][0]
    assert report["runs"] == 1 and scan["rows"] == 60000
    assert any(lane["name"].startswith("stage 2, task 3") for lane in report["workers"])
    assert report["operators"][-1]["inputs"][0]["bytes"] == (folder / "out.csv").stat().st_size
    assert scan["files"]["bytes_read"] == (folder / "in.csv").stat().st_size

    described = json.loads(run("./job", "--describe", cwd=folder).stdout)
    assert [(each["name"], each["type"]) for each in described["parameters"]] == [("note", "string")]
    assert (described["inputs"], described["outputs"], described["shared_libraries"]) == (["/in.csv"], ["/out.csv"], [])


def check_data_error(folder):
    make_job(folder, ROWS + TABLE + 'INSERT INTO T SELECT * FROM @rows; OUTPUT @rows TO "/a" USING Outputters.Csv();',
             text=lambda n: "x\ny")
    run("./job", cwd=folder)
    with open(folder / "in.csv", "a") as rows:
        rows.write("bad,row\n")
    before = files_under(folder)
    said = run("./job", status=1, cwd=folder).stderr
    assert "in.csv:120001: error" in said
    assert run("./job", *submitted(3), status=1, cwd=folder).stderr == said
    assert files_under(folder) == before and not litter(folder)


def check_refusals(folder):
    make_job(folder, ROWS + 'OUTPUT @rows TO "/a" USING Outputters.Csv();', rows=1)
    assert "did not accept" in run("./job", *submitted(2), "--sbatch=--partition=none", status=1, cwd=folder).stderr
    assert "--tasks takes" in run("./job", *submitted(0), status=2, cwd=folder).stderr
    assert "use --tasks" in run("./job", *submitted(2), "--sbatch=--array=1-5", status=2, cwd=folder).stderr
    for option, said in (("--wait", "--detach"), ("-HW", "--detach"), ("--qui", "ids"), ("-dafterok:1", "dependency"),
                         ("--depend=afterok:1", "dependency")):
        assert said in run("./job", *submitted(2), f"--sbatch={option}", status=2, cwd=folder).stderr
    run("./job", *submitted(2), cwd=folder, env=os.environ | {"SBATCH_WAIT": "1"})
    assert "not the folder" in run(USQLC, "cancel", folder, status=1).stderr
    (folder / "in.csv").unlink()
    assert "there is no file" in run("./job", *submitted(2), status=1, cwd=folder).stderr
    assert not litter(folder)


def check_closed_streams(folder):
    make_job(folder, ROWS + 'OUTPUT @rows TO "/a" USING Outputters.Csv();')
    run("sh", "-c", "./job --stats <&- >&- 2>&-", cwd=folder)
    assert (folder / "a").read_text() == (folder / "in.csv").read_text()


def start_gated(folder):
    make_job(folder, GATED, GATE)
    (folder / "gate").touch()
    return subprocess.Popen(["./job", *submitted(3), "--morsel-size", "16K"], cwd=folder, stderr=subprocess.PIPE,
                            text=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))


def waiting_task(folder, attempt=0):
    """Its process and its node. By now it has written rows."""
    notes = folder / "waiting"
    process, node = wait_until(lambda: notes.exists() and notes.read_text().splitlines()[attempt:], "a task")[0].split()
    return int(process), node


def finish_gated(folder, job):
    (folder / "gate").unlink()
    said = job.communicate()[1]
    assert job.returncode == 0, said
    assert (folder / "out/copy.csv").read_text() == (folder / "in.csv").read_text()
    assert table_size(folder) == 60000 and not litter(folder)


def check_killed_task(folder):
    job = start_gated(folder)
    process, _ = waiting_task(folder)
    assert any(file.stat().st_size for file in folder.glob(".usql-job-*/work/rows-0-2-*"))
    os.kill(process, signal.SIGKILL)
    waiting_task(folder, 1)
    finish_gated(folder, job)


def check_retries_are_bounded(folder):
    job = start_gated(folder)
    for attempt in range(3):
        os.kill(waiting_task(folder, attempt)[0], signal.SIGKILL)
    assert "task 3 of stage 1 was tried 3 times" in job.communicate()[1] and job.returncode == 1
    assert not litter(folder) and not (folder / "out").exists()


def check_error_cancels_the_rest(folder):
    make_job(folder, GATED, GATE, text=lambda n: 'a","b' if n == 30000 else "c")
    (folder / "gate").touch()
    assert "in.csv:30001: error" in run("./job", *submitted(3), "--morsel-size", "16K", status=1, cwd=folder).stderr
    assert not litter(folder) and not (folder / "out").exists()


def check_interrupt(folder):
    job = start_gated(folder)
    process, _ = waiting_task(folder)
    job.send_signal(signal.SIGINT)
    assert "no output was changed" in job.communicate()[1] and job.returncode == -signal.SIGINT
    wait_until(lambda: not os.path.exists(f"/proc/{process}/exe"), "the task to stop")
    assert not litter(folder) and not (folder / "out").exists()


def check_cancel_while_the_submitter_waits(folder):
    job = start_gated(folder)
    waiting_task(folder)
    run(USQLC, "cancel", *folder.glob(".usql-job-*"))
    said = job.communicate()[1]
    assert "cancelled" in said and said.count("error") == 1 and job.returncode == 1, said
    assert not litter(folder) and not (folder / "out").exists()


def check_first_process_of_a_container(folder):
    """The kernel gives such a process no default action for a signal."""
    namespace = ["unshare", "--user", "--pid", "--fork"]
    if subprocess.run([*namespace, "true"], capture_output=True).returncode != 0:
        return print("no PID namespace is allowed here, so the first process of one is not tried")
    make_job(folder, GATED, GATE)
    (folder / "gate").touch()
    job = subprocess.Popen([*namespace, "env", "SLURMD_NODENAME=here", "./job"], cwd=folder, stderr=subprocess.PIPE)
    assert waiting_task(folder)[0] == 1
    os.kill(int(Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text()), signal.SIGTERM)
    assert b"no output was changed" in job.communicate()[1] and job.returncode == 128 + signal.SIGTERM
    assert not litter(folder) and not (folder / "out").exists()


def check_node_down(folder):
    job = start_gated(folder)
    _, node = waiting_task(folder)
    run("scontrol", "update", f"NodeName={node}", "State=DOWN", "Reason=test")
    assert waiting_task(folder, 1)[1] != node
    finish_gated(folder, job)
    run("scontrol", "update", f"NodeName={node}", "State=RESUME")


def release(job_folder):
    with open(f"{job_folder}/arrays") as arrays:
        run("scontrol", "release", ",".join(arrays.read().split()))


def check_input_written_again_while_queued(folder):
    make_job(folder, ROWS + 'OUTPUT @rows TO "/a" USING Outputters.Csv();', rows=3)
    held = run("./job", *submitted(2), "--detach", "--sbatch=--hold", cwd=folder).stdout.strip()
    (folder / "in.csv").write_text("1,a\n" * 50)
    release(held)
    wait_until(lambda: os.path.exists(f"{held}/outcome"), "the job")
    assert "the file changed" in run(USQLC, "status", held, status=1).stderr and not (folder / "a").exists()
    run(USQLC, "cancel", held)


def check_detached_job_keeps_its_snapshot(folder):
    make_job(folder, ROWS + TABLE + "INSERT INTO T SELECT * FROM @rows;")
    run("./job", cwd=folder)
    (folder / "count.usql").write_text(COUNT)
    kept, dropped = (run(USQLC, "submit", "count.usql", "--tasks", 3, "--split-all", "--detach", "--sbatch=--hold",
                         cwd=folder).stdout.strip() for _ in range(2))
    narrowed = os.environ | {"SQUEUE_STATES": "R", "SCANCEL_STATE": "RUNNING"}
    status = run(USQLC, "status", kept, status=3, env=narrowed).stdout
    assert "0 of 3 tasks finished; waiting for Slurm: JobHeldUser" in status
    arrays = set(Path(dropped, "arrays").read_text().split())
    assert "no output was changed" in run(USQLC, "cancel", dropped, env=narrowed).stdout
    assert not arrays & set(run("squeue", "--noheader", "--format=%F").stdout.split())
    run_script(folder, "TRUNCATE TABLE T;")
    release(kept)
    wait_until(lambda: said_by(USQLC, "status", kept) == "done\n", "the job")
    assert (folder / "count.csv").read_text() == "60000\n"
    run(USQLC, "cancel", kept)
    run_script(folder, "DROP TABLE T;")
    assert not litter(folder) and not list(folder.glob(".usql-catalog/data/*"))


ALONE = [check_node_down]
TOGETHER = [check for name, check in list(globals().items()) if name.startswith("check_") and check not in ALONE]
