"""Karpenter as its users meet it, on a catalog of three types whose figures can be checked by hand. The recorded cases
in tests/conformance hold its rules to the real program's."""

import re

from program.test_properties import PropertyTest
from support.objects import deployment, dumped_pod, job, listing, node
from support.program import ProgramTest
from support.random_karpenter import (CAPACITY_TYPE, CATALOG, CORES, PRICES, TYPE, ZONE, disruption_budget, node_pool,
                                      one_of, random_files)
from support.rows import differences

MONTH_H = 730


def machine(name, kind, zone="a", pool="main", label="karpenter.sh/nodepool"):
    return node(name, CORES[kind], labels={label: pool, TYPE: kind, ZONE: zone, CAPACITY_TYPE: "on-demand"})


def group_machine(name, kind, pool="group"):
    return machine(name, kind, pool=pool, label="eks.amazonaws.com/nodegroup")


def node_claim(name, created="2026-01-01T00:00:00Z", conditions=(), **spec):
    return {"apiVersion": "karpenter.sh/v1", "kind": "NodeClaim", "spec": spec,
            "metadata": {"name": f"claim-{name}", "creationTimestamp": created},
            "status": {"nodeName": name, "conditions": [{"type": kind, "status": "True"} for kind in conditions]}}


def web_pods(cpu, *nodes):
    return [dumped_pod(f"web-{n}", cpu, on, "web") for n, on in enumerate(nodes)]


class KarpenterTest(ProgramTest):
    def cluster(self, *objects):
        self.write("types.csv", CATALOG)
        return "--cluster", self.write("dump.json", listing(*objects)), "--catalog", "types.csv"

    def metrics(self, *words):
        return self.json("run", *words)["metrics"]

    def of_last_run(self, columns, table, condition):
        return self.query(f"SELECT {columns} FROM {table} WHERE run_id = (SELECT max(id) FROM runs) AND {condition}")

    def final_types(self):
        return sorted(kind for kind, in self.of_last_run("instance_type", "nodes", "removed_s IS NULL"))

    def prose(self, *words, **options):
        return " ".join(self.podsim(*words, **options).stdout.split())


class Launching(KarpenterTest):
    def test_the_cheapest_type_that_holds_the_batch_is_launched(self):
        for replicas, kinds in (2, ["small"]), (3, ["medium"]), (5, ["large"]), (9, ["large", "small"]):
            metrics = self.metrics(*self.cluster(node_pool(), deployment("web", replicas, 1)))
            self.assertEqual(self.final_types(), kinds)
            self.assertAlmostEqual(metrics["cost_per_month"], MONTH_H * sum(PRICES[kind] for kind in kinds))

    def test_a_pod_waits_for_the_batch_and_the_boot(self):
        cluster = self.cluster(node_pool(), node("tiny", 0.5), deployment("web", 1, 1))
        metrics = self.metrics(*cluster, "--until=1h", "--set=karpenter={batchIdleDuration: 4s, bootTime: 90s}")
        self.assertAlmostEqual(metrics["wait_max_s"], 94, places=1)

    def test_a_node_pool_that_allows_no_type_is_reported_with_its_cause(self):
        cluster = self.cluster(node_pool("main", one_of("kubernetes.io/arch", "arm64")), deployment("web", 1, 1))
        cause = "its requirement on kubernetes.io/arch rules out the last of them"
        self.assertIn(f"the NodePool main allows no instance type, so it launches no node: {cause}",
                      self.podsim("run", *cluster).stderr)
        self.assertEqual(self.final_types(), [])
        self.assertIn(cause, self.prose("explain", *cluster, "--pod", self.write("p", listing(deployment("p", 1, 1)))))

    def test_a_pod_that_no_type_holds_is_reported_and_holds_up_no_other(self):
        done = self.podsim("run", *self.cluster(node_pool(), deployment("huge", 1, 9), deployment("web", 1, 1)))
        self.assertRegex(done.stderr, r"default/huge\S* waits. Karpenter can launch no node.*none has 9 of cpu")
        self.assertEqual(self.final_types(), ["small"])

    def test_spot_nodes_are_interrupted_at_their_rate_and_replaced(self):
        for capacity, interruptions, price in (["spot", "on-demand"], 198, 0.06), (["on-demand"], 0, 0.12):
            cluster = self.cluster(node_pool(capacity=capacity), deployment("web", 1, 1))
            metrics = self.metrics(*cluster, "--until=400h", "--set=karpenter.spot.interruptionsPerHour=0.5")
            self.assertEqual(metrics["nodes_emptied"], 0)
            # A node boots for a minute, and serves for two hours on average. The margin is three standard deviations.
            self.assertAlmostEqual(metrics["spot_interruptions"], interruptions, delta=3 * interruptions ** 0.5)
            self.assertEqual(metrics["nodes_added"], metrics["spot_interruptions"] + 1)
            self.assertAlmostEqual(metrics["cost"], price * metrics["node_hours"])

    def test_spot_nodes_on_aws_have_no_cost_without_a_discount(self):
        pool = node_pool("main", one_of(TYPE, "m5.large"), capacity=["spot"])
        words = "--cluster", self.write("aws.json", listing(pool, deployment("web", 1, 1))), "--catalog=aws"
        self.assertIn("set cluster.spotDiscount", self.podsim("run", *words).stderr)
        self.assertIsNone(self.metrics(*words)["cost_per_hour"])
        self.assertAlmostEqual(self.metrics(*words, "--set=cluster.spotDiscount=0.75")["cost_per_hour"], 0.096 / 4)


class Adopting(KarpenterTest):
    def test_a_dump_with_a_node_pool_is_consolidated_unasked(self):
        cluster = self.cluster(node_pool(), machine("n1", "medium"), machine("n2", "small"), *web_pods(1, "n1"))
        metrics = self.metrics(*cluster)
        self.assertEqual(self.final_types(), ["small"])
        self.assertAlmostEqual(metrics["cost_per_hour"], 0.12)
        self.assertEqual([metrics[name] for name in ("karpenter_evictions", "nodes_emptied", "nodes_consolidated")],
                         [1, 1, 1])
        self.assertEqual(self.of_last_run("event, detail", "events", "event NOT LIKE 'scale-%' ORDER BY position"),
                         [("empty", "n2"), ("underutilized", "n1"), ("karpenter-eviction", "default/web-0")])
        self.assertAlmostEqual(self.metrics(*cluster, "--set=karpenter=false")["cost_per_hour"], 0.32)

    def test_nodes_stay_if_the_dump_lacks_their_node_pool(self):
        done = self.podsim("run", *self.cluster(machine("n1", "large")))
        self.assertIn("kubectl get nodepools,nodeclaims", done.stderr)
        self.assertEqual(self.final_types(), ["large"])

    def test_a_node_claim_gives_the_node_s_age(self):
        pod, = web_pods(2, "n1")
        pod["metadata"]["creationTimestamp"] = "2026-01-01T09:00:00Z"
        cluster = self.cluster(node_pool(template={"expireAfter": "10h"}), machine("n1", "small"), pod,
                               node_claim("n1", expireAfter="10h"))
        self.assertEqual(self.metrics(*cluster, "--until=12h")["nodes_expired"], 2)
        first, second = self.of_last_run("round(time_s)", "events", "event = 'expired' ORDER BY position")
        self.assertEqual(first, (3600,))
        self.assertAlmostEqual(second[0], 11 * 3600, delta=10)

    def test_a_node_claim_that_has_drifted_is_replaced(self):
        for conditions in (), ("Drifted",):
            metrics = self.metrics(*self.cluster(node_pool(), machine("n1", "small"), *web_pods(2, "n1"),
                                                 node_claim("n1", conditions=conditions)))
            self.assertEqual((metrics["nodes_drifted"], metrics["karpenter_evictions"]), (len(conditions),) * 2)
            self.assertEqual(self.final_types(), ["small"])

    def test_convert_keeps_the_answer_and_anonymize_hides_the_names(self):
        taints = [{"key": "secret-taint", "effect": "NoSchedule"}]
        aws = {f"karpenter.k8s.aws/instance-{key}": value for key, value in (("category", "m"), ("family", "m5"))}
        memory = {"key": "karpenter.k8s.aws/instance-memory", "operator": "Gt", "values": ["10000"]}
        pools = (node_pool("secret-pool", *(one_of(*item) for item in aws.items()), memory, consolidateAfter="7m"),
                 node_pool("secret-other", template={"taints": taints}, weight=9))
        large = machine("secret-1", "large", pool="secret-pool")
        large["metadata"]["labels"] |= {TYPE: "m5.2xlarge", memory["key"]: "32768", **aws}
        cluster = "--cluster", self.write("aws.json", listing(*pools, large, node_claim("secret-1"),
                                                              *web_pods(1, "secret-1")))
        names = "cost", "karpenter_evictions", "nodes_consolidated", "nodes_drifted"
        metrics = self.metrics(*cluster, "--until=1h")
        wanted = [metrics[name] for name in names]
        self.assertEqual((wanted[1:], self.final_types()), ([1, 1, 0], ["m5.xlarge"]))
        for folder, flags in ("plain", ()), ("hidden", ("--anonymize",)):
            self.podsim("convert", *cluster, *flags, "-o", folder)
            metrics = self.metrics("--cluster", f"{folder}/cluster.yaml", "--until=1h")
            self.assertEqual([metrics[name] for name in names], wanted)
            text = "".join(path.read_text() for path in (self.folder / folder).iterdir())
            self.assertEqual("secret" in text, not flags)


class Version114(KarpenterTest):
    def test_balanced_needs_it(self):
        self.refused("karpenter.version=1.14", "run", *self.cluster(node_pool(consolidationPolicy="Balanced")))

    def test_balanced_moves_all_of_a_pool_s_pods_only_to_save_half_of_its_price(self):
        # A medium node saves 44% of a large one's price, and a small node 67%.
        for policy, cpu, kind in (("Balanced", 3, "large"), ("Balanced", 1, "small"),
                                  ("WhenEmptyOrUnderutilized", 3, "medium")):
            cluster = self.cluster(node_pool(consolidationPolicy=policy), machine("n1", "large"), *web_pods(cpu, "n1"))
            self.podsim("run", *cluster, "--set=karpenter.version=1.14")
            self.assertEqual(self.final_types(), [kind])

    def test_it_begins_with_the_dearest_node_for_each_pod_and_1_13_with_the_fewest_pods(self):
        cluster = self.cluster(node_pool(budgets=[{"nodes": "1"}]), machine("dear", "large"), machine("few", "small"),
                               node("unmanaged", 8), *web_pods(1, "dear", "dear", "few"))
        for version, first in ("1.13", "few"), ("1.14", "dear"):
            self.podsim("run", *cluster, f"--set=karpenter.version={version}")
            self.assertEqual(self.of_last_run("detail", "events", "event = 'underutilized' ORDER BY position")[0],
                             (first,))


class Explaining(KarpenterTest):
    def test_why_a_node_stays(self):
        protected, = web_pods(1, "n1")
        protected["metadata"]["annotations"] = {"karpenter.sh/do-not-disrupt": "true"}
        for cause, *objects in (
                ("Can't replace with a cheaper node", node_pool(), *web_pods(7, "n1")),
                ("has the policy WhenEmpty", node_pool(consolidationPolicy="WhenEmpty"), *web_pods(1, "n1")),
                ("has consolidateAfter: Never", node_pool(consolidateAfter="Never")),
                ("let no more nodes go for the reason Empty", node_pool(budgets=[{"nodes": "0"}])),
                ("default/web-0 is annotated karpenter.sh/do-not-disrupt", node_pool(), protected),
                ("has the PodDisruptionBudget web, which allows no disruption", node_pool(), *web_pods(1, "n1"),
                 disruption_budget("web", minAvailable=1))):
            with self.subTest(cause):
                answer = self.json("explain", *self.cluster(machine("n1", "large"), *objects), "--node=n1")
                self.assertIn(cause, answer["autoscaler"])
                self.assertEqual((answer["managed"], answer["removed_s"]), (True, None))

    def test_what_a_node_waits_for_and_when_it_goes(self):
        cluster = *self.cluster(node_pool(consolidateAfter="10m"), machine("n1", "large")), "--node=n1", "--until=1h"
        self.assertRegex(self.prose("explain", *cluster, "--at=4m"), r"within its NodePool's consolidateAfter.* 6 min")
        # Validation takes 15 s, and a drain at least 5 s.
        self.assertAlmostEqual(self.json("explain", *cluster)["removed_s"], 620, delta=10)

    def test_which_node_a_pod_would_get_or_why_none(self):
        taints = [{"key": "gpu", "effect": "NoSchedule"}]
        for answer, pool, spec in (
                ("would launch an on-demand medium for it, in the NodePool main", node_pool(), {}),
                ("exceed limits for nodepool (cpu: 2 of 4)", node_pool(limits={"cpu": "4"}), {}),
                ("taint gpu", node_pool("other", template={"taints": taints}), {}),
                ("incompatible requirements (on disk)", node_pool(), {"nodeSelector": {"disk": "tape"}})):
            with self.subTest(answer):
                cluster = self.cluster(pool, machine("n1", "small"), *web_pods(2, "n1"))
                pod = self.write("pod.json", listing(deployment("more", 1, 3, **spec)))
                self.assertIn(answer, self.prose("explain", *cluster, "--pod", pod))


class Questions(KarpenterTest):
    def test_what_moving_from_a_node_group_saves(self):
        words = *self.cluster(group_machine("n1", "large"), *web_pods(1, "n1", "n1", "n1")), "--karpenter"
        self.assertIn("Karpenter would save 116.80 a month, for 3 evictions.", self.prose("run", *words))
        change = self.json("run", *words)["change"]
        self.assertNotIn("nodes_not_moved", change)
        self.assertEqual([(round(change[side]["cost_per_month"], 2), change[side]["karpenter_evictions"])
                          for side in ("before", "after")], [(262.8, 0), (146, 3)])

    def test_a_move_that_cannot_finish_says_so(self):
        words = *self.cluster(group_machine("n1", "large"), group_machine("n2", "large"), *web_pods(1, "n2"),
                              disruption_budget("web", minAvailable=1)), "--karpenter"
        self.assertIn("does not finish: Karpenter leaves 1 node in the node groups. 'podsim explain --node n2'",
                      self.prose("run", *words))
        self.assertIn("the PodDisruptionBudget web", self.prose("explain", *words, "--node=n2"))

    def test_a_move_that_loses_a_pod_without_a_controller_does_not_fit(self):
        cluster = self.cluster(group_machine("n1", "large"), dumped_pod("lone", 1, "n1"))
        change = self.json("run", *cluster, "--karpenter")["change"]
        self.assertEqual((change["fits"], change["pods_missing"]), (False, 1))
        self.assertIn("has no controller", change["workloads"][0]["reason"])

    def test_a_cluster_that_ends_without_nodes_costs_nothing(self):
        cluster = self.cluster(*(group_machine(f"n{n}", kind) for n, kind in enumerate([*PRICES] * 3)))
        self.assertIn("less: 0.00 instead of 1,489", self.prose("run", *cluster, "--karpenter"))
        self.assertEqual(self.json("run", *cluster, "--karpenter")["change"]["after"]["cost_per_month"], 0)

    def test_a_group_s_price_is_not_that_of_the_nodes_which_replace_it(self):
        cluster = self.cluster(group_machine("n1", "large"), *web_pods(1, "n1"))
        change = self.json("run", *cluster, "--karpenter", "--set=cluster.pools.group.pricePerHour=1")["change"]
        self.assertEqual(self.final_types(), ["small"])
        self.assertAlmostEqual(change["before"]["cost_per_month"], MONTH_H)
        self.assertAlmostEqual(change["after"]["cost_per_month"], PRICES["small"] * MONTH_H)

    def test_the_control_plane_does_not_move(self):
        master = group_machine("n2", "medium", "masters")
        master["metadata"]["labels"]["node-role.kubernetes.io/control-plane"] = ""
        self.podsim("run", *self.cluster(group_machine("n1", "large"), master), "--karpenter")
        self.assertEqual(self.final_types(), ["medium"])

    def test_only_the_named_groups_move(self):
        cluster = self.cluster(group_machine("n1", "large"), group_machine("n2", "medium", "system"))
        self.podsim("run", *cluster, "--set=karpenter.migrate=[group]")
        self.assertEqual(self.final_types(), ["medium"])
        self.refused("grop", "run", *cluster, "--set=karpenter.migrate=[grop]")

    def busy_start(self):
        """The job and the web pod share a large node for 10 min. After that, a small one would do."""
        return *self.cluster(node_pool(), deployment("web", 1, 1), job("batch", 6, "10m")), "--until=2h", "--seeds=2"

    def test_a_sweep_shows_what_consolidate_after_trades(self):
        answer = self.json("compare", *self.busy_start(), "--sweep=karpenter.consolidateAfter=0s,1h,3h")
        for variant, large_h, evictions in zip(answer["variants"], (0.21, 1.21, 2), (1, 1, 0), strict=True):
            self.assertEqual(variant["metrics"]["karpenter_evictions"]["mean"], evictions)
            cost = PRICES["large"] * large_h + PRICES["small"] * (2 - large_h)
            self.assertAlmostEqual(variant["metrics"]["cost"]["mean"], cost, delta=0.01)

    def test_tune_finds_the_cheapest_setting_within_the_evictions_allowed(self):
        words = ("tune", *self.busy_start(), "--set=karpenter.consolidateAfter=1h", "--minimize=cost_per_month",
                 "--vary=karpenter.consolidateAfter=0s,30m,3h")
        for most, setting in (1, "0s"), (0, "3h"):
            answer = self.json(*words, f"--require=karpenter_evictions<={most}")
            self.assertEqual(answer["settings"], {"karpenter.consolidateAfter": setting})

    def test_a_budget_sets_how_many_nodes_go_at_once(self):
        cluster = self.cluster(node_pool(), *(machine(f"n{n}", "small") for n in range(4)))
        for percent, waves in (0, []), (25, [1, 1, 1, 1]), (50, [2, 1, 1]), (100, [4]):
            self.podsim("run", *cluster, f"--set=karpenter.budgetPercent={percent}")
            found = self.of_last_run("count(*)", "events", "event = 'empty' GROUP BY time_s ORDER BY time_s")
            self.assertEqual([count for count, in found], waves)

    def test_the_chart_names_the_types_that_ran(self):
        self.podsim("run", *self.busy_start())
        self.podsim("plot", "types", "-o", "types.svg")
        self.assertEqual(re.findall(r">(small|medium|large)<", (self.folder / "types.svg").read_text()),
                         ["small", "large"])

    def test_the_other_zones_grow_after_a_loss_up_to_the_limit(self):
        for limits, survives in ({}, True), ({"cpu": "4"}, False):
            cluster = self.cluster(node_pool(limits=limits, consolidateAfter="Never"), machine("n1", "small", "a"),
                                   machine("n2", "small", "b"), *web_pods(2, "n1", "n2"))
            self.assertIs(self.json("capacity", "survive", *cluster, "--lose=zone", "--seeds=2")["survives"], survives)

    def test_headroom_ends_at_the_limit_and_a_size_is_refused(self):
        cluster = self.cluster(node_pool(limits={"cpu": "200"}), deployment("web", 100, 1))
        answer = self.prose("capacity", "headroom", *cluster, "--seeds=2")
        self.assertIn("takes 100% more load", answer)
        self.assertIn("exceed limits for nodepool (cpu: 200 of 200)", answer)
        self.refused("Karpenter decides the size", "capacity", "size", *cluster)


class RandomScenarios(PropertyTest):
    def lay_out_seed(self, seed, **options):
        for name, text in random_files(seed, **options).items():
            self.write(name, text)

    def test_the_engines_give_the_same_rows(self):
        def check(seed):
            self.lay_out_seed(seed)
            for engine in "fast", "reference":
                answer = self.json("run", "s.json", "--seed", seed, "--engine", engine, "-o", f"{engine}.db")
                self.assertGreater(answer["metrics"]["nodes_added"], 0)
            self.assertEqual(differences(self.folder / "fast.db", self.folder / "reference.db"), {})
        self.for_seeds(60, check)

    def test_a_steady_workload_comes_to_rest_or_podsim_says_that_it_does_not(self):
        def check(seed):
            self.lay_out_seed(seed, is_steady=True)
            warnings = self.podsim("run", "s.json", "--seed", seed, "--until", "2d").stderr
            last_s, = self.query("SELECT max(time_s) FROM events WHERE event LIKE 'scale-%'")[0]
            self.assertTrue(last_s < 86400 or "times with no saving" in warnings, f"nodes change until {last_s} s")
        self.for_seeds(40, check)
