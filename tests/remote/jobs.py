"""Builds and runs jobs for the tests of this folder."""

import os
import subprocess
import unittest
from pathlib import Path

import servers

USQLC = Path(os.environ.get("USQLC", Path(__file__).resolve().parents[2] / "build/bin/usqlc"))


class JobTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = cls.enterClassContext(servers.scratch_folder())
        cls.root = cls.folder / "root"
        cls.root.mkdir()

    def start(self, command, environment):
        variables = servers.plain_environment() | {"XDG_CACHE_HOME": str(self.folder / "cache")} | environment
        return subprocess.Popen(command, cwd=self.root, env=variables, text=True, stdout=subprocess.PIPE,
                                stderr=subprocess.STDOUT)

    def command(self, script, *flags, verb="run", **parameters):
        (self.root / "job.usql").write_text(script)
        given = [word for name, value in parameters.items() for word in ("--param", f"{name}={value}")]
        return [USQLC, verb, "job.usql", *flags, *given]

    def finish(self, command, environment, status=0):
        """Returns what it printed."""
        with self.start(command, environment) as job:
            try:
                said = job.communicate(timeout=300)[0]
            finally:
                job.kill()
        self.assertEqual(job.returncode, status, said)
        return said

    def libraries(self, job):
        table = subprocess.run(["llvm-readelf-22", "-d", self.root / job], capture_output=True, text=True, check=True)
        needed = [line for line in table.stdout.splitlines() if "(NEEDED)" in line and "ld-linux" not in line]
        return {line.split("[")[1].rstrip("]") for line in needed}
