"""Scripts that are large in each way that costs the compiler time."""

WIDTH = 1000
KINDS = ("int", "string", "double?", "long", "decimal", "DateTime")

STEPS = (
    """SELECT a.id,
       a.name,
       a.amount + b.amount AS amount,
       b.day
FROM {last} AS a
     LEFT OUTER JOIN
         (SELECT id, amount, day FROM {earlier} WHERE id > {n}) AS b
     ON a.id == b.id
WHERE a.name != null""",
    """SELECT id % {n} AS id,
       MAX(name) AS name,
       SUM(amount) / COUNT(*) AS amount,
       MIN(day) AS day
FROM {last}
WHERE amount > {n}
      OR name LIKE "a%"
GROUP BY id % {n}
HAVING COUNT(*) > 1""",
    """SELECT (int) ROW_NUMBER() OVER (PARTITION BY name
                                ORDER BY day DESC) AS id,
       name,
       SUM(amount) OVER (PARTITION BY name
                         ORDER BY day DESC) AS amount,
       day
FROM {last}
WHERE id != {n}""",
    """SELECT id + {n} AS id,
       CASE WHEN id IN (1, 2, {n}) THEN name.ToUpper()
            ELSE name + "-" + id.ToString()
       END AS name,
       amount * 1.5 AS amount,
       day
FROM {last}
UNION ALL
SELECT * FROM {earlier} WHERE id < {n}""",
)


def many_rowsets() -> str:
    """3,000 lines: 200 joins, aggregates, windows and unions, and 50 outputs."""
    text = '@r0 = EXTRACT id int, name string, amount double?, day DateTime? FROM "/in.csv" USING Extractors.Csv();\n'
    for n in range(1, 201):
        query = STEPS[n % len(STEPS)].format(n=n, last=f"@r{n - 1}", earlier=f"@r{max(n - 7, 0)}")
        text += f"\n//\n// Step {n}\n//\n@r{n} =\n{query};\n"
        if n % 4 == 0:
            text += f'\nOUTPUT @r{n}\nTO "/out/{n}.csv"\nORDER BY id\nUSING Outputters.Csv();\n'
    return text


def wide(query: str, order: str = "") -> str:
    columns = ",\n".join(f"c{n} {KINDS[n % len(KINDS)]}" for n in range(WIDTH))
    return (f'@in = EXTRACT {columns} FROM "/in.csv" USING Extractors.Csv();\n@out = {query};\n'
            f'OUTPUT @out TO "/out.csv" {order} USING Outputters.Csv();\n')


def large_scripts() -> dict[str, str]:
    folds = ("SUM", "MAX", "AVG", "MIN", "SUM", "MAX")
    aggregates = ",\n".join(f"{folds[n % len(folds)]}(c{n}) AS a{n}" for n in range(WIDTH))
    return {"many_rowsets": many_rowsets(),
            "wide_copy": wide("SELECT * FROM @in"),
            "wide_sort": wide("SELECT * FROM @in", "ORDER BY c1, c0"),
            "wide_aggregate": wide(f"SELECT c1, {aggregates} FROM @in GROUP BY c1")}
