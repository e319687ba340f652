/* Works out how many new nodes of a pool the pending pods need. Mirrors
 * cluster-autoscaler/estimator/binpacking_estimator.go, Estimate, and SchedulablePodGroups in
 * core/scaleup/orchestrator/orchestrator.go. Upstream has one template for each node group. A pool with several zones
 * stands for one group in each zone, which are kept balanced. */
#include "modules/cluster_autoscaler/autoscaler.h"

#include <stdlib.h>

#define SPREAD_REJECTION "node(s) didn't match pod topology spread constraints"

/* Marks the groups whose pods fit on a new node like the template. */
static void try_groups(struct cluster_autoscaler *autoscaler, const struct node_spec *node_template, size_t pool,
                       equivalence_groups *groups)
{
    size_t mark = snapshot_fork(autoscaler->snapshot);
    const struct node *node = NULL;
    FOR_EACH (group, *groups) {
        uint64_t pair = hash_address(pod_class(group->first->pod), node_template);
        if (group->fits[pool] || map_get(&autoscaler->never_fits, pair))
            continue;
        node = node ? node : snapshot_add_node(autoscaler->snapshot, node_template);
        struct trial_result result = snapshot_try(autoscaler->snapshot, group->first->pod, node);
        group->fits[pool] = result.fits;
        if (result.is_final)
            map_put(&autoscaler->never_fits, pair, node_template);
    }
    snapshot_revert(autoscaler->snapshot, mark);
}

equivalence_groups equivalence_groups_create(struct cluster_autoscaler *autoscaler, const waiting_pods *pods)
{
    const struct fleet *fleet = world_scenario(autoscaler->world)->fleet;
    equivalence_groups groups = {0};
    struct map numbers = {0};
    FOR_EACH (waiting, *pods) {
        size_t number = map_number(&numbers, pod_class((*waiting)->pod));
        if (number == groups.count)
            vec_push(&groups, (struct equivalence_group){*waiting, *waiting, g_new0(bool, fleet->pools.count)});
        struct equivalence_group *group = &groups.items[number];
        group->last->next_alike = *waiting;
        group->last = *waiting;
        group->last->next_alike = NULL;
    }
    map_free(&numbers);
    FOR_EACH (pool, fleet->pools) {
        if (!pool_can_grow(autoscaler, pool, NULL))
            continue;
        for (size_t zone = 0; zone < pool->zones.count; zone++)
            if (!world_zone_is_lost(autoscaler->world, pool->zones.items[zone]))
                try_groups(autoscaler, pool->node_templates.items[zone], pool_index(autoscaler, pool), &groups);
    }
    return groups;
}

void equivalence_groups_free(equivalence_groups *groups)
{
    FOR_EACH (group, *groups)
        g_free(group->fits);
    vec_free(groups);
}

static int compare_sizes(const void *a, const void *b)
{
    const struct equivalence_group *left = a, *right = b;
    return left->size != right->size ? COMPARE(right->size, left->size)
                                     : COMPARE(left->first->submission, right->first->submission);
}

static void sort_by_size(equivalence_groups *groups, const struct node_spec *node_template)
{
    double millicpu = (double)MAX(node_spec_allocatable(node_template, RESOURCE_CPU), 1),
           bytes = (double)MAX(node_spec_allocatable(node_template, RESOURCE_MEMORY), 1);
    FOR_EACH (group, *groups) {
        const struct pod_requests *requests = &group->first->pod->requests;
        group->size = (double)requests->cpu.amount / millicpu + (double)requests->memory.amount / bytes;
    }
    vec_sort(groups, compare_sizes);
}

/* The state of the bin packing for one pool. */
struct estimate {
    struct cluster_autoscaler *autoscaler;
    struct scale_option option;
    size_t *zone_sizes;
    size_t max_nodes;
    node_array new_nodes;
    const struct node_spec *last_template;
    size_t next_node;   /* The search among the new nodes goes round, and resumes here. */
    struct map numbers; /* From a node that got a pod to its index in the option. */
};

/* Adds a new node for the pod to the estimate. Of the zones in which the pod would fit, it takes the one with the
 * fewest nodes. Returns NULL if there is no such zone. */
static struct node *add_new_node(struct estimate *estimate, const struct pod *pod)
{
    struct cluster_autoscaler *autoscaler = estimate->autoscaler;
    const struct pool *pool = estimate->option.pool;
    g_autoptr(GByteArray) marks = g_byte_array_sized_new((unsigned)pool->zones.count);
    uint8_t *is_tried = memset(marks->data, false, pool->zones.count);
    for (size_t tries = 0; tries < pool->zones.count; tries++) {
        size_t zone = SIZE_MAX, mark = snapshot_fork(autoscaler->snapshot);
        for (size_t i = 0; i < pool->zones.count; i++)
            zone =
                !is_tried[i] && (zone == SIZE_MAX || estimate->zone_sizes[i] < estimate->zone_sizes[zone]) ? i : zone;
        is_tried[zone] = true;
        const struct node_spec *node_template = pool->node_templates.items[zone];
        if (map_get(&autoscaler->never_fits, hash_address(pod_class(pod), node_template)) ||
            world_zone_is_lost(autoscaler->world, pool->zones.items[zone]))
            continue;
        struct node *node = snapshot_add_node(autoscaler->snapshot, node_template);
        if (snapshot_try(autoscaler->snapshot, pod, node).fits) {
            estimate->zone_sizes[zone]++;
            estimate->last_template = node_template;
            vec_push(&estimate->new_nodes, node);
            return node;
        }
        snapshot_revert(autoscaler->snapshot, mark);
    }
    return NULL;
}

static bool is_spread_over_hosts(const struct estimate *estimate, const struct pod *pod)
{
    FOR_EACH (constraint, pod->spec->spread)
        if (constraint->topology_key == world_scenario(estimate->autoscaler->world)->catalog->known.hostname)
            return true;
    return false;
}

/* Returns the newest node if the pod fits there. If its spread over hosts keeps it off that node, any other node will
 * do, even one that exists already. */
static struct node *newest_node_or_other(struct estimate *estimate, const struct pod *pod)
{
    struct cluster_autoscaler *autoscaler = estimate->autoscaler;
    struct node *newest = vec_last(&estimate->new_nodes);
    struct trial_result result = snapshot_try(autoscaler->snapshot, pod, newest);
    if (result.fits)
        return newest;
    bool tries_others = strcmp(result.reason, SPREAD_REJECTION) == 0 && is_spread_over_hosts(estimate, pod);
    /* With several zones, the newest node of another zone may have room. */
    struct node *node = tries_others || estimate->option.pool->zones.count > 1
                            ? snapshot_first_fit(autoscaler->snapshot, pod, &estimate->new_nodes, &estimate->next_node)
                            : NULL;
    return node || !tries_others ? node
                                 : snapshot_first_fit(autoscaler->snapshot, pod, &autoscaler->destinations, NULL);
}

/* As upstream, every node that gets a pod counts as a new one. */
static void place(struct estimate *estimate, struct waiting_pod *waiting, struct node *node)
{
    size_t number = map_number(&estimate->numbers, node->id);
    if (number == estimate->option.node_templates.count)
        vec_push(&estimate->option.node_templates, estimate->last_template);
    snapshot_add_pod(estimate->autoscaler->snapshot, node, instance_of(waiting->pod));
    vec_push(&estimate->option.pods, (struct helped_pod){waiting, number});
}

/* The pods first go to the nodes that earlier groups have opened. After the first that fits on none, the rest fill one
 * new node after the other. */
static void pack_group(struct estimate *estimate, const struct equivalence_group *group)
{
    struct waiting_pod *waiting = group->first;
    for (; waiting; waiting = waiting->next_alike) {
        struct node *node = snapshot_first_fit(estimate->autoscaler->snapshot, waiting->pod, &estimate->new_nodes,
                                               &estimate->next_node);
        if (!node)
            break;
        place(estimate, waiting, node);
    }
    for (; waiting; waiting = waiting->next_alike) {
        struct node *node = estimate->new_nodes.count ? newest_node_or_other(estimate, waiting->pod) : NULL;
        if (!node && estimate->new_nodes.count < estimate->max_nodes)
            node = add_new_node(estimate, waiting->pod);
        if (!node)
            break;
        place(estimate, waiting, node);
    }
}

struct scale_option estimate_option(struct cluster_autoscaler *autoscaler, const struct pool *pool,
                                    equivalence_groups *groups, size_t max_nodes)
{
    struct estimate estimate = {
        autoscaler,
        {pool},
        g_memdup2(world_pool_size(autoscaler->world, pool).by_zone, pool->zones.count * sizeof(size_t)),
        max_nodes};
    size_t mark = snapshot_fork(autoscaler->snapshot), index = pool_index(autoscaler, pool);
    sort_by_size(groups, pool->node_templates.items[0]);
    FOR_EACH (group, *groups)
        if (group->fits[index])
            pack_group(&estimate, group);
    snapshot_revert(autoscaler->snapshot, mark);
    map_free(&estimate.numbers);
    vec_free(&estimate.new_nodes);
    g_free(estimate.zone_sizes);
    return estimate.option;
}

void scale_options_free(scale_options *options)
{
    FOR_EACH (option, *options) {
        vec_free(&option->node_templates);
        vec_free(&option->pods);
    }
    vec_free(options);
}
