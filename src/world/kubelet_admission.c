/* A pod whose template has a nodeName bypasses the scheduler, and only its node's kubelet checks it. Mirrors
 * generalFilter in pkg/kubelet/lifecycle/predicate.go.
 *
 * The kubelet fails a pod that it rejects. A Job counts that failure. Any other controller makes another pod, which is
 * rejected in turn, until one is admitted. Here one waiting pod stands for that whole series. */
#include "cluster/claim_plan.h"
#include "world/internal/state.h"

/* The kubelet takes an extended resource that its node lacks for one of the whole cluster, and does not check it. */
static bool is_checked(const struct catalog *catalog, const struct node *node, int resource)
{
    return node->allocatable[resource] || !strchr(catalog->resources[resource].name, '/');
}

/* Returns the name of the first resource that the node has too little of, or NULL. A preemptor of a higher priority
 * keeps the room that it has made, because it would otherwise only preempt the pod again. */
static const char *lacking_resource(const struct catalog *catalog, const struct node *node, const struct pod *pod)
{
    int64_t asked[RESOURCE_LIMIT] = {[RESOURCE_PODS] = 1}, promised[RESOURCE_LIMIT] = {0};
    pod_add_requests(pod, asked, 1);
    FOR_EACH (nominee, node->nominees) {
        if ((*nominee)->priority <= pod->priority)
            continue;
        pod_add_requests(*nominee, promised, 1);
        promised[RESOURCE_PODS]++;
    }
    for (int resource = 0; resource < catalog->resource_count; resource++)
        if (asked[resource] && is_checked(catalog, node, resource) &&
            asked[resource] > node_free(node, resource) - promised[resource])
            return catalog->resources[resource].name;
    if (is_checked(catalog, node, RESOURCE_GPU) && pod->requests.gpu_milli &&
        !requested_cards_fit(&node->requested, pod->requests.gpu_milli))
        return catalog->resources[RESOURCE_GPU].name;
    return NULL;
}

static const char *rejection(const struct world *world, const char *prefix, const char *reason)
{
    return world_intern(world, FORMAT("the kubelet rejects it: %s%s", prefix, reason));
}

/* Returns why the node's kubelet rejects the pod, in words that end with the kubelet's own reason; or NULL. */
static const char *rejection_of(const struct world *world, const struct node *node, const struct pod *pod)
{
    const char *lacking = lacking_resource(world->scenario->catalog, node, pod);
    if (lacking)
        return rejection(world, "OutOf", lacking);
    if (!node_affinity_allows(&pod->spec->node_affinity, node->spec))
        return rejection(world, "", "NodeAffinity");
    FOR_EACH (port, node->ports)
        if (host_ports_conflict(pod->spec->ports, port))
            return rejection(world, "", "NodePorts");
    if (taints_untolerated(node->taints, EFFECT_NO_EXECUTE, pod->spec->tolerations))
        return rejection(world, "", "TaintToleration");
    if (!devices_suffice(&world->cluster->devices, pod, node))
        return "the node that it names has no devices for its claims";
    return NULL;
}

/* Returns NULL if the node that the pod names is gone. */
static struct node *named_node(const struct world *world, const struct pod *pod)
{
    return present_node(world, pod->pinned ? pod->pinned : pod->spec->node_name);
}

/* Returns why the pod cannot run on the node that it names, or NULL. */
static const char *obstacle_to(const struct world *world, const struct pod *pod)
{
    const struct node *node = named_node(world, pod);
    return !node                                ? "the node that it names does not exist"
           : world_machine(world, node)->failed ? "the node that it names is down"
                                                : rejection_of(world, node, pod);
}

struct explanation *kubelet_explain(const struct world *world, const struct pod *pod)
{
    const char *reason = obstacle_to(world, pod);
    if (reason)
        return explanation_create(pod, EXPLAINED_UNSCHEDULABLE, reason);
    struct explanation *explanation = explanation_create(pod, EXPLAINED_SCHEDULED, "");
    explanation->node = named_node(world, pod)->name;
    explanation->node_count = 1;
    vec_push(&explanation->nodes, (struct explained_node){explanation->node, .feasible = true, .best = true});
    return explanation;
}

static void on_rejected(struct world *world, struct timer *timer)
{
    instance_fail(world, TIMER_OWNER(timer, struct pod_instance, timer));
}

static void admit(struct world *world, struct pod_instance *instance, struct node *node)
{
    struct pod *pod = &instance->queued.pod;
    instance->queued.queue_state = QUEUE_STATE_NONE;
    pod->start_s = world->now_us / SECOND_US;
    cluster_add_pod(world->cluster, node, pod, requested_pick_cards(&node->requested, pod->requests.gpu_milli));
    instance_start(world, instance, node, instance->startup_us);
    scheduler_notify(world->scheduler, &(struct cluster_event){EVENT_POD_PLACED, node, pod}, world->now_us);
}

/* Binds the pod if its kubelet admits it, and otherwise records why it waits. Returns whether it has to be tried
 * again. */
static bool try_node(struct world *world, struct rejected_pod *rejected)
{
    struct pod_instance *instance = rejected->instance;
    const struct pod *pod = instance_pod(instance);
    struct node *node = named_node(world, pod);
    bool is_up = node && !world_machine(world, node)->failed;
    if (is_up && rejected->node_version == node->version + 1)
        return true;
    rejected->node_version = is_up ? node->version + 1 : 0;
    const char *reason = obstacle_to(world, pod);
    if (instance->queued.is_explain_target && (!reason || reason != instance->queued.hold_reason))
        world->target.listener(world->target.context, pod, kubelet_explain(world, pod), world->now_us);
    if (!reason) {
        admit(world, instance, node);
        return false;
    }
    instance->queued.queue_state = QUEUE_STATE_GATED;
    if (reason != instance->queued.hold_reason) {
        queued_pod_hold(&instance->queued, reason, world->cluster);
        wait_reasons_note_pod(world, instance);
    }
    if (!is_up || !instance->job)
        return true;
    warnings_add_once(&world->warnings, "rejected by the kubelet", "at %g s a pod of the Job %s/%s fails on %s, as %s",
                      to_seconds(world->now_us), pod->spec->namespace, instance->job->name, node->name, reason);
    /* The Job is still creating pods, so the failure is an event of its own. */
    event_queue_set(&world->event_queue, &instance->timer, world->now_us, EVENT_DEPARTURE, on_rejected);
    return false;
}

void kubelet_submit(struct world *world, struct pod_instance *instance)
{
    struct rejected_pod rejected = {instance};
    if (try_node(world, &rejected))
        vec_push(&world->rejected_pods, rejected);
}

void kubelet_withdraw(struct world *world, const struct pod_instance *instance)
{
    for (size_t i = world->rejected_pods.count; i--;)
        if (world->rejected_pods.items[i].instance == instance)
            vec_erase(&world->rejected_pods, i);
}

static void on_retry(struct world *world, struct timer *timer)
{
    size_t kept = 0;
    FOR_EACH (rejected, world->rejected_pods)
        if (try_node(world, rejected))
            world->rejected_pods.items[kept++] = *rejected;
    world->rejected_pods.count = kept;
}

void kubelet_plan_retry(struct world *world)
{
    if (!timer_is_set(&world->kubelet_retry))
        event_queue_set(&world->event_queue, &world->kubelet_retry, world->now_us, EVENT_NODE_CHANGE, on_retry);
}
