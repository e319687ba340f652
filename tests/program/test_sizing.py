"""What `capacity size`, `capacity fit` and `explain` make of a dump, against answers worked by hand."""

import json
import math

from support.objects import cron_job, deployment, dumped_pod, listing, node, pod_spec
from support.program import ROOT, ProgramTest

FAULTS = ROOT / "tests/faults/capacity"


def daemon_set(name, cpu, **spec):
    return {**deployment(name, 1, cpu, **spec), "kind": "DaemonSet"}


def dumped(item, **status):
    return {**item, "metadata": {**item["metadata"], "uid": item["metadata"]["name"]}, "status": status}


def without_run_time(item):
    del item["spec"]["jobTemplate"]["spec"]["template"]["metadata"]
    return item


class DumpTest(ProgramTest):
    def cluster(self, *objects):
        return "--cluster", self.write("dump.json", listing(*objects))

    def said(self, *words, **options):
        return " ".join(self.podsim(*words, **options).stdout.split())


class Explain(DumpTest):
    def result(self, pod, *objects):
        cluster = self.cluster(node("n", 4), *objects)
        return self.json("explain", *cluster, "--pod", "-", stdin=json.dumps(pod))["result"]

    def test_it_sees_the_cluster_that_fit_sees(self):
        folder = FAULTS / "explain-ignores-daemonsets"
        question = "--cluster", folder / "c.yaml", "--pod", folder / "p.yaml"
        self.assertEqual(self.json("explain", *question)["result"], "unschedulable")
        self.assertEqual(self.json("capacity", "fit", *question)["fits"], 0)
        for other in deployment("web", 2, 1), dumped_pod("pending", 2):
            self.assertEqual([self.result(dumped_pod("p", cpu), other) for cpu in (2, 3)],
                             ["scheduled", "unschedulable"])

    def test_a_pending_pod_of_the_dump_is_not_judged_against_itself(self):
        pod = dumped_pod("p", 3, owner="web")
        self.assertEqual(self.result(pod, pod), "scheduled")


class DaemonSets(DumpTest):
    def test_it_names_the_nodes_without_room(self):
        folder = FAULTS / "fit-daemonset"
        question = "capacity", "fit", "--cluster", folder / "dump.json", "--pod", folder / "ds.yaml"
        self.assertIn("fits on 2 of 3 nodes, and not on general-0.", self.said(*question))
        self.assertEqual([(row["name"], row["reason"]) for row in self.json(*question)["misfits"]],
                         [("general-0", "Insufficient cpu")])
        self.refused("one pod on each node", *question, "--max", 2)

    def test_taints_cordons_preemption_and_its_own_older_version(self):
        tainted = {**node("tainted", 4), "spec": {"taints": [{"key": "k", "effect": "NoSchedule"}]}}
        cordoned = {**node("cordoned", 4), "spec": {"unschedulable": True}}
        cluster = self.cluster(tainted, cordoned, node("busy", 4), dumped_pod("web", 2, on="busy"),
                               daemon_set("agent", 2))
        pod = daemon_set("agent", 3, priorityClassName="system-node-critical")
        answer = self.json("capacity", "fit", *cluster, "--pod", "-", stdin=json.dumps(pod))
        self.assertEqual([answer[key] for key in ("fits", "eligible_nodes", "unsuited_nodes")], [1, 2, 1])
        self.assertEqual([(row["name"], row["could_preempt"]) for row in answer["misfits"]], [("busy", True)])
        self.assertEqual(self.json("capacity", "fit", *cluster, "--pod", "agent")["fits"], 2)


class Runaway(DumpTest):
    def test_a_rule_that_no_node_satisfies_ends_the_search(self):
        folder = FAULTS / "size-runaway"
        for limit in "pods_never_placed<=0", "wait_mean_s<=1", "wait_max_s<=1":
            answer = self.json("capacity", "size", folder / "s.yaml", "--trace", folder / "pods.csv",
                               "--require", limit, "--seeds", 1, status=3)
            self.assertIn("anti-affinity", answer["message"])
            self.assertLessEqual(max(probe["nodes"] for probe in answer["probes"]), 16)


def machine(name, pool, kind, cpu, memory, zone="a", taint=None, **labels):
    item = node(name, cpu, memory, {"eks.amazonaws.com/nodegroup": pool, "node.kubernetes.io/instance-type": kind,
                                    "topology.kubernetes.io/zone": zone, "kubernetes.io/arch": "amd64", **labels})
    item["status"]["allocatable"]["pods"] = "58"
    return {**item, "spec": {"taints": [{"key": taint, "effect": "NoSchedule"}] if taint else []}}


def general(count):
    """Nodes that cost 0.384 an hour."""
    return [machine(f"g{n}", "general", "m6i.2xlarge", "7910m", "29Gi", "abc"[n % 3]) for n in range(count)]


def only_on(pool):
    return {"nodeSelector": {"eks.amazonaws.com/nodegroup": pool}, "tolerations": [{"key": pool, "operator": "Exists"}]}


class Types(DumpTest):
    def choose(self, types, *objects, flags=(), **options):
        return self.json("capacity", "size", *self.cluster(*objects), "--types", types, "--seeds", 1, *flags, **options)

    def ranked(self, answer, pool=0):
        return [(option["instance_type"], option["nodes"]) for option in answer["type_choices"][pool]["ranked"]]

    def test_the_ranking_is_that_of_working_out_every_type(self):
        types = [(f"x{cpu}-{rate}", cpu, cpu * rate / 1000) for cpu in (2, 4, 7, 10, 16, 48) for rate in (41, 44, 59)]
        rows = "".join(f"{name},{cpu},99Gi,{price}\n" for name, cpu, price in types)
        self.write("types.csv", "name,cpu,memory,price_per_hour\n" + rows)
        answer = self.choose("all", node("n", 4), deployment("web", 50, 3), daemon_set("agent", 1),
                             flags=("--catalog", "types.csv"))
        costs = sorted((math.ceil(50 / ((cpu - 1) // 3)) * price, name) for name, cpu, price in types if cpu > 3)
        self.assertEqual([name for name, _ in self.ranked(answer)], [name for _, name in costs[:4]])
        self.assertAlmostEqual(answer["cost_per_month"], 730 * costs[0][0])
        self.assertLess(answer["type_choices"][0]["types_simulated"], 8)

    def test_architecture_bursts_and_gpus_need_a_reason(self):
        pods = [dumped_pod(f"web-{n}", 1, on=f"g{n % 3}", owner="web") for n in range(15)]
        self.assertEqual(self.ranked(self.choose("all", *general(3), *pods))[0], ("c6a.4xlarge", 1))
        self.assertEqual(self.ranked(self.choose("all,t3a", *general(3), *pods))[0][0][:3], "t3a")
        self.assertEqual(self.ranked(self.choose("m6i,m7g", *general(3), *pods))[0], ("m7g.4xlarge", 1))
        arm = machine("arm", "arm", "m7g.large", 1, "4Gi", **{"kubernetes.io/arch": "arm64"})
        answer = self.choose("all", *general(3), *pods, arm, dumped_pod("proof", 1, on="arm"),
                             flags=("--pool", "general"))
        self.assertEqual(self.ranked(answer)[0], ("c6g.4xlarge", 1))

    def test_new_nodes_keep_labels_taints_zones_and_inferred_daemon_sets(self):
        nodes = [machine(f"d{n}", "db", "m6i.2xlarge", "7910m", "29Gi", "ab"[n], "db") for n in range(2)]
        agents = [dumped_pod(f"agent-{n}", 1, on=f"d{n}", owner="agent", tolerations=[{"operator": "Exists"}])
                  for n in range(2)]
        for agent in agents:
            agent["metadata"]["ownerReferences"][0]["kind"] = "DaemonSet"
        objects = *general(1), *nodes, *agents, deployment("db", 6, 2, **only_on("db")), deployment("web", 1, 1)
        answer = self.choose("c6i.xlarge", *objects)
        self.assertEqual(answer["pools"], {"general": 1, "db": 6})
        self.podsim("run", "--cluster", "dump.json", "--set", "cluster.pools.db={instanceType: c6i.xlarge, count: 6}",
                    "--require", "pods_never_placed<=0", "-o", "alone.db")
        self.assertEqual(self.query("SELECT zone, instance_type, count(*) FROM nodes WHERE pool = 'db' GROUP BY 1, 2",
                                    database="alone.db"), [("a", "c6i.xlarge", 3), ("b", "c6i.xlarge", 3)])

    def test_larger_types_cure_a_large_pod_or_a_pool_at_its_max(self):
        answer = self.choose("all", *general(1), deployment("web", 6, 1), deployment("whale", 1, 9))
        self.assertEqual(self.ranked(answer)[0], ("c6a.4xlarge", 1))
        answer = self.choose("m6i", *general(1), deployment("web", 100, 1),
                             flags=("--set", "cluster.pools.general.max=2"))
        self.assertEqual(self.ranked(answer)[0], ("m6i.16xlarge", 2))

    def test_the_bound_allows_for_a_lost_zone_but_not_for_pods_that_cannot_move(self):
        self.write("types.csv", "name,cpu,memory,price_per_hour\nsmall,4,99Gi,1\nlarge,24,99Gi,5\n")
        flags = "--catalog", "types.csv", "--survive", "zone"
        for kind, ranked in (("Deployment", [("large", 3), ("small", 18)]),
                             ("StatefulSet", [("large", 2), ("small", 12)])):
            web = {**deployment("web", 48, 1), "kind": kind}
            self.assertEqual(self.ranked(self.choose("small,large", *general(3), web, flags=flags)), ranked)

    def test_manifests_alone_and_types_that_cannot_serve(self):
        self.assertEqual(self.ranked(self.choose("n2-standard-4,e2-standard-4", deployment("web", 9, 1)))[0],
                         ("e2-standard-4", 3))
        self.assertEqual(self.ranked(self.choose("Ds_v5", deployment("web", 3, 1)))[0], ("Standard_D4s_v5", 1))
        self.refused("--catalog aws", "capacity", "size", "--cluster", "dump.json", "--types", "all")
        self.refused("family 'm6'", "capacity", "size", "--cluster", "dump.json", "--types", "m6i,m6")
        answer = self.choose("m6i.large", *general(1), deployment("web", 1, 6), status=3)
        self.assertIn("None of these types can replace the nodes of general", answer["message"])


class Packing(DumpTest):
    def test_every_pool_shrinks_and_each_node_has_its_own_price(self):
        large = [machine(f"l{n}", "general", "m6i.4xlarge", "15890m", "58Gi") for n in range(2)]
        own = [machine(f"d{n}", "db", "r6i.2xlarge", "7910m", "60Gi", taint="db") for n in range(4)]
        cluster = self.cluster(*general(4), *large, *own, deployment("db", 4, 3, **only_on("db")),
                               deployment("web", 40, 1))
        answer = self.json("capacity", "size", *cluster, "--repack")
        today = 730 * (4 * 0.384 + 2 * 0.768 + 4 * 0.504)
        self.assertAlmostEqual(answer["today"]["cost_per_month"], today)
        self.assertEqual(answer["pools"]["db"], 2)
        kept = self.query("SELECT instance_type FROM nodes WHERE pool = 'general' AND run_id = "
                          "(SELECT max(id) FROM runs WHERE variant = ?)", answer["variant"])
        cost = sum({"m6i.2xlarge": 0.384, "m6i.4xlarge": 0.768}[kind] for kind, in kept) + 2 * 0.504
        self.assertAlmostEqual(answer["pools_cost_per_hour"], cost)
        self.assertAlmostEqual(answer["saving_per_month"], today - 730 * cost)
        self.podsim("report", "-o", "answer.html")
        page = (self.folder / "answer.html").read_text().partition("<h1>")[2]
        places = [page.index(text) for text in ("Today the cluster has 10 nodes, for 3,714 a month", "Whole cluster",
                                                "Risk: ", "Each pool today", "<h2>Probes")]
        self.assertEqual(places, sorted(places))

    def test_a_pool_grows_only_if_it_must_and_needs_no_price(self):
        spot = machine("s", "spot", "m6i.2xlarge", "7910m", "29Gi", taint="spot",
                       **{"karpenter.sh/capacity-type": "spot"})
        cluster = self.cluster(*general(3), spot, deployment("batch", 5, 3, **only_on("spot")), deployment("web", 1, 1))
        self.assertEqual(self.json("capacity", "size", *cluster)["pools"], {"general": 1, "spot": 3})
        self.assertIn("Its whole cost is unknown. The sized pools that have prices go from 840.96 a month to 280.32",
                      self.said("capacity", "size", *cluster))

    def test_the_other_pages_open_with_today(self):
        cluster = self.cluster(*general(3), deployment("web", 3, 2))
        for question in ["headroom"], ["survive"], ["fit", "--pod", "web"]:
            self.podsim("capacity", *question, *cluster, *(() if "fit" in question else ("--seeds", 1)))
            self.podsim("report", "-o", "answer.html")
            table = (self.folder / "answer.html").read_text().split("<table>")[1]
            self.assertRegex(table, r"(?s)Nodes</td>\s*<td>3<.*Monthly cost</td>\s*<td>840.96<.*Risk")


class CronJobs(DumpTest):
    """Each pod takes a whole node, so the size is the number of pods at the peak."""

    def size(self, *objects, flags=()):
        return self.json("capacity", "size", *self.cluster(node("n", 4), *objects), "--seeds", 1, *flags)

    def job(self, name, schedule, pods, duration="1h", cpu=4, **spec):
        item = dumped(cron_job(name, schedule, cpu, duration, parallelism=pods))
        item["spec"].update(spec)
        return item

    def test_the_size_holds_a_nightly_job_when_it_is_run_alone(self):
        dump = "--cluster", FAULTS / "size-cronjobs/dump.json"
        nodes = self.json("capacity", "size", *dump)["nodes"]
        self.assertEqual(self.json("capacity", "size", *dump, "--until", "24h")["nodes"], nodes)
        for count, status in (nodes, 0), (nodes - 1, 3):
            self.podsim("run", *dump, "--until", "24h", "--set", f"cluster.pools.general.count={count}", "--seeds", 5,
                        "--require", "wait_max_s<=0", status=status)

    def test_only_jobs_that_overlap_add_up(self):
        nightly = self.job("nightly", "0 2 * * *", 3)
        for other, nodes in ((self.job("b", "0 3 * * *", 2), 3), (self.job("b", "59 2 * * *", 2), 5),
                             (self.job("b", "0 22 * * 6", 2, "5h"), 5), (self.job("b", "30 2 31 * *", 2), 5),
                             (self.job("b", "0 0 29 2 *", 7), 7), (self.job("b", "0 2 * * *", 2, suspend=True), 3),
                             (self.job("b", "45 7 * * *", 2, timeZone="Asia/Kolkata"), 5),
                             (self.job("b", "0 4 * * *", 2, timeZone="Europe/Paris"), 5),
                             (self.job("b", "@every 7h", 2), 5)):
            with self.subTest(other["spec"]["schedule"]):
                self.assertEqual(self.size(nightly, other)["nodes"], nodes)
        friday, thirteenth = self.job("weekly", "0 2 * * 5", 3), self.job("monthly", "0 2 13 * *", 2)
        self.assertEqual(self.size(friday, thirteenth)["nodes"], 5)

    def test_a_cron_job_overlaps_itself_if_its_policy_allows(self):
        self.assertEqual([self.size(self.job("a", "*/20 * * * *", 2, concurrencyPolicy=policy))["nodes"]
                          for policy in ("Allow", "Forbid", "Replace")], [6, 2, 2])

    def test_a_lesser_peak_that_packs_worse_counts(self):
        answer = self.size(self.job("many", "0 2 * * *", 16, cpu=1), self.job("large", "0 9 * * *", 5, cpu="2100m"))
        self.assertEqual((answer["nodes"], [peak["pods"] for peak in answer["cron_jobs"]["peaks"]]), (5, [5, 16]))

    def test_the_run_time_comes_from_the_dump_or_is_safe(self):
        times = "2026-01-01T02:00:00Z", "2026-01-01T02:30:00Z"
        early, late = without_run_time(self.job("early", "0 2 * * *", 3)), self.job("late", "0 3 * * *", 2)
        answer = self.size(early, late)
        self.assertEqual((answer["nodes"], answer["cron_jobs"]["without_run_time"]), (5, ["default/CronJob/early"]))
        self.assertEqual(self.size(early, late, flags=("--set", "pods.jobDuration=10m"))["nodes"], 3)
        finished = dumped({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "early-29453880"},
                           "spec": early["spec"]["jobTemplate"]["spec"]}, startTime=times[0], completionTime=times[1])
        for objects in (dumped(early, lastScheduleTime=times[0], lastSuccessfulTime=times[1]),), (early, finished):
            self.assertEqual(self.size(*objects, late)["nodes"], 3)
            self.podsim("convert", "--cluster", "dump.json", "-o", "converted.csv")
            self.assertEqual(self.json("capacity", "size", "--cluster", "converted.cluster.yaml")["nodes"], 3)

    def test_a_running_job_counts_once_and_a_hopeless_one_not_at_all(self):
        def owned(item, kind, name):
            item["metadata"]["ownerReferences"] = [{"kind": kind, "name": name, "uid": name, "controller": True}]
            return item
        running = dumped({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "a-29453880"},
                          "spec": {"template": {"spec": pod_spec(4)}}})
        answer = self.size(self.job("a", "0 2 * * *", 3), owned(running, "CronJob", "a"),
                           owned(dumped_pod("p", 4, on="n"), "Job", "a-29453880"),
                           self.job("whale", "0 2 * * *", 1, cpu=64))
        self.assertEqual((answer["nodes"], answer["cron_jobs"]["left_out"]), (3, ["default/CronJob/whale"]))

    def test_headroom_and_survive_agree_with_size(self):
        cluster = self.cluster(node("n", 4), deployment("web", 1, 4), self.job("a", "0 2 1 * *", 3))
        self.assertEqual(self.json("capacity", "size", *cluster, "--survive", "node")["nodes"], 5)
        for count in 3, 4, 5:
            question = *cluster, "--set", f"cluster.pools.default.count={count}"
            self.podsim("capacity", "headroom", *question, status=0 if count >= 4 else 3)
            self.assertIs(self.json("capacity", "survive", *question)["survives"], count >= 5)


class FilledInPrices(DumpTest):
    def setUp(self):
        super().setUp()
        nodes = [node(f"n{i}", 7) for i in range(4)]
        for i, made in enumerate(nodes):
            made["metadata"]["labels"] = {"node.kubernetes.io/instance-type": "c5.2xlarge" if i < 2 else "m5.2xlarge",
                                          "eks.amazonaws.com/nodegroup": "spot" if i < 2 else "steady",
                                          "eks.amazonaws.com/capacityType": "SPOT" if i < 2 else "ON_DEMAND"}
        self.question = "capacity", "size", *self.cluster(*nodes, deployment("web", 1, 1))

    def test_one_pools_price_does_not_narrow_the_question(self):
        answer = self.json(*self.question, "--set", "cluster.pools.spot.pricePerHour=0.1")
        self.assertEqual(answer["pools"], {"spot": 1, "steady": 0})

    def test_a_file_with_one_price_does_not_narrow_the_types(self):
        prices = self.write("spot.csv", "name,cpu,memory,spot_price_per_hour\nc5.2xlarge,8,16Gi,0.1\n")
        answer = self.json(*self.question, "--catalog", prices, "--types", "all", "--pool", "steady",
                           "--set", "cluster.pools.spot.count=0")
        self.assertGreater(answer["type_choices"][0]["types"], 100)

    def test_a_repack_points_to_the_scheduler_that_packs(self):
        self.assertIn("Add --config most-allocated", self.said(*self.question, "--repack"))
        self.assertNotIn("Add --config", self.said(*self.question, "--repack", "--config", "most-allocated"))
