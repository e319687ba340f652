#!/usr/bin/env python3
"""Prints podsim(1), made from the program's own help: make_man_page.py PODSIM PREFIX/share"""

import re
import subprocess
import sys


def ask(*words: str) -> str:
    return subprocess.run([sys.argv[1], *words], check=True, capture_output=True, text=True).stdout


def roff(text: str) -> str:
    return "\\&" + text.replace("\\", "\\e").replace("-", "\\-").replace("'", "\\(aq")


def print_command(name: str) -> None:
    usage, *lines = ask("help", *name.split()).splitlines()
    print(f'.SS "{roff(usage.removeprefix("Usage: "))}"')
    for line in lines:
        entry = re.fullmatch(r"  (-., \S+ \S+|--\S+ [A-Z]\S*|\S+) +(.+)", line)
        if line.startswith("  podsim "):
            print(f".IP\n.B {roff(line.strip())}")
        elif entry:
            print(f".TP\n.B {roff(entry[1])}\n{roff(entry[2])}")
        elif line.endswith(":"):
            print(f".PP\n{roff(line)}")
        elif line:
            print(roff(line.strip()))


def main() -> None:
    overview, data = ask("--help"), sys.argv[2]
    print(f'.TH PODSIM 1 "" "{ask("--version").strip()}"\n.ad l')
    print(".SH NAME\npodsim \\- simulate Kubernetes scheduling")
    print(".SH SYNOPSIS\n.B podsim\nCOMMAND [FLAG...]")
    print(f".SH DESCRIPTION\n{roff(overview.splitlines()[0])}\n.SH COMMANDS")
    for name in re.findall(r"^  (\S+(?: \S+)?)  ", overview, re.MULTILINE):
        print_command(name)
    print(f'.SH "EXIT STATUS"\n{roff(overview.split("Exit status: ")[1].strip())}')
    print(".SH ENVIRONMENT\n.TP\n.B PODSIM_SET\nmore KEY=VALUE pairs for the scenario")
    print(".TP\n.B TMPDIR\nwhere a parsed trace is kept during a command")
    print(f".SH FILES\n.TP\n.I {roff(data)}/doc/podsim\nthe manual")
    print(f".TP\n.I {roff(data)}/podsim\nscenarios, examples, and the JSON Schema for scenarios")


if __name__ == "__main__":
    main()
