"""Random scripts of the shapes that have code of their own, and that an even mix would seldom reach."""

from queries_scripts import Script, both, select
from queries_values import INTEGERS, NUMBERS, Term, Terms, alike, two_valued


class WideScript(Script):
    """So many columns that they are read, stored, folded and written in loops."""

    SIZES = (3, 40, 400)
    WIDTH = 60
    SHARE_OF_QUERIES = 0.4

    def query(self):
        rng, source = self.rng, self.table()
        terms = Terms(rng, source.columns)
        form = rng.randrange(4)
        if form == 0:
            key = terms.column(["int", "string"])
            rest = both("{} GROUP BY {}", self.filtered(source), key)
            return select([key, *self.some(terms.aggregate, 40, 80)], rest)
        if form == 1:
            source = self.joined(source)
        items = rng.sample(source.columns, min(len(source.columns), self.WIDTH))
        items += self.some(terms.value, 0, 2) * (form > 1)
        return select(items, self.filtered(source), "DISTINCT " * (form == 2))


class WindowScript(Script):
    """Partitions that are large beside a small morsel or budget, and so come in slices."""

    SIZES = (150, 1000, 5000)

    def query(self):
        return self.windowed() if self.rng.random() < 0.75 else self.summary()

    def summary(self):
        """DISTINCT over what is mostly the same in a whole partition."""
        rng, source = self.rng, self.table()
        keys = rng.sample(source.columns, rng.randint(0, min(2, len(source.columns))))

        def function():
            own = rng.choice([keys, keys, keys[:1], [rng.choice(source.columns)]])
            over, a = both("OVER (PARTITION BY {})", own) if own else both("OVER ()"), rng.choice(source.columns)
            share = rng.choice([0.0, 0.5, 1.0])
            total = both("OVER ({} {})", both("PARTITION BY {}", own) if own else "", self.order(source.columns))
            return rng.choice([
                Term(f"FIRST_VALUE({a.usql}) {total.usql}", f"first_value({a.sql}) {total.sql}", a.kind, True),
                Term(f"COUNT(*) {over.usql}", f"count(*) {over.sql}", "long", True),
                Term(f"MAX({a.usql}) {over.usql}", f"max({a.sql}) {over.sql}", a.kind, True),
                Term(f"PERCENTILE_DISC({share}) WITHIN GROUP (ORDER BY {a.usql}) {over.usql}",
                     f"quantile_disc({a.sql}, {share}) {over.sql}", a.kind, True)])

        others = self.some(Terms(rng, source.columns).value, 0, 1) * (rng.random() < 0.3)
        return select(keys + others + self.some(function, 1, 3), self.filtered(source), "DISTINCT ")


class RangeScript(Script):
    """Joins with an ordering each way, which are found through an index."""

    SIZES = (12, 40, 150, 400)
    WIDTH = 8

    def query(self):
        source = self.joined(self.table())
        return select(self.rng.sample(source.columns, min(len(source.columns), 4)), source)

    def join_terms(self, left, right):
        rng = self.rng
        pairs = [(a, b) for a in left.columns for b in right.columns
                 if alike(a, b) and a.kind in [*NUMBERS, "DateTime", "char"]]
        if not pairs:
            return super().join_terms(left, right)

        def later(a):
            if a.kind == "DateTime":
                return Term(f"{a.usql}{'?' * a.nullable}.AddDays(2)", f"({a.sql} + INTERVAL 2 DAY)", a.kind)
            return Term(f"({a.usql} + 2L)", f"({a.sql} + 2)", a.kind) if a.kind in [*INTEGERS, "decimal"] else a

        def ordering(a, b):
            strict = rng.choice(["", "="])
            text = both("{} <" + strict + " {}", a, b) if rng.random() < 0.5 else both("{} >" + strict + " {}", b, a)
            return two_valued(text.usql, text.sql)

        (a, b), (c, d) = rng.choice(pairs), rng.choice(pairs)
        between = both("{} BETWEEN {} AND {}", a, b, later(b))
        terms = rng.choice([[two_valued(between.usql, between.sql)], [ordering(a, b), ordering(b, later(a))],
                            [ordering(a, b), ordering(d, c)]])
        return terms + super().join_terms(left, right) * (rng.random() < 0.4)
