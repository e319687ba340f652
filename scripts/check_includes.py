#!/usr/bin/env python3
"""Checks the structure of the C code, by its includes.

- A folder of src includes only from those above it in the table in docs/code.md.
- Nothing outside src/world sees inside the world, directly or through one of the world's public headers.
- Nothing includes a module that is meant to be removable.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
REMOVABLE_MODULES = ("modules/descheduler/", "modules/cluster_autoscaler/")


def faults_of(path: str, text: str, layers: list[str]) -> Iterator[str]:
    """`path` is relative to the root of the project."""
    sees_inside = path.startswith("src/world/internal/") or (path.startswith("src/world/") and path.endswith(".c"))
    if not sees_inside and re.search(r"\bstruct world\s*\{", text):
        yield f"{path} defines struct world, which is private to src/world/internal"
    for included in re.findall(r'^\s*#\s*include "([^"]+)"', text, re.MULTILINE):
        folder = included.split("/")[0]
        if "world/internal/" in included and not sees_inside:
            yield f"{path} includes {included}, which is private to src/world; use world/world.h"
        if any(included.startswith(module) and not path.startswith(f"src/{module}") for module in REMOVABLE_MODULES):
            yield f"{path} includes {included}, so that module could no longer be deleted"
        if path.startswith("src/") and "/" in included:
            if folder not in ["podsim", *layers[:layers.index(path.split("/")[1]) + 1]]:
                yield f"{path} includes from {folder}, which is a later layer"


def main() -> int:
    table = (ROOT / "docs/code.md").read_text().split("| Folder | Holds |\n")[1].split("\n\n")[0]
    layers = re.findall(r"^\| `(\w+)` \|", table, re.MULTILINE)
    faults = [f"src/{folder.name} is not in docs/code.md" for folder in (ROOT / "src").iterdir()
              if folder.is_dir() and folder.name not in layers]
    for folder in [*(f"src/{layer}" for layer in layers), "tests"]:
        for path in sorted((ROOT / folder).rglob("*")):
            if path.suffix in (".c", ".h", ".cpp"):
                faults += faults_of(str(path.relative_to(ROOT)), path.read_text(), layers)
    print(*faults, sep="\n", end="\n" if faults else "")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
