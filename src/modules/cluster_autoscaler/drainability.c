/* Decides which pods must move before a node is removed, and which of them block the removal. Mirrors the rules of
 * cluster-autoscaler/simulator/drainability/rules, in their order. */
#include "modules/cluster_autoscaler/autoscaler.h"

#include <inttypes.h>

#include "modules/workloads/controller.h"

/* A terminating pod still counts, unless it is stuck on a dead node. */
bool pod_must_move(const struct tracked_node *tracked, const struct placed_pod *placed)
{
    return !placed->spec->is_node_agent && !placed->spec->has_daemon_set_annotation &&
           !(placed->terminating && tracked->machine->failed) &&
           placed->priority >= tracked->autoscaler->rules->min_priority;
}

int64_t disruptions_left(const struct removal_plan *plan, const struct budget *budget)
{
    return budget->disruptions_allowed - (int64_t)GPOINTER_TO_SIZE(map_get(&plan->disruptions, (uintptr_t)budget));
}

static int64_t blocks(const struct pod *pod, GString *why, const char *reason)
{
    because(why, "The pod %s/%s %s.", pod->spec->namespace, pod->name, reason);
    return TIME_NEVER;
}

static bool has_too_few_replicas(const struct autoscaler_settings *rules, const struct pod_instance *instance)
{
    const struct owned_pod *owned = instance->owned;
    return rules->skips_custom_controllers && owned && instance_pod(instance)->spec->owner.type == OWNER_REPLICA_SET &&
           owned->controller->type == &type_deployment && owned->set->desired < rules->min_replicas;
}

/* A trace's pod counts as owned by the workload whose template it uses, unless that is a bare PodTemplate. */
static bool has_controller(const struct pod_instance *instance)
{
    const struct pod_spec *spec = instance_pod(instance)->spec;
    return instance->owned || spec->owner.type != OWNER_NONE ||
           (spec->workload && !strstr(spec->workload, "/PodTemplate/"));
}

/* A pod that is found running is taken to be old. An old pod is spared all the later rules, as upstream. */
static int64_t system_pod_blocks_until_us(const struct cluster_autoscaler *autoscaler,
                                          const struct pod_instance *instance, GString *why)
{
    int64_t old_us = instance->arrived_us + autoscaler->rules->system_pod_timeout_us + 1;
    if ((instance->was_found_placed && !instance->arrived_us) || old_us <= world_now_us(autoscaler->world))
        return 0;
    blocks(instance_pod(instance), why,
           FORMAT("is a system pod without a PodDisruptionBudget, and keeps it until %.10g s (skipNodesWithSystemPods)",
                  to_seconds(old_us - 1)));
    return old_us;
}

static int64_t budgets_block_until_us(const struct removal_plan *plan, const struct pod *pod, GString *why)
{
    const struct budget *budget = NULL;
    for (size_t i = 0; (budget = budgets_covering_at(plan->autoscaler->budgets, pod->spec, i)); i++)
        if (disruptions_left(plan, budget) < 1)
            return blocks(pod, why,
                          FORMAT("is under the PodDisruptionBudget %s, %s", budget->name,
                                 budget->disruptions_allowed < 1 ? "which allows no disruption"
                                                                 : "which other unneeded nodes use up"));
    return 0;
}

int64_t pod_blocks_until_us(const struct removal_plan *plan, const struct pod_instance *instance, GString *why)
{
    const struct cluster_autoscaler *autoscaler = plan->autoscaler;
    const struct autoscaler_settings *rules = autoscaler->rules;
    const struct pod *pod = instance_pod(instance);
    const struct pod_spec *spec = pod->spec;
    if (has_too_few_replicas(rules, instance))
        return blocks(pod, why,
                      FORMAT("belongs to a ReplicaSet with fewer replicas than the minReplicaCount of %" PRId64,
                             rules->min_replicas));
    if (spec->evictability == EVICTABLE_ALWAYS)
        return 0;
    if (!has_controller(instance))
        return blocks(pod, why, "has no controller that would replace it");
    if (spec->owner.type == OWNER_OTHER && rules->skips_custom_controllers)
        return blocks(
            pod, why,
            FORMAT("has a controller of the custom kind %s (skipNodesWithCustomControllerPods)", spec->owner.kind));
    if (rules->skips_system_pods && strcmp(spec->namespace, "kube-system") == 0 &&
        !budgets_cover(autoscaler->budgets, spec))
        return system_pod_blocks_until_us(autoscaler, instance, why);
    if (spec->evictability == EVICTABLE_NEVER)
        return blocks(pod, why, "has the annotation safe-to-evict: \"false\"");
    if (spec->has_local_disk && rules->skips_local_storage)
        return blocks(pod, why, "has local storage, in an emptyDir or a hostPath volume (skipNodesWithLocalStorage)");
    return budgets_block_until_us(plan, pod, why);
}
