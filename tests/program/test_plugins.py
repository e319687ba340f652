"""Plugins that are built against the public header and loaded with --plugin."""

import json
import subprocess

from support.program import ROOT, ProgramTest

EXAMPLE = ROOT / "examples/plugin"
TRACE = "time,event,name,cpu,memory,gpu,zone,priority,duration\n0,node-join,a,4,8Gi,2,west,,\n0,node-join,b,8,8Gi,,,,\n"
HOOK = "(struct podsim_host *host, const struct podsim_pod *pod, const struct podsim_node *node)"


class Plugins(ProgramTest):
    def compile(self, source):
        subprocess.run(["cc", "-shared", "-fPIC", "-I", ROOT / "include", source, "-o", self.folder / "p.so"],
                       check=True)
        return "--plugin", "p.so"

    def plugin(self, members, code="", head='.version = PODSIM_PLUGIN_VERSION, .name = "Own"'):
        return self.compile(self.write("p.c", f"""#include <podsim/plugin.h>\n#include <stdio.h>\n#include <string.h>
            {code}\nconst struct podsim_plugin podsim_plugin = {{{head}, {members}}};"""))

    def enabled(self, **points):
        config = {"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration",
                  "profiles": [{"plugins": points or {"multiPoint": {"enabled": [{"name": "Own"}]}}}]}
        return "--config", self.write("c.json", json.dumps(config))

    def trace(self, rows):
        return "--trace", self.write("t.csv", TRACE + rows)

    def test_the_example_saves_gpus_in_either_engine(self):
        words = (EXAMPLE / "scenario.yaml", *self.compile(EXAMPLE / "keep_gpus_free.c"))
        kept = self.json("compare", *words)["variants"][1]
        self.assertEqual(kept["differences"]["gpu_allocation_final"]["finding"], "better")
        self.podsim("compare", *words, "--engine", "reference", "-o", "reference.db")
        self.assertEqual(self.dump("reference.db")["metrics"], self.dump("results/podsim.db")["metrics"])
        self.assertIn("KeepGpusFree", self.podsim("plugins", *words[1:]).stdout)
        self.refused("penaltyPerGpu must be", "compare", *words, "--set", "args.KeepGpusFree.penaltyPerGpu=x")
        self.refused("penaltyPerGpu", "compare", *words, "--set", "args.KeepGpusFree.penalty=1")

    def test_a_scenario_alone_loads_nothing(self):
        self.compile(EXAMPLE / "keep_gpus_free.c")
        self.refused("--plugin", "compare", EXAMPLE / "scenario.yaml")
        self.refused("plugin", "run", self.write("s.yaml", "plugin: [p.so]"), *self.trace(""))

    def test_a_filter_sees_the_pod_the_node_and_its_pods(self):
        plugin = self.plugin(".filter = filter", f"""static const char *filter{HOOK} {{
            static char text[200];
            const struct podsim_pod *first = host->pod_on_node(host, node, 0);
            if (strcmp(pod->name, "p"))
                return NULL;
            sprintf(text, "%g %d %ld %s %ld %ld %d %s %s", host->now_s, pod->priority, pod->requests.millicpu,
                    host->node_label(host, node, "kubernetes.io/hostname"), node->requested.millicpu,
                    host->node_allocatable(host, node, "nvidia.com/gpu"),
                    node->card_count ? node->card_milli_taken[0] : -1, *node->zone ? node->zone : "-",
                    first ? first->name : "-");
            return text;
        }}""")
        first = self.podsim("explain", *self.trace("1,pod,q,1,1Gi,0.25,,,\n5,pod,p,2,1Gi,,,-7,\n"), *plugin,
                            *self.enabled(), "--pod", "p", "--json").stdout.splitlines()[0]
        self.assertEqual({name: node["reasons"] for name, node in json.loads(first)["nodes"].items()},
                         {"a": ["5 -7 2000 a 1000 2000 250 west q"], "b": ["5 -7 2000 b 0 0 -1 - -"]})

    def test_a_score_out_of_range_fails_the_attempt_unless_it_is_normalised(self):
        code = f"static int64_t score{HOOK} {{ return -node->allocatable.millicpu; }}"
        words = ("run", *self.trace("1,pod,p,1,1Gi,,,,5\n"), "--set", "weights.Own=9")
        self.assertIn("returns an invalid score", self.podsim(*words, *self.plugin(".score = score", code)).stderr)
        self.podsim(*words, *self.plugin(".score = score, .flags = PODSIM_NORMALIZE", code))
        self.assertEqual(self.query("SELECT node FROM pods ORDER BY run_id"), [(None,), ("a",)])

    def test_queue_order_decides_who_goes_first(self):
        plugin = self.plugin(".queue_order = order", """static int64_t order(struct podsim_host *host,
            const struct podsim_pod *pod) { return pod->requests.millicpu; }""")
        config = self.enabled(queueSort={"disabled": [{"name": "*"}], "enabled": [{"name": "Own"}]})
        self.podsim("run", *self.trace("1,pod,large,8,1Gi,,,,5\n1,pod,small,5,1Gi,,,,5\n"), *plugin, *config)
        self.assertEqual(self.query("SELECT name FROM pods ORDER BY bound_s"), [("small",), ("large",)])

    def test_count_pod_follows_arrivals_and_departures(self):
        plugin = self.plugin(".filter = filter, .count_pod = count", f"""
            static void count{HOOK[:-1]}, int sign) {{ host->state = (char *)host->state + sign; }}
            static const char *filter{HOOK} {{ return host->state ? "one at a time" : NULL; }}""")
        self.podsim("run", *self.trace("1,pod,p,1,1Gi,,,,50\n2,pod,q,1,1Gi,,,,5\n"), *plugin, *self.enabled())
        self.assertEqual(self.query("SELECT bound_s FROM pods ORDER BY 1"), [(1,), (51,)])

    def test_what_is_no_plugin_is_refused(self):
        trace = self.trace("")
        self.refused("cannot load the plugin", "run", *trace, "--plugin", "t.csv")
        self.refused("does not define podsim_plugin", "run", *trace, *self.compile(self.write("e.c", "int x;")))
        for part, head in (("is for version 2", '.version = 2, .name = "Own"'), ("no proper name", ".version = 1"),
                           ("already a plugin called", '.version = 1, .name = "NodePorts"'),
                           ("no hook that decides", '.version = 1, .name = "Own"')):
            self.refused(part, "run", *trace, *self.plugin("", head=head))
