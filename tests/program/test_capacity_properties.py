"""The rules that every capacity answer keeps, on seeded random clusters, through the command line."""

import json

from program.test_properties import PropertyTest
from support.objects import deployment, listing
from support.random_dumps import RandomCluster

SEEDS = "--seeds", 2


class CapacityProperties(PropertyTest):
    def settle(self, seed, same_size=False):
        """Writes manifests.json and dump.json, and returns the cluster and the dump's objects."""
        cluster = RandomCluster(seed, same_size)
        self.write("manifests.json", listing(*cluster.manifests()))
        self.write("pod.json", json.dumps(deployment("more", 1, "250m")))
        self.podsim("run", "--cluster", "manifests.json", "-o", "settled.db")
        objects = cluster.dump(self.query("SELECT name, node FROM pods", database="settled.db"))
        self.write("dump.json", listing(*objects))
        return cluster, objects

    def ask(self, path, *question):
        done = self.call("capacity", *question, "--cluster", path, "--json", *(() if "fit" in question else SEEDS))
        return {**json.loads(done.stdout), "status": done.returncode}

    def answers(self, path, questions):
        keys = "status", "found", "pools", "cost_per_month", "load", "survives", "fits"
        return [{key: answer.get(key) for key in keys} for answer in (self.ask(path, *words) for words in questions)]

    def test_the_answered_size_holds_when_it_is_run_alone(self):
        def check(seed):
            cluster, _ = self.settle(seed)
            repack = cluster.chance.choice(((), ("--repack",)))
            types = cluster.chance.choice(((), ("--types", "c6i.large,m6i.xlarge,c6i.4xlarge")))
            survive = cluster.chance.choice(((), (), ("--survive", "zone")))
            answer = self.ask("dump.json", "size", *repack, *types, *survive)
            self.assertIs(answer["found"], True, answer["message"])
            sized = ["--cluster", "dump.json", *repack, *SEEDS]
            for pool, count in answer["pools"].items():
                sized += "--set", f"cluster.pools.{pool}.count={count}"
            for choice in answer.get("type_choices", ()):
                if choice["ranked"] and not choice["ranked"][0]["keeps_nodes"]:
                    kind = choice["ranked"][0]["instance_type"]
                    sized += "--set", f"cluster.pools.{choice['pool']}.instanceType={kind}"
            # The first days of 2024 have every overlap of these schedules.
            self.podsim("run", *sized, "--until", "3d", "--require", "pods_never_placed<=0",
                        "--require", "wait_max_s<=0", "--require", f"cost_per_month<={answer['cost_per_month'] + 0.01}")
            if survive:
                self.podsim("capacity", "survive", *sized, "--lose", "zone", "--require", "workloads_short<=0")
        self.for_seeds(5, check)

    def test_a_stuck_pod_changes_no_answer(self):
        def check(seed):
            cluster, objects = self.settle(seed)
            self.write("stuck.json", listing(*objects, *cluster.stuck_pod()))
            flags = cluster.chance.choice(((), ("--repack",), ("--types", "c6i.xlarge,m6i.2xlarge")))
            questions = ("size", *flags), ("headroom",), ("survive",), ("fit", "--pod", "pod.json")
            self.assertEqual(self.answers("stuck.json", questions), self.answers("dump.json", questions))
        self.for_seeds(4, check)

    def test_manifests_and_their_settled_dump_give_the_same_answer(self):
        """Which pods a node has is chance, so the pods are of one size, and pack alike wherever they are."""
        def check(seed):
            self.settle(seed, same_size=True)
            questions = ("size", "--repack"), ("headroom",), ("survive",), ("fit", "--pod", "pod.json")
            self.assertEqual(self.answers("dump.json", questions), self.answers("manifests.json", questions))
        self.for_seeds(4, check)

    def test_a_verdict_that_lacks_a_volume_is_unknown(self):
        def check(seed):
            cluster, objects = self.settle(seed)
            pod = cluster.chance.choice([item for item in objects if item["kind"] == "Pod"])
            pod["spec"]["volumes"] = [{"name": "v", "persistentVolumeClaim": {"claimName": "data"}}]
            self.write("dump.json", listing(*objects))
            size = self.ask("dump.json", "size", "--survive", "zone")
            self.assertEqual((size["found"], size["survives"], size["status"]), (None, None, 3))
            for question in ("survive", "--require", "workloads_short<=0"), ("headroom", "--survive", "zone"):
                answer = self.ask("dump.json", *question)
                self.assertEqual(answer["status"], 3)
                # At a lower load than today's, the pod with the volume may be gone.
                if answer.get("load", 1) >= 1:
                    self.assertIsNot(answer["survives"], True)
            self.assertIn("kubectl get pvc,pv", " ".join(self.call(
                "capacity", "size", "--cluster", "dump.json", "--survive", "zone", *SEEDS).stdout.split()))
        self.for_seeds(2, check)
