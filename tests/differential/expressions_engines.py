"""Evaluates the same C# expressions over the same rows with Mono and with usqlc.

An answer is the value as text, or "!" and the name of the exception. An expression that does not compile has one
answer, which starts with REFUSED.
"""

import csv
import re
import subprocess
from collections.abc import Callable
from pathlib import Path

Row = dict[str, str | None]
Answers = list[list[str]]

REFUSED = "refused: "
NAMESPACES = ["System", "System.Collections.Generic", "System.Linq", "System.Text", "System.Text.RegularExpressions"]
MONO_PROGRAM = """class Program {{ {fields}
  static void Main(string[] arguments) {{
    System.Threading.Thread.CurrentThread.CurrentCulture = new System.Globalization.CultureInfo("en-US");
    var lines = new StringBuilder();
    foreach (Action load in new Action[] {{ {rows} }}) {{
      load();
      lines.Append(string.Join(",", All.Select(x => '"' + Answer(x).Replace("\\"", "\\"\\"") + '"'))).Append('\\n');
    }}
    System.IO.File.WriteAllBytes(arguments[0], Encoding.UTF8.GetBytes(lines.ToString()));
  }}
  static string Answer(Func<string> value) {{
    try {{ return value(); }} catch (Exception error) {{ return "!" + error.GetType().Name; }}
  }}
  static Func<string>[] All = {{
"""


def literal(text: str) -> str:
    """A C# string, in ASCII."""
    units = memoryview(text.encode("utf-16-le")).cast("H")
    return '"' + "".join(chr(u) if 32 <= u < 127 and chr(u) not in '"\\' else f"\\u{u:04x}" for u in units) + '"'


def mono_value(kind: str, text: str | None) -> str:
    if text is None:
        return "null"
    if kind == "char":
        return f"(char){text}"
    return literal(text) if kind == "string" else f"{kind.rstrip('?')}.Parse({literal(text)})"


def run(command: list[str], folder: Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", check=False,
                          env={"PATH": "/usr/bin:/bin", "TZ": "UTC", "HOME": str(folder)})


def evaluate(expressions: list[str], folder: Path, source: Path, write: Callable[[list[str]], tuple[str, str]],
             build: list[str], start: list[str]) -> Answers:
    """`write` gives the text before the expressions, and the rest, which has one expression on each line."""
    refused: dict[int, str] = {}
    while True:
        head, rest = write(["0" if n in refused else text for n, text in enumerate(expressions)])
        source.write_text(head + rest)
        built = run(build, folder)
        if built.returncode == 0:
            break
        errors = re.findall(r"^\S+?[(:](\d+)[,:]\d+\)?: error(.*)", built.stderr + built.stdout, re.MULTILINE)
        found = {int(line) - head.count("\n") - 1: message for line, message in reversed(errors)}
        if not found.keys() - refused.keys():
            raise RuntimeError(f"{build[0]} failed: {built.stderr}{built.stdout}")
        refused |= found
    done = run(start, folder)
    if done.returncode != 0:
        raise RuntimeError(f"{start[0]} failed with status {done.returncode}: {done.stderr}")
    with (folder / "out.csv").open(newline="", encoding="utf-8", errors="replace") as file:
        columns = list(zip(*csv.reader(file)))
    return [[REFUSED + refused[n]] if n in refused else list(column) for n, column in enumerate(columns)]


def with_mono(expressions: list[str], columns: dict[str, str], rows: list[Row], folder: Path) -> Answers:
    fields = " ".join(f"static {kind} {name};" for name, kind in columns.items())
    loads = ["() => {" + " ".join(f"{name} = {mono_value(columns[name], row[name])};" for name in columns) + "}"
             for row in rows]
    head = "".join(f"using {name};" for name in NAMESPACES) + MONO_PROGRAM.format(fields=fields, rows=",".join(loads))
    return evaluate(expressions, folder, folder / "oracle.cs",
                    lambda texts: (head, "".join(f'() => "" + ({text}),\n' for text in texts) + "};}"),
                    ["mcs", "-langversion:7", "-warn:0", "oracle.cs"],
                    ["mono", "oracle.exe", "out.csv"])


def with_usqlc(usqlc: str, expressions: list[str], columns: dict[str, str], rows: list[Row], folder: Path) -> Answers:
    def cell(text: str | None) -> str:
        return "\\N" if text is None else '"' + text.replace('"', '""') + '"'

    def write(texts: list[str]) -> tuple[str, str]:
        schema = ", ".join(f"{name} {kind}" for name, kind in columns.items())
        head = f'@rows = EXTRACT {schema} FROM "/in.csv" USING Extractors.Csv(nullEscape : "\\\\N");\n@all = SELECT\n'
        # Half of a surrogate pair cannot be written, so it becomes U+FFFD, as it does in Mono's file.
        head = "DECLARE @wide = Encoding.Unicode;" + head
        items = [f'((Func<string>)(() => {{ try {{ return @wide.GetString(@wide.GetBytes("" + ({text}))); }} '
                 f'catch (Exception error) {{ return "!" + error.GetType().Name; }} }}))() AS c{n}'
                 for n, text in enumerate(texts)]
        return head, ",\n".join(items) + '\nFROM @rows; OUTPUT @all TO "/out.csv" USING Outputters.Csv();\n'

    (folder / "in.csv").write_text("".join(",".join(cell(row[name]) for name in columns) + "\n" for row in rows))
    return evaluate(expressions, folder, folder / "job.usql", write, [usqlc, "build", "job.usql", "-o", "job"],
                    ["./job", "--data-root", "."])
