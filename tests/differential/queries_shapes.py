"""Random scripts of the shapes that have code of their own, and that an even mix would seldom reach."""

from queries_scripts import Script, both, select
from queries_values import Terms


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
        return self.windowed()
