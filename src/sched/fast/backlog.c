/* The bands of the backlog, which backlog.h introduces.
 *
 * Each time that resources are freed on a node, the bands record a numbered *opening*. Pods remember the number of the
 * newest opening at the time when they last failed, so only later openings can help them. Within a band the queue's
 * order is the order of submission, so the next pod to attempt is the earliest one that fits one of those openings. The
 * size index finds that pod without looking at the others. */
#include "sched/fast/backlog.h"

#include "sched/backoff.h"
#include "sched/fast/size_index.h"
#include "sched/fast/starvation.h"

/* The pods of a band whose submission numbers are below `end`, and not in an earlier segment. A band normally has one
 * segment. It is split while the scheduler is part way through it: the earlier pods have failed, and an event may even
 * wake them again, while the later ones still wait for their turn. Equal neighbours are then merged again. */
struct segment {
    uint64_t end;
    int64_t timestamp_us;
    bool ready; /* The pods have been woken, and have this rank. */
    struct rank rank;
    /* The newest opening and the cluster's version at the last failure. */
    uint64_t failed_as_of, failed_version;
};

/* A node on which resources have been freed. */
struct opening {
    const struct node *node;
    uint64_t number;
    struct resources available;
    uint64_t node_version; /* The node's own version when `available` was measured. */
};

struct band {
    struct pipeline *pipeline;
    struct pod sample; /* Stands for the band's pods in queueSort, which reads only its priority. */
    bool may_preempt;
    const struct backlog *backlog;
    struct size_index index;
    VEC(struct segment) segments;
    VEC(struct opening) openings;
    struct resources largest; /* No opening has more of any resource than this. */
    uint64_t node_version;    /* The buckets' rejectors hold for this version of the nodes. */
};

struct backlog {
    const struct scheduler_config *config;
    struct cluster *cluster;
    backlog_return *give_back;
    void *context;
    VEC(struct band *) bands; /* A band is freed when its last pod leaves. */
    uint64_t openings_noted;
    /* By node id, the pods that have the node as a witness. An entry may be stale: the pod may have left, or its memory
     * may hold another pod. That is harmless, because giving a pod back is always safe. */
    VEC(VEC(struct queued_pod *)) witnessed;
};

struct backlog *backlog_create(const struct scheduler_config *config, struct cluster *cluster,
                               backlog_return *give_back, void *context)
{
    struct backlog *backlog = g_new(struct backlog, 1);
    *backlog = (struct backlog){.config = config, .cluster = cluster, .give_back = give_back, .context = context};
    return backlog;
}

static void free_band(struct band *band)
{
    size_index_free(&band->index);
    vec_free(&band->segments);
    vec_free(&band->openings);
    g_free(band);
}

void backlog_destroy(struct backlog *backlog)
{
    FOR_EACH (band, backlog->bands)
        free_band(*band);
    vec_free(&backlog->bands);
    FOR_EACH (queued_pods, backlog->witnessed)
        vec_free(queued_pods);
    vec_free(&backlog->witnessed);
    g_free(backlog);
}

static void drop_empty_bands(struct backlog *backlog)
{
    for (size_t i = backlog->bands.count; i--;) {
        if (!backlog->bands.items[i]->index.pod_count) {
            free_band(backlog->bands.items[i]);
            vec_erase(&backlog->bands, i);
        }
    }
}

static bool accepts_any(struct size_search *search, struct bucket *bucket)
{
    return true;
}

/* A band stays split if only some of its pods have a backoff to serve. A segment whose pods have all left must then go,
 * or its timers would make instants that the reference engine does not have. */
static void drop_empty_segments(struct backlog *backlog)
{
    FOR_EACH (item, backlog->bands) {
        struct band *band = *item;
        for (size_t i = band->segments.count; band->segments.count > 1 && i--;) {
            struct size_search search = {i ? band->segments.items[i - 1].end : 0,
                                         band->segments.items[i].end,
                                         {INT64_MAX, INT64_MAX, INT64_MAX},
                                         accepts_any,
                                         NULL};
            size_index_search(&band->index, &search);
            if (!search.found)
                vec_erase(&band->segments, i);
            vec_last(&band->segments).end = UINT64_MAX;
        }
    }
}

static const struct segment *segment_of(const struct band *band, const struct queued_pod *queued)
{
    const struct segment *segment = band->segments.items;
    while (segment->end <= queued->pod.submission)
        segment++;
    return segment;
}

/* Whether the segment's pods have been woken, and have no backoff left to serve. */
static bool is_due(const struct backlog *backlog, const struct segment *segment)
{
    return segment->ready && !rank_must_wait(backlog->cluster, &segment->rank);
}

static struct segment failed_segment(const struct backlog *backlog, uint64_t end, int64_t now_us)
{
    return (struct segment){.end = end,
                            .timestamp_us = now_us,
                            .failed_as_of = backlog->openings_noted,
                            .failed_version = backlog->cluster->version};
}

static bool can_share_state(const struct band *band, const struct queued_pod *queued)
{
    const struct segment *segment = segment_of(band, queued);
    return !segment->ready && segment->timestamp_us == queued->timestamp_us &&
           band->node_version == band->backlog->cluster->node_version;
}

static void dissolve(struct backlog *backlog, struct band *band);

/* Returns a band whose state the pod can share, or NULL. A pod that is out of step with its band soon catches up if the
 * scheduler pops from the backoffQ. Otherwise it starts a band of its own, for which the smallest may have to go. */
static struct band *band_for(struct backlog *backlog, const struct queued_pod *queued, bool may_preempt)
{
    enum { LIKE_BAND_LIMIT = 16 }; /* With the default backoff, pods can be out of step in eleven ways. */
    struct band *smallest = NULL;
    size_t like_bands = 0;
    FOR_EACH (band, backlog->bands) {
        if ((*band)->pipeline != queued->pipeline || (*band)->sample.priority != queued->pod.priority ||
            (*band)->may_preempt != may_preempt)
            continue;
        if (can_share_state(*band, queued))
            return *band;
        like_bands++;
        smallest = smallest && smallest->index.pod_count <= (*band)->index.pod_count ? smallest : *band;
    }
    if (smallest && pops_from_backoff(backlog->cluster))
        return NULL;
    if (smallest && like_bands == LIKE_BAND_LIMIT)
        dissolve(backlog, smallest);
    struct band *band = g_new(struct band, 1);
    *band = (struct band){queued->pipeline,
                          {.priority = queued->pod.priority},
                          may_preempt,
                          .backlog = backlog,
                          .largest = {-1, -1, -1},
                          .node_version = backlog->cluster->node_version};
    vec_push(&band->segments, failed_segment(backlog, UINT64_MAX, queued->timestamp_us));
    vec_push(&backlog->bands, band);
    return band;
}

bool backlog_join(struct backlog *backlog, struct queued_pod *queued, struct failure failure)
{
    struct band *band = band_for(backlog, queued, failure.may_preempt);
    if (!band)
        return false;
    /* A nominated pod may use the resources that its own nomination holds, so it is in a class by itself. */
    uint64_t class = hash_mix(pod_class(&queued->pod), queued->nominated ? queued->pod.submission + 1 : 0);
    class += (uint64_t)failure.is_stopped_locally + (failure.witnesses[0] != NULL);
    size_index_add(&band->index, queued, class, pipeline_min_free_resources(band->pipeline, &queued->pod));
    queued->queue_state = QUEUE_STATE_BACKLOG;
    queued->bucket->band = band;
    queued->bucket->rejectors = queued->rejectors;
    queued->bucket->failed_as_of = backlog->openings_noted;
    queued->bucket->is_stopped_locally = failure.is_stopped_locally;
    queued->bucket->has_witnesses = failure.witnesses[0];
    for (size_t i = 0; failure.witnesses[0] && i < COUNT_OF(failure.witnesses); i++) {
        vec_cover(&backlog->witnessed, failure.witnesses[i]->id);
        vec_push(&backlog->witnessed.items[failure.witnesses[i]->id], queued);
    }
    return true;
}

/* Removes the pod from its band, and copies into it the state that it shared. Returns its segment. */
static const struct segment *take_out(struct queued_pod *queued)
{
    struct band *band = queued->bucket->band;
    const struct segment *segment = segment_of(band, queued);
    queued->timestamp_us = segment->timestamp_us;
    queued->rejectors = queued->bucket->rejectors;
    queued->failed_version = segment->failed_version;
    queued->queue_state = QUEUE_STATE_NONE;
    size_index_remove(&band->index, queued);
    return segment;
}

static void give_back(struct backlog *backlog, struct queued_pod *queued)
{
    const struct segment *segment = take_out(queued);
    struct rank rank = segment->rank;
    rank.submission = queued->pod.submission;
    backlog->give_back(backlog->context, queued, segment->ready ? &rank : NULL);
}

void backlog_leave(struct backlog *backlog, struct queued_pod *queued)
{
    give_back(backlog, queued);
    drop_empty_bands(backlog);
    drop_empty_segments(backlog);
}

void backlog_note_change(struct backlog *backlog, const struct node *node)
{
    while (node->id < backlog->witnessed.count && backlog->witnessed.items[node->id].count) {
        struct queued_pod *queued =
            backlog->witnessed.items[node->id].items[--backlog->witnessed.items[node->id].count];
        if (queued->queue_state == QUEUE_STATE_BACKLOG && queued->bucket->band->backlog == backlog)
            backlog_leave(backlog, queued);
    }
}

static void give_back_bucket(struct backlog *backlog, struct bucket *const *slot)
{
    while (*slot)
        give_back(backlog, bucket_head(*slot));
}

static void dissolve(struct backlog *backlog, struct band *band)
{
    FOR_EACH (bucket, band->index.slots)
        give_back_bucket(backlog, bucket);
    drop_empty_bands(backlog);
}

static struct resources larger(struct resources a, struct resources b)
{
    return (struct resources){MAX(a.millicpu, b.millicpu), MAX(a.memory_bytes, b.memory_bytes),
                              MAX(a.gpu_milli, b.gpu_milli)};
}

/* Brings an opening's free resources up to date. Pods may have been placed on the node since it was recorded. */
static void measure(const struct band *band, struct opening *opening)
{
    if (opening->node_version != opening->node->version)
        opening->available = node_free_resources(opening->node, band->sample.priority, band->may_preempt);
    opening->node_version = opening->node->version;
}

void backlog_note_freed(struct backlog *backlog, const struct node *node, int32_t highest_priority)
{
    backlog->openings_noted++;
    FOR_EACH (item, backlog->bands) {
        struct band *band = *item;
        if (band->sample.priority > highest_priority)
            continue;
        struct opening opening = {.node = node, .number = backlog->openings_noted};
        measure(band, &opening);
        band->largest = larger(band->largest, opening.available);
        /* A second opening in a row on the same node replaces the first. */
        band->openings.count -= band->openings.count && vec_last(&band->openings).node == node;
        vec_push(&band->openings, opening);
    }
}

static void wake_segments(const struct backlog *backlog, struct band *band, int64_t before_us, int64_t now_us)
{
    FOR_EACH (segment, band->segments) {
        if (!segment->ready && segment->timestamp_us < before_us) {
            segment->ready = true;
            segment->rank = rank_on_waking(backlog->cluster, band->pipeline, &band->sample, segment->timestamp_us,
                                           backlog->config->max_backoff_us, now_us);
        }
    }
}

static bool wakes_bucket(const struct band *band, const struct bucket *bucket, const struct cluster_event *event)
{
    return pipeline_queueing_hint(band->pipeline, bucket->rejectors, &bucket_head(bucket)->pod, event);
}

/* An event about a node wakes some classes of pod and not others, but a band wakes as a whole. So the band does what
 * most of its pods do, and gives back the rest, which the queue then treats one by one. Returns whether the band is
 * woken. */
static bool split_by_event(struct backlog *backlog, struct band *band, const struct cluster_event *event)
{
    if (band->segments.count == 1 && band->segments.items[0].ready)
        return true;
    size_t woken = 0;
    FOR_EACH (bucket, band->index.slots)
        if (*bucket && wakes_bucket(band, *bucket, event))
            woken += (*bucket)->members.count - (*bucket)->first;
    bool band_wakes = 2 * woken > band->index.pod_count;
    if (band->segments.count == 1 && (!woken || woken == band->index.pod_count))
        return band_wakes;
    /* A band that is split gives back all its pods, because pods of one class could end up with different rejectors. */
    FOR_EACH (bucket, band->index.slots)
        if (*bucket && (band->segments.count > 1 || wakes_bucket(band, *bucket, event) != band_wakes))
            give_back_bucket(backlog, bucket);
    return band_wakes;
}

void backlog_wake(struct backlog *backlog, const struct cluster_event *event, int32_t highest_priority, int64_t now_us)
{
    /* The resource filter has rejected every pod here, and it wakes them all when any pod leaves. No rejector of a
     * starved pod wakes it for a placed pod, a bound volume or an idle claim. */
    if (event->kind == EVENT_POD_PLACED || event->kind == EVENT_VOLUME_BOUND || event->kind == EVENT_CLAIM_DEALLOCATED)
        return;
    FOR_EACH (band, backlog->bands)
        if ((*band)->sample.priority <= highest_priority &&
            (event->kind == EVENT_POD_GONE || split_by_event(backlog, *band, event)))
            wake_segments(backlog, *band, TIME_NEVER, now_us);
    if (event->kind != EVENT_POD_GONE)
        drop_empty_bands(backlog);
}

void backlog_wake_older(struct backlog *backlog, int64_t before_us, int64_t now_us)
{
    FOR_EACH (band, backlog->bands)
        wake_segments(backlog, *band, before_us, now_us);
}

int64_t backlog_oldest_unschedulable_us(const struct backlog *backlog)
{
    int64_t oldest_us = TIME_NEVER;
    FOR_EACH (band, backlog->bands)
        FOR_EACH (segment, (*band)->segments)
            if (!segment->ready)
                oldest_us = MIN(oldest_us, segment->timestamp_us);
    return oldest_us;
}

bool backlog_is_unsettled(const struct backlog *backlog)
{
    FOR_EACH (band, backlog->bands)
        FOR_EACH (segment, (*band)->segments)
            if (!is_due(backlog, segment) && segment->failed_version != backlog->cluster->version)
                return true;
    return false;
}

int64_t backlog_first_backoff_end_us(const struct backlog *backlog)
{
    int64_t first_us = TIME_NEVER;
    FOR_EACH (band, backlog->bands)
        FOR_EACH (segment, (*band)->segments)
            if (segment->ready && !is_due(backlog, segment))
                first_us = MIN(first_us, segment->rank.backoff_end_us);
    return first_us;
}

void backlog_flush_backoff(struct backlog *backlog, int64_t now_us)
{
    FOR_EACH (band, backlog->bands)
        FOR_EACH (segment, (*band)->segments)
            if (segment->ready && !is_due(backlog, segment) && segment->rank.backoff_end_us < whole_seconds(now_us))
                segment->rank.backoff_end_us = RANK_ACTIVE;
}

void backlog_refresh(struct backlog *backlog)
{
    bool refreshed = false;
    FOR_EACH (item, backlog->bands) {
        struct band *band = *item;
        if (band->node_version == backlog->cluster->node_version || !band->segments.items[0].ready)
            continue;
        /* Every pod in the band is about to be attempted on the present nodes. */
        const struct pod_spec *spec = NULL;
        uint64_t rejectors = 0;
        FOR_EACH (bucket, band->index.slots) {
            if (!*bucket)
                continue;
            const struct pod *pod = &bucket_head(*bucket)->pod;
            rejectors = pod->spec == spec ? rejectors : starved_pod_rejectors(band->pipeline, pod);
            spec = pod->spec;
            if (rejectors && !(*bucket)->is_stopped_locally)
                (*bucket)->rejectors = rejectors;
            else
                give_back_bucket(backlog, bucket);
        }
        band->node_version = backlog->cluster->node_version;
        refreshed = true;
    }
    if (refreshed)
        drop_empty_bands(backlog);
}

struct band_search {
    struct size_search search;
    struct band *band;
    uint64_t openings_noted;
};

/* Whether an attempt could end differently, given that the node has enough free resources. If witnesses fix the pod's
 * rejectors and it cannot preempt, the outcome changes only if the node passes every filter. Otherwise any node that
 * the static filters allow could change it. */
static bool could_change_outcome(const struct band *band, const struct bucket *bucket, const struct node *node)
{
    const struct pod *pod = &bucket_head(bucket)->pod;
    if (!bucket->has_witnesses || band->may_preempt)
        return starved_pod_may_use(band->pipeline, pod, node);
    pipeline_begin_trial(band->pipeline, pod);
    return pipeline_try(band->pipeline, node).fits;
}

/* Whether an opening since the bucket's last failure could help its pods. If none can, the bucket is not checked again
 * until there is a new opening, and the search is narrowed to what the openings really have left. */
static bool could_use_an_opening(struct size_search *search, struct bucket *bucket)
{
    const struct band_search *whole = (struct band_search *)search;
    struct band *band = whole->band;
    if (bucket->failed_as_of == whole->openings_noted)
        return false;
    struct resources largest = {-1, -1, -1};
    FOR_EACH (opening, band->openings) {
        if (opening->number > bucket->failed_as_of && resources_cover(opening->available, bucket->need)) {
            measure(band, opening);
            if (resources_cover(opening->available, bucket->need) && could_change_outcome(band, bucket, opening->node))
                return true;
        }
        largest = larger(largest, opening->available);
    }
    search->available = band->largest = largest;
    bucket->failed_as_of = whole->openings_noted;
    return false;
}

/* The submission number below which the segment's pods come no later than `limit` in the queue's order. */
static uint64_t end_before(const struct segment *segment, const struct rank *limit)
{
    int order = limit ? rank_compare_group(&segment->rank, limit) : -1;
    return order < 0 ? segment->end : order > 0 ? 0 : MIN(segment->end, limit->submission + 1);
}

/* Joins neighbouring segments in the same state, and forgets the openings on which every pod has failed. */
static void merge_segments(struct band *band)
{
    uint64_t failed_as_of = band->segments.items[0].failed_as_of;
    for (size_t i = band->segments.count - 1; i; i--) {
        struct segment *left = &band->segments.items[i - 1], *right = left + 1;
        failed_as_of = MIN(failed_as_of, right->failed_as_of);
        if (left->ready == right->ready && left->timestamp_us == right->timestamp_us &&
            (!left->ready || !rank_compare_group(&left->rank, &right->rank))) {
            left->end = right->end;
            left->failed_as_of = MIN(left->failed_as_of, right->failed_as_of);
            left->failed_version = MIN(left->failed_version, right->failed_version);
            vec_erase(&band->segments, i);
        }
    }
    size_t kept = 0;
    FOR_EACH (opening, band->openings)
        if (opening->number > failed_as_of)
            band->openings.items[kept++] = *opening;
    band->openings.count = kept;
    if (!kept)
        band->largest = (struct resources){-1, -1, -1};
}

/* Gives the band's woken pods up to `limit` the effects of a failure. Returns whether there may have been any. */
static bool fail_up_to(const struct backlog *backlog, struct band *band, const struct rank *limit, int64_t now_us)
{
    bool any = false;
    uint64_t begin = 0;
    for (size_t i = 0; i < band->segments.count; begin = band->segments.items[i++].end) {
        struct segment *segment = &band->segments.items[i];
        uint64_t end = is_due(backlog, segment) ? end_before(segment, limit) : 0;
        if (end <= begin)
            continue;
        any = true;
        if (end == segment->end)
            *segment = failed_segment(backlog, end, now_us);
        else
            vec_insert(&band->segments, i, failed_segment(backlog, end, now_us));
    }
    if (any)
        merge_segments(band);
    return any;
}

struct queued_pod *backlog_advance(struct backlog *backlog, const struct rank *rival, int64_t now_us, bool *failed_some)
{
    struct queued_pod *first = NULL;
    struct rank first_rank;
    FOR_EACH (band, backlog->bands) {
        uint64_t begin = 0;
        FOR_EACH (segment, (*band)->segments) {
            uint64_t end = is_due(backlog, segment) ? end_before(segment, rival) : 0;
            struct band_search whole = {
                {begin, end, (*band)->largest, could_use_an_opening, NULL}, *band, backlog->openings_noted};
            if (end > begin)
                size_index_search(&(*band)->index, &whole.search);
            if (whole.search.found) {
                first = whole.search.found;
                first_rank = segment->rank;
                first_rank.submission = first->pod.submission;
                rival = &first_rank;
            }
            begin = segment->end;
        }
    }
    if (first)
        take_out(first);
    FOR_EACH (band, backlog->bands)
        *failed_some |= fail_up_to(backlog, *band, rival, now_us);
    if (first)
        drop_empty_bands(backlog);
    else if (!rival)
        drop_empty_segments(backlog);
    return first;
}
