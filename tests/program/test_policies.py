"""Each bundled policy scenario shows what it says it does, and gives the same rows in either engine."""

from support.program import ROOT, ProgramTest

SCENARIOS = ROOT / "scenarios/policies"


class Scenarios(ProgramTest):
    def means(self, scenario, *words):
        """Metric by variant, as in means["jain_index"]["volcano"]."""
        words = ("compare", SCENARIOS / scenario, "--seeds", "2", "--keep-pods", *words)
        variants = self.json(*words)["variants"]
        self.podsim(*words, "--engine", "reference", "-o", "reference.db")
        fast, reference = self.dump("results/podsim.db"), self.dump("reference.db")
        for table in ("metrics", "pods", "samples", "events", "tenants", "warnings"):
            self.assertEqual(fast[table], reference[table], table)
        return {metric: {variant["name"]: variant["metrics"][metric]["mean"] for variant in variants}
                for metric in variants[0]["metrics"] if all(variant["metrics"].get(metric) for variant in variants)}

    def test_fgd_allocates_the_most(self):
        allocated = self.means("gpu-sharing.yaml")["gpu_allocation_final"]
        self.assertGreater(allocated.pop("fgd"), max(allocated.values()) + 0.03)
        self.podsim("plot", "fill", "-o", "fill.svg")
        self.assertIn("Arrived demand", (self.folder / "fill.svg").read_text())

    def test_only_the_default_scheduler_deadlocks(self):
        means = self.means("gangs.yaml")
        self.assertEqual(means["gangs_deadlocked"], {"default": 3, "coscheduling": 0, "volcano": 0})
        self.assertEqual(means["gangs_completed"], {"default": 0, "coscheduling": 3, "volcano": 3})

    def test_drf_gives_three_and_two(self):
        self.means("drf.yaml")
        self.assertEqual(self.query("SELECT namespace, count(node) FROM pods WHERE run_id = 1 GROUP BY 1"),
                         [("a", 3), ("b", 2)])

    def test_quotas_are_fair_and_elastic_ones_waste_nothing(self):
        means = self.means("tenants.yaml")
        self.assertLess(means["jain_index"].pop("first-come"), 0.6)
        self.assertGreater(min(means["jain_index"].values()), 0.95)
        self.assertLess(means["cpu_allocation"].pop("resource-quota"), 0.7)
        self.assertGreater(min(means["cpu_allocation"].values()), 0.9)

    def test_a_forecast_packs_without_overload(self):
        means = self.means("usage.yaml")
        overloaded, nodes = means["overloaded_time_share"], means["nodes_used_mean"]
        self.assertLess(overloaded["predicted"], 0.02)
        self.assertGreater(overloaded["most-allocated"], 0.1)
        self.assertLess(nodes["predicted"], 0.8 * nodes["least-allocated"])

    def test_target_load_packing_finds_the_room_that_requests_hide(self):
        means = self.means("target-load.yaml")
        overloaded, nodes = means["overloaded_time_share"], means["nodes_used_mean"]
        self.assertEqual(overloaded["target-load"], 0)
        self.assertGreater(overloaded["most-allocated"], 0.05)
        self.assertLess(nodes["target-load"], 0.8 * nodes["least-allocated"])

    def test_the_descheduler_restores_balance_within_budgets(self):
        means = self.means("descheduler.yaml", "--sweep", "descheduler.enabled=true,false")
        balanced, left = means["cpu_imbalance"].values()
        self.assertLess(balanced, left / 10)
        metrics = self.json("run", SCENARIOS / "descheduler.yaml", "-o", "one.db")["metrics"]
        self.assertGreater(metrics["descheduler_evictions_refused"], 0)
        self.assertGreater(metrics["undescheduled_cpu_imbalance"], 10 * metrics["cpu_imbalance"])
        together = self.query("SELECT count(*) FROM pods WHERE outcome = 'evicted' GROUP BY ended_s, "
                              "substr(name, 1, instr(name, '-'))", database="one.db")
        self.assertEqual(max(together), (2,))


class OtherCommands(ProgramTest):
    def test_capacity_knows_that_a_gang_scheduler_needs_fewer_nodes(self):
        def nodes(config):
            return self.json("capacity", "size", SCENARIOS / "gangs.yaml", "--config", config,
                             "--require", "gangs_never_started<=0")["nodes"]
        self.assertEqual((nodes("volcano"), nodes("default")), (2, 4))

    def test_convert_keeps_gangs_queues_quotas_and_usage(self):
        self.write("t.csv", "time,name,namespace,group,min_members,queue,cpu,cpu_usage,duration\n"
                            "0,p,lab,g,2,night,1,3,50\n9,q,lab,g,2,night,1,,50\n9,r,lab,g,2,night,1,,50\n")
        self.write("c.yaml", """{kind: Node, metadata: {name: n}, status: {allocatable: {cpu: 8, pods: 9}}}
---\n{kind: ResourceQuota, metadata: {name: q, namespace: lab}, spec: {hard: {pods: 2}}}
---\n{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: night}, spec: {weight: 2}}""")
        words = ("--cluster", "c.yaml", "--trace", "t.csv")
        expected = self.json("run", *words, "--config", "volcano")["metrics"]
        self.assertEqual(expected["gang_completion_mean_s"], 109)
        for folder, *flags in (("plain",), ("hidden", "--anonymise")):
            self.podsim("convert", *words, "-o", folder, *flags)
            again = ("--cluster", f"{folder}/cluster.yaml", "--trace", f"{folder}/trace.csv")
            self.assertEqual(self.json("run", *again, "--config", "volcano")["metrics"], expected)
        self.assertNotIn("night", "".join(path.read_text() for path in (self.folder / "hidden").iterdir()))
