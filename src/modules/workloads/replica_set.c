/* The ReplicaSet controller keeps one revision of a Deployment at its desired size. Mirrors
 * pkg/controller/replicaset/replica_set.go, manageReplicas and getPodsToDelete. */
#include "base/bits.h"
#include "modules/workloads/controller.h"

/* A pod that could be deleted. The keys are compared in order, and the pod with the lowest is deleted first. */
struct candidate {
    int64_t keys[7];
    struct owned_pod *owned;
};

static int compare_candidates(const void *a, const void *b)
{
    const struct candidate *left = a, *right = b;
    size_t i = 0;
    while (i + 1 < COUNT_OF(left->keys) && left->keys[i] == right->keys[i])
        i++;
    return COMPARE(left->keys[i], right->keys[i]);
}

/* As upstream does, this compares ages by the binary logarithm of their nanoseconds. */
static int64_t age_class(int64_t age_us)
{
    return WORD_BITS - __builtin_clzll((uint64_t)MIN(age_us, INT64_MAX / 1000) * 1000 | 1);
}

/* Counts the controller's active pods on this pod's node. */
static int64_t relatives_on_node(const struct owned_pod *owned)
{
    int64_t count = 0;
    FOR_EACH (placed, owned->instance->node->pods) {
        const struct owned_pod *other = instance_of(placed->pod)->owned;
        count += other && other->controller == owned->controller && !placed->terminating;
    }
    return count;
}

/* Mirrors the order of ActivePodsWithRanks in pkg/controller/controller_utils.go. */
static struct candidate candidate_of(struct owned_pod *owned)
{
    const struct pod_instance *instance = owned->instance;
    int64_t now_us = world_now_us(owned->controller->world);
    return (struct candidate){{instance->node != NULL, instance->is_ready, instance_pod(instance)->spec->deletion_cost,
                               instance->node ? -relatives_on_node(owned) : 0,
                               instance->is_ready ? age_class(now_us - owned->ready_since_us) : 0,
                               age_class(now_us - instance->arrived_us), (int64_t)instance_pod(instance)->random_bits},
                              owned};
}

static void shrink(struct pod_set *set, size_t excess)
{
    VEC(struct candidate) candidates = {0};
    FOR_EACH (owned, set->pods) {
        if (!owned_pod_is_active(*owned))
            continue;
        struct candidate candidate = candidate_of(*owned);
        /* A slow rolling update deletes one pod at a time. Keeping only the best candidate then saves the sorting. */
        if (excess > 1 || !candidates.count)
            vec_push(&candidates, candidate);
        else if (compare_candidates(&candidate, candidates.items) < 0)
            candidates.items[0] = candidate;
    }
    vec_sort(&candidates, compare_candidates);
    for (size_t i = 0; i < MIN(excess, candidates.count); i++)
        owned_pod_delete(candidates.items[i].owned);
    vec_free(&candidates);
}

void replica_set_sync(struct controller *controller, struct pod_set *set)
{
    if (set->counts.active > set->desired)
        shrink(set, (size_t)(set->counts.active - set->desired));
    while (set->counts.active < set->desired &&
           controller_may_create(controller, set, NULL, set->desired - set->counts.active))
        owned_pod_submit(owned_pod_create(controller, set, NULL));
}
