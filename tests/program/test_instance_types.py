"""Instance types and their prices, and new nodes that resemble the cluster's own."""

import csv
import json
import re

from support.program import ROOT, SHARED, ProgramTest, needs_outside_files

TYPE, ZONE = "node.kubernetes.io/instance-type", "topology.kubernetes.io/zone"
DISK_ZONE = "topology.ebs.csi.aws.com/zone"
UNITS = {"": 1, "m": 1e-3, "k": 1e3, "M": 1e6, "G": 1e9, "Ki": 2**10, "Mi": 2**20, "Gi": 2**30, "Ti": 2**40}


def amount(text):
    number, unit = re.fullmatch(r"([\d.]+)(\w*)", text).groups()
    return float(number) * UNITS[unit]


def node(name, labels=(), **allocatable):
    return {"kind": "Node", "metadata": {"name": name, "labels": dict(labels)},
            "status": {"allocatable": {"cpu": "7910m", "memory": "30500Mi", "pods": "58", **allocatable}}}


def workload(replicas, cpu, kind="Deployment", **spec):
    container = {"name": "c", "resources": {"requests": {"cpu": cpu}}}
    template = {"metadata": {"labels": {"app": "a"}}, "spec": {"containers": [container]}}
    return {"kind": kind, "metadata": {"name": "a"}, "spec": {"replicas": replicas, "template": template, **spec}}


class Case(ProgramTest):
    def scenario(self, objects=(), cluster=(), **pools):
        self.write("objects.json", json.dumps({"kind": "List", "items": [*objects]}))
        files = {"files": ["objects.json"]} if objects else {}
        self.write("trace.csv", "time,cpu,duration\n0,10m,1h\n")
        scenario = {"cluster": {**files, "pools": pools, **dict(cluster)}}
        return self.write("s.yaml", json.dumps(scenario))

    def made_nodes(self, scenario, *flags):
        """Returns each node's labels and amounts, as `convert` writes them, by the node's name."""
        self.podsim("convert", scenario, "--trace", "trace.csv", "-o", "out", *flags)
        nodes = {}
        for text in (self.folder / "out/cluster.yaml").read_text().split("---\n"):
            if re.search(r'^kind: "?Node"?$', text, re.M):
                text, _, capacity = text.replace('"', "").replace("'", "").partition("  capacity:\n")
                fields = dict(re.findall(r"^ +(\S+): (.+)$", text, re.M))
                fields.update((f"whole {key}", value) for key, value in re.findall(r"^ +(\S+): (.+)$", capacity, re.M))
                nodes[fields["name"]] = fields
        return nodes

    def made(self, *flags, objects=(), **pool):
        return self.made_nodes(self.scenario(objects, p={"count": 1, **pool}), *flags)["p-0001"]

    def assert_has(self, fields, expected):
        self.assertEqual({key: fields.get(key) for key in expected}, expected)

    def cost(self, *words):
        """Returns the hourly cost, and the warnings."""
        warnings = self.podsim("run", *words, "--trace", "trace.csv").stderr
        rows = self.query("select value from metrics where name = 'cost_per_hour' order by run_id desc limit 1")
        return round(rows[0][0], 6) if rows and rows[0][0] is not None else None, warnings


class Types(Case):
    def test_a_name_gives_the_size_by_its_clouds_formulas(self):
        # On GKE, 16Gi lose 2662.4Mi to the tiers, 364.7Mi to the kernel and 100Mi to eviction.
        for name, cpu, memory, pods in [("m5.large", "1930m", "6903Mi", "29"),
                                        ("n2-standard-4", "3920m", "13256Mi", "110"),
                                        ("Standard_D4s_v5", "3860m", f"{16384 - 2250 - 100}Mi", "110")]:
            self.assert_has(self.made(instanceType=name), {"cpu": cpu, "memory": memory, "pods": pods, TYPE: name})

    def test_the_results_say_of_which_type_a_node_is_and_when_it_came_and_went(self):
        scenario = self.scenario([node("old")], new={"instanceType": "m5.large", "count": 1})
        self.write("rows.csv", "time,event,name,cpu,memory\n5m,node-join,late,4,8Gi\n")
        self.podsim("run", scenario, "--trace", "rows.csv", "--set", "events=[{at: 10m, remove: old}]", "--until", "1h")
        self.assertEqual(self.query("SELECT name, instance_type, added_s, removed_s FROM nodes ORDER BY name"),
                         [("late", None, 300, None), ("new-0001", "m5.large", 0, None), ("old", None, 0, 600)])

    def test_labels_and_gpus_follow(self):
        self.assert_has(self.made(instanceType="m7g.xlarge"), {
            "kubernetes.io/arch": "arm64", "karpenter.k8s.aws/instance-family": "m7g",
            "karpenter.k8s.aws/instance-generation": "7", "karpenter.sh/capacity-type": "on-demand"})
        self.assertEqual(self.made(instanceType="g5.12xlarge")["nvidia.com/gpu"], "4")

    def test_the_pools_keys_override_the_type(self):
        self.assert_has(self.made(instanceType="m5.large", cpu=1, pods=110, pricePerHour=2),
                        {"cpu": "1", "memory": "6903Mi", "pods": "110", "podsim/price-per-hour": "2"})

    def test_a_dumped_node_of_the_type_beats_the_formulas(self):
        own = node("n", {TYPE: "m6i.2xlarge"}, pods="110")
        self.assert_has(self.made(objects=[own], instanceType="m6i.2xlarge"), {"memory": "30500Mi", "pods": "110"})

    def test_a_file_overrides_and_adds_types(self):
        self.write("t.csv", "name,cpu,memory,pods,allocatable_cpu,price_per_hour\n"
                            "m5.large,2,8Gi,,,0.05\nrack,64,512Gi,250,63,\n")
        self.assert_has(self.made("--catalog", "t.csv", instanceType="m5.large"),
                        {"memory": "6903Mi", "pods": "29", "podsim/price-per-hour": "0.05"})
        self.assert_has(self.made("--catalog", "t.csv", instanceType="rack"),
                        {"cpu": "63", "memory": "512Gi", "pods": "250", "podsim/price-per-hour": None})

    def test_bad_input_is_refused(self):
        scenario = self.scenario(p={"count": 1, "instanceType": "m5.large"})
        self.refused("but the catalog is gcp", "check", scenario, "--catalog", "gcp")
        self.refused("unknown catalog 'amazon'", "check", scenario, "--catalog", "amazon")
        self.refused("unknown instance type 'm5.3xlarge'", "check", scenario,
                     "--set", "cluster.pools.p.instanceType=m5.3xlarge")
        for rows, error in [("a,2,8,", "t.csv:2: memory '8' is too little"), ("a,,8Gi,", "t.csv:2: a type needs"),
                            ("a,2,8Gi,-1", "t.csv:2"), ("a,2,8Gi,\na,2,8Gi,", "t.csv:3: the type a is listed twice")]:
            self.write("t.csv", f"name,cpu,memory,price_per_hour\n{rows}\n")
            self.refused(error, "check", scenario, "--catalog", "t.csv")


class Prices(Case):
    def test_dumped_nodes_and_their_copies_have_list_prices_and_one_warning_says_so(self):
        scenario = self.scenario([node("a", {TYPE: "m6i.2xlarge"}), node("b", {TYPE: "m6i.2xlarge"})])
        cost, warnings = self.cost(scenario)
        self.assertEqual((cost, warnings.count("list prices")), (0.768, 1))
        self.assertEqual(self.cost(scenario, "--set", "cluster.pools.default.count=5")[0], 1.92)
        cost, warnings = self.cost(scenario, "--set", "cluster.pools.default.pricePerHour=1")
        self.assertEqual((cost, warnings.count("list prices")), (2, 0))

    def test_a_spot_node_never_has_the_price_on_demand(self):
        spot = {TYPE: "m5.large", "eks.amazonaws.com/capacityType": "SPOT"}
        scenario = self.scenario([node("a", {TYPE: "m5.large"}), node("b", spot)])
        cost, warnings = self.cost(scenario)
        self.assertIsNone(cost)
        self.assertIn("no spot price for m5.large", warnings)
        self.write("t.csv", "name,cpu,memory,spot_price_per_hour\nm5.large,2,8Gi,0.03\n")
        self.assertEqual(self.cost(scenario, "--catalog", "t.csv")[0], 0.126)
        # The pool keeps its share of spot nodes as it grows.
        self.assertEqual(self.cost(scenario, "--catalog", "t.csv", "--set", "cluster.pools.default.count=6")[0], 0.378)

    def test_an_anonymized_cluster_costs_the_same(self):
        scenario = self.scenario([node("a", {TYPE: "e2-standard-2", "cloud.google.com/gke-spot": "true"})])
        self.made_nodes(scenario, "--anonymize")
        self.assertAlmostEqual(self.cost("--cluster", "out/cluster.yaml")[0], 0.0402, 4)


class NewNodes(Case):
    def size(self, scenario, *flags):
        return self.json("capacity", "size", scenario, "--pool", "new", *flags)["pools"]["new"]

    def test_they_hold_as_many_pods_as_the_clusters_own(self):
        objects = [node("a"), node("b"), workload(170, "10m")]
        scenario = self.scenario(objects, default={"count": 0}, new={"count": 0, "cpu": 2, "memory": "8Gi"})
        self.assertIn("holds 58 pods", self.podsim("check", scenario).stderr)
        self.assertEqual(self.size(scenario), 3)
        self.assertEqual(self.size(scenario, "--set", "cluster.pools.new.instanceType=m6i.large"), 6)

    def test_they_are_spread_over_the_clusters_zones(self):
        objects = [node(zone, {ZONE: zone, DISK_ZONE: zone}, **{"ephemeral-storage": "90Gi"}) for zone in "abc"]
        scenario = self.scenario(objects, new={"count": 3, "cpu": 2, "memory": "8Gi"})
        for flags, zones in [((), "abc"), (("--set", "cluster.zones=[c, b]"), "cbc")]:
            nodes = self.made_nodes(scenario, *flags)
            for number, zone in enumerate(zones, 1):
                self.assert_has(nodes[f"new-000{number}"], {ZONE: zone, DISK_ZONE: zone, "ephemeral-storage": "90Gi"})

    def test_the_loss_of_a_zone_takes_a_third_of_them(self):
        objects = [*(node(zone, {ZONE: zone}) for zone in "abc"), workload(4, "2")]
        scenario = self.scenario(objects, default={"count": 0}, new={"count": 0, "cpu": 2, "memory": "8Gi"})
        self.assertEqual(self.size(scenario, "--survive", "zone"), 6)

    def test_they_have_the_clusters_volume_limit(self):
        claim = {"metadata": {"name": "d"}, "spec": {"accessModes": ["ReadWriteOnce"], "storageClassName": "disk",
                                                     "resources": {"requests": {"storage": "1Gi"}}}}
        objects = [
            node("a"),
            {"kind": "CSINode", "metadata": {"name": "a"},
             "spec": {"drivers": [{"name": "disk.example.com", "allocatable": {"count": 7}}]}},
            {"kind": "StorageClass", "metadata": {"name": "disk"}, "provisioner": "disk.example.com",
             "volumeBindingMode": "WaitForFirstConsumer"},
            workload(40, "50m", "StatefulSet", podManagementPolicy="Parallel", volumeClaimTemplates=[claim])]
        self.assertEqual(self.json("capacity", "size", self.scenario(objects))["nodes"], 6)
        for pool in {"like": "a"}, {"instanceType": "m5.2xlarge"}:
            self.assertEqual(self.size(self.scenario(objects, default={"count": 0}, new={"count": 0, **pool})), 6)


@needs_outside_files
class PublishedFigures(Case):
    def check_cloud(self, cloud, least_families, family_of):
        """Compares every published type of each built-in family. Returns each type's row and node."""
        patterns = re.findall(r'^    \{"([^"]*\*[^"]*)"', (ROOT / f"src/instances/{cloud}.c").read_text(), re.M)
        size = {"aws": r"(?!metal)\w+", "gcp": r"(\d+g?|micro|small|medium)", "azure": r"\d+"}[cloud]
        covered = re.compile("|".join(re.escape(pattern).replace(r"\*", size) for pattern in patterns))
        with open(SHARED / f"data/instances/instances-{cloud}.csv") as file:
            rows = [row for row in csv.DictReader(file) if covered.fullmatch(row["name"]) and row["usd_per_hour"]]
        self.assertGreaterEqual(len({family_of(row["name"]) for row in rows}), least_families)
        self.assertTrue(any(row["gpus"] for row in rows))
        pools = {f"p{i}": {"instanceType": row["name"], "count": 1} for i, row in enumerate(rows)}
        pools |= {f"s{i}": {**pools[f"p{i}"], "spot": {"interruptionsPerHour": 0.01}}
                  for i, row in enumerate(rows) if row.get("spot_usd_per_hour")}
        nodes = self.made_nodes(self.scenario(**pools), "--catalog", cloud)
        for i, row in enumerate(rows):
            made = nodes[f"p{i}-0001"]
            # For shared cores the file has the share that is paid for, while the node reports two.
            cpus = 2 if row["name"] in ("e2-micro", "e2-small", "e2-medium") else row["vcpu"]
            pairs = [(amount(made["whole cpu"]), cpus), (amount(made["whole memory"]) / 2**20, row["memory_mib"]),
                     (made.get("nvidia.com/gpu", 0), row["gpus"] or 0),
                     (made["podsim/price-per-hour"], row["usd_per_hour"])]
            if f"s{i}" in pools:
                pairs.append((nodes[f"s{i}-0001"]["podsim/price-per-hour"], row["spot_usd_per_hour"]))
            for ours, theirs in pairs:
                self.assertAlmostEqual(float(ours), float(theirs), delta=float(theirs) / 100, msg=row["name"])
            if "arch" in row:
                self.assertEqual(made["kubernetes.io/arch"], row["arch"], row["name"])
        return [(row, nodes[f"p{i}-0001"]) for i, row in enumerate(rows)]

    def test_aws(self):
        for row, made in self.check_cloud("aws", 40, lambda name: name.split(".")[0]):
            self.assertEqual(
                (round(amount(made["cpu"]) * 1000), amount(made["memory"]) / 2**20, made["pods"]),
                (int(row["allocatable_cpu_milli"]), int(row["allocatable_memory_mib"]), row["max_pods"]), row["name"])

    def test_gcp(self):
        self.check_cloud("gcp", 12, lambda name: name.split("-")[0])

    def test_azure(self):
        self.check_cloud("azure", 12, lambda name: re.sub(r"\d+", "", name, count=1))
