"""The cluster autoscaler follows upstream's rules, takes its flags from a dump, and explains itself."""

import json

from support.program import ROOT, ProgramTest

FAULTS = ROOT / "tests/faults/autoscaler"
LIMITS = "--set", "cluster.pools.default.min=1", "--set", "cluster.pools.default.max=50"
PREFIX = "cluster-autoscaler.kubernetes.io/"


def node(name, pool="main", taints=(), **metadata):
    labels = {"kubernetes.io/hostname": name, "eks.amazonaws.com/nodegroup": pool}
    return {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels, **metadata},
            "spec": {"taints": list(taints)}, "status": {"allocatable": {"cpu": 4, "memory": "16Gi", "pods": 110}}}


def body(cpu, container=None, **spec):
    return {"containers": [{"name": "c", "image": "app", "resources": {"requests": {"cpu": cpu}}, **(container or {})}],
            **spec}


def pod(name, cpu, on="", owner="ReplicaSet", annotations=None, **spec):
    owners = [{"apiVersion": "apps/v1", "kind": owner, "name": name, "uid": "o" + name, "controller": True}]
    metadata = {"name": name, "uid": name, "labels": {"app": name}, "annotations": annotations or {},
                "ownerReferences": owners if owner else []}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": body(cpu, nodeName=on, **spec)}


def deployment(name, cpu, replicas=1, annotations=None, **spec):
    template = {"metadata": {"labels": {"app": name}, "annotations": annotations or {}}, "spec": body(cpu, **spec)}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name},
            "spec": {"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": template}}


def autoscaler(*flags, replicas=1):
    container = {"image": "registry.k8s.io/autoscaling/cluster-autoscaler:v1.34.3", "args": flags}
    return deployment("scaler", 0, replicas, {PREFIX + "safe-to-evict": "false"}, container=container,
                      nodeSelector={"kubernetes.io/hostname": "n1"})


class ScalingTest(ProgramTest):
    def cluster(self, *objects, name="cluster.json"):
        return "--cluster", self.write(name, json.dumps({"kind": "List", "items": objects}))

    def scalings(self, *words):
        """Runs podsim, and returns the time, the change and the detail of each event. It keeps the warnings."""
        (self.folder / "r.db").unlink(missing_ok=True)
        self.warnings = self.podsim("run", *words, "-o", "r.db").stderr
        return self.query("SELECT time_s, count_after - count_before, detail FROM events", database="r.db")


class Rules(ScalingTest):
    def test_empty_nodes_go_at_a_threshold_of_zero_and_beside_ignored_daemon_sets(self):
        pools = "--set", "cluster.pools={g: {count: 4, min: 1, max: 6, cpu: 4, memory: 16Gi}}", "--until", "2h"
        for file, setting, removed in (("web.yaml", "scaleDownUtilizationThreshold=0", 3),
                                       ("ds.yaml", "ignoreDaemonsetsUtilization=true", 3),
                                       ("ds.yaml", "ignoreDaemonsetsUtilization=false", 0)):
            cluster = "--cluster", FAULTS / "autoscaler-empty-nodes" / file
            self.assertEqual(len(self.scalings(*cluster, *pools, "--set", "autoscaler." + setting)), removed)

    def test_nodes_under_one_budget_each_wait_their_own_ten_minutes(self):
        events = self.scalings("--cluster", FAULTS / "budget-shared/cluster.yaml", *LIMITS, "--until", "3h")
        self.assertEqual(len(events), 8)
        self.assertGreater(min(later[0] - earlier[0] for earlier, later in zip(events, events[1:])), 600)

    def test_a_node_goes_at_exactly_the_threshold_and_despite_an_annotated_daemon(self):
        for name in "exactly-half", "daemonset-pod-annotation":
            events = self.scalings("--cluster", FAULTS / name / "cluster.yaml", *LIMITS, "--until", "3h")
            self.assertEqual([change for _, change, _ in events], [-1])

    def test_an_unhealthy_pool_grows_only_after_a_dead_node_is_removed(self):
        words = ("--cluster", FAULTS / "unhealthy-group/cluster.yaml", "--pool-label", "pool", "--until", "1h",
                 "--set", "cluster.pools.a={min: 1, max: 20}", "--set", "events=[{at: 0, fail: [a0, a1, a2, a3]}]")
        first, second = self.scalings(*words)[:2]
        self.assertEqual((first[1], second[1]), (-1, 4))
        self.assertGreater(first[0], 1200)
        self.assertIn("4 of its 6 nodes are not Ready", self.warnings)
        self.assertEqual(self.scalings(*words, "--set", "autoscaler.okTotalUnreadyCount=4")[0][:2], (50, 1))
        self.assertEqual(self.scalings(*words, "--set", "autoscaler.scaleDownUnreadyEnabled=false"), [])

    def test_a_custom_controller_keeps_its_node_only_by_default(self):
        words = *self.cluster(node("n1"), node("n2"), pod("big", 3, "n1"), pod("custom", 1, "n2", "Widget")), \
            "--set", "cluster.pools.main.max=5"
        self.assertEqual(self.scalings(*words), [])
        events = self.scalings(*words, "--set", "autoscaler.skipNodesWithCustomControllerPods=false")
        self.assertEqual([detail for *_, detail in events], ["n2"])

    def test_new_nodes_lack_the_status_taint_of_the_node_that_they_copy(self):
        taint = {"key": "status-taint." + PREFIX + "repair", "effect": "NoSchedule"}
        events = self.scalings(*self.cluster(node("n1", taints=[taint]), deployment("web", 3)),
                               "--set", "cluster.pools.main.max=5", "--until", "5m")
        self.assertEqual([event[:2] for event in events], [(10, 1)])

    def test_a_scan_finds_twice_as_many_new_unneeded_nodes_as_may_go_at_once(self):
        events = self.scalings(*self.cluster(deployment("web", 1)), "--set", "autoscaler.maxScaleDownParallelism=1",
                               "--set", "cluster.pools.p={count: 4, max: 4, cpu: 4, memory: 4Gi}")
        self.assertEqual([time for time, *_ in events], [625, 635, 645])
        answer = self.json("explain", *self.cluster(*(node(f"n{i}") for i in range(3))), "--node", "n2", "--at", "1m",
                           "--set", "cluster.pools.main.max=3", "--set", "autoscaler.maxScaleDownParallelism=1")
        self.assertIn("counted from 20 s", answer["autoscaler"])

    def test_a_pod_that_no_node_holds_is_reported_with_each_cause(self):
        self.scalings(*self.cluster(node("n1"), deployment("giant", 6)), "--set", "cluster.pools.main.max=1", "--set",
                      "cluster.pools.gpu={max: 3, cpu: 8, memory: 8Gi, taints: [{key: gpu, effect: NoSchedule}]}")
        self.assertRegex(self.warnings, r"adds no node for the pod default/giant.*pool main would not hold it: "
                         r"Insufficient cpu \(the pod requests 6, and 4 is free\).*pool gpu .*untolerated taint")

    def test_bad_totals_are_refused(self):
        for value in "8", "9:8", "a:b", "-1:4":
            self.refused("bad coresTotal", "run", *self.cluster(node("n1")), "--set", f"autoscaler.coresTotal={value}")


class DumpedFlags(ScalingTest):
    NODES = node("n1"), node("n2"), node("n3")
    FLAGS = ("--v=4", "--nodes=2:9:eks-main-0a1b2c3d-0000-1111-2222-333344445555", "--scale-down-unneeded-time", "2m0s",
             "--nodes=0:3:elsewhere", "--max-node-provision-time=hunter2", "--scan-interval=$(SCAN)")

    def test_flags_are_taken_and_the_user_is_told(self):
        self.assertEqual(self.scalings(*self.cluster(*self.NODES, autoscaler(*self.FLAGS))), [(145, -1, "n2")])
        for part in ("--nodes (2 to 9 in the pool main), --scale-down-unneeded-time=2m0s.", "named like elsewhere",
                     "Not modelled: --max-node-provision-time.", "cannot use the value of --scan-interval"):
            self.assertIn(part, self.warnings)

    def test_the_scenario_wins(self):
        cluster = self.cluster(*self.NODES, autoscaler(*self.FLAGS))
        events = self.scalings(*cluster, "--set", "autoscaler.scaleDownUnneededTime=1m",
                               "--set", "cluster.pools.main.min=1")
        self.assertEqual(events, [(85, -1, "n2"), (85, -1, "n3")])
        self.assertIn("overrides --scale-down-unneeded-time", self.warnings)
        for setting in "autoscaler=false", "cluster.pools.main.autoscaled=false":
            self.assertEqual(self.scalings(*cluster, "--set", setting), [])

    def test_a_pod_has_flags_too_and_an_applied_deployment_replaces_them(self):
        script = {"image": "example.com/cluster-autoscaler@sha256:0",
                  "command": ["sh", "-c", "/cluster-autoscaler --nodes=1:9:main --scale-down-unneeded-time=1m"]}
        cluster = self.cluster(*self.NODES, pod("scaler", 3, "n1", container=script))
        self.assertEqual([time for time, *_ in self.scalings(*cluster)], [85, 85])
        applied = self.cluster(autoscaler("--nodes=2:9:main"), name="new.json")[1]
        self.assertEqual([time for time, *_ in self.scalings(*cluster, "--apply", applied)], [625])

    def test_without_limits_or_replicas_nothing_is_scaled(self):
        self.assertEqual(self.scalings(*self.cluster(*self.NODES, autoscaler("--expander=random"))), [])
        self.assertIn("--set cluster.pools.main.max=100", self.warnings)
        self.assertEqual(self.scalings(*self.cluster(*self.NODES, autoscaler(*self.FLAGS, replicas=0))), [])

    def test_priorities_come_from_the_config_map(self):
        for best in "main", "spot":
            priorities = {"apiVersion": "v1", "kind": "ConfigMap", "data": {"priorities": f"9: [{best}]\n1: ['.*']"},
                          "metadata": {"name": "cluster-autoscaler-priority-expander"}}
            self.scalings(*self.cluster(node("n1"), node("s1", "spot"), deployment("web", 3, 3), priorities,
                                        autoscaler("--nodes=1:9:main", "--nodes=1:9:spot", "--expander=priority")))
            self.assertEqual(self.query("SELECT pool FROM nodes WHERE added_s > 0", database="r.db"), [(best,)])

    def test_flags_and_annotations_survive_convert_and_other_values_do_not(self):
        cluster = self.cluster(*self.NODES, autoscaler(*self.FLAGS),
                               deployment("late", 3, 4, {PREFIX + "pod-scale-up-delay": "1m30s"}))
        wanted = [event[:2] for event in self.scalings(*cluster)]
        self.assertEqual(wanted, [(100, 1)])
        for folder, flags in ("plain", ()), ("hidden", ("--anonymize",)):
            self.podsim("convert", *cluster, *flags, "-o", folder)
            self.assertNotIn("hunter2", (self.folder / folder / "cluster.yaml").read_text())
            self.assertEqual([event[:2] for event in self.scalings("--cluster", f"{folder}/cluster.yaml")], wanted)
            self.assertIn("--scale-down-unneeded-time=2m0s", self.warnings)


class Explain(ScalingTest):
    def setUp(self):
        super().setUp()
        budget = {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": "strict"},
                  "spec": {"maxUnavailable": 0, "selector": {"matchLabels": {"app": "guarded"}}}}
        self.words = (*self.cluster(
            node("full"), node("bare"), node("guarded"), node("tied"), node("light"), node("fixed", "other"),
            node("marked", annotations={PREFIX + "scale-down-disabled": "true"}), budget,
            pod("big", 3, "full"), pod("lone", 1, "bare", None), pod("guarded", 1, "guarded"), pod("web", 1, "light"),
            pod("tied", 1, "tied", nodeSelector={"kubernetes.io/hostname": "tied"}), pod("wide", 6), pod("giant", 64)),
            "--set", "cluster.pools.main.max=9", "--set", "cluster.pools.large={max: 1, cpu: 8, memory: 8Gi}")

    def about(self, flag, name, *more):
        return [json.loads(line) for line in
                self.podsim("explain", *self.words, flag, name, *more, "--json").stdout.splitlines()]

    def test_each_node_has_its_reason(self):
        for name, reason in (("full", "75% of its CPU"), ("bare", "default/lone has no controller"),
                             ("guarded", "PodDisruptionBudget strict, which allows no disruption"),
                             ("tied", "would fit on no node that stays: node(s) didn't match Pod's node affinity"),
                             ("marked", "scale-down-disabled"), ("fixed", "No autoscaler manages it")):
            answer, = self.about("--node", name)
            self.assertIn(reason, answer["autoscaler"])
            self.assertEqual((answer["managed"], answer["removed_s"]), (name != "fixed", None))
        answer, = self.about("--node", "light", "--set", "cluster.pools.main.min=6")
        self.assertIn("at its min of 6", answer["autoscaler"])

    def test_an_unneeded_node_goes_when_the_run_says(self):
        removed_s, = (time for time, _, detail in self.scalings(*self.words) if detail == "light")
        self.assertEqual(self.about("--node", "light")[0]["removed_s"], removed_s)
        self.assertRegex(self.podsim("explain", *self.words, "--node", "light").stdout,
                         rf"(?s)At the start:\n  It is unneeded.*settled:\n.*removed it at {removed_s:g} s")
        answer, = self.about("--node", "light", "--at", "5m")
        self.assertEqual((answer["time_s"], answer["removed_s"]), (300, None))
        self.assertIn("counted from 10 s", answer["autoscaler"])

    def test_a_pod_is_told_which_node_is_added_or_why_none_is(self):
        self.assertIn("would add a node to the pool large", self.about("--pod", "wide")[0]["autoscaler"])
        self.assertIn("has ordered large", self.about("--pod", "wide", "--at", "1m")[-1]["autoscaler"])
        self.assertIn("adds no node for it. A new node of the pool main would not hold it: Insufficient cpu",
                      self.about("--pod", "giant")[-1]["autoscaler"])
        file = self.cluster(pod("another", 7), name="pod.json")[1]
        self.assertIn("The pool large is at its max of 1", self.podsim("explain", *self.words, "--pod", file).stdout)
        self.assertIn("below the expendablePodsPriorityCutoff", self.about(
            "--pod", file, "--set", "cluster.pools.large.max=0", "--set", "autoscaler.expendablePodsPriorityCutoff=5"
        )[0]["autoscaler"])

    def test_bad_questions_are_refused(self):
        self.refused("no node called 'nowhere'", "explain", *self.words, "--node", "nowhere")
        self.refused("--pod", "explain", *self.words, "--node", "full", "--pod", "big")
        self.refused("the run is over at 60 s", "explain", *self.words, "--node", "full", "--until", "1m", "--at", "2m")
