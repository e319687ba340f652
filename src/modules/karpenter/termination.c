/* Drains a node and removes it, after a command, its expiry or the deletion of its pool. Mirrors
 * pkg/controllers/node/termination and pkg/controllers/nodeclaim/expiration. */
#include "modules/karpenter/pod_rules.h"

#define SHORTEST_DRAIN_US (5 * SECOND_US)
#define LONGEST_BACKOFF_US (10 * SECOND_US)

const struct logged_event_type karpenter_eviction = {"karpenter-eviction"}, karpenter_expiry = {"expired"},
                               karpenter_disruptions[DISRUPTION_REASONS] = {{"empty"}, {"drifted"}, {"underutilized"}};

void node_set_disrupted(struct tracked_node *node, bool is_disrupted)
{
    struct karpenter *karpenter = node->karpenter;
    if (node->machine->node->present)
        world_taint_node(karpenter->world, node->machine, karpenter->settings->disrupted_taint,
                         is_disrupted ? EFFECT_NO_SCHEDULE : 0);
    node_mark_stale(node);
    if (is_disrupted)
        provisioner_trigger(karpenter);
}

static void on_step(struct world *world, struct timer *timer);

static void step_at(struct tracked_node *node, int64_t time_us)
{
    if (time_us != TIME_NEVER)
        alarm_set(node->karpenter->world, &node->drain_step, time_us, on_step);
}

static bool is_critical(const struct pod_spec *spec)
{
    return spec->priority_class &&
           g_strv_contains(NAMES("system-cluster-critical", "system-node-critical"), spec->priority_class);
}

/* A pod that cannot terminate, because its node is down, is given up a minute after its grace period. */
static int64_t given_up_us(const struct tracked_node *node, const struct pod_instance *instance)
{
    return instance->is_node_down && instance->phase == PHASE_TERMINATING
               ? node->drain_began_us + instance_pod(instance)->spec->grace_us + MINUTE_US
               : TIME_NEVER;
}

/* Lists the pods of the present wave. The critical ones go after all others. DaemonSets' pods go with the node. */
static instance_array list_awaited(const struct tracked_node *node)
{
    instance_array pods = machine_pods(node->machine);
    bool has_ordinary = false;
    for (int pass = 0; pass < 2; pass++) {
        size_t kept = 0;
        FOR_EACH (instance, pods) {
            const struct pod_spec *spec = instance_pod(*instance)->spec;
            if (spec->is_node_agent || !pod_rules_of(node->karpenter, spec)->is_evicted_by_drain ||
                given_up_us(node, *instance) <= world_now_us(node->karpenter->world) ||
                (has_ordinary && is_critical(spec)))
                continue;
            has_ordinary |= !is_critical(spec);
            pods.items[kept++] = *instance;
        }
        pods.count = kept;
    }
    return pods;
}

static void evict(struct tracked_node *node, struct pod_instance *instance, int64_t grace_us)
{
    struct world *world = node->karpenter->world;
    const struct pod *pod = instance_pod(instance);
    world_log(world, (struct logged_event){&karpenter_eviction, node->pool->name, 0, 1,
                                           FORMAT("%s/%s", pod->spec->namespace, pod->name)});
    world_evict_pod(world, instance, grace_us);
}

/* With a terminationGracePeriod, each pod is deleted in time to be gone by the deadline, whatever protects it. */
static void evict_overdue(struct tracked_node *node, int64_t deadline_us)
{
    int64_t now_us = world_now_us(node->karpenter->world);
    instance_array pods = machine_pods(node->machine);
    FOR_EACH (instance, pods) {
        const struct pod_spec *spec = instance_pod(*instance)->spec;
        if ((*instance)->phase != PHASE_RUNNING || spec->is_node_agent ||
            !pod_rules_of(node->karpenter, spec)->is_evicted_by_drain)
            continue;
        if (deadline_us - spec->grace_us <= now_us)
            evict(node, *instance, MAX(deadline_us - now_us, SECOND_US));
        else
            step_at(node, deadline_us - spec->grace_us);
    }
    vec_free(&pods);
}

/* Returns how long the DaemonSets' pods take to stop, if the drain evicts any. */
static int64_t daemons_shutdown_us(const struct tracked_node *node)
{
    int64_t longest_us = 0;
    FOR_EACH (placed, node->machine->node->pods)
        if (placed->spec->is_node_agent && pod_rules_of(node->karpenter, placed->spec)->is_evicted_by_drain)
            longest_us = MAX(longest_us, placed->spec->grace_us);
    return MIN(longest_us, world_scenario(node->karpenter->world)->shutdown_us);
}

static void remove_node(struct tracked_node *node)
{
    struct world *world = node->karpenter->world;
    world_log(world, (struct logged_event){&logged_scale_down, node->pool->name, node->pool->size, node->pool->size - 1,
                                           node->machine->node->name});
    world_remove_node(world, node->machine);
}

/* An eviction that is sure to be refused again is not retried, so a blocked drain does not keep the run going. */
static void on_step(struct world *world, struct timer *timer)
{
    struct tracked_node *node = TIMER_OWNER(timer, struct tracked_node, drain_step.timer);
    int64_t now_us = world_now_us(world), deadline_us = time_after(node->drain_began_us, node->terms.grace_us);
    /* A node that is still starting is removed when it joins. */
    if (!node->is_initialized)
        return;
    if (deadline_us != TIME_NEVER)
        evict_overdue(node, deadline_us);
    instance_array awaited = list_awaited(node);
    node->is_drain_refused = false;
    FOR_EACH (item, awaited) {
        struct pod_instance *instance = *item;
        if (instance->phase == PHASE_RUNNING && pod_protected_until_us(instance) > now_us)
            step_at(node, pod_protected_until_us(instance));
        else if (instance->phase == PHASE_RUNNING && budgets_allow_eviction(node->karpenter->budgets, instance, NULL))
            evict(node, instance, instance_pod(instance)->spec->grace_us);
        node->is_drain_refused |= instance->phase == PHASE_RUNNING;
        step_at(node, given_up_us(node, instance));
    }
    node->emptied_us = awaited.count ? TIME_NEVER : MIN(node->emptied_us, now_us);
    vec_free(&awaited);
    int64_t end_us = MAX(MIN(time_after(node->emptied_us, daemons_shutdown_us(node)), deadline_us),
                         node->drain_began_us + SHORTEST_DRAIN_US);
    if (end_us <= now_us)
        remove_node(node);
    else
        step_at(node, end_us);
}

void termination_begin(struct tracked_node *node)
{
    if (node->state == NODE_DRAINING)
        return;
    node->drain_began_us = world_now_us(node->karpenter->world);
    node->emptied_us = TIME_NEVER;
    if (node->state == NODE_STAYING)
        node_set_disrupted(node, true);
    node_set_state(node, NODE_DRAINING);
    step_at(node, node->drain_began_us);
}

void termination_note_change(struct karpenter *karpenter, struct tracked_node *node)
{
    int64_t now_us = world_now_us(karpenter->world);
    if (node && node->state == NODE_DRAINING)
        step_at(node, now_us + 1);
    for (size_t i = 0; !node && i < karpenter->leaving.count; i++) {
        struct tracked_node *other = karpenter->leaving.items[i];
        /* The wait between tries doubles, so half of it is left on average. */
        if (other->state == NODE_DRAINING && other->is_drain_refused)
            step_at(other, now_us + 1 + MIN(now_us - other->drain_began_us, LONGEST_BACKOFF_US) / 2);
    }
}

static void on_expiry(struct world *world, struct timer *timer)
{
    struct tracked_node *node = TIMER_OWNER(timer, struct tracked_node, expiry);
    if (node->state == NODE_DRAINING)
        return;
    world_note_progress(world);
    world_log(world, (struct logged_event){&karpenter_expiry, node->pool->name, 0, 1, node->machine->node->name});
    termination_begin(node);
}

/* Nodes expire only within the window, since they would otherwise do so for ever. */
void termination_plan_expiry(struct tracked_node *node)
{
    struct world *world = node->karpenter->world;
    int64_t end_us = scenario_sources_end_us(world_scenario(world));
    if (end_us && node->terms.expire_after_us <= end_us - node->created_us)
        world_set_timer(world, &node->expiry,
                        MAX(node->created_us + node->terms.expire_after_us, world_now_us(world) + 1), EVENT_TIMER,
                        on_expiry);
}

void termination_explain(const struct tracked_node *node, GString *why)
{
    instance_array awaited = list_awaited(node);
    size_t length = why->len;
    FOR_EACH (instance, awaited) {
        if ((*instance)->phase != PHASE_RUNNING || why->len > length)
            continue;
        if (pod_protected_until_us(*instance) > world_now_us(node->karpenter->world))
            g_string_append_printf(why, "the pod %s is annotated " ANNOTATION_DO_NOT_DISRUPT,
                                   instance_pod(*instance)->name);
        else
            budgets_allow_eviction(node->karpenter->budgets, *instance, why);
    }
    if (why->len == length)
        g_string_append(why, "its last pods are on their way out");
    vec_free(&awaited);
}

void termination_warn_of_unfinished(struct karpenter *karpenter)
{
    FOR_EACH (node, karpenter->leaving) {
        if ((*node)->state != NODE_DRAINING || !(*node)->is_drain_refused)
            continue;
        g_autoptr(GString) why = g_string_new(NULL);
        termination_explain(*node, why);
        warnings_add_once(world_warnings(karpenter->world), "karpenter drain",
                          "Karpenter's drain of %s, begun at %g s, did not finish: %s", (*node)->machine->node->name,
                          to_seconds((*node)->drain_began_us), why->str);
    }
}
