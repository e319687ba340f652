"""Pods that the API server refuses, dumped pods that are not Ready, and budgets that cannot be worked out."""

import itertools

from support.objects import cron_job, deployment, dumped_pod, job, listing, node, pod_spec
from support.program import ROOT, ProgramTest

FAULTS = ROOT / "tests/faults/capacity"
GATE = "--require", "workloads_short<=0"
NOON = "2026-01-01T12:00:00Z"


def named(kind, name, **rest):
    return {"kind": kind, "metadata": {"name": name}, **rest}


def quota(hard, used=None, **spec):
    return named("ResourceQuota", "cap", spec={"hard": hard, **spec}, **({"status": {"used": used}} if used else {}))


def limit_range(kind="Container", **item):
    return named("LimitRange", "range", spec={"limits": [{"type": kind, **item}]})


def budget(app, status=None, generation=1, **spec):
    return {"kind": "PodDisruptionBudget", "metadata": {"name": app, "generation": generation}, "status": status or {},
            "spec": {"selector": {"matchLabels": {"app": app}}, **spec}}


def dumped(workload):
    return {**workload, "metadata": {**workload["metadata"], "uid": workload["metadata"]["name"]}}


def replica(name, on, **status):
    """A dumped pod of the Deployment `web`, if the input has one."""
    pod = dumped_pod(name, 1, on, "web-1")
    pod["metadata"]["labels"] = {"app": "web"}
    return {**pod, "status": status}


def unready(name, on, phase="Running", started=NOON, **container):
    return replica(name, on, phase=phase, startTime=started, conditions=[{"type": "Ready", "status": "False"}],
                   containerStatuses=[{"name": "c", "ready": False, **container}])


def crashing(name, on):
    return unready(name, on, restartCount=40, state={"waiting": {"reason": "CrashLoopBackOff"}})


class Admission(ProgramTest):
    def cluster(self, *objects, nodes=3):
        return "--cluster", self.write("cluster.json", listing(*(node(f"n{i}", 8) for i in range(nodes)), *objects))

    def said(self, *words, **options):
        return " ".join(self.podsim(*words, **options).stdout.split())

    def refusals(self, *words):
        return {row["workload"].split("/")[-1]: (row["pods"], row["reason"])
                for row in self.json("run", *words)["refused"]}

    def last(self, columns, table="pods", order="1"):
        return self.query(f"SELECT {columns} FROM {table} WHERE run_id = (SELECT max(id) FROM runs) ORDER BY {order}")

    def assert_survives_convert(self, cluster, *flags):
        """The converted files give the same metrics, with or without their names."""
        before = self.json("run", *cluster, *flags)["metrics"]
        for number, how in enumerate(((), ("--anonymize",))):
            self.podsim("convert", *cluster, *how, "-o", f"converted{number}")
            after = self.json("run", "--cluster", next((self.folder / f"converted{number}").glob("cluster*")), *flags)
            for metric in "pods_refused", "pods_running_final", "unavailable_replica_s", "drains_unfinished":
                self.assertEqual(after["metrics"][metric], before[metric], metric)


class Quotas(Admission):
    def test_a_refused_pod_never_exists(self):
        scenario = FAULTS / "quota-phantom-pods/scenario.yaml"
        run = self.json("run", scenario)
        counts = [run["metrics"][f"pods_{key}"] for key in ("submitted", "pending_final", "refused")]
        self.assertEqual(counts, [4, 2, 2])
        reason = "exceeded quota: quota, requested: count/pods=1, used: count/pods=4, limited: count/pods=4"
        self.assertEqual(run["refused"], [{"workload": "quota-pending/Deployment/web", "pods": 2, "most_pods": 2,
                                           "already_in_dump": False, "reason": reason}])
        self.assertIn(f"web lacks 2 pods that the API server refuses to create: {reason}", self.said("run", scenario))
        explained = self.json("explain", scenario, "--pod", "web")
        self.assertEqual((explained["result"], explained["message"]), ("refused", reason))

    def test_an_update_at_the_limit_stalls(self):
        self.podsim("run", FAULTS / "quota-roll/scenario.yaml")
        created = [at for at, in self.last("arrived_s") if at > 0]
        self.assertAlmostEqual(created[0], 15 + 0.005 * 2 ** 10, delta=0.1)
        self.assertGreater(created[1] - created[0], 60)

    def test_retries_follow_the_rate_limiters(self):
        """A ReplicaSet's second failure follows its own status update, while the first delay is running."""
        doubling = [0.005, *(min(0.005 * 2 ** n, 1000) for n in range(2, 30))]
        for workload, delays in ((deployment("w", 1, 1), doubling),
                                 (job("w", 1, 5), [min(2 ** n, 60) for n in range(200)])):
            for freed in 1, 100, 5000:
                with self.subTest(kind=workload["kind"], freed=freed):
                    cluster = self.cluster(quota({"pods": 1}), deployment("first", 1, 1), workload)
                    self.podsim("run", *cluster, "--set", "pods.shutdown=0.5",
                                "--set", f"events=[{{at: {freed}, scale: {{workload: first, replicas: 0}}}}]")
                    wanted = next(at for at in itertools.accumulate(delays) if at > freed + 0.5)
                    self.assertAlmostEqual(self.last("arrived_s")[-1][0], wanted, places=4)

    def test_no_answer_counts_a_refused_pod_as_served(self):
        cluster = self.cluster(quota({"requests.cpu": 4}), deployment("web", 6, 1))
        for requirement in "pods_never_placed<=0", "pods_unserved<=1", "pods_unserved_share<=30%", "wait_p99_s<=60":
            self.assertIn("2 pods of default/Deployment/web (exceeded quota: cap",
                          self.podsim("run", *cluster, "--require", requirement, status=3).stderr)
        self.podsim("run", *cluster, "--require", "pods_unserved<=2", "--require", "pods_unserved_share<=34%")
        size = self.json("capacity", "size", *cluster, status=3)
        self.assertRegex(size["message"], "^Nodes are not the cause.*exceeded quota: cap")
        self.assertEqual(self.json("capacity", "size", *cluster, "--require", "pods_unserved<=2")["nodes"], 1)
        loss = self.json("capacity", "survive", *cluster, *GATE, status=3)["losses"][0]
        self.assertEqual(loss["short"], [])
        self.assertIn("exceeded quota: cap", loss["stuck"][0]["reason"])

    def test_headroom_ends_at_the_quota(self):
        answer = self.json("capacity", "headroom", *self.cluster(quota({"pods": 8}), deployment("web", 4, 1)))
        self.assertTrue(2 <= answer["load"] < 2.25, answer["load"])
        self.assertIn("exceeded quota: cap", answer["message"])

    def test_what_the_dump_already_lacked_is_set_apart(self):
        cluster = self.cluster(quota({"pods": 2}), dumped(deployment("web", 3, 1)),
                               replica("a", "n0"), replica("b", "n1"))
        self.assertIn("web already lacks 1 pod in the dump",
                      self.said("run", *cluster, "--require", "pods_unserved<=0"))
        size = self.json("capacity", "size", *cluster)
        self.assertEqual((size["nodes"], size["refused"][0]["already_in_dump"]), (1, True))
        scaled = self.json("run", *cluster, "--set", "controllers.web.replicas=5")
        self.assertEqual(scaled["metrics"]["pods_refused"], 2)
        self.assertIs(self.json("capacity", "survive", *cluster, *GATE)["survives"], True)

    def test_a_pod_on_a_dead_node_counts_until_a_resync(self):
        cluster = self.cluster(quota({"pods": 1}), replica("a", "n0"))
        self.podsim("run", *cluster, "--set", "events=[{at: 0, fail: n0}]", "--until", "1h")
        # The pod is evicted at 45 s, and this is its controller's first retry after the resync at 300 s.
        self.assertAlmostEqual(self.last("arrived_s")[-1][0], 45 + 0.005 * 2 ** 16, delta=0.1)

    def test_the_status_shows_what_the_dump_lacks(self):
        cap = quota({"requests.cpu": 6}, {"requests.cpu": 4})
        for others, refused in (((), 3), ((dumped_pod("p", 1, "n0"),), 3), ((dumped(deployment("old", 4, 1)),), 3),
                                ((dumped_pod("p", 5, "n0"),), 4)):
            self.assertEqual(self.json("run", *self.cluster(cap, *others, deployment("new", 5, 1)))["metrics"]
                             ["pods_refused"], refused)
        self.assert_survives_convert(self.cluster(cap, deployment("new", 5, 1)))

    def test_a_lone_pod_yields_to_dumped_pods_that_are_listed_after_it(self):
        cluster = self.cluster(quota({"pods": 1}), named("Pod", "new", spec=pod_spec(1)), dumped_pod("old", 1, "n0"))
        self.assertEqual(list(self.refusals(*cluster)), ["new"])
        self.assertEqual(self.last("name"), [("old",)])

    def test_counts_of_objects(self):
        cluster = self.cluster(quota({"count/deployments.apps": 1, "secrets": 0}),
                               deployment("a", 0, 1), deployment("b", 2, 1))
        self.assertEqual(self.refusals(*cluster)["b"][0], 2)
        self.assert_survives_convert(cluster)
        cluster = self.cluster(quota({"count/replicasets.apps": 1}), deployment("web", 4, 1))
        self.assertIn("count/replicasets.apps=1",
                      self.refusals(*cluster, "--set", "events=[{at: 9, roll: web}]")["web"][1])
        self.assertEqual(self.last("outcome"), [("running",)] * 4)

    def test_finished_pods_count_until_their_job_is_deleted(self):
        for first, completed in (job("a", 1, 10), 1), (job("a", 1, 10, ttlSecondsAfterFinished=100), 2):
            run = self.json("run", *self.cluster(quota({"count/pods": 1}), first, job("b", 1, 10)), "--until", "1h")
            self.assertEqual(run["metrics"]["pods_completed"], completed)
        cluster = self.cluster(quota({"count/pods": 1, "count/jobs.batch": 1}), cron_job("c", "*/10 * * * *", 1, 10))
        self.assertEqual(self.refusals(*cluster, "--until", "1h"), {})

    def test_a_claim_that_is_refused_stops_its_pods(self):
        claim = named("PersistentVolumeClaim", "data",
                      spec={"storageClassName": "fast", "resources": {"requests": {"storage": "2G"}}})
        web = deployment("web", 1, 1, volumes=[{"name": "v", "persistentVolumeClaim": {"claimName": "data"}}])
        cluster = self.cluster(quota({"fast.storageclass.storage.k8s.io/requests.storage": "1G"}), claim, web)
        self.assertRegex(self.refusals(*cluster)["web"][1],
                         '^persistentvolumeclaims "data" is forbidden.*=2G.*=0.*=1G$')
        self.assert_survives_convert(cluster)


class LimitRanges(Admission):
    def test_the_messages_are_those_of_the_api_server(self):
        for rule, resources, message in (
                (limit_range(min={"cpu": "500m"}), {"requests": {"cpu": "100m"}},
                 "minimum cpu usage per Container is 500m, but request is 100m"),
                (limit_range(max={"cpu": 2}), {"limits": {"cpu": 3}},
                 "maximum cpu usage per Container is 2, but limit is 3"),
                (limit_range(max={"cpu": 2}), {"requests": {"cpu": 3}}, 'spec.containers[0].resources.requests: '
                 'Invalid value: "3": must be less than or equal to cpu limit of 2'),
                (limit_range(maxLimitRequestRatio={"cpu": 2}), {"requests": {"cpu": 1}, "limits": {"cpu": "2100m"}},
                 "cpu max limit to request ratio per Container is 2, but provided ratio is 2.100000"),
                (limit_range("Pod", max={"cpu": 3}), {}, "maximum cpu usage per Pod is 3.  No limit is specified"),
                (quota({"limits.cpu": 9}), {}, "failed quota: cap: must specify limits.cpu for: c")):
            spec = {"containers": [{"name": "c", "resources": resources}]}
            pod = self.write("pod.json", listing(named("Pod", "p", spec=spec)))
            explained = self.json("explain", *self.cluster(rule), "--pod", pod)
            self.assertEqual((explained["result"], explained["message"]), ("refused", message))

    def test_changed_requests_are_checked(self):
        cluster = self.cluster(limit_range(min={"cpu": "500m"}, max={"cpu": 2}), deployment("web", 1, 1))
        self.assertIn("but request is 100m",
                      self.refusals(*cluster, "--set", "events=[{at: 9, roll: {workload: web, cpu: 100m}}]")["web"][1])
        trace = self.write("pods.csv", "time,name,cpu,duration\n0,fits,2,9\n0,large,3,9\n")
        run = self.json("run", *cluster, "--trace", trace)["metrics"]
        self.assertEqual((run["pods_completed"], run["pods_unplaceable"]), (1, 1))

    def test_the_replacement_of_an_older_pod_gets_the_defaults(self):
        cluster = self.cluster(limit_range(default={"memory": "1Gi"}), quota({"limits.memory": "9Gi"}),
                               replica("a", "n0"))
        self.podsim("run", *cluster, "--set", "events=[{at: 9, drain: n0}]")
        self.assertEqual(self.last("memory_bytes"), [(0,), (2 ** 30,)])

    def test_a_ratio_survives_convert(self):
        cluster = self.cluster(limit_range(maxLimitRequestRatio={"cpu": 2}), deployment("web", 1, 1))
        self.assertIn("no limit is specified", self.refusals(*cluster)["web"][1])
        self.assert_survives_convert(cluster)


class Classes(Admission):
    def test_a_class_of_which_the_input_says_nothing(self):
        for field, kinds in ("priorityClassName", "priorityclasses"), ("runtimeClassName", "runtimeclasses"):
            for form in dict, dumped:
                cluster = self.cluster(form(deployment("web", 1, 1, **{field: "x"})))
                self.refused(f"kubectl get {kinds}", "run", *cluster)
                self.assertEqual(self.json("run", *cluster, "--skip-unknown")["metrics"]["pods_running_final"], 1)
            self.podsim("run", *self.cluster(deployment("idle", 0, 1, **{field: "x"})))

    def test_a_class_that_is_not_among_those_listed(self):
        cluster = self.cluster(named("PriorityClass", "high", value=9),
                               deployment("web", 2, 1, priorityClassName="hihg"))
        self.assertEqual(self.refusals(*cluster), {"web": (2, "no PriorityClass with name hihg was found")})
        self.assert_survives_convert(cluster)

    def test_classes_are_learnt_from_dumped_pods(self):
        classes = {"priorityClassName": "high", "runtimeClassName": "kata"}
        self.podsim("run", *self.cluster(dumped_pod("old", 1, "n0", priority=7, overhead={"cpu": "250m"}, **classes),
                                         deployment("new", 1, 2, **classes)))
        self.assertEqual(self.last("cpu, priority"), [(1.25, 7), (2.25, 7)])


class UnreadyPods(Admission):
    DRAIN = "--set", "events=[{at: 1m, drain: {pool: default, largest: 1}}]", "--until", "1h"

    def drains(self, *objects):
        run = self.json("run", *self.cluster(*objects), "--set", "events=[{at: 1m, drain: n0}]", "--until", "1h")
        return not run["metrics"]["drains_unfinished"]

    def available(self):
        return self.last("available", "workloads")[0][0]

    def test_a_crashing_replica_is_not_healthy(self):
        run = self.json("run", "--cluster", FAULTS / "pdb-unready-pod/dump.yaml",
                        "--set", "events=[{at: 1m, drain: n0}]", "--until", "1h")
        self.assertEqual(run["metrics"]["drains_unfinished"], 1)
        self.assert_survives_convert(self.cluster(crashing("a", "n0"), replica("b", "n1")), "--until", "1h")

    def test_a_pod_that_is_starting_becomes_ready(self):
        others = replica("a", "n0", startTime=NOON), budget("web", minAvailable=1)
        self.assertTrue(self.drains(*others, unready("b", "n1", started="2026-01-01T11:59:00Z", restartCount=0)))
        self.assertFalse(self.drains(*others, unready("b", "n1", started="2026-01-01T09:00:00Z", restartCount=0)))
        creating = unready("b", "n1", "Pending", state={"waiting": {"reason": "ContainerCreating"}})
        self.assertTrue(self.drains(*others, creating))

    def test_one_bad_replica_is_cured_by_its_eviction(self):
        self.assertTrue(self.drains(crashing("a", "n0"), replica("b", "n1"), budget("web", minAvailable=1)))
        self.assertEqual(self.available(), 2)

    def test_a_bad_revision_stays_broken_until_it_is_rolled(self):
        pods = crashing("a", "n0"), crashing("b", "n1")
        self.assertFalse(self.drains(*pods, budget("web", minAvailable=1)))
        self.assertTrue(self.drains(*pods, budget("web", minAvailable=1, unhealthyPodEvictionPolicy="AlwaysAllow")))
        self.assertEqual(self.available(), 0)
        self.podsim("run", *self.cluster(*pods, dumped(deployment("web", 2, 1))),
                    "--set", "events=[{at: 9, roll: web}]")
        self.assertEqual(self.available(), 2)

    def test_no_budget_protects_a_pod_that_never_started(self):
        pod = unready("a", "n0", "Pending", state={"waiting": {"reason": "ImagePullBackOff"}})
        self.assertTrue(self.drains(pod, budget("web", minAvailable=1)))
        self.assertEqual(self.available(), 0)

    def test_a_loss_is_not_blamed_for_broken_pods(self):
        for other, outages in (crashing("b", "n1"), 0), (replica("b", "n1"), 1):
            answer = self.json("capacity", "survive", *self.cluster(crashing("a", "n0"), other), *GATE)
            self.assertEqual((answer["survives"], len(answer["outages"]), len(answer["already_unready"])),
                             (True, outages, 1))
            self.assertEqual([loss["loss"] for loss in answer["losses"] if loss["outages"]], ["node n1"] * outages)

    def test_a_budget_whose_status_shows_a_failure_blocks(self):
        pods = replica("a", "n0"), replica("b", "n1")
        failed = {"conditions": [{"type": "DisruptionAllowed", "status": "False", "reason": "SyncFailed"}]}
        self.assertTrue(self.drains(*pods, budget("web", {"observedGeneration": 1}, maxUnavailable=1)))
        for broken in (budget("web", failed, maxUnavailable=1),
                       budget("web", {"observedGeneration": 1, "disruptionsAllowed": 1}, 2, maxUnavailable=1)):
            self.assertFalse(self.drains(*pods, broken))
            self.assert_survives_convert(self.cluster(*pods, broken), *self.DRAIN)

    def test_the_pods_of_a_node_that_is_gone_are_replaced(self):
        of_operator = dumped_pod("db-0", 1, "gone", "db")
        of_operator["metadata"]["ownerReferences"][0]["kind"] = "Database"
        done = self.podsim("run", *self.cluster(replica("a", "gone"), of_operator, dumped_pod("lone", 1, "gone")))
        self.assertEqual(self.last("name, outcome"), [("a", "running"), ("db-0", "running")])
        self.assertIn("pod lone is on the node gone", done.stderr)
