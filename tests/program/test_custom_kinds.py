"""Custom resources: the pods that they make, the ones that are refused, and their operators' pods under --load."""
import json

from support.traces import TraceTest

MIB = 1 << 20
POOL = ("--set", "cluster.pools={g: {cpu: 4, memory: 16Gi}}")
INPUT = ("--cluster", "in.json")
QUEUED = {"kueue.x-k8s.io/queue-name": "team"}


def template(cpu=3, app="shop"):
    return {"metadata": {"labels": {"app": app}},
            "spec": {"containers": [{"name": "c", "image": "app", "resources": {"requests": {"cpu": str(cpu)}}}]}}


def resource(version, kind, name="x", metadata=(), **spec):
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name, **dict(metadata)}, "spec": spec}


def nodes(count, cpu=4):
    return [{"apiVersion": "v1", "kind": "Node", "metadata": {"name": f"n{i}"},
             "status": {"allocatable": {"cpu": str(cpu), "memory": "256Gi", "pods": "110", "nvidia.com/gpu": "8"}}}
            for i in range(count)]


def owned_by(kind, name):
    return {"uid": f"of-{name}", "ownerReferences": [{"kind": kind, "name": name, "controller": True}]}


def pods(count, kind, owner, labels=None):
    return [{**resource("v1", "Pod", f"{owner}-{i}", {**owned_by(kind, owner), "labels": labels or {}},
                        nodeName=f"n{i}", **template()["spec"]), "status": {"phase": "Running"}} for i in range(count)]


def rollout(replicas, **more):
    return resource("argoproj.io/v1alpha1", "Rollout", replicas=replicas, selector={"matchLabels": {"app": "shop"}},
                    strategy={"canary": {}}, **(more or {"template": template()}))


def deployment(**more):
    return resource("apps/v1", "Deployment", template=template(), **more)


def scaled_object(**more):
    return resource("keda.sh/v1alpha1", "ScaledObject", **{"scaleTargetRef": {"name": "x"}, **more}, triggers=[
        {"type": "cpu", "metricType": "Utilization", "metadata": {"value": "50"}},
        {"type": "kafka", "metadata": {"lagThreshold": "5"}}])


def spark(**spec):
    return resource("sparkoperator.k8s.io/v1beta2", "SparkApplication", **spec)


VOLCANO = resource("batch.volcano.sh/v1alpha1", "Job", "train", minAvailable=4, schedulerName="volcano",
                   queue="default", tasks=[{"name": "w", "replicas": 4, "template": template()}])
RAY = {"headGroupSpec": {"template": template(1)}, "workerGroupSpecs": [
    {"groupName": "a", "replicas": 1, "minReplicas": 2, "numOfHosts": 2, "template": template()},
    {"groupName": "b", "replicas": 9, "maxReplicas": 1, "template": template(2)},
    {"groupName": "c", "template": template()}]}
ROLES = {"Master": {"template": template(1)}, "Worker": {"replicas": 3, "template": template()}}
BROKERS = resource("example.com/v1", "BrokerSet", brokers=2, pod=template())
DESCRIPTION = {"apiVersion": "podsim/v1", "kind": "CustomKind", "describes": ["BrokerSet.example.com"],
               "makes": [{"kind": "StatefulSet", "spec": {"replicas": "$spec.brokers", "template": "$spec.pod"}}]}

# Each resource, with the number of its pods, and the sums of their millicores and MiB.
BUNDLED = [
    (rollout(10), 10, 30000, 0),
    (VOLCANO, 4, 12000, 0),
    (resource("ray.io/v1", "RayCluster", **RAY), 6, 15000, 0),
    (resource("ray.io/v1", "RayCluster", enableInTreeAutoscaling=True, **RAY), 6, 15500, 512),
    (resource("ray.io/v1", "RayService", rayClusterConfig=RAY), 6, 15000, 0),
    (resource("ray.io/v1", "RayJob", rayClusterSpec=RAY, shutdownAfterJobFinishes=True), 7, 15500, 200),
    (resource("kubeflow.org/v1", "PyTorchJob", pytorchReplicaSpecs=ROLES), 4, 10000, 0),
    (resource("kubeflow.org/v1", "TFJob", tfReplicaSpecs=ROLES), 4, 10000, 0),
    (resource("kubeflow.org/v2beta1", "MPIJob", mpiReplicaSpecs=ROLES), 4, 10000, 0),
    (resource("jobset.x-k8s.io/v1alpha2", "JobSet", replicatedJobs=[
        {"name": "a", "replicas": 2, "template": {"spec": {"parallelism": 3, "template": template()}}},
        {"name": "b", "template": {"spec": {"template": template(1)}}}]), 7, 19000, 0),
    (resource("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", replicas=2, leaderWorkerTemplate={
        "size": 4, "leaderTemplate": template(1), "workerTemplate": template()}), 8, 20000, 0),
    (resource("monitoring.coreos.com/v1", "Prometheus", replicas=2, shards=2, resources={"requests": {"cpu": "1"}},
              containers=[{"name": "config-reloader", "resources": {"requests": {"cpu": "100m"}}}],
              storage={"volumeClaimTemplate": {"spec": {"resources": {"requests": {"storage": "1Gi"}}}}}),
     4, 4400, 200),
    (resource("monitoring.coreos.com/v1", "Alertmanager", replicas=3), 3, 30, 750),
    (resource("monitoring.coreos.com/v1", "ThanosRuler", replicas=2), 2, 20, 500),
    (resource("monitoring.coreos.com/v1alpha1", "PrometheusAgent", shards=3), 3, 30, 150),
    (resource("monitoring.coreos.com/v1alpha1", "PrometheusAgent", mode="DaemonSet"), 2, 20, 100),
    # Each pod takes a port of its node, and there are two nodes.
    (resource("monitoring.coreos.com/v1", "Prometheus", replicas=3, hostNetwork=True), 2, 20, 100),
    (resource("ray.io/v1", "RayJob", rayClusterSpec=RAY, submissionMode="SidecarMode"), 6, 15500, 200),
    (resource("ray.io/v1", "RayJob", clusterSelector={"ray.io/cluster": "other"}), 1, 500, 200),
    (resource("kubeflow.org/v1", "MPIJob", mpiReplicaSpecs={"Launcher": ROLES["Master"], "Worker": ROLES["Master"]}),
     1, 1000, 0),
    (resource("batch.volcano.sh/v1alpha1", "Job", tasks=[{"replicas": 1, "template": template()}] * 3), 3, 9000, 0),
    (spark(type="Scala", driver={"memory": "512m"}, executor={
        "instances": 2, "cores": 2, "memory": "10g", "gpu": {"name": "nvidia.com/gpu", "quantity": 1}}),
     3, 5000, 512 + 384 + 2 * (10240 + 1024)),
    (spark(type="Python", driver={"coreRequest": "500m", "memoryOverhead": "1g"}, executor={},
           sparkConf={"spark.executor.memory": "5g"}, dynamicAllocation={"enabled": True, "minExecutors": 3}),
     4, 3500, 2048 + 3 * (5120 + 2048)),
]


class CustomKinds(TraceTest):
    def give(self, *objects):
        self.write("in.json", json.dumps({"kind": "List", "items": objects}, indent=1))

    def placed(self, *words):
        """The number of pods that ran, and the sums of their millicores and MiB."""
        self.podsim("run", *INPUT, *words)
        return self.query(f"SELECT count(*), round(total(cpu) * 1000), total(memory_bytes) / {MIB} FROM pods "
                          "WHERE node IS NOT NULL AND run_id = (SELECT max(id) FROM runs)")[0]

    def size(self):
        return self.json("capacity", "size", *INPUT, *POOL)["nodes"]

    def test_bundled_kinds_make_their_pods_and_convert(self):
        for manifest, *expected in BUNDLED:
            with self.subTest(manifest["kind"]):
                self.give(*nodes(2, 64), manifest)
                self.assertEqual(self.placed(), tuple(expected))
                self.assert_converts(*INPUT)

    def test_a_size_counts_a_rollout_and_a_volcano_job(self):
        self.give(resource("apps/v1", "Deployment", "web", template=template("100m", "web")), rollout(10), VOLCANO)
        self.assertEqual(self.size(), 14)

    def test_a_rollout_borrows_the_template_of_a_deployment(self):
        self.give(*nodes(4), rollout(3, workloadRef={"kind": "Deployment", "name": "x"}), deployment(replicas=0))
        self.assertEqual(self.placed(), (3, 9000, 0))

    def test_dumped_pods_are_not_made_twice(self):
        replica_set = resource("apps/v1", "ReplicaSet", "x-1", owned_by("Rollout", "x"), replicas=2,
                               template=template())
        ray_cluster = resource("ray.io/v1", "RayCluster", "x-1", owned_by("RayJob", "x"), **RAY)
        for objects in ([rollout(2), replica_set, *pods(2, "ReplicaSet", "x-1")],
                        [rollout(2), *pods(2, "ReplicaSet", "x-1", {"app": "shop", "rollouts-pod-template-hash": "1"})],
                        [resource("ray.io/v1", "RayJob", rayClusterSpec=RAY), ray_cluster,
                         *pods(2, "RayCluster", "x-1")],
                        [{**VOLCANO, "spec": {"tasks": [{"replicas": 2, "template": template()}]}},
                         *pods(2, "Job", "train")],
                        [rollout(1), replica_set, *pods(2, "ReplicaSet", "x-1")],
                        [BROKERS, *pods(2, "BrokerSet", "x")],
                        [BROKERS, *pods(2, "StatefulSet", "brokers", {"app": "shop"})]):
            with self.subTest(objects[0]["kind"]):
                self.give(*nodes(2, 64), *objects)
                self.assertEqual(self.placed(), (2, 6000, 0))

    def test_a_resource_makes_the_pods_that_the_dump_lacks(self):
        replica_set = resource("apps/v1", "ReplicaSet", "x-1", owned_by("Rollout", "x"), replicas=3,
                               template=template())
        revision = {"app": "shop", "rollouts-pod-template-hash": "1"}
        task = {"volcano.sh/job-name": "train", "volcano.sh/task-spec": "w"}
        finished = {**pods(3, "Job", "train", task)[2], "status": {"phase": "Succeeded"}}
        workers = pods(2, "RayCluster", "x", {"ray.io/cluster": "x", "ray.io/group": "a"})
        for objects, count, millicpu in (
                ([rollout(5), rollout(5), replica_set, *pods(2, "ReplicaSet", "x-1", revision)], 5, 15000),
                ([rollout(5), *pods(2, "ReplicaSet", "x-1", revision)], 5, 15000),
                ([resource("ray.io/v1", "RayCluster", **RAY), *workers], 6, 15000),
                ([VOLCANO, *pods(2, "Job", "train", task)], 4, 12000),
                ([VOLCANO, *pods(2, "Job", "train", task), finished], 2, 6000),
                ([DESCRIPTION, BROKERS, *pods(1, "BrokerSet", "x")], 2, 6000)):
            with self.subTest(objects[0]["kind"], count=count):
                self.give(*nodes(2, 64), *objects)
                self.assertEqual(self.placed(), (count, millicpu, 0))
                self.assert_converts(*INPUT)

    def test_a_rollout_can_replace_its_deployment_and_is_not_taken_for_another(self):
        other = pods(1, "ReplicaSet", "other-1", {"rollouts-pod-template-hash": "1"})
        for scale_down, count in ("never", 6), ("onsuccess", 4):
            manifest = rollout(3, workloadRef={"kind": "Deployment", "name": "x", "scaleDown": scale_down})
            del manifest["spec"]["selector"]
            self.give(*nodes(8), manifest, deployment(replicas=2), *other)
            self.assertEqual(self.placed()[0], count)
            self.assert_converts(*INPUT)

    def test_the_operators_limits_count_against_a_quota(self):
        quota = resource("v1", "ResourceQuota", hard={"limits.memory": "3Gi"})
        self.give(*nodes(2, 64), quota, spark(driver={}, executor={"instances": 3}))
        self.assertEqual(self.placed(), (2, 2000, 2 * 1408))

    def test_prometheus_can_spread_by_the_operators_own_labels(self):
        hosts = nodes(2, 64)
        for host in hosts:
            host["metadata"]["labels"] = {"rack": host["metadata"]["name"]}
        hosts[1]["status"]["allocatable"]["pods"] = "1"
        self.give(*hosts, resource("monitoring.coreos.com/v1", "Prometheus", replicas=6, topologySpreadConstraints=[{
            "maxSkew": 1, "topologyKey": "rack", "whenUnsatisfiable": "DoNotSchedule",
            "additionalLabelSelectors": "OnResource"}]))
        self.assertEqual(self.placed()[0], 3)

    def test_a_kind_whose_pods_are_unknown_is_refused_without_a_template(self):
        self.give(*nodes(1), resource("trainer.kubeflow.org/v1alpha1", "TrainJob", runtimeRef={"name": "torch"}))
        self.refused("the TrainJob x (trainer.kubeflow.org/v1alpha1) runs pods", "run", *INPUT)

    def test_check_says_why_it_ignores_a_kind_of_another_group(self):
        self.give(*nodes(2, 64), deployment(), VOLCANO, *pods(2, "Job", "train"),
                  resource("multicluster.k8s.io/v1", "Node", "far"), resource("rollouts.kruise.io/v1", "Rollout", a=1))
        self.assertEqual(self.json("check", *INPUT)["objects_ignored"],
                         {"Node.multicluster.k8s.io": 1, "Rollout.rollouts.kruise.io": 1})
        text = " ".join(self.podsim("check", *INPUT).stdout.split())
        self.assertIn("but not in the API group multicluster.k8s.io", text)

    def test_a_repeated_or_finished_resource_adds_no_pods(self):
        self.give(*nodes(2, 64), rollout(2), rollout(2), {**VOLCANO, "status": {"state": {"phase": "Completed"}}})
        self.assertEqual(self.placed(), (2, 6000, 0))

    def test_an_unknown_kind_is_refused_until_it_is_skipped_or_described(self):
        self.give(*nodes(3), deployment(), BROKERS)
        self.refused("the BrokerSet x (example.com/v1) has a pod template", "run", *INPUT)
        self.refused("--skip-unknown", "run", *INPUT)
        self.assertEqual(self.placed("--skip-unknown"), (1, 3000, 0))
        self.give(*nodes(3), deployment(), BROKERS, DESCRIPTION)
        self.assertEqual(self.placed(), (3, 9000, 0))

    def test_each_spelling_of_false_is_false(self):
        self.give(*nodes(3), deployment(), {**DESCRIPTION, "unless": "$spec.paused"})
        for word, count in ("False", 3), ("no", 3), ("OFF", 3), ("True", 1), ("yes", 1):
            self.write("b.yaml", "apiVersion: example.com/v1\nkind: BrokerSet\nmetadata: {name: b}\n"
                                 f"spec: {{paused: {word}, brokers: 2, pod: {json.dumps(template(app='b'))}}}\n")
            self.assertEqual(self.placed("--cluster", "b.yaml")[0], count)

    def test_kinds_that_make_no_pods_are_skipped_quietly(self):
        self.give(*nodes(1), deployment(), resource("cert-manager.io/v1", "Certificate", secretName="s"),
                  resource("kyverno.io/v1", "ClusterPolicy", rules=[{"validate": {"pattern": template()}}]))
        self.assertEqual(self.podsim("run", *INPUT).stderr, "")

    def test_bad_resources_and_descriptions_are_refused(self):
        for message, objects in {
            "bad memory size '2Gi'": [spark(driver={"memory": "2Gi"})],
            "lacks a pod template": [rollout(1, templat=template())],
            "which has the pod template, is missing": [rollout(1, workloadRef={"kind": "Deployment", "name": "y"})],
            "unknown operator '$frist'": [BROKERS, {**DESCRIPTION, "unless": {"$frist": [1]}}],
            "$if has the wrong arguments": [BROKERS, {**DESCRIPTION, "unless": {"$if": [1]}}],
            "bad number 'x'": [BROKERS, {**DESCRIPTION, "unless": {"$sum": ["$metadata.name"]}}],
            "cannot make the kind 'Node'": [BROKERS, {**DESCRIPTION, "makes": [{"kind": "Node"}]}],
            "lacks its API group": [{**DESCRIPTION, "describes": ["BrokerSet"]}],
            "'brokersets.example.com' is not a kind": [{**DESCRIPTION, "describes": ["brokersets.example.com"]}],
            "'BrokerSet.example.com/v1' is not a kind": [{**DESCRIPTION, "describes": ["BrokerSet.example.com/v1"]}],
            "'CustomKind'": [{**DESCRIPTION, "kind": "Customkind"}],
            "podsim/v1": [{**DESCRIPTION, "apiVersion": "podsim.io/v1"}],
        }.items():
            with self.subTest(message):
                self.give(*nodes(1), *objects)
                self.refused(message, "run", *INPUT)

    def test_a_scaled_object_bounds_the_replicas(self):
        self.give(deployment(), scaled_object(minReplicaCount=6, maxReplicaCount=10))
        self.assertEqual(self.size(), 6)
        self.give(deployment(replicas=20), scaled_object(maxReplicaCount=10))
        self.assertEqual(self.size(), 10)

    def test_a_paused_scaled_object_does_not_scale(self):
        for annotation, value, count in ("paused", "true", 1), ("paused", "false", 4), ("paused-replicas", "2", 2):
            self.give(*nodes(8), deployment(), scaled_object(
                metadata={"annotations": {f"autoscaling.keda.sh/{annotation}": value}}, minReplicaCount=4))
            self.assertEqual(self.placed()[0], count)

    def test_a_scaled_object_raises_a_target_from_zero_only_to_its_minimum(self):
        self.give(*nodes(8), deployment(replicas=0), scaled_object())
        self.assertEqual(self.placed(), (0, 0, 0))
        self.give(*nodes(8), deployment(replicas=0), scaled_object(minReplicaCount=2))
        self.assertEqual(self.placed(), (2, 6000, 0))
        self.assert_converts(*INPUT)

    def test_a_scaled_object_scales_a_rollout(self):
        self.give(*nodes(8), rollout(1),
                  scaled_object(minReplicaCount=6, scaleTargetRef={"kind": "Rollout", "name": "x"}))
        self.assertEqual(self.placed(), (6, 18000, 0))
        self.assert_converts(*INPUT)

    def test_work_that_waits_for_kueue_is_refused(self):
        self.give(*nodes(3), resource("kubeflow.org/v1", "TFJob", metadata={"labels": QUEUED}, tfReplicaSpecs=ROLES))
        self.refused("is in the Kueue queue team", "run", *INPUT)
        self.give(*nodes(3), resource("batch/v1", "Job", "work", {"labels": QUEUED}, parallelism=3,
                                      template=template()))
        self.refused("the Job work is in the Kueue queue team", "run", *INPUT)
        self.refused("--skip-unknown", "run", *INPUT)
        self.assertEqual(self.placed("--skip-unknown"), (3, 9000, 0))

    def test_a_job_that_kueue_has_admitted_runs(self):
        self.give(*nodes(1), *pods(1, "Job", "x"),
                  resource("batch/v1", "Job", metadata={"labels": QUEUED, "uid": "u"}, template=template()))
        self.assertEqual(self.placed(), (1, 3000, 0))

    def test_load_scales_the_pods_of_an_operator(self):
        self.give(*nodes(8), *pods(4, "BrokerSet", "broker"))
        for load, count in ((0.5, 2), (1.5, 6), (2, 8), ("{default: 0.25}", 1)):
            self.assertEqual(self.placed("--load", load), (count, count * 3000, 0))

    def test_the_copies_of_an_operators_pod_get_claims_of_their_own(self):
        broker, = pods(1, "BrokerSet", "broker")
        broker["spec"]["volumes"] = [{"name": "data", "persistentVolumeClaim": {"claimName": "disk"}}]
        on_n0 = {"required": {"nodeSelectorTerms": [{"matchExpressions": [
            {"key": "host", "operator": "In", "values": ["n0"]}]}]}}
        hosts = nodes(3)
        hosts[0]["metadata"]["labels"] = {"host": "n0"}
        bound = {"uid": "u", "annotations": {"pv.kubernetes.io/bind-completed": "yes"}}
        for mode, count in ("ReadWriteOnce", 3), ("ReadWriteMany", 1):
            self.give(*hosts, broker,
                      resource("v1", "PersistentVolumeClaim", "disk", bound, accessModes=[mode], volumeName="v"),
                      resource("v1", "PersistentVolume", "v", accessModes=[mode], nodeAffinity=on_n0,
                               claimRef={"namespace": "default", "name": "disk"}))
            self.assertEqual(self.placed("--load", 3)[0], count)
            self.assert_converts(*INPUT, replay=("--load", 3))

    def test_a_missing_volume_is_still_unknown_after_convert(self):
        broker, = pods(1, "ReplicaSet", "broker")
        broker["spec"]["volumes"] = [{"name": "data", "persistentVolumeClaim": {"claimName": "disk"}}]
        claim = resource("v1", "PersistentVolumeClaim", "disk", {"uid": "u", "annotations": {
            "pv.kubernetes.io/bind-completed": "yes"}}, accessModes=["ReadWriteOnce"], volumeName="v")
        for more in [], [claim]:
            self.give(*nodes(3), broker, *more)
            self.podsim("convert", *INPUT, "-o", "native")
            for path in "in.json", "native/cluster.yaml":
                answer = self.json("capacity", "survive", "--cluster", path, "--seeds", 1)
                self.assertIsNone(answer["survives"], answer)

    def test_headroom_counts_the_pods_of_an_operator(self):
        self.give(*nodes(3), *pods(3, "BrokerSet", "broker"),
                  resource("apps/v1", "Deployment", "web", template=template("100m", "web")))
        self.assertLessEqual(self.json("capacity", "headroom", *INPUT)["load"], 1.32)
