"""Every architecture finishes the constrained benchmark, with the invariant checker on."""

import subprocess
import sys

from support.program import SHARED, ProgramTest


class Constrained(ProgramTest):
    def test_all_pods_complete(self):
        subprocess.run([sys.executable, SHARED / "bench/workload.py", "constrained", self.folder,
                        "--nodes", "60", "--pods", "3000"], check=True, capture_output=True)
        for architecture in ("monolithic", "borg", "shared-state", "two-level", "yarn", "flow", "quincy"):
            for schedulers, time in ((1, "0"), (3, "100ms")):
                with self.subTest(architecture=architecture, schedulers=schedulers):
                    run = self.json("run", "--cluster", "cluster.json", "--trace", "trace.csv",
                                    "--set", "checkInvariants=true", "--set", f"architecture={architecture}",
                                    "--set", f"schedulers={schedulers}", "--set", f"decisionTime.perJob={time}")
                    self.assertEqual(run["metrics"]["pods_completed"], 3000)
