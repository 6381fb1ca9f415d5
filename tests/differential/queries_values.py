"""Random values and typed expressions, each written once in U-SQL and once in DuckDB's SQL."""

import datetime
import decimal
from dataclasses import dataclass

RANGES = {"sbyte": (-128, 127), "byte": (0, 255), "short": (-32768, 32767), "ushort": (0, 65535),
          "int": (-2**31, 2**31 - 1), "uint": (0, 2**32 - 1), "long": (-10**11, 10**11), "ulong": (0, 2**64 - 1)}
INTEGERS = [kind for kind in RANGES if kind != "ulong"]
NUMBERS = [*RANGES, "float", "double", "decimal"]
# A Guid and a byte[] sort as their hexadecimal text does.
SQL_TYPES = {**dict.fromkeys(INTEGERS, "BIGINT"), "ulong": "HUGEINT", "float": "DOUBLE", "double": "DOUBLE",
             "decimal": "DECIMAL(30, 2)", "bool": "BOOLEAN", "DateTime": "TIMESTAMP",
             **dict.fromkeys(["string", "char", "Guid", "byte[]"], "VARCHAR")}
REFERENCES = ("string", "byte[]")
WORDS = ["", "a", "A", "a ", "ab", "abc", "b", "a,b", 'q"q', "é", "日本語", "\uff21", "😀", "sixteen letters.", "seven77",
         "eight888", "sixteen letters..", "long " * 60, "long " * 60 + "é"]


@dataclass(frozen=True)
class Term:
    usql: str
    sql: str
    kind: str
    nullable: bool = False

    @property
    def type(self):
        return self.kind + ("?" if self.nullable and self.kind not in REFERENCES else "")


def random_text(rng, kind, spread):
    """A value as a file has it. Reals are multiples of 1/4, so their sums are exact in any order."""
    n = rng.randrange(spread)
    if kind in RANGES:
        low, high = RANGES[kind]
        return str(rng.choice([low, high]) if rng.random() < 0.04 else min(max(n - 2, low), high))
    if kind in ("float", "double"):
        return str((n - 4) / 4)
    if kind == "decimal":
        return f"{(n - 4) / 2:.{rng.choice([1, 2])}f}"
    if kind == "bool":
        return rng.choice(["true", "false"])
    if kind == "char":
        return "aZ0é日"[n % 5]
    if kind == "DateTime":
        return str(datetime.datetime(1999, 12, 30) + datetime.timedelta(hours=13 * n))
    if kind == "Guid":
        return f"{n % 3 * 0x7000_0001:08x}-{n % 5 * 0x3301:04x}-0000-{n % 2 * 0x8001:04x}-{n:012x}"
    if kind == "byte[]":
        return "00" * (n % 3) + f"{n * 37 % 256:02x}"
    return WORDS[n] if n < len(WORDS) and rng.random() < 0.5 else rng.choice(WORDS) + str(n // 8 or "")


def parse(kind, text):
    """A cell of an output file, as DuckDB's Python client would give it."""
    if kind in RANGES:
        return int(text)
    readers = {"float": float, "double": float, "inexact": float, "decimal": decimal.Decimal, "byte[]": str.lower,
               "bool": {"True": True, "False": False}.get, "DateTime": datetime.datetime.fromisoformat}
    return readers.get(kind, str)(text)


def literal(rng, kind, nullable=False):
    text = random_text(rng, kind, 10)
    usql = {"string": '"' + text.replace('"', '\\"') + '"', "char": f"'{text}'", "bool": text, "float": text + "f",
            "decimal": text + "m", "DateTime": f'DateTime.Parse("{text}")', "Guid": f'Guid.Parse("{text}")'}
    if kind == "byte[]":
        usql[kind] = "new byte[] {" + ", ".join(map(str, bytes.fromhex(text))) + "}"
    is_null = nullable and rng.random() < 0.25
    spelling = Term("", "", kind, nullable).type
    return Term(f"(({spelling}) ({'null' if is_null else usql.get(kind, text)}))",
                ("NULL" if is_null else f"'{text}'") + "::" + SQL_TYPES[kind], kind, nullable or kind in REFERENCES)


def equal(a, b):
    return Term(f"{a.usql} == {b.usql}", f"({a.sql} IS NOT DISTINCT FROM {b.sql})", "bool")


def two_valued(usql, sql):
    return Term(f"({usql})", f"coalesce({sql}, false)", "bool")


def alike(a, b):
    return a.kind != "byte[]" and (a.kind == b.kind or (a.kind in INTEGERS and b.kind in INTEGERS))


class Terms:
    """Random expressions over some columns."""

    def __init__(self, rng, columns):
        self.rng = rng
        self.columns = columns

    def column(self, kinds):
        found = [column for column in self.columns if column.kind in kinds]
        return self.rng.choice(found) if found else literal(self.rng, self.rng.choice(kinds), True)

    def like(self, other):
        found = [column for column in self.columns if column.kind == other.kind and column != other]
        return self.rng.choice(found) if found and self.rng.random() < 0.5 else literal(self.rng, other.kind, True)

    def value(self):
        rng = self.rng
        a = rng.choice(self.columns)
        form = rng.randrange(14)
        if form == 0:
            a, b = self.column(INTEGERS), self.column(INTEGERS)
            op = rng.choice("+-*")
            return Term(f"((long?) {a.usql} % 7 {op} {b.usql} % 3)", f"({a.sql} % 7 {op} {b.sql} % 3)", "long", True)
        if form == 1:
            b, test = self.like(a), self.predicate(1)
            cast = Term("", "", a.kind, True).type
            otherwise = rng.choice([("", ""), (f"ELSE ({cast}) {b.usql}", f"ELSE {b.sql}")])
            return Term(f"(CASE WHEN {test.usql} THEN ({cast}) {a.usql} {otherwise[0]} END)",
                        f"(CASE WHEN {test.sql} THEN {a.sql} {otherwise[1]} END)", a.kind, True)
        if form == 2 and a.nullable:
            b = literal(rng, a.kind)
            return Term(f"({a.usql} ?? {b.usql})", f"coalesce({a.sql}, {b.sql})", a.kind, b.nullable)
        if form == 3:
            a = self.column(["string"])
            return Term(f'({a.usql} + "é")', f"concat({a.sql}, 'é')", "string", True)
        if form == 4:
            return self.predicate(1)
        return literal(rng, a.kind, True) if form == 5 and rng.random() < 0.4 else a

    def guarded(self):
        """A guard, and a quotient that throws where the guard is false."""
        a = self.column(INTEGERS)
        return (two_valued(f"{a.usql} != null && {a.usql} != 0", f"{a.sql} <> 0"),
                Term(f"(100L / (long) {a.usql})", f"(100 // {a.sql})", "long"))

    def predicate(self, depth=2):
        rng = self.rng
        form = rng.randrange(11 if depth else 8)
        a = self.column([kind for kind in SQL_TYPES if kind != "byte[]"])
        b, c = self.like(a), self.like(a)
        is_ordered = a.kind in NUMBERS or a.kind in ("DateTime", "char")
        if form <= 1 and is_ordered:
            op = rng.choice(["<", "<=", ">", ">="])
            return two_valued(f"{a.usql} {op} {b.usql}", f"{a.sql} {op} {b.sql}")
        if form == 2 and (is_ordered or a.kind == "string"):
            return two_valued(f"{a.usql} BETWEEN {b.usql} AND {c.usql}", f"{a.sql} BETWEEN {b.sql} AND {c.sql}")
        if form == 3:
            items = [b, c] + [literal(rng, a.kind, True) for _ in range(rng.choice([0, 2, 30]))]
            no = rng.choice(["", "NOT"])
            return two_valued(f"{a.usql} {no} IN ({', '.join(item.usql for item in items)})",
                              f"{no} ({' OR '.join(equal(a, item).sql for item in items)})")
        if form == 4 and a.nullable:
            test = rng.choice(["IS NULL", "IS NOT NULL"])
            return two_valued(f"{a.usql} {test}", f"{a.sql} {test}")
        if form == 5:
            a, pattern = self.column(["string"]), rng.choice(["a%", "%é", "%e%t%", "a_%", "%", "%b_", "日_語%"])
            no = rng.choice(["", "NOT"])
            return two_valued(f'{a.usql} {no} LIKE "{pattern}"', f"{no} coalesce({a.sql} LIKE '{pattern}', false)")
        if form == 6:
            guard, risky = self.guarded()
            return two_valued(f"{guard.usql} AND {risky.usql} < 40", f"{guard.sql} AND {risky.sql} < 40")
        if form >= 8:
            a, b = self.predicate(depth - 1), self.predicate(depth - 1)
            usql, sql = rng.choice([("AND", "AND"), ("&&", "AND"), ("OR", "OR"), ("||", "OR"), ("OR NOT", "OR NOT")])
            return two_valued(f"{a.usql} {usql} {b.usql}", f"{a.sql} {sql} {b.sql}")
        if rng.random() < 0.3:
            return two_valued(equal(a, b).usql, equal(a, b).sql)
        return two_valued(f"{a.usql} != {b.usql}", f"NOT {equal(a, b).sql}")

    def aggregate(self, over=("", ""), may_be_distinct=False):
        """Its kind is "inexact" where rounding may differ; no later query reads such a column."""
        rng = self.rng
        name = rng.choice(["COUNT", "SUM", "SUM", "AVG", "MIN", "MAX", rng.choice(["VAR", "VARP", "STDEV", "STDEVP"])])
        a = self.value() if name in ("COUNT", "MIN", "MAX") else self.column(NUMBERS)
        distinct = "DISTINCT " if may_be_distinct and rng.random() < 0.25 else ""
        if name == "COUNT" and not distinct and rng.random() < 0.5:
            a = Term("*", "*", "long")

        def call(function):
            return f"{function}({distinct}{a.sql}) {over[1]}"

        usql = f"{name}({distinct}{a.usql}) {over[0]}"
        if name in ("COUNT", "MIN", "MAX"):
            return Term(usql, call(name), "long" if name == "COUNT" else a.kind, True)
        if name in ("SUM", "AVG") and a.kind in INTEGERS:
            return Term(usql, call("sum") + (" // " + call("count") if name == "AVG" else ""), "long", True)
        if name == "SUM" and a.kind != "ulong":
            return Term(usql, call(name), "decimal" if a.kind == "decimal" else "double", True)
        names = {"VAR": "var_samp", "VARP": "var_pop", "STDEV": "stddev_samp", "STDEVP": "stddev_pop"}
        return Term(usql, call(names.get(name, name)), "inexact", True)
