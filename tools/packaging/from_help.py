#!/usr/bin/env python3
"""from_help.py USQLC FOLDER: writes the man page and the bash completion from what usqlc and a job say to --help."""

import gzip
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

# A name and its value, then its meaning: on the same line after two spaces, or far indented on the next.
ENTRY = re.compile(r"^  (\S+(?: \S+)*)(?: {2,}|\n {8,}| *$)(.*(?:\n {8,}.*)*)", re.MULTILINE)


@dataclass
class Help:
    summary: str
    usage: str
    # By heading, the entries and their meanings.
    sections: dict[str, dict[str, str]]

    @property
    def commands(self) -> dict[str, str]:
        return self.sections.get("Subcommands", {})

    @property
    def arguments(self) -> dict[str, str]:
        return {entry: meaning for heading, entries in self.sections.items() if heading != "Subcommands"
                for entry, meaning in entries.items()}

    @property
    def flags(self) -> list[str]:
        return [flag for entry in self.arguments if entry.startswith("-") for flag in entry.split()[0].split(",")]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def ask(*command: str | Path) -> Help:
    text = re.sub(r" Needs: \S+| REQUIRED", "  ", output_of(*command, "--help"))
    summary, _, rest = text.partition("Usage: ")
    usage, *parts = re.split(r"^(\w[\w ]*):$", rest, flags=re.MULTILINE)
    sections = {heading: {entry: " ".join(meaning.split()) for entry, meaning in ENTRY.findall(body)}
                for heading, body in zip(parts[::2], parts[1::2])}
    return Help(summary.strip(), usage.strip(), sections)


def ask_commands(usqlc: str, words: tuple[str, ...] = ()) -> dict[str, Help]:
    """By the words that follow `usqlc`, as in "catalog show"."""
    found = {" ".join(words): ask(usqlc, *words)}
    for name in found[" ".join(words)].commands:
        found |= ask_commands(usqlc, (*words, name))
    return found


def ask_job(usqlc: str) -> Help:
    with tempfile.TemporaryDirectory(dir=Path(usqlc).parent.parent) as folder:
        script, job = Path(folder, "job.usql"), Path(folder, "job")
        script.write_text("")
        output_of(usqlc, "build", script, "-o", job)
        return ask(job)


def roff(text: str) -> str:
    return "\\&" + text.replace("\\", "\\e").replace("-", "\\-")


def roff_list(entries: dict[str, str]) -> list[str]:
    return [f".TP\n\\fB{roff(entry.replace(',', ', '))}\\fP\n{roff(meaning)}" for entry, meaning in entries.items()
            if "--help" not in entry]


def man_page(commands: dict[str, Help], job: Help, version: str) -> str:
    top = commands[""]
    lines = [f'.TH USQLC 1 "" "{version}" "User Commands"', ".SH NAME", "usqlc \\- ahead-of-time compiler for U-SQL",
             ".SH SYNOPSIS", ".nf", *(roff(each.usage) for each in commands.values() if not each.commands), ".fi",
             ".SH DESCRIPTION", roff(top.summary), *roff_list(top.arguments), ".SH COMMANDS"]
    for words, command in commands.items():
        if words:
            lines += [f".SS {roff('usqlc ' + words)}", roff(command.summary), *roff_list(command.arguments)]
    return "\n".join([*lines, ".SH JOB OPTIONS", "A built job takes these, and so does \\fBusqlc run\\fP.",
                      *roff_list(job.arguments), ".SH EXIT STATUS",
                      "0 when done, 1 if the script or its data is at fault, and 2 for wrong usage.",
                      "\\fBusqlc status\\fP gives 3 while the job runs.", ".SH SEE ALSO",
                      "The manual, in \\fIshare/doc/usqlc\\fP under the prefix of the installation.", ""])


def completion(commands: dict[str, Help], job: Help) -> str:
    def table(words: dict[str, list[str]]) -> str:
        return "".join(f"\n    ['{f'usqlc {key}'.strip()}']='{' '.join(sorted(set(words[key])))}'" for key in words)

    flags = {words: each.flags + (job.flags if words in ("run", "submit") else [])
             for words, each in commands.items()}
    template = Path(__file__).with_name("completion.bash").read_text()
    return template.replace("commands=()", f"commands=({table({key: list(commands[key].commands) for key in flags})})"
                            ).replace("flags=()", f"flags=({table(flags)})")


def main() -> None:
    usqlc, folder = sys.argv[1], Path(sys.argv[2])
    commands, job = ask_commands(usqlc), ask_job(usqlc)
    folder.mkdir(exist_ok=True)
    page = man_page(commands, job, output_of(usqlc, "--version").strip())
    (folder / "usqlc.1.gz").write_bytes(gzip.compress(page.encode(), mtime=0))
    (folder / "usqlc.bash").write_text(completion(commands, job))


if __name__ == "__main__":
    main()
