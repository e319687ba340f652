"""The rules in which the descheduler differs from the scheduler, or from what its documentation suggests."""

import json

from support import devices
from support.program import ROOT, ProgramTest

FAULTS = ROOT / "tests/faults/descheduler"
ZONE = "topology.kubernetes.io/zone"
SPREAD = "RemovePodsViolatingTopologySpreadConstraint"
BALANCING = "RemoveDuplicates", "LowNodeUtilization", "HighNodeUtilization", SPREAD
NO_EVICTION = {"descheduler.alpha.kubernetes.io/prefer-no-eviction": ""}
ALL_OLD = "PodLifeTime", {"maxPodLifeTimeSeconds": 1}


def node(name, cpu=10, labels=(), **spec):
    return {"kind": "Node", "metadata": {"name": name, "labels": dict(labels)}, "spec": spec,
            "status": {"allocatable": {"cpu": cpu, "memory": "64Gi", "pods": 110}}}


def container(cpu, **rest):
    return {"name": "c", "image": "app", "resources": {"requests": {"cpu": cpu}}, **rest}


def pod(name, on="a", cpu=1, notes=(), status=(), **spec):
    owner = {"kind": "ReplicaSet", "name": "web", "controller": True}
    return {"kind": "Pod",
            "metadata": {"name": name, "uid": name, "labels": {"app": "web"}, "annotations": dict(notes),
                         "ownerReferences": [owner]},
            "spec": {"nodeName": on, "containers": [container(cpu)], **spec},
            "status": {"phase": "Running", **dict(status)}}


def relieve(target):
    return "LowNodeUtilization", {"thresholds": {"cpu": 5}, "targetThresholds": {"cpu": target}}


class Faults(ProgramTest):
    def evictions(self, fault, until):
        return self.json("run", "--cluster", FAULTS / fault / "cluster.yaml", "--descheduler",
                         FAULTS / fault / "policy.yaml", "--until", until)["metrics"]["descheduler_evictions"]

    def test_a_mean_is_taken_over_the_nodes_that_have_the_resource(self):
        self.assertEqual(self.evictions("deviation-gpu", "6m"), 3)

    def test_a_policy_with_a_no_eviction_policy_loads(self):
        self.assertEqual(self.evictions("no-eviction-policy", "1h"), 1)

    def test_node_fit_ignores_pod_affinity(self):
        self.assertEqual(self.evictions("nodefit-affinity", "1h"), 11)

    def test_a_preferred_node_need_not_have_room(self):
        self.assertEqual(self.evictions("preferred-affinity", "1h"), 11)

    def test_spread_chooses_the_pods_that_can_move(self):
        self.assertEqual(self.evictions("spread-movable-first", "1h"), 1)

    def test_spread_does_not_count_protected_pods(self):
        self.assertEqual(self.evictions("spread-protected", "1h"), 0)


class Rules(ProgramTest):
    def evicted(self, objects, strategy, evictor=(), policy=(), seed=1, cluster="cluster.json"):
        """Returns the names of the pods that one pass evicts."""
        name, arguments = strategy
        profile = {"name": "p", "plugins": {"balance" if name in BALANCING else "deschedule": {"enabled": [name]}},
                   "pluginConfig": [{"name": name, "args": arguments},
                                    {"name": "DefaultEvictor", "args": dict(evictor)}]}
        self.write("cluster.json", json.dumps({"kind": "List", "items": objects}))
        self.write("scenario.json", json.dumps({
            "until": 60, "seed": seed, "cluster": {"files": [cluster]},
            "descheduler": {"start": 10, "interval": 0, "baseline": False,
                            "policy": {"profiles": [profile], **dict(policy)}}}))
        (self.folder / "r.db").unlink(missing_ok=True)
        self.warnings = self.podsim("run", "scenario.json", "-o", "r.db").stderr
        return sorted(name for name, in self.query("SELECT name FROM pods WHERE outcome = 'evicted'", database="r.db"))

    def test_prefer_no_eviction_protects_only_if_it_is_mandatory(self):
        both = {**NO_EVICTION, "descheduler.alpha.kubernetes.io/evict": ""}
        objects = [node("a"), node("b"), pod("plain"), pod("shy", notes=NO_EVICTION), pod("torn", notes=both)]
        mandatory = {"noEvictionPolicy": "Mandatory"}
        self.assertEqual(self.evicted(objects, ALL_OLD), ["plain", "shy", "torn"])
        self.assertEqual(self.evicted(objects, ALL_OLD, mandatory), ["plain", "torn"])
        self.podsim("convert", "--cluster", "cluster.json", "-o", "converted")
        self.assertEqual(self.evicted(objects, ALL_OLD, mandatory, cluster="converted/cluster.yaml"), ["plain", "torn"])

    def test_prefer_no_eviction_goes_last_within_a_priority(self):
        objects = [node("a"), node("b"), pod("plain"), *(pod(f"shy{i}", notes=NO_EVICTION) for i in range(5))]
        for seed in 1, 2, 3:
            self.assertEqual(self.evicted(objects, relieve(55), seed=seed), ["plain"])

    def test_a_container_without_limits_makes_a_pod_burstable(self):
        amounts = {"cpu": 1, "memory": "1Gi"}
        limited = {"name": "c", "image": "app", "resources": {"requests": amounts, "limits": amounts}}
        objects = [node("a"), node("b"), *(pod(f"guaranteed{i}", containers=[limited]) for i in range(5)),
                   pod("mixed", containers=[limited, {"name": "log", "image": "log"}])]
        for seed in 1, 2, 3:
            self.assertEqual(self.evicted(objects, relieve(55), seed=seed), ["mixed"])

    def test_resource_claims_can_be_protected(self):
        objects = [node("a"), node("b"), pod("plain"), pod("claims", **devices.own("one")), *devices.classes(),
                   devices.template("one"), devices.resource_slice("a", devices.gpus("a", 1))]
        protections = {"podProtections": {"extraEnabled": ["PodsWithResourceClaims"]}}
        self.assertEqual(self.evicted(objects, ALL_OLD, protections), ["plain"])

    def test_node_fit_overlooks_sidecars_and_pod_level_requests(self):
        objects = [node("a", 20), node("b", 3), pod("large", cpu=4), pod("whole", resources={"requests": {"cpu": 5}}),
                   pod("meshed", cpu=2, initContainers=[container(2, restartPolicy="Always")]),
                   pod("slow", initContainers=[container(4)])]
        self.assertEqual(self.evicted(objects, ALL_OLD, {"nodeFit": True}), ["meshed", "whole"])

    def test_duplicates_that_fit_nowhere_else_do_not_count(self):
        objects = [node("a", 20), node("b", 2), pod("large1", cpu=3), pod("large2", cpu=3), pod("s1"), pod("s2")]
        self.assertIn(self.evicted(objects, ("RemoveDuplicates", {}), {"nodeFit": True}), (["s1"], ["s2"]))

    def test_a_pod_on_an_ineligible_node_makes_a_domain(self):
        constraint = {"maxSkew": 1, "topologyKey": ZONE, "whenUnsatisfiable": "DoNotSchedule",
                      "labelSelector": {"matchLabels": {"app": "web"}}, "nodeTaintsPolicy": "Honor"}
        objects = [node("a", labels={ZONE: "a"}, unschedulable=True), node("b", labels={ZONE: "b"}),
                   *(pod(f"p{i}", priority=i, topologySpreadConstraints=[constraint]) for i in range(4))]
        self.assertEqual(self.evicted(objects, (SPREAD, {})), ["p2", "p3"])

    def test_a_cordon_is_a_taint_and_an_empty_list_includes_no_taint(self):
        objects = [node("a", unschedulable=True), node("b"), pod("p")]
        self.assertEqual(self.evicted(objects, ("RemovePodsViolatingNodeTaints", {})), ["p"])
        self.assertEqual(self.evicted(objects, ("RemovePodsViolatingNodeTaints", {"includedTaints": []})), [])

    def test_states_tell_broken_pods_apart(self):
        def broken(phase, reason):
            return {"phase": phase, "conditions": [{"type": "Ready", "status": "False"}],
                    "containerStatuses": [{"name": "c", "restartCount": 9, "state": {"waiting": {"reason": reason}}}]}

        objects = [node("a"), node("b"), pod("fine"), pod("crashes", status=broken("Running", "CrashLoopBackOff")),
                   pod("pulls", status=broken("Pending", "ImagePullBackOff"))]
        for state, names in (("Running", ["crashes", "fine"]), ("Pending", ["pulls"]), ("Failed", []),
                             ("CrashLoopBackOff", ["crashes"]), ("ImagePullBackOff", ["pulls"])):
            self.assertEqual(self.evicted(objects, (ALL_OLD[0], {**ALL_OLD[1], "states": [state]})), names)

    def test_a_limit_falls_on_other_nodes_with_other_seeds(self):
        objects = [*(node(name, unschedulable=True) for name in "abcd"), *(pod(name, name) for name in "abcd")]
        chosen = [self.evicted(objects, ("RemovePodsViolatingNodeTaints", {}), policy={"maxNoOfPodsToEvictTotal": 1},
                               seed=seed) for seed in range(1, 7)]
        self.assertEqual({len(names) for names in chosen}, {1})
        self.assertGreater(len({names[0] for names in chosen}), 1)

    def test_metrics_need_a_provider(self):
        objects = [node("a"), node("b"), *(pod(f"p{i}", priority=i) for i in range(3))]
        strategy = "LowNodeUtilization", {"thresholds": {"pods": 1}, "targetThresholds": {"pods": 2},
                                          "metricsUtilization": {"source": "KubernetesMetrics"}}
        self.assertEqual(self.evicted(objects, strategy), [])
        self.assertIn("skips this whole profile", self.warnings)
        provided = {"metricsProviders": [{"source": "KubernetesMetrics"}]}
        self.assertEqual(self.evicted(objects, strategy, policy=provided), ["p0"])
