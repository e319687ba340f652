"""Audit logs as clusters and clouds really write them, and replies that a server has cut short."""

import copy
import json
import random
import re

from support.audit_logs import (AuditTest, as_aks_row, as_csv, as_gke, bind, cloud_exports, create, entry, node, pod,
                                run, stamp, stored)
from support.program import RECORDINGS, ROOT
from support.recordings import at_request_level, documents, lines, seconds

NOT_READY = {"key": "node.kubernetes.io/not-ready", "effect": "NoSchedule"}
UNREACHABLE = {"key": "node.kubernetes.io/unreachable", "effect": "NoSchedule"}
SAMPLES = ROOT / "tests/faults/recordings"
OUTCOMES = "node, arrived_s, bound_s, ended_s, outcome"


def real_log():
    return list(documents(RECORDINGS / "default/audit.jsonl.gz"))


class Samples(AuditTest):
    def sample(self, name, **options):
        return self.replay("--trace", SAMPLES / name, **options)

    def test_each_sample_gives_its_right_value(self):
        for name in "aks.json", "gke.json":
            self.assertEqual(self.sample(name, columns="node, bound_s"), {"first": ("n1", 1)})
        self.assertEqual(self.sample("deletecollection.jsonl", columns="bound_s, ended_s"),
                         {"first": (1, 150), "stuck": (None, 60), "next": (200, None), "last": (900, None)})
        self.assertEqual(self.sample("without-node-status.jsonl"), {"p": 30, "q": 300})
        self.assertEqual(self.sample("resize-up.jsonl.gz", columns="cpu, outcome"),
                         {"grows": (3, "running"), "later": (2, "pending"), "last": (1, "running")})
        self.sample("partial-reply.json")
        self.assertEqual(self.warnings.count("did not answer"), 1)

    def test_pods_are_bound_when_the_real_scheduler_bound_them(self):
        """tests/conformance/changes.py recorded this log."""
        events = list(documents(SAMPLES / "changes.jsonl.gz"))
        start = min(seconds(event["stageTimestamp"]) for event in events)
        real = {event["objectRef"]["name"]: seconds(event["requestReceivedTimestamp"]) - start
                for event in events if event["objectRef"].get("subresource") == "binding"}
        self.assertEqual(len(real), 12)
        for level in list, at_request_level:
            log = "--trace", self.write("audit.log", lines(level(events)))
            bound = self.replay(*log)
            self.assertRegex(self.warnings, "^warning: no policy could place [^;\n]* default/homeless [^;\n]*\n$")
            self.assertEqual({name for name in bound if bound[name] is None}, {"stuck", "homeless"})
            for name, time in real.items():
                self.assertAlmostEqual(bound[name], time, delta=0.3, msg=name)
            self.assertEqual(self.json("verify", *log)["agreed"], len(real))


class Collections(AuditTest):
    def ends(self, query, response=None, **more):
        """When each pod ends. web runs, and the others are too large for the node."""
        log = self.log(*run(1, pod("web", labels={"app": "web"})), create(2, pod("stuck", 9, {"app": "stuck"})),
                       create(3, pod("bare", 9)), create(4, pod("elsewhere", 9, {"app": "stuck"}, "other")),
                       entry(60, "deletecollection", "pods" + query, {"gracePeriodSeconds": 0}, response,
                             stageTimestamp=stamp(62), **more),
                       create(61, pod("new", 9, {"app": "stuck"})))
        ends = self.replay(*log, "--set", "pods.shutdown=0", columns="ended_s")
        return {name: end for name, end in ends.items() if end}

    def test_selectors_choose_the_pods(self):
        for query, names in {"": "web stuck bare", "?labelSelector=app%3Dstuck": "stuck",
                             "?limit=500&labelSelector=app+in+%28web%2Cstuck%29": "web stuck",
                             "?labelSelector=%21app": "bare", "?labelSelector=app%21%3Dweb": "stuck bare",
                             "?fieldSelector=spec.nodeName%3Da": "web", "?fieldSelector=metadata.name%3Dbare": "bare",
                             "?fieldSelector=status.phase%3DPending&labelSelector=app": "stuck",
                             "?fieldSelector=status.phase%3D%3DFailed": "", "?dryRun=All": ""}.items():
            with self.subTest(query):
                self.assertEqual(self.ends(query), dict.fromkeys(names.split(), 60))

    def test_a_response_lists_the_pods(self):
        item = stored(pod("stuck", 9, {"app": "stuck"}), 2)
        del item["kind"]
        self.assertEqual(self.ends("?fieldSelector=status.podIP%3D", {"kind": "PodList", "items": [item]}),
                         {"stuck": 60})
        self.assertEqual(self.ends("", {"kind": "PodList", "items": None}), {})

    def test_a_field_that_podsim_lacks_is_refused(self):
        log = self.log(*run(1, pod("p")),
                       entry(9, "deletecollection", "pods?fieldSelector=spec.serviceAccountName%3Dx"))
        self.refused("spec.serviceAccountName", "run", *log)
        self.assertEqual(self.replay(*log, "--skip-unknown", columns="outcome"), {"p": "running"})

    def test_pods_that_only_a_dump_shows_and_pods_without_a_name_go_too(self):
        dump = self.write("dump.json", lines([stored(pod("old", 9), -99)]))
        unnamed = pod("", 9)
        unnamed["metadata"]["generateName"] = "work-"
        log = self.log(create(1, unnamed), entry(60, "deletecollection", "pods"))
        self.assertEqual(list(self.replay(*log, "--cluster", dump, columns="ended_s").values()), [60, 60])

    def test_nodes_are_deleted(self):
        spot = node("b", 8, {"spot": "true"})
        for response in (None, {"kind": "NodeList", "items": [stored(spot)]}):
            log = self.log(create(0, spot), entry(60, "deletecollection", "nodes?labelSelector=spot", None, response),
                           create(70, pod("large", 6)), create(80, pod("small")))
            self.assertEqual(self.replay(*log, columns="node"), {"large": None, "small": "a"})


class WithoutNodeStatus(AuditTest):
    def test_a_node_is_ready_when_its_taint_goes(self):
        for spec in ({"taints": [NOT_READY]}, {}):
            for request in ({"spec": {"taints": None}}, [{"op": "remove", "path": "/spec/taints"}]):
                log = self.log(create(0, node("a", ready="False", **spec)), create(5, pod("p")),
                               create(0, node("tiny", 0.5)), entry(21, "patch", "nodes/a", request), nodes=())
                self.assertEqual(self.replay(*log), {"p": 21})
                self.assertIn("lacks nodes/status", self.warnings)

    def test_a_node_fails_and_recovers_with_its_taint(self):
        log = self.log(entry(100, "patch", "nodes/a", {"spec": {"taints": [UNREACHABLE]}}), create(150, pod("p")),
                       entry(200, "patch", "nodes/a", {"spec": {"taints": None}}))
        self.podsim("convert", *log, "-o", "native")
        rows = [row.split(",")[:2] for row in (self.folder / "native/trace.csv").read_text().splitlines()]
        self.assertEqual([row for row in rows if row[1] in ("node-fail", "node-recover")],
                         [["52.5", "node-fail"], ["200", "node-recover"]])

    def test_the_real_log_keeps_its_node_failures(self):
        whole = real_log()
        cut = [event for event in whole
               if (event["objectRef"]["resource"], event["objectRef"].get("subresource")) != ("nodes", "status")]
        counts = [self.json("check", "--trace", self.write("audit.log", lines(events)))["trace"]["events"]
                  for events in (whole, cut, at_request_level(whole), at_request_level(cut))]
        self.assertEqual(counts[0], counts[1])
        self.assertEqual(counts[2], counts[3])
        self.assertEqual(counts[3]["node-fail"], 2)
        self.assertEqual(counts[1]["node-fail"], 2)

    def test_gpus_that_the_log_cannot_show_come_from_a_dump(self):
        training, full = pod("p"), node("a")
        training["spec"]["containers"][0]["resources"]["limits"] = {"nvidia.com/gpu": "1"}
        full["status"]["allocatable"]["nvidia.com/gpu"] = "2"
        log = self.log(*run(30, training))
        self.refused("does not show the nvidia.com/gpu of the node a", "run", *log)
        self.assertEqual(self.replay(*log, "--cluster", self.write("dump.json", json.dumps(full))), {"p": 30})


class Clouds(AuditTest):
    def test_every_export_of_a_real_log_replays_like_the_log(self):
        events = real_log()[:900]
        # GKE's entries have one time each.
        events = [{**event, "stageTimestamp": event["requestReceivedTimestamp"]} for event in events]
        expected = self.replay("--trace", self.write("audit.log", lines(events)), columns=OUTCOMES)
        self.assertGreater(len(expected), 100)
        for form, text in cloud_exports(events).items():
            with self.subTest(form):
                self.assertEqual(self.replay("--trace", self.write("export", text), columns=OUTCOMES), expected)

    def test_gke_s_failures_dry_runs_and_late_creations(self):
        dry = stored(pod("dry"), 5)
        del dry["metadata"]["resourceVersion"]
        events = [create(0, node("a")), create(5, pod("dry"), response=dry),
                  create(6, pod("refused"), responseStatus={"code": 403}),
                  bind(10, "p"), create(10.02, pod("p"), response=stored(pod("p"), 10))]
        log = "--trace", self.write("gke.json", json.dumps([as_gke(event) for event in events]))
        self.assertEqual(self.replay(*log), {"p": 10})
        self.assertEqual(self.json("verify", *log)["agreed"], 1)

    def test_gke_s_entries_need_no_resource_name(self):
        binding = bind(2, "p")
        binding["requestObject"]["metadata"] = {"name": "p"}
        entries = [as_gke(event) for event in (create(0, node("a")), create(1, pod("p")), binding)]
        for one in entries:
            del one["protoPayload"]["resourceName"]
        self.assertEqual(self.json("verify", "--trace", self.write("gke.json", lines(entries)))["agreed"], 1)

    def test_a_body_that_aks_skipped_is_reported(self):
        rows = [as_aks_row(event) for event in (create(0, node("a")), create(1, pod("p")), create(2, pod("huge")))]
        rows[1]["ResponseObject"] = rows[2]["RequestObject"] = "skipped-too-big-size-object"
        self.assertEqual(self.replay("--trace", self.write("aks.json", lines(rows))), {"p": 1})
        self.assertIn("1 writes", self.warnings)

    def test_the_portal_s_dates_are_read_unless_they_are_ambiguous(self):
        text = as_csv([as_aks_row(event, json.dumps) for event in (create(0, node("a")), create(7, pod("p")))])

        def dated(day):
            return "--trace", self.write("aks.csv", re.sub(r"2026-03-01T([0-9:]+)\.0+Z", rf'"{day}, \1.000 AM"', text))

        self.assertEqual(self.replay(*dated("3/25/2026")), {"p": 7})
        self.refused("its day or its month first", "run", *dated("3/1/2026"))

    def test_two_clusters_and_the_wrong_flag_are_refused(self):
        log = self.write("gke.json", lines(as_gke(create(0, pod("p")), name) for name in ("prod", "test")))
        self.refused("of the cluster p/l/test", "run", "--trace", log)
        self.refused("give it with --trace", "run", "--cluster", log)


class Mess(AuditTest):
    def test_noise_duplicates_and_disorder_change_nothing(self):
        for level in (list, at_request_level):
            events, dice, noise = level(real_log()), random.Random(1), []
            for event in dice.sample(events, 600):
                other = copy.deepcopy({**event, "auditID": "other-" + event["auditID"]})
                noise.append(dice.choice([event, {**event, "stage": "RequestReceived"}, {**other, "stage": "Panic"},
                                          {**other, "responseStatus": {"code": dice.choice([403, 409, 429, 500])}},
                                          {**other, "requestURI": other["requestURI"] + "?dryRun=All"}]))
            messy = dice.sample(events + noise, len(events) + len(noise))
            logs = [("--trace", self.write(name, lines(log))) for name, log in (("clean", events), ("messy", messy))]
            self.assertEqual(*(self.replay(*log, columns=OUTCOMES) for log in logs))
            self.assertEqual(*(self.json("verify", *log)["agreed"] for log in logs))

    def test_a_state_that_returns_is_kept_in_any_order(self):
        def cordon(second, value):
            return entry(second, "patch", "nodes/a", {"spec": {"unschedulable": value}})

        log = self.log(cordon(10, True), cordon(30, True), cordon(20, None), create(40, pod("p")))
        self.assertEqual(self.replay(*log), {"p": None})

    def test_a_server_side_apply_creates_and_the_old_resource_binds(self):
        binding = {"kind": "Binding", "target": {"name": "a"}}
        log = self.log(entry(5, "patch", "pods/p", {"apiVersion": "v1", **pod("p")}, code=201),
                       entry(6, "create", "bindings/p", binding))
        self.assertEqual(self.replay(*log), {"p": 5})
        self.assertEqual(self.json("verify", *log)["agreed"], 1)


class PartialReplies(AuditTest):
    def test_the_server_s_word_is_passed_on_once(self):
        def series(name, value, **labels):
            return {"metric": {"__name__": name, "node": "a", **labels}, "values": [[1772359200, value]]}

        data = {"result": [series("kube_node_status_allocatable", "9", resource="pods"),
                           series("kube_pod_info", "1", namespace="d", pod="p")]}
        for said, reply in (("store did not answer", {"warnings": ["one store did not answer"], "data": data}),
                            ("truncated", {"data": data, "warnings": ["results truncated due to limit"]}),
                            ("isPartial", {"isPartial": True, "data": data})):
            for part in "12":
                self.write(f"history/{part}.json", json.dumps(reply))
            self.replay("--trace", "history")
            self.assertEqual(self.warnings.count(said), 1)
            self.assertIn(said, self.podsim("check", "--trace", "history").stdout)
        self.replay("--trace", self.write("whole.json", json.dumps({"isPartial": False, "warnings": [], "data": data})))
        self.assertNotIn("partial", self.warnings)
        self.refused("timed out", "run", "--trace",
                     self.write("failed.json", json.dumps({"status": "error", "error": "timed out", "data": data})))
