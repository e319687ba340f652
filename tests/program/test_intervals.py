"""An M/M/1 queue at half load waits, on average, exactly one service time."""

import itertools
import random

from support.program import ProgramTest

TRIALS = 200
SERVER = ("--set", "cluster.pools.server={count: 1, cpu: 1}", "--trace", "t.csv")


class Coverage(ProgramTest):
    def write_queue(self, seed, pods, rate):
        chance = random.Random(seed)
        times = itertools.accumulate(chance.expovariate(rate) for _ in range(pods))
        rows = "".join(f"{time:.4f},1,{chance.expovariate(0.01):.4f}\n" for time in times)
        self.write("t.csv", "time,cpu,duration\n" + rows)

    def assert_about_95_percent_hold(self, intervals):
        held = sum(interval["low"] <= 100 <= interval["high"] for interval in intervals)
        print(f"{self.id()}: {held} of {TRIALS} intervals hold the true mean")
        # 99% of binomial samples at 95% fall in this range.
        self.assertIn(held, range(181, 198))

    def test_across_slices(self):
        intervals = []
        for seed in range(TRIALS):
            self.write_queue(seed, 10000, 0.005)
            variant, = self.json("compare", *SERVER, "--seeds", "1", "--slices", "10")["variants"]
            intervals.append(variant["across_slices"]["metrics"]["wait_mean_s"])
        self.assert_about_95_percent_hold(intervals)

    def test_across_seeds(self):
        """Thinning a Poisson process leaves one, so each seed draws a nearly independent queue from a dense trace."""
        intervals = []
        for trial in range(TRIALS):
            if trial % 10 == 0:
                self.write_queue(trial, 60000, 0.005 * 40)
            variant, = self.json("compare", *SERVER, "--load", 1 / 40, "--seeds", "4", "--seed", 4 * trial)["variants"]
            intervals.append(variant["metrics"]["wait_mean_s"])
        self.assert_about_95_percent_hold(intervals)
