/* A model of YARN's CapacityScheduler. When a node sends a heartbeat, its free resources go to the queues that are
 * furthest below their guaranteed shares. */
#include "architectures/parts.h"
#include "cluster/locality.h"

enum locality { NODE_LOCAL, RACK_LOCAL, OFF_RACK };

/* A node, which sends a heartbeat at `phase_us` into every interval. */
struct node_manager {
    struct node *node;
    int64_t phase_us;
    /* While scheduling_changes has this value, the node's heartbeats can grant nothing and are skipped. */
    uint64_t skipped_at_changes;
};

struct resource_manager {
    VEC(struct node_manager) node_managers; /* Sorted by phase. */
    uint64_t node_version, heartbeats, changes_surveyed;
    struct resources capacity;
    int64_t next_beat; /* Heartbeats are numbered across all nodes and intervals, from time zero. */
    bool is_behind;    /* Heartbeats arrived while it was busy. */
};

/* The state while one heartbeat is handled. */
struct heartbeat {
    struct scheduling *scheduling;
    struct resource_manager *manager;
    struct node *node;
    struct transaction *transaction;
    struct map failed; /* The classes of pods that have failed the filters on this node. */
    int64_t busy_us;
    /* A job could have used the node, but chose to wait for one nearer to its input. */
    bool was_passed_up;
};

static void stop(void *state)
{
    vec_free(&((struct resource_manager *)state)->node_managers);
}

static double share_of(const struct heartbeat *beat, struct resources resources)
{
    bool counts_all = beat->scheduling->architecture->yarn.compares_dominant_shares;
    return dominant_share(counts_all ? resources : (struct resources){.memory_bytes = resources.memory_bytes},
                          beat->manager->capacity);
}

static bool is_within_maximum(const struct heartbeat *beat, const struct worker *queue, struct queued_pod *queued)
{
    struct resources after = queue->allocation;
    resources_add(&after, pod_need(&queued->pod), 1);
    if (queue->spec->max_share >= 1 || share_of(beat, after) <= queue->spec->max_share)
        return true;
    queued_pod_hold(queued, "its queue is at its maximum share", beat->scheduling->cluster);
    return false;
}

static bool may_grant(struct heartbeat *beat, const struct worker *queue, struct queued_pod *queued)
{
    if (!resources_cover(node_free_beyond(beat->node, (struct resources){0}),
                         pipeline_min_free_resources(queued->pipeline, &queued->pod)) ||
        !is_within_maximum(beat, queue, queued))
        return false;
    uint64_t class = pod_class(&queued->pod);
    if (map_get(&beat->failed, class) && !queued->nominated && !queued->pod.gang)
        return false;
    if (transaction_fits(beat->scheduling, queued, beat->node))
        return true;
    map_put(&beat->failed, class, queued);
    return false;
}

static enum locality locality_of(const struct heartbeat *beat, const struct pod *pod)
{
    struct locality_shares near = pod->input ? locality_shares_of(beat->scheduling->cluster, pod->input, beat->node)
                                             : (struct locality_shares){0};
    return near.local > 0 ? NODE_LOCAL : near.in_rack > 0 ? RACK_LOCAL : OFF_RACK;
}

/* Counts the distinct nodes and racks that hold the input of the job's pods. */
static size_t count_places_asked_for(const struct cluster *cluster, const struct queued_job *job)
{
    struct map hosts = {0}, racks = {0};
    for (const struct queued_pod *queued = job->first; queued; queued = queued->next) {
        if (!queued->pod.input)
            continue;
        FOR_EACH (block, queued->pod.input->blocks)
            FOR_EACH (name, *block) {
                const struct node *holder = cluster_find_node(cluster, *name);
                map_put(&hosts, (uintptr_t)*name, job);
                if (holder)
                    map_put(&racks, (uintptr_t)holder->rack, job);
            }
    }
    size_t count = map_count(&hosts) + map_count(&racks);
    map_free(&hosts);
    map_free(&racks);
    return count;
}

/* Delay scheduling: whether the job has passed up enough heartbeats to accept a node of this locality. */
static bool has_waited_enough(const struct heartbeat *beat, const struct queued_job *job, enum locality locality)
{
    const struct yarn_rules *rules = &beat->scheduling->architecture->yarn;
    const struct cluster *cluster = beat->scheduling->cluster;
    double nodes = (double)cluster->order.count, delay = (double)rules->node_delay;
    if (locality == OFF_RACK && rules->rack_delay >= 0) {
        delay += (double)rules->rack_delay;
    } else if (locality == OFF_RACK) {
        double places = (double)count_places_asked_for(cluster, job);
        delay = (double)job->pods * MIN(1, places / nodes);
    }
    return locality == NODE_LOCAL || (double)job->heartbeats_passed > MIN(nodes, delay);
}

/* Chooses the job's pod whose input is nearest to this node. If the job would rather wait for a nearer node, it
 * chooses a pod without input instead, or returns NULL. */
static struct queued_pod *choose(struct heartbeat *beat, struct queued_job *job, enum locality *chosen)
{
    struct queued_pod *nearest = NULL, *without_input = NULL;
    for (struct queued_pod *queued = job->first; queued && !(nearest && *chosen == NODE_LOCAL); queued = queued->next) {
        enum locality locality = locality_of(beat, &queued->pod);
        if (!queued->pod.input && !without_input && may_grant(beat, job->worker, queued))
            without_input = queued;
        if (queued->pod.input && (!nearest || locality < *chosen) && may_grant(beat, job->worker, queued)) {
            nearest = queued;
            *chosen = locality;
        }
    }
    if (nearest && job->heartbeat_seen != beat->manager->heartbeats)
        job->heartbeats_passed++;
    job->heartbeat_seen = beat->manager->heartbeats;
    if (nearest && has_waited_enough(beat, job, *chosen))
        return nearest;
    beat->was_passed_up |= !!nearest;
    *chosen = OFF_RACK;
    return without_input;
}

/* Grants the node to one pod of the queue's first job that accepts it. Returns false if no job does. */
static bool grant(struct heartbeat *beat, struct worker *queue, enum locality *locality)
{
    struct scheduling *scheduling = beat->scheduling;
    for (struct queued_job *job = job_queue_first(scheduling, queue->job_queue); job; job = job_queue_next(job)) {
        struct queued_pod *queued = choose(beat, job, locality);
        if (!queued)
            continue;
        beat->busy_us = time_after(beat->busy_us, worker_spend(scheduling, queue, beat->busy_us, !job->was_granted, 1));
        job->was_granted = true;
        job->heartbeats_passed = *locality == OFF_RACK ? job->heartbeats_passed : 0;
        beat->transaction = beat->transaction ? beat->transaction : transaction_create(queue);
        resources_add(&beat->transaction->locked, pod_need(&queued->pod), 1);
        transaction_plan(scheduling, beat->transaction, queued, beat->node);
        job_queue_remove(scheduling, queued);
        return true;
    }
    return false;
}

static bool goes_before(const struct heartbeat *beat, const struct worker *a, const struct worker *b)
{
    /* Cross-multiplied, as a guarantee may be 0. */
    int order = COMPARE(share_of(beat, a->allocation) * b->spec->guaranteed_share,
                        share_of(beat, b->allocation) * a->spec->guaranteed_share);
    return order ? order < 0 : a->spec->guaranteed_share > b->spec->guaranteed_share;
}

static struct worker *most_underserved_queue(const struct heartbeat *beat)
{
    struct worker *first = NULL;
    FOR_EACH (queue, beat->scheduling->workers)
        if (queue->heartbeat_declined != beat->manager->heartbeats && !g_sequence_is_empty(queue->job_queue) &&
            (!first || goes_before(beat, queue, first)))
            first = queue;
    return first;
}

/* Sets the bit in `useful` of each node on which the pod fits. `classes` holds the classes of pods that have been
 * dealt with. */
static void mark_useful_nodes(struct queued_pod *queued, struct map *classes, uint64_t *useful)
{
    uint64_t class = hash_address(pod_class(&queued->pod), queued->pod.gang);
    if (map_get(classes, class))
        return;
    map_put(classes, class, queued);
    position_list feasible = pipeline_list_feasible(queued->pipeline, &queued->pod);
    FOR_EACH (position, feasible)
        bits_assign(useful, *position, true);
}

/* Marks the nodes on which no queued pod fits, so that their heartbeats are skipped. When the queued pods fit almost
 * nowhere, this one pass over them saves a pass for each node. */
static void skip_useless_nodes(const struct heartbeat *beat)
{
    struct scheduling *scheduling = beat->scheduling;
    uint64_t *useful = g_new0(uint64_t, bits_words(scheduling->cluster->order.count));
    struct map classes = {0};
    FOR_EACH (queue, scheduling->workers)
        for (struct queued_job *job = job_queue_first(scheduling, queue->job_queue); job; job = job_queue_next(job))
            for (struct queued_pod *queued = job->first; queued; queued = queued->next)
                if (is_within_maximum(beat, queue, queued))
                    mark_useful_nodes(queued, &classes, useful);
    beat->manager->changes_surveyed = scheduling_changes(scheduling);
    FOR_EACH (node_manager, beat->manager->node_managers)
        if (!bits_has(useful, node_manager->node->position))
            node_manager->skipped_at_changes = beat->manager->changes_surveyed;
    map_free(&classes);
    g_free(useful);
}

/* Handles one node's heartbeat. Returns whether anything was granted. */
static bool handle_heartbeat(struct scheduling *scheduling, struct resource_manager *manager,
                             struct node_manager *node_manager)
{
    const struct yarn_rules *rules = &scheduling->architecture->yarn;
    struct heartbeat beat = {scheduling, manager, node_manager->node};
    struct worker *queue;
    manager->heartbeats++;
    for (size_t grants = 0, off_rack = 0; grants < rules->max_grants && off_rack < rules->max_off_rack &&
                                          node_may_fit_queued_pod(scheduling, beat.node) &&
                                          (queue = most_underserved_queue(&beat));) {
        enum locality locality = OFF_RACK;
        bool is_granted = grant(&beat, queue, &locality);
        queue->heartbeat_declined = is_granted ? 0 : manager->heartbeats;
        grants += is_granted;
        off_rack += is_granted && locality == OFF_RACK;
    }
    map_free(&beat.failed);
    if (!beat.was_passed_up)
        node_manager->skipped_at_changes = scheduling_changes(scheduling);
    if (!beat.transaction && !beat.was_passed_up && manager->changes_surveyed != scheduling_changes(scheduling))
        skip_useless_nodes(&beat);
    if (!beat.transaction)
        return false;
    transaction_unplan(scheduling, beat.transaction, 0);
    transaction_submit(scheduling, beat.transaction, beat.busy_us);
    manager->is_behind |= beat.busy_us > 0;
    return true;
}

static int compare_phases(const void *a, const void *b)
{
    const struct node_manager *left = a, *right = b;
    return left->phase_us != right->phase_us ? COMPARE(left->phase_us, right->phase_us)
                                             : COMPARE(left->node->id, right->node->id);
}

static void list_node_managers(struct scheduling *scheduling, struct resource_manager *manager)
{
    struct cluster *cluster = scheduling->cluster;
    cluster_refresh(cluster);
    manager->node_managers.count = 0;
    FOR_EACH (node, cluster->order)
        vec_push(&manager->node_managers,
                 (struct node_manager){*node, (int64_t)(hash_mix(cluster->seed, (*node)->name_hash) %
                                                        (uint64_t)scheduling->architecture->interval_us)});
    vec_sort(&manager->node_managers, compare_phases);
    manager->capacity = cluster_capacity(cluster);
    manager->node_version = cluster->node_version;
    manager->next_beat = 0;
    manager->is_behind = false;
}

/* Returns the number of the first heartbeat at or after `time_us`. */
static int64_t first_beat_from(const struct resource_manager *manager, int64_t interval_us, int64_t time_us)
{
    size_t low = 0, high = manager->node_managers.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (manager->node_managers.items[middle].phase_us < time_us % interval_us)
            low = middle + 1;
        else
            high = middle;
    }
    return time_us / interval_us * (int64_t)manager->node_managers.count + (int64_t)low;
}

static bool work(struct scheduling *scheduling)
{
    struct resource_manager *manager = scheduling->state;
    int64_t interval_us = scheduling->architecture->interval_us, now_us = scheduling->now_us;
    scheduling->due_us = TIME_NEVER;
    if (scheduling->transactions.count)
        return false;
    if (manager->node_version != scheduling->cluster->node_version)
        list_node_managers(scheduling, manager);
    /* If heartbeats arrived while the resource manager was busy, the last one from each node is handled late. */
    int64_t first =
        first_beat_from(manager, interval_us, manager->is_behind ? MAX(now_us - interval_us + 1, 0) : now_us);
    int64_t count = (int64_t)manager->node_managers.count, beat = MAX(first, manager->next_beat);
    for (int64_t end = beat + count; scheduling->pods_in_job_queues && beat < end; beat++) {
        struct node_manager *node_manager = &manager->node_managers.items[beat % count];
        if (node_manager->skipped_at_changes == scheduling_changes(scheduling) ||
            !node_may_fit_queued_pod(scheduling, node_manager->node))
            continue;
        int64_t beat_us = time_after(beat / count * interval_us, node_manager->phase_us);
        if (beat_us > now_us) {
            scheduling->due_us = beat_us;
            break;
        }
        manager->next_beat = beat + 1;
        end = beat + 1 + count;
        if (handle_heartbeat(scheduling, manager, node_manager))
            return true;
    }
    manager->is_behind = false;
    return false;
}

const struct model model_yarn = {
    .state_size = sizeof(struct resource_manager), .tracks_allocations = true, .stop = stop, .work = work};
