"""`verify` and `--infer` on recordings that podsim makes itself. tests/conformance holds them to real ones."""

import math
import random

from support.program import ProgramTest
from support.random_questions import seeds
from support.simulated_recording import PLUGINS, SimulatedRecording

STRATEGY = "args.NodeResourcesFit.scoringStrategy.type"


def holds_a_multiple(ranges, weights):
    """Whether one factor brings all the weights into their ranges."""
    lowest, highest = 0, math.inf
    for plugin, weight in weights.items():
        low, high = ranges[plugin]["low"], ranges[plugin]["high"]
        if not weight and low:
            return False
        if weight:
            lowest, highest = max(lowest, low / weight), min(highest, math.inf if high is None else high / weight)
    return highest > 0 and lowest <= highest * (1 + 1e-9)


class InferenceTest(ProgramTest):
    def bindings_under(self, recording, *settings):
        run = self.json("run", "--trace", self.write("demand.log", recording.log()),
                        "--set=pods.shutdown=0", *(f"--set={pair}" for pair in settings))
        return self.query("SELECT name, node, bound_s - arrived_s FROM pods WHERE run_id = ? AND node IS NOT NULL",
                          run["run_id"])

    def record(self, recording, *settings):
        return "--trace", self.write("audit.log", recording.log(self.bindings_under(recording, *settings)))


class RandomWeights(InferenceTest):
    def test_the_truth_is_inside_the_ranges_of_nine_recordings_in_ten(self):
        missed, bounded, tried = [], 0, list(seeds(20))
        for seed in tried:
            rng = random.Random(seed)
            weights = {plugin: rng.randint(1, 10) for plugin in PLUGINS}
            strategy = rng.choice(["LeastAllocated", "MostAllocated"])
            trace = self.record(SimulatedRecording(seed, nodes=150 if seed % 5 == 0 else 20), f"{STRATEGY}={strategy}",
                                *(f"weights.{plugin}={weight}" for plugin, weight in weights.items()))
            found = self.json("verify", *trace, "--infer")
            ranges = found["inferred"]["weights"]
            self.assertIn(strategy, found["inferred"]["strategy"]["fitting"], seed)
            self.assertIs(found["matches"], True, seed)
            missed += [seed] * (not holds_a_multiple(ranges, weights))
            balance = ranges["NodeResourcesBalancedAllocation"]
            bounded += balance["high"] is not None and balance["high"] <= 3 * balance["low"]
        self.assertLessEqual(len(missed), len(tried) // 10, missed)
        # Ranges without bounds would hold any truth.
        self.assertGreaterEqual(bounded, 0.7 * len(tried))


class Inferring(InferenceTest):
    def test_the_configuration_that_is_written_matches(self):
        trace = self.record(SimulatedRecording(1), f"{STRATEGY}=MostAllocated", "weights.NodeResourcesFit=5",
                            "weights.PodTopologySpread=0")
        self.assertIs(self.json("verify", *trace)["matches"], False)
        printed = self.podsim("verify", *trace, "--infer", "--out-config=found.yaml").stdout
        self.assertRegex(printed, r"Scoring strategy +MostAllocated")
        self.assertRegex(printed, r"Weight of PodTopologySpread +0 ")
        self.assertRegex(printed, r"Weight of ImageLocality +1 +any")
        found = self.json("verify", *trace, "--config=found.yaml")
        self.assertEqual((found["matches"], found["agreed"], found["inferred"]["changes"]), (True, 600, {}))
        self.assertIn("ImageLocality", found["untold_weights"])

    def test_the_version_is_found_by_its_formula_for_balance(self):
        for true, given, fitting in ("1.36", "1.34", ["1.36"]), ("1.33", "1.36", [f"1.{n}" for n in range(30, 36)]):
            found = self.json("verify", *self.record(SimulatedRecording(2), f"kubernetes={true}"),
                              f"--kubernetes={given}")
            self.assertEqual((found["matches"], found["inferred"]["kubernetes"]["fitting"]), (False, fitting))

    def test_a_scheduler_that_scores_every_node_is_told_from_one_that_samples(self):
        for true, given in (100, 0), (0, 100):
            trace = self.record(SimulatedRecording(3, nodes=240), f"percentageOfNodesToScore={true}")
            found = self.json("verify", *trace, f"--set=percentageOfNodesToScore={given}")
            self.assertEqual((found["matches"], found["inferred"]["changes"]),
                             (False, {"percentageOfNodesToScore": true}))

    def test_the_order_of_the_nodes_is_found_or_done_without(self):
        recording = SimulatedRecording(4, nodes=240)
        shuffled = random.Random(1).sample(recording.nodes, len(recording.nodes))
        by_name = sorted(recording.nodes, key=lambda node: node["metadata"]["name"])
        for true, seen, order in (shuffled, shuffled, "as seen"), (by_name, shuffled, "by age"), \
                (shuffled, by_name, "unknown"):
            recording.nodes = true
            trace = "--trace", self.write("audit.log", recording.log(self.bindings_under(recording), seen))
            found = self.json("verify", *trace)
            self.assertEqual((found["node_order"], found["matches"], found["decisions"]), (order, True, 600))
            self.assertGreaterEqual(found["agreed"], 594)
            self.assertIs(self.json("verify", *trace, "--set=weights.NodeResourcesFit=6")["matches"], False)

    def test_a_few_bindings_show_nothing(self):
        trace = self.record(SimulatedRecording(5, pods=4))
        self.assertIsNone(self.json("verify", *trace)["matches"])
        self.assertIn("is unknown", self.podsim("verify", *trace).stdout)
        self.refused("nothing can be inferred", "verify", "--infer", *self.record(SimulatedRecording(5, 1, 4)))

    def test_the_output_is_only_for_an_inference_and_never_replaces_an_input(self):
        trace = self.record(SimulatedRecording(6, pods=20))
        self.refused("--out-config", "verify", *trace, "--out-config=x.yaml")
        self.refused("audit.log", "verify", *trace, "--infer", "--out-config=audit.log")
