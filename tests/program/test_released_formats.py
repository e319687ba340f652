"""A database of each released format opens, whole. The files in tests/formats are never made again."""

import gzip
import json
import sqlite3
from contextlib import closing

from support.program import ROOT, ProgramTest

FORMATS = sorted((ROOT / "tests/formats").glob("*.db.gz"))
TABLES = ("runs", "pods", "nodes", "workloads", "events", "shortfalls", "tenants", "schedulers", "samples",
          "breakdowns", "wait_reasons", "wait_quantiles", "slice_metrics")
TABLES_SINCE_FORMAT_2 = "jobs", "job_breakdowns", "costs"


class ReleasedFormats(ProgramTest):
    def unpack(self, kept, name):
        return self.write(name, gzip.decompress(kept.read_bytes()))

    def assert_holds_all_of(self, old, new):
        """Every row, by the tables and columns that were offered then."""
        with closing(sqlite3.connect(old)) as before, closing(sqlite3.connect(new)) as after:
            offered = "SELECT name FROM sqlite_schema WHERE type IN ('table', 'view') AND name NOT GLOB 'pod_*' " \
                      "AND name != 'job_rows'"
            for name, in before.execute(offered).fetchall():
                rows = before.execute(f"SELECT * FROM {name}")
                columns = ", ".join(column[0] for column in rows.description)
                wanted = set(rows)
                self.assertTrue(wanted, name)
                self.assertLessEqual(wanted, set(after.execute(f"SELECT {columns} FROM {name}")), name)

    def test_the_present_format_is_kept(self):
        self.podsim("run", ROOT / "scenarios/policies/drf.yaml")
        self.assertIn(f"{self.query('PRAGMA user_version')[0][0]}.db.gz", [kept.name for kept in FORMATS])

    def test_each_is_read_and_added_to(self):
        for kept in FORMATS:
            old, used = self.unpack(kept, "old.db"), self.unpack(kept, "used.db")
            experiments = self.query("SELECT id FROM experiments", database=old)
            exported, tables = set(), set(TABLES if kept == FORMATS[0] else TABLES + TABLES_SINCE_FORMAT_2)
            for experiment, in experiments:
                self.podsim("report", used, "--experiment", experiment, "-o", "report.html")
                has_pods = self.query("SELECT 1 FROM pods JOIN runs ON id = run_id WHERE experiment_id = ?", experiment,
                                      database=old)
                for table in tables if has_pods else tables - {"pods", "jobs"}:
                    if json.loads(self.podsim("export", used, "--experiment", experiment, "--table", table,
                                              "--format", "json").stdout):
                        exported.add(table)
            self.assertEqual(exported, tables)
            self.podsim("run", ROOT / "scenarios/policies/drf.yaml", "-o", used)
            self.assertEqual(len(self.query("SELECT id FROM experiments", database=used)), len(experiments) + 1)
            self.assert_holds_all_of(old, used)

    def test_format_1_draws_its_charts_and_takes_runs_with_jobs(self):
        used = self.unpack(FORMATS[0], "used.db")
        for is_migrated in False, True:
            self.assertEqual(self.query("PRAGMA user_version", database=used)[0][0] > 1, is_migrated)
            for experiment, kind in ((2, "capacity"), (3, "cost"), (3, "timeline"), (3, "occupancy"), (4, "wait-cdf"),
                                     (5, "bars"), (5, "trade-off")):
                self.podsim("plot", kind, used, "--experiment", experiment, "-o", "chart.svg")
                self.assertIn("<path", (self.folder / "chart.svg").read_text())
            self.podsim("run", ROOT / "scenarios/policies/gangs.yaml", "-o", used)
        self.assertEqual(self.query("SELECT count(*), sum(pods) FROM jobs", database=used), [(6, 36)])

    def test_each_is_merged(self):
        for kept in FORMATS:
            old, merged = self.unpack(kept, "old.db"), self.folder / f"merged-{kept.stem}"
            self.podsim("merge", self.unpack(kept, "used.db"), "-o", merged)
            for sql in "SELECT count(*), total(ended_s) FROM pods", "SELECT count(*), total(value) FROM metrics":
                self.assertEqual(self.query(sql, database=merged), self.query(sql, database=old))
