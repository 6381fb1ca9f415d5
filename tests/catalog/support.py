"""A data root for one test, and usqlc as a user runs it. The first argument of each test program is usqlc's path."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

USQLC = sys.argv[1]


def enter_duckdb():
    sys.path.append(str(Path(__file__).resolve().parents[2] / "tools/benchmarks"))
    import peers
    peers.enter_python()
    import duckdb
    return duckdb


class CatalogTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.work = Path(folder.name)
        self.root = self.work / "data"
        self.root.mkdir()
        self.environment = os.environ | {"XDG_CACHE_HOME": str(self.work / "cache")}

    def call(self, *command, status=0):
        done = subprocess.run([*map(str, command), "--data-root", self.root], capture_output=True, text=True,
                              env=self.environment)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr if status else done.stdout

    def build(self, name, script):
        (self.work / f"{name}.usql").write_text(script)
        self.call(USQLC, "build", self.work / f"{name}.usql", "-o", self.work / name)
        return self.work / name

    def run_script(self, script, *flags, status=0):
        (self.work / "job.usql").write_text(script)
        return self.call(USQLC, "run", self.work / "job.usql", *flags, status=status)

    def files_of(self, table):
        return self.call(USQLC, "catalog", "show", table, "--files").splitlines()

    def lines(self, name):
        return (self.root / name).read_text().splitlines()


def main():
    unittest.main(argv=[sys.argv[0], *sys.argv[2:]])
