"""Dynamic resource allocation over time, and in the commands that the recorded decisions do not cover."""

import json

from support.devices import (A100, DRIVER, FACTS, H100, MIG, allocated, claim, classes, demand, device, gpu_node, gpus,
                             mig_devices, new_pod, own, resource, resource_slice, running_pod, shared, template)
from support.objects import deployment, dumped_pod, job, listing, node, pod_spec
from support.program import ROOT, ProgramTest
from support.rows import differences

ONE, NO_DEVICES = template("one"), "cannot allocate all claims"
GPU_LIMIT = {"containers": [{"name": "c", "image": "app", "resources": {"limits": {"nvidia.com/gpu": 1}}}]}


def pod_template(name, cpu=1, **spec):
    return {"kind": "PodTemplate", "metadata": {"name": name}, "template": {"spec": pod_spec(cpu, **spec)}}


class DeviceTest(ProgramTest):
    def cluster(self, *objects):
        self.write("cluster.json", listing(*objects))
        return "--cluster", "cluster.json"

    def trace(self, *rows):
        self.write("trace.csv", "time,name,template,duration,priority\n" + "".join(f"{row}\n" for row in rows))
        return "--trace", "trace.csv"

    def play(self, *words):
        (self.folder / "run.db").unlink(missing_ok=True)
        return self.json("run", *words, "-o", "run.db")["metrics"]

    def lives(self, columns="name, node, bound_s"):
        return self.query(f"SELECT {columns} FROM pods ORDER BY name, attempt", database="run.db")

    def explain(self, objects, *pods, words=()):
        self.write("pod.json", listing(*pods))
        return self.json("explain", *self.cluster(*objects), "--pod", "pod.json", *words)

    def devices(self, *arguments, **options):
        """By feasible node, the devices that the pod would get."""
        nodes = self.explain(*arguments, **options)["nodes"]
        return {name: sum(one.get("devices", {}).values(), []) for name, one in nodes.items() if one["feasible"]}


class OverTime(DeviceTest):
    def test_two_pods_cannot_have_the_one_device(self):
        self.play("--cluster", ROOT / "tests/faults/devices/claims-ignored/cluster.json")
        self.assertCountEqual(self.lives("node, outcome"), [("gpu", "running"), (None, "pending")])

    def test_each_pod_of_a_workload_gets_a_claim_of_its_own(self):
        stateful = {**deployment("db", 2, 1, **own("one")), "kind": "StatefulSet"}
        metrics = self.play(*self.cluster(*classes(), *gpu_node("a", 4), node("b", 64), ONE, stateful,
                                          deployment("web", 3, 1, **own("one"))))
        self.assertCountEqual(self.lives("node, outcome"), [("a", "running")] * 4 + [(None, "pending")])
        self.assertIn((NO_DEVICES,), self.lives("wait_reason"))
        self.assertEqual(metrics["pods_unserved"], 1)

    def test_a_job_takes_turns_with_the_devices(self):
        batch = job("train", 1, 100, parallelism=4, completions=4)
        batch["spec"]["template"]["spec"].update(own("one"))
        self.play(*self.cluster(*classes(), *gpu_node("a", 2), ONE, batch))
        self.assertEqual(sorted(self.lives("bound_s")), [(0,), (0,), (100,), (100,)])

    def test_a_shared_claim_is_freed_by_its_last_pod_and_counts_once(self):
        objects = *classes(), *gpu_node("a", 1), ONE, claim("model"), pod_template("user", **shared("model"))
        metrics = self.play(*self.cluster(*objects, pod_template("loner", **own("one"))), "--until", "200",
                            *self.trace("0,p,user,50,0", "10,q,user,90,0", "20,r,loner,50,0"))
        self.assertEqual(self.lives(), [("p", "a", 0), ("q", "a", 10), ("r", "a", 100)])
        self.assertAlmostEqual(metrics["gpu_allocation"], 150 / 200)

    def test_preemption_frees_no_device(self):
        metrics = self.play(*self.cluster(*classes(), *gpu_node("a", 1), ONE, pod_template("t", **own("one"))),
                            *self.trace("0,low,t,100,0", "10,high,t,100,1000"))
        self.assertEqual((metrics["preemptions"], self.lives()), (0, [("high", "a", 100), ("low", "a", 0)]))

    def test_a_dumped_pod_keeps_its_device_until_it_goes(self):
        objects = *classes(), *gpu_node("a", 2), ONE, *running_pod("old", "a", ONE, ["gpu-0"])
        self.assertEqual(self.devices(objects, new_pod("new", **own("one"))), {"a": ["gpu-1"]})
        self.play(*self.cluster(*objects, deployment("web", 2, 1, **own("one"))), "--until", "200",
                  "--set", "events=[{at: 60, delete: old}]", "--set", "pods.shutdown=0")
        self.assertEqual(sorted(self.lives("bound_s")), [(0,), (0,), (60,)])

    def test_repacking_frees_the_dumped_claims(self):
        pods = [part for i in range(2) for part in running_pod(f"p{i}", "a", ONE, [f"gpu-{i}"])]
        self.play(*self.cluster(*classes(), *gpu_node("a", 2), ONE, *pods), "--set", "cluster.repack=true")
        self.assertEqual(self.lives("outcome"), [("running",)] * 2)

    def test_a_claim_of_a_pod_outside_the_input_is_never_freed(self):
        objects = *classes(), *gpu_node("a", 1), ONE, allocated(claim("theirs"), "a", ["gpu-0"], "unlisted")
        self.play(*self.cluster(*objects, new_pod("p", **own("one"))))
        self.assertEqual(self.lives("outcome"), [("pending",)])

    def test_an_unused_claim_on_the_wrong_node_is_allocated_again(self):
        objects = *classes(), *gpu_node("a", 1), *gpu_node("b", 1), allocated(claim("idle"), "a", ["gpu-0"])
        pod = new_pod("p", nodeSelector={"kubernetes.io/hostname": "b"}, **shared("idle"))
        self.assertIn("deallocation of ResourceClaim completed", self.explain(objects, pod)["message"])
        self.play(*self.cluster(*objects, pod))
        self.assertEqual(self.lives(), [("p", "b", 0)])

    def test_an_applied_template_and_slice_wake_the_pods(self):
        self.write("template.json", listing(ONE))
        self.write("slice.json", listing(resource_slice("a", gpus("a", 2))))
        self.play(*self.cluster(*classes(), *gpu_node("a", 1), deployment("web", 2, 1, **own("one"))), "--until", "99",
                  "--set", "events=[{at: 20, apply: template.json}, {at: 50, apply: slice.json}]")
        self.assertEqual(sorted(self.lives("bound_s")), [(20,), (50,)])

    def test_a_lost_node_takes_its_devices_with_it(self):
        objects = *classes(), *gpu_node("a", 1), *gpu_node("b", 1), ONE, deployment("web", 2, 1, **own("one"))
        self.write("loss.csv", "time,event,name\n10,node-remove,a\n")
        self.play(*self.cluster(*objects), "--trace", "loss.csv", "--until", "1h")
        self.assertCountEqual([life for life in self.lives("node, outcome") if life[1] in ("running", "pending")],
                              [("b", "running"), (None, "pending")])


class Decisions(DeviceTest):
    def test_alternatives_steer_the_choice_from_135(self):
        prefers = template("best", demand(f"{FACTS}.productName == '{H100}'"), demand())
        objects = *classes(), *gpu_node("a", 1, cpu=64), *gpu_node("h", 1, H100, cpu=8), prefers
        pod = new_pod("p", **own("best"))
        self.assertEqual(self.explain(objects, pod, words=("--kubernetes", "1.34"))["best"], ["a"])
        answer = self.explain(objects, pod, words=("--kubernetes", "1.35"))
        scores = {name: one["scores"]["DynamicResources"] for name, one in answer["nodes"].items()}
        self.assertEqual((answer["best"], scores), (["h"], {"a": 2 * (100 * 7 // 8), "h": 200}))

    def test_all_in_a_later_alternative_is_mended_in_136(self):
        objects = *classes(), *gpu_node("a", 2), template("t", demand("false"), demand(allocationMode="All"))
        for version, expected in ("1.35", ["gpu-0"]), ("1.36", ["gpu-0", "gpu-1"]):
            self.assertEqual(self.devices(objects, new_pod("p", **own("t")), words=("--kubernetes", version)),
                             {"a": expected})

    def test_devices_serve_an_extended_resource_from_136(self):
        plugin = node("plugin", 32)
        plugin["status"]["allocatable"]["nvidia.com/gpu"] = 1
        objects = *classes(extendedResourceName="nvidia.com/gpu"), *gpu_node("a", 2), plugin, node("none", 32), ONE
        pod = new_pod("p", **GPU_LIMIT)
        self.assertEqual(self.devices(objects, pod, words=("--kubernetes", "1.35")), {"plugin": []})
        self.assertEqual(self.devices(objects, pod, words=("--kubernetes", "1.36")), {"plugin": [], "a": ["gpu-0"]})
        pods = *running_pod("old", "a", ONE, ["gpu-0"]), deployment("web", 3, 1, **GPU_LIMIT)
        metrics = self.play(*self.cluster(*objects, *pods), "--kubernetes", "1.36", "--until", "1m")
        self.assertCountEqual(self.lives("node"), [("a",), ("a",), ("plugin",), (None,)])
        self.assertEqual(metrics["gpu_allocation"], 1)

    def test_the_resource_score_counts_the_devices_that_serve_it(self):
        strategy = {"type": "MostAllocated", "resources": [{"name": "nvidia.com/gpu"}]}
        self.write("packing.json", json.dumps({
            "apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration",
            "profiles": [{"pluginConfig": [{"name": "NodeResourcesFit", "args": {"scoringStrategy": strategy}}]}]}))
        objects = (*classes(extendedResourceName="nvidia.com/gpu"), *gpu_node("a", 4), *gpu_node("b", 4), ONE,
                   *running_pod("old", "b", ONE, ["gpu-0"]))
        answer = self.explain(objects, new_pod("p", **GPU_LIMIT),
                              words=("--kubernetes", "1.36", "--config", "packing.json"))
        self.assertEqual({name: one["scores"]["NodeResourcesFit"] for name, one in answer["nodes"].items()},
                         {"a": 25, "b": 50})

    def test_an_older_cluster_with_devices_has_turned_them_on(self):
        old_slice = resource_slice("a", [{"name": one.pop("name"), "basic": one} for one in gpus("a", 2)])
        old_claim = resource("ResourceClaim", "c", {"devices": {"requests": [{"name": "gpu", **demand(count=2)}]}})
        objects = [{**one, "apiVersion": "resource.k8s.io/v1beta1"} for one in (*classes(), old_slice, old_claim)]
        self.assertEqual(self.devices([*objects, node("a", 4), node("b", 4)], new_pod("p", **shared("c")),
                                      words=("--kubernetes", "1.32")), {"a": ["gpu-0", "gpu-1"]})

    def test_a_pod_file_may_bring_its_template(self):
        self.assertEqual(self.devices([*classes(), *gpu_node("a", 2), ONE], template("one", demand(count=2)),
                                      new_pod("p", **own("one"))), {"a": ["gpu-0", "gpu-1"]})

    def test_a_missing_claim_holds_the_pod(self):
        answer = self.explain([*classes(), *gpu_node("a", 1), claim("other")], new_pod("p", **shared("c")))
        self.assertEqual((answer["result"], answer["message"]), ("gated", "ResourceClaim default/c does not exist"))

    def test_taints_and_distinct_attributes_narrow_the_choice(self):
        rule = resource("DeviceTaintRule", "r", {"deviceSelector": {"device": "gpu-0"},
                                                 "taint": {"key": "xid", "effect": "NoSchedule"}})
        apart = [{"distinctAttribute": "resource.kubernetes.io/pcieRoot"}]
        objects = (*classes(), *gpu_node("a", 4), rule, template("careful", demand(count=2), constraints=apart),
                   template("bold", demand(count=2, tolerations=[{"operator": "Exists"}]), constraints=apart))
        self.assertEqual(self.devices(objects, new_pod("p", **own("careful"))), {"a": ["gpu-1", "gpu-2"]})
        self.assertEqual(self.devices(objects, new_pod("p", **own("bold"))), {"a": ["gpu-0", "gpu-2"]})

    def test_partitions_share_their_counters(self):
        def part(name, kind, cores):
            return device(name, "5Gi", {"type": kind},
                          consumesCounters=[{"counterSet": "card", "counters": {"cores": {"value": cores}}}])
        card = resource_slice("a", [part("whole", "gpu", 4), part("left", "mig", 2), part("right", "mig", 2)],
                              sharedCounters=[{"name": "card", "counters": {"cores": {"value": 4}}}])
        metrics = self.play(*self.cluster(*classes(), node("a", 8), card, ONE, template("half", demand(of=MIG)),
                                          pod_template("half", **own("half")), pod_template("whole", **own("one"))),
                            *self.trace("0,p,half,100,0", "1,q,whole,100,0", "50,r,half,50,0"), "--until", "200")
        self.assertEqual(self.lives("name, bound_s"), [("p", 0), ("q", 100), ("r", 50)])
        self.assertAlmostEqual(metrics["gpu_allocation"], (50 + 25 + 100) / 200)

    def test_a_device_on_the_network_is_taken_for_all_nodes(self):
        fabric = resource_slice("rack", gpus("rack", 1), nodeName=None, allNodes=True)
        self.play(*self.cluster(*classes(), node("a", 4), node("b", 4), fabric, ONE,
                                deployment("web", 2, 1, **own("one"))))
        self.assertCountEqual(self.lives("outcome"), [("running",), ("pending",)])

    def test_admin_access_neither_needs_nor_takes_a_free_device(self):
        watcher = template("watch", demand(allocationMode="All", adminAccess=True))
        self.play(*self.cluster(*classes(), *gpu_node("a", 2), ONE, watcher, pod_template("user", **own("one")),
                                pod_template("watcher", **own("watch"))),
                  *self.trace("0,p,user,50,0", "1,q,watcher,50,0", "2,r,user,50,0"))
        self.assertEqual(self.lives("bound_s"), [(0,), (1,), (2,)])

    def test_all_meets_its_broken_constraint_after_an_earlier_claim_moves(self):
        broken = template("all", demand(allocationMode="All"), constraints=[{"matchAttribute": f"{DRIVER}/uuid"}])
        claims = [{"name": name, "resourceClaimTemplateName": name} for name in ("one", "all")]
        answer = self.explain([*classes(), *gpu_node("a", 3), ONE, broken], new_pod("p", resourceClaims=claims))
        self.assertEqual(answer["result"], "error")

    def test_many_like_requests_fail_without_a_timeout(self):
        many = resource("ResourceClaim", "c", {"devices": {"requests": [
            {"name": f"r{i}", "exactly": demand()} for i in range(25)]}})
        answer = self.explain([*classes(), *gpu_node("a", 24), many], new_pod("p", **shared("c")))
        self.assertEqual(answer["nodes"]["a"]["reasons"], [NO_DEVICES])


class Refusals(DeviceTest):
    def test_a_dump_without_its_devices_is_refused(self):
        words = "run", *self.cluster(node("a", 4), dumped_pod("p", 1, "a", **own("one")))
        self.refused("the input has no ResourceSlices", *words)
        self.assertIn("placed without its devices", self.podsim(*words, "--skip-unknown").stderr)

    def test_what_is_not_simulated_is_refused_only_if_a_pod_needs_it(self):
        quota = {"kind": "ResourceQuota", "metadata": {"name": "q"},
                 "spec": {"hard": {f"{DRIVER}.deviceclass.resource.k8s.io/devices": 1}}}
        sliced = resource_slice("b", [{**gpus("b", 1)[0], "allowMultipleAllocations": True}])
        for part, objects in (("split()", [template("t", demand(f"{FACTS}.uuid.split('-')[0] == 'GPU'"))]),
                              ("capacity", [template("t", demand(capacity={"requests": {"memory": "1Gi"}}))]),
                              ("allowMultipleAllocations", [template("t"), node("b", 4), sliced]),
                              ("the quota on", [template("t"), quota])):
            with self.subTest(part):
                self.play(*self.cluster(*classes(), *gpu_node("a", 1), *objects, new_pod("p")))
                words = "run", *self.cluster(*classes(), *gpu_node("a", 1), *objects, new_pod("p", **own("t")))
                self.refused(part, *words)
                self.refused("cluster.json:1:", *words)

    def test_an_applied_template_is_checked_too(self):
        self.write("new.json", listing(template("one", demand("1.5 > 1"))))
        self.refused("the number 1.5", "run", "--apply", "new.json",
                     *self.cluster(*classes(), *gpu_node("a", 1), ONE, deployment("web", 1, 1, **own("one"))))

    def test_a_profile_without_the_plugin_is_refused(self):
        self.write("off.json", json.dumps({
            "apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration",
            "profiles": [{"plugins": {"multiPoint": {"disabled": [{"name": "DynamicResources"}]}}}]}))
        self.refused("does not filter with DynamicResources", "run", "--config", "off.json",
                     *self.cluster(*classes(), *gpu_node("a", 1), ONE, new_pod("p", **own("one"))))


class Sizes(DeviceTest):
    def test_the_parts_of_a_card_add_up_to_one_gpu(self):
        parts = resource_slice("a", [*mig_devices("a", 1, "3g.20gb", "2g.10gb", "1g.5gb", "1g.5gb"), *gpus("a", 1)])
        objects = *classes(), node("a", 8), parts, template("t", demand(f"{FACTS}.profile == '3g.20gb'", of=MIG))
        metrics = self.play(*self.cluster(*objects, new_pod("p", **own("t"))), "--until", "1m")
        self.assertAlmostEqual(metrics["gpu_allocation"], 3 / 7 / 2, places=3)

    def test_devices_are_stranded_where_the_cpu_is_gone(self):
        objects = *classes(), *gpu_node("a", 4, cpu=8), ONE, pod_template("t", 8, **own("one"))
        metrics = self.play(*self.cluster(*objects), *self.trace("0,p,t,100,0"), "--until", "100")
        self.assertAlmostEqual(metrics["gpu_stranded"], 3 / 4)
        self.assertEqual(self.query("SELECT gpu, gpu_allocation FROM nodes", database="run.db"), [(4, 1 / 4)])

    def test_a_pool_is_sized_by_its_devices(self):
        words = self.cluster(*classes(), *gpu_node("a", 4), ONE, deployment("web", 9, 1, **own("one")))
        self.assertEqual(self.json("capacity", "size", *words, "--pool", "gpu")["nodes"], 3)

    def test_fit_stops_at_the_last_free_device(self):
        self.write("pod.json", listing(new_pod("p", **own("one"))))
        words = self.cluster(*classes(), *gpu_node("a", 4), ONE, *running_pod("old", "a", ONE, ["gpu-2"]))
        self.assertEqual(self.json("capacity", "fit", *words, "--pod", "pod.json")["fits"], 3)

    def test_the_cluster_autoscaler_adds_and_removes_nodes_for_devices(self):
        objects = *classes(), *gpu_node("a", 2), node("b", 64), ONE, deployment("web", 5, 1, **own("one"))
        metrics = self.play(*self.cluster(*objects), "--set", "cluster.pools.gpu.max=9", "--until", "2h",
                            "--set", "events=[{at: 1h, scale: {workload: web, replicas: 2}}]")
        self.assertEqual((metrics["nodes_added"], metrics["nodes_removed"], metrics["pods_unserved"]), (2, 2, 0))

    def test_karpenter_launches_nothing_for_a_pod_with_claims(self):
        pool = {"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "any"},
                "spec": {"template": {"spec": {"requirements": []}}}}
        objects = *classes(), *gpu_node("a", 1), ONE, pool, deployment("web", 2, 1, **own("one"))
        metrics = self.play(*self.cluster(*objects), "--catalog", "aws", "--until", "1h")
        self.assertEqual((metrics["nodes_added"], self.lives("outcome").count(("pending",))), (0, 1))


class Recording(DeviceTest):
    def test_recorded_nodes_have_their_devices(self):
        events = []

        def note(change, one, second):
            stamps = {"creationTimestamp": f"2026-01-01T00:00:{second:02}Z", "resourceVersion": str(len(events) + 1)}
            events.append({"type": change, "object": {**one, "metadata": {**one["metadata"], **stamps}}})
        for one in *gpu_node("a", 1), *gpu_node("b", 1), node("c", 64), *classes(), ONE:
            note("ADDED", one, 0)
        for second, on in (10, "a"), (11, "b"):
            pod, made = running_pod(f"on-{on}", on, ONE, ["gpu-0"])
            note("ADDED", dumped_pod(f"on-{on}", 1, **own("one")), second)
            note("ADDED", made, second)
            note("MODIFIED", pod, second)
        self.write("watch.json", "\n".join(map(json.dumps, events)))
        self.play("--trace", "watch.json")
        self.assertCountEqual(self.lives("node"), [("a",), ("b",)])
        found = self.json("verify", "--trace", "watch.json")
        self.assertEqual((found["decisions"], found["agreed"]), (2, 2))


class Conversion(DeviceTest):
    def setUp(self):
        super().setUp()
        pair = template("pair", demand(f"{FACTS}.productName.lowerAscii().matches('a100')", count=2),
                        constraints=[{"matchAttribute": "resource.kubernetes.io/pcieRoot"}])
        small = template("small", demand(f"{FACTS}.profile < '2'", of=MIG), demand())
        self.words = (*self.cluster(*classes(), *gpu_node("a", 4), *gpu_node("h", 1, H100), node("m", 8), ONE, pair,
                                    small, resource_slice("m", mig_devices("m", 0, "3g.20gb", "1g.5gb")),
                                    *running_pod("old", "a", ONE, ["gpu-0"]), pod_template("pair", **own("pair")),
                                    pod_template("small", **own("small"))),
                      *self.trace("0,p,pair,50,0", "1,q,pair,50,0", "2,r,small,20,0", "2,s,small,20,0",
                                  "2,t,small,9,0"))
        self.metrics = self.play(*self.words)

    def replay(self, *words):
        self.podsim("convert", *self.words, "-o", "out", *words)
        files = "--cluster", "out/cluster.yaml", "--trace", "out/trace.csv"
        return self.json("run", *files, "-o", "replay.db")["metrics"]

    def test_the_replay_has_the_same_rows(self):
        self.replay()
        self.assertFalse(differences(self.folder / "run.db", self.folder / "replay.db"))

    def test_anonymising_hides_the_selectors_and_keeps_their_results(self):
        metrics = self.replay("--anonymize")
        for name in "wait_mean_s", "gpu_allocation", "pods_unserved":
            self.assertEqual(metrics[name], self.metrics[name])
        self.assertGreater(metrics["wait_mean_s"], 0)
        text = (self.folder / "out/cluster.yaml").read_text()
        self.assertEqual([word for word in (A100, "a100", "GPU-", "pci", "1g", "productName") if word in text], [])
