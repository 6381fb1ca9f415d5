"""Random INSERT, UPDATE, DELETE, MERGE and TRUNCATE statements leave the rows that they leave in DuckDB.

DuckDB also reads the table's files. SEEDS=FIRST:END in the environment picks other scripts.
"""

import os
import random

import support

duckdb = support.enter_duckdb()

PARTS = range(3)


def values(rng, ids):
    return ", ".join(f"({id}, {rng.choice(PARTS)}, {rng.randrange(50)}, {rng.randrange(999)}.{rng.choice([5, 25])}m)"
                     for id in ids)


def statement(rng):
    """In U-SQL, and in DuckDB's SQL."""
    test = rng.choice([f"id % {rng.randrange(2, 9)} == 1", f"n > {rng.randrange(50)}", f"part == {rng.choice(PARTS)}",
                       f"id < {rng.randrange(40)} AND part != 1", "id == -1"])
    rows = values(rng, rng.sample(range(40), rng.randrange(1, 12)))
    source = f"(VALUES {rows}) AS s(id, part, n, price)"
    part = rng.choice(PARTS)
    route = "ON INTEGRITY VIOLATION IGNORE"
    usql, *sql = rng.choice([
        [f"INSERT INTO T {route} VALUES {rows};"],
        [f"INSERT INTO T {route} VALUES {rows};"],
        [f"INSERT INTO T {route} SELECT id + 40 AS id, part, n, price FROM T WHERE {test};"],
        [f"UPDATE T SET n = n + id, price = price * 2 WHERE {test};"],
        [f"UPDATE T SET part = (part + 1) % 3 WHERE {test};"],
        [f"UPDATE T SET n = s.n FROM {source} WHERE T.id == s.id;"],
        [f"DELETE FROM T WHERE {test};"],
        [f"MERGE INTO T USING {source} ON T.id == s.id WHEN MATCHED AND s.n < 10 THEN DELETE "
         "WHEN MATCHED THEN UPDATE SET n = T.n + s.n WHEN NOT MATCHED THEN INSERT VALUES (s.id, s.part, s.n, s.price) "
         "WHEN NOT MATCHED BY SOURCE AND T.n % 7 == 0 THEN DELETE;"],
        [f"TRUNCATE TABLE T PARTITION ({part});", f"DELETE FROM T WHERE part == {part}"],
        [f"ALTER TABLE T DROP PARTITION ({part}); ALTER TABLE T ADD PARTITION ({part});",
         f"DELETE FROM T WHERE part == {part}"],
        ["ALTER TABLE T REBUILD;", ""]])
    return usql, sql[0] if sql else usql.replace(route, "").replace("5m", "5")


class Changes(support.CatalogTest):
    def test_random_statements(self):
        for seed in range(*map(int, os.environ.get("SEEDS", "0:2").split(":"))):
            with self.subTest(seed=seed):
                self.check(random.Random(seed))

    def check(self, rng):
        oracle = duckdb.connect()
        oracle.execute("CREATE TABLE T (id int, part int, n int, price decimal(18, 2))")
        script = """DROP TABLE IF EXISTS T;
            CREATE TABLE T (id int, part int, n int, price decimal, INDEX i CLUSTERED (id))
            PARTITIONED BY (part) DISTRIBUTED BY HASH (id);
            ALTER TABLE T ADD PARTITION (0), PARTITION (1), PARTITION (2);"""
        for _ in range(4):
            for _ in range(rng.randrange(1, 5)):
                usql, sql = statement(rng)
                script += "\n" + usql
                oracle.execute(sql)
            self.run_script(script + '\nOUTPUT T TO "/seen.csv" USING Outputters.Csv();')
            expected = sorted(oracle.execute("SELECT * FROM T").fetchall())
            seen = sorted(tuple(map(float, line.split(","))) for line in self.lines("seen.csv"))
            self.assertEqual(seen, expected, script)
            files = self.files_of("T")
            query = "SELECT id, part, n, price FROM read_parquet(?, union_by_name = true)"
            self.assertEqual(sorted(oracle.execute(query, [files]).fetchall()) if files else [], expected, script)
            self.assertEqual(len(files), len(list(self.root.rglob("*.parquet"))))
            script = ""

    def test_only_affected_files_are_rewritten_and_values_widen_a_file(self):
        count = 1_200_000
        (self.root / "in.csv").write_text("".join(f"{id},{'2.25' if id > count - 9 else 1}\n" for id in range(count)))
        self.run_script("""CREATE TABLE T (INDEX i CLUSTERED (id) DISTRIBUTED BY HASH (id)) AS
            EXTRACT id int, price decimal FROM "/in.csv" USING Extractors.Csv();""")
        before = self.files_of("T")
        self.run_script("UPDATE T SET price = 7 WHERE id == 1100000;")
        after = self.files_of("T")
        self.assertGreater(len(before), 2)
        self.assertEqual(len(set(before) - set(after)), 1)
        total = duckdb.execute("SELECT count(*), sum(price) FROM read_parquet(?, union_by_name = true)", [after])
        self.assertEqual(total.fetchall(), [(count, count + 6 + 8 * 1.25)])


support.main()
