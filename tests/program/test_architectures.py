"""The bundled scenarios show what docs/architectures.md says of them."""

from support.program import ROOT, ProgramTest

SCENARIOS = ROOT / "scenarios/architectures"


class Scenarios(ProgramTest):
    def means(self, scenario, *metrics):
        """For each metric, a list by variant."""
        variants = self.json("compare", SCENARIOS / scenario)["variants"]
        return [[variant["metrics"][metric]["mean"] for variant in variants] for metric in metrics]

    def test_the_omega_paper_s_findings(self):
        waits, conflicts = self.means("omega.yaml", "batch_job_wait_mean_s", "conflicts_per_commit")
        monolith, mesos, shared = waits[0:5], waits[5:10], waits[10:15]
        self.assertGreater(monolith[-1], 30 * monolith[0])
        self.assertGreater(mesos[-1], 10 * mesos[0])
        self.assertLess(max(shared), 1.2 * monolith[0])
        none, fine, all_or_nothing, coarse = conflicts[4], conflicts[14], conflicts[19], conflicts[24]
        self.assertTrue(0 == none < fine < all_or_nothing < coarse, conflicts)
        self.podsim("plot", "sweep", "--metric", "batch_job_wait_mean_s", "-o", "omega.svg", "--keep-script")
        self.assertIn("with lines", (self.folder / "omega.svg.gp").read_text())

    def test_flow_beats_one_at_a_time_on_locality(self):
        (one_at_a_time, _, flow), = self.means("locality.yaml", "data_local_share")
        self.assertGreater(flow, one_at_a_time + 0.2)

    def test_one_shared_state_scheduler_writes_the_monolith_s_rows(self):
        day = ROOT / "scenarios/web-and-batch.yaml"
        self.podsim("run", day, "-o", "monolith.db")
        self.podsim("run", day, "--set", "architecture=shared-state", "-o", "shared.db")
        monolith, shared = self.dump("monolith.db"), self.dump("shared.db")
        for table in ("metrics", "pods", "samples", "events"):
            self.assertEqual(monolith[table], shared[table], table)
