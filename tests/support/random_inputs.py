"""A whole random scenario: its files, the settings that choose and read them, and the settings of the simulation."""

import copy
import os

from support.program import LEFT_OUT
from support.random_objects import ZONE, Dice, RandomCluster, make
from support.random_recordings import RandomRecording
from support.random_traces import TRACES
from support.recordings import lines

CONFIGS = ("default", "default", "most-allocated", "bin-packing", "v1.11", "fifo", "random", "data-locality", "borg",
           "fgd",
           "gpu-clustering", "coscheduling", "volcano", "kube-batch", "capacity-scheduling", "target-load-packing")
ARCHITECTURES = ("monolithic", "shared-state", "mesos", "yarn") + (() if "flow" in LEFT_OUT else ("poseidon", "quincy"))
STRATEGIES = {"RemoveDuplicates": "balance", "RemovePodsViolatingTopologySpreadConstraint": "balance",
              "RemovePodsViolatingNodeTaints": "deschedule", "PodLifeTime": "deschedule"}


def merged(first, second):
    both = {key: merged(first[key], value) for key, value in second.items() if isinstance(first.get(key), dict)}
    return copy.deepcopy({**first, **second, **both})


class RandomInputs:
    def __init__(self, seed):
        self.dice = dice = Dice(seed)
        self.is_recorded = dice.chance(0.3)
        self.cluster = RandomCluster(dice, self.is_recorded or dice.chance())
        if self.is_recorded or dice.chance(0.8):
            self.cluster.populate()
        self.files, self.controllers, self.workload = {}, [], {}
        objects = self.add_recording() if self.is_recorded else self.add_trace()
        if dice.chance():
            dice.shuffle(objects)
        self.files["objects.json"] = lines(objects)
        self.inputs = {"cluster": {"files": [name for name in self.files if "/" not in name]},
                       "workload": self.workload}
        if any(name.startswith("traces/") for name in self.files):
            self.workload["traces"] = ["traces"]
        self.settings = self.choose_settings()

    def add_trace(self):
        """Returns the objects of the cluster's files."""
        dice, cluster = self.dice, self.cluster
        files, self.workload = dice.choice(TRACES)(cluster)
        self.files.update({os.path.normpath(f"traces/{name}"): text for name, text in files.items()})
        if files and dice.chance(0.25):
            self.workload.update(dice.some(0.7, **{"from": 300, "to": 1000}))
        if files and not cluster.pods and not cluster.workloads and dice.chance():
            self.workload["sample"] = 0.6
        self.controllers = [one
                            for one in cluster.workloads if one["kind"] in ("Deployment", "StatefulSet", "DaemonSet")]
        spare = cluster.node("spare")
        spare["metadata"]["annotations"]["podsim/template"] = "true"
        return cluster.finish([*cluster.nodes, *cluster.workloads, *cluster.pods, *cluster.surroundings(),
                               *[spare][:dice.pick(0, 0, 1)]])

    def add_recording(self):
        """Each object around the pods is in the recording, in a dump beside it, or in neither."""
        dice, cluster = self.dice, self.cluster
        recording, recorded, dumped = RandomRecording(cluster), [], []
        for one in cluster.finish([*cluster.workloads, *cluster.surroundings()]):
            dice.pick(recorded, recorded, dumped, dumped, []).append(one)
        write = dice.pick(recording.audit_log, recording.watches, recording.history)
        self.files.update({f"traces/{name}": text for name, text in write(recorded).items()})
        if dice.chance(0.4):
            dumped += [*cluster.finish(cluster.nodes), *cluster.pods]
        for kind, name in ("Deployment", "added"), ("DaemonSet", "probe"):
            if dice.chance(0.3):
                template = {"metadata": {"labels": {"app": name}}, "spec": {"containers": [cluster.container(name)]}}
                self.controllers.append(make(kind, name, "default", spec={"replicas": 2, "template": template}))
        if dice.chance(0.2):
            pod = cluster.pod("by-hand-p", "lab", {"metadata": {}, "spec": {"containers": [cluster.container("hand")]}},
                              dice.pick(None, ("ReplicaSet", "by-hand")))
            del pod["metadata"]["uid"], pod["spec"]["priority"]
            dumped.append(pod)
        return [*dumped, *self.controllers]

    def choose_pools(self):
        dice, pools = self.dice, {}
        if dice.chance(0.4):
            pools["default"] = dice.pick({"min": 1, "max": 9}, {"min": 1, "max": 9}, {"count": dice.randint(1, 8)}, {})
        if dice.chance(0.4):
            pools["added"] = {
                **dice.pick({"count": 2}, {"max": 3}, {"count": 1, "max": 4}),
                **dice.pick({"cpu": 8, "memory": "32Gi", "zones": ["east", "west"], **dice.some(gpu=2, gpuModel="T4")},
                            {"like": self.cluster.node_names[0]}), **dice.some(labels={"tier": "gold"})}
        elif self.workload and dice.chance(0.1):
            pools["sized"] = {"load": 0.8}
        for pool in pools.values():
            pool.update(dice.some(0.8, pricePerHour=0.5),
                        **dice.some(0.2, bootTime=45, spot={"interruptionsPerHour": 2}),
                        **dice.pick({}, {"idleWatts": 50, "peakWatts": 200}))
        return pools

    def choose_events(self):
        dice = self.dice
        events = [{"at": dice.randint(0, 900), dice.pick("fail", "drain", "cordon", "remove", "upgrade"):
                   dice.pick({"count": 1}, {"largest": 1})} for _ in range(dice.pick(0, 0, 1, 2))]
        for one in self.controllers:
            name = "/".join((one["metadata"]["namespace"], one["kind"], one["metadata"]["name"]))
            if dice.chance(0.2):
                events.append({"at": dice.randint(0, 900), "roll": name})
            if one["kind"] != "DaemonSet" and dice.chance(0.2):
                events.append({"at": dice.randint(0, 900), "scale": {"workload": name, "replicas": 4}})
        return events

    def choose_scheduler(self):
        dice = self.dice
        if dice.chance(0.75):
            return {"config": dice.choice(CONFIGS)}
        schedulers = dice.pick(2, [{"name": "service", "takes": {"kind": "service"}}, {"name": "batch"}])
        architecture = dice.choice(ARCHITECTURES)
        if architecture in ("poseidon", "quincy"):
            return {"architecture": architecture}
        return {"architecture": architecture, "schedulers": schedulers,
                "decisionTime": {"perJob": "2s", "perPod": "50ms"}}

    def choose_settings(self):
        dice, strategy = self.dice, self.dice.choice(list(STRATEGIES))
        arguments = {"maxPodLifeTimeSeconds": 300} if strategy == "PodLifeTime" else {}
        policy = {"apiVersion": "descheduler/v1alpha2", "kind": "DeschedulerPolicy", "profiles": [{
            "name": "tidy", "pluginConfig": [{"name": strategy, "args": arguments}],
            "plugins": {STRATEGIES[strategy]: {"enabled": [strategy]}}}]}
        settings = {
            "cluster": {"pools": self.choose_pools(), **dice.some(0.15, repack=True),
                        **dice.some(0.07, poolLabel=dice.pick(ZONE, ZONE, "nvidia.com/gpu.product"))},
            "workload": {**dice.some(0.25, load=dice.pick(0.7, 1.6)), **dice.some(0.1, resubmit=False)},
            "events": self.choose_events(), **self.choose_scheduler(), **dice.some(0.7, until="35m"),
            **dice.some(0.25, seed=dice.randint(2, 99), descheduler={"policy": policy},
                        pods=dice.some(startup=10, shutdown=dice.pick(1, 60), jobDuration=90)),
            **dice.some(0.1, usage={"pods": {"cpu": {"mean": 0.6, "sd": 0.2}}}, takeAllPods=True, engine="reference",
                        failures=dice.pick({"model": "instant"}, {"random": {"mtbf": "1h", "repair": "8m"}})),
            **dice.some(0.05, warmup=100, slices=2, startDate="2025-05-05T10:00:00Z")}
        if dice.chance(0.03):
            settings = {"workload": {"fill": 1.2}, "config": dice.pick("fgd", "default"), "cluster": {"pools": {}}}
        return settings

    def input_depends_on_pools(self):
        """Samples, generated workloads, and traces that bring nodes only if there are none, look at the pools."""
        return bool({"sample", "generate", "assume"} & set(self.workload))

    def settings_for_replay(self):
        """A sample has shrunk the pools, so its replay is given the smaller sizes."""
        settings = copy.deepcopy(self.settings)
        for pool in settings["cluster"]["pools"].values() if "sample" in self.workload else ():
            pool.update({key: max(round(pool[key] * self.workload["sample"]), 1)
                         for key in ("count", "min", "max") if key in pool})
        return settings
