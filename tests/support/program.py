"""Runs the podsim program as a user would, in a scratch folder."""

import json
import os
import re
import sqlite3
import subprocess
import tempfile
import unittest
from contextlib import closing
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PODSIM = Path(os.environ.get("PODSIM", ROOT / "build/podsim")).resolve()
# Other people's files cannot be part of the project. The tests that read them look in this folder.
SHARED = Path(os.environ.get("PODSIM_SHARED", ROOT.parent / "shared")).resolve()
DEMO = ROOT / "scenarios/web-and-batch.yaml"
RECORDINGS = ROOT / "tests/conformance/recordings"
# The build options that are off, and the modules that are deleted, in the program under test. Meson sets the variable.
LEFT_OUT = os.environ.get("PODSIM_LEFT_OUT", "").split()

# What podsim says when a scenario needs a module that it lacks.
NEEDS_MODULE = {"descheduler": "unknown key 'descheduler'",
                "cluster_autoscaler": "unknown key 'autoscaler'|has no node autoscaler",
                "karpenter": "unknown key 'karpenter'"}

needs_outside_files = unittest.skipUnless((SHARED / "data").is_dir(), f"other people's files are not in {SHARED}/data")


class ProgramTest(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def podsim(self, *words, status=0, stdin="", env=None):
        done = subprocess.run([PODSIM, *map(str, words)], cwd=self.folder, input=stdin, capture_output=True, text=True,
                              env={**os.environ, **(env or {})}, timeout=600)
        if done.returncode != status:
            self.skip_if_left_out(done.stderr)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def skip_if_left_out(self, error):
        """Skips the test if the error says that it needs a feature which this build is meant to lack."""
        for name in LEFT_OUT:
            if re.search(NEEDS_MODULE.get(name, f"built with -D{name}=false"), error):
                self.skipTest(f"podsim was built without {name}")

    def json(self, *words, **options):
        return json.loads(self.podsim(*words, "--json", **options).stdout)

    def refused(self, part, *words):
        error = self.podsim(*words, status=2).stderr
        if part not in error:
            self.skip_if_left_out(error)
        self.assertIn(part, error)
        self.assertIn("hint: ", error)

    def query(self, sql, *values, database="results/podsim.db"):
        with closing(sqlite3.connect(self.folder / database)) as connection:
            return connection.execute(sql, values).fetchall()

    def dump(self, database):
        """Every row that the runs wrote."""
        tables = ("variants", "runs", "metrics", "slice_metrics", "samples", "nodes", "workloads", "occupancy",
                  "events", "shortfalls", "breakdowns", "wait_reasons", "wait_quantiles", "warnings", "pods",
                  "tenants", "schedulers", "jobs", "job_breakdowns", "costs")
        return {table: sorted(self.query(f"SELECT * FROM {table}", database=database), key=repr) for table in tables}
