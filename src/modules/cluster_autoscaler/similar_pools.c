/* Finds the pools that balanceSimilarNodeGroups keeps at the same size. Mirrors
 * cluster-autoscaler/processors/nodegroupset/compare_nodegroups.go, IsCloudProviderNodeInfoSimilar, and
 * ComputeSimilarNodeGroups in core/scaleup/orchestrator/orchestrator.go. */
#include "modules/cluster_autoscaler/autoscaler.h"

#include <stdlib.h>

/* The labels that upstream ignores: first everywhere, and then on AWS, on GCE and on Azure. */
static const char *const ignored_labels[] = {LABEL_POOL,
                                             LABEL_HOSTNAME,
                                             "failure-domain.beta.kubernetes.io/zone",
                                             "failure-domain.beta.kubernetes.io/region",
                                             "topology.kubernetes.io/zone",
                                             "topology.kubernetes.io/region",
                                             "beta.kubernetes.io/fluentd-ds-ready",
                                             "kops.k8s.io/instancegroup",
                                             "alpha.eksctl.io/instance-id",
                                             "alpha.eksctl.io/nodegroup-name",
                                             "eks.amazonaws.com/nodegroup",
                                             "k8s.amazonaws.com/eniConfig",
                                             "lifecycle",
                                             "topology.ebs.csi.aws.com/zone",
                                             "topology.k8s.aws/zone-id",
                                             "topology.gke.io/zone",
                                             "agentpool",
                                             "kubernetes.azure.com/agentpool",
                                             "topology.disk.csi.azure.com/zone",
                                             "aksEngineVersion",
                                             "creationSource",
                                             "poolName",
                                             "resourceNameSuffix",
                                             "kubernetes.azure.com/node-image-version",
                                             "kubernetes.azure.com/consolidated-additional-properties",
                                             NULL};

static bool has_labels_of(const struct autoscaler_settings *rules, const struct node_spec *node,
                          const struct node_spec *other)
{
    FOR_EACH (label, other->labels)
        if (labels_get(node->labels, label->key) != label->value && !g_strv_contains(ignored_labels, label->key) &&
            !symbols_contain(rules->ignored_labels, label->key))
            return false;
    return true;
}

static bool is_within(int64_t a, int64_t b, double ratio)
{
    return (double)llabs(a - b) <= (double)MAX(a, b) * ratio;
}

/* Both nodes are new, and hold only their DaemonSets' pods and their static pods. */
static bool have_similar_resources(const struct cluster_autoscaler *autoscaler, const struct node *a,
                                   const struct node *b)
{
    const struct autoscaler_settings *rules = autoscaler->rules;
    for (int resource = 0; resource < world_scenario(autoscaler->world)->catalog->resource_count; resource++) {
        bool is_memory = resource == RESOURCE_MEMORY;
        /* podsim knows the capacity only of CPU and memory. For the other resources, what is allocatable stands in. */
        int64_t capacities[2] = {a->allocatable[resource], b->allocatable[resource]};
        if (is_memory || resource == RESOURCE_CPU) {
            capacities[0] += is_memory ? a->spec->reserved_bytes : a->spec->reserved_millicpu;
            capacities[1] += is_memory ? b->spec->reserved_bytes : b->spec->reserved_millicpu;
        }
        if (!is_within(capacities[0], capacities[1], is_memory ? rules->memory_ratio : 0) ||
            !is_within(a->allocatable[resource], b->allocatable[resource], rules->allocatable_ratio) ||
            (resource != RESOURCE_PODS &&
             !is_within(node_free(a, resource), node_free(b, resource), rules->free_ratio)))
            return false;
    }
    return true;
}

static bool are_similar(struct cluster_autoscaler *autoscaler, const struct node_spec *a, const struct node_spec *b)
{
    const struct autoscaler_settings *rules = autoscaler->rules;
    FOR_EACH (key, rules->balancing_labels)
        if (!labels_get(a->labels, *key) || labels_get(a->labels, *key) != labels_get(b->labels, *key))
            return false;
    if (rules->balancing_labels.count)
        return true;
    if (!has_labels_of(rules, a, b) || !has_labels_of(rules, b, a))
        return false;
    size_t mark = snapshot_fork(autoscaler->snapshot);
    const struct node *first = snapshot_add_node(autoscaler->snapshot, a);
    bool is_similar = have_similar_resources(autoscaler, first, snapshot_add_node(autoscaler->snapshot, b));
    snapshot_revert(autoscaler->snapshot, mark);
    return is_similar;
}

/* Whether some pods fit the pool, and all of those fit the other pool too. */
static bool holds_same_pods(const equivalence_groups *groups, size_t pool, size_t other)
{
    bool holds_any = false;
    FOR_EACH (group, *groups) {
        if (group->fits[pool] && !group->fits[other])
            return false;
        holds_any |= group->fits[pool];
    }
    return holds_any;
}

pool_array pools_to_balance(struct cluster_autoscaler *autoscaler, const struct pool *pool,
                            const equivalence_groups *groups)
{
    pool_array pools = {0};
    vec_push(&pools, pool);
    FOR_EACH (other, world_scenario(autoscaler->world)->fleet->pools)
        if (autoscaler->rules->balances && other != pool &&
            holds_same_pods(groups, pool_index(autoscaler, pool), pool_index(autoscaler, other)) &&
            are_similar(autoscaler, pool->node_templates.items[0], other->node_templates.items[0]))
            vec_push(&pools, other);
    return pools;
}
