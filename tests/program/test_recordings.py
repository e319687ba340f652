"""Recordings as traces: check, verify and convert, and the recorder against a stand-in for kubectl."""

import csv
import json

from support import marked
from support.program import DEMO, ProgramTest
from support.random_objects import FEATURES, Dice, RandomCluster
from support.random_recordings import RandomRecording
from support.recorder import RecorderTest, compact, listing, resource_of
from support.recordings import BUNDLED, lines, watch_of
from support.rows import differences

SECRET = "hunter2"


def stamp(second):
    return f"2026-03-01T10:{second // 60:02}:{second % 60:02}Z"


def node(name, cpu=4, **spec):
    return {"kind": "Node", "metadata": {"name": name, "creationTimestamp": "2026-01-01T00:00:00Z"}, "spec": spec,
            "status": {"allocatable": {"cpu": str(cpu), "memory": "8Gi", "pods": "110"}}}


def pod(name, created, on=None, owner=None, cpu=1, **status):
    owners = [{"kind": owner, "name": name.rsplit("-", 1)[0], "controller": True}] if owner else []
    container = {"name": "c", "resources": {"requests": {"cpu": str(cpu)}}, "env": [{"name": "KEY", "value": SECRET}]}
    return {"kind": "Pod", "status": status,
            "metadata": {"name": name, "namespace": "default", "uid": name, "creationTimestamp": stamp(created),
                         "ownerReferences": owners},
            "spec": {"containers": [container], "nodeName": on,
                     "restartPolicy": "Never" if owner == "Job" else "Always"}}


def write(second, verb, body, subresource=None, name=None):
    """An audit event."""
    reference = {"resource": "nodes" if body["kind"] == "Node" else "pods", "namespace": "default",
                 "name": name or body["metadata"]["name"], "subresource": subresource}
    return {"auditID": "x", "stage": "ResponseComplete", "verb": verb, "objectRef": reference, "requestObject": body,
            "responseStatus": {"code": 201}, "stageTimestamp": stamp(second)}


def bind(second, name, on):
    return write(second, "create", {"kind": "Binding", "target": {"name": on}}, "binding", name)


def patch(second, name, **status):
    return write(second, "patch", {"kind": None, "status": status}, "status", name)


def delete(second, name, grace=None):
    return write(second, "delete", {"kind": "DeleteOptions", "gracePeriodSeconds": grace}, name=name)


def preempt(second, name):
    reason = {"type": "DisruptionTarget", "status": "True", "reason": "PreemptionByScheduler"}
    return [patch(second, name, conditions=[reason]), delete(second, name), delete(second + 2, name, 0)]


def run(second, name, on="a", **more):
    return [write(second, "create", pod(name, second, **more)), bind(second, name, on)]


def watched(*events):
    """Watch events, from (resource version, type, object)."""
    return lines({"type": kind, "object": {**body, "metadata": {**body["metadata"], "resourceVersion": str(version)}}}
                 for version, kind, body in events)


class Replays(ProgramTest):
    def events(self, *inputs):
        self.podsim("convert", *inputs, "-o", "native")
        with open(self.folder / "native/trace.csv") as file:
            return [" ".join(filter(None, map(row.get, ("time", "event", "name", "duration", "after", "node"))))
                    for row in csv.DictReader(file)]

    def audited(self, *events):
        return self.events("--trace", self.write("audit.log", lines([write(0, "create", node("a")), *events])))[1:]

    def test_a_replacement_is_no_second_arrival(self):
        self.assertEqual(self.audited(
            *run(10, "web-1", owner="ReplicaSet"), *run(11, "work-1", owner="Job"),
            *preempt(50, "web-1"), *run(50, "web-2", owner="ReplicaSet"), *run(55, "web-3", owner="ReplicaSet"),
            *preempt(60, "work-1"), *run(70, "work-2", owner="Job"), patch(170, "work-2", phase="Succeeded"),
            delete(200, "web-2"), delete(202, "web-2", 0),
        ), ["10 pod web-1", "11 pod work-1 100", "55 pod web-3", "200 pod-delete web-1", "202 end"])

    def test_a_job_s_next_pod_comes_after_the_last_and_unseen_run_times_are_drawn(self):
        self.assertEqual(self.audited(
            *run(10, "work-1", owner="Job"), patch(40, "work-1", phase="Succeeded"), *run(41, "work-2", owner="Job"),
            write(45, "create", pod("other-1", 45, owner="Job")),
        ), ["10 pod work-1 30", "10 pod work-2 30 work-1", "45 pod other-1 30"])

    def test_nodes_fail_before_it_is_noticed_and_evictions_become_a_drain(self):
        def state(second, **changes):
            return write(second, "patch", {"kind": "Node", **changes}, name="a")

        def ready(second, status):
            return state(second, status={"conditions": [{"type": "Ready", "status": status}]})

        self.assertEqual(self.audited(
            *run(1, "web-1", owner="ReplicaSet"), ready(100, "Unknown"), ready(200, "True"),
            state(300, spec={"unschedulable": True}), write(305, "create", {"kind": "Eviction"}, "eviction", "web-1"),
            write(306, "create", pod("web-2", 306, owner="ReplicaSet")), state(400, spec={"unschedulable": None}),
            state(500, metadata={"labels": {"disk": "ssd"}}),
        ), ["1 pod web-1", "52.5 node-fail a", "200 node-recover a", "300 node-cordon a", "305 node-drain a",
            "400 node-uncordon a", "500 node-update a"])

    def test_a_watch_that_is_started_again_shows_what_went_meanwhile(self):
        old, new = pod("old", 0, "a"), pod("new", 30)
        scheduled = [{"type": "PodScheduled", "status": "True", "lastTransitionTime": stamp(40)}]
        bound = pod("new", 30, "a", conditions=scheduled)
        self.write("r/nodes.json", watched((1, "ADDED", node("a"))))
        self.write("r/pods.json", watched((2, "ADDED", old), (5, "ADDED", new), (6, "MODIFIED", new),
                                          (7, "MODIFIED", bound),
                                          (20, "ADDED", pod("late", 90)), (7, "ADDED", bound)) + '{"type": "ADD')
        self.assertEqual(self.events("--trace", "r"), ["0 pod old a", "0 pod new", "10 pod-delete old", "60 pod late"])
        warnings = self.podsim("check", "--trace", "r").stderr
        self.assertIn("lost its place", warnings)
        self.assertIn("stops in the middle", warnings)

    def test_versions_show_that_a_pod_watch_broke_off_where_the_nodes_have_no_times(self):
        self.write("r/nodes.json", watched((1, "ADDED", node("a")), (300, "DELETED", node("a"))))
        self.write("r/pods.json", watched((90, "ADDED", pod("p", 0)), (100, "MODIFIED", pod("p", 0)),
                                          (200, "ADDED", pod("q", 50))))
        self.assertIn("go on for about 50 s", self.podsim("check", "--trace", "r").stderr)
        self.assertNotIn("node-remove", " ".join(self.events("--trace", "r")))

    def test_convert_keeps_the_run_times_that_finished_pods_lend(self):
        ended = [{"state": {"terminated": {"finishedAt": stamp(90)}}}]
        done = pod("work-1", 0, "a", "Job", phase="Succeeded", startTime=stamp(0), containerStatuses=ended)
        self.write("dump.json", lines([node("a"), done, pod("work-2", 5, "a", "Job")]))
        self.podsim("convert", "--cluster", "dump.json", "-o", "native", "--anonymize")
        self.podsim("run", "--cluster", "native/cluster.yaml", "--until", "1h")
        self.assertEqual(self.query("SELECT ended_s, outcome FROM pods"), [(90, "completed")])

    def test_a_node_watch_that_broke_off_ends_the_window(self):
        scheduled = [{"type": "PodScheduled", "status": "True", "lastTransitionTime": stamp(40)}]
        self.write("r/nodes.json", watched((1, "ADDED", node("a"))))
        self.write("r/pods.json", watched((5, "ADDED", pod("p", 10)), (6, "MODIFIED", pod("p", 10)),
                                          (7, "MODIFIED", pod("p", 10, "new", conditions=scheduled)),
                                          (9, "ADDED", pod("q", 99))))
        done = self.podsim("run", "--trace", "r", "--json")
        self.assertIn("the node watch ends before the other inputs", done.stderr)
        self.assertEqual(json.loads(done.stdout)["metrics"]["window_s"], 30)

    def test_history_merges_copies_of_a_series_and_takes_the_rest_from_a_dump(self):
        def series(name, value, **labels):
            return [{"metric": {"__name__": f"kube_{name}", "instance": instance, **labels},
                     "values": [[1772359200 + 60 * i, value] for i in range(1 if "pod" in labels else 0, 4)]}
                    for instance in "12"]

        own = {"namespace": "default", "pod": "web-abcde-1", "uid": "u"}
        result = [*series("pod_created", "1.772359230e+09", **own),
                  *series("pod_info", "1", **own, created_by_kind="ReplicaSet", created_by_name="web-abcde",
                          priority_class="high"),
                  *series("pod_container_resource_requests", "0.30000000000000004", **own, container="c",
                          resource="cpu"),
                  *series("pod_container_resource_requests", "1", **own, container="c", resource="nvidia_com_gpu"),
                  *[one for resource in ("cpu", "pods", "nvidia_com_gpu")
                    for one in series("node_status_allocatable", "4", node="a", resource=resource)]]
        self.write("h.json", json.dumps({"status": "success", "data": {"resultType": "matrix", "result": result}}))
        template = {"spec": {"priorityClassName": "high", "containers": [{"name": "c"}]}}
        self.write("dump.json", lines([{"kind": "PriorityClass", "metadata": {"name": "high"}, "value": 7},
                                       {"kind": "Deployment", "metadata": {"name": "web", "uid": "d"},
                                        "spec": {"template": template}}]))
        self.podsim("run", "--trace", "h.json", "--cluster", "dump.json")
        self.assertEqual(self.query("SELECT arrived_s, node, cpu, gpu, priority FROM pods"), [(30, "a", 0.3, 1, 7)])
        self.assertIn("the number of the PriorityClass high", self.podsim("check", "--trace", "h.json").stdout)
        self.refused("cannot be verified", "verify", "--trace", "h.json")

    def test_what_is_no_recording_is_refused_with_the_way_out(self):
        for part, flag, text in [
            ("a dump goes with --cluster", "--trace", json.dumps(node("a"))),
            ("give it with --trace", "--cluster", watched((1, "ADDED", node("a")))),
            ("only at the level Metadata", "--trace",
             lines([{**write(0, "create", pod("p", 0)), "requestObject": None}])),
            ("Prometheus answered with an error: too many", "--trace", '{"status": "error", "error": "too many"}'),
            ("shows no pod and no node", "--trace", '{"status": "success", "data": {"result": []}}'),
        ]:
            self.refused(part, "check", flag, self.write("input.json", text))
        self.refused("needs a recording", "verify", DEMO)


class Verification(ProgramTest):
    def verify(self, *events, nodes=("a", "b")):
        joins = [write(0, "create", node(name)) for name in nodes]
        return self.json("verify", "--trace", self.write("audit.log", lines([*joins, *events])))

    def test_the_bundled_recording_tells_configurations_apart(self):
        right, wrong = (self.json("verify", "--trace", BUNDLED, "--config", name)
                        for name in ("default", "most-allocated"))
        self.assertEqual((right["bindings"], right["decisions"], right["agreed"]), (516, 516, 516))
        self.assertLess(wrong["contested_agreed"], 0.5 * wrong["contested"])

    def test_a_disagreement_is_explained(self):
        found = self.verify(*run(10, "p"), *run(20, "q"), *run(30, "r", cpu=3))
        self.assertEqual([(one["pod"], one["node"], one["best"], one["plugin"]) for one in found["disagreements"]],
                         [("default/q", "a", ["b"], "NodeResourcesFit"), ("default/r", "a", ["b"], "NodeResourcesFit")])
        self.assertEqual(found["disagreements"][1]["reason"], "NodeResourcesFit rejects the node: Insufficient cpu")

    def test_a_binding_may_trail_its_decision_by_a_moment_only(self):
        for delay, agreed in (1, 3), (10, 2):
            found = self.verify(*run(1, "big", "b", cpu=3), *run(2, "small", "a"), write(10, "create", pod("p", 10)),
                                delete(11, "big", 0), bind(11 + delay, "p", "a"))
            self.assertEqual((found["agreed_as_recorded"], found["agreed"]), (2, agreed))

    def test_a_sampled_binding_disagrees_if_no_sample_has_its_node_as_the_best(self):
        found = self.verify(*run(10, "p", "n1"), *run(20, "q", "n1"), *run(30, "r", "n1", cpu=3),
                            nodes=[f"n{i}" for i in range(300)])
        self.assertEqual([found[key] for key in ("sampled", "sampled_best", "decisions", "agreed")], [2, 1, 3, 1])


class Conversion(ProgramTest):
    def rows(self, *inputs):
        run = self.json("run", *inputs)
        return run["metrics"], self.query("SELECT name, attempt, node, arrived_s, bound_s, ended_s, outcome FROM pods "
                                          "WHERE run_id = ?", run["run_id"])

    def test_converted_files_replay_like_their_source(self):
        for inputs in ("--trace", BUNDLED), (DEMO,):
            self.podsim("convert", *inputs, "-o", "out")
            self.assertEqual(self.rows("--cluster", "out/cluster.yaml", "--trace", "out/trace.csv"),
                             self.rows(*inputs, "--config", "default"))

    def test_anonymous_files_keep_no_name_and_the_same_demand(self):
        self.podsim("convert", "--trace", BUNDLED, "-o", "out.csv", "--anonymize")
        inputs = "--cluster", "out.cluster.yaml", "--trace", "out.csv"
        text = "".join((self.folder / name).read_text() for name in inputs[1::2])
        self.assertNotRegex(text, r"web|cache|agent|serving|example|node-\d|job-\d|main")
        first, second = (self.json("check", *words) for words in (inputs, ("--trace", BUNDLED)))
        del first["trace"]["formats"], second["trace"]["formats"]
        self.assertEqual((first["trace"], first["nodes"]["cpu_milli"]), (second["trace"], second["nodes"]["cpu_milli"]))
        first, second = (self.json("compare", *words)["variants"][0]["metrics"]
                         for words in (inputs, ("--trace", BUNDLED)))
        self.assertAlmostEqual(first["wait_mean_s"]["mean"] / second["wait_mean_s"]["mean"], 1, delta=0.15)

    def test_no_secret_is_stored_or_written(self):
        template = {"metadata": {"annotations": {"note": SECRET}}, "spec": pod("p", 0)["spec"]}
        self.write("dump.json", lines([node("a"), pod("p", 0, "a"), {"kind": "Secret", "data": {"key": SECRET}},
                                       {"kind": "Deployment",
                                        "metadata": {"name": "d", "annotations": {"note": SECRET}},
                                        "spec": {"template": template}}]))
        self.podsim("convert", "--cluster", "dump.json", "-o", "results")
        self.assertEqual(self.rows("--cluster", "results/cluster.yaml"), self.rows("--cluster", "dump.json"))
        for path in (self.folder / "results").iterdir():
            self.assertNotIn(SECRET.encode(), path.read_bytes())
        self.refused("is one of the inputs", "convert", "--cluster", "results/cluster.yaml", "-o", "results")


class Checking(ProgramTest):
    def test_check_names_what_a_dump_lacks(self):
        listing = {"kind": "List", "items": [node("a"), pod("db-0", 0, "a", "StatefulSet"), {"kind": "ConfigMap"}]}
        found = self.json("check", "--cluster", "-", stdin=json.dumps(listing))
        self.assertEqual((found["pods"]["bound"]["cpu_milli"], found["workloads"]["inferred"]), (1000, 1))
        self.assertEqual(found["objects_ignored"], {"ConfigMap": 1})
        self.assertIn("kubectl get statefulsets,", found["fetch"])
        self.assertFalse((self.folder / "results").exists())


class Recorder(RecorderTest):
    """These run with jq as the filter, and again with kubectl if PODSIM_TEST_KUBECTL has its path."""

    def test_it_resumes_or_lists_again(self):
        def versioned(name, version):
            body = pod(name, 0)
            return {"metadata": {"resourceVersion": str(version), **body["metadata"]}, "spec": body["spec"]}

        added = compact({"type": "ADDED", "object": versioned("q", 11)})
        replies = [listing(10, [versioned("p", 5), versioned("o", 6)]), added + added[:-40],
                   compact({"type": "ERROR", "object": {"code": 410}}), listing(20, [versioned("q", 11)])]
        for tool in self.filters():
            with self.subTest(tool):
                requests = self.record(tool, {"pods": replies})["pods"]
                self.assertEqual([path.partition("resourceVersion=")[2] for path in requests],
                                 ["", "10", "11", "", "20"])
                self.assertEqual(self.json("check", "--trace", f"{tool}/r")["recording"]["pods"], 3)

    def test_it_keeps_only_what_podsim_reads(self):
        replies = {}
        for event in watch_of(marked.marked_objects()):
            replies.setdefault(resource_of(event["object"]["kind"]), []).append(event)
        # An object that the filter cannot take apart must not be passed on whole.
        odd = compact({"type": "ADDED", "object": {"metadata": {"name": "odd"}, "spec": marked.SECRET}})
        replies = {resource: [listing(1, [event["object"] for event in events]), "".join(map(compact, events)) + odd]
                   for resource, events in replies.items()}
        for tool in self.filters():
            with self.subTest(tool):
                self.record(tool, replies)
                texts = [path.read_text() for path in (self.folder / tool / "r").iterdir()]
                self.assertEqual([(marked.NAME in text, marked.SECRET in text) for text in texts], [(True, False)] * 15)

    def test_a_recording_gives_the_same_rows_as_the_whole_objects(self):
        cluster = RandomCluster(Dice(1), is_dumped=True)
        cluster.features = set(FEATURES)
        for _ in range(8):
            name = f"app-{len(cluster.pods)}"
            cluster.dice.pick(cluster.add_deployment, cluster.add_job, cluster.add_others)(name, "shop")
        cluster.add_daemon_set("agent", "lab")
        events = RandomRecording(cluster).watch_events(cluster.finish([*cluster.workloads, *cluster.surroundings()]))
        replies = {resource_of(kind): [listing(1, []), "".join(map(compact, own))] for kind, own in events.items()}
        for tool in self.filters():
            with self.subTest(tool):
                self.record(tool, replies)
                for path in (self.folder / tool / "r").iterdir():
                    # The recorder's marks have today's date, so both sides do without them.
                    kept = [line for line in path.read_text().splitlines(True) if '"time":"' not in line[:90]]
                    self.write(f"{tool}/kept/{path.name}", "".join(kept))
                    if path.stem in replies:
                        self.write(f"{tool}/whole/{path.name}", replies[path.stem][1])
                for name in "kept", "whole":
                    self.podsim("run", "--trace", f"{tool}/{name}", "--set", "cluster.pools.default={min: 1, max: 9}",
                                "-o", f"{tool}/{name}.db")
                self.assertEqual(differences(self.folder / tool / "kept.db", self.folder / tool / "whole.db"), {})
                self.assertGreater(self.query("SELECT count(*) FROM pods", database=f"{tool}/kept.db"), [(20,)])
