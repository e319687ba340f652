"""What the kubelet and the controllers do around the scheduler: nodeName, joining nodes, disks and Jobs' limits."""

import json

from support.objects import deployment, dumped_pod, job, listing, node, pod_spec
from support.program import ROOT, ProgramTest

FAULTS = ROOT / "tests/faults/capacity"
DISK = {"volumes": [{"name": "d", "persistentVolumeClaim": {"claimName": "data"}}]}
INDEXED = {"completionMode": "Indexed"}


def of_kind(kind, workload, **spec):
    return {**workload, "kind": kind, "spec": {**workload["spec"], **spec}}


def with_pod(workload, **spec):
    workload["spec"]["template"]["spec"].update(spec)
    return workload


def priority_class(name, value):
    return {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": name}, "value": value}


def storage(mode="ReadWriteOnce", driver="ebs.csi.aws.com"):
    return [{"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "disk"},
             "provisioner": driver, "volumeBindingMode": "WaitForFirstConsumer"},
            {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data"},
             "spec": {"accessModes": [mode], "storageClassName": "disk",
                      "resources": {"requests": {"storage": "1Gi"}}}}]


class ControllerTest(ProgramTest):
    def play(self, *objects, words=(), **settings):
        """Runs the objects with these scenario keys, and returns the warnings."""
        self.write("c.json", listing(*objects))
        self.write("s.json", json.dumps({"cluster": {"files": ["c.json"]}, **settings}))
        return self.podsim("run", "s.json", *words).stderr

    def latest(self, columns, table, rest="", *values):
        return self.query(f"SELECT {columns} FROM {table} WHERE run_id = (SELECT max(id) FROM runs) {rest}", *values)

    def pods(self, name, columns="node, round(bound_s), outcome"):
        return self.latest(columns, "pods", "AND name LIKE ? ORDER BY arrived_s, bound_s IS NULL, node", name + "%")

    def reasons(self):
        return [reason for reason, in self.latest("reason", "wait_reasons", "ORDER BY reason")]

    def metric(self, name):
        return self.latest("value", "metrics", "AND name = ?", name)[0][0]

    def assert_survives_convert(self, name, columns):
        rows = self.pods(name, columns)
        self.podsim("convert", "--cluster", "c.json", "-o", "converted")
        settings = json.loads((self.folder / "s.json").read_text())
        self.write("t.json", json.dumps({**settings, "cluster": {"files": ["converted"]}}))
        self.podsim("run", "t.json")
        self.assertEqual(self.pods(name, columns), rows)


class NodeName(ControllerTest):
    def test_a_cordon_does_not_stop_the_pods(self):
        self.podsim("run", FAULTS / "nodename-cordoned/scenario.yaml")
        self.assertEqual(self.pods("web"), [("name-cordoned-n1", 15, "running")] * 2)

    def test_the_kubelet_checks_resources_affinity_ports_and_no_execute_taints(self):
        tainted = {**node("t", 4), "spec": {"taints": [{"key": "k", "effect": "NoExecute"}]}}
        ports = deployment("ports", 2, 1, nodeName="n")
        ports["spec"]["template"]["spec"]["containers"][0]["ports"] = [{"containerPort": 80, "hostPort": 80}]
        self.play(node("n", 4), tainted, ports, deployment("large", 1, 5, nodeName="n"),
                  deployment("picky", 1, 1, nodeName="n", nodeSelector={"disk": "ssd"}),
                  deployment("intolerant", 1, 1, nodeName="t"), deployment("astray", 1, 1, nodeName="gone"), until=60)
        self.assertEqual(self.reasons(), [
            *(f"the kubelet rejects it: {why}" for why in ("NodeAffinity", "NodePorts", "OutOfcpu", "TaintToleration")),
            "the node that it names does not exist"])
        self.assertEqual(self.pods("ports"), [("n", 0, "running"), (None, None, "pending")])
        self.assertEqual((self.metric("pods_unplaceable"), self.metric("pods_unserved")), (4, 1))

    def test_a_rejected_replica_starts_when_its_node_has_room(self):
        self.play(node("n", 2), job("batch", 2, 100), deployment("web", 0, 1, nodeName="n"),
                  events=[{"at": 10, "scale": {"workload": "web", "replicas": 3}}])
        self.assertEqual(self.pods("web"), [("n", 100, "running")] * 2 + [(None, None, "pending")])

    def test_a_rejected_pod_counts_against_its_job(self):
        warnings = self.play(node("n", 1), with_pod(job("batch", 2, 100, backoffLimit=2), nodeName="n"))
        self.assertEqual(self.pods("batch", "round(arrived_s), outcome"), [(t, "failed") for t in (0, 10, 30)])
        self.assertIn("by its backoffLimit", warnings)

    def test_a_job_that_may_fail_for_ever_does_not_keep_the_run_going(self):
        self.play(node("n", 1), with_pod(job("batch", 2, 100, backoffLimit=2 ** 31 - 1), nodeName="n"))
        self.assertEqual(self.pods("batch", "outcome"), [("failed",)] * 20 + [("pending",)])

    def test_a_preemptor_keeps_the_room_that_it_made(self):
        self.play(node("n", 1), priority_class("high", 9), deployment("web", 1, 1, nodeName="n"),
                  deployment("urgent", 0, 1, priorityClassName="high"),
                  events=[{"at": 10, "scale": {"workload": "urgent", "replicas": 1}}])
        self.assertEqual(self.pods("urgent"), [("n", 40, "running")])
        self.assertEqual(self.pods("web"), [("n", 0, "preempted"), (None, None, "pending")])

    def test_a_dumped_replica_returns_to_the_node_of_its_template(self):
        owner = of_kind("ReplicaSet", deployment("web", 1, 1, nodeName="small"))
        owner["metadata"]["uid"] = "web"
        cluster = node("small", 2), node("large", 64), owner, dumped_pod("web-a", 1, on="small", owner="web")
        self.play(*cluster, events=[{"at": 10, "drain": "small"}])
        self.assertEqual(self.pods("web"), [("small", 0, "evicted"), ("small", 10, "running")])
        self.play(*cluster, words=["--repack"])
        self.assertEqual(self.pods("web"), [("small", 0, "running")])

    def test_explain_fit_and_survive_go_by_the_kubelet_too(self):
        nodes = {**node("a", 4), "spec": {"unschedulable": True}}, node("b", 4)
        self.write("c.json", listing(*nodes))
        self.write("web.json", json.dumps(deployment("web", 5, 1, nodeName="a")))
        self.assertEqual(self.json("explain", "--cluster", "c.json", "--pod", "web.json")["best"], ["a"])
        self.assertEqual(self.json("capacity", "fit", "--cluster", "c.json", "--pod", "web.json")["fits"], 4)
        self.play(*nodes, deployment("web", 5, 1, nodeName="a"))
        rejected, = self.pods("web", "name")[-1]
        self.assertIn("OutOfcpu", self.podsim("explain", "--cluster", "c.json", "--pod", rejected).stdout)
        losses = self.podsim("capacity", "survive", "--cluster", "c.json", "--seeds", "1").stdout
        self.assertRegex(losses, r"node a .* no\n +node b .* yes\n")

    def test_a_daemon_set_with_a_node_name_has_one_pod(self):
        self.play(node("a", 2), node("b", 2), of_kind("DaemonSet", deployment("agent", 1, 1, nodeName="b")))
        self.assertEqual(self.pods("agent"), [("b", 0, "running")])


class JoiningNode(ControllerTest):
    def join(self, **agent):
        self.write("t.csv", "time,event,name,cpu,memory\n10,node-join,new,2,8Gi\n")
        self.play(node("old", 2), priority_class("high", 9), deployment("web", 4, 1),
                  of_kind("DaemonSet", deployment("agent", 1, 1, **agent)), words=["--trace", "t.csv"], until=100)
        self.assertEqual(self.pods("agent")[0], ("old", 0, "running"))
        return self.pods("agent")[1], self.metric("preemptions")

    def test_waiting_pods_fill_the_node_first(self):
        warnings = self.podsim("run", FAULTS / "daemonset-loses-race/scenario.yaml").stderr
        self.assertIn("DaemonSet/agent has no room on 1 of the nodes that joined", warnings)
        self.assertEqual(self.pods("agent", "outcome"), [("running",), ("pending",)])
        self.assertEqual(self.pods("web", "outcome"), [("running",)] * 3)

    def test_a_daemon_set_of_a_higher_priority_preempts(self):
        self.assertEqual(self.join(priorityClassName="high"), (("new", 40, "running"), 1))

    def test_a_daemon_set_that_tolerates_the_taint_is_first(self):
        self.assertEqual(self.join(tolerations=[{"operator": "Exists"}]), (("new", 10, "running"), 0))

    def test_a_sized_pool_holds_its_daemon_sets(self):
        self.write("c.json", listing(deployment("web", 6, 1), of_kind("DaemonSet", deployment("agent", 1, 1))))
        self.write("s.yaml", "cluster: {files: [c.json], pools: {p: {cpu: 4, memory: 8Gi}}}")
        self.assertEqual(self.json("capacity", "size", "s.yaml")["nodes"], 2)
        self.assertEqual(self.json("capacity", "size", "s.yaml", "--set", "controllers.web.replicas=7")["nodes"], 3)


class Disks(ControllerTest):
    CLUSTER = "--cluster", FAULTS / "rwo-multi-attach/c.yaml"

    def downtime(self, *events, **settings):
        """For how long the only replica is not up, if it starts on `a` and these events move it to `b`."""
        self.play(node("a", 8), node("b", 2), *storage(), deployment("web", 1, 1, **DISK), events=events, until=3600,
                  **settings)
        self.assertEqual(self.pods("web", "node"), [("a",), ("b",)])
        return round(self.metric("unavailable_replica_s"))

    def test_a_deployment_does_not_survive_the_node_that_has_its_disk(self):
        self.assertIs(self.json("capacity", "survive", *self.CLUSTER, "--lose", "node")["survives"], False)
        self.assertIn("disk stays on the dead node", self.podsim("capacity", "survive", *self.CLUSTER).stdout)

    def test_a_rollout_onto_another_node_is_stuck(self):
        warnings = self.podsim("run", *self.CLUSTER, "--set", "events=[{at: 10m, roll: web}]", "--until", "1h").stderr
        self.assertEqual(self.pods("web", "outcome"), [("running",)] * 2)
        self.assertIn("because its ReadWriteOnce disk is attached to", warnings)
        self.assertIn("had not finished", warnings)

    def test_copies_fit_only_on_the_node_that_has_the_disk(self):
        answer = self.json("capacity", "fit", *self.CLUSTER, "--pod", "web")
        self.assertEqual((answer["fits"], len(answer["nodes"])), (3, 1))
        self.assertIn("which has its ReadWriteOnce disk", answer["message"])

    def test_a_drained_pod_lets_go_when_it_has_stopped(self):
        self.assertEqual(self.downtime({"at": 100, "drain": "a"}), 30)

    def test_a_failed_node_lets_go_when_it_recovers(self):
        self.assertEqual(self.downtime({"at": 100, "fail": "a", "for": 2000}), 2000)

    def test_a_removed_node_lets_go_six_minutes_after_its_pod_is_collected(self):
        self.assertEqual(self.downtime({"at": 100, "fail": "a"}, {"at": 1000, "remove": "a"}), 900 + 60 + 360)

    def test_instant_failures_let_go_at_once(self):
        self.assertEqual(self.downtime({"at": 100, "fail": "a"}, failures={"model": "instant"}), 0)

    def test_only_disks_that_attach_to_one_node_hold_pods_back(self):
        driver = {"apiVersion": "storage.k8s.io/v1", "kind": "CSIDriver", "metadata": {"name": "own.example.com"},
                  "spec": {"attachRequired": False}}
        for objects, fits in ((storage(), 3), (storage(driver="own.example.com"), 3), (storage("ReadWriteMany"), 7),
                              (storage(driver="efs.csi.aws.com"), 7), (storage(driver="example.com/nfs"), 7),
                              ([driver, *storage(driver="own.example.com")], 7)):
            self.write("c.json", listing(node("a", 4), node("b", 4), *objects, deployment("web", 1, 1, **DISK)))
            self.assertEqual(self.json("capacity", "fit", "--cluster", "c.json", "--pod", "web")["fits"], fits, objects)

    def test_a_loss_is_not_blamed_for_a_replica_that_never_had_its_disk(self):
        self.write("c.json", listing(node("a", 1), node("b", 1), node("c", 1), *storage(),
                                     deployment("web", 2, 1, **DISK)))
        losses = self.podsim("capacity", "survive", "--cluster", "c.json", "--seeds", "1").stdout
        self.assertEqual(losses.count("disk stays on the dead node"), 1)
        self.assertNotIn("another pod has", losses)


class Jobs(ControllerTest):
    LIFE = "round(bound_s), round(ended_s), outcome"

    def ending(self):
        return self.latest("round(ended_s), outcome", "jobs")

    def test_a_pod_fails_at_its_deadline_and_is_retried(self):
        self.play(node("n", 1), with_pod(job("batch", 1, 500, backoffLimit=1), activeDeadlineSeconds=100),
                  pods={"shutdown": 5})
        self.assertEqual(self.pods("batch", self.LIFE), [(0, 105, "failed"), (115, 220, "failed")])
        self.assertEqual((self.ending(), self.metric("pods_unserved")), ([(220, "failed")], 0))
        self.assert_survives_convert("batch", self.LIFE)

    def test_a_pod_that_finishes_in_time_completes(self):
        self.play(node("n", 1), with_pod(job("batch", 1, 100), activeDeadlineSeconds=100))
        self.assertEqual(self.ending(), [(100, "completed")])

    def test_a_dumped_pod_meets_its_deadline_only_in_a_window(self):
        cluster = node("n", 1), dumped_pod("lone", 1, on="n", activeDeadlineSeconds=100)
        self.play(*cluster)
        self.assertEqual(self.pods("lone", "outcome"), [("running",)])
        self.play(*cluster, until=1000)
        self.assertEqual(self.pods("lone", self.LIFE), [(0, 130, "failed")])

    def test_each_index_has_its_own_retries_and_backoff(self):
        def failing(**limits):
            return with_pod(job("batch", 1, 500, completions=3, backoffLimitPerIndex=1, **INDEXED, **limits),
                            activeDeadlineSeconds=100, terminationGracePeriodSeconds=0)

        self.assertIn("by its backoffLimitPerIndex", self.play(node("n", 1), failing()))
        self.assertEqual(self.pods("batch", "round(bound_s)"), [(t,) for t in (0, 110, 210, 320, 420, 530)])
        self.assertIn("by its maxFailedIndexes", self.play(node("n", 1), failing(maxFailedIndexes=1)))
        self.assertEqual(self.ending(), [(420, "failed")])
        self.assert_survives_convert("batch", self.LIFE)

    def test_a_failed_index_is_unserved_and_the_others_finish(self):
        policy = {"rules": [{"action": "FailIndex", "onPodConditions": [{"type": "DisruptionTarget"}]}]}
        self.play(node("n", 1), job("batch", 1, 100, completions=3, backoffLimitPerIndex=5, podFailurePolicy=policy,
                                    **INDEXED), events=[{"at": 50, "drain": "n", "for": 40}])
        self.assertEqual(self.pods("batch", "outcome"), [("evicted",), ("completed",), ("completed",)])
        self.assertEqual((self.ending(), self.metric("pods_unserved")), ([(290, "failed")], 1))

    def test_a_success_policy_completes_the_job_early(self):
        for rule, end in (({"succeededCount": 3}, 300), ({"succeededIndexes": "0,3-4"}, 500),
                          ({"succeededIndexes": "2,5-8", "succeededCount": 2}, 600)):
            self.play(node("n", 1), job("batch", 1, 100, completions=9, successPolicy={"rules": [rule]}, **INDEXED))
            self.assertEqual(self.ending(), [(end, "completed")], rule)
        self.assert_survives_convert("batch", self.LIFE)

    def test_a_dumped_job_goes_on_from_its_status(self):
        batch = job("batch", 1, 100, completions=6, backoffLimitPerIndex=0, **INDEXED)
        batch["metadata"]["uid"] = "batch"
        batch["status"] = {"succeeded": 3, "completedIndexes": "0,2-3", "failed": 1, "failedIndexes": "4"}
        running = {"apiVersion": "v1", "kind": "Pod", "spec": pod_spec(1, nodeName="n"), "metadata": {
            "name": "batch-5-x", "uid": "x", "labels": {"batch.kubernetes.io/job-completion-index": "5"},
            "ownerReferences": [{"kind": "Job", "name": "batch", "uid": "batch", "controller": True}]}}
        self.play(node("n", 1), batch, running, until=1000)
        self.assertEqual(self.pods("batch", self.LIFE), [(0, 100, "completed"), (100, 200, "completed")])
        self.assertEqual(self.ending(), [(200, "failed")])
        self.assert_survives_convert("batch", self.LIFE)

    def test_a_suspended_job_has_no_deadline(self):
        self.assertNotIn("fails", self.play(node("n", 1), job("held", 1, 9, suspend=True, activeDeadlineSeconds=5),
                                            deployment("web", 1, 1), until=100))

    def test_bad_indexes_are_refused(self):
        for part, spec in (("bad succeededIndexes '3,1'", {"completions": 4, "successPolicy": {
                                "rules": [{"succeededIndexes": "3,1"}]}}),
                           ("asks for nothing", {"completions": 4, "successPolicy": {"rules": [{}]}}),
                           ("needs indexes", {"parallelism": 2, "backoffLimitPerIndex": 1})):
            self.write("c.json", listing(node("n", 1), job("batch", 1, 100, **spec)))
            self.refused(part, "run", "--cluster", "c.json")
