/* Writes the cluster, the trace, the configuration and the settings of a seeded random scenario. */
#include "support/maker.h"

enum { APPS = 4, CLAIMS = 6 };

static bool rarely(struct maker *maker, int times)
{
    return maker->richness >= EVERY_PLUGIN && one_in(maker, times);
}

static void add_node(struct maker *maker, int number)
{
    ADD("---\n{kind: Node, metadata: {name: n%d, labels: {kubernetes.io/hostname: n%d, disk: %s", number, number,
        PICK("ssd", "hdd"));
    ADD(", node-weight: '%d'", below(maker, 4));
    if (!one_in(maker, 12))
        ADD(", topology.kubernetes.io/zone: %s", PICK("a", "b", "c"));
    ADD("}");
    if (rarely(maker, 8))
        ADD(", annotations: {scheduler.alpha.kubernetes.io/preferAvoidPods: '{\"preferAvoidPods\": [{\"podSignature\": "
            "{\"podController\": {\"kind\": \"ReplicaSet\", \"uid\": \"u\"}}}]}'}");
    ADD("}, spec: {unschedulable: %s", one_in(maker, 15) ? "true" : "false");
    if (one_in(maker, 5))
        ADD(", taints: [{key: spot, effect: %s}]",
            maker->workloads && one_in(maker, 3) ? "NoExecute" : PICK("NoSchedule", "PreferNoSchedule"));
    ADD("}, status: {allocatable: {cpu: %s", PICK("2", "4", "7910m", "16"));
    ADD(", memory: %s", PICK("4Gi", "8Gi", "30000Mi"));
    ADD(", pods: %s", PICK("4", "110", "110"));
    ADD(", example.com/widget: %d", below(maker, 3));
    ADD(", nvidia.com/gpu: %d}", maker->has_gpus ? below(maker, 4) : 0);
    if (rarely(maker, 3))
        ADD(", images: [{names: ['big:1'], sizeBytes: 900000000}]");
    ADD("}}\n");
    if (rarely(maker, 2))
        ADD("---\n{kind: CSINode, metadata: {name: n%d}, spec: {drivers: [{name: csi, allocatable: {count: %d}}]}}\n",
            number, 1 + below(maker, 2));
}

static void add_term(struct maker *maker)
{
    ADD("topologyKey: %s", PICK("kubernetes.io/hostname", "topology.kubernetes.io/zone"));
    ADD(", labelSelector: {matchLabels: {app: a%d}}", below(maker, APPS));
}

static void add_affinity(struct maker *maker)
{
    ADD(", affinity: {nodeAffinity: {");
    if (one_in(maker, 12))
        ADD("requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, "
            "operator: In, values: [n%d]}]}, {matchFields: [{key: metadata.name, operator: In, values: [n0]}]}]}, ",
            below(maker, maker->nodes));
    if (one_in(maker, 5))
        ADD("preferredDuringSchedulingIgnoredDuringExecution: [{weight: 7, preference: {matchExpressions: [{key: disk, "
            "operator: In, values: [hdd]}]}}]");
    for (const char *const *kind = NAMES("podAffinity", "podAntiAffinity"); *kind; kind++) {
        ADD("}, %s: {", *kind);
        if (rarely(maker, 6)) {
            ADD("requiredDuringSchedulingIgnoredDuringExecution: [{");
            add_term(maker);
            ADD("}], ");
        }
        if (rarely(maker, 4)) {
            ADD("preferredDuringSchedulingIgnoredDuringExecution: [{weight: %d, podAffinityTerm: {",
                1 + below(maker, 100));
            add_term(maker);
            ADD("}}]");
        }
    }
    ADD("}}, topologySpreadConstraints: [");
    for (const char *const *when = NAMES("DoNotSchedule", "ScheduleAnyway"); *when; when++) {
        if (rarely(maker, 3)) {
            ADD("{whenUnsatisfiable: %s, maxSkew: %d, ", *when, 1 + below(maker, 2));
            ADD("nodeTaintsPolicy: %s, ", PICK("Honor", "Ignore"));
            add_term(maker);
            ADD("}, ");
        }
    }
    ADD("]");
}

static void add_pod_template(struct maker *maker)
{
    ADD("template: {metadata: {labels: {app: a%d}", below(maker, APPS));
    if (rarely(maker, 3))
        ADD(", ownerReferences: [{kind: ReplicaSet, name: set, uid: u, controller: true}]");
    ADD("}, spec: {terminationGracePeriodSeconds: %s", PICK("0", "3", "30"));
    ADD(", containers: [{name: c, image: '%s'", PICK("big:1", "small:1"));
    ADD(", resources: {requests: {%s}}", PICK("cpu: 1, memory: 1Gi", "cpu: 500m, memory: 3Gi", "cpu: 2, memory: 2Gi",
                                              "cpu: 1, example.com/widget: 1", "memory: 1Gi", ""));
    ADD("%s}]", rarely(maker, 7) ? ", ports: [{containerPort: 80, hostPort: 80}]" : "");
    ADD("%s", one_in(maker, 4) ? ", nodeSelector: {disk: ssd}" : "");
    if (one_in(maker, 3))
        ADD(", tolerations: [{operator: Exists%s}]",
            maker->workloads ? PICK("", ", tolerationSeconds: 20", ", key: spot, tolerationSeconds: 0") : "");
    ADD("%s", one_in(maker, 8) ? ", priorityClassName: polite" : "");
    ADD("%s", one_in(maker, 10) ? ", schedulerName: second" : "");
    ADD("%s", rarely(maker, 40) ? ", schedulingGates: [{name: hold}]" : "");
    if (rarely(maker, 8))
        ADD(", volumes: [{name: v, persistentVolumeClaim: {claimName: c%d}}]", below(maker, CLAIMS));
    else if (rarely(maker, 8))
        ADD(", volumes: [{name: v, %s}]",
            PICK("gcePersistentDisk: {pdName: d}",
                 "ephemeral: {volumeClaimTemplate: {spec: {storageClassName: late, accessModes: [ReadWriteOnce], "
                 "resources: {requests: {storage: 1Gi}}}}}"));
    if (maker->workloads && one_in(maker, 4))
        ADD(", priorityClassName: urgent");
    if (maker->has_rare_fields && one_in(maker, 8))
        ADD(", nodeName: n%d", below(maker, maker->nodes + 1));
    if (maker->has_rare_fields && one_in(maker, 8))
        ADD(", activeDeadlineSeconds: %d", 1 + below(maker, 60));
    if (maker->has_devices)
        add_resource_claims(maker);
    add_affinity(maker);
    ADD("}}");
}

static void add_template(struct maker *maker, int number)
{
    ADD("---\n{kind: PodTemplate, metadata: {name: t%d}, ", number);
    add_pod_template(maker);
    ADD("}\n");
}

/* The kind goes by the number, so that events can name a workload that suits them. */
static void add_workload(struct maker *maker, int number)
{
    static const char *const kinds[] = {"Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob"};
    size_t kind = (size_t)number % COUNT_OF(kinds);
    ADD("---\n{kind: %s, metadata: {name: w%d, annotations: {podsim/duration: %d}}, spec: {", kinds[kind], number,
        1 + below(maker, 90));
    if (kind < 2)
        ADD("replicas: %d, ", below(maker, 7));
    if (kind < 3)
        ADD("minReadySeconds: %s, ", PICK("0", "0", "4"));
    if (kind == 0)
        ADD("strategy: %s, ",
            PICK("{}", "{type: Recreate}", "{rollingUpdate: {maxSurge: 0}}", "{rollingUpdate: {maxUnavailable: 0}}"));
    if (kind == 1)
        ADD("%s", PICK("", "podManagementPolicy: Parallel, ", "volumeClaimTemplates: [{metadata: {name: data}}], "));
    if (kind == 2)
        ADD("%s", PICK("", "updateStrategy: {rollingUpdate: {maxSurge: 1}}, "));
    if (kind == 4)
        ADD("schedule: '* * * * *', concurrencyPolicy: %s, jobTemplate: {spec: {", PICK("Allow", "Forbid", "Replace"));
    if (kind >= 3 && maker->has_rare_fields && one_in(maker, 3))
        ADD("parallelism: 3, completions: 7, %s, ",
            PICK("backoffLimitPerIndex: 1", "successPolicy: {rules: [{succeededIndexes: '1,3'}]}"));
    else if (kind >= 3)
        ADD("%s", PICK("", "parallelism: 3, completions: 7, ", "parallelism: 2, podReplacementPolicy: Failed, ",
                       "backoffLimit: 0, activeDeadlineSeconds: 70, "));
    add_pod_template(maker);
    ADD("%s}}\n", kind == 4 ? "}}" : "");
}

static void add_other_objects(struct maker *maker)
{
    ADD("---\n{kind: StorageClass, metadata: {name: late}, provisioner: csi, volumeBindingMode: "
        "WaitForFirstConsumer}\n");
    ADD("---\n{kind: PersistentVolume, metadata: {name: v, labels: {topology.kubernetes.io/zone: a}}, spec: "
        "{storageClassName: late, capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], csi: {driver: csi, "
        "volumeHandle: v}}, status: {phase: Available}}\n");
    for (int i = 0; i < CLAIMS; i++)
        ADD("---\n{kind: PersistentVolumeClaim, metadata: {name: c%d}, spec: {storageClassName: late, accessModes: "
            "[%s], resources: {requests: {storage: 1Gi}}}}\n",
            i, PICK("ReadWriteOnce", "ReadWriteOnce", "ReadWriteOncePod"));
    ADD("---\n{kind: Service, metadata: {name: s}, spec: {selector: {app: a0}}}\n");
    ADD("---\n{kind: PodDisruptionBudget, metadata: {name: b}, spec: {selector: {matchLabels: {app: a1}}}, status: "
        "{disruptionsAllowed: %d}}\n",
        below(maker, 2));
}

static void add_cluster(struct maker *maker)
{
    ADD("---\n{kind: PriorityClass, metadata: {name: polite}, value: 50, preemptionPolicy: Never}\n");
    if (maker->workloads)
        ADD("---\n{kind: PriorityClass, metadata: {name: urgent}, value: 150}\n");
    for (int i = 0; i < maker->nodes; i++)
        add_node(maker, i);
    for (int i = 0; i < maker->templates; i++)
        add_template(maker, i);
    if (maker->has_devices)
        add_device_objects(maker);
    if (maker->richness >= EVERY_PLUGIN)
        add_other_objects(maker);
    for (int i = 0; i < maker->workloads; i++)
        add_workload(maker, i);
    if (maker->richness == WITH_POLICIES)
        add_policy_objects(maker);
    if (maker->richness == WITH_AUTOSCALERS)
        for (const char *const *kind = NAMES("Deployment", "StatefulSet"); *kind; kind++)
            ADD("---\n{kind: HorizontalPodAutoscaler, metadata: {name: %s}, spec: {scaleTargetRef: {kind: %s, name: "
                "w0}, maxReplicas: 9}}\n",
                *kind, *kind);
    for (int app = 0; maker->workloads && app < APPS; app += 2) {
        ADD("---\n{kind: PodDisruptionBudget, metadata: {name: live%d}, spec: {selector: {matchLabels: {app: a%d}}, ",
            app, app);
        ADD("%s}}\n", PICK("maxUnavailable: 1", "maxUnavailable: 40%", "minAvailable: 1", "minAvailable: 50%"));
    }
}

static void add_pod_row(struct maker *maker, int number, int priorities, int mean_duration)
{
    ADD("pod,p%d,t%d,", number, below(maker, maker->templates));
    ADD("%s,", one_in(maker, 3) ? PICK("1", "3", "250m", "6") : "");
    ADD("%s,", maker->has_gpus && one_in(maker, 2) ? PICK("1", "2", "0.3", "0.5", "0.8") : "");
    ADD("%d,", 100 * below(maker, priorities));
    if (!one_in(maker, 40))
        ADD("%d", below(maker, 2 * mean_duration));
    ADD(",");
    if (number && one_in(maker, 50))
        ADD("p%d", below(maker, number));
}

static void add_trace(struct maker *maker)
{
    int rows = 40 + below(maker, 150) + 5 * maker->nodes, pods = 0, node_events_in = 5 + below(maker, 60);
    int priorities = 1 + below(maker, 3), mean_duration = 5 << below(maker, 8);
    double gap = mean_duration / (maker->nodes * (2.0 + below(maker, 20))), time = 0;
    bool whole_seconds = one_in(maker, 2);
    ADD("time,event,name,template,cpu,gpu,priority,duration,after\n");
    for (int row = 0; row < rows; row++) {
        time += g_rand_double(maker->random_bits) * 2 * gap;
        ADD("%.*f,", whole_seconds ? 0 : 3, time);
        if (pods && one_in(maker, 25)) {
            ADD("pod-delete,p%d", below(maker, pods));
        } else if (!one_in(maker, node_events_in)) {
            add_pod_row(maker, pods++, priorities, mean_duration);
        } else if (maker->workloads && one_in(maker, 8)) {
            ADD("node-update,n%d,", below(maker, maker->nodes));
            ADD("n%d", below(maker, maker->nodes));
        } else if (one_in(maker, 6)) {
            ADD("node-join,j%d,,8,,,%s", row, PICK("", "100"));
        } else {
            ADD("node-%s,", maker->workloads && one_in(maker, 4)
                                ? "drain"
                                : PICK("fail", "fail", "fail", "recover", "cordon", "uncordon", "uncordon", "remove"));
            ADD("n%d,,,,,", below(maker, maker->nodes));
            ADD("%s", PICK("", "0", "7", "60"));
        }
        ADD("\n");
    }
    maker->span_s = time;
}

static void add_profile(struct maker *maker, const char *name, bool in_order)
{
    ADD("{schedulerName: %s, plugins: {", name);
    if (in_order)
        ADD("queueSort: {disabled: [{name: '*'}], enabled: [{name: FirstInFirstOut}]}, ");
    if (one_in(maker, 8))
        ADD("postFilter: {disabled: [{name: '*'}]}, ");
    if (rarely(maker, 6))
        ADD("filter: {enabled: [{name: %s}]}, ", PICK("NodeResourcesFit", "PodTopologySpread", "NodePorts"));
    if (one_in(maker, 12))
        ADD("score: {disabled: [{name: '*'}]}");
    else if (rarely(maker, 2))
        ADD("score: {enabled: [{name: %s, weight: 2}]}",
            PICK("SelectorSpread", "NodePreferAvoidPods", "NodeWeight", "LeftoverResources", "Random", "FirstFit"));
    ADD("}, pluginConfig: [{name: DefaultPreemption, args: {minCandidateNodesAbsolute: %s}}", PICK("100", "100", "2"));
    ADD(", {name: NodeResourcesFit, args: {scoringStrategy: {type: %s",
        PICK("LeastAllocated", "MostAllocated",
             "RequestedToCapacityRatio, requestedToCapacityRatio: {shape: [{utilization: 10, score: 0}, {utilization: "
             "70, score: 10}, {utilization: 100, score: 3}]}"));
    ADD("%s}}}]}",
        PICK("", ", resources: [{name: cpu, weight: 3}, {name: memory}, {name: nvidia.com/gpu, weight: 2}]"));
}

static void add_config(struct maker *maker)
{
    bool in_order = rarely(maker, 8);
    ADD("{apiVersion: kubescheduler.config.k8s.io/v1, kind: KubeSchedulerConfiguration, podMaxBackoffSeconds: %s, "
        "profiles: [",
        PICK("10", "10", "1", "3"));
    add_profile(maker, "default-scheduler", in_order);
    ADD(", ");
    add_profile(maker, "second", in_order);
    ADD("]}");
}

static void add_event(struct maker *maker)
{
    int choice = below(maker, 6);
    ADD("{at: %d, ", below(maker, (int)maker->span_s + 2));
    if (choice == 0) {
        ADD("scale: {workload: w%d, ", below(maker, 2));
        ADD("replicas: %d}}, ", below(maker, 9));
    } else if (choice <= 2) {
        ADD("roll: {workload: w%d", below(maker, 3));
        ADD("%s}}, ", PICK("", ", cpu: 1500m"));
    } else if (choice == 3) {
        ADD("upgrade: {count: 3, downtime: 70s%s}}, ", PICK("", ", surge: true", ", parallel: 2, timeout: 100s"));
    } else {
        ADD("%s: {count: ", PICK("fail", "fail", "drain"));
        ADD("%d}", 1 + below(maker, 4));
        ADD("%s}, ", PICK("", ", for: 30s", ", for: 10m"));
    }
}

static void add_autoscalers(struct maker *maker)
{
    ADD(", cluster: {pools: {default: {max: %d, bootTime: 20}, ", maker->nodes + below(maker, 6));
    ADD("extra: {like: n0, max: 5, zones: [a, b], bootTime: %s", PICK("0", "45"));
    ADD("%s}}}", PICK("", ", spot: {interruptionsPerHour: 20, notice: 15}"));
    ADD(", autoscaler: {scaleDownUnneededTime: 20, scaleDownUnreadyTime: 30, scaleDownDelayAfterAdd: 30, "
        "scaleDownUtilizationThreshold: 0.9, expander: %s}",
        PICK("least-waste", "random", "most-pods"));
    ADD(", controllers: {w0: {demand: {cpu: %d}}}", below(maker, 12));
    ADD(", until: %d", 1000 + 2 * (int)maker->span_s);
    if (one_in(maker, 3))
        ADD(", outage: {at: %d, fail: {largest: 2}}", (int)maker->span_s / 2);
}

static void add_settings(struct maker *maker)
{
    ADD("failures: {model: %s", one_in(maker, 3) ? "instant" : "kubernetes");
    if (!maker->workloads) {
        ADD("}");
        return;
    }
    if (one_in(maker, 3))
        ADD(", random: {mtbf: %d, repair: 400}", 1 + (int)(maker->span_s * maker->nodes / 3));
    ADD("}, pods: {startup: %s}, events: [", PICK("0", "0", "2", "25"));
    for (int left = below(maker, 8); left; left--)
        add_event(maker);
    ADD("]%s", PICK("", "", ", workload: {load: 1.5}"));
    if (maker->richness == WITH_AUTOSCALERS || (maker->richness == WITH_POLICIES && one_in(maker, 5)))
        add_autoscalers(maker);
    if (maker->richness == WITH_POLICIES)
        add_policy_settings(maker);
}

static const char *take_text(struct maker *maker, struct arena *arena, void (*add)(struct maker *))
{
    g_string_truncate(maker->out, 0);
    add(maker);
    return arena_text(arena, maker->out->str, maker->out->len);
}

static struct trial_input make_scenario(struct arena *arena, uint32_t seed, enum richness richness, bool has_devices)
{
    struct maker maker = {g_rand_new_with_seed(seed), g_string_new(NULL), richness, .has_devices = has_devices};
    /* Above 100 nodes, the scheduler samples. */
    maker.nodes = one_in(&maker, 25) && richness < WITH_POLICIES ? 100 + below(&maker, 120) : 1 + below(&maker, 9);
    maker.nodes += richness == CROWDED_CELL && maker.nodes < 100 ? 195 : 0;
    maker.templates = 1 + below(&maker, 8);
    maker.has_gpus = one_in(&maker, 3);
    maker.workloads = richness >= WITH_CONTROLLERS ? 3 + below(&maker, 5) : 0;
    maker.has_rare_fields = maker.workloads && seed % 4 == 1;
    struct trial_input input = {0};
    input.cluster = take_text(&maker, arena, richness == CROWDED_CELL ? add_cell : add_cluster);
    input.trace = take_text(&maker, arena,
                            richness == CROWDED_CELL    ? add_cell_trace
                            : richness == WITH_POLICIES ? add_policy_trace
                                                        : add_trace);
    input.config = take_text(&maker, arena, richness == WITH_POLICIES ? add_policy_config : add_config);
    input.settings = arena_format(arena, "{seed: %u, %s}", seed, take_text(&maker, arena, add_settings));
    g_string_free(maker.out, true);
    g_rand_free(maker.random_bits);
    return input;
}

struct trial_input random_scenario(struct arena *arena, uint32_t seed, enum richness richness)
{
    return make_scenario(arena, seed, richness, false);
}

struct trial_input random_scenario_with_devices(struct arena *arena, uint32_t seed, enum richness richness)
{
    return make_scenario(arena, seed, richness, true);
}
