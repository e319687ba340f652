"""Input past a stated limit is refused by name, before it can use much memory or processor time."""

import gzip
import re
import resource
import subprocess

from support.program import DEMO, PODSIM, ROOT, ProgramTest

POOL = "--set", "cluster.pools.p={count: 2, cpu: 4, memory: 8Gi}"


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))


def deployment(name, replicas):
    return f"""---
kind: Deployment
metadata: {{name: {name}}}
spec:
  replicas: {replicas}
  selector: {{matchLabels: {{app: {name}}}}}
  template: {{metadata: {{labels: {{app: {name}}}}}, spec: {{containers: [{{name: c}}]}}}}
"""


class Limits(ProgramTest):
    def past(self, limit, *words):
        # AddressSanitizer reserves terabytes of addresses.
        is_sanitized = b"__asan_init" in PODSIM.read_bytes()
        done = subprocess.run([PODSIM, *map(str, words)], cwd=self.folder, capture_output=True, text=True,
                              preexec_fn=None if is_sanitized else cap, timeout=120)
        self.skip_if_left_out(done.stderr)
        self.assertEqual(done.returncode, 2, done.stderr)
        self.assertRegex(done.stderr, rf"limit of {limit}\b")
        self.assertIn("hint: ", done.stderr)
        if (self.folder / "results/podsim.db").exists():
            self.assertEqual(self.query("SELECT id FROM runs WHERE status = 'complete'"), [])
        manual = (ROOT / "docs/inputs.md").read_text().partition("## Limits")[2]
        self.assertIn(str(limit), re.findall(r"\d+(?:[PE]i)?", manual.replace(",", "")))

    def past_in_trace(self, limit, text, *words):
        self.past(limit, "run", *POOL, "--trace", self.write("t.csv", text), *words)

    def past_in_cluster(self, limit, text):
        self.past(limit, "run", *POOL, "--cluster", self.write("c.yaml", text))

    def test_nesting(self):
        self.past_in_cluster(100, '{"kind": "Node", "spec": ' + "[" * 1000000)
        self.past_in_cluster(100, "kind: Node\nspec: " + "[" * 1000000)
        self.past_in_cluster(100, "kind: Node\nspec:\n" + "- " * 100000)
        self.past(100, "run", self.write("s.yaml", "cluster: " + "{a: " * 100000))
        self.write("deep/" + "d/" * 20 + "c.yaml", "kind: Node")
        self.past(16, "run", "--cluster", "deep")

    def test_aliases(self):
        levels = "".join(f"l{n + 1}: &l{n + 1} [{', '.join([f'*l{n}'] * 10)}]\n" for n in range(12))
        self.past_in_cluster(1000000, "kind: Node\nl0: &l0 x\n" + levels)
        self.past(1000000, "run", self.write("s.yaml", "l0: &l0 x\n" + levels))
        self.past(1000000, "run", self.write("s.yaml", f"l0: &l0 {'x' * 1000000}\nl1: [{'*l0, ' * 100000}]"))

    def test_lines_and_values_of_gigabytes(self):
        gigabytes = gzip.compress(b"x" * (1 << 24)) * 200
        for start in b"time,name\n0,", b'time,name\n0,"':
            self.past_in_trace(1, gzip.compress(start) + gigabytes)
        self.past_in_trace(1, gzip.compress(b'time,name\n0,"') + gzip.compress(b"x\n" * (1 << 23)) * 200)
        for start in b"kind: Node\nspec: ", b'{"kind": "Node", "spec": "':
            self.past_in_cluster(16, gzip.compress(start) + gigabytes)
        self.past_in_cluster(16, gzip.compress(b'{"spec": [') + gzip.compress(b"0," * (1 << 23)) * 200)

    def test_nodes(self):
        self.past(1000000, "run", "--set", "cluster.pools.p={count: 1000001, cpu: 1}")
        self.past(1000000, "run", "--set", "cluster.pools={p: {count: 600000, cpu: 1}, q: {count: 600000, cpu: 1}}")
        self.past(1000000, "run", DEMO, "--set", "cluster.pools.general.max=2000000000")

    def test_replicas_and_pods(self):
        self.past_in_cluster(1000000, deployment("web", 2000000000))
        self.past_in_cluster(10000000, "".join(deployment(f"web{n}", 1000000) for n in range(11)))
        self.past(1000000, "run", *POOL, "--cluster", self.write("c.yaml", deployment("web", 1)),
                  "--set", "events=[{at: 1, scale: {workload: web, replicas: 2000000}}]")
        self.past(10000000, "run", *POOL, "--cluster", self.write("c.yaml", deployment("web", 1000)), "--load", "90000")
        self.past_in_trace(1000000, "time,cpu,count\n0,1,2000000000\n")
        self.past(100000000, "generate", "--length", "1000d", "--per-hour", "1000000", "--cpu", "1")
        self.past(100000, "run", DEMO, "--load", "1e9")
        self.past(100, "run", DEMO, "--fill", "1000")

    def test_a_few_words_that_stand_for_too_much_work(self):
        self.past(1000000, "compare", DEMO, "--sweep", "weights.NodeResourcesFit=1..9000", "--seeds", "1000")
        self.past(1000000, "run", *POOL, "--cluster", self.write("c.yaml", deployment("web", 100)), "--load", "50000")
        self.past(100000000, "run", DEMO, "--load", "90000")
        pool = "cluster.pools.p={count: 5000, cpu: 4, memory: 8Gi%s}"
        self.past(10000000, "run", "--set", pool % "", "--set", "failures.random={mtbf: 1m, repair: 1s}",
                  "--until", "365d")
        self.past(10000000, "run", "--set", pool % ", spot: {interruptionsPerHour: 10}", "--until", "365d")
        self.past(10000000, "run", ROOT / "scenarios/policies/descheduler.yaml", "--set", "descheduler.interval=1s",
                  "--until", "365d")
        cron_job = ("{kind: CronJob, metadata: {name: c}, spec: {schedule: '* * * * *', "
                    "jobTemplate: {spec: {template: {spec: {containers: [{name: c}]}}}}}}")
        self.past(10000000, "run", *POOL, "--cluster", self.write("c.yaml", cron_job), "--until", "36500d")

    def test_sweeps(self):
        self.past(10000, "compare", DEMO, "--sweep", "seed=1..2000000000")
        self.past(10000, "compare", DEMO, *(f"--sweep=weights.{key}=1..100" for key in "abcdefgh"))
        self.past(1000000, "compare", DEMO, "--sweep", "weights.NodeResourcesFit=1..100", "--seeds", "100000")
        self.past(100000, "run", DEMO, "--seeds", "2000000000")
        self.past(100, "run", DEMO, "--slices", "1000")
        self.past(100, "capacity", "size", ROOT / "scenarios/shop.yaml", "--loads", "1..200")

    def test_quantities_and_times(self):
        self.past_in_trace("4Pi", "time,memory\n0,7Ei\n")
        self.past_in_trace("4Pi", "time,cpu\n0,1e30\n")
        self.past_in_trace(1000, "time,cpu,duration\n0,1,400000d\n")
        self.past_in_trace(1000, "time,cpu\n0,1\n1e30,1\n")
        resources = ", ".join(f"example.com/r{n}: 1" for n in range(70))
        self.past_in_cluster(64, f"{{kind: Node, metadata: {{name: n}}, status: {{allocatable: {{{resources}}}}}}}")
        self.past(10000000, "run", DEMO, "--set", "weights.NodeResourcesFit=2000000000")

    def test_sums(self):
        containers = ", ".join(f"{{name: c{n}, resources: {{requests: {{memory: 4Pi}}}}}}" for n in range(4096))
        self.past_in_cluster("4Pi", f"{{kind: Pod, metadata: {{name: p}}, spec: {{containers: [{containers}]}}}}")
        self.past("2Ei", "run", "--set", "cluster.pools.p={count: 5000, cpu: 1, memory: 4Pi}")
        self.past_in_trace("2Ei", "time,memory,node,count\n0,4Pi,p-0001,4096\n")
        self.past_in_trace("2Ei", "time,memory,group,count\n0,4Pi,gang,4096\n")
        self.past("2Ei", "explain", *POOL, "--trace", "t.csv", "--pod", "last")
        for name in "memory", "example.com/disk":
            self.past_in_cluster("2Ei", deployment("web", 5000).replace(
                "name: c", f"name: c, resources: {{limits: {{{name}: 4Pi}}}}"))
        self.past_in_trace(2000, "time,name,duration,after\n0,a,300000d,\n0,b,300000d,a\n0,c,300000d,b\n")

    def test_sums_just_within_the_limit_are_right_in_every_architecture(self):
        rows = "".join(f"{n},4Pi,1h,{'ab'[n % 2]},250\n" for n in range(2))
        self.write("t.csv", "time,memory,duration,namespace,count\n" + rows + "7200,4Pi,1h,a,500\n")
        variants = self.json("compare", "--set=cluster.pools.p={count: 512, cpu: 1, memory: 4Pi}", "--trace=t.csv",
                             "--sweep", "architecture=monolithic,shared-state,mesos,yarn,poseidon", "--seeds", "1",
                             "--until", "4h")["variants"]
        self.assertEqual([round(variant["metrics"]["memory_allocation"]["mean"] * 4 * 512) for variant in variants],
                         [1000] * 5)
