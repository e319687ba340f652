"""Changes to recorded pods, in a replay and in the playback that verify judges, and the trace's pod-update."""

import json

from support.audit_logs import AuditTest, bind, cpu_of, create, entry, node, pod, run, stamp, stored
from support.recordings import lines, watch_of
from support.rows import differences

GATES = [{"name": "quota"}, {"name": "topology"}]


def resize_requests(cpu):
    """Each way to resize the pod p, as (verb, request)."""
    container = {"name": "c", "resources": cpu_of(cpu)}
    path = "/spec/containers/0/resources"
    return {"update": ("update", stored(pod("p", cpu))),
            "strategic": ("patch", {"spec": {"$setElementOrder/containers": [{"name": "c"}],
                                             "containers": [container]}}),
            "merge": ("patch", {"spec": {"containers": [{**container, "image": "app:1", "command": ["x"]}]}}),
            "apply": ("patch", {"apiVersion": "v1", **pod("p", cpu)}),
            "JSON": ("patch", [{"op": "test", "path": "/metadata/uid", "value": "p"},
                               {"op": "replace", "path": path + "/requests/cpu", "value": str(cpu)}]),
            "JSON, of a map": ("patch", [{"op": "add", "path": path, "value": cpu_of(cpu)}])}


def resize(second, cpu):
    return entry(second, "patch", "pods/p/resize", resize_requests(cpu)["strategic"][1])


def statuses(cpu):
    return [{"name": "c", "ready": True, "resources": cpu_of(cpu), "allocatedResources": {"cpu": str(cpu)}}]


def report(second, **status):
    return entry(second, "patch", "pods/p/status", {"status": status})


class Resizes(AuditTest):
    def test_a_pod_that_grows_keeps_a_later_one_out(self):
        for way, (verb, request) in resize_requests(3).items():
            for path in ("pods/p/resize", "pods/p"):
                for response in (None, stored(pod("p", 3, nodeName="a"), 10)):
                    with self.subTest(way, path=path, has_response=bool(response)):
                        log = self.log(*run(10, pod("p")), entry(20, verb, path, request, response),
                                       create(30, pod("later", 2)), *run(40, pod("last")))
                        self.assertEqual(self.replay(*log), {"p": 10, "later": None, "last": 40})
                        self.assertEqual(self.warnings, "")

    def test_a_pod_that_shrinks_frees_its_cpus_once_the_kubelet_has_acted(self):
        for way, (verb, request) in resize_requests(1).items():
            with self.subTest(way):
                log = self.log(*run(10, pod("p", 3)), report(11, containerStatuses=statuses(3)),
                               create(15, pod("later", 2)), entry(20, verb, "pods/p/resize", request),
                               report(50, containerStatuses=statuses(1)), bind(50.5, "later"))
                self.assertEqual(self.replay(*log), {"p": 10, "later": 50})
                self.assertEqual(self.json("verify", *log)["agreed"], 2)

    def test_without_the_pods_statuses_it_frees_them_at_once(self):
        log = self.log(*run(10, pod("p", 3)), create(15, pod("later", 2)), resize(20, 1))
        self.assertEqual(self.replay(*log)["later"], 20)

    def test_an_infeasible_resize_holds_nothing(self):
        pending = {"type": "PodResizePending", "status": "True", "reason": "Infeasible"}
        start = [*run(10, pod("p")), report(11, containerStatuses=statuses(1)), resize(20, 9),
                 report(21, conditions=[pending])]
        self.assertEqual(self.replay(*self.log(*start, create(30, pod("later", 2))))["later"], 30)
        log = self.log(*start, resize(25, 3), report(26, conditions=[{"type": "PodResizePending", "$patch": "delete"}]),
                       create(30, pod("later", 2)))
        self.assertIsNone(self.replay(*log)["later"])

    def test_a_waiting_pod_waits_until_it_has_shrunk(self):
        self.assertEqual(self.replay(*self.log(create(10, pod("p", 8)), resize(70, 2), bind(70.1, "p"))), {"p": 70})

    def test_a_pod_from_before_the_log_has_its_old_size_until_the_resize(self):
        old = stored(pod("p", 1, nodeName="a"), -900, phase="Running", containerStatuses=statuses(1))
        new = stored(pod("p", 3, nodeName="a"), -900, phase="Running", containerStatuses=statuses(1))
        dump = "--cluster", self.write("dump.json", lines([stored(node("a"), -1000), old]))
        others = [entry(0, "get", "nodes/a"), *run(5, pod("early", 2)), create(60, pod("later", 2)),
                  entry(10, "delete", "pods/early", {"gracePeriodSeconds": 0})]
        expected = {"p": 0, "early": 5, "later": None}
        self.assertEqual(self.replay(*self.log(*others, resize(50, 3), nodes=()), *dump), expected)
        log = self.log(*others, entry(50, "patch", "pods/p/resize", {}, new), nodes=())
        self.assertEqual(self.replay(*log, *dump), expected)
        self.assertEqual(self.replay(*log, "--cluster", self.write("a.json", json.dumps(node("a")))), expected)

    def test_a_replacement_has_its_template_s_size_again(self):
        first, second = pod("p"), pod("q")
        for body in (first, second):
            body["metadata"]["ownerReferences"] = [{"kind": "ReplicaSet", "name": "web", "controller": True}]
        log = self.log(*run(10, first), resize(20, 3), create(30, pod("later", 2)),
                       entry(100, "create", "pods/p/eviction", {"kind": "Eviction"}), create(101, second))
        self.assertEqual(self.replay(*log), {"p": 10, "later": 101})

    def test_a_watch_shows_a_resize(self):
        nodes = stored(node("a"), -100)
        bodies = [stored(pod("p", cpu, nodeName="a"), -50) for cpu in (1, 3)]
        added = [stored(pod("first"), 0), stored(pod("later"), 30)]
        events = watch_of([nodes, bodies[0], bodies[0], added[0], bodies[1], added[1]])
        events[2]["type"] = events[4]["type"] = "MODIFIED"
        self.assertEqual(self.replay("--trace", self.write("watch.json", lines(events))),
                         {"p": 0, "first": 50, "later": None})

    def test_a_history_shows_a_resize(self):
        def series(name, values, start=0, **labels):
            return {"metric": {"__name__": "kube_" + name, **labels},
                    "values": [[1772359200 + 60 * i, str(value)] for i, value in enumerate(values, start)]}

        def pod_series(name, cpus, start):
            return series("pod_container_resource_requests", cpus, start, namespace="d", pod=name, container="c",
                          resource="cpu")

        result = [series("node_status_allocatable", [4] * 6, node="a", resource=name) for name in ("cpu", "pods")]
        result += [pod_series("p", [1, 1], 4), pod_series("p", [1, 3, 3], 1), pod_series("later", [2] * 3, 3)]
        history = self.write("h.json", json.dumps({"data": {"result": result}}))
        self.assertEqual(self.replay("--trace", history), {"p": 60, "later": 240})

    def test_verify_scores_nodes_with_the_sizes_of_the_time(self):
        start = [*run(10, pod("p"), "a"), *run(20, pod("q", 2), "b")]
        for events, agreed in (([resize(30, 3), *run(40, pod("r"), "b")], 3),
                               ([resize(30, 3), *run(40, pod("r"), "a")], 2),
                               ([*run(40, pod("r"), "a"), resize(50, 3)], 3)):
            self.assertEqual(self.json("verify", *self.log(*start, *events, nodes="ab"),
                                       status=0)["agreed"], agreed)

    def test_converted_files_and_both_engines_give_the_same_rows(self):
        log = self.log(*run(10, pod("p", 3)), report(11, containerStatuses=statuses(3)), create(15, pod("later", 2)),
                       resize(20, 1), entry(30, "patch", "pods/p", {"metadata": {"labels": {"tier": "web"}}}),
                       report(50, containerStatuses=statuses(1)))
        self.podsim("convert", *log, "-o", "native")
        converted = "--cluster", "native/cluster.yaml", "--trace", "native/trace.csv"
        self.podsim("run", *log, "-o", "own.db")
        self.podsim("run", *converted, "-o", "converted.db")
        self.assertEqual(differences(self.folder / "own.db", self.folder / "converted.db"), {})
        self.assertEqual(self.replay(*log, "--engine", "reference"), {"p": 10, "later": 50})


class OtherChanges(AuditTest):
    def test_a_pod_arrives_when_its_last_gate_is_removed(self):
        remove = [{"op": "remove", "path": "/spec/schedulingGates/0"}]
        for way, requests in {
            "JSON": [remove, remove],
            "merge": [{"spec": {"schedulingGates": gates}} for gates in (GATES[1:], None)],
            "strategic": [{"spec": {"schedulingGates": [{**gate, "$patch": "delete"}]}} for gate in GATES],
        }.items():
            with self.subTest(way):
                log = self.log(create(10, pod("p", schedulingGates=GATES)), entry(20, "patch", "pods/p", requests[0]),
                               entry(30, "patch", "pods/p", requests[1]), bind(90, "p"))
                self.assertEqual(self.replay(*log, columns="arrived_s, bound_s"), {"p": (30, 30)})

    def test_an_attempt_shows_that_the_gates_are_gone(self):
        log = self.log(create(10, pod("p", schedulingGates=GATES)),
                       report(40, conditions=[{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}]))
        self.assertEqual(self.replay(*log), {"p": 40})

    def test_a_gated_pod_is_given_its_node_selector(self):
        patch = {"spec": {"nodeSelector": {"kubernetes.io/hostname": "b"}, "schedulingGates": None}}
        log = self.log(*run(5, pod("busy", 3, nodeSelector=patch["spec"]["nodeSelector"]), "b"),
                       create(10, pod("p", schedulingGates=GATES)), entry(30, "patch", "pods/p", patch),
                       bind(31, "p", "b"), nodes="ab")
        self.assertEqual(self.replay(*log, columns="node")["p"], "b")
        self.assertEqual(self.json("verify", *log)["agreed"], 2)

    def test_a_pod_waits_until_it_is_given_a_toleration(self):
        toleration = {"key": "gpu", "operator": "Exists"}
        tainted = create(0, node("a", taints=[{"key": "gpu", "effect": "NoSchedule"}]))
        for request in ({"spec": {"tolerations": [toleration]}},
                        [{"op": "add", "path": "/spec/tolerations/-", "value": toleration}]):
            log = self.log(tainted, create(10, pod("p")), entry(70, "patch", "pods/p", request), bind(71, "p"),
                           nodes=())
            self.assertEqual(self.replay(*log), {"p": 70})
            self.assertEqual(self.json("verify", *log)["agreed"], 1)

    def test_an_edit_that_is_logged_after_the_binding_that_it_allowed(self):
        edit = entry(70, "patch", "pods/p/resize", resize_requests(1)["JSON"][1], stageTimestamp=stamp(70.02))
        log = self.log(create(10, pod("p", 9)), edit, bind(70.01, "p"))
        self.assertEqual(self.json("verify", *log)["agreed"], 1)
        self.assertNotIn("No node", self.podsim("check", *log).stdout)

    def test_a_label_that_is_removed_no_longer_repels(self):
        term = {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"x.io/role": "leader"}}}
        shy = pod("shy", affinity={"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}})
        for request in ({"metadata": {"labels": {"x.io/role": None}}},
                        [{"op": "remove", "path": "/metadata/labels/x.io~1role"}],
                        [{"op": "move", "from": "/metadata/labels/x.io~1role", "path": "/metadata/labels/was"}]):
            log = self.log(*run(10, pod("p", labels={"x.io/role": "leader"})), create(20, shy),
                           entry(70, "patch", "pods/p", request), bind(71, "shy"))
            self.assertEqual(self.replay(*log)["shy"], 70)
            self.assertEqual(self.json("verify", *log)["agreed"], 2)

    def test_a_new_deadline_ends_the_pod(self):
        log = self.log(*run(10, pod("p", 3, terminationGracePeriodSeconds=0)), create(20, pod("later", 2)),
                       entry(30, "patch", "pods/p", {"spec": {"activeDeadlineSeconds": 90}}))
        self.assertEqual(self.replay(*log, columns="bound_s, outcome"),
                         {"p": (10, "failed"), "later": (100, "running")})

    def test_a_response_that_is_logged_late_undoes_nothing(self):
        small, large = (stored(pod("p", cpu, nodeName="a"), 10) for cpu in (1, 3))
        log = self.log(*run(10, pod("p")), entry(20, "patch", "pods/p/resize", {}, large),
                       entry(20.001, "patch", "pods/p", {}, small, requestReceivedTimestamp=stamp(19.9)),
                       create(30, pod("later", 2)))
        self.assertIsNone(self.replay(*log)["later"])

    def test_a_patch_cannot_double_a_pod_without_end(self):
        doubling = [{"op": "copy", "from": "/spec/containers", "path": f"/spec/containers/0/x{i}"} for i in range(99)]
        self.assertEqual(self.replay(*self.log(*run(10, pod("p")), entry(20, "patch", "pods/p", doubling))), {"p": 10})

    def test_a_patch_that_does_not_fit_is_reported(self):
        self.replay(*self.log(*run(10, pod("p")), entry(20, "patch", "pods/p/resize", [
            {"op": "replace", "path": "/spec/containers/1/resources/requests/cpu", "value": "2"}])))
        self.assertIn("1 JSON patches do not fit their pods", self.warnings)


class NativeUpdates(AuditTest):
    def trace(self, *rows):
        start = ["time,event,name,cpu,memory,template", "0,node-join,a,4,8Gi,", "10,pod,p,3,1Gi,", "20,pod,later,2,,"]
        return "--trace", self.write("trace.csv", "\n".join([*start, *rows, "100,end,,,,", ""]))

    def test_a_row_changes_only_the_requests_that_it_gives(self):
        self.assertEqual(self.replay(*self.trace("50,pod-update,p,1,,"), columns="bound_s, cpu, memory_bytes"),
                         {"p": (10, 1, 2**30), "later": (50, 2, 0)})

    def test_an_update_before_a_window_and_of_a_copy_counts(self):
        trace = self.trace("50,pod-update,p,500m,,")
        self.assertEqual(self.replay(*trace, "--set", "workload.from=60", columns="cpu"), {"p": 0.5, "later": 2})
        self.assertEqual(self.replay(*trace, "--load", "2", "--until", "2h", columns="cpu")["p~2"], 0.5)

    def test_check_counts_each_size_for_its_time(self):
        report = self.podsim("check", *self.trace("50,pod-update,p,1,,", "60,pod-update,later,5,,")).stdout
        self.assertRegex(report, r"CPU +4.5 +6 ")

    def test_bad_updates_are_refused(self):
        self.refused("no pod is called q", "run", *self.trace("50,pod-update,q,1,,"))
        self.refused("changes nothing", "run", *self.trace("50,pod-update,p,,,"))
        gated = {"kind": "PodTemplate", "metadata": {"name": "gated"}, "template": pod("t", schedulingGates=GATES)}
        self.refused("adds a scheduling gate", "run", *self.trace("50,pod-update,p,,,gated"),
                     "--cluster", self.write("templates.json", json.dumps(gated)))
