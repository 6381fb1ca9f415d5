"""Random, well-typed C# expressions, and rows of awkward values for them to read.

Where Mono differs from .NET Framework, .NET Framework is right and the case is left out; a comment says so.
"""

import datetime
import random
import re
from collections.abc import Callable

from expressions_engines import Row, literal

RANGES = {"byte": (0, 255), "sbyte": (-128, 127), "short": (-2**15, 2**15 - 1), "ushort": (0, 2**16 - 1),
          "int": (-2**31, 2**31 - 1), "uint": (0, 2**32 - 1), "long": (-2**63, 2**63 - 1), "ulong": (0, 2**64 - 1)}
CLASSES = dict(zip(RANGES, ["Byte", "SByte", "Int16", "UInt16", "Int32", "UInt32", "Int64", "UInt64"]))
INVARIANT = "System.Globalization.CultureInfo.InvariantCulture"
# Ignoring case, Mono tells a final sigma from a plain one, though both have one capital; so it is left out.
ALPHABET = "aAbBiIkKsS019 ,,.-_\t\u00a0éÉßüÜσΣжЖ東京😀𝐀"
DATE_FORMATS = ["yyyy-MM-dd", "M/d/yyyy h:mm:ss tt", "yyyy-MM-ddTHH:mm:ss.FFFFFFF", "d MMM yyyy HH:mm", "dd-MMM-yy",
                "MMMM d, yyyy", "yyyy/M/d H:m:s", "yyyyMMddHHmmss", "ddd, dd MMM yyyy", "dd/MM/yyyy", *"dDfFgGorsuY"]

# `<kind>` is an expression of that type, or one of WORDS or Generator.leaves. `<kind!>` is a bare column:
# beside a null, Mono does not evaluate an operand that is not nullable, and C# does.
RULES: dict[str, list[str]] = {
    "int": ["<small> <arithmetic> <small>", "<int> <arithmetic> <int>", "<int> <shift> <int>", "~<small>", "-<int>",
            "<int?> ?? <int>", "<string>.Length", "<string>.IndexOf(<char>)", "<string>.LastIndexOf(<char>)",
            "<string>.IndexOf(<string>, <index>, <ordinal>)", "<string>.LastIndexOf(<string>, <ordinal>)",
            "Math.Sign(String.Compare(<string>, <string>, <ordinal>))", "<string>.Split(<char>).Length",
            "<DateTime>.<date_part>", "<TimeSpan>.<span_part>", "Math.Abs(<int>)", "<decimal>.CompareTo(<decimal>)",
            "int.Parse(<numeral>, <styles>)", "<string>.Count(Char.IsLetter)"],
    "uint": ["<uint> <arithmetic> <uint>", "<uint> <shift> <int>", "<uint> <arithmetic> <byte>", "~<uint>"],
    "long": ["<long> <arithmetic> <int>", "<uint> <arithmetic> <int>", "<long> <arithmetic> <long>",
             "<long> <shift> <int>", "-<uint>", "<DateTime>.Ticks", "<TimeSpan>.Ticks", "<long?> ?? <int>"],
    "ulong": ["<ulong> <arithmetic> <ulong>", "<ulong> <arithmetic> <uint>", "<ulong> <shift> <int>"],
    # Mono's and .NET's floats may be held as doubles between operations, so each result is cast.
    "float": ["(float)(<float> <real> <float>)", "(float)(<float> <real> <short>)", "(float)<double>",
              "(float)<int>", "(float)<decimal>", "float.Parse(<numeral>)"],
    "double": ["<double> <real> <double>", "<double> <real> <long>", "<float> <real> <double>", "-<double>",
               "(double)<ulong>", "(double)<decimal>", "Math.<rounding>(<double>)", "Math.Round(<double>, <index>)",
               "Math.Round(<double>, <index>, MidpointRounding.AwayFromZero)", "Math.Sqrt(<double>)",
               "Math.Max(<double>, <double>)", "double.Parse(<numeral>)", "double.Parse(<numeral>, <styles>)",
               "<double?> ?? <int>", "<TimeSpan>.Total<unit>"],
    "decimal": ["<decimal> <real> <decimal>"] * 6 + [
        "<decimal> <real> <long>", "-<decimal>", "(decimal)<double>", "(decimal)<float>", "Math.<rounding>(<decimal>)",
        "Math.Round(<decimal>, <index>)", "Math.Round(<decimal>, <index>, MidpointRounding.AwayFromZero)",
        "decimal.Parse(<numeral>)", "decimal.Parse(<numeral>, <styles>)", "<decimal?> ?? <int>"],
    "char": ["<string>[<index>]", "Char.ToUpper(<char>)", "Char.ToLowerInvariant(<char>)"],
    "bool": ["<number> <comparison> <int>", "<double> <comparison> <long>", "<decimal> <comparison> <decimal>",
             "<int?> <comparison> <long?>", "<double?> <comparison> <double?>", "<decimal?> <comparison> <int?>",
             "<DateTime!> <comparison> <DateTime?>", "<bool> <logic> <bool>", "<bool> && <bool>", "<bool> || !<bool>",
             "<bool?> == <bool?>", "<string> == <string>", "<string>.Contains(<string>)", "Char.Is<category>(<char>)",
             "<string>.StartsWith(<string>, <ordinal>)", "<string>.EndsWith(<string>, <ordinal>)"],
    "bool?": ["<bool?> <logic> <bool?>", "<bool!> <logic> <bool?>", "!<bool?>"],
    "int?": ["<int?> <arithmetic> <int?>", "<small!> <arithmetic> <int?>", "<int?> <shift> <int?>", "-<int?>",
             "<string>?.Length", "(int?)<long?>", "checked((int?)<double?>)", "(int?)<decimal?>", "<DateTime?>?.Day"],
    "long?": ["<long?> <arithmetic> <int?>", "<uint!> <arithmetic> <int?>", "checked(<long?> <arithmetic> <long!>)"],
    "double?": ["<double?> <real> <int?>", "<long?> <real> <double!>"],
    "decimal?": ["<decimal?> <real> <decimal?>", "<decimal!> <real> <int?>", "(decimal?)<double?>"],
    "DateTime": ["<DateTime>.Add<unit>(<double>)", "<DateTime>.AddMonths(<short>)", "<DateTime>.AddYears(<sbyte>)",
                 "<DateTime> <sign> <TimeSpan>", "<DateTime>.Date", "<DateTime?>.Value", "<reparsed>", "<reparsed>",
                 "DateTime.Parse(<DateTime>.ToString(<date_layout>))", "new DateTime(<ushort>, <index>, <byte>)"],
    "DateTime?": ["<DateTime?> <sign> (TimeSpan?)<TimeSpan>"],
    "TimeSpan": ["<DateTime> - <DateTime>", "<DateTime>.TimeOfDay", "TimeSpan.From<unit>(<double>)",
                 "<TimeSpan> <sign> <TimeSpan>", "-<TimeSpan>", "TimeSpan.Parse(<TimeSpan>.ToString(<span_format>))"],
    "string": ["<string> + <number>", "<string> + <string>", "<char> + <string>", "<string> ?? <string>",
               "<string>.Substring(<index>)", "<string>.Substring(<index>, <index>)", "<string>.Remove(<index>, 1)",
               "<string>.Insert(<index>, <string>)", "<string>.Replace(<char>, <char>)", "<string>.Trim()",
               "<string>.Replace(<string>, <string>)", "<string>.Trim(<char>, <char>)", "<string>.ToUpper()",
               "<string>.ToLower()", "<string>.PadLeft(<index>, <char>)", "<string>.Split(<char>, ',')[<index>]",
               "new String(<string>.Reverse().ToArray())", "String.Concat(<string>.Distinct())"],
    "text": ["<number>.ToString(<number_format>)"] * 4 + [
        f"<number>.ToString(<number_format>, {INVARIANT})", "<DateTime>.ToString(<date_format>)",
        f"<DateTime>.ToString(<date_layout>, {INVARIANT})", "<TimeSpan>.ToString(<span_format>)",
        'String.Format("{0,9}|{1,-4}|{2:0.0}", <string>, <int?>, <number>)',
        'String.Format("{{{0:x}}} {1,2:x}{2:x}|{3:d}|{4}", <bool?>, <char>, <string>, <DateTime?>, <double?>)',
        'String.Format("{1:N1} {0} {1}", <decimal?>, <number>)'],
}
for integer, name in CLASSES.items():
    # An unchecked cast of a real that does not fit has no defined result.
    RULES.setdefault(integer, []).extend([
        f"({integer})<integer>", f"checked(({integer})<integer>)", f"checked(({integer})<double>)",
        f"({integer})<decimal>", f"Convert.To{name}(<number>)", f"{integer}.Parse(<numeral>)"])
for wide in ["int", "uint", "long", "ulong"]:
    RULES[wide].append(f"checked(<{wide}> <arithmetic> <{wide}>)")

UNIONS = {"small": ["byte", "sbyte", "short", "ushort", "char", "int"], "integer": list(RANGES),
          "number": ["byte", "short", "int", "uint", "long", "float", "double", "double", "decimal", "decimal"]}
WORDS = {
    "arithmetic": "+ - * / % & | ^", "real": "+ - * / %", "shift": "<< >>", "sign": "+ -", "logic": "& | ^",
    "comparison": "< <= > >= == !=", "index": "0 0 1 1 2 3 5 8", "rounding": "Round Floor Ceiling Truncate Abs",
    "unit": "Days Hours Minutes Seconds Milliseconds", "span_part": "Days Hours Minutes Seconds Milliseconds",
    "date_part": "Year Month Day DayOfYear Hour Minute Second Millisecond",
    "category": "Letter Digit Upper Lower WhiteSpace Punctuation Surrogate",
    # Mono's collation is its own, so comparisons by culture are left out.
    "ordinal": "StringComparison.Ordinal StringComparison.OrdinalIgnoreCase",
    "span_format": r'"c" "g" "G" @"hh\:mm" @"d\.hh\:mm\:ss\.fff"',
    "styles": " ".join(f"System.Globalization.NumberStyles.{style}" for style in ["Any", "Float", "Number", "None"]),
}
COLUMN_KINDS = [kind for kind in RULES if kind not in ("text", "TimeSpan")] + ["numeral"]
NAMES = {kind: [f"{kind.replace('?', '_or_null').lower()}_{n}" for n in (1, 2)] for kind in COLUMN_KINDS}
COLUMNS = {name: "string" if kind == "numeral" else kind for kind in COLUMN_KINDS for name in NAMES[kind]}


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.leaves: dict[str, Callable[[], str]] = {
            "number_format": self.number_format, "date_format": self.date_format, "reparsed": self.reparsed,
            "date_layout": lambda: literal(self.random.choice(DATE_FORMATS)),
            "numeral": lambda: self.random.choice(NAMES["numeral"])}

    def digits(self, most: int) -> str:
        pool = self.random.choice(["0123456789", "0123456789", "09", "05"])
        return "".join(self.random.choices(pool, k=self.random.randint(1, self.random.choice([2, 4, most]))))

    def number_format(self) -> str:
        pick = self.random.choice
        if self.random.random() < 0.5:
            # The en-US patterns for percentages changed between versions of Windows, so P is left out.
            return literal(pick("CDEeFFGgNNRX") + pick(["", "", "0", "1", "2", "3", "7", "12", "17", "20"]))
        sections = [pick(["", "", "$", "'x' ", "("]) + pick(["0", "#", "000", "#,##0", "#,#", "0,", "#-#", ""])
                    + pick(["", ".", ".0", ".00", ".##", ".0##", ".000000"]) + pick(["", "", "", "%", "E+0", "e-00"])
                    for _ in range(pick([1, 1, 1, 2, 3]))]
        return literal(";".join(sections))

    def date_format(self) -> str:
        parts = "d dd ddd dddd M MM MMM MMMM y yy yyy yyyy h hh H HH m mm s ss f fff FF FFFFFFF t tt K 'at' \\d".split()
        return literal("".join(self.random.choice(parts) + self.random.choice("-/: .") for _ in range(4)))

    def reparsed(self) -> str:
        layout = literal(self.random.choice(DATE_FORMATS))
        return f"DateTime.ParseExact({self.expression('DateTime', 0)}.ToString({layout}), {layout}, null)"

    def expression(self, kind: str, depth: int) -> str:
        if kind in WORDS:
            return self.random.choice(WORDS[kind].split())
        if kind in self.leaves:
            return self.leaves[kind]()
        if kind.endswith("!"):
            return self.expression(kind[:-1], 0)
        kind = self.random.choice(UNIONS.get(kind, [kind]))
        if kind in NAMES and (depth <= 0 or self.random.random() < 0.3):
            return self.random.choice(NAMES[kind])
        rules = RULES[kind][:2] if depth <= 0 else [*RULES[kind], f"<bool> ? <{kind}> : <{kind}>"]
        return "(" + re.sub(r"<(\w+[?!]?)>", lambda hole: self.expression(hole[1], depth - 1),
                            self.random.choice(rules)) + ")"

    def any_expression(self) -> str:
        kind = self.random.choice([*RULES, *["text"] * 6, *["decimal", "string", "DateTime"] * 2])
        text = self.expression(kind, self.random.randint(1, 3))
        # Fifteen digits would hide a difference in the last place.
        return f'{text}.ToString("G17")' if kind == "double" else text

    def value(self, kind: str) -> str | None:
        pick, rng = self.random.choice, self.random
        if rng.random() < (0.25 if kind.endswith("?") else 0.04 if kind in ("string", "numeral") else 0):
            return None
        kind = kind.rstrip("?")
        if kind in RANGES:
            low, high = RANGES[kind]
            return str(pick([low, high, rng.randint(low, high), *[rng.randint(max(low, -40), 40)] * 4]))
        if kind in ("float", "double"):
            return f"{pick(['', '-'])}{self.digits(8)}.{self.digits(9)}E{pick([0, 0, 0, rng.randint(-20, 20)])}"
        if kind == "decimal":
            return pick(["", "-"]) + pick([self.digits(28), f"0.{self.digits(28)}",
                                           f"{self.digits(14)}.{self.digits(14)}"])
        if kind == "numeral":
            return (pick(["", "", "", "-", "+", " ", "$", "("]) + self.digits(22) + pick(["", "", "", ",000"])
                    + pick(["", "", ".", "." + self.digits(32)]) + pick(["", "", "", "", "e2", "E-7", " ", "-", ")"]))
        if kind == "DateTime":
            seconds = pick([rng.randrange(315537897600), *[rng.randrange(60 * 10**9, 65 * 10**9)] * 3])
            return (datetime.datetime.min + datetime.timedelta(seconds=seconds)).isoformat() + pick(["", ".1230005"])
        if kind == "string":
            return "".join(rng.choices(ALPHABET, k=pick([0, 1, 1, 2, 6, 12, 40])))
        return pick(["true", "false"]) if kind == "bool" else str(min(ord(pick(ALPHABET)), 0xD83D))

    def row(self) -> Row:
        return {name: self.value(kind) for kind, names in NAMES.items() for name in names}
