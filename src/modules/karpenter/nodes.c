/* Karpenter's view of the nodes and their pods. A node that has changed is looked at again only when the view is next
 * needed. It plays the part of pkg/controllers/state. */
#include "modules/karpenter/topology.h"

#include "model/controller_spec.h"

struct tracked_node *node_of(const struct karpenter *karpenter, const struct node *node)
{
    return karpenter->by_id.items[node->id];
}

void node_mark_stale(struct tracked_node *node)
{
    if (!node->is_stale)
        vec_push(&node->karpenter->stale, node);
    node->is_stale = true;
}

static void forget_residents(struct tracked_node *node)
{
    FOR_EACH (resident, node->residents)
        topology_count(node, resident->rules, resident->is_terminating, -1);
    node->residents.count = node->exhausted.count = 0;
}

static void remove_from(tracked_nodes *nodes, const struct tracked_node *node)
{
    for (size_t i = nodes->count; i--;)
        if (nodes->items[i] == node)
            vec_erase(nodes, i);
}

static void insert_by_name(tracked_nodes *nodes, struct tracked_node *node)
{
    size_t low = 0;
    for (size_t high = nodes->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (strcmp(nodes->items[middle]->machine->node->name, node->machine->node->name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    vec_insert(nodes, low, node);
}

void node_set_state(struct tracked_node *node, unsigned state)
{
    struct karpenter *karpenter = node->karpenter;
    if (node->state == state)
        return;
    if (node->state == NODE_GONE)
        insert_by_name(&karpenter->by_name, node);
    else if (node->state == NODE_STAYING)
        pool_count_usage(node, -1);
    else
        remove_from(&karpenter->leaving, node);
    node->state = state;
    if (state == NODE_GONE)
        remove_from(&karpenter->by_name, node);
    else if (state == NODE_STAYING)
        pool_count_usage(node, 1);
    else
        vec_push(&karpenter->leaving, node);
    karpenter->hosts.is_stale = true;
    node_mark_stale(node);
    disruption_note_change(karpenter, true);
}

static void forget_node(struct tracked_node *node)
{
    struct karpenter *karpenter = node->karpenter;
    node_set_state(node, NODE_GONE);
    command_note_node(node);
    forget_residents(node);
    vec_free(&node->residents);
    vec_free(&node->exhausted);
    if (node->pool)
        node->pool->size--;
    *node = (struct tracked_node){karpenter, node->machine, .is_stale = node->is_stale, .is_ranked = node->is_ranked};
}

void nodes_note_machine(struct karpenter *karpenter, const struct machine *machine)
{
    struct world *world = karpenter->world;
    vec_cover(&karpenter->by_id, machine->node->id);
    struct tracked_node **slot = &karpenter->by_id.items[machine->node->id];
    if (!*slot)
        *slot = arena_copy(world_arena(world), &(struct tracked_node){karpenter, world_machine(world, machine->node)},
                           sizeof **slot);
    struct tracked_node *node = *slot;
    if (!machine->exists && !machine->is_booting) {
        forget_node(node);
        return;
    }
    if (node->state == NODE_GONE)
        node_set_state(node, NODE_STAYING);
    node_mark_stale(node);
    if (node->is_initialized || !machine->exists)
        return;
    node->is_initialized = karpenter->hosts.is_stale = true;
    node->last_pod_event_us = world_now_us(world);
    disruption_note_change(karpenter, true);
    command_note_node(node);
}

static int compare_residents(const void *a, const void *b)
{
    const struct resident *left = a, *right = b;
    if (left->must_move != right->must_move)
        return COMPARE(right->must_move, left->must_move);
    return compare_for_placing(&left->requests, left->serial, &right->requests, right->serial);
}

/* Mirrors EvictionCost in pkg/utils/disruption/disruption.go. */
static double eviction_cost(const struct pod *pod)
{
    return CLAMP(1 + pod->spec->deletion_cost / 0x1p27 + pod->priority / 0x1p25, -10, 10);
}

/* Returns what the DaemonSets that belong on the node request. */
static struct footprint expected_daemons(const struct tracked_node *node)
{
    const struct scenario *scenario = world_scenario(node->karpenter->world);
    struct footprint sum = {0};
    FOR_EACH (daemons, node->karpenter->daemon_sets) {
        struct footprint own = footprint_of_daemons(scenario, *daemons);
        footprint_add(&sum, &own, daemon_set_should_run_on(*daemons, node->counted_spec));
    }
    return sum;
}

static struct resident make_resident(struct karpenter *karpenter, const struct placed_pod *placed)
{
    struct pod_instance *instance = instance_of(placed->pod);
    struct pod_rules *rules = pod_rules_of(karpenter, placed->spec);
    const struct budget *budget = pod_rules_budget(karpenter, rules);
    return (struct resident){instance,
                             rules,
                             footprint_of_pod(placed->pod),
                             instance->serial,
                             eviction_cost(placed->pod),
                             .is_terminating = placed->terminating,
                             .must_move = !placed->spec->is_node_agent &&
                                          (!placed->terminating || placed->spec->owner.type == OWNER_STATEFUL_SET),
                             .is_daemon = placed->spec->owner.type == OWNER_DAEMON_SET,
                             .is_annotated = !placed->terminating && placed->spec->do_not_disrupt_us,
                             .has_strict_budget =
                                 budget && (rules->has_several_budgets || budget_never_allows(budget))};
}

static void add_resident(struct tracked_node *node, const struct placed_pod *placed)
{
    struct resident resident = make_resident(node->karpenter, placed);
    size_t place = node->residents.count;
    while (place && compare_residents(&node->residents.items[place - 1], &resident) > 0)
        place--;
    vec_insert(&node->residents, place, resident);
    vec_insert(&node->exhausted, place, resident.rules->is_budget_exhausted);
    topology_count(node, resident.rules, resident.is_terminating, 1);
    node->is_prepared &= !resident.must_move || resident.rules->stages.count;
    if (resident.must_move)
        hosts_note_size(node->karpenter, footprint_size(&resident.requests));
}

void node_forget_pod(struct tracked_node *node, const struct pod_instance *instance)
{
    node_mark_stale(node);
    for (size_t i = node->residents.count; i--;) {
        const struct resident *resident = &node->residents.items[i];
        if (resident->instance != instance)
            continue;
        topology_count(node, resident->rules, resident->is_terminating, -1);
        vec_erase(&node->residents, i);
        vec_erase(&node->exhausted, i);
    }
}

static void add_missing_residents(struct tracked_node *node)
{
    const struct node *real = node->machine->node;
    for (size_t i = real->pods.count; i-- && node->residents.count < real->pods.count;) {
        bool is_known = false;
        FOR_EACH (resident, node->residents)
            is_known |= resident->instance == instance_of(real->pods.items[i].pod);
        if (!is_known)
            add_resident(node, &real->pods.items[i]);
    }
}

static void sum_up(struct tracked_node *node)
{
    const struct node *real = node->machine->node;
    node->cost_of_all = node->cost_of_movers = 0;
    node->protected_until_us = 0;
    node->movers = 0;
    node->has_strict_budget = false;
    node->moving = (struct footprint){0};
    struct footprint missing = node->daemons;
    FOR_EACH (resident, node->residents) {
        node->movers += resident->must_move;
        footprint_add(&node->moving, &resident->requests, resident->must_move);
        footprint_add(&missing, &resident->requests, -resident->is_daemon);
        node->has_strict_budget |= resident->has_strict_budget;
        node->cost_of_all += resident->eviction_cost;
        node->cost_of_movers += resident->must_move ? MAX(resident->eviction_cost, 0) : 0;
        if (resident->is_annotated)
            node->protected_until_us = MAX(node->protected_until_us, pod_protected_until_us(resident->instance));
    }
    for (int i = 0; i < FOOTPRINT_RESOURCES; i++)
        node->free.of[i] =
            (real->present ? node_free(real, i) : node_spec_allocatable(real->spec, i)) - MAX(missing.of[i], 0);
    if (node->machine->exists && !real->present)
        node->free.of[RESOURCE_PODS] = 0;
}

/* `is_all_stale` is set if the DaemonSets or the budgets have changed. The reference engine never keeps a pod. */
static void refresh(struct tracked_node *node, bool is_all_stale)
{
    struct world *world = node->karpenter->world;
    const struct node *real = node->machine->node;
    if (is_all_stale || node->counted_spec != real->spec || node->was_cordoned != real->cordoned ||
        node->seen_taints != real->taints.items || world_scenario(world)->engine.engine != ENGINE_FAST) {
        forget_residents(node);
        node->is_prepared = true;
        node->was_cordoned = real->cordoned;
        node->seen_taints = real->taints.items;
        node->counted_taints = node_taints_with_cordon(world_arena(world), world_scenario(world)->catalog, real);
    }
    if (is_all_stale || node->counted_spec != real->spec) {
        node->counted_spec = real->spec;
        node->daemons = expected_daemons(node);
        node->is_annotated = real->spec->do_not_disrupt;
    }
    add_missing_residents(node);
    sum_up(node);
}

void nodes_refresh(struct karpenter *karpenter)
{
    if (karpenter->daemons_are_stale) {
        pools_refresh_daemons(karpenter);
        karpenter->pools_version++;
    }
    uint64_t version = world_cluster(karpenter->world)->budgets_version;
    bool is_all_stale = karpenter->daemons_are_stale || karpenter->budget_list_seen != version;
    if (is_all_stale)
        FOR_EACH (node, karpenter->by_name)
            node_mark_stale(*node);
    karpenter->budget_list_seen = version;
    FOR_EACH (item, karpenter->stale) {
        struct tracked_node *node = *item;
        node->is_stale = false;
        if (node->state != NODE_GONE)
            refresh(node, is_all_stale);
        if (node->state == NODE_STAYING && !karpenter->hosts.is_stale)
            hosts_update(&karpenter->hosts, node);
    }
    karpenter->stale.count = 0;
    karpenter->daemons_are_stale = false;
    if (karpenter->hosts.is_stale)
        hosts_list(karpenter);
}

void nodes_free(struct karpenter *karpenter)
{
    FOR_EACH (node, karpenter->by_name) {
        vec_free(&(*node)->residents);
        vec_free(&(*node)->exhausted);
    }
    vec_free(&karpenter->by_rank);
    vec_free(&karpenter->by_id);
    vec_free(&karpenter->by_name);
    vec_free(&karpenter->stale);
    vec_free(&karpenter->leaving);
    hosts_free(&karpenter->hosts);
}
