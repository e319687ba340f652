#!/usr/bin/env python3
"""Writes share/scenario.schema.json and the manual's tables of keys from the output of `podsim schema`.

A generated table stands between two comments:

    <!-- keys under usage.pods: * series.* -->
    | Key of a rule | Value | Default | Meaning |
    <!-- end of keys -->

The first comment lists the keys by their paths in `podsim schema --markdown`. A `*` stands for any one part of a path.
`under PATH:` is left out for keys at the top level, and `under PATH for FORMAT:` takes the keys of one trace format.
The header is written by hand, and chooses the columns.
"""

import argparse
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TABLE = re.compile(r"^(<!-- keys (?:under (?P<parent>\S+?)(?: for (?P<scope>\S+))?: )?(?P<patterns>.*) -->\n"
                   r"\|(?P<header>.*)\|\n)(?:\|.*\n)*(?=<!-- end of keys -->)", re.MULTILINE)


@dataclass
class Key:
    path: str
    scope: str | None
    cells: dict[str, str]
    is_shown: bool = False

    def identity(self) -> tuple[str, ...]:
        """Is the same wherever the key's row is included, so that one table can stand for all of those places."""
        return self.path.split(".")[-1], *(text for column, text in self.cells.items() if column != "Flag")


def split_row(line: str) -> list[str]:
    return [cell.strip() for cell in line.strip("|").split("|")]


def parse_keys(markdown: str) -> list[Key]:
    header, _, *rows = map(split_row, markdown.splitlines())
    keys = []
    for name, *cells in rows:
        path, _, scope = name.partition(" for ")
        keys.append(Key(path.strip("`"), scope or None, dict(zip(header[1:], cells, strict=True))))
    return keys


def fill_table(table: re.Match[str], page: Path, keys: list[Key], faults: list[str]) -> str:
    prefix = table["parent"] + "." if table["parent"] else ""
    columns = split_row(table["header"])
    lines = [table[1], "|---" * len(columns) + "|\n"]
    for pattern in table["patterns"].split():
        wanted = re.escape(prefix + pattern).replace(r"\*", "[^.]+")
        found = [key for key in keys if re.fullmatch(wanted, key.path) and key.scope == table["scope"]]
        if not found:
            faults.append(f"{page.relative_to(ROOT)}: there is no key {prefix}{pattern}")
        for key in found:
            key.is_shown = True
            cells = [f"`{key.path.removeprefix(prefix)}`", *(key.cells[column] for column in columns[1:])]
            row = "|" + "".join(f" {cell} |" if cell else " |" for cell in cells) + "\n"
            lines.append(row.replace(f"]({page.name}#", "](#"))
    return "".join(lines)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("podsim", nargs="?", default=ROOT / "build/podsim", help="the program (default: build/podsim)")
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a file is stale")
    options = parser.parse_args()

    def schema(*flags: str) -> str:
        return subprocess.run([options.podsim, "schema", *flags], check=True, stdout=subprocess.PIPE, text=True).stdout

    keys = parse_keys(schema("--markdown"))
    faults: list[str] = []
    texts = {ROOT / "share/scenario.schema.json": schema()}
    for page in sorted((ROOT / "docs").glob("*.md")):
        texts[page] = TABLE.sub(lambda table: fill_table(table, page, keys, faults), page.read_text())
    for path, text in texts.items():
        if path.read_text() == text:
            continue
        if options.check:
            faults.append(f"{path.relative_to(ROOT)} is stale; run scripts/update_generated.py")
        else:
            path.write_text(text)
    shown = {key.identity() for key in keys if key.is_shown}
    faults += [f"the key {key.path} is in no table of the manual; see scripts/update_generated.py --help"
               for key in keys if key.identity() not in shown]
    for fault in faults:
        print(fault, file=sys.stderr)
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
