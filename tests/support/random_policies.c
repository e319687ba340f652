/* The parts of a random scenario that bring gangs, quotas, real usage and the descheduler. */
#include "support/maker.h"

enum { TENANTS = 3 };

void add_policy_objects(struct maker *maker)
{
    for (int tenant = 0; tenant < TENANTS; tenant++) {
        if (one_in(maker, 4))
            ADD("---\n{kind: ResourceQuota, metadata: {name: q, namespace: s%d}, spec: {hard: {%s}}}\n", tenant,
                PICK("pods: 6", "requests.cpu: 9", "pods: 12, requests.nvidia.com/gpu: 2"));
        ADD("---\n{kind: ElasticQuota, metadata: {name: e, namespace: s%d}, spec: {min: {cpu: %d, memory: 200Gi, "
            "nvidia.com/gpu: 9, example.com/widget: 9}",
            tenant, 2 + below(maker, 2 * maker->nodes));
        ADD("%s}}\n", PICK("", ", max: {cpu: 40, memory: 400Gi}"));
        ADD("---\n{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: s%d}, spec: {weight: %d",
            tenant, 1 + below(maker, 3));
        ADD("%s}}\n", PICK("", "", ", capability: {cpu: 12}", ", guarantee: {resource: {cpu: 2}}"));
    }
}

static void add_pod_rows(struct maker *maker, double time, int *pods, int mean_duration)
{
    int first = *pods, size = one_in(maker, 3) ? 2 + below(maker, 3) : 1, least = 1 + below(maker, size);
    int template = below(maker, maker->templates), priority = 100 * below(maker, 3);
    const char *cpu = PICK("1", "2", "250m");
    const char *gpu = maker->has_gpus && one_in(maker, 2) ? PICK("1", "0.3", "0.5", "0.8") : "";
    int tenant = below(maker, TENANTS);
    for (int member = 0; member < size; member++) {
        ADD("%.0f,pod,p%d,s%d,t%d,%s,%s,%d,", time, (*pods)++, tenant, template, cpu, gpu, priority);
        ADD("%d,s%d,", below(maker, 2 * mean_duration), tenant);
        if (size > 1)
            ADD("g%d,%d", first, least);
        ADD("\n");
    }
    if (one_in(maker, 20))
        ADD("%.0f,pod-delete,p%d,s%d\n", time + below(maker, mean_duration), first, tenant);
}

void add_policy_trace(struct maker *maker)
{
    int pods = 0, mean_duration = 10 << below(maker, 5);
    double gap = mean_duration / (maker->nodes * (1.0 + below(maker, 6)));
    ADD("time,event,name,namespace,template,cpu,gpu,priority,duration,queue,group,min_members\n");
    for (int rows = 30 + below(maker, 60); rows; rows--) {
        maker->span_s += g_rand_double(maker->random_bits) * 2 * gap;
        if (!one_in(maker, 15)) {
            add_pod_rows(maker, maker->span_s, &pods, mean_duration);
        } else if (one_in(maker, 3)) {
            ADD("%.0f,node-join,j%d,,,8\n", maker->span_s, rows);
        } else {
            ADD("%.0f,node-%s,", maker->span_s, PICK("fail", "fail", "drain", "remove"));
            ADD("n%d\n", below(maker, maker->nodes));
        }
    }
}

static void add_volcano(struct maker *maker)
{
    ADD("{actions: '%s', tiers: [{plugins: [{name: priority}",
        PICK("allocate, backfill", "enqueue, allocate, backfill"));
    for (const char *const *name = NAMES("gang", "overcommit", "drf", "proportion", "nodeorder", "binpack"); *name;
         name++)
        if (!one_in(maker, 4))
            ADD(", {name: %s}", *name);
    ADD(", {name: predicates}]}]}");
}

void add_policy_config(struct maker *maker)
{
    if (one_in(maker, 4)) {
        add_volcano(maker);
        return;
    }
    const char *policy =
        PICK("", "multiPoint: {enabled: [{name: Coscheduling}], disabled: [{name: PrioritySort}]}, ",
             "multiPoint: {enabled: [{name: CapacityScheduling}], disabled: [{name: DefaultPreemption}]}, ");
    const char *score = PICK("FGDScore", "BestFitScore", "GpuPackingScore", "GpuClusteringScore", "DotProductScore",
                             "RandomScore", "TargetLoadPacking", "PredictedLoadPacking", "binpack", "FirstFit");
    ADD("{apiVersion: kubescheduler.config.k8s.io/v1, kind: KubeSchedulerConfiguration, profiles: [");
    for (const char *const *name = NAMES("default-scheduler", "second"); *name; name++)
        ADD("{schedulerName: %s, plugins: {%sscore: {enabled: [{name: %s, weight: 9}]}}}, ", *name, policy, score);
    ADD("]}");
}

void add_policy_settings(struct maker *maker)
{
    if (one_in(maker, 2))
        ADD(", usage: {interval: 15, pods: {cpu: {mean: 1.5, sd: 1}}}");
    if (one_in(maker, 3))
        return;
    ADD(", descheduler: {interval: %d, baseline: false, policy: {apiVersion: descheduler/v1alpha2, kind: "
        "DeschedulerPolicy, profiles: [{name: p, ",
        5 + (int)(maker->span_s / 6));
    ADD("plugins: {deschedule: {enabled: [%s]}, ",
        PICK("PodLifeTime", "RemovePodsViolatingNodeAffinity",
             "RemovePodsViolatingNodeTaints, RemovePodsViolatingInterPodAntiAffinity"));
    ADD("balance: {enabled: [%s]}}, ", PICK("LowNodeUtilization", "HighNodeUtilization",
                                            "RemoveDuplicates, RemovePodsViolatingTopologySpreadConstraint"));
    ADD("pluginConfig: [{name: DefaultEvictor, args: {nodeFit: %s}}, {name: PodLifeTime, args: {maxPodLifeTimeSeconds: "
        "30}}, "
        "{name: RemovePodsViolatingNodeAffinity, args: {nodeAffinityType: "
        "[preferredDuringSchedulingIgnoredDuringExecution]}}, "
        "{name: RemovePodsViolatingNodeTaints}, {name: RemovePodsViolatingInterPodAntiAffinity}, "
        "{name: RemoveDuplicates}, {name: RemovePodsViolatingTopologySpreadConstraint}, "
        "{name: LowNodeUtilization, args: {thresholds: {cpu: 40}, targetThresholds: {cpu: 60}}}, "
        "{name: HighNodeUtilization, args: {thresholds: {cpu: 60}}}]}]}}",
        PICK("true", "false"));
}
