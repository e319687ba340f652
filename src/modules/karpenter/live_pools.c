/* The NodePools during a run: their nodes, their use of their limits, drift, and the DaemonSets that their new nodes
 * would run. */
#include "modules/karpenter/topology.h"

#include "instances/instance_type.h"
#include "modules/workloads/workloads.h"

struct live_pool *pools_find(const struct karpenter *karpenter, symbol name)
{
    FOR_EACH (pool, karpenter->pools)
        if ((*pool)->name == name)
            return *pool;
    return NULL;
}

/* Mirrors OrderByWeight in pkg/utils/nodepool: the heaviest comes first, and then the last by name. */
static int compare_pools(const void *a, const void *b)
{
    const struct live_pool *left = *(struct live_pool *const *)a, *right = *(struct live_pool *const *)b;
    int64_t left_weight = left->spec ? left->spec->weight : 0, right_weight = right->spec ? right->spec->weight : 0;
    return left_weight != right_weight ? COMPARE(right_weight, left_weight) : strcmp(right->name, left->name);
}

/* Looks up the node's price, and checks it for drift. Mirrors isDrifted in
 * pkg/controllers/nodeclaim/disruption/drift.go. */
static void compare_with_pool(struct tracked_node *node)
{
    const struct node_pool *pool = node->pool->spec;
    const struct catalog *catalog = world_scenario(node->karpenter->world)->catalog;
    const struct node_spec *spec = node->machine->node->spec;
    node->is_spot = node_is_spot(catalog, spec);
    node->type = type_table_find(pool->space.table, node_instance_type(catalog, spec));
    node->price = node->type ? fmax(node->type->prices[node->is_spot ? CAPACITY_SPOT : CAPACITY_ON_DEMAND], 0) : 0;
    bool has_drifted = node->template_hash != pool->template_hash;
    FOR_EACH (requirement, pool->requirements)
        has_drifted |= !requirement_holds(requirement, labels_get(spec->labels, requirement->key));
    node->drifted_us = has_drifted ? MIN(node->drifted_us, world_now_us(node->karpenter->world)) : TIME_NEVER;
}

void pools_set(struct karpenter *karpenter, symbol name, const struct node_pool *spec)
{
    struct live_pool *pool = pools_find(karpenter, name);
    if (!pool)
        vec_push(&karpenter->pools,
                 pool = arena_copy(world_arena(karpenter->world), &(struct live_pool){name}, sizeof *pool));
    pool->spec = spec;
    vec_sort(&karpenter->pools, compare_pools);
    karpenter->daemons_are_stale = true;
    topology_note_pools(karpenter);
    FOR_EACH (node, karpenter->by_name) {
        if ((*node)->pool == pool && spec)
            compare_with_pool(*node);
        else if ((*node)->pool == pool)
            termination_begin(*node);
    }
}

void pool_count_usage(const struct tracked_node *node, int sign)
{
    if (!node->pool)
        return;
    footprint_add(&node->pool->usage, &node->capacity, sign);
    node->pool->staying_nodes += sign;
}

bool pool_is_over_limits(const struct live_pool *pool)
{
    bool is_over = pool->staying_nodes > pool->spec->max_nodes;
    for (int i = 0; i < FOOTPRINT_RESOURCES; i++)
        is_over |= pool->usage.of[i] > pool->spec->limits.of[i];
    return is_over;
}

void pool_take_node(struct live_pool *pool, struct tracked_node *node, const struct adopted_node *terms)
{
    node->pool = pool;
    node->capacity = footprint_of_node(node->machine->node->spec);
    node->terms = terms->terms;
    node->template_hash = pool->spec->template_hash + terms->is_drifted;
    node->created_us = terms->created_us;
    node->last_pod_event_us = terms->last_pod_event_us;
    node->drifted_us = TIME_NEVER;
    pool->size++;
    pool_count_usage(node, 1);
    compare_with_pool(node);
    termination_plan_expiry(node);
}

static bool require_all(const struct node_pool *pool, struct options *options, const struct requirement *requirements,
                        size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!options_require(&pool->space, options, &requirements[i]))
            return false;
    return true;
}

/* Adds to `types` those of the pool's on which the DaemonSet could run. Mirrors isDaemonPodCompatible in
 * pkg/controllers/provisioning/scheduling/scheduler.go. */
static void find_daemons_types(const struct node_pool *pool, const struct controller_spec *daemons, uint64_t *types)
{
    const struct pod_spec *spec = controller_spec_current(daemons)->spec;
    const struct node_affinity *affinity = &spec->node_affinity;
    if (taints_untolerated(pool->taints, EFFECTS_DO_NOT_SCHEDULE, spec->tolerations) ||
        (daemons->only_nodes.count && !symbols_contain(daemons->only_nodes, pool->original)))
        return;
    for (size_t term = 0; term < MAX(affinity->required.terms.count, 1); term++) {
        struct options options = pool->options;
        const struct node_term *own =
            affinity->required.terms.count ? &affinity->required.terms.items[term] : &(struct node_term){0};
        if (require_all(pool, &options, affinity->selector.requirements.items, affinity->selector.requirements.count) &&
            require_all(pool, &options, own->labels.items, own->labels.count))
            for (size_t i = 0; i < TYPE_WORDS; i++)
                types[i] |= options.types[i];
    }
}

/* Adds the DaemonSet to the overhead of the types that run it. Before 1.14 it counts for all types if any runs it. */
static void add_daemons(const struct karpenter *karpenter, struct live_pool *pool,
                        const struct controller_spec *daemons)
{
    uint64_t types[TYPE_WORDS] = {0};
    find_daemons_types(pool->spec, daemons, types);
    const struct revision *revision = controller_spec_current(daemons);
    struct footprint requests = footprint_of_daemons(world_scenario(karpenter->world), daemons);
    for (size_t count = pool->overheads.count, i = 0; i < count; i++) {
        struct daemon_overhead *with = &pool->overheads.items[i], without = {with->requests};
        uint64_t any_with = 0, any_without = 0;
        for (size_t word = 0; word < TYPE_WORDS; word++) {
            any_with |= with->types[word] & types[word];
            any_without |= without.types[word] = with->types[word] & ~types[word];
        }
        if (!any_with)
            continue;
        bool splits = any_without && karpenter_is_at_least(karpenter, KARPENTER_1_14);
        for (size_t word = 0; splits && word < TYPE_WORDS; word++)
            with->types[word] &= types[word];
        if (splits)
            vec_append(&without.ports, with->ports);
        footprint_add(&with->requests, &requests, 1);
        vec_append(&with->ports, revision->spec->ports);
        if (splits)
            vec_push(&pool->overheads, without);
    }
}

static void free_overheads(struct live_pool *pool)
{
    FOR_EACH (overhead, pool->overheads)
        vec_free(&overhead->ports);
    vec_free(&pool->overheads);
}

struct footprint footprint_of_daemons(const struct scenario *scenario, const struct controller_spec *daemons)
{
    const struct revision *revision = controller_spec_current(daemons);
    return footprint_of_pod(
        &(struct pod){revision->spec, scenario_requests(scenario, revision->spec, revision->requests)});
}

void pools_refresh_daemons(struct karpenter *karpenter)
{
    karpenter->daemon_sets.count = 0;
    FOR_EACH (controller, workloads_of(karpenter->world)->machine_watchers)
        if (!(*controller)->is_deleted)
            vec_push(&karpenter->daemon_sets, (*controller)->spec);
    FOR_EACH (item, karpenter->pools) {
        struct live_pool *pool = *item;
        free_overheads(pool);
        if (!pool_launches_nodes(pool))
            continue;
        vec_push(&pool->overheads, (struct daemon_overhead){0});
        memcpy(pool->overheads.items->types, pool->spec->options.types, sizeof pool->spec->options.types);
        FOR_EACH (daemons, karpenter->daemon_sets)
            add_daemons(karpenter, pool, *daemons);
    }
}

void pools_free(struct karpenter *karpenter)
{
    FOR_EACH (pool, karpenter->pools)
        free_overheads(*pool);
    vec_free(&karpenter->pools);
    vec_free(&karpenter->daemon_sets);
}
