/* Karpenter 1.13 and 1.14, of kubernetes-sigs/karpenter. This file passes the world's changes on to its controllers:
 * the provisioner, disruption and termination. */
#include "modules/karpenter/plan.h"

/* lastPodEventTime is not stamped more often than this. */
#define POD_EVENT_PERIOD_US (10 * SECOND_US)

static void init(void *state, const void *settings, struct world *world)
{
    struct karpenter *karpenter = state;
    *karpenter = (struct karpenter){
        world,       settings, budgets_of(world), .hosts.smallest = {INT64_MAX, INT64_MAX}, .retry_us = TIME_NEVER,
        .changes = 1};
    FOR_EACH (pool, karpenter->settings->pools)
        pools_set(karpenter, (*pool)->name, *pool);
}

static void start(void *state, const void *settings, struct world *world)
{
    struct karpenter *karpenter = state;
    karpenter->daemons_are_stale = true;
    FOR_EACH (adopted, karpenter->settings->adopted) {
        struct tracked_node *node = node_of(karpenter, cluster_find_node(world_cluster(world), adopted->name));
        if (node->state == NODE_GONE)
            continue;
        pool_take_node(pools_find(karpenter, adopted->pool->name), node, adopted);
        if (adopted->is_deleted)
            termination_begin(node);
        else
            node_set_disrupted(node, false);
    }
}

static void stop(void *state)
{
    struct karpenter *karpenter = state;
    disruption_free(karpenter);
    plan_free(karpenter->plan);
    topology_free(karpenter);
    pod_rules_free(karpenter);
    nodes_free(karpenter);
    pools_free(karpenter);
    vec_free(&karpenter->waiting);
}

static void note_budgets(struct karpenter *karpenter)
{
    if (karpenter->leaving.count && budgets_version(karpenter->budgets) != karpenter->budgets_seen)
        termination_note_change(karpenter, NULL);
    karpenter->budgets_seen = budgets_version(karpenter->budgets);
}

static void pod_changed(void *state, const struct pod_instance *instance, enum pod_event event)
{
    struct karpenter *karpenter = state;
    struct tracked_node *node = instance->node ? node_of(karpenter, instance->node) : NULL;
    int64_t now_us = world_now_us(karpenter->world);
    bool has_ended = event == POD_EVENT_INSTANCE_ENDED;
    if (event == POD_EVENT_SUBMITTED)
        provisioner_note_pod(karpenter, instance);
    if (node && event != POD_EVENT_CHANGED) {
        node_forget_pod(node, instance);
        termination_note_change(karpenter, node);
        bool is_stamped = event == POD_EVENT_BOUND || event == POD_EVENT_TERMINATING ||
                          (has_ended && instance->phase == PHASE_RUNNING);
        if (is_stamped && !instance_pod(instance)->spec->is_node_agent &&
            (!node->has_pod_event || now_us - node->last_pod_event_us >= POD_EVENT_PERIOD_US)) {
            node->last_pod_event_us = now_us;
            node->has_pod_event = true;
        }
    }
    note_budgets(karpenter);
    provisioner_note_change(karpenter);
    disruption_note_change(karpenter, has_ended || event == POD_EVENT_BOUND);
}

static void machine_changed(void *state, const struct machine *machine)
{
    struct karpenter *karpenter = state;
    nodes_note_machine(karpenter, machine);
    struct tracked_node *node = node_of(karpenter, machine->node);
    if (machine->has_notice && node->pool)
        termination_begin(node);
    termination_note_change(karpenter, node);
    provisioner_note_change(karpenter);
    disruption_note_change(karpenter, false);
}

static void replicas_changed(void *state, symbol workload)
{
    termination_note_change(state, NULL);
    disruption_note_change(state, false);
}

static bool object_changed(void *state, const struct object *object, bool is_deleted)
{
    struct karpenter *karpenter = state;
    bool is_pool = object_is(object, "NodePool");
    if (is_pool) {
        const struct node_pool *spec = NULL;
        FOR_EACH (later, karpenter->settings->later_pools)
            spec = later->object == object->value && !is_deleted ? later->pool : spec;
        pools_set(karpenter, world_intern(karpenter->world, doc_text_at(object->value, "metadata.name")), spec);
    }
    karpenter->daemons_are_stale |= object_is(object, "DaemonSet");
    termination_note_change(karpenter, NULL);
    provisioner_note_change(karpenter);
    disruption_note_change(karpenter, is_pool);
    return is_pool;
}

static void finish(void *state)
{
    termination_warn_of_unfinished(state);
}

static const struct module_metric metrics[] = {
    {{"karpenter_evictions", "Evictions by Karpenter", UNIT_PODS, LOWER_IS_BETTER, TOTAL_OVER_TIME},
     .counts = &karpenter_eviction},
    {{"nodes_consolidated", "Nodes consolidated", UNIT_NODES, NEITHER_IS_BETTER, TOTAL_OVER_TIME},
     .counts = &karpenter_disruptions[REASON_UNDERUTILIZED]},
    {{"nodes_emptied", "Empty nodes removed", UNIT_NODES, NEITHER_IS_BETTER, TOTAL_OVER_TIME},
     .counts = &karpenter_disruptions[REASON_EMPTY]},
    {{"nodes_drifted", "Drifted nodes replaced", UNIT_NODES, NEITHER_IS_BETTER, TOTAL_OVER_TIME},
     .counts = &karpenter_disruptions[REASON_DRIFTED]},
    {{"nodes_expired", "Nodes expired", UNIT_NODES, NEITHER_IS_BETTER, TOTAL_OVER_TIME}, .counts = &karpenter_expiry},
    {{0}},
};

const struct module module_karpenter = {
    .name = "karpenter",
    .keys = karpenter_keys,
    .kinds = karpenter_kinds,
    .metrics = metrics,
    .summary = {"Karpenter", "{karpenter_evictions:eviction}; {nodes_consolidated:node} consolidated, {nodes_emptied} "
                             "empty, {nodes_drifted} drifted, {nodes_expired} expired"},
    .headline = NAMES("karpenter_evictions"),
    .settings_size = sizeof(struct karpenter_settings),
    .claim_pools = karpenter_claim_pools,
    .read_cluster = karpenter_read_cluster,
    .configure = karpenter_configure,
    .state_size = sizeof(struct karpenter),
    .init = init,
    .start = start,
    .pod_changed = pod_changed,
    .machine_changed = machine_changed,
    .replicas_changed = replicas_changed,
    .object_changed = object_changed,
    .could_provision = karpenter_could_provision,
    .explain_node = karpenter_explain_node,
    .explain_pod = karpenter_explain_pod,
    .finish = finish,
    .stop = stop,
};
