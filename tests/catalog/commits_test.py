"""Commits under SIGKILL and beside other jobs."""

import random
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import support

TABLE = "(id int, n int, INDEX i CLUSTERED (n) DISTRIBUTED BY HASH (id))"
ROWS = 300

# Stands still, with its snapshot taken, from when it makes the file `waiting` until there is a file `go`.
GATE = """
#include <fcntl.h>
#include <unistd.h>
#include <string>
USQL_THREAD_SAFE bool Gate(const std::string& folder) {
  close(creat((folder + "/waiting").c_str(), 0600));
  while (access((folder + "/go").c_str(), F_OK) != 0) usleep(1000);
  return true;
}"""


class Commits(support.CatalogTest):
    def start(self, job, *flags):
        return subprocess.Popen([job, "--data-root", self.root, *flags], stderr=subprocess.PIPE, text=True)

    def test_killed_jobs_change_all_or_nothing(self):
        (self.root / "in.csv").write_text("".join(f"{n}\n" for n in range(ROWS)))
        self.run_script(f"CREATE TABLE Log {TABLE}; CREATE TABLE Latest {TABLE};")
        writer = self.build("writer", """DECLARE EXTERNAL @id int = 0;
            @rows = SELECT @id AS id, n FROM (EXTRACT n int FROM "/in.csv" USING Extractors.Csv()) AS e;
            INSERT INTO Log SELECT * FROM @rows;
            DELETE FROM Latest;
            INSERT INTO Latest SELECT * FROM @rows;
            OUTPUT (SELECT DISTINCT id FROM @rows) TO "/written.csv" USING Outputters.Csv();""")
        reader = self.build("reader", "".join(
            f'OUTPUT (SELECT id, COUNT(*) AS n FROM {table} GROUP BY id) TO "/{table}.csv" ORDER BY id '
            "USING Outputters.Csv();" for table in ("Log", "Latest")))
        began = time.monotonic()
        self.call(writer)
        patience = time.monotonic() - began
        rng = random.Random(1)
        committed, kills, id = [0], 0, 0
        while kills < 200:
            id += 1
            job = self.start(writer, "--param", f"id={id}")
            time.sleep(rng.random() * patience)
            job.kill()
            job.communicate()
            self.assertIn(job.returncode, (0, -signal.SIGKILL))
            kills += job.returncode != 0
            # So that kills fall all over a job's life, however fast this machine is just now.
            patience *= 1.05 if job.returncode else 0.75
            self.call(reader)
            if job.returncode == 0 or self.lines("written.csv") == [str(id)]:
                committed.append(id)
            self.assertEqual(self.lines("Log.csv"), [f"{each},{ROWS}" for each in committed])
            self.assertEqual(self.lines("Latest.csv"), [f"{committed[-1]},{ROWS}"])
            self.assertEqual(self.lines("written.csv"), [str(committed[-1])])
        self.call(writer)
        kept = [path for path in self.root.rglob("*") if path.is_file()]
        self.assertEqual(len(kept), len(committed) + 2 + len(["lock", "metadata.db", "in", "written", "Log", "Latest"]))

    def test_concurrent_inserts_all_land(self):
        writer = self.build("writer", f"""DECLARE EXTERNAL @id int = 0;
            CREATE DATABASE IF NOT EXISTS Shared;
            CREATE TABLE IF NOT EXISTS Shared.dbo.T (id int, part int, INDEX i CLUSTERED (id))
            PARTITIONED BY (part) DISTRIBUTED BY HASH (id);
            ALTER TABLE Shared.dbo.T ADD IF NOT EXISTS PARTITION (@id / 10);
            INSERT INTO Shared.dbo.T PARTITION (@id / 10) VALUES (@id), (@id + {ROWS});""")
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda id: self.call(writer, "--param", f"id={id}"), range(160)))
        self.run_script('OUTPUT Shared.dbo.T TO "/all.csv" ORDER BY id USING Outputters.Csv();')
        self.assertEqual(self.lines("all.csv"), [f"{id + more},{id // 10}" for more in (0, ROWS) for id in range(160)])

    def test_later_commit_fails_unless_both_append_and_readers_keep_their_files(self):
        changes = {"read": 'OUTPUT T TO "/seen.csv" USING Outputters.Csv();', "insert": "INSERT INTO T VALUES (2, 2);",
                   "update": "UPDATE T SET n = 9;", "truncate": "TRUNCATE TABLE T;",
                   "recreate": f"DROP TABLE T; CREATE TABLE T {TABLE}; INSERT INTO T VALUES (1, 1);"}
        self.run_script(f"CREATE TABLE T {TABLE};")
        (self.work / "gated.usql.cpp").write_text("#include <usql/usql.h>" + GATE)
        jobs = {name: self.build(name, script) for name, script in changes.items()}
        for later, script in changes.items():
            gated = self.build("gated", f'{script} OUTPUT (SELECT Gate("{self.work}") AS ok FROM (VALUES (1)) AS v(n)) '
                                        'TO "/gate.csv" USING Outputters.Csv();')
            for earlier in list(changes)[1:]:
                with self.subTest(later=later, earlier=earlier):
                    self.call(jobs["recreate"])
                    for path in (self.work / "waiting", self.work / "go", self.root / "gate.csv"):
                        path.unlink(missing_ok=True)
                    job = self.start(gated)
                    while not (self.work / "waiting").exists() and job.poll() is None:
                        time.sleep(0.002)
                    self.call(jobs[earlier])
                    files = self.files_of("T")
                    (self.work / "go").touch()
                    said = job.communicate()[1]
                    succeeds = later == "read" or later == earlier == "insert"
                    self.assertEqual([job.returncode == 0, (self.root / "gate.csv").exists()], [succeeds] * 2, said)
                    if later == "read":
                        self.assertEqual(self.lines("seen.csv"), ["1,1"])
                    if not succeeds:
                        self.assertIn("another job changed table 'master.dbo.T'", said)
                        self.assertEqual(self.files_of("T"), files)


support.main()
