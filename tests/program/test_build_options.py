"""A feature works if its build option is on. Otherwise asking for it is refused, with the name of the option."""

import json

from support.extenders import start_extender
from support.program import LEFT_OUT, ProgramTest


class BuildOptions(ProgramTest):
    def command(self, *words):
        trace = self.write("t.csv", "time,cpu\n0,1\n")
        return "run", "--set=cluster.pools.p={count: 2, cpu: 1}", "--trace", trace, *words

    def assert_runs(self, *words):
        self.assertEqual(self.json(*self.command(*words))["metrics"]["pods_never_placed"], 0)

    def assert_follows(self, option, *words):
        if option in LEFT_OUT:
            self.refused(f"built with -D{option}=false", *self.command(*words))
        else:
            self.assert_runs(*words)

    def test_flow(self):
        for architecture in "flow", "poseidon", "quincy":
            self.assert_follows("flow", f"--set=architecture={architecture}")
        self.assert_runs("--set=architecture=yarn")

    def test_extenders(self):
        extender = {"urlPrefix": start_extender(self, prioritize=lambda _: []), "prioritizeVerb": "prioritize",
                    "weight": 1}
        config = self.write("c.json", json.dumps({"apiVersion": "kubescheduler.config.k8s.io/v1",
                                                  "kind": "KubeSchedulerConfiguration", "extenders": [extender]}))
        self.assert_follows("extenders", "--config", config, "--allow-extenders")
        self.assert_runs("--config", config, "--skip-unknown")
