"""The capacity questions, against answers worked by hand, by formula and by trying everything."""

import itertools
import json
import math
import random
import re

from support.program import DEMO, ROOT, ProgramTest

SHOP = ROOT / "scenarios/shop.yaml"
FAULTS = ROOT / "tests/faults/capacity"
GATE = "--require", "workloads_short<=0"
HOST, ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"


def workload(name, replicas, cpu, kind="Deployment", memory="1Gi", **spec):
    container = {"name": "c", "resources": {"requests": {"cpu": cpu, "memory": memory}}}
    template = {"metadata": {"labels": {"app": name}}, "spec": {"containers": [container], **spec}}
    return {"kind": kind, "metadata": {"name": name}, "spec": {"replicas": replicas, "template": template}}


def apart(name, key):
    term = {"topologyKey": key, "labelSelector": {"matchLabels": {"app": name}}}
    return {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}


def spread(name):
    return [{"maxSkew": 1, "topologyKey": ZONE, "whenUnsatisfiable": "DoNotSchedule",
             "labelSelector": {"matchLabels": {"app": name}}}]


class Capacity(ProgramTest):
    def scenario(self, objects, trace=None, **pools):
        self.write("objects.json", json.dumps({"kind": "List", "items": objects}))
        pools = {name: {"memory": "64Gi", **pool} for name, pool in pools.items()}
        scenario = {"cluster": {"files": ["objects.json"], "pools": pools}}
        if trace:
            scenario["workload"] = {"traces": [self.write("trace.csv", trace).name]}
        return self.write("scenario.yaml", json.dumps(scenario))


class Fit(Capacity):
    def fit(self, pod, *flags, objects=(), **pool):
        scenario = self.scenario(list(objects), p={"count": 3, "cpu": 8, "zones": ["a", "a", "b"], **pool})
        return self.json("capacity", "fit", scenario, "--pod", self.write("pod.json", json.dumps(pod)), *flags)

    def test_counts_worked_by_hand(self):
        pod = workload("web", 1, "1500m")
        answer = self.fit(pod)
        self.assertEqual((answer["fits"], [node["fits"] for node in answer["nodes"]]), (15, [5, 5, 5]))
        self.assertIn("0/3 nodes are available: 3 Insufficient cpu.", answer["message"])
        self.assertEqual(self.fit(pod, objects=[workload("agent", 1, "600m", "DaemonSet")])["fits"], 12)
        self.assertEqual(self.fit(pod, objects=[workload("other", 3, "4")])["fits"], 6)
        self.assertEqual(self.fit(pod, pods=2)["reasons"], {"Too many pods": 3})
        self.assertEqual(self.fit(pod, taints=[{"key": "k", "effect": "NoSchedule"}])["fits"], 0)
        self.assertEqual(self.fit(workload("web", 1, "1", affinity=apart("web", ZONE)))["fits"], 2)
        self.assertEqual(self.fit(workload("web", 1, "1", topologySpreadConstraints=spread("web")))["fits"], 17)
        self.assertEqual(self.fit(pod, "--exclude-nodes", "p-0001,p-0003")["fits"], 5)
        self.assertEqual([self.fit(pod, "--max", 4)[key] for key in ("fits", "limit_reached")], [4, True])

    def test_it_neither_preempts_nor_scales_up(self):
        pod = workload("web", 1, "5", priorityClassName="system-cluster-critical")
        answer = self.fit(pod, objects=[workload("other", 3, "4")], max=9, min=3)
        self.assertEqual(answer["fits"], 0)
        self.assertIsNotNone(answer["next_could_preempt_on"])

    def test_a_workload_by_name_and_a_bound_pod_from_a_dump(self):
        scenario = self.scenario([workload("web", 2, "2")], p={"count": 2, "cpu": 8})
        self.assertEqual(self.json("capacity", "fit", scenario, "--pod", "web")["fits"], 6)
        pod = {"kind": "Pod", "metadata": {"name": "p", "uid": "u"},
               "spec": {**workload("p", 1, "2")["spec"]["template"]["spec"], "nodeName": "p-0001"}}
        self.assertEqual(self.json("capacity", "fit", scenario, "--pod", "-", stdin=json.dumps(pod))["fits"], 6)
        self.refused("did you mean 'web'", "capacity", "fit", scenario, "--pod", "wbe")


class Size(Capacity):
    def test_erlang_c_staffing(self):
        chance, time, rows = random.Random(1), 0, ["time,cpu,duration"]
        for _ in range(150000):
            time += chance.expovariate(8 / 100)
            rows.append(f"{time:.3f},1,{chance.expovariate(1 / 100):.3f}")

        def erlang_wait(servers, load=8):
            queued = load ** servers / math.factorial(servers) * servers / (servers - load)
            return queued / (queued
                             + sum(load ** k / math.factorial(k) for k in range(servers))) * 100 / (servers - load)

        scenario = self.scenario([], "\n".join(rows), p={"cpu": 1, "min": 6})
        for limit in (40, 13, 2.3):
            answer = self.json("capacity", "size", scenario, "--require", f"wait_mean_s<={limit}", "--seeds", 1)
            self.assertEqual(answer["nodes"], next(c for c in itertools.count(9) if erlang_wait(c) <= limit))

    def meets(self, scenario, requirement, grid):
        """For each combination of sizes, whether the interval over three seeds meets the requirement."""
        sweeps = [word for pool, sizes in grid.items() for word in ("--sweep", f"cluster.pools.{pool}.count={sizes}")]
        metric, bound = requirement.split("<=")
        variants = self.json("compare", scenario, *sweeps, "--seeds", 3, "-o", "grid.db")["variants"]
        return {tuple(map(int, re.findall(r"count=(\d+)", v["name"]))): v["metrics"][metric]["high"] <= float(bound)
                for v in variants}

    def test_the_same_as_trying_every_size_and_mix(self):
        for seed in range(2):
            chance = random.Random(seed)
            trace = "time,cpu,memory,duration\n" + "".join(
                f"{16 * i},{chance.choice([1, 2, 3, 6])},{chance.choice([1, 4, 14])}Gi,{chance.randint(20, 250)}\n"
                for i in range(80))
            prices = {"a": 1.0, "b": chance.uniform(0.4, 0.7), "c": chance.uniform(1.6, 2.2)}
            sizes = {"a": {"cpu": 8, "memory": "16Gi"}, "b": {"cpu": 3, "memory": "16Gi"},
                     "c": {"cpu": 16, "memory": "24Gi"}}
            scenario = self.scenario([], trace,
                                     **{p: {**sizes[p], "count": 0, "pricePerHour": prices[p]} for p in prices})
            ask = "capacity", "size", scenario, "--require", "wait_mean_s<=8", "--seeds", 3
            met = self.meets(scenario, "wait_mean_s<=8", {"a": "0..10", "b": "0..7", "c": "0..4"})
            self.assertEqual(self.json(*ask, "--pool", "a")["nodes"],
                             min(a for (a, b, c), ok in met.items() if ok and b + c == 0))
            cheapest = min(sum(n * price for n, price in zip(mix, prices.values())) for mix, ok in met.items() if ok)
            self.assertAlmostEqual(self.json(*ask)["cost_per_hour"], cheapest)

    def test_a_mix_too_large_to_try_out_is_found_by_bounds(self):
        objects = [workload("fat", 90, "1", memory="30Gi"), workload("lean", 400, "2")]
        scenario = self.scenario(objects, small={"cpu": 8, "memory": "8Gi", "pricePerHour": 1},
                                 big={"cpu": 3, "memory": "90Gi", "pricePerHour": 3})
        answer = self.json("capacity", "size", scenario, "--seeds", 1, "--require", "pods_pending_final<=0")
        self.assertEqual((answer["pools"], answer["searched"]), ({"small": 100, "big": 30}, "by bounds"))

    def test_bound_binding_resource_growth_and_stored_probes(self):
        scenario = self.scenario([workload("web", 30, "100m", memory="20Gi")], p={"cpu": 8, "pricePerHour": 2})
        answer = self.json("capacity", "size", scenario, "--loads", "1..2:0.5")
        self.assertEqual(answer["lower_bound"], {"nodes": 10, "nodes_at_peak": 10, "resource": "memory"})
        self.assertEqual([(step["nodes"], step["cost_per_month"]) for step in answer["growth"]],
                         [(10, 14600), (15, 21900), (20, 29200)])
        stored = self.query("SELECT DISTINCT variant FROM runs WHERE status = 'complete' ORDER BY id")
        self.assertEqual([name for name, in stored], [probe["variant"] for probe in answer["probes"]])

    def test_a_question_without_an_answer_names_the_cause(self):
        scenario = self.scenario([workload("web", 9, "1"), workload("whale", 1, "9")], p={"cpu": 8, "pricePerHour": 1})
        answer = self.json("capacity", "size", scenario, status=3)
        self.assertRegex(answer["message"], r"whale\S*, which asks for 9 CPU.*Insufficient cpu")
        self.assertLess(len(answer["probes"]), 8)
        tolerant = "capacity", "size", scenario, "--require", "pods_never_placed<=1"
        self.assertEqual(self.json(*tolerant)["nodes"], 2)
        self.assertIn("cost_per_hour<=1.5 is not met",
                      self.json(*tolerant, "--require", "cost_per_hour<=1.5", status=3)["message"])
        self.assertIn("The most that is allowed",
                      self.json(*tolerant, "--set", "cluster.pools.p.max=1", status=3)["message"])

    def test_bad_questions_are_refused(self):
        self.refused("needs a requirement", "capacity", "size", DEMO)
        self.refused("did you mean 'general'", "capacity", "size", DEMO, "--require", "wait_p99_s<=9", "--pool",
                     "genral")
        self.refused("energy_kwh is unknown", "capacity", "size", SHOP, "--require", "energy_kwh<=9")
        self.refused("bad loss 'region'", "capacity", "survive", SHOP, "--lose", "region")
        self.refused("bad growth '5'", "capacity", "headroom", SHOP, "--growth", "5")
        self.refused("needs a price for the pool b", "capacity", "size",
                     self.scenario([], a={"cpu": 1, "pricePerHour": 1}, b={"cpu": 1}))


class Headroom(Capacity):
    def test_load_first_failure_and_date(self):
        scenario = self.scenario([workload("web", 100, "1")], p={"count": 20, "cpu": 8})
        answer = self.json("capacity", "headroom", scenario, "--growth", "10%/month")
        self.assertEqual((answer["load"], answer["fails_at_load"], answer["fails_first"]),
                         (1.6, 1.61, "pods_never_placed<=0"))
        self.assertAlmostEqual(answer["months_left"], math.log(1.6) / math.log(1.1))
        answer = self.json("capacity", "headroom", scenario, "--require", "cpu_allocation<=50%", status=3)
        self.assertEqual((answer["headroom"], answer["fails_first"]), (-0.2, "cpu_allocation<=50%"))


class Survive(Capacity):
    def zoned(self, count, *objects):
        return self.scenario(list(objects), p={"count": count, "cpu": 4, "zones": ["a", "b", "c"]})

    def test_size_for_a_zone_a_node_and_the_worst_three(self):
        scenario = self.zoned(1, workload("web", 28, "1"))
        sizes = [self.json("capacity", "size", scenario, "--survive", loss)["nodes"] for loss in ("zone", "node", 3)]
        self.assertEqual(sizes, [11, 8, 10])

    def test_short_workloads_are_listed_and_those_beyond_help_apart(self):
        scenario = self.zoned(6, workload("web", 15, "1"),
                              workload("db", 3, "1", "StatefulSet", affinity=apart("db", ZONE)),
                              workload("even", 3, "100m", topologySpreadConstraints=spread("even")))
        answer = self.json("capacity", "survive", scenario)
        self.assertEqual((answer["survives"], answer["survives_but_for_stuck"]), (False, False))
        for loss in answer["losses"]:
            self.assertEqual([(row["workload"], row["reason"], row["recovered"]) for row in loss["short"]],
                             [("default/Deployment/web", "no room: Insufficient cpu", False)])
            self.assertEqual({row["workload"].split("/")[2]: row["missing"] for row in loss["stuck"]},
                             {"db": 1, "even": 1})
        self.podsim("capacity", "survive", scenario, "--require", "workloads_short<=0", status=3)
        answer = self.json("capacity", "survive", scenario, "--set", "cluster.pools.p.count=9")
        self.assertEqual((answer["survives"], answer["survives_but_for_stuck"]), (False, True))

    def test_recovery_takes_kubernetes_time_and_may_use_the_autoscaler(self):
        scenario = self.zoned(3, workload("web", 12, "1"))
        autoscaled = "capacity", "survive", scenario, "--set", "cluster.pools.p.max=9"
        answer = self.json(*autoscaled)
        self.assertTrue(answer["survives"])
        self.assertTrue(all(460 < loss["time_to_recover_max_s"] <= 490 for loss in answer["losses"]))
        late = self.json(*autoscaled, "--recover-within", "2m")["losses"][0]["short"][0]
        self.assertEqual((late["reason"][:15], late["recovered"]), ("not yet evicted", True))

    def test_the_loss_comes_at_the_busiest_moment_and_lost_jobs_count(self):
        trace = "time,cpu,duration\n0,1,100\n" + "5000,4,2h\n" * 3 + "30000,1,100\n"
        answer = self.json("capacity", "survive", self.scenario([], trace, p={"count": 3, "cpu": 4}), "--lose", "node")
        self.assertEqual([(loss["at_s"], loss["survives"]) for loss in answer["losses"]], [(5000.001, False)] * 3)

    def test_a_cluster_in_one_zone_has_no_size_that_survives_it(self):
        scenario = self.scenario([workload("web", 4, "1")], p={"cpu": 4, "zones": ["a"]})
        self.assertIn("evicts nothing",
                      self.json("capacity", "size", scenario, "--survive", "zone", status=3)["message"])


class Availability(Capacity):
    def dump(self, case):
        return "--cluster", FAULTS / case / "dump.json"

    def said(self, *arguments, **options):
        return " ".join(self.podsim(*arguments, **options).stdout.split())

    def test_a_workload_with_no_replica_up_comes_first(self):
        question = "capacity", "survive", *self.dump("survive-total-outage")
        answer = self.json(*question, *GATE)
        self.assertIs(answer["survives"], True)
        [outage] = answer["outages"]
        self.assertEqual((outage["workload"], outage["to_the_end"]), ("shop/Deployment/checkout", False))
        self.assertTrue(340 <= outage["down_s"] <= 380, outage)
        self.assertRegex(self.podsim(*question).stdout.split("\n")[2], "^shop/Deployment/checkout has no replica up")

    def test_only_a_budget_that_is_broken_is_listed(self):
        budgets = [{"kind": "PodDisruptionBudget", "metadata": {"name": name},
                    "spec": {"minAvailable": least, "selector": {"matchLabels": {"app": name}}}}
                   for name, least in (("tight", 3), ("loose", 2))]
        services = [workload(name, 3, "1", affinity=apart(name, HOST)) for name in ("tight", "loose")]
        answer = self.json("capacity", "survive", self.scenario(budgets + services, p={"count": 4, "cpu": 4}))
        [below] = answer["below_budget"]
        self.assertEqual((answer["survives"], answer["outages"], below["workload"]),
                         (True, [], "default/Deployment/tight"))
        self.assertTrue(295 <= below["below_s"] <= 360, below)

    def test_a_stuck_workload_is_down_for_good_and_fails_a_gate(self):
        scenario = self.scenario([workload("db", 1, "1", "StatefulSet")], p={"count": 3, "cpu": 4})
        self.assertIn("db has no replica up for the rest of the run", self.said("capacity", "survive", scenario))
        self.assertIs(self.json("capacity", "survive", scenario, *GATE, status=3)["survives"], False)

    def test_a_deadline_applies_only_if_it_is_given(self):
        question = "capacity", "survive", FAULTS / "zone-15min/s.yaml", "--seeds", "1"
        for window in (), ("--until", "1h"):
            answer = self.json(*question, *window)
            self.assertIs(answer["survives"], True)
            self.assertTrue(all(900 < loss["time_to_recover_max_s"] < 1000 for loss in answer["losses"]))
        self.assertRegex(self.said(*question), r"replicas back within 1[56]")
        self.assertIs(self.json(*question, "--recover-within", "15m")["survives"], False)

    def test_without_its_volume_a_workload_s_fate_is_unknown(self):
        question = "capacity", "survive", *self.dump("minimal-dump-volume")
        self.assertIsNone(self.json(*question)["survives"])
        self.assertIn("kubectl get pvc,pv -A -o json", self.said(*question, *GATE, status=3))
        answer = self.json(*question, "--cluster", FAULTS / "minimal-dump-volume/volumes.json")
        self.assertEqual((answer["survives"], answer["unknown_volumes"]), (False, []))

    def test_a_pod_that_was_already_pending_spoils_no_answer(self):
        dump = self.dump("already-pending")
        answer = self.json("capacity", "survive", *dump, *GATE)
        self.assertEqual((answer["survives"], len(answer["already_pending"])), (True, 1))
        self.assertEqual(self.json("capacity", "size", *dump)["nodes"], 2)
        self.assertGreater(self.json("capacity", "headroom", *dump)["load"], 3)
        self.podsim("run", *dump, "--cluster", FAULTS / "already-pending/chart.yaml",
                    "--require", "pods_never_placed<=0")

    def test_an_upgrade_names_every_budget_that_blocks_it(self):
        warnings = self.podsim("run", *self.dump("upgrade-first-blocker"),
                               "--set", "events=[{at: 0, upgrade: {pool: general}}]").stderr
        named = re.findall(r"upgrade cannot drain \S+ the budget (\S+)", " ".join(warnings.split()))
        self.assertEqual((len(named), len(set(named))), (3, 3))

    def test_an_upgrade_says_how_long_it_took(self):
        scenario = self.scenario([workload("web", 0, "1")], p={"count": 4, "cpu": 4})
        self.assertIn("Upgrade took 20 min",
                      self.said("run", scenario, "--set", "events=[{at: 60, upgrade: {parallel: 2, downtime: 10m}}]"))


class Presentation(ProgramTest):
    def test_each_answer_has_a_chart_and_a_report(self):
        for question in (["fit", "--pod", "web"], ["size", "--pool", "standard-8"], ["headroom"], ["survive"]):
            verdict = self.podsim("capacity", question[0], SHOP, *question[1:]).stdout.split("\n")[2][:40]
            self.podsim("plot", "capacity", "-o", "answer.svg")
            self.podsim("report", "-o", "answer.html")
            page = (self.folder / "answer.html").read_text()
            self.assertIn(verdict.replace("<", "&lt;").replace("'", "&apos;"), page)
            self.assertRegex(page, "Where the further pods go|Each probe|The slowest workload")

    def test_compare_says_when_cost_cannot_differ(self):
        compare = "compare", ROOT / "scenarios/shop-day.yaml", "--config", "default", "--config", "most-allocated"
        self.assertNotIn("cannot differ", self.podsim(*compare).stdout)
        self.assertIn("cannot differ", " ".join(self.podsim(*compare, "--set", "autoscaler=false").stdout.split()))
        self.podsim("plot", "cost", "-o", "cost.svg")
        self.assertIn("Cost per hour", (self.folder / "cost.svg").read_text())

    def test_a_pool_outside_the_dump_s_zones_is_pointed_out(self):
        self.assertNotIn("set cluster.pools", self.podsim("check", SHOP).stderr)
        for zones, words in ("[a, x]", "the zone x"), ("[]", "no zone"):
            self.assertIn(f"the pool memory-4 is in {words}",
                          self.podsim("check", SHOP, "--set", f"cluster.pools.memory-4.zones={zones}").stderr)

    def test_what_has_nothing_to_show_is_not_drawn(self):
        self.assertRegex(self.podsim("capacity", "survive", SHOP).stdout, "never +no")
        self.podsim("report", "-o", "answer.html")
        self.assertNotIn("over the window", (self.folder / "answer.html").read_text())
        self.podsim("capacity", "size", SHOP, "--pool", "standard-8", "--loads", "1,2",
                    "--set", "cluster.pools.standard-8={count: 2, max: 2, autoscaled: false}", status=3)
        self.refused("no size was found", "plot", "capacity", "-o", "answer.svg")
