"""The HTTP extender protocol, against servers on loopback."""

import base64
import json
import ssl
import subprocess
import threading

from support.extenders import start_example, start_extender
from support.program import DEMO, ProgramTest

NODES = "time,event,name,cpu,memory,priority,duration\n0,node-join,a,4,8Gi,,\n0,node-join,b,8,16Gi,,\n"
FULL = NODES + "1,pod,on-b,8,1Gi,1,\n2,pod,on-a,4,1Gi,0,\n3,pod,p,4,1Gi,9,\n"


def only(*names):
    return lambda request: {"NodeNames": list(names)}


class Extenders(ProgramTest):
    def words(self, *extenders, trace=NODES + "1,pod,p,1,1Gi,,10\n"):
        config = {"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration",
                  "extenders": extenders}
        return "--trace", self.write("t.csv", trace), "--config", self.write("c.json", json.dumps(config))

    def extender(self, settings=None, **verbs):
        return {"urlPrefix": start_extender(self, **verbs), "nodeCacheCapable": True, "weight": 1,
                **{verb + "Verb": verb for verb in verbs}, **(settings or {})}

    def place(self, *extenders, **options):
        """The node of the pod p."""
        self.output = self.podsim("run", *self.words(*extenders, **options), "--allow-extenders", "-o", "p.db")
        self.warnings = " ".join(text for text, in self.query(
            "SELECT text FROM warnings WHERE run_id = (SELECT max(id) FROM runs)", database="p.db"))
        return self.query("SELECT node FROM pods WHERE name = 'p' ORDER BY run_id DESC", database="p.db")[0][0]

    def test_nothing_is_called_without_the_flag(self):
        calls = []
        words = self.words(self.extender(filter=calls.append))
        self.refused("--allow-extenders", "run", *words)
        self.podsim("run", *words, "--skip-unknown")
        self.refused("allowExtenders", "run", self.write("s.yaml", "allowExtenders: true"), *words)
        self.assertEqual(calls, [])

    def test_filters_are_chained(self):
        seen = []
        self.assertEqual(self.place(), "b")
        second = self.extender(filter=lambda request: seen.append(request) or {"nodenames": request["NodeNames"]})
        self.assertEqual(self.place(self.extender(filter=only("a")), second), "a")
        self.assertEqual([(call["NodeNames"], call["Nodes"]) for call in seen], [(["a"], None)])
        self.assertEqual(seen[0]["Pod"]["spec"]["containers"][0]["resources"]["requests"],
                         {"cpu": "1", "memory": "1Gi"})
        self.assertNotIn("Podsim", seen[0])

    def test_a_filter_s_reasons_are_in_the_message(self):
        refusal = {"NodeNames": [], "FailedNodes": {"a": "too warm"}, "FailedAndUnresolvableNodes": {"b": "too cold"}}
        answer = self.json("explain", *self.words(self.extender(filter=lambda _: refusal)), "--allow-extenders",
                           "--pod", "p")
        self.assertIn("0/2 nodes are available: 1 too cold, 1 too warm.", answer["message"])

    def test_a_score_counts_ten_times_its_weight(self):
        def totals(*extenders):
            nodes = self.json("explain", *self.words(*extenders), "--allow-extenders", "--pod", "p")["nodes"]
            return [nodes[name]["total"] for name in "ab"]
        plain = totals()
        extender = self.extender({"weight": 3}, prioritize=lambda _: [{"Host": "a", "Score": 7}])
        self.assertEqual(totals(extender), [plain[0] + 210, plain[1]])

    def test_only_pods_with_a_managed_resource_are_sent(self):
        extender = self.extender({"managedResources": [{"name": "example.com/fpga"}]}, filter=only("a"))
        self.assertEqual(self.place(extender), "b")

    def test_a_bad_filter_reply_fails_the_attempt_unless_ignorable(self):
        never = threading.Event()
        self.addCleanup(never.set)
        for complaint, settings, verb in (
                ("no quota", {}, lambda _: {"Error": "no quota"}),
                ("which is not found", {}, only("c")),
                ("of the wrong type", {}, lambda _: {"NodeNames": 3}),
                ("code 404", {"filterVerb": "other"}, only("a")),
                ("Timeout", {"httpTimeout": "5ms"}, lambda _: never.wait())):
            with self.subTest(complaint):
                self.assertIsNone(self.place(self.extender(settings, filter=verb)))
                self.assertIn(complaint, self.warnings)
                self.assertEqual(self.place(self.extender({**settings, "ignorable": True}, filter=verb)), "b")
                self.assertIn("such a call is ignored", self.warnings)

    def test_a_failed_attempt_is_made_again_after_its_backoff(self):
        replies = iter([{"Error": "starting"}, {"Error": "starting"}, {"NodeNames": ["a"]}])
        self.assertEqual(self.place(self.extender(filter=lambda _: next(replies))), "a")
        # Backoffs of 1 and 2 s, each of which is seen to be over at the next whole second.
        self.assertEqual(self.query("SELECT bound_s - arrived_s FROM pods", database="p.db"), [(5,)])

    def test_bad_scores_are_ignored(self):
        self.assertEqual(self.place(self.extender(prioritize=lambda _: [{"Host": "a", "Score": "ten"}])), "b")
        self.assertIn("not a whole number", self.warnings)

    def test_preemption_keeps_the_candidates_that_come_back(self):
        def keep_b(request):
            return {"NodeNameToMetaVictims": {"b": request["NodeNameToMetaVictims"]["b"]}}
        self.assertEqual(self.place(trace=FULL), "a")
        self.assertEqual(self.place(self.extender(preempt=keep_b), trace=FULL), "b")
        invented = {"NodeNameToMetaVictims": {"b": {"Pods": [{"UID": "x"}]}}}
        self.assertIsNone(self.place(self.extender(preempt=lambda _: invented), trace=FULL))
        self.assertIn("the pod is not found on that node", self.warnings)

    def test_a_refused_binding_frees_the_node_and_is_tried_again(self):
        calls = []
        extender = self.extender(bind=lambda call: calls.append(call) or {"Error": "busy" if len(calls) < 2 else ""})
        self.assertEqual(self.place(extender, trace=NODES + "1,pod,p,8,1Gi,,10\n"), "b")
        self.assertEqual([(call["PodName"], call["Node"]) for call in calls], [("p", "b")] * 2)

    def test_a_server_is_trusted_only_under_the_given_authority(self):
        for name in ("own", "other"):
            subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", f"/CN={name}",
                            "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", f"{name}.key", "-out", name],
                           cwd=self.folder, check=True, capture_output=True)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(self.folder / "own", self.folder / "own.key")
        url = start_extender(self, tls, filter=only("a"))
        for name, node in (("own", "a"), ("other", None)):
            for trust in ({"caFile": name}, {"caData": base64.b64encode((self.folder / name).read_bytes()).decode()}):
                self.assertEqual(self.place({"urlPrefix": url, "filterVerb": "filter", "nodeCacheCapable": True,
                                             "tlsConfig": trust}), node)

    def test_bad_settings_are_refused(self):
        url = start_extender(self)
        for part, *extenders in (("bad urlPrefix", {"urlPrefix": "file:///x"}),
                                 ("positive weight", {"urlPrefix": url, "prioritizeVerb": "p"}),
                                 ("only one extender", *[{"urlPrefix": url, "bindVerb": "b"}] * 2),
                                 ("filterVerb", {"urlPrefix": url, "filterverbs": "f"})):
            self.refused(part, "run", *self.words(*extenders), "--allow-extenders")

    def test_state_has_what_is_requested_and_each_card_s_room(self):
        calls = []
        trace = "time,event,name,cpu,gpu\n0,node-join,a,4,2\n1,pod,p,1,0.3\n2,pod,q,2,\n"
        extender = self.extender(filter=lambda request: calls.append(request["Podsim"]) or {"NodeNames": ["a"]})
        self.podsim("run", *self.words(extender, trace=trace), "--allow-extenders", "--set", "extenders.sendState=true")
        node = calls[1]["nodes"]["a"]
        self.assertEqual((calls[1]["timeSeconds"], calls[1]["pod"]["requests"]["cpu"]), (2, 2000))
        self.assertEqual((node["requested"]["cpu"], node["freeGpuMilli"]), (1000, [700, 1000]))
        self.assertEqual(node["nonZeroRequested"], {"cpu": 1000, "memory": 200 << 20})

    def test_the_python_example_places_as_least_allocated_does(self):
        from least_allocated import prioritize
        config = self.write("python.yaml", start_example(self, "least-allocated.yaml", prioritize=prioritize))
        own = {"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration",
               "profiles": [{"plugins": {"score": {"disabled": [{"name": "*"}],
                                                   "enabled": [{"name": "NodeResourcesFit"}]}}}]}
        self.podsim("run", DEMO, "--until", "2h", "--config", self.write("own.json", json.dumps(own)), "-o", "own.db")
        self.podsim("run", DEMO, "--until", "2h", "--config", config, "--allow-extenders",
                    "--set", "extenders.sendState=true", "-o", "python.db")
        expected, placed = (self.query("SELECT name, node, bound_s FROM pods ORDER BY 1, 3", database=name)
                            for name in ("own.db", "python.db"))
        self.assertGreater(len(expected), 200)
        self.assertEqual(placed, expected)
