#!/usr/bin/env python3
"""Writes a week of made-up web server logs, one file a day: `generate.py FOLDER [LINES_PER_DAY]`."""

import random
import sys
from pathlib import Path

SECTIONS = ("shop", "shop", "shop", "blog", "blog", "docs", "account", "search")
STATUSES = (200,) * 40 + (304,) * 6 + (404,) * 3 + (500,)
AGENTS = (
    "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 Chrome/126.0 Safari/537.36",
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 Chrome/126.0 Safari/537.36 Edg/126.0",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5) AppleWebKit/605.1.15 Version/17.5 Safari/604.1",
    "ExampleBot/2.1 (+https://crawler.example/about)",
    "curl/8.5.0",
)
DISTINCT_REQUESTS = 50_000


def request(dice: random.Random) -> str:
    """A line, less its time."""
    section = dice.choice(SECTIONS)
    milliseconds = int(dice.expovariate(1 / (400 if section == "search" else 60)))
    return (f"203.0.113.{dice.randrange(256)}\t/{section}/{dice.randrange(5000)}?ref={dice.randrange(20)}\t"
            f"{dice.choice(STATUSES)}\t{dice.randrange(200, 90_000)}\t{milliseconds}\t{dice.choice(AGENTS)}\n")


def main(folder: Path, lines_per_day: int) -> None:
    dice = random.Random(1)
    requests = [request(dice) for _ in range(min(DISTINCT_REQUESTS, lines_per_day))]
    clock = [f"{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}\t" for second in range(86_400)]
    # The folder appears only once it is complete.
    staged = folder.with_name(folder.name + ".partial")
    staged.mkdir(parents=True, exist_ok=True)
    for day in range(1, 8):
        lines = enumerate(dice.choices(requests, k=lines_per_day))
        text = "".join(clock[number * len(clock) // lines_per_day] + line for number, line in lines)
        (staged / f"2026-06-{day:02}.tsv").write_text(text)
    staged.rename(folder)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) == 3 else 400_000)
