"""Compares what two runs wrote to their databases."""

import sqlite3
from contextlib import closing

# These say which files were read, and what was remarked about them, so they differ between two forms of one input.
ABOUT_THE_INPUT = ("experiments", "runs", "warnings")


def result_rows(database):
    """The rows of every other table and view, by its name."""
    with closing(sqlite3.connect(database)) as connection:
        names = connection.execute("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')").fetchall()
        return {name: sorted(connection.execute(f'SELECT * FROM "{name}"'), key=repr)
                for name, in names if name not in ABOUT_THE_INPUT}


def differences(first, second):
    """For each table in which the two databases differ, a few of the rows that only one of them has."""
    ours, theirs = result_rows(first), result_rows(second)
    return {name: (sorted(set(rows) - set(theirs[name]), key=repr)[:3],
                   sorted(set(theirs[name]) - set(rows), key=repr)[:3])
            for name, rows in ours.items() if rows != theirs[name]}
