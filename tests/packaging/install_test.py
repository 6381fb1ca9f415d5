"""Installs the build, moves the prefix, and uses it as someone without the sources would."""

import gzip
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("USQL_BUILD_FOLDER", SOURCES / "build"))

SCRIPT = """@rows = EXTRACT n int FROM "/in.csv" USING Extractors.Csv();
@result = SELECT Shop.Price(n) AS price FROM @rows;
OUTPUT @result TO "/out.csv" USING Outputters.Csv();
"""
COLUMNS = """@days = EXTRACT n int, note string, day DateTime FROM "/{day:yyyy}.parquet" USING Extractors.Parquet();
OUTPUT @days TO "/out.parquet" USING Outputters.Parquet();
"""
CODE = """#include <usql/usql.h>
#include "rate.h"
namespace Shop { int Price(int n) { return n * kRate; } }
"""
PROJECT = """cmake_minimum_required(VERSION 4.4)
project(shop CXX)
find_package(usqlc REQUIRED)
add_library(tax STATIC tax/tax.cpp)
target_include_directories(tax PUBLIC tax "tax rates")
add_library(fee INTERFACE)
target_include_directories(fee INTERFACE "more headers" unused)
usql_add_job(prices SCRIPT job.usql CODE price.cpp INCLUDE_DIRECTORIES headers LIBRARIES tax fee
             OPTIONS --cpu x86-64-v3)
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


class Installed(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.scratch = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.first_prefix, cls.prefix = cls.scratch / "first", cls.scratch / "moved here"
        subprocess.run(["cmake", "--install", BUILD, "--prefix", cls.first_prefix], check=True, stdout=subprocess.PIPE)
        # A plain copy, which gives every file a new time.
        shutil.copytree(cls.first_prefix, cls.prefix, symlinks=True, copy_function=shutil.copy)
        shutil.rmtree(cls.first_prefix)
        cls.usqlc = cls.prefix / "bin/usqlc"

    def setUp(self):
        self.folder = self.scratch / f"{self._testMethodName} folder"
        write(self.folder, {"job.usql": SCRIPT, "in.csv": "7\n"})

    def run_command(self, *command, cwd=None):
        environment = {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": str(self.scratch)}
        done = subprocess.run(command, cwd=cwd or self.folder, env=environment, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def price_from(self, *command):
        self.run_command(*command)
        return int((self.folder / "out.csv").read_text())

    def test_no_file_leads_back_to_where_it_came_from(self):
        for path in self.prefix.rglob("*"):
            self.assertFalse(path.is_symlink(), path)
            content = path.read_bytes() if path.is_file() else b""
            for folder in (SOURCES, BUILD, self.first_prefix):
                self.assertFalse(os.fsencode(folder) + b"/" in content, f"{path} names {folder}")

    def test_every_archive_that_the_compiler_names_is_there(self):
        names = set(re.findall(rb"libusql_\w+\.a", (self.prefix / "libexec/usqlc-compile").read_bytes()))
        self.assertEqual({name.decode() for name in names}, {path.name for path in self.prefix.glob("lib/usqlc/*.a")})

    def test_code_behind_runs_with_and_without_the_precompiled_header(self):
        write(self.folder, {"job.usql.cpp": CODE, "rate.h": "constexpr int kRate = 3;"})
        self.assertEqual(self.price_from(self.usqlc, "run", "job.usql", "--cpu", "x86-64"), 21)
        # usqlc falls back to the header's source in silence, so that is spoiled. Clang checks only its size.
        source = self.prefix / "lib/usqlc/include/precompiled.h"
        text = source.read_text()
        self.addCleanup(source.write_text, text)
        source.write_text("#error".ljust(len(text)))
        self.assertEqual(self.price_from(self.usqlc, "run", "job.usql"), 21)

    def test_the_same_sources_give_the_same_bytes(self):
        jobs = []
        for folder, usqlc in ((self.folder / "one", self.usqlc), (self.folder / "another/one", BUILD / "bin/usqlc")):
            write(folder, {"job.usql": SCRIPT + COLUMNS, "job.usql.cpp": CODE, "rate.h": "constexpr int kRate = 3;"})
            self.run_command(usqlc, "build", "job.usql", "-o", "job", cwd=folder)
            jobs.append((folder / "job").read_bytes())
        self.assertTrue(jobs[0] == jobs[1])

    def test_a_project_rebuilds_its_job_when_any_source_changes(self):
        write(self.folder, {
            "CMakeLists.txt": PROJECT, "headers/rate.h": "constexpr int kRate = 3;", "tax/tax.h": "int tax();",
            "tax/tax.cpp": "int tax() { return 100; }", "more headers/fee.h": "constexpr int kFee = 0;",
            "tax rates/levy.h": "constexpr int kLevy = 0;",
            "price.cpp": '#include "tax.h"\n#include "fee.h"\n#include "levy.h"\n'
            + CODE.replace("* kRate", "* kRate + tax() + kFee + kLevy")})
        self.run_command("cmake", "-S", ".", "-B", "out", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={self.prefix}")
        extra = SCRIPT.replace("Shop.Price(n)", "Extra.Half(Shop.Price(n))")
        for change, price in (({}, 121), ({"headers/rate.h": "constexpr int kRate = 5;"}, 135),
                              ({"tax/tax.cpp": "int tax() { return 201; }"}, 236),
                              ({"job.usql": extra, "job.usql.cpp": "namespace Extra { int Half(int n) { return n; } }"},
                               236),
                              ({"job.usql.cpp": "namespace Extra { int Half(int n) { return n / 2; } }"}, 118)):
            write(self.folder, change)
            self.run_command("ninja", "-C", "out")
            self.assertEqual(self.price_from("out/jobs/prices"), price, change)
        self.assertNotIn("U-SQL job", self.run_command("ninja", "-C", "out"))

    def test_the_man_page_and_the_completion_know_the_commands_and_flags(self):
        page = gzip.decompress((self.prefix / "share/man/man1/usqlc.1.gz").read_bytes()).decode().replace("\\-", "-")
        for words in ("usqlc run", "usqlc explain", "--syntax-only", "--memory SIZE"):
            self.assertIn(words, page)
        self.assertNotIn("Needs:", page)
        ask = 'source "$0"; COMP_WORDS=(usqlc "$@"); COMP_CWORD=$#; _usqlc; echo "${COMPREPLY[@]}"'
        script = self.prefix / "share/bash-completion/completions/usqlc"
        for words, offered in ((["bu"], "build"), (["check", "--sy"], "--syntax-only"), (["build", "--sy"], ""),
                               (["run", "job.usql", "--mem"], "--memory"), (["run", "j"], ""),
                               (["submit", "--thr"], "--threads")):
            self.assertEqual(self.run_command("bash", "-c", ask, script, *words).strip(), offered)


if __name__ == "__main__":
    unittest.main()
