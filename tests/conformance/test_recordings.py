"""podsim on recordings of a real control plane."""

import json

from support.program import RECORDINGS, ProgramTest
from support.recordings import at_request_level, documents, lines

# The pod watch of `default` broke off 220 s before the end, as real watches do. Its audit log is whole.
DEFAULT, PACKING = RECORDINGS / "default", RECORDINGS / "bin-packing"


LARGE = RECORDINGS / "large"


def watches(folder):
    return [word for kind in ("pods", "nodes", "replicasets") for word in ("--trace", folder / f"{kind}.watch.json.gz")]


class Recordings(ProgramTest):
    def test_verify_agrees_with_the_right_configuration_alone(self):
        for folder, other, bindings in (DEFAULT, PACKING, (451, 558)), (PACKING, DEFAULT, (504, 542)):
            snapshot, log = ("--cluster", folder / "snapshot.yaml.gz"), ("--trace", folder / "audit.jsonl.gz")
            requests = "--trace", self.write("requests.jsonl", lines(at_request_level(documents(log[1]))))
            for inputs, count in ((*snapshot, *watches(folder)), bindings[0]), (watches(folder), bindings[0]), \
                    (log, bindings[1]), ((*snapshot, *log), bindings[1]), ((*snapshot, *requests), bindings[1]):
                with self.subTest(inputs):
                    right = self.json("verify", *inputs, "--config", folder / "config.json")
                    wrong = self.json("verify", *inputs, "--config", other / "config.json")
                    self.assertEqual((right["bindings"], right["decisions"]), (count, count))
                    self.assertGreaterEqual(right["agreed"], 0.99 * count)
                    self.assertLess(wrong["agreed"], 0.65 * count)
                    self.assertEqual(len(wrong["disagreements"]), wrong["decisions"] - wrong["agreed"])

    def test_verify_judges_the_samples_of_a_large_cluster(self):
        snapshot, log = ("--cluster", LARGE / "snapshot.json.gz"), ("--trace", LARGE / "audit.jsonl.gz")
        for inputs in log, ("--trace", LARGE / "pods.watch.json.gz"):
            found = self.json("verify", *snapshot, *inputs)
            self.assertEqual((found["matches"], found["decisions"]), (True, 3000))
            self.assertGreaterEqual(found["agreed"], 0.99 * 3000)
        for plugin, weight, true in ("PodTopologySpread", 0, 2), ("NodeAffinity", 0, 2), ("NodeResourcesFit", 2, 1):
            found = self.json("verify", *snapshot, *log, f"--set=weights.{plugin}={weight}")
            self.assertEqual((found["matches"], found["inferred"]["changes"]), (False, {f"weights.{plugin}": true}))

    def test_infer_finds_each_configuration_from_the_wrong_one(self):
        defaults = {"TaintToleration": 3, "NodeAffinity": 2, "NodeResourcesFit": 1, "PodTopologySpread": 2,
                    "InterPodAffinity": 2, "NodeResourcesBalancedAllocation": 1, "ImageLocality": 1}
        for folder, other, strategy, fit in (DEFAULT, PACKING, "LeastAllocated", 1), \
                (PACKING, DEFAULT, "MostAllocated", 5), (LARGE, PACKING, "LeastAllocated", 1):
            found = self.json("verify", "--cluster", next(folder.glob("snapshot.*")), "--trace",
                              folder / "audit.jsonl.gz", "--config", other / "config.json", "--infer")
            inferred = found["inferred"]
            self.assertEqual((found["matches"], inferred["strategy"]["best"]), (True, strategy))
            self.assertIn("1.34", inferred["kubernetes"]["fitting"])
            self.assertEqual({plugin: weight["best"] for plugin, weight in inferred["weights"].items()
                              if plugin in defaults}, {**defaults, "NodeResourcesFit": fit})

    def test_check_counts_what_was_recorded(self):
        for inputs, figures in [
            (("--trace", DEFAULT / "audit.jsonl.gz"), (562, 558, 15.8, 322, 4, 31)),
            (watches(DEFAULT), (512, 451, 16.2, 322, 23, 31)),
            (("--trace", PACKING / "audit.jsonl.gz"), (542, 542, 1.7, 124, 0, 9)),
            (watches(PACKING), (542, 504, 1.8, 123, 0, 9)),
        ]:
            found = self.json("check", *inputs)["recording"]
            for key, figure, margin in zip(("pods", "bindings", "wait_mean_s", "wait_max_s", "unbound", "preemptions"),
                                           figures, (0, 0, 0.1, 0.5, 0, 0)):
                self.assertAlmostEqual(found[key], figure, delta=margin, msg=key)

    def test_only_the_watch_that_broke_off_is_reported(self):
        self.assertIn("the pod watch ends at 2026-12-25T11:09:55Z", self.podsim("check", *watches(DEFAULT)).stderr)
        self.assertNotIn("watch ends", self.podsim("check", *watches(PACKING)).stderr)

    def test_a_free_replay_comes_near_the_recording(self):
        for folder, wait_s, preemptions in (DEFAULT, (10, 22), (12, 40)), (PACKING, (1, 3), (5, 20)):
            metrics = self.json("compare", "--cluster", folder / "snapshot.yaml.gz", "--trace",
                                folder / "audit.jsonl.gz",
                                "--config", folder / "config.json", "--seeds", "20")["variants"][0]["metrics"]
            self.assertTrue(wait_s[0] < metrics["wait_mean_s"]["mean"] < wait_s[1], metrics["wait_mean_s"])
            self.assertTrue(preemptions[0] < metrics["preemptions"]["mean"] < preemptions[1], metrics["preemptions"])

    def test_cloudwatch_s_wrappings_change_nothing(self):
        events = list(documents(PACKING / "audit.jsonl.gz"))
        texts = [json.dumps(event) for event in events]
        plain = "I1225 11:01:03.000000 leaderelection.go:257] attempting to acquire leader lease"
        entries = [{"logStreamName": "kube-apiserver-audit", "timestamp": 1, "message": text}
                   for text in [plain, *texts]]
        expected = self.json("run", "--trace", PACKING / "audit.jsonl.gz")["metrics"]
        for name, text in {
            "filtered.json": json.dumps({"events": entries, "searchedLogStreams": []}, indent=4),
            "subscribed.json": lines({"messageType": "DATA_MESSAGE", "logEvents": entries[i:i + 99]}
                                     for i in range(0, len(entries), 99)),
            "insights.json": json.dumps([{"@timestamp": "", "@message": event} for event in reversed(events)]),
            "results.json": json.dumps({"results": [[{"field": "@message", "value": text}] for text in texts]}),
            "000000": "".join(f"2026-12-25T11:01:03.000Z {text}\n" for text in [plain, *texts]),
            "console.csv": "timestamp,message\n" + "".join('1,"' + text.replace('"', '""') + '"\n' for text in texts),
        }.items():
            with self.subTest(name):
                self.assertEqual(self.json("run", "--trace", self.write(name, text))["metrics"], expected)
