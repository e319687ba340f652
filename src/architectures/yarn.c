/* YARN's CapacityScheduler: when a node reports, its room goes to the queues that are furthest below their shares. */
#include "architectures/parts.h"
#include "cluster/locality.h"

enum locality { NODE_LOCAL, RACK_LOCAL, OFF_RACK };

struct reporter {
    struct node *node;
    int64_t phase_us;
    uint64_t changes_settled; /* Until there are more, its heartbeats come to nothing. */
};

struct manager {
    VEC(struct reporter) reporters; /* By phase. */
    uint64_t node_version, heartbeats, changes_surveyed;
    struct resources capacity;
    int64_t next_beat; /* Heartbeats are numbered through all intervals, from time zero. */
    bool is_behind;    /* Heartbeats came while it was busy. */
};

struct heartbeat {
    struct scheduling *scheduling;
    struct manager *manager;
    struct node *node;
    struct transaction *transaction;
    struct map failed; /* Classes. */
    int64_t busy_us;
    bool was_passed_up;
};

static void stop(void *state)
{
    vec_free(&((struct manager *)state)->reporters);
}

static double share_of(const struct heartbeat *beat, struct resources room)
{
    bool counts_all = beat->scheduling->architecture->yarn.compares_dominant_shares;
    return dominant_share(counts_all ? room : (struct resources){.memory_bytes = room.memory_bytes},
                          beat->manager->capacity);
}

static bool is_within_maximum(const struct heartbeat *beat, const struct worker *queue, struct queued_pod *queued)
{
    struct resources after = queue->held;
    resources_add(&after, pod_need(&queued->pod), 1);
    if (queue->spec->greatest_share >= 1 || share_of(beat, after) <= queue->spec->greatest_share)
        return true;
    queued_pod_hold(queued, "its queue is at its maximum share", beat->scheduling->cluster);
    return false;
}

static bool may_take(struct heartbeat *beat, const struct worker *queue, struct queued_pod *queued)
{
    if (!resources_cover(node_spare(beat->node, (struct resources){0}),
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
    struct nearness near =
        pod->input ? nearness_of(beat->scheduling->cluster, pod->input, beat->node) : (struct nearness){0};
    return near.local > 0 ? NODE_LOCAL : near.in_rack > 0 ? RACK_LOCAL : OFF_RACK;
}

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

/* The job's pod that is nearest to its input, unless the job would rather wait for a nearer node. */
static struct queued_pod *choose(struct heartbeat *beat, struct queued_job *job, enum locality *chosen)
{
    struct queued_pod *nearest = NULL, *indifferent = NULL;
    for (struct queued_pod *queued = job->first; queued && !(nearest && *chosen == NODE_LOCAL); queued = queued->next) {
        enum locality locality = locality_of(beat, &queued->pod);
        if (!queued->pod.input && !indifferent && may_take(beat, job->worker, queued))
            indifferent = queued;
        if (queued->pod.input && (!nearest || locality < *chosen) && may_take(beat, job->worker, queued)) {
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
    return indifferent;
}

static bool grant(struct heartbeat *beat, struct worker *queue, enum locality *locality)
{
    struct scheduling *scheduling = beat->scheduling;
    for (struct queued_job *job = line_first(scheduling, queue->line); job; job = line_next(job)) {
        struct queued_pod *queued = choose(beat, job, locality);
        if (!queued)
            continue;
        beat->busy_us = time_after(beat->busy_us, worker_spend(scheduling, queue, beat->busy_us, !job->was_granted, 1));
        job->was_granted = true;
        job->heartbeats_passed = *locality == OFF_RACK ? job->heartbeats_passed : 0;
        beat->transaction = beat->transaction ? beat->transaction : transaction_create(queue);
        resources_add(&beat->transaction->locked, pod_need(&queued->pod), 1);
        transaction_plan(scheduling, beat->transaction, queued, beat->node);
        line_leave(scheduling, queued);
        return true;
    }
    return false;
}

static bool goes_before(const struct heartbeat *beat, const struct worker *a, const struct worker *b)
{
    /* Cross-multiplied, as a guarantee may be 0. */
    int order = COMPARE(share_of(beat, a->held) * b->spec->guaranteed_share,
                        share_of(beat, b->held) * a->spec->guaranteed_share);
    return order ? order < 0 : a->spec->guaranteed_share > b->spec->guaranteed_share;
}

static struct worker *neediest_queue(const struct heartbeat *beat)
{
    struct worker *first = NULL;
    FOR_EACH (queue, beat->scheduling->workers)
        if (queue->heartbeat_declined != beat->manager->heartbeats && !g_sequence_is_empty(queue->line) &&
            (!first || goes_before(beat, queue, first)))
            first = queue;
    return first;
}

/* `classes` are those already marked. */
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

/* One pass over a backlog that fits almost nowhere spares a pass for each node. */
static void settle_useless_nodes(const struct heartbeat *beat)
{
    struct scheduling *scheduling = beat->scheduling;
    uint64_t *useful = g_new0(uint64_t, bits_words(scheduling->cluster->order.count));
    struct map classes = {0};
    FOR_EACH (queue, scheduling->workers)
        for (struct queued_job *job = line_first(scheduling, queue->line); job; job = line_next(job))
            for (struct queued_pod *queued = job->first; queued; queued = queued->next)
                if (is_within_maximum(beat, queue, queued))
                    mark_useful_nodes(queued, &classes, useful);
    beat->manager->changes_surveyed = scheduling_changes(scheduling);
    FOR_EACH (reporter, beat->manager->reporters)
        if (!bits_has(useful, reporter->node->position))
            reporter->changes_settled = beat->manager->changes_surveyed;
    map_free(&classes);
    g_free(useful);
}

/* Returns whether anything was granted. */
static bool hear(struct scheduling *scheduling, struct manager *manager, struct reporter *reporter)
{
    const struct yarn_rules *rules = &scheduling->architecture->yarn;
    struct heartbeat beat = {scheduling, manager, reporter->node};
    struct worker *queue;
    manager->heartbeats++;
    for (size_t grants = 0, off_rack = 0; grants < rules->most_grants && off_rack < rules->most_off_rack &&
                                          node_may_serve_line(scheduling, beat.node) &&
                                          (queue = neediest_queue(&beat));) {
        enum locality locality = OFF_RACK;
        bool is_granted = grant(&beat, queue, &locality);
        queue->heartbeat_declined = is_granted ? 0 : manager->heartbeats;
        grants += is_granted;
        off_rack += is_granted && locality == OFF_RACK;
    }
    map_free(&beat.failed);
    if (!beat.was_passed_up)
        reporter->changes_settled = scheduling_changes(scheduling);
    if (!beat.transaction && !beat.was_passed_up && manager->changes_surveyed != scheduling_changes(scheduling))
        settle_useless_nodes(&beat);
    if (!beat.transaction)
        return false;
    transaction_lift(scheduling, beat.transaction, 0);
    transaction_seal(scheduling, beat.transaction, beat.busy_us);
    manager->is_behind |= beat.busy_us > 0;
    return true;
}

static int compare_phases(const void *a, const void *b)
{
    const struct reporter *left = a, *right = b;
    return left->phase_us != right->phase_us ? COMPARE(left->phase_us, right->phase_us)
                                             : COMPARE(left->node->id, right->node->id);
}

static void list_reporters(struct scheduling *scheduling, struct manager *manager)
{
    struct cluster *cluster = scheduling->cluster;
    cluster_refresh(cluster);
    manager->reporters.count = 0;
    FOR_EACH (node, cluster->order)
        vec_push(&manager->reporters,
                 (struct reporter){*node, (int64_t)(hash_mix(cluster->seed, (*node)->name_hash) %
                                                    (uint64_t)scheduling->architecture->interval_us)});
    vec_sort(&manager->reporters, compare_phases);
    manager->capacity = cluster_capacity(cluster);
    manager->node_version = cluster->node_version;
    manager->next_beat = 0;
    manager->is_behind = false;
}

static int64_t first_beat_from(const struct manager *manager, int64_t interval_us, int64_t time_us)
{
    size_t low = 0, high = manager->reporters.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (manager->reporters.items[middle].phase_us < time_us % interval_us)
            low = middle + 1;
        else
            high = middle;
    }
    return time_us / interval_us * (int64_t)manager->reporters.count + (int64_t)low;
}

static bool work(struct scheduling *scheduling)
{
    struct manager *manager = scheduling->state;
    int64_t interval_us = scheduling->architecture->interval_us, now_us = scheduling->now_us;
    scheduling->due_us = TIME_NEVER;
    if (scheduling->turns.count)
        return false;
    if (manager->node_version != scheduling->cluster->node_version)
        list_reporters(scheduling, manager);
    /* Of the heartbeats that came while it was busy, each node's last one is heard late. */
    int64_t first =
        first_beat_from(manager, interval_us, manager->is_behind ? MAX(now_us - interval_us + 1, 0) : now_us);
    int64_t count = (int64_t)manager->reporters.count, beat = MAX(first, manager->next_beat);
    for (int64_t end = beat + count; scheduling->pods_in_line && beat < end; beat++) {
        struct reporter *reporter = &manager->reporters.items[beat % count];
        if (reporter->changes_settled == scheduling_changes(scheduling) ||
            !node_may_serve_line(scheduling, reporter->node))
            continue;
        int64_t beat_us = time_after(beat / count * interval_us, reporter->phase_us);
        if (beat_us > now_us) {
            scheduling->due_us = beat_us;
            break;
        }
        manager->next_beat = beat + 1;
        end = beat + 1 + count;
        if (hear(scheduling, manager, reporter))
            return true;
    }
    manager->is_behind = false;
    return false;
}

const struct model model_yarn = {
    .state_size = sizeof(struct manager), .weighs_holdings = true, .stop = stop, .work = work};
