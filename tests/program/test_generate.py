"""Seeded goodness-of-fit tests, each at the level of 0.1%."""

import csv
import gzip
import math
from collections import Counter
from statistics import NormalDist, fmean, pvariance

from support.program import ROOT
from support.traces import AMPLE, TraceTest

KOLMOGOROV_LIMIT = 1.95
CHI_SQUARE_LIMITS = {1: 10.83, 2: 13.82}
LOG_SD = math.sqrt(math.log(1 + 2 ** 2))
DURATIONS = {
    "exponential, mean: 100": lambda x: 1 - math.exp(-x / 100),
    "lognormal, mean: 100, sd: 200": lambda x: NormalDist(math.log(100) - LOG_SD ** 2 / 2, LOG_SD).cdf(math.log(x)),
    "normal, mean: 100, sd: 10": NormalDist(100, 10).cdf,
    "uniform, min: 20, max: 60": lambda x: (x - 20) / 40,
    "gamma, mean: 100, shape: 2": lambda x: 1 - math.exp(-x / 50) * (1 + x / 50),
    "weibull, scale: 100, shape: 0.7": lambda x: 1 - math.exp(-(x / 100) ** 0.7),
    "pareto, scale: 10, shape: 1.5": lambda x: 1 - (10 / x) ** 1.5,
    "exponential, mean: 100, max: 100": lambda x: (1 - math.exp(-x / 100)) / (1 - math.exp(-1)),
}


def distance(values, cdf):
    shares, count = sorted(map(cdf, values)), len(values)
    return math.sqrt(count) * max(max(share - i / count, (i + 1) / count - share) for i, share in enumerate(shares))


def numbers(rows, column):
    return [float(row[column]) for row in rows]


class Generate(TraceTest):
    def rows(self, stream, length="10h", more=""):
        self.write("s.yaml", f"workload: {{generate: {{length: {length}, streams: {{s: {{{stream}}}}}{more}}}}}")
        lines = self.podsim("generate", "s.yaml", *AMPLE[:2 * bool(more)]).stdout.splitlines()
        return [row for row in csv.DictReader(lines) if row.get("event") != "end"]

    def assert_shares(self, values, weights):
        counts, total = Counter(values), sum(weights.values())
        self.assertEqual(set(counts), set(weights))
        self.assertLess(sum((counts[key] - len(values) * weight / total) ** 2 / (len(values) * weight / total)
                            for key, weight in weights.items()), CHI_SQUARE_LIMITS[len(weights) - 1])

    def test_each_distribution_fits_and_a_tenth_more_does_not(self):
        for text, cdf in DURATIONS.items():
            with self.subTest(text):
                values = numbers(self.rows(f"perHour: 2000, cpu: 1, duration: {{distribution: {text}}}"), "duration")
                self.assertLess(distance(values, cdf), KOLMOGOROV_LIMIT)
                self.assertGreater(distance([1.1 * value for value in values], cdf), KOLMOGOROV_LIMIT)

    def test_poisson_gaps_are_exponential(self):
        times = numbers(self.rows("perHour: 360, cpu: 1", "2d"), "time")
        gaps = [later - earlier for earlier, later in zip(times, times[1:])]
        self.assertLess(distance(gaps, lambda gap: 1 - math.exp(-gap / 10)), KOLMOGOROV_LIMIT)

    def test_daily_arrivals_follow_the_cosine(self):
        times = numbers(self.rows("perHour: 200, cpu: 1, daily: {amplitude: 0.6, peak: 9h}", "4d"), "time")
        since_peak = [(time / 86400 - 9 / 24) % 1 for time in times]
        self.assertLess(distance(since_peak, lambda x: x + 0.6 * math.sin(2 * math.pi * x) / (2 * math.pi)),
                        KOLMOGOROV_LIMIT)
        self.assertAlmostEqual(len(times), 19200, delta=3.3 * math.sqrt(19200))

    def test_bursts_keep_the_mean_and_have_the_variance_of_their_process(self):
        times = numbers(self.rows("perHour: 60, cpu: 1, bursts: {factor: 11, length: 1m, gap: 9m}", "60d"), "time")
        counts = Counter(int(time // 600) for time in times)
        counts = [counts[bin] for bin in range(60 * 144)]
        # In minutes, the rate switches between 0.5 and 5.5, and forgets its state at this rate.
        switching, rate_variance = 1 + 1 / 9, 0.1 * 0.9 * 5 ** 2
        expected = 10 + 2 * rate_variance / switching * (10 - (1 - math.exp(-10 * switching)) / switching)
        self.assertAlmostEqual(fmean(counts), 10, delta=0.3)
        self.assertAlmostEqual(pvariance(counts) / expected, 1, delta=0.08)

    def test_choices_follow_their_weights(self):
        rows = self.rows("perHour: 500, namespace: {a: 3, b: 1}, priority: {values: [5, 7, 9], weights: [1, 2, 7]}, "
                         "sizes: [{cpu: 1, memory: 1Gi, weight: 4}, {cpu: 2, memory: 8Gi}]")
        self.assert_shares([row["namespace"] for row in rows], {"a": 3, "b": 1})
        self.assert_shares(numbers(rows, "priority"), {5: 1, 7: 2, 9: 7})
        self.assert_shares([(row["cpu"], row["memory"]) for row in rows], {("1", "1Gi"): 4, ("2", "8Gi"): 1})

    def test_resampling_keeps_sizes_with_their_run_times(self):
        self.write("old.csv", "time,cpu,duration\n0,1,10\n1,1,10\n2,1,10\n3,4,900\n")
        rows = self.rows("perHour: 500, resample: old.csv")
        self.assert_shares(list(zip(numbers(rows, "cpu"), numbers(rows, "duration"))), {(1, 10): 3, (4, 900): 1})

    def test_uptimes_are_exponential(self):
        rows = self.rows("atStart: 1, cpu: 1", "300d", ", failures: {mtbf: 1h, repair: 10m}")
        times = numbers([row for row in rows if row["event"] == "node-fail"], "time")
        uptimes = [later - earlier - 600 for earlier, later in zip(times, times[1:])]
        self.assertLess(distance(uptimes, lambda x: 1 - math.exp(-x / 3600)), KOLMOGOROV_LIMIT)

    def test_a_scenario_runs_what_generate_writes(self):
        self.write("s.yaml", """
cluster: {pools: {p: {count: 4, cpu: 8, memory: 32Gi}}}
workload:
  generate:
    length: 6h
    failures: {mtbf: 5h, repair: 20m}
    streams:
      web: {perHour: 5, cpu: 2, duration: 1h, service: true, priority: 100}
      mpi: {perHour: 6, cpu: 3, count: [2, 4], gang: true, duration: 20m, namespace: [a, b]}
""")
        expected = self.lives("s.yaml", "--seed", "3", "--until", "6h")
        self.podsim("generate", "s.yaml", "--seed", "3", "-o", "t.csv.gz")
        self.assertEqual(self.lives("--trace", "t.csv.gz", "--seed", "3", "--until", "6h", "--set",
                                    "cluster.pools.p={count: 4, cpu: 8, memory: 32Gi}"), expected)
        self.assertNotEqual(self.lives("s.yaml", "--seed", "4", "--until", "6h"), expected)

    def test_the_bundled_trace_is_what_its_recipe_makes(self):
        self.assertEqual(self.podsim("generate", ROOT / "scenarios/web-and-batch/workload.yaml").stdout.splitlines(),
                         gzip.decompress((ROOT / "traces/web-and-batch.csv.gz").read_bytes()).decode().splitlines())
