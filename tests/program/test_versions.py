"""Which version of Kubernetes podsim follows, what it says about that, and what no recorded answer shows of it."""

import gzip
import json
import re

from support.objects import dumped_pod, listing, node, pod_spec
from support.program import RECORDINGS, ProgramTest

TRACE = "time,event,name,cpu,memory,duration\n0,pod,p,1,1Gi,10\n"
CONFIG = "apiVersion: kubescheduler.config.k8s.io/%s\nkind: KubeSchedulerConfiguration\n"


def kubelet(name, version, cpu=4):
    made = node(name, cpu)
    made["status"]["nodeInfo"] = {"kubeletVersion": version}
    return made


def new_pod(name, cpu=1, **spec):
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": pod_spec(cpu, **spec)}


# It needs four CPUs where pod-level resources count, and one elsewhere.
POD_LEVEL = new_pod("whole", resources={"requests": {"cpu": "4"}})


class VersionTest(ProgramTest):
    def inputs(self, *objects):
        return ["--cluster", self.write("cluster.json", listing(*objects)), "--trace", self.write("trace.csv", TRACE)]

    def explain(self, version, objects, pod, *words):
        return self.json("explain", "--cluster", self.write("cluster.json", listing(*objects)),
                         "--pod", self.write("pod.json", json.dumps(pod)), "--kubernetes", version, *words)


class WhichVersion(VersionTest):
    def test_the_newest_kubelet_decides(self):
        for kubelets, followed in ((["v1.31.4-eks-2d5f260"], "1.31.4"), (["v1.33.5-gke.1080000"], "1.33.5"),
                                   (["v1.30.2+k3s1"], "1.30.2"), (["v1.32.9", "v1.33.1", "v1.32.10"], "1.33.1"),
                                   (["v1.32.9", "v1.32.10"], "1.32.10"), (["fake"], "1.34"), ([""], "1.34")):
            with self.subTest(kubelets):
                answer = self.json("run", *self.inputs(*(kubelet(f"n{i}", v) for i, v in enumerate(kubelets))))
                self.assertEqual(answer["kubernetes"], followed)
                self.assertNotIn("unknown_kubernetes", answer)

    def test_a_setting_beats_the_input_and_is_stored(self):
        printed = self.podsim("run", *self.inputs(kubelet("n", "v1.31.4")), "--kubernetes", "v1.36").stdout
        self.assertIn("The scheduler is that of Kubernetes 1.36.", printed)
        self.assertEqual(self.query("SELECT json_extract(settings, '$.resolvedKubernetes') FROM runs"), [("1.36",)])

    def test_yaml_keeps_the_zero_of_1_30(self):
        scenario = self.write("old.yaml", "kubernetes: 1.30\n")
        self.assertEqual(self.json("run", scenario, *self.inputs(node("n", 4)))["kubernetes"], "1.30")
        swept = self.write("swept.yaml", "sweep: {kubernetes: [1.30, 1.31]}\n")
        variants = self.json("compare", swept, "--seeds", 1, *self.inputs(node("n", 4)))["variants"]
        self.assertEqual([(v["name"], v["kubernetes"], v["swept"]["kubernetes"]) for v in variants],
                         [("kubernetes=1.30", "1.30", "1.30"), ("kubernetes=1.31", "1.31", "1.31")])

    def test_a_range_of_versions_can_be_swept(self):
        answer = self.json("compare", "--sweep", "kubernetes=1.30..1.32", "--seeds", 1, *self.inputs(node("n", 4)))
        self.assertEqual([variant["kubernetes"] for variant in answer["variants"]], ["1.30", "1.31", "1.32"])

    def test_what_is_no_version_is_refused(self):
        for text in ("latest", "2.0", "1.", "1.33.x", "1.33.4.1", "1.99999999999", "1.0"):
            self.refused("bad Kubernetes version", "run", *self.inputs(node("n", 4)), "--kubernetes", text)
        self.refused("if you mean 1.30", "run", *self.inputs(node("n", 4)), "--kubernetes", "1.3")

    def test_every_verdict_names_a_version_that_podsim_does_not_know(self):
        pod = self.write("pod.json", json.dumps(new_pod("more")))
        for stated, followed in (("1.38.1", "1.36"), ("1.27.3", "1.30")):
            inputs = self.inputs(kubelet("a", f"v{stated}"), kubelet("b", f"v{stated}"))
            for words in (["run"], ["compare", "--config", "default", "--config", "most-allocated", "--seeds", 2],
                          ["capacity", "fit", "--pod", pod], ["capacity", "survive", "--seeds", 1]):
                with self.subTest(stated=stated, command=words[:2]):
                    printed = " ".join(self.podsim(*words, *inputs).stdout.split())
                    self.assertEqual(printed.count(f"Kubernetes {stated} was run as {followed},"), 1)
                    answer = self.json(*words, *inputs)
                    answer = answer["variants"][0] if words[0] == "compare" else answer
                    self.assertEqual((answer["kubernetes"], answer["unknown_kubernetes"]), (followed, stated))

    def test_convert_keeps_the_version(self):
        for words, followed in (([], "1.31.4"), (["--anonymize"], "1.31.4"), (["--kubernetes", "1.30"], "1.30")):
            with self.subTest(words):
                self.podsim("convert", *self.inputs(kubelet("n", "v1.31.4-eks-2d5f260")), *words, "-o", "out")
                replay = self.json("run", "--cluster", "out/cluster.yaml", "--trace", "out/trace.csv")
                self.assertEqual(replay["kubernetes"], followed)

    def test_a_recording_shows_its_version(self):
        text = gzip.decompress((RECORDINGS / "default/nodes.watch.json.gz").read_bytes()).decode()
        self.assertIn('"kubeletVersion"', text)
        nodes = self.write("nodes.watch.json", re.sub(r'("kubeletVersion": ?)"[^"]*"', r'\1"v1.32.3"', text))
        traces = ["--trace", nodes, "--trace", RECORDINGS / "default/pods.watch.json.gz"]
        self.assertEqual(self.json("run", *traces)["kubernetes"], "1.32.3")
        self.podsim("convert", *traces, "-o", "out")
        self.assertEqual(self.json("run", "--cluster", "out/cluster.yaml", "--trace", "out/trace.csv")["kubernetes"],
                         "1.32.3")


class ReadingAgain(VersionTest):
    def test_each_version_of_a_sweep_reads_the_pods_in_its_own_way(self):
        dump = listing(node("n", 2), POD_LEVEL)
        for source in (self.write("cluster.json", dump), "-"):
            answer = self.json("compare", "--cluster", source, "--sweep", "kubernetes=1.33,1.36,1.32", "--seeds", 1,
                               stdin=dump)
            self.assertEqual([variant["metrics"]["pods_running_final"]["mean"] for variant in answer["variants"]],
                             [1, 0, 1])

    def test_pods_that_come_before_the_nodes_are_read_for_the_nodes_version(self):
        for version, running in (("v1.33.4", 1), ("v1.34.3", 0)):
            answer = self.json("run", "--cluster", "-", stdin=listing(POD_LEVEL, kubelet("n", version, cpu=2)))
            self.assertEqual(answer["metrics"]["pods_running_final"], running)


class Differences(VersionTest):
    def test_the_taint_is_named_up_to_1_34_1(self):
        tainted = {**node("n", 4), "spec": {"taints": [{"key": "team", "value": "a", "effect": "NoSchedule"}]}}
        self.assertIn("1 node(s) had untolerated taint {team: a}.",
                      self.explain("1.34.1", [tainted], new_pod("p"))["message"])
        self.assertIn("1 node(s) had untolerated taint(s).", self.explain("1.34.2", [tainted], new_pod("p"))["message"])

    def test_the_host_port_of_a_sidecar_counts_from_1_33_6(self):
        sidecar = [{"name": "s", "image": "s", "restartPolicy": "Always",
                    "ports": [{"containerPort": 80, "hostPort": 80}]}]
        objects = [node("n", 4), dumped_pod("first", 1, on="n", initContainers=sidecar)]
        for version, result in (("1.33.5", "scheduled"), ("1.33.6", "unschedulable")):
            self.assertEqual(self.explain(version, objects, new_pod("p", initContainers=sidecar))["result"], result)

    def test_a_resize_in_progress_counts_from_1_33(self):
        shrinking = dumped_pod("shrinking", 1, on="n")
        shrinking["status"] = {"containerStatuses": [{"name": "c", "resources": {"requests": {"cpu": "4"}}}]}
        for version, result in (("1.32", "scheduled"), ("1.33", "unschedulable")):
            self.assertEqual(self.explain(version, [node("n", 4), shrinking], new_pod("p"))["result"], result)

    def test_image_volumes_score_from_1_36(self):
        holder = node("a", 4)
        holder["status"]["images"] = [{"names": ["model:1"], "sizeBytes": 1200 << 20}]
        pod = new_pod("p", volumes=[{"name": "weights", "image": {"reference": "model:1"}}])
        # Half of the nodes have it, so it counts as 600 MiB, and one container's scale runs from 23 to 1000 MiB.
        for version, score in (("1.35", 0), ("1.36", 100 * (600 - 23) // (1000 - 23))):
            nodes = self.explain(version, [holder, node("b", 4)], pod)["nodes"]
            self.assertEqual(nodes["a"]["scores"]["ImageLocality"], score)

    def test_unsorted_victims_hide_the_most_important_one(self):
        budget = {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": "guard"},
                  "spec": {"maxUnavailable": 0, "selector": {"matchLabels": {"app": "guarded"}}},
                  "status": {"disruptionsAllowed": 0}}
        objects = [node("a", 2), node("b", 2), budget, dumped_pod("low", 1, "a", "guarded", priority=1),
                   dumped_pod("high", 1, "a", priority=100), dumped_pod("middle", 2, "b", "guarded", priority=10)]
        for version, chosen in (("1.30.6", "a"), ("1.30.7", "b"), ("1.31.2", "a"), ("1.31.3", "b")):
            self.assertEqual(self.explain(version, objects, dumped_pod("p", 2, priority=1000))["nominated"], chosen)

    def bindings(self, nodes, trace, *words):
        self.podsim("run", "--cluster", self.write("cluster.json", listing(*nodes)),
                    "--trace", self.write("trace.csv", trace), *words)
        return self.query("SELECT node, bound_s FROM pods WHERE run_id = (SELECT max(id) FROM runs) ORDER BY name")

    def test_ties_go_in_the_heaps_order_from_1_35(self):
        nodes = [node(f"n{i}", 4) for i in range(7)]
        trace = "time,event,name,cpu,memory\n" + "".join(f"{i},pod,p{i},1,8Gi\n" for i in range(7))
        in_pre_order = [f"n{i}" for i in (0, 1, 3, 4, 2, 5, 6)]
        for seed in (1, 2):
            placed = self.bindings(nodes, trace, "--kubernetes", "1.35", "--seed", seed)
            self.assertEqual([name for name, _ in placed], in_pre_order)
        drawn = self.bindings(nodes, trace, "--kubernetes", "1.34")
        self.assertNotEqual([name for name, _ in drawn], in_pre_order)
        self.assertEqual(self.bindings(nodes, trace, "--kubernetes", "1.35", "--set", "tieBreak=random"), drawn)

    def test_the_heap_begins_where_the_search_began(self):
        nodes = [node(f"n{i:03}", 4) for i in range(150)]
        trace = "time,event,name,cpu,memory\n" + "".join(f"{i},pod,p{i},1,8Gi\n" for i in range(3))
        placed = self.bindings(nodes, trace, "--kubernetes", "1.36")
        self.assertEqual([name for name, _ in placed], ["n000", "n100", "n050"])

    def test_a_departing_pod_wakes_those_that_it_shunned_from_1_36(self):
        term = {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": "guest"}}}
        shy = dumped_pod("shy", 1, on="n",
                         affinity={"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}},
                         terminationGracePeriodSeconds=0)
        objects, trace = [node("n", 4), shy, dumped_pod("guest", 1)], "time,event,name\n20,pod-delete,shy\n"
        for version, bound_s in (("1.35", 330), ("1.36", 20)):
            self.assertEqual(self.bindings(objects, trace, "--kubernetes", version)[0], ("n", bound_s))


class OldConfigurations(VersionTest):
    def weights(self, config):
        printed = self.json("check", *self.inputs(node("n", 4)), "--config", self.write("config.yaml", config))
        return printed["weights"]["default-scheduler"]

    def test_each_api_version_has_the_default_weights_of_its_day(self):
        today = self.weights(CONFIG % "v1")
        earlier = {**today, "TaintToleration": 1, "NodeAffinity": 1, "InterPodAffinity": 1}
        self.assertEqual(self.weights(CONFIG % "v1beta3"), today)
        self.assertEqual(self.weights(CONFIG % "v1beta2"), earlier)
        self.assertEqual(self.weights(CONFIG % "v1beta1"), {**earlier, "NodePreferAvoidPods": 10000})

    def test_a_profile_overrides_those_defaults(self):
        weights = self.weights(CONFIG % "v1beta2" + "profiles: [{plugins: {score: {disabled: [{name: NodeAffinity}], "
                                                    "enabled: [{name: TaintToleration, weight: 7}]}}}]")
        self.assertEqual((weights["TaintToleration"], weights["InterPodAffinity"]), (7, 1))
        self.assertNotIn("NodeAffinity", weights)

    def test_the_default_plugins_of_other_versions_may_be_listed(self):
        listed = "profiles: [{plugins: {multiPoint: {enabled: [{name: EBSLimits}, {name: NodeDeclaredFeatures}]}}}]"
        self.assertEqual(self.weights(CONFIG % "v1" + listed), self.weights(CONFIG % "v1"))
