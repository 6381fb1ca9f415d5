"""Federated queries against PostgreSQL. DuckDB, given the same rows as a file, says what they should give."""

import csv
import datetime
import decimal
import io
import random
import socket
import subprocess
import sys
import uuid
from pathlib import Path

import servers
from jobs import JobTest

sys.path.append(str(Path(__file__).resolve().parents[2] / "tools/benchmarks"))
import peers  # noqa: E402

PICK = random.Random(1)
WORDS = ["", "Oslo", "oslo", "Oslo ", "O'slo; --", "Köln", "東京 😀", 'a "b",\nc']
GUIDS = [uuid.UUID(int=PICK.getrandbits(128)) for _ in range(4)]
NOON = datetime.datetime(2016, 2, 29, 12)


def moment():
    return NOON + datetime.timedelta(microseconds=PICK.choice([0, 1, -1, PICK.randrange(-10**13, 10**13)]))


# For each column: its type in PostgreSQL, in a script and in DuckDB, and a random value as text.
COLUMNS = {
    "flag": ("boolean", "bool?", "BOOLEAN", lambda: PICK.choice(["true", "false"])),
    "small": ("smallint", "short?", "SMALLINT", lambda: PICK.choice([-32768, 32767, PICK.randrange(-5, 5)])),
    "whole": ("integer", "int?", "INTEGER", lambda: PICK.randrange(-2**31, 2**31)),
    "wide": ("bigint", "long?", "BIGINT", lambda: PICK.choice([-2**63, 2**63 - 1, PICK.randrange(-2**60, 2**60)])),
    "single": ("real", "float?", "FLOAT", lambda: PICK.choice([0.1, round(PICK.uniform(-9, 9), 5)])),
    "real": ("double precision", "double?", "DOUBLE", lambda: PICK.choice([0.1 + 0.2, 1e300, PICK.gauss(0, 9)])),
    "price": ("numeric(20, 4)", "decimal?", "DECIMAL(20, 4)",
              lambda: decimal.Decimal(PICK.choice([12500, PICK.randrange(-10**19, 10**19)])).scaleb(-4)),
    "word": ("varchar(20) COLLATE folding", "string", "VARCHAR", lambda: PICK.choice(WORDS)),
    "padded": ("char(5)", "string", "VARCHAR", lambda: PICK.choice(["a    ", "abcde"])),
    "essay": ("text", "string", "VARCHAR", lambda: PICK.choice(WORDS) * PICK.choice([1, 1, 1, 70, 900])),
    "day": ("date", "DateTime?", "TIMESTAMP", lambda: moment().date()),
    "moment": ("timestamp", "DateTime?", "TIMESTAMP", moment),
    "zoned": ("timestamptz", "DateTime?", "TIMESTAMP", moment),
    "guid": ("uuid", "Guid?", "UUID", lambda: PICK.choice(GUIDS)),
    "blob": ("bytea", "byte[]", "BLOB", lambda: "\\x" + PICK.randbytes(PICK.choice([0, 3, 255, 256, 700])).hex()),
}
LEAP = "new DateTime(2016, 2, 29, 12, 0, 0)"
# Each in a script and in DuckDB, and the column that the server should be asked about, if any.
FILTERS = [
    ("true", "true", None), ("flag == true", "flag", "flag"), ("flag != true", "flag IS DISTINCT FROM true", None),
    ("small >= -1", "small >= -1", "small"), ("small < 100000", "small < 100000", "small"),
    ("0 > whole", "whole < 0", "whole"), ("whole == null", "whole IS NULL", None),
    ("wide == long.MinValue", f"wide = {-2**63}", "wide"), ("single == 0.1f", "single = 0.1::FLOAT", "single"),
    ("real <= 0.1 + 0.2", "real <= 0.1::DOUBLE + 0.2::DOUBLE", "real"), ("price == 1.25m", "price = 1.25", "price"),
    ("price > -7.00001m", "price > -7.00001", "price"), ('word == "Oslo"', "word = 'Oslo'", "word"),
    ('word == "O\'slo; --"', "word = 'O''slo; --'", "word"), ('word != "Oslo"', "word IS DISTINCT FROM 'Oslo'", None),
    ('word == "Köln"', "word = 'Köln'", None), ('padded == "a    "', "padded = 'a    '", None),
    ('essay == ""', "essay = ''", "essay"), (f"day < {LEAP}", f"day < '{NOON}'", "day"),
    (f"moment > {LEAP}", f"moment > '{NOON}'", "moment"), (f"zoned == {LEAP}", f"zoned = '{NOON}'", "zoned"),
    (f'guid == new Guid("{GUIDS[0]}")', f"guid = '{GUIDS[0]}'", "guid"),
]
SOURCE = """CREATE DATA SOURCE IF NOT EXISTS Shop FROM SQLSERVER
            WITH (CREDENTIAL = Shop, PROVIDER_STRING = "Initial Catalog=postgres;Trusted_Connection=False");"""
EVERY_TYPE = "bool, short, int, long, float, double, decimal, string, DateTime, Guid, byte[]"
ROW_COUNT = 2500


def as_csv(rows):
    """A null is an empty field with no quotes."""
    cell = lambda value: "" if value is None else '"' + str(value).replace('"', '""') + '"'  # noqa: E731
    return "".join(",".join(map(cell, row)) + "\n" for row in rows)


class PostgresTest(JobTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        peers.install_python_peers()
        cls.server = cls.enterClassContext(servers.postgres(cls.folder / "server"))
        rows = as_csv([number, *(None if PICK.random() < 0.15 else column[3]() for column in COLUMNS.values())]
                      for number in range(ROW_COUNT))
        (cls.root / "things.csv").write_text(rows)
        (cls.root / "orders.csv").write_text(as_csv((n, PICK.randrange(ROW_COUNT + 99)) for n in range(4000)))
        cls.server.execute(f"""
            CREATE COLLATION folding (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
            CREATE TABLE things (id int NOT NULL, {", ".join(f"{name} {kind[0]}" for name, kind in COLUMNS.items())});
            SET TIME ZONE 'UTC'; ALTER DATABASE postgres SET timezone = 'Asia/Tokyo';
            CREATE SCHEMA "o]dd"; CREATE TABLE "o]dd"."a ""b" ("Mixed ""Case" int, n numeric, t time);
            INSERT INTO "o]dd"."a ""b" VALUES (7, 1.50, '01:02:03');
            COPY things FROM STDIN CSV;\n{rows}\\.\n""")

    def run_script(self, script, status=0, environment=None):
        variables = {"TZ": "America/New_York"} | (self.server.environment if environment is None else environment)
        return self.finish(self.command(SOURCE + script), variables, status)

    def query(self, select, status=0, before="", environment=None):
        script = f'{before} @r = {select}; OUTPUT @r TO "/r.csv" USING Outputters.Csv(quoting : false);'
        said = self.run_script(script, status, environment)
        return said if status else (self.root / "r.csv").read_text()

    def check_join(self, remotable):
        """Returns the statements that the server saw."""
        declared = ", ".join(f"{name} {kind[1]}" for name, kind in COLUMNS.items())
        script = f"""ALTER DATA SOURCE Shop SET REMOTABLE_TYPES = ({remotable}); DROP TABLE IF EXISTS Things;
                     CREATE EXTERNAL TABLE Things (id int, {declared}) FROM Shop LOCATION "public.Things";
                     @orders = EXTRACT number int, thing int FROM "/orders.csv" USING Extractors.Csv();"""
        for index, (test, _, _) in enumerate(FILTERS):
            selected, options = ("t.*", 'columnOptions : "8:20.4"') if index == 0 else ("t.id", "")
            table = "Things" if index % 2 else 'EXTERNAL Shop LOCATION "things"'
            script += f"""@t{index} = SELECT * FROM {table} WHERE {test};
                          @j{index} = SELECT o.number, {selected} FROM @orders AS o
                                      JOIN @t{index} AS t ON o.thing == t.id;
                          OUTPUT @j{index} TO "/j{index}.parquet" USING Outputters.Parquet({options});"""
        log = self.folder / "server/server.log"
        start = log.stat().st_size
        self.run_script(script)

        cast = ", ".join("unhex(blob[3:]) AS blob" if name == "blob" else f"{name}::{kind[2]} AS {name}"
                         for name, kind in COLUMNS.items())
        sql = f"""SET TimeZone = 'UTC';
                  CREATE TABLE things AS SELECT id::INT AS id, {cast} FROM read_csv('things.csv', header = false,
                      all_varchar = true, allow_quoted_nulls = false, names = {["id", *COLUMNS]});
                  CREATE TABLE orders AS FROM read_csv('orders.csv', header = false, names = ['number', 'thing']);"""
        for index, (_, test, _) in enumerate(FILTERS):
            selected = "things.*" if index == 0 else "id"
            theirs = f"SELECT number, {selected} FROM orders JOIN things ON thing = id WHERE {test}"
            ours = f"FROM 'j{index}.parquet'"
            sql += f"""SELECT (SELECT count(*) FROM (({theirs} EXCEPT ALL {ours})
                                                     UNION ALL ({ours} EXCEPT ALL {theirs}))),
                              (SELECT count(*) > 0 FROM ({theirs}));"""
        done = subprocess.run([peers.DUCKDB, "-csv", "-noheader", "-bail"], cwd=self.root, text=True,
                              input="SET autoinstall_known_extensions = false;" + sql, capture_output=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        answers = dict(zip((test for test, _, _ in FILTERS), csv.reader(io.StringIO(done.stdout)), strict=True))
        self.assertEqual({test: answer for test, answer in answers.items() if answer != ["0", "true"]}, {})
        return [line for line in log.read_bytes()[start:].decode().splitlines() if '"things"' in line]

    def test_join_with_pushdown(self):
        conditions = [line.partition(" WHERE ")[2] for line in self.check_join(EVERY_TYPE) if " WHERE " in line]
        self.assertEqual(sorted(line.split('"')[1] for line in conditions),
                         sorted(name for _, _, name in FILTERS if name))

    def test_join_without_pushdown(self):
        statements = self.check_join("")
        self.assertEqual([line for line in statements if " WHERE " in line], [])
        self.assertTrue(any('SELECT "id", "flag" FROM' in line for line in statements), statements)

    def test_execute_and_quoted_names(self):
        self.assertEqual(self.query('SELECT * FROM EXTERNAL Shop LOCATION "[o]]dd].[a \\"b]"'), "7,1.50,01:02:03\n")
        self.assertEqual(self.query('SELECT COUNT(*) AS n FROM EXTERNAL Shop LOCATION "things"'), f"{ROW_COUNT}\n")
        self.assertEqual(self.query("""SELECT SUM(x.n) AS total, MAX(x.l) AS most FROM EXTERNAL Shop EXECUTE
                                       "SELECT 'unused' AS u, n, n AS l FROM generate_series(1, 50000) AS n" AS x"""),
                         "1250025000,50000\n")
        self.assertEqual(self.query("""SELECT * FROM EXTERNAL Shop EXECUTE
                                       "SELECT t.id FROM (SELECT -1 AS n) AS a LEFT JOIN things AS t ON t.id = n" """),
                         "\n")

    def test_failure_after_many_rows_fails_the_job(self):
        for fault in ("1 / (n - 30000)", "CASE WHEN n = 30000 THEN pg_terminate_backend(pg_backend_pid()) END"):
            said = self.query(f"""SELECT * FROM EXTERNAL Shop EXECUTE
                                  "SELECT {fault} AS x FROM generate_series(1, 50000) AS n" """, 1)
            self.assertIn("data source 'Shop' failed", said)

    def test_dates_that_no_datetime_holds(self):
        select = """SELECT * FROM EXTERNAL Shop EXECUTE "SELECT 1 AS n, '{}'::{} AS x; " """
        for value, kind in [("-infinity", "date"), ("infinity", "timestamp"), ("0044-03-15 BC", "timestamptz"),
                            ("12000-01-01", "date")]:
            self.assertIn("has a value that DateTime? cannot hold", self.query(select.format(value, kind), 1))
        self.assertEqual(self.query(select.format("0001-01-01 02:00:00.25+01", "timestamptz")),
                         "1,0001-01-01T01:00:00.2500000\n")

    def test_nothing_is_written(self):
        self.assertIn("data source 'Shop' failed", self.query(
            'SELECT * FROM EXTERNAL Shop EXECUTE "DELETE FROM things RETURNING id"', 1))
        self.assertIn("does not exist", self.query(
            'SELECT * FROM EXTERNAL Shop LOCATION "things; DROP TABLE things"', 1))
        self.assertEqual(self.server.execute("SELECT count(*) FROM things"), f"{ROW_COUNT}\n")

    def test_columns_that_do_not_fit(self):
        for columns, cause in [("nothing int", "has no column 'nothing'"), ("wide int?", "read as long, not as int"),
                               ("whole int", "column 'whole' is null; declare it as int?")]:
            table = f'CREATE EXTERNAL TABLE Unfit ({columns}) FROM Shop LOCATION "things";'
            self.assertIn(cause, self.query("SELECT * FROM Unfit", 1, table))
        table = 'CREATE EXTERNAL TABLE Wider (Id long, small decimal?) FROM Shop LOCATION "things";'
        self.assertEqual(self.query("SELECT MAX(Id) AS i, MIN(small) AS s FROM Wider", 0, table),
                         f"{ROW_COUNT - 1},-32768\n")

    def test_clear_errors_that_hold_no_secret(self):
        closed = self.enterContext(socket.socket())
        closed.bind((servers.HOST, 0))
        select = 'SELECT * FROM EXTERNAL Shop LOCATION "things"'
        for environment, cause in [({}, "set USQL_CREDENTIAL_SHOP"),
                                   (self.server.variables(self.server.port, "hunter2"), "refused the credentials"),
                                   (self.server.variables(closed.getsockname()[1], "hunter2"), "does not answer")]:
            said = self.query(select, 1, environment=environment)
            self.assertIn(cause, said)
            self.assertNotRegex(said, f'hunter2|{servers.HOST}|"usql"')
        elsewhere = 'ALTER DATA SOURCE Shop SET PROVIDER_STRING = "Database=absent";'
        self.assertIn("no such database", self.query(select, 1, elsewhere))

    def test_stored_definitions_and_libraries(self):
        self.run_script('CREATE EXTERNAL TABLE Kept (id int) FROM Shop LOCATION "things";')
        script = '@r = SELECT MAX(id) AS m FROM Kept; OUTPUT @r TO "/kept.csv" USING Outputters.Csv();'
        self.finish(self.command(script, "-o", "job", verb="build"), {})
        self.assertEqual(self.libraries("job"), {"libodbc.so.2", "libm.so.6", "libc.so.6"})
        self.finish(["./job"], self.server.environment)
        self.assertEqual((self.root / "kept.csv").read_text(), f"{ROW_COUNT - 1}\n")
        for path in self.root.rglob("*"):
            self.assertFalse(path.is_file() and self.server.secret.encode() in path.read_bytes(), path)
