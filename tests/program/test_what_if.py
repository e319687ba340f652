"""Manifests that are applied to a dump or during a run, other requests, and the autoscalers that react to them."""

import copy
import json

from support.objects import cron_job, deployment, dumped_pod, job, listing, node, pod_spec
from support.program import ROOT, ProgramTest

FAULTS = ROOT / "tests/faults/capacity"
DATA = {"name": "d", "persistentVolumeClaim": {"claimName": "data"}}
PROXY = {"name": "proxy", "image": "mesh", "resources": {"requests": {"cpu": "100m"}}}


def kind(name_of_kind, name, version="v1", **fields):
    return {"apiVersion": version, "kind": name_of_kind, "metadata": {"name": name}, **fields}


def running(name, replicas, cpu, nodes=("n0", "n1"), injected=(), **spec):
    """A dumped Deployment and its pods, with the defaults that an API server fills in."""
    dumped = deployment(name, replicas, cpu, schedulerName="default-scheduler", terminationGracePeriodSeconds=30)
    dumped["metadata"]["uid"] = name
    pods = [dumped_pod(f"{name}-x-{i}", cpu, nodes[i % len(nodes)], f"{name}-x", **spec) for i in range(replicas)]
    for pod in pods:
        pod["metadata"]["labels"] = {"app": name, "pod-template-hash": "x"}
        pod["spec"]["containers"] += injected
    return [dumped, *pods]


def autoscaler(name, metric, current, replicas, most=100):
    made = kind("HorizontalPodAutoscaler", name, "autoscaling/v2",
                spec={"scaleTargetRef": {"kind": "Deployment", "name": name}, "maxReplicas": most, "metrics": [metric]})
    return {**made, "status": {"currentReplicas": replicas, "currentMetrics": [current]}} if current else made


def utilization(key, percent):
    return {"type": "Resource", "resource": {"name": "cpu", key: {"averageUtilization": percent}}}


class Case(ProgramTest):
    def cluster(self, *objects, nodes=2):
        self.write("dump.json", listing(*(node(f"n{i}", 8) for i in range(nodes)), *objects))

    def run_with(self, *flags):
        """Both engines must agree."""
        words = "run", "--cluster", "dump.json", *flags, "--set", "checkInvariants=true"
        results = [self.json(*words, "--engine", engine) for engine in ("reference", "fast")]
        self.assertEqual(*({**result, "run_id": 0} for result in results))
        return results[1]

    def apply(self, *objects, flags=()):
        return self.run_with("--apply", self.write("chart.json", listing(*objects)), *flags)["change"]

    def play(self, *events, flags=()):
        events = [{**event, "apply": str(self.write(f"{i}.json", listing(*event["apply"])))} if "apply" in event
                  else event for i, event in enumerate(events)]
        return self.run_with("--set", f"events={json.dumps(events)}", "--until", "1h", *flags)

    def pods(self, outcome="running"):
        """The latest run's pods with this outcome, counted by the start of their name and their CPU."""
        return self.query("SELECT substr(name, 1, instr(name || '-', '-') - 1), cpu, count(*) FROM pods WHERE "
                          "outcome = ? AND run_id = (SELECT max(id) FROM runs) GROUP BY 1, 2", outcome)


class Applying(Case):
    def test_a_changed_manifest_replaces_the_dumped_deployment(self):
        folder = FAULTS / "pr-update"
        for flags in ("--apply", folder / "chart.yaml"), ("--apply", folder / "nons.yaml", "--namespace", "shop"):
            change = self.json("run", "--cluster", folder / "dump.json", *flags)["change"]
            self.assertEqual(self.pods(), [("api", 0.7, 12)])
            self.assertEqual((change["fits"], change["workloads"][0]["after"]["cpu"]), (True, 8.4))
        self.refused("--namespace shop", "run", "--cluster", folder / "dump.json", "--apply", folder / "nons.yaml")
        self.refused("--apply", "run", "--cluster", folder / "dump.json", "--cluster", folder / "chart.yaml")
        self.refused("it is for --apply", "run", "--cluster", folder / "dump.json", "--namespace", "shop")

    def test_what_has_not_changed_is_not_rolled_out(self):
        self.cluster(*running("web", 4, 1))
        same = deployment("web", 4, "1000m")
        del same["spec"]["replicas"]
        hook = {**dumped_pod("test", 1), "metadata": {"name": "test", "annotations": {"helm.sh/hook": "test"}}}
        self.assertEqual(self.apply(same, hook)["workloads"], [])
        self.assertEqual(self.pods("deleted"), [])
        same["spec"]["template"]["spec"]["containers"][0]["image"] = "app:2"
        self.apply(same)
        self.assertEqual((self.pods("deleted"), self.pods()), ([("web", 1, 4)], [("web", 1, 4)]))

    def test_a_stuck_rollout_counts_every_replica_that_it_has_not_replaced(self):
        self.cluster(*running("web", 8, 1), dumped_pod("stuck", 99))
        change = self.apply(deployment("web", 8, 5))
        self.assertEqual(self.pods(), [("web", 1, 4), ("web", 5, 2)])
        self.assertEqual((change["fits"], change["pods_missing"], len(change["workloads"])), (False, 6, 1))
        self.assertIn("Insufficient cpu", change["workloads"][0]["reason"])
        for command in ("run", "--cluster", "dump.json", "--apply", "chart.json"), ("report", "-o", "r.html"):
            printed = self.podsim(*command).stdout
            self.assertIn("The change does not fit: it leaves default/Deployment/web 6 pods short.",
                          printed if command[0] == "run" else (self.folder / "r.html").read_text())

    def test_victims_nodes_and_cost(self):
        self.cluster(*running("batch", 4, 4))
        urgent = kind("PriorityClass", "urgent", "scheduling.k8s.io/v1", value=10), \
            deployment("pay", 1, 4, priorityClassName="urgent")
        price = "--set", "cluster.pools.default.pricePerHour=1"
        change = self.apply(*urgent, flags=price)
        self.assertEqual((change["fits"], change["victims"], change["workloads"][0]["workload"]),
                         (False, 1, "default/Deployment/batch"))
        change = self.apply(*urgent, flags=(*price, "--set", "cluster.pools.default.max=5"))
        self.assertEqual([(change[when]["nodes"], change[when]["cost_per_month"]) for when in ("before", "after")],
                         [(2, 1460), (3, 2190)])
        self.assertTrue(change["fits"])

    def test_replicas_past_a_quota_do_not_fit(self):
        self.cluster(*running("web", 2, 1), kind("ResourceQuota", "q", spec={"hard": {"pods": "3"}}))
        change = self.apply(deployment("web", 5, 1))
        self.assertEqual((change["fits"], change["pods_missing"]), (False, 2))
        self.assertIn("exceeded quota: q", change["workloads"][0]["reason"])
        self.assertEqual(self.run_with("--apply", "chart.json")["metrics"]["pods_refused"], 2)

    def test_injected_containers_stay(self):
        self.cluster(*running("web", 2, 1, injected=[PROXY]), *running("api", 2, 1, injected=[PROXY]))
        self.apply(deployment("web", 2, 2), deployment("new", 1, 3))
        self.assertEqual(self.pods(), [("api", 1.1, 2), ("new", 3.1, 1), ("web", 2.1, 2)])
        self.cluster(*running("web", 2, 1, injected=[PROXY]), *running("api", 2, 1))
        self.apply(deployment("new", 1, 3))
        self.assertIn(("new", 3, 1), self.pods())

    def test_a_size_is_for_the_time_after_the_rollout(self):
        self.cluster(*running("web", 8, 4, nodes=("n0", "n1", "n2", "n3")), nodes=4)
        chart = "--apply", self.write("chart.json", listing(deployment("web", 8, 1)))
        self.assertEqual(self.json("capacity", "size", "--cluster", "dump.json", *chart)["nodes"], 1)
        self.assertEqual(self.run_with(*chart, "--set", "cluster.pools.default.count=1")["metrics"]["pods_unserved"], 0)

    def test_a_size_says_how_much_is_due_to_the_change(self):
        self.cluster(*running("web", 4, 4), nodes=4)
        words = ("capacity", "size", "--cluster", "dump.json", "--requests", "{scale: 0.5}", "--repack",
                 "--set", "cluster.pools.default.pricePerHour=1")
        answer = self.json(*words)
        self.assertEqual([answer["today"]["nodes"], answer["without_change"]["nodes"], answer["nodes"]], [4, 2, 1])
        self.assertIn("from 1,460 a month to 730", " ".join(self.podsim(*words).stdout.split()))

    def test_a_custom_resource_takes_over_what_its_operator_made(self):
        pods = [dumped_pod(f"web-abc-{i}", 1, "n0", "web-abc") for i in range(3)]
        self.cluster(*pods)
        self.apply({**deployment("web", 3, 2), "apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout"})
        self.assertEqual(self.pods(), [("web", 2, 3)])

    def test_a_bound_claim_stays_bound(self):
        claim = kind("PersistentVolumeClaim", "data", spec={"accessModes": ["ReadWriteOnce"], "resources": {}})
        bound = copy.deepcopy(claim)
        bound["metadata"].update(uid="c", annotations={"pv.kubernetes.io/bind-completed": "yes"})
        bound["spec"]["volumeName"] = "disk"
        term = {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": ["n1"]}]}
        self.cluster(bound, kind("PersistentVolume", "disk", spec={"nodeAffinity": {"required": {
            "nodeSelectorTerms": [term]}}}), dumped_pod("busy", 4, "n1"))
        self.apply(claim, deployment("db", 1, 1, volumes=[DATA]))
        self.assertEqual(self.query("SELECT DISTINCT node FROM pods WHERE name LIKE 'db%'"), [("n1",)])

    def test_settings_may_name_a_new_workload(self):
        self.cluster()
        self.assertEqual(self.apply(deployment("new", 1, 1), flags=("--set", "controllers.new.replicas=3"))["after"]
                         ["pods_running"], 3)

    def test_a_recorded_workload_is_refused(self):
        recording = ROOT / "traces/recording"
        self.podsim("run", "--trace", recording)
        namespace, name = self.query("SELECT namespace, name FROM workloads WHERE kind = 'Deployment'")[0]
        self.refused("is in the recording", "run", "--trace", recording, "--namespace", namespace, "--apply",
                     self.write("chart.json", listing(deployment(name, 1, 1))))


class Events(Case):
    def test_workloads_come_change_and_go(self):
        self.cluster(*running("web", 2, 1), dumped_pod("lone", 1, "n0"))
        self.play({"at": 60, "apply": [deployment("api", 2, 1), job("once", 1, 30)]},
                  {"at": 120, "apply": [deployment("api", 3, 2)]},
                  {"at": 300, "scale": {"workload": "api", "replicas": 4}},
                  {"at": 400, "delete": "web"}, {"at": 500, "delete": "lone"})
        self.assertEqual((self.pods(), self.pods("completed")), ([("api", 2, 4)], [("once", 1, 1)]))
        self.refused("unknown object 'web'", "run", "--cluster", "dump.json", "--set",
                     "events=[{at: 1, delete: web}, {at: 2, delete: web}]")

    def test_a_node_joins_and_a_budget_goes(self):
        budget = kind("PodDisruptionBudget", "web", "policy/v1",
                      spec={"maxUnavailable": 0, "selector": {"matchLabels": {"app": "web"}}})
        self.cluster(*running("web", 1, 1), budget, nodes=1)
        self.play({"at": 10, "apply": [node("late", 8)]}, {"at": 20, "drain": "n0"},
                  {"at": 600, "delete": "PodDisruptionBudget/web"}, {"at": 900, "cordon": "late"})
        (bound_s, on), = self.query("SELECT DISTINCT bound_s, node FROM pods WHERE outcome = 'running'")
        self.assertEqual((on, 600 <= bound_s <= 606), ("late", True))

    def test_a_claim_that_comes_later_lets_its_pod_start(self):
        self.cluster(deployment("db", 1, 1, volumes=[DATA]))
        self.play({"at": 100, "apply": [kind("PersistentVolumeClaim", "data", spec={"resources": {}})]})
        self.assertEqual(self.query("SELECT DISTINCT bound_s FROM pods"), [(100,)])

    def test_a_limit_range_reaches_only_later_pods(self):
        plain = deployment("web", 1, 1)
        plain["spec"]["template"]["spec"]["containers"][0]["resources"] = {}
        self.cluster(plain)
        limits = kind("LimitRange", "l", spec={"limits": [{"type": "Container", "defaultRequest": {"cpu": "2"}}]})
        self.play({"at": 10, "apply": [limits]}, {"at": 20, "scale": {"workload": "web", "replicas": 2}},
                  {"at": 30, "delete": "LimitRange/l"}, {"at": 40, "scale": {"workload": "web", "replicas": 3}})
        self.assertEqual(self.pods(), [("web", 0, 2), ("web", 2, 1)])

    def test_a_limit_range_refuses_pods_while_it_lasts(self):
        self.cluster(*running("web", 1, 2))
        limits = kind("LimitRange", "l", spec={"limits": [{"type": "Pod", "min": {"cpu": "3"}}]})
        self.play({"at": 10, "apply": [limits]}, {"at": 20, "scale": {"workload": "web", "replicas": 2}},
                  {"at": 100, "delete": "LimitRange/l"})
        (bound_s,), = self.query("SELECT max(bound_s) FROM pods")
        self.assertTrue(100 <= bound_s <= 200, bound_s)

    def test_a_node_that_joins_has_the_price_of_its_type(self):
        self.cluster(nodes=0)
        typed = [node(name, 2) for name in ("early", "late")]
        for made in typed:
            made["metadata"]["labels"] = {"node.kubernetes.io/instance-type": "m5.large"}
        self.write("dump.json", listing(typed[0]))
        self.assertAlmostEqual(self.play({"at": 1800, "apply": typed[1:]})["metrics"]["cost_per_hour"], 1.5 * 0.096)

    def test_a_namespace_takes_its_objects_with_it(self):
        guest = deployment("guest", 2, 1)
        guest["metadata"]["namespace"] = "trial"
        self.cluster(kind("Namespace", "trial"), guest, deployment("host", 1, 1))
        self.play({"at": 10, "delete": "Namespace/trial"})
        self.assertEqual(self.pods(), [("host", 1, 1)])

    def test_a_cron_jobs_running_job_outlives_a_change(self):
        self.cluster(cron_job("report", "*/20 * * * *", 1, 600))
        self.play({"at": 1300, "apply": [cron_job("report", "*/20 * * * *", 2, 600)]})
        self.assertEqual(self.pods("completed"), [("report", 1, 1), ("report", 2, 1)])

    def test_an_applied_job_gets_the_scenarios_duration(self):
        self.cluster()
        plain = kind("Job", "once", "batch/v1", spec={"template": {"spec": pod_spec(1)}})
        self.play({"at": 10, "apply": [plain]}, flags=("--set", "pods.jobDuration=50"))
        self.assertEqual(self.query("SELECT DISTINCT ended_s FROM pods"), [(60,)])

    def test_an_elastic_quota_is_raised(self):
        def quota(cpu):
            return kind("ElasticQuota", "q", "scheduling.x-k8s.io/v1alpha1",
                        spec={"min": {"cpu": cpu}, "max": {"cpu": cpu}})
        self.cluster(quota(2), deployment("web", 5, 1))
        self.play({"at": 10, "apply": [quota(4)]}, flags=("--config", "capacity-scheduling"))
        self.assertEqual(self.pods(), [("web", 1, 4)])


class Requests(Case):
    def setUp(self):
        super().setUp()
        team = {"kind": "Namespace", "metadata": {"name": "search", "labels": {"team": "x"}}}
        index = deployment("index", 1, 2)
        index["metadata"]["namespace"] = "search"
        self.objects = [*running("web", 2, 1, injected=[PROXY]), dumped_pod("lone", 1, "n0"), team, index]
        self.cluster(*self.objects)

    def cpus(self, *requests):
        self.run_with(*(word for given in requests for word in ("--requests", given)))
        return {name: cpu for name, cpu, _ in self.pods()}

    def test_by_namespace_label_workload_and_container(self):
        for requests, wanted in (
                (["{namespace: default, cpu: -30%}"], {"web": 0.77, "lone": 0.7, "index": 2}),
                (["{label: team=x, scale: 0.25}"], {"web": 1.1, "lone": 1, "index": 0.5}),
                (["{label: {app: web}, cpu: 550m}"], {"web": 0.55, "lone": 1, "index": 2}),
                (["{workload: default/Deployment/web, container: c, cpu: 2}", "{cpu: 150%}"],
                 {"web": 2.15, "lone": 1.5, "index": 3})):
            self.assertEqual(self.cpus(*requests), wanted, requests)

    def test_from_a_table_and_from_recommendations(self):
        table = self.write("t.csv", "Namespace;Workload;Container;CPU\n"
                                    "Default;Web;c;0,25\nsearch;index;;-50%\n;gone;;1\n")
        self.assertEqual(self.cpus(table), {"web": 0.35, "lone": 1, "index": 1})
        self.assertIn("1 of the 3", self.podsim("run", "--cluster", "dump.json", "--requests", table).stderr)
        self.refused("kubectl get vpa", "run", "--cluster", "dump.json", "--requests", "vpa")
        advice = [{"containerName": name, "target": {"cpu": "300m"}} for name in ("c", "proxy")]
        self.cluster(*self.objects, kind(
            "VerticalPodAutoscaler", "v", "autoscaling.k8s.io/v1",
            spec={"targetRef": {"kind": "Deployment", "name": "web"},
                  "resourcePolicy": {"containerPolicies": [{"containerName": "proxy", "mode": "Off"}]}},
            status={"recommendation": {"containerRecommendations": advice}}))
        self.assertEqual(self.cpus("vpa"), {"web": 0.4, "lone": 1, "index": 2})
        self.podsim("convert", "--cluster", "dump.json", "-o", "out", "--anonymize")
        self.podsim("run", "--cluster", "out/cluster.yaml", "--requests", "vpa")
        self.assertEqual(sorted(cpu for _, cpu, _ in self.pods()), [0.4, 1, 2])

    def test_an_init_container_is_the_floor(self):
        self.cluster(*running("web", 1, 2, initContainers=[{**pod_spec(1)["containers"][0], "name": "setup"}]))
        self.assertEqual(self.cpus("{container: c, cpu: 100m}"), {"web": 1})

    def test_pods_that_outgrow_their_node_are_scheduled_again(self):
        self.cluster(*running("web", 6, 1, nodes=("n0",)))
        change = self.run_with("--requests", "{cpu: 3}")["change"]
        self.assertEqual((change["fits"], change["pods_missing"], self.pods()), (False, 2, [("web", 3, 4)]))
        self.assertEqual(self.json("capacity", "size", "--cluster", "dump.json", "--requests", "{cpu: 3}")["nodes"], 3)

    def test_a_traces_pods_change_too(self):
        self.write("t.csv", "time,name,namespace,cpu\n0,a,shop,2\n0,b,other,2\n")
        self.cluster()
        self.run_with("--trace", "t.csv", "--requests", "{namespace: shop, cpu: 50%}")
        self.assertEqual(self.pods(), [("a", 1, 1), ("b", 2, 1)])

    def test_mistakes_are_refused(self):
        for part, requests in (("matches no pod", "{namespace: shop, cpu: 1}"),
                               ("changes no request", "{workload: web}"),
                               ("bad cpu", "{cpu: -100%}"), ("bad requests", "shop"), ("unknown key", "{cpus: 1}"),
                               ("has no requests", self.write("t.csv", "workload,cores\nweb,1\n"))):
            self.refused(part, "run", "--cluster", "dump.json", "--requests", requests)


class Autoscalers(Case):
    def test_smaller_requests_save_nothing(self):
        dump = "--cluster", FAULTS / "hpa-rightsize/dump.json"
        for flags in (("--set", "events=[{at: 0, roll: {workload: api, cpu: 700m}}]", "--until", "1h"),
                      ("--set", "events=[{at: 1h, roll: {workload: api, cpu: 700m}}]"),
                      ("--requests", "{workload: api, cpu: -30%}"), ("--apply", FAULTS / "pr-update/chart.yaml")):
            self.podsim("run", *dump, *flags)
            self.assertEqual(self.pods(), [("api", 0.7, 18)], flags)
        self.assertIn("It drives 1 HPA to maxReplicas", self.podsim(
            "run", "--cluster", FAULTS / "hpa-load/dump.json", "--requests", "{scale: 0.7}").stdout)

    def test_more_load_makes_no_pod_that_the_autoscaler_would_delete(self):
        dump = json.loads((FAULTS / "hpa-load/dump.json").read_text())
        for has_status in True, False:
            self.write("dump.json", listing(*({**o, "status": o["status"] if has_status else {}}
                                              if "Autoscaler" in o["kind"] else o for o in dump["items"])))
            metrics = self.run_with("--load", 1.5)["metrics"]
            self.assertEqual([metrics[name] for name in ("pods_submitted", "pods_running_final", "hpas_at_max")],
                             [0, 12, has_status])
            sizes = self.json("capacity", "size", "--cluster", "dump.json", "--loads", "1,2,4")
            self.assertEqual([step["nodes"] for step in sizes["growth"]], [2, 4, 7])
            # Without a demand the replicas are rounded at random, so a few seeds may get by with a little more.
            self.assertAlmostEqual(self.json("capacity", "headroom", "--cluster", "dump.json")["load"], 1.75,
                                   delta=0 if has_status else 0.03)

    def test_max_replicas_is_named_before_the_clusters_own_limit(self):
        dump = "--cluster", FAULTS / "hpa-load/dump.json"
        answer = self.json("capacity", "headroom", *dump)
        self.assertEqual((answer["first_limit"], answer["load"], [(row["max_replicas"], row["load"])
                                                                  for row in answer["autoscaler_limits"]]),
                         ("maxReplicas", 1.75, [(12, 1)]))
        for question in ("headroom",), ("size", "--loads", "1,2,4"):
            self.assertIn("The first limit is maxReplicas", self.podsim("capacity", *question, *dump).stdout)
        self.cluster(*running("web", 4, 1), autoscaler("web", utilization("target", 50), utilization("current", 50), 4))
        self.assertEqual(self.json("capacity", "headroom", "--cluster", "dump.json")["first_limit"], "cluster")

    def test_each_kind_of_metric_gives_its_demand(self):
        def named(source, target, current):
            return [{"type": source.title(), source: {"metric": {"name": "m"}, key: value}}
                    for key, value in (("target", target), ("current", current))]
        for metric, current in (named("pods", {"averageValue": "10"}, {"averageValue": "10"}),
                                named("external", {"averageValue": "5"}, {"averageValue": "5000m"}),
                                named("object", {"value": "7"}, {"value": "7"}),
                                (utilization("target", 50), utilization("current", 50))):
            self.cluster(*running("web", 4, 1), autoscaler("web", metric, current, 4))
            self.podsim("convert", "--cluster", "dump.json", "-o", "out")
            for path, load, wanted in ("dump.json", 1, 4), ("dump.json", 2, 8), ("out/cluster.yaml", 0.5, 2):
                self.assertEqual(self.json("run", "--cluster", path, "--load", load)["metrics"]["pods_running_final"],
                                 wanted, metric)

    def test_an_applied_autoscaler_keeps_the_demand(self):
        self.cluster(*running("web", 4, 1), autoscaler("web", utilization("target", 50), utilization("current", 50), 4))
        lower = autoscaler("web", utilization("target", 25), None, 0)
        self.assertEqual(self.apply(lower)["after"]["pods_running"], 8)
        self.assertEqual(self.play({"at": 60, "apply": [lower]})["metrics"]["pods_running_final"], 8)
