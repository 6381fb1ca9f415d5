"""Random scripts. Each query runs in DuckDB as it is made, so that one with too many rows can be left out."""

from dataclasses import dataclass, replace

import duckdb

from queries_values import INTEGERS, NUMBERS, REFERENCES, SQL_TYPES, Term, Terms, alike, equal, literal, random_text

MOST_ROWS = 30_000
MOST_PAIRS = 2_000_000
CSV = "AUTO_DETECT false, HEADER false, ESCAPE '\"', NULL 'NIL'"


@dataclass
class Rowset:
    variable: str
    table: str
    columns: list
    size: int
    is_read: bool = False


@dataclass
class Source:
    """Some query text in both languages, and the columns that it gives."""
    usql: str
    sql: str
    columns: list
    size: int = 0


def both(template, *parts):
    """Fills the template once for each language. A part that is a list is joined with commas."""
    def text(part, language):
        if isinstance(part, list):
            return ", ".join(text(item, language) for item in part)
        return part if isinstance(part, str) else getattr(part, language)

    return Term(*(template.format(*(text(part, language) for part in parts)) for language in ("usql", "sql")), "bool")


def named(columns, prefix):
    return [replace(column, usql=f"{prefix}{n}", sql=f"{prefix}{n}") for n, column in enumerate(columns)]


def or_null(columns):
    return [replace(column, nullable=True) for column in columns]


def select(items, rest, distinct=""):
    listed = [Term(f"{item.usql} AS c{n}", f"({item.sql})::{SQL_TYPES.get(item.kind, 'DOUBLE')} AS c{n}", "")
              for n, item in enumerate(items)]
    text = both("SELECT {}{} FROM {}", distinct, listed, rest)
    return Source(text.usql, text.sql, named(items, "c"))


class Script:
    SIZES = None
    WIDTH = 5
    SHARE_OF_QUERIES = 1

    def __init__(self, rng, root, query_count):
        self.rng = rng
        self.db = duckdb.connect(config={"threads": 1, "default_null_order": "nulls_last"})
        self.lines = []
        self.rowsets = []
        self.outputs = []  # Of a rowset, and its rows if their order counts.
        self.names = 0
        for size in self.SIZES or (0, rng.choice([1, 3]), 12, 40, 150, rng.choice([400, 400, 12_000])):
            self.add_input(root, size)
        inputs = len(self.rowsets)
        made = 0
        while made < query_count * self.SHARE_OF_QUERIES:
            made += self.add_query()
        for n, rowset in enumerate(self.rowsets):
            if not rowset.is_read or (n >= inputs and rng.random() < 0.1):
                self.add_output(rowset)

    def name(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def add_input(self, root, size):
        rng, table = self.rng, self.name("t")
        kinds = ["int", "string", *rng.choices(list(SQL_TYPES), k=self.WIDTH - 2)]
        columns = named([Term("", "", kind, kind in REFERENCES or rng.random() < 0.6) for kind in kinds], "c")
        cells = []
        for column in columns:
            spread, skew = rng.choice([4, 20, size + 1]), rng.choice([0, 0, 0.8])
            nulls = rng.choice([0, 0.2, 0.2, 0.9]) if column.nullable else 0
            common = random_text(rng, column.kind, spread)
            texts = [common if rng.random() < skew else random_text(rng, column.kind, spread) for _ in range(size)]
            cells.append(["NIL" if rng.random() < nulls else '"' + text.replace('"', '""') + '"' for text in texts])
        path = root / f"{table}.csv"
        path.write_text("".join(",".join(row) + "\n" for row in zip(*cells)), encoding="utf-8")
        self.db.execute(f"CREATE TABLE {table} ({', '.join(f'{c.sql} {SQL_TYPES[c.kind]}' for c in columns)})")
        self.db.execute(f"COPY {table} FROM '{path}' ({CSV})")
        self.lines.append(f"@{table} = EXTRACT {', '.join(f'{c.usql} {c.type}' for c in columns)} "
                          f'FROM "/{table}.csv" USING Extractors.Csv(charFormat : "string", nullEscape : "NIL");')
        self.rowsets.append(Rowset("@" + table, table, columns, size))

    def add_query(self):
        self.read = []
        query, table = self.query(), self.name("t")
        if query is None:
            return False
        try:
            size = self.db.execute(f"CREATE TABLE {table} AS FROM ({query.sql}) LIMIT {MOST_ROWS}").fetchone()[0]
        except (duckdb.DataError, duckdb.NotImplementedException, duckdb.InvalidInputException):
            # An overflow, or one of the few queries that DuckDB itself cannot run.
            return False
        if size == MOST_ROWS or (size == 0 and self.rng.random() < 0.8):
            return False
        for rowset in self.read:
            rowset.is_read = True
        variable = "@" + table
        if self.read and self.rowsets.index(self.read[0]) > 5 and self.rng.random() < 0.2:
            self.rowsets.remove(self.read[0])
            variable = self.read[0].variable
        self.lines.append(f"{variable} = {query.usql};")
        self.rowsets.append(Rowset(variable, table, query.columns, size))
        if any(column.kind == "inexact" for column in query.columns):
            self.add_output(self.rowsets[-1])
        return True

    def add_output(self, rowset):
        is_ordered = self.rng.random() < 0.2 and all(column.kind != "inexact" for column in rowset.columns)
        order = self.order(rowset.columns) if is_ordered else both("")
        self.lines.append(f'OUTPUT {rowset.variable} TO "/out/{len(self.outputs)}.csv" {order.usql} '
                          'USING Outputters.Csv(dateTimeFormat : "s", charFormat : "string");')
        self.outputs.append((rowset, is_ordered, self.db.execute(f"FROM {rowset.table} {order.sql}").fetchall()))
        rowset.is_read = True

    def order(self, columns):
        keys = self.rng.sample(columns, len(columns))
        return both("ORDER BY {}", [both("{} " + self.rng.choice(["ASC", "DESC"]), key) for key in keys])

    def some(self, make, low, high):
        return [make() for _ in range(self.rng.randint(low, high))]

    def query(self):
        rng = self.rng
        query = rng.choice([self.plain, self.plain, self.plain, self.grouped, self.grouped, self.windowed,
                            self.windowed, self.combined, self.guarded, rng.choice([self.pivot, self.unpivot])])()
        if query and rng.random() < 0.12 and all(column.kind != "inexact" for column in query.columns):
            order, offset, count = self.order(query.columns), rng.choice([0, 0, 2, 30]), rng.choice([1, 7, 100, 9000])
            query.usql += f" {order.usql} OFFSET {offset} ROWS FETCH {count} ROWS"
            query.sql = f"FROM ({query.sql}) {order.sql} LIMIT {count} OFFSET {offset}"
        return query

    def aliased(self, text, columns, size):
        alias = self.name("s")
        text = both("{} AS {}", text, alias)
        return Source(text.usql, text.sql, [replace(c, usql=f"{alias}.{c.usql}", sql=f"{alias}.{c.sql}")
                                            for c in columns], size)

    def table(self, most_rows=MOST_ROWS):
        rng = self.rng
        if rng.random() < 0.06:
            kinds = ["int", *rng.choices(list(SQL_TYPES), k=2)]
            rows = self.some(lambda: [literal(rng, kind, True) for kind in kinds], 1, 4)
            source = self.aliased(both("(VALUES {})", [both("({})", row) for row in rows]), named(rows[0], "c"), 4)
            return replace(source, usql=source.usql + "(c0, c1, c2)", sql=source.sql + "(c0, c1, c2)")
        usable = [r for r in self.rowsets if r.size <= most_rows and all(c.kind != "inexact" for c in r.columns)]
        rowset = rng.choice(rng.choice([usable[:6], usable, usable[-3:]]))
        self.read.append(rowset)
        source = self.aliased(Term(rowset.variable, rowset.table, ""), rowset.columns, rowset.size)
        if rng.random() < 0.1:
            inner = select(self.some(Terms(rng, source.columns).value, 2, 4), self.filtered(source))
            return self.aliased(both("({})", inner), inner.columns, source.size)
        return source

    def source(self):
        source = self.table()
        for _ in range(self.rng.choice([0, 0, 0, 1, 1, 2, 3])):
            source = self.exploded(source) if self.rng.random() < 0.15 else self.joined(source)
        return source

    def join_terms(self, left, right):
        rng = self.rng
        pairs = [equal(*rng.sample([a, b], 2)) for a in left.columns for b in right.columns if alike(a, b)]
        terms = rng.sample(pairs, min(len(pairs), rng.choice([0, 1, 1, 1, 1, 2])))
        if not terms or rng.random() < 0.3:
            terms.insert(rng.randint(0, len(terms)), Terms(rng, left.columns + right.columns).predicate(1))
        return terms

    def joined(self, left):
        rng = self.rng
        right = self.table(MOST_PAIRS // max(left.size, 1))
        columns, size = left.columns + right.columns, max(left.size, 1) * max(right.size, 1)
        terms = self.join_terms(left, right)
        on = both(" AND ".join(["{}"] * len(terms)), *terms)
        kind = rng.choice(["INNER"] * 5 + ["CROSS", "LEFT OUTER", "LEFT OUTER", "RIGHT OUTER", "FULL OUTER",
                                           "LEFT SEMI", "LEFT ANTISEMI", "RIGHT SEMI", "RIGHT ANTISEMI"])
        if kind.endswith("SEMI"):
            kept, other = (left, right) if kind.startswith("LEFT") else (right, left)
            return Source(f"{left.usql} {kind}JOIN {right.usql} ON {on.usql}",
                          f"({kept.sql} {'ANTI' if 'ANTI' in kind else 'SEMI'} JOIN {other.sql} ON {on.sql})",
                          kept.columns, kept.size)
        text = both("{} CROSS JOIN {}" if kind == "CROSS" else "{} " + kind + " JOIN {} ON {}", left, right, on)
        columns = ((or_null(left.columns) if kind[0] in "RF" else left.columns)
                   + (or_null(right.columns) if kind[0] in "LF" else right.columns))
        return Source(text.usql, f"({text.sql})", columns, size)

    def exploded(self, left):
        text, alias = Terms(self.rng, left.columns).column(["string"]), self.name("s")
        kind = self.rng.choice(["CROSS", "OUTER"])
        items = f"string_split({text.sql}, 'e')"
        return Source(f"{left.usql} {kind} APPLY EXPLODE({text.usql}?.Split('e')) AS {alias}(c0)",
                      f"({left.sql} CROSS JOIN unnest({items if kind == 'CROSS' else f'coalesce({items}, [NULL])'}) "
                      f"AS {alias}(c0))",
                      [*left.columns, Term(f"{alias}.c0", f"{alias}.c0", "string", True)], left.size * 2)

    def filtered(self, source):
        if self.rng.random() < 0.5:
            return source
        return both("{} WHERE {}", source, Terms(self.rng, source.columns).predicate())

    def plain(self):
        source = self.source()
        return select(self.some(Terms(self.rng, source.columns).value, 2, 5), self.filtered(source),
                      self.rng.choice(["", "", "", "DISTINCT "]))

    def guarded(self):
        """The guard is in one SELECT, and what would throw without it is in the next."""
        source = self.source()
        divisor = Terms(self.rng, source.columns).column(INTEGERS)
        inner = select([divisor, self.rng.choice(source.columns)],
                       both("{} WHERE {}", source, Terms(self.rng, [divisor]).guarded()[0]))
        outer = self.aliased(both("({})", inner), inner.columns, source.size)
        risky = Terms(self.rng, outer.columns[:1]).guarded()[1]
        return select([risky, *outer.columns], both("{} WHERE {} < 60", outer, risky))

    def grouped(self):
        rng, source = self.rng, self.source()
        terms = Terms(rng, source.columns)
        keys = [key for key in self.some(terms.value, 0, 3) if any(c.usql in key.usql for c in source.columns)]
        rest = self.filtered(source)
        if keys:
            rest = both("{} GROUP BY {}", rest, keys)
        if keys and rng.random() < 0.3:
            rest = both("{} HAVING {}", rest, Terms(rng, [*keys, Term("COUNT(*)", "count(*)", "long")]).predicate(1))
        return select(keys[:rng.randint(1, 3)] + self.some(lambda: terms.aggregate(may_be_distinct=True), 1, 3), rest)

    def frame(self):
        def bound(offset, open_end):
            if abs(offset) == 999:
                return "UNBOUNDED " + open_end
            return f"{abs(offset)} {'PRECEDING' if offset < 0 else 'FOLLOWING'}" if offset else "CURRENT ROW"

        first, last = sorted(self.rng.choices([-5000, -70, -3, -1, 0, 0, 1, 2, 70], k=2))
        first, last = self.rng.choice([first, first, -999]), self.rng.choice([last, last, last, 999])
        return f"ROWS BETWEEN {bound(first, 'PRECEDING')} AND {bound(last, 'FOLLOWING')}"

    def windowed(self):
        """Functions that tell tied rows apart share one order over all columns, so that ties cannot show."""
        rng, source = self.rng, self.table()
        terms = Terms(rng, source.columns)

        def partition():
            # DuckDB confuses a window that repeats a key with another window.
            keys = list(dict.fromkeys(self.some(terms.value, 0, 2)))
            return both("PARTITION BY {}", keys) if keys else both("")

        total = both("{} {}", partition(), self.order(source.columns))

        def function():
            form, a, frame = rng.randrange(9), rng.choice(source.columns), self.frame()
            over = (f"OVER ({total.usql} {frame})", f"OVER ({total.sql} {frame})")
            if rng.random() < 0.3:
                over = (f"OVER ({total.usql})", f"OVER ({total.sql} ROWS UNBOUNDED PRECEDING)")
            if form <= 1:
                return terms.aggregate(over)
            if form == 2:
                whole = both("OVER ({})", partition())
                return terms.aggregate((whole.usql, whole.sql))
            if form == 3:
                name = rng.choice(["FIRST_VALUE", "LAST_VALUE"])
                return Term(f"{name}({a.usql}) {over[0]}", f"{name}({a.sql}) {over[1]}", a.kind, True)
            if form == 4:
                arguments = [a, str(rng.choice([1, 2, 50])), literal(rng, a.kind, True)][:rng.randint(1, 3)]
                text, kind = both(rng.choice(["LAG", "LEAD"]) + "({}) OVER ({})", arguments, total), a.kind
            elif form <= 6:
                name = rng.choice(["ROW_NUMBER()", "ROW_NUMBER()", f"NTILE({rng.choice([1, 3, 50])})"])
                text, kind = both(name + " OVER ({})", total), "long"
            elif form == 7:
                name = rng.choice(["RANK", "DENSE_RANK", "CUME_DIST", "PERCENT_RANK"])
                text = both(name + "() OVER ({} {})", partition(), self.order([a]))
                kind = "long" if name in ("RANK", "DENSE_RANK") else "inexact"
            else:
                name, share, keys = rng.choice(["CONT", "DISC"]), rng.choice([0.0, 0.25, 0.5, 1.0]), partition()
                a = terms.column(NUMBERS) if name == "CONT" else a
                text = Term(f"PERCENTILE_{name}({share}) WITHIN GROUP (ORDER BY {a.usql}) OVER ({keys.usql})",
                            f"quantile_{name}({a.sql}{'::DOUBLE' * (name == 'CONT')}, {share}) OVER ({keys.sql})", "")
                kind = "inexact" if name == "CONT" else a.kind
            return replace(text, kind=kind, nullable=True)

        if rng.random() < 0.2:
            name = rng.choice(["ROW_NUMBER", "RANK", "DENSE_RANK"])
            tied = both("{} {}", partition(), self.order([rng.choice(source.columns)]))
            number = replace(both("{}() OVER ({})", name, total if name == "ROW_NUMBER" else tied),
                             kind="long", nullable=True)
            inner = select([number, *source.columns[:4]], source)
            return select(inner.columns, both("({}) AS w WHERE c0 {}", inner, rng.choice(["== 1", "<= 3", "< 40"])))
        return select(source.columns[:rng.randint(1, 3)] + self.some(function, 1, 3), self.filtered(source))

    def combined(self):
        rng, source = self.rng, self.table()
        items = self.some(Terms(rng, source.columns).value, 1, 3)
        text = select(items, self.filtered(source))
        for _ in range(rng.choice([1, 1, 2])):
            source = source if rng.random() < 0.4 else self.table()
            others = [item if item in source.columns else Terms(rng, source.columns).column([item.kind])
                      for item in items]
            operator = rng.choice(["UNION", "UNION", "INTERSECT", "EXCEPT"]) + rng.choice([" ALL", " DISTINCT", ""])
            text = both("{} {} {}", text, operator, select(others, self.filtered(source)))
            items = [replace(a, nullable=a.nullable or b.nullable) for a, b in zip(items, others)]
        return Source(text.usql, text.sql, named(items, "c"))

    def pivot(self):
        rng, source = self.rng, self.table()
        terms = Terms(rng, source.columns)
        inner = select([terms.value(), terms.column(["int", "string"]), terms.column(INTEGERS)], source)
        key, selector, _ = inner.columns
        name = rng.choice(["SUM", "COUNT", "MAX"])
        cases = self.some(lambda: literal(rng, selector.kind, True), 1, 3)
        cells = [Term(f"p{n}", f"{name}(c2) FILTER ({equal(selector, case).sql})",
                      inner.columns[2].kind if name == "MAX" else "long", True) for n, case in enumerate(cases)]
        listed = ", ".join(f"{case.usql} AS p{n}" for n, case in enumerate(cases))
        return select([key, *cells], Term(f"({inner.usql}) AS i PIVOT ({name}(c2) FOR c1 IN ({listed})) AS p",
                                          f"({inner.sql}) GROUP BY c0", ""))

    def unpivot(self):
        source = self.table()
        terms = Terms(self.rng, source.columns)
        first = terms.value()
        inner = select([terms.value(), first, terms.like(first)], source)
        nullable = any(column.nullable for column in inner.columns[1:])
        items = [inner.columns[0], Term("v", "v", first.kind, nullable), Term("n", "n", "string", True)]
        return select(items, both("({}) AS i UNPIVOT (v FOR n IN (c1, c2)) AS u", inner))
