"""Every architecture finishes the constrained benchmark, with the invariant checker on."""

import subprocess
import sys

from support.program import ROOT, ProgramTest


class Constrained(ProgramTest):
    def test_all_pods_complete(self):
        subprocess.run([sys.executable, ROOT / "bench/workload.py", "constrained", self.folder,
                        "--nodes", "60", "--pods", "3000"], check=True, capture_output=True)
        for architecture in ("monolithic", "borg", "shared-state", "two-level", "yarn", "flow", "quincy"):
            with self.subTest(architecture):
                run = self.json("run", "--cluster", "cluster.json", "--trace", "trace.csv",
                                "--set", "checkInvariants=true", "--set", f"architecture={architecture}",
                                "--set", "schedulers=3", "--set", "decisionTime.perJob=100ms")
                self.assertEqual(run["metrics"]["pods_completed"], 3000)
