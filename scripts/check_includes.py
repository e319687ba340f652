#!/usr/bin/env python3
"""Fails if a file of src includes from a later layer than its own. The layers are a table in docs/code.md."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def main() -> int:
    table = (ROOT / "docs/code.md").read_text().split("| Folder | Holds |\n")[1].split("\n\n")[0]
    layers = re.findall(r"^\| `(\w+)` \|", table, re.MULTILINE)
    faults = [f"src/{folder.name} is not in docs/code.md" for folder in (ROOT / "src").iterdir()
              if folder.is_dir() and folder.name not in layers]
    for depth, layer in enumerate(layers):
        for path in sorted((ROOT / "src" / layer).rglob("*.[ch]*")):
            faults += [f"{path.relative_to(ROOT)} includes from {folder}"
                       for folder in re.findall(r'^#include "([^/"]+)/', path.read_text(), re.MULTILINE)
                       if folder not in ["podsim", *layers[:depth + 1]]]
    print(*faults, sep="\n", end="\n" if faults else "")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
