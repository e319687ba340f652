"""Every hook, helper, field and flag of include/podsim/plugin.h, seen through a plugin that logs what it is given."""

import json
import subprocess

from support.program import ROOT, ProgramTest

PLUGIN = r"""
#include <podsim/plugin.h>
#include <stdio.h>
#include <string.h>

#define SAY(...) (fprintf(host->state, __VA_ARGS__), fputc('\n', host->state))
#define HOOK struct podsim_host *host, const struct podsim_pod *pod, const struct podsim_node *node
#define AMOUNTS(r) (r).millicpu, (r).memory_bytes >> 30, (r).gpu_milli, (r).pods

static const char *text(const char *given) { return given ? given : "NULL"; }

static const char *start(struct podsim_host *host)
{
    if (host->state || host->argument(host, "refuse"))
        return "told to refuse";
    host->state = fopen("log", "a");
    SAY("start %s %s %s", text(host->argument(host, "word")), text(host->argument(host, "list")),
        text(host->argument(host, "absent")));
    return NULL;
}

static void stop(struct podsim_host *host)
{
    SAY("stop");
    fclose(host->state);
}

static const char *filter(HOOK)
{
    const char *p = pod->name, *n = node->name;
    SAY("filter %s %s %g", p, n, host->now_s);
    SAY("pod %s %s %d %ld %ld %ld %ld", p, pod->namespace_name, pod->priority, AMOUNTS(pod->requests));
    SAY("node %s %s %u '%s' %ld %ld %ld %ld / %ld %ld %ld %ld, cards %zu %d", p, n, node->id, node->zone,
        AMOUNTS(node->requested), AMOUNTS(node->allocatable), node->card_count,
        node->card_count ? node->card_milli_taken[0] : -1);
    SAY("labels %s %s %s %s", p, n, text(host->pod_label(host, pod, "app")),
        text(host->node_label(host, node, "disk")));
    for (const char *const *r = (const char *[]){"cpu", "pods", "example.com/dongle", "unknown", NULL}; *r; r++)
        SAY("resource %s %s %s %ld %ld %ld", p, n, *r, host->pod_request(host, pod, *r),
            host->node_requested(host, node, *r), host->node_allocatable(host, node, *r));
    const struct podsim_pod *other;
    for (size_t i = 0; (other = host->pod_on_node(host, node, i)); i++)
        SAY("on %s %s %s %s", p, n, other->name, text(host->pod_label(host, other, "app")));
    SAY("usage %s %s %g %g", p, n, node->measured_millicpu, node->measured_bytes);
    SAY("chance %s %s %.17g", p, n, host->chance(host, pod, node));
    return strncmp(p, "unwanted", 8) ? NULL : "not wanted";
}

static int64_t score(HOOK) { return node->allocatable.millicpu / SCORE_DIVISOR; }

static int64_t queue_order(struct podsim_host *host, const struct podsim_pod *pod) { return pod->requests.millicpu; }

static void count_pod(HOOK, int sign) { SAY("count %s %s %d %g", pod->name, node->name, sign, host->now_s); }

const struct podsim_plugin podsim_plugin = {
    PODSIM_PLUGIN_VERSION, FLAGS, "Logger", "logs its calls", (const char *const[]){"word", "list", "refuse", NULL},
    start, stop, filter, score, SORTS ? queue_order : NULL, count_pod,
};
"""

CLUSTER = """
{kind: Node, metadata: {name: a, labels: {disk: ssd, topology.kubernetes.io/zone: west}},
 status: {allocatable: {cpu: 4, memory: 8Gi, pods: 10, nvidia.com/gpu: 2, example.com/dongle: 5}}}
---
{kind: Node, metadata: {name: b}, status: {allocatable: {cpu: 8, memory: 16Gi, pods: 20}}}
"""

PODS = """
---
{kind: Pod, metadata: {name: old, labels: {app: db}}, spec: {nodeName: a, containers: [{name: c, resources:
 {requests: {cpu: 1, memory: 2Gi, nvidia.com/gpu: 1, example.com/dongle: 2}}}]}}
---
{kind: Pod, metadata: {name: p, namespace: shop, uid: p, labels: {app: web}}, spec: {priority: 7, containers:
 [{name: c, resources: {requests: {cpu: 500m, memory: 1Gi, example.com/dongle: 3}}}]}}
"""


class PluginHeader(ProgramTest):
    def build(self, flags="0", sorts=False, divisor=100):
        """Returns the words that load the plugin, and make it the only filter and score."""
        subprocess.run(["cc", "-shared", "-fPIC", "-I", ROOT / "include", f"-DFLAGS={flags}", f"-DSORTS={sorts:d}",
                        f"-DSCORE_DIVISOR={divisor}", self.write("p.c", PLUGIN), "-o", self.folder / "p.so"],
                       check=True)
        points = ["filter", "score"] + ["queueSort"] * sorts
        config = {"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration", "profiles": [{
            "plugins": {point: {"disabled": [{"name": "*"}], "enabled": [{"name": "Logger"}]} for point in points},
            "pluginConfig": [{"name": "Logger", "args": {"word": "hello", "list": [1, 2]}}]}]}
        return "--plugin", "p.so", "--config", self.write("c.json", json.dumps(config))

    def inputs(self, pods="", trace=None):
        return ("--cluster", self.write("cluster.yaml", CLUSTER + pods),
                *(("--trace", self.write("t.csv", trace)) if trace else ()))

    def run_logged(self, *words):
        self.write("log", "")
        self.podsim("run", *words)

    def logged(self, start):
        """The rest of each line of the log that begins with these words."""
        lines = (self.folder / "log").read_text().splitlines()
        return [line[len(start):].strip() for line in lines if (line + " ").startswith(start + " ")]

    def test_start_gets_the_arguments_and_each_start_has_its_stop(self):
        self.run_logged(*self.inputs(PODS), *self.build())
        starts = self.logged("start")
        self.assertEqual({line.replace(", ", ",") for line in starts}, {"hello [1,2] NULL"})
        self.assertEqual(len(self.logged("stop")), len(starts))

    def test_start_can_refuse_its_arguments(self):
        self.refused("Logger refuses its arguments: told to refuse", "run", *self.inputs(PODS), *self.build(),
                     "--set", "args.Logger.refuse=1")

    def test_the_summary_is_listed(self):
        self.assertIn("logs its calls", self.podsim("plugins", *self.build()[:2]).stdout)

    def test_filter_sees_every_field_and_helper(self):
        self.run_logged(*self.inputs(PODS), *self.build())
        self.assertEqual(set(self.logged("pod p")), {"shop 7 500 1 0 1"})
        self.assertEqual(self.logged("node p"), ["a 0 'west' 1000 2 1000 1 / 4000 8 2000 10, cards 2 1000",
                                                 "b 1 '' 0 0 0 0 / 8000 16 0 20, cards 0 -1"])
        self.assertEqual(self.logged("labels p"), ["a web ssd", "b web NULL"])
        self.assertEqual(self.logged("resource p a"),
                         ["cpu 500 1000 4000", "pods 1 1 10", "example.com/dongle 3 2 5", "unknown 0 0 0"])
        self.assertEqual(self.logged("on p"), ["a old db"])

    def test_filter_sees_the_node_without_the_victims_of_a_preemption(self):
        self.run_logged(*self.inputs(PODS.replace("name: p,", "name: unwanted,")), *self.build())
        self.assertEqual(self.logged("resource unwanted a cpu")[0], "500 1000 4000")
        self.assertIn("500 0 4000", self.logged("resource unwanted a cpu"))
        self.assertEqual(len(self.logged("on unwanted a old")), len(self.logged("filter unwanted a")))

    def test_the_reason_and_the_scores_are_explained(self):
        def nodes(pod, **options):
            out = self.podsim("explain", *self.inputs(trace="time,name,cpu\n1,p,1\n1,unwanted,1\n"),
                              *self.build(**options), "--pod", pod, "--json").stdout
            return json.loads(out.splitlines()[0])["nodes"]

        def scores(**options):
            return {name: node["scores"]["Logger"] for name, node in nodes("p", **options).items()}

        self.assertEqual(nodes("unwanted")["a"]["reasons"], ["not wanted"])
        self.assertEqual(scores(), {"a": 40, "b": 80})
        self.assertEqual(scores(flags="PODSIM_NORMALIZE", divisor=1), {"a": 0, "b": 100})

    def test_queue_order_sorts_and_count_pod_follows(self):
        self.run_logged(*self.inputs(trace="time,name,cpu,duration\n5,large,2,10\n5,small,1,20\n"),
                        *self.build(sorts=True))
        self.assertEqual(self.logged("count"), ["small b 1 5", "large b 1 5", "large b -1 15", "small b -1 25"])

    def test_chance_follows_from_the_seed_the_pod_and_the_node(self):
        words = (*self.inputs(trace="time,name,cpu\n1,p,1\n1,q,1\n"), *self.build())

        def draws(*more):
            self.run_logged(*words, *more)
            return [float(line.split()[2]) for line in self.logged("chance")]

        first, other = draws("--seed", 1), draws("--seed", 2)
        self.assertEqual(draws("--seed", 1, "--engine", "reference", "-o", "again.db"), first)
        self.assertEqual(len({draw for draw in first + other if 0 <= draw < 1}), 8)

    def test_usage_is_shown_only_with_its_flag(self):
        inputs = self.inputs(trace="time,name,cpu,memory,cpu_usage,memory_usage,node\n0,old,2,1Gi,500m,4096,a\n"
                                   "90,p,1,1Gi,,,\n")
        self.run_logged(*inputs, *self.build(flags="PODSIM_READS_USAGE"))
        self.assertEqual(self.logged("usage p"), ["a 500 4096", "b 0 0"])
        self.run_logged(*inputs, *self.build())
        self.assertEqual(self.logged("usage p"), ["a -1 -1", "b -1 -1"])

    def test_a_pure_filter_is_not_asked_about_a_second_pod_like_one_that_failed(self):
        inputs = self.inputs(trace="time,name,cpu\n1,unwanted1,1\n1,unwanted2,1\n")
        self.run_logged(*inputs, *self.build())
        self.assertIn("a 1", self.logged("filter unwanted2"))
        self.run_logged(*inputs, *self.build(flags="PODSIM_FILTER_IS_PURE"))
        self.assertIn("a 1", self.logged("filter unwanted1"))
        self.assertEqual(self.logged("filter unwanted2"), [])
