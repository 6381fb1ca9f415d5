"""The catalog on disk: each released format opens, and what cannot be opened is named."""

import shutil
import sqlite3
from pathlib import Path

import support

FIXTURES = Path(__file__).parent / "fixtures"


class Stored(support.CatalogTest):
    def install(self, fixture):
        shutil.rmtree(self.root / ".usql-catalog", ignore_errors=True)
        shutil.copytree(fixture / "catalog", self.root / ".usql-catalog")
        return self.root / ".usql-catalog/metadata.db"

    def test_each_released_format_opens_whole_and_takes_changes(self):
        for fixture in FIXTURES.iterdir():
            self.install(fixture)
            self.assertEqual(self.call(support.USQLC, "catalog", "list"), (fixture / "list.txt").read_text())
            self.run_script((fixture / "read.usql").read_text())
            self.assertEqual(self.lines("all.txt"), (fixture / "all.txt").read_text().splitlines())
            self.run_script("ALTER TABLE Kept.Sales.Orders REBUILD;")
            self.run_script((fixture / "read.usql").read_text())
            self.assertEqual(self.lines("all.txt"), (fixture / "all.txt").read_text().splitlines())

    def test_newer_and_damaged_catalogs_are_refused(self):
        metadata = self.install(FIXTURES / "1")
        job = self.build("reader", 'OUTPUT (SELECT id FROM Kept.Sales.Orders) TO "/out.csv" USING Outputters.Csv();')
        Path(self.files_of("Kept.Sales.Orders")[0]).unlink()
        self.assertIn("cannot read this file of table Kept.Sales.Orders", self.call(job, status=1))
        with sqlite3.connect(metadata) as connection:
            connection.execute("PRAGMA user_version = 1000")
        for said in (self.call(job, status=1), self.call(support.USQLC, "catalog", "list", status=1),
                     self.run_script("CREATE SCHEMA New;", status=1)):
            self.assertIn("metadata.db: error: the catalog has format version 1000", said)
        for content in (b"", b"not a database" * 100):
            metadata.write_bytes(content)
            self.assertIn("metadata.db: error:", self.run_script("CREATE SCHEMA New;", status=1))
            self.assertEqual(metadata.read_bytes(), content)

    def test_run_follows_a_changed_definition_and_show_prints_it(self):
        for number in (1, 2):
            view = f"CREATE VIEW [a b] AS SELECT * FROM (VALUES ({number})) AS v(n);"
            self.run_script("DROP VIEW IF EXISTS [a b];" + view)
            self.run_script('OUTPUT [a b] TO "/out.csv" USING Outputters.Csv();')
            self.assertEqual(self.lines("out.csv"), [str(number)])
            self.assertEqual(self.call(support.USQLC, "catalog", "show", "master..[a b]"), view + "\n")
        self.assertIn("has no 'b'", self.call(support.USQLC, "catalog", "show", "b", status=1))

    def test_a_script_that_changes_nothing_makes_no_catalog(self):
        self.run_script("USE master; DROP TABLE IF EXISTS T;")
        self.assertEqual(list(self.root.iterdir()), [])


support.main()
