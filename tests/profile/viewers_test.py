#!/usr/bin/env python3
"""Looks at a job as users do: the page in Chromium, the bar on a terminal, and the lines in gdb and perf."""

import json
import os
import pty
import re
import select
import subprocess
import sys
import tempfile
import unittest
from html.parser import HTMLParser
from pathlib import Path

PACKAGES = Path(__file__).resolve().parents[2] / "tools/packages.sh"
CANNOT_RUN = 77

HOSTILE_KEY = "</script><img src=x onerror=document.write('owned')><!--"
HOSTILE_NAME = "<svg onload=alert(1)>&amp;'\u202e{{report}}"
SCRIPT = """// </script><script>document.write('owned')</script> <b>bold</b>
@in = EXTRACT n int, key string, name string FROM "/in/{name}.tsv" USING Extractors.Tsv();
@slow = SELECT key,
               Spin(n) AS spun
        FROM @in WHERE name != "<i>pruned";
@out = SELECT key, SUM(spun) AS total FROM @slow GROUP BY key;
OUTPUT @out TO "/<u>out.csv" USING Outputters.Csv();
"""
CODE = """#include <unistd.h>  // <img src=y>
double Spin(int n) {
  while (n == 0 && access("hold", F_OK) == 0) usleep(10000);
  double x = n;
  for (int i = 0; i < 20000; ++i) x = x * 0.999 + 1;
  return x;
}
"""
# Added to a copy of a page, to write down where the browser put each box.
MEASURE = """<script>
const boxes = [...document.querySelectorAll(".pipeline, .flow")].map((box) => box.getBoundingClientRect());
document.body.dataset.boxes = JSON.stringify(boxes);
</script>"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=300, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


class Page(HTMLParser):
    """The document as it stands once Chromium has run its script."""

    def __init__(self, path):
        super().__init__()
        self.elements = []
        self.texts = []
        self.feed(run("chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
                      "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
                      "--user-data-dir=browser", "--window-size=1400,900", "--dump-dom", Path(path).resolve().as_uri()))
        self.text = "\n".join(self.texts)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        if self.cdata_elem is None:
            self.texts.append(data)

    def named(self, tag):
        return [attributes for name, attributes in self.elements if name == tag]

    def of_class(self, name):
        return [attributes for _, attributes in self.elements if name in attributes.get("class", "").split()]


def many_pipelines(joins):
    """A script of 2 + 3 * `joins` pipelines."""
    lines = ['@r0 = EXTRACT n int, key string FROM "/in/plain.tsv" USING Extractors.Tsv();']
    for i in range(1, joins + 1):
        lines += [f"@g{i} = SELECT n % {7 * i} AS n, COUNT(*) AS c FROM @r0 GROUP BY n % {7 * i};",
                  f"@j{i} = SELECT a.n, g.c FROM @r0 AS a INNER JOIN @g{i} AS g ON a.n == g.n;",
                  f"@t{i} = SELECT c, SUM(n) AS total FROM @j{i} GROUP BY c;"]
    union = " UNION ALL ".join(f"SELECT * FROM @t{i}" for i in range(1, joins + 1))
    return "\n".join(lines + [f"@out = {union};", 'OUTPUT @out TO "/many.csv" USING Outputters.Csv();'])


class Viewers(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        Path("in").mkdir()
        Path("in", HOSTILE_NAME + ".tsv").write_text("".join(f"{n}\t{HOSTILE_KEY}\n" for n in range(6000)))
        Path("in/plain.tsv").write_text("".join(f"{n}\tkey{n}\n" for n in range(1, 500)))
        Path("in/<i>pruned.tsv").write_text("1\tx\n")
        Path("job.usql").write_text(SCRIPT)
        Path("job.usql.cpp").write_text(CODE)
        run(USQLC, "build", "job.usql", "-o", "job")

    def test_hostile_text_stays_text(self):
        run("./job", "--profile", "page.html", "--profile", "page.json")
        page = Page("page.html")
        self.assertTrue(page.of_class("drawn"))
        for text in (HOSTILE_KEY, HOSTILE_NAME, SCRIPT.splitlines()[0], "<img src=y>", "<i>pruned.tsv", "<u>out.csv",
                     "Line 4 takes", "Spin, hottest at job.usql.cpp:5", "worker 1", "2 files read"):
            self.assertIn(text, page.text)
        self.assertEqual([len(page.named(tag)) for tag in ("img", "u", "svg", "script")], [0, 0, 1, 2])
        for _, attributes in page.elements:
            self.assertFalse([name for name in attributes if name == "src" or name.startswith("on")])
            self.assertTrue(attributes.get("href", "#").startswith("#"))
        lines = json.loads(Path("page.json").read_text())["lines"]
        self.assertEqual(max(lines, key=lambda line: line["cpu_seconds"])["line"], 4)

    def test_no_boxes_overlap_among_fifty_pipelines(self):
        Path("many.usql").write_text(many_pipelines(16))
        Path("many.html").write_text(run(USQLC, "explain", "many.usql", "--html") + MEASURE)
        page = Page("many.html")
        self.assertEqual(len(page.of_class("pipeline")), 50)
        boxes = json.loads(page.named("body")[0]["data-boxes"])
        for index, a in enumerate(boxes):
            for b in boxes[:index]:
                self.assertFalse(a["left"] < b["right"] and b["left"] < a["right"]
                                 and a["top"] < b["bottom"] and b["top"] < a["bottom"], (a, b))

    def test_a_terminal_gets_a_bar_that_is_erased(self):
        Path("hold").touch()
        child, terminal = pty.fork()
        if child == 0:
            os.execve("./job", ["./job"], {"TERM": "xterm"})
        shown = b""
        try:
            while select.select([terminal], [], [], 60)[0]:
                shown += os.read(terminal, 4096)
                if b"/s" in shown:
                    Path("hold").unlink(missing_ok=True)
        except OSError:
            os.close(terminal)
        Path("hold").unlink(missing_ok=True)
        self.assertEqual(os.waitpid(child, 0)[1], 0)
        self.assertRegex(shown, rb"\[[#.]+\] \d+% of .*B/s")
        self.assertTrue(shown.endswith(b"\r\x1b[K"))

    def test_gdb_shows_lines(self):
        shown = run("gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-ex", "break job.usql.cpp:5",
                    "-ex", "run", "-ex", "backtrace", "./job")
        if "Could not trace" in shown or "No stack" in shown:
            self.skipTest("this system does not allow debugging")
        self.assertRegex(shown, r"Spin .*job\.usql\.cpp:5")
        self.assertRegex(shown, r"job\.usql:4")

    def test_perf_shows_pipelines_and_lines(self):
        record = ["perf", "record", "--no-buildid-cache", "-e", "cpu-clock:u", "-o", "perf.data", "./job"]
        if subprocess.run(record, capture_output=True).returncode != 0:
            self.skipTest("this system does not allow perf")
        pipeline = re.search(r"usql\.pipeline1\.scan\.line2", run("perf", "report", "--stdio"))
        self.assertTrue(pipeline)
        self.assertRegex(run("perf", "annotate", "--stdio", "-l", pipeline[0]), r"job\.usql")


if __name__ == "__main__":
    USQLC = os.path.abspath(sys.argv.pop(1))
    install = 'source "$0" && install_packages chromium fonts-dejavu-core gdb linux-perf binutils'
    if subprocess.run(["bash", "-c", install, PACKAGES]).returncode != 0:
        sys.exit(CANNOT_RUN)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        unittest.main()
