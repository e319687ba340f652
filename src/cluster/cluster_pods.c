/* Adds pods to nodes and removes them, keeping every index up to date. Mirrors AddPod and RemovePod of NodeInfo in
 * pkg/scheduler/framework/types.go. */
#include "base/check.h"
#include "cluster/claim_plan.h"
#include "cluster/cluster.h"

static void note_change(struct cluster *cluster, struct node *node)
{
    node->version = ++cluster->version;
    if (node->present && !cluster->order_is_stale)
        cluster->columns.versions[node->position] = cluster->columns.block_versions[node->position / WORD_BITS] =
            node->version;
}

static void count_priority(struct cluster *cluster, int32_t priority, int sign)
{
    size_t at = 0;
    while (at < cluster->priorities.count && cluster->priorities.items[at].priority < priority)
        at++;
    if (at == cluster->priorities.count || cluster->priorities.items[at].priority != priority)
        vec_insert(&cluster->priorities, at, (struct priority_count){priority, 0});
    cluster->priorities.items[at].pods += (size_t)sign;
    if (!cluster->priorities.items[at].pods)
        vec_erase(&cluster->priorities, at);
}

static void count_ports(struct node *node, host_ports ports, int sign)
{
    FOR_EACH (port, ports) {
        size_t at = 0;
        while (at < node->ports.count && !host_port_equals(&node->ports.items[at], port))
            at++;
        if (sign > 0 && at == node->ports.count)
            vec_push(&node->ports, *port);
        else if (sign < 0 && at < node->ports.count)
            vec_erase(&node->ports, at);
    }
}

static void count_placed_pod(struct cluster *cluster, struct node *node, const struct placed_pod *placed, int sign)
{
    const struct pod *pod = placed->pod;
    requested_count(&node->requested, pod, placed->cards, sign);
    count_ports(node, pod->spec->ports, sign);
    if (pod->spec->volumes.count)
        node->volume_count += (size_t)sign * pod->spec->volumes.count;
    count_priority(cluster, pod->priority, sign);
    if (pod->requests.cpu.placed != pod->requests.cpu.amount ||
        pod->requests.memory.placed != pod->requests.memory.amount)
        cluster->assumed_request_count += (size_t)sign;
    topology_counts_count_pod(cluster->topology_counts, node, placed, sign);
    FOR_EACH (listener, cluster->listeners)
        if (listener->count_pod)
            listener->count_pod(listener->context, pod, node, sign);
    if (!cluster->order_is_stale)
        columns_update(&cluster->columns, node, pod);
    note_change(cluster, node);
}

/* Upstream's MoreImportantPod, with the order of submission to break ties. */
static bool is_more_important(const struct node *node, const struct pod *pod, const struct placed_pod *other)
{
    if (pod->priority != other->priority)
        return pod->priority > other->priority;
    /* A new pod usually starts after all the others, and then the other pod's memory need not be read. */
    if (pod->start_s > node->latest_start_s)
        return false;
    return pod->start_s != other->pod->start_s ? pod->start_s < other->pod->start_s
                                               : pod->submission < other->pod->submission;
}

void cluster_add_pod(struct cluster *cluster, struct node *node, const struct pod *pod, uint64_t cards)
{
    CHECK(node->present);
    node_prefetch(node);
    /* A node may have lost its GPUs before this view first saw it, while pods still use them. */
    if (cards && !node->requested.card_milli)
        node->requested.card_milli = arena_new(&cluster->arena, uint16_t, NUMBERED_CARDS);
    size_t at = node->pods.count;
    while (at && is_more_important(node, pod, &node->pods.items[at - 1]))
        at--;
    node->latest_start_s = MAX(node->latest_start_s, pod->start_s);
    vec_insert(&node->pods, at,
               (struct placed_pod){.pod = pod, .spec = pod->spec, .cards = cards, .priority = pod->priority});
    count_placed_pod(cluster, node, &node->pods.items[at], 1);
    if (cluster->devices.inventory && !devices_allocate(&cluster->devices, pod, node))
        warnings_add_once(&cluster->warnings, "no devices",
                          "the pod %s/%s is on the node %s, which has no free devices for its claims",
                          pod->spec->namespace, pod->name, node->name);
}

static size_t find_placed_pod(const struct node *node, const struct pod *pod)
{
    size_t at = 0;
    while (at < node->pods.count && node->pods.items[at].pod != pod)
        at++;
    CHECK(at < node->pods.count);
    return at;
}

void cluster_remove_pod(struct cluster *cluster, struct node *node, const struct pod *pod)
{
    size_t at = find_placed_pod(node, pod);
    count_placed_pod(cluster, node, &node->pods.items[at], -1);
    vec_erase(&node->pods, at);
    if (cluster->devices.inventory)
        devices_release(&cluster->devices, pod);
}

void cluster_update_pod(struct cluster *cluster, struct node *node, struct pod *pod, const struct pod *updated)
{
    struct placed_pod *placed = &node->pods.items[find_placed_pod(node, pod)];
    count_placed_pod(cluster, node, placed, -1);
    if (updated->requests.gpu_milli != pod->requests.gpu_milli)
        placed->cards = requested_pick_cards(&node->requested, updated->requests.gpu_milli);
    *pod = *updated;
    placed->spec = pod->spec;
    count_placed_pod(cluster, node, placed, 1);
}

void cluster_mark_terminating(struct cluster *cluster, struct node *node, const struct pod *pod, bool preempted)
{
    struct placed_pod *placed = &node->pods.items[find_placed_pod(node, pod)];
    topology_counts_count_pod(cluster->topology_counts, node, placed, -1);
    placed->terminating = true;
    placed->preempted |= preempted;
    topology_counts_count_pod(cluster->topology_counts, node, placed, 1);
    note_change(cluster, node);
}

void cluster_note_nominees_changed(struct cluster *cluster, struct node *node)
{
    if (node->present && !cluster->order_is_stale)
        columns_update_nominees(&cluster->columns, node);
    note_change(cluster, node);
}

void cluster_add_nominee(struct cluster *cluster, struct node *node, const struct pod *pod)
{
    vec_push(&node->nominees, pod);
    cluster_note_nominees_changed(cluster, node);
}

void cluster_remove_nominee(struct cluster *cluster, struct node *node, const struct pod *pod)
{
    size_t at = 0;
    while (node->nominees.items[at] != pod)
        at++;
    vec_erase(&node->nominees, at);
    cluster_note_nominees_changed(cluster, node);
}
