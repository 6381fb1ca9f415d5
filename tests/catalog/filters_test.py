"""Random filters, joins and groups over tables give DuckDB's answers, wherever the plan moves their conditions.

The tables have several row groups, nulls, and columns with and without dictionaries. SEEDS=FIRST:END in the
environment picks other queries.
"""

import os
import random

import support

duckdb = support.enter_duckdb()

SIZES = {"F": 300_000, "D": 20_000, "S": 40}
COLUMNS = """id long, few int?, many long?, price decimal, day DateTime, tag string, name string"""
ROWS = """SELECT i AS id, CASE WHEN hash(i, 1) % 9 > 0 THEN hash(i, 2) % 50 END AS few,
    CASE WHEN hash(i, 3) % 20 > 0 THEN hash(i, 4) % 40000 END::BIGINT - 100 AS many,
    (hash(i, 5) % 600 / 10)::DECIMAL(9, 2) AS price, DATE '2020-01-01' + (i // 500 + hash(i, 6) % 9)::INT AS day,
    'tag' || hash(i, 7) % 12 AS tag, 'n' || hash(i, 8) % 900000 AS name FROM range(?) t(i)"""


def condition(rng, sides, depth=2):
    """In U-SQL, and in SQL with C#'s meaning of null."""
    if depth > 0 and rng.random() < 0.6:
        word = rng.choice([" AND ", " AND ", " OR "])
        return ["(" + word.join(pair) + ")" for pair in zip(*(condition(rng, sides, depth - 1) for _ in range(2)))]
    t, n, order = rng.choice(sides), rng.randrange(50), rng.choice(["<", ">="])
    return rng.choice([
        [f"{t}.few == {n}", f"{t}.few IS NOT DISTINCT FROM {n}"],
        [f"{t}.few != {n}", f"{t}.few IS DISTINCT FROM {n}"],
        [f"{t}.few IS NULL"] * 2,
        [f"{t}.many {order} {n * 700}"] * 2,
        [f"{t}.id {order} {n ** 3}"] * 2,
        [f"{t}.few {order} {t}.many"] * 2,
        [f"{t}.price {order} {n}.5m", f"{t}.price {order} {n}.5"],
        [f"{t}.day {order} new DateTime(2020, {n % 12 + 1}, 3)", f"{t}.day {order} DATE '2020-{n % 12 + 1}-3'"],
        [f'{t}.tag IN ("tag{n % 12}", "tag3")', f"{t}.tag IN ('tag{n % 12}', 'tag3')"],
        [f'{t}.name LIKE "%{n}%"', f"{t}.name LIKE '%{n}%'"]])


def query(rng):
    usql = sql = "F AS f"
    sides = ["f"]
    for table in rng.sample(["D", "S"], rng.choice([0, 0, 1, 2])):
        side = table.lower()
        left, right = f"{rng.choice(sides)}.{rng.choice(['few', 'many', 'id'])}", f"{side}.{rng.choice(['many', 'id'])}"
        kind = rng.choice(["INNER JOIN"] * 3 + ["LEFT OUTER JOIN", "RIGHT OUTER JOIN", "SEMIJOIN", "ANTISEMIJOIN"])
        extra = condition(rng, [side], 1)
        if right.endswith("many"):
            extra = [f"{text} AND {side}.id < 200" for text in extra]
        usql += f" {kind} {table} AS {side} ON {left} == {right} AND {extra[0]}"
        kind = {"SEMIJOIN": "SEMI JOIN", "ANTISEMIJOIN": "ANTI JOIN"}.get(kind, kind)
        sql += f" {kind} {table} AS {side} ON {left} IS NOT DISTINCT FROM {right} AND {extra[1]}"
        sides += [side] if "SEMI" not in kind and "ANTI" not in kind else []
    test = condition(rng, sides)
    folds = f"COUNT(*) AS n, SUM(f.id) AS ids, SUM({sides[-1]}.many) AS many, MAX({rng.choice(sides)}.name) AS name"
    keys = ", ".join(rng.sample(["f.tag", "f.few", "f.price"], rng.randrange(3)))
    head, tail = (f"SELECT {keys}, {folds}", f" GROUP BY {keys}") if keys else (f"SELECT {folds}", "")
    return f"{head} FROM {usql} WHERE {test[0]}{tail}", f"{head} FROM {sql} WHERE {test[1]}{tail}"


class Filters(support.CatalogTest):
    def test_random_queries(self):
        oracle = duckdb.connect()
        script = ""
        for table, size in SIZES.items():
            oracle.execute(f"CREATE TABLE {table} AS {ROWS}", [size])
            oracle.execute(f"COPY {table} TO '{self.root}/{table}.csv' (HEADER false)")
            script += f"""CREATE TABLE {table} (INDEX i CLUSTERED (id) DISTRIBUTED BY HASH (id)) AS
                EXTRACT {COLUMNS} FROM "/{table}.csv" USING Extractors.Csv();"""
        self.run_script(script)
        for seed in range(*map(int, os.environ.get("SEEDS", "0:2").split(":"))):
            rng = random.Random(seed)
            queries = [query(rng) for _ in range(20)]
            self.run_script("".join(f'@r = {usql}; OUTPUT @r TO "/{index}.csv" USING Outputters.Csv(quoting : false);\n'
                                    for index, (usql, _) in enumerate(queries)), "--threads", seed % 3 + 1)
            for index, (usql, sql) in enumerate(queries):
                expected = [",".join("" if value is None else str(value) for value in row)
                            for row in oracle.execute(sql).fetchall()]
                self.assertTrue(sorted(self.lines(f"{index}.csv")) == sorted(expected), f"seed {seed}: {usql}")


support.main()
