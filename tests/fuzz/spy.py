#!/usr/bin/env python3
"""Stands in for podsim in the program's tests, and keeps the files of each command as a seed for the fuzzer."""

import gzip
import hashlib
import os
import sys
from pathlib import Path

KEYS = {"--from": "from", "--to": "to", "--sample": "sample", "--format": "format", "--load": "load"}


def content(path):
    data = path.read_bytes()
    return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data


def bundle(words):
    pairs = list(zip(words, words[1:]))
    scenario = "workload: {" + ", ".join(f"{KEYS[flag]}: '{value}'" for flag, value in pairs if flag in KEYS) + "}"
    given = Path(words[1]) if len(words) > 1 else Path()
    text = content(given) if given.suffix == ".yaml" and given.is_file() else scenario.encode()
    for flag, value in pairs:
        if flag in ("--cluster", "--trace", "--config", "--mapping", "--descheduler"):
            for path in filter(Path.is_file, [Path(value), *sorted(Path(value).rglob("*"))]):
                text += f"\n@@ {flag[2:]}{len(text)}\n".encode() + content(path)
    return text


try:
    seed = bundle(sys.argv[1:])
    if len(seed) < 16384:
        Path(os.environ["PODSIM_TEST_BUNDLES"], hashlib.sha1(seed).hexdigest()).write_bytes(seed)
except (OSError, EOFError):
    pass  # The tests name missing and broken files on purpose.
os.execv(os.environ["PODSIM_SPIED"], sys.argv)
