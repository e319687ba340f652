/* Decides which pod each observation is of, and records when each pod was created, bound, deleted and so on. */
#include "base/hash.h"
#include "model/pod.h"
#include "readers/recordings/collections.h"
#include "readers/recordings/pod_changes.h"
#include "readers/recordings/reconstruct.h"

enum {
    SUFFIX_LENGTH = 5,      /* The API server adds this many random characters to a generateName. */
    MAX_PREFIX_LENGTH = 58, /* It first cuts a longer generateName to this length. */
    NO_POD = -1,
};

struct pod_tracker {
    struct read_context *in;
    struct pod_changes changes;
    struct recording *recording;
    int64_t dumped_us;          /* The dump was taken then or later. */
    struct map by_namespace;    /* To a GPtrArray of the pods that may still be there, as 1 + index. */
    struct map by_uid, by_name; /* To 1 + the pod's index in the recording. */
    struct map dumped;          /* The dump's pods, by namespace and name. */
    struct map unnamed;         /* From a generateName to a GQueue of the pods that still lack a name, as 1 + index. */
    VEC(GQueue *) queues;
    VEC(struct tracked_pod) tracked; /* One for each of the recording's pods. */
};

/* What must be remembered about a pod from one observation to the next. */
struct tracked_pod {
    uint64_t uid;
    symbol nominated;
    struct pod_state state;
    bool is_running; /* Its phase has been Running. */
};

static ptrdiff_t index_at(const struct map *map, uint64_t key)
{
    return (ptrdiff_t)GPOINTER_TO_SIZE(map_get(map, key)) - 1;
}

static uint64_t name_key(symbol namespace, const char *name)
{
    return hash_text(hash_text(0, namespace), name);
}

static ptrdiff_t add_pod(struct pod_tracker *tracker, symbol namespace, struct recorded_pod pod)
{
    vec_push(&tracker->recording->pods, pod);
    vec_push(&tracker->tracked, (struct tracked_pod){.is_running = pod.node});
    map_append(&tracker->by_namespace, (uintptr_t) namespace, GSIZE_TO_POINTER(tracker->tracked.count));
    return (ptrdiff_t)tracker->tracked.count - 1;
}

static GQueue *queue_for(struct pod_tracker *tracker, symbol namespace, const char *prefix, size_t length, bool creates)
{
    uint64_t key = name_key(namespace, FORMAT("%.*s", (int)MIN(length, MAX_PREFIX_LENGTH), prefix));
    GQueue *queue = map_get(&tracker->unnamed, key);
    if (!queue && creates) {
        map_put(&tracker->unnamed, key, queue = g_queue_new());
        vec_push(&tracker->queues, queue);
    }
    return queue;
}

/* Matches a named observation to a pod that was created with only a generateName, and returns that pod's index or
 * NO_POD. A log at the level Request does not say which name the pod was given. Pods with the same prefix are alike, so
 * take the oldest, unless one of them is pinned to the observed node. */
static ptrdiff_t claim_unnamed(struct pod_tracker *tracker, const struct pod_observation *observation)
{
    size_t length = strlen(observation->name);
    GQueue *queue = length > SUFFIX_LENGTH
                        ? queue_for(tracker, observation->namespace, observation->name, length - SUFFIX_LENGTH, false)
                        : NULL;
    /* A deletecollection may have removed pods whose names were never seen. */
    while (queue && queue->head &&
           has_happened(tracker->recording->pods.items[GPOINTER_TO_SIZE(queue->head->data) - 1].gone))
        g_queue_pop_head(queue);
    GList *link = queue ? queue->head : NULL;
    while (link && observation->node &&
           tracker->recording->pods.items[GPOINTER_TO_SIZE(link->data) - 1].pinned != observation->node)
        link = link->next;
    if (!(link = link ? link : queue ? queue->head : NULL))
        return NO_POD;
    ptrdiff_t index = (ptrdiff_t)GPOINTER_TO_SIZE(link->data) - 1;
    g_queue_delete_link(queue, link);
    return index;
}

/* Handles the first observation under a name. The pod is newly created, or was created without a name, or existed
 * before the recording. Returns its index, or NO_POD if neither the observation nor the dump has its spec. */
static ptrdiff_t first_observed(struct pod_tracker *tracker, const struct pod_observation *observation)
{
    const struct recording *recording = tracker->recording;
    bool is_whole = observation->spec || observation->reduced,
         is_old = observation->created_us && observation->created_us <= recording->start_us;
    if (observation->flags & OBSERVED_CREATION)
        return add_pod(tracker, observation->namespace, recorded_pod_blank(observation->base.at, observation->where));
    const struct listed_pod *listed = map_get(&tracker->dumped, name_key(observation->namespace, observation->name));
    if (listed && (listed->created_s * SECOND_US >= recording->start_us ||
                   (observation->uid && listed->uid && observation->uid != listed->uid)))
        listed = NULL;
    ptrdiff_t index = listed || (is_old && observation->created_us < recording->start_us)
                          ? NO_POD
                          : claim_unnamed(tracker, observation);
    if (index != NO_POD || (!is_whole && !listed))
        return index;
    struct recorded_pod pod =
        is_whole ? recorded_pod_blank(
                       (struct moment){observation->created_us ? observation->created_us : observation->base.at.time_us,
                                       is_old ? BEFORE_RECORDING : observation->base.at.order},
                       observation->where)
                 : pod_from_dump(listed, recording);
    if (is_whole && observation->node) {
        pod.node = observation->node;
        pod.bound = (struct moment){MAX(observation->bound_us, pod.created.time_us), pod.created.order};
    } else if (observation->node) {
        /* The dump was taken after this binding, so the pod starts unbound. */
        pod.node = NULL;
        pod.bound = NO_MOMENT;
    }
    /* An audit log shows an existing pod only when it changes, so an older dump tells what it was before. The resize of
     * a running pod tells that itself. */
    if (listed && recording->kind == RECORDING_AUDIT && tracker->dumped_us <= observation->base.at.time_us &&
        !(observation->flags & OBSERVED_RESIZE && observation->flags & OBSERVED_RUNNING)) {
        pod.spec = listed->spec;
        pod.owner = recorded_owner(listed->spec);
    }
    return add_pod(tracker, observation->namespace, pod);
}

/* Returns the index of the observed pod, which is added if it is new, or NO_POD. A new pod that reuses a name shows
 * that the earlier pod of that name is gone. */
static ptrdiff_t identify(struct pod_tracker *tracker, const struct pod_observation *observation)
{
    uint64_t key = name_key(observation->namespace, observation->name);
    ptrdiff_t index = observation->uid ? index_at(&tracker->by_uid, observation->uid) : NO_POD,
              same_name = index_at(&tracker->by_name, key);
    if (index != NO_POD)
        return index;
    bool is_another = same_name == NO_POD || observation->flags & OBSERVED_CREATION ||
                      (observation->uid && tracker->tracked.items[same_name].uid);
    if ((index = is_another ? first_observed(tracker, observation) : same_name) == NO_POD)
        return NO_POD;
    struct recorded_pod *pods = tracker->recording->pods.items;
    if (is_another && same_name != NO_POD && !has_happened(pods[same_name].gone))
        pods[same_name].gone = observation->base.at;
    pods[index].name =
        is_another ? arena_format(&tracker->in->catalog->arena, "%s", observation->name) : pods[index].name;
    map_put(&tracker->by_name, key, GSIZE_TO_POINTER((size_t)index + 1));
    if (observation->uid)
        map_put(&tracker->by_uid, tracker->tracked.items[index].uid = observation->uid,
                GSIZE_TO_POINTER((size_t)index + 1));
    return index;
}

/* Sets the milestone the first time that it is reached. */
static void set_once(struct moment *milestone, bool is_reached, struct moment at)
{
    if (is_reached && !has_happened(*milestone))
        *milestone = at;
}

static void note_binding(struct pod_tracker *tracker, struct recorded_pod *pod,
                         const struct pod_observation *observation)
{
    pod->node = observation->node;
    pod->bound = observation->base.at;
    pod->binding_is_seen = !(observation->flags & OBSERVED_CREATION) && !observation->base.is_listed;
    pod->pinned = pod->pinned ? pod->node : NULL;
    if (tracker->recording->kind == RECORDING_WATCH && observation->bound_us)
        pod->bound.time_us = observation->bound_us;
}

static void apply(struct pod_tracker *tracker, size_t index, const struct pod_observation *observation)
{
    struct recorded_pod *pod = &tracker->recording->pods.items[index];
    struct tracked_pod *tracked = &tracker->tracked.items[index];
    struct moment at = observation->base.at;
    if ((observation->spec || observation->reduced) && (!tracked->state.spec || !pod->node)) {
        pod->is_finite = observation->flags & OBSERVED_FINITE;
        pod->pinned = observation->pinned                      ? observation->pinned
                      : observation->flags & OBSERVED_CREATION ? observation->node
                                                               : pod->pinned;
    }
    pod_changes_note(&tracker->changes, pod, &tracked->state, observation);
    tracked->is_running |= observation->flags & OBSERVED_RUNNING;
    if (observation->flags & OBSERVED_CREATION && tracker->recording->kind == RECORDING_WATCH &&
        observation->created_us)
        pod->created.time_us = observation->created_us;
    if (observation->node && !pod->node)
        note_binding(tracker, pod, observation);
    symbol nominated = !observation->nominated   ? tracked->nominated
                       : *observation->nominated ? observation->nominated
                                                 : NULL;
    if (nominated != tracked->nominated && !pod->node && !has_happened(recorded_end(pod)))
        vec_push(&tracker->recording->nominations, (struct nomination){at, index, tracked->nominated = nominated});
    if (!has_happened(pod->finished)) {
        pod->has_succeeded = observation->flags & OBSERVED_SUCCEEDED;
        pod->disruption = pod->disruption ? pod->disruption : observation->disruption;
        set_once(&pod->deleted,
                 observation->flags & (OBSERVED_DELETING | OBSERVED_GONE) &&
                     !(observation->flags & OBSERVED_FINISHED && observation->base.is_listed),
                 at);
    }
    bool was_over = observation->finished_us &&
                    (observation->base.is_listed || observation->finished_us < tracker->recording->start_us);
    set_once(&pod->finished, observation->flags & OBSERVED_FINISHED,
             (struct moment){was_over ? observation->finished_us : at.time_us,
                             was_over && observation->finished_us < tracker->recording->start_us ? BEFORE_RECORDING
                                                                                                 : at.order});
    set_once(&pod->gone, observation->flags & OBSERVED_GONE, at);
}

/* Adds a pod that was created with only a generateName. It has a made-up name until claim_unnamed finds its own. */
static void add_unnamed(struct pod_tracker *tracker, const struct pod_observation *observation)
{
    size_t index =
        (size_t)add_pod(tracker, observation->namespace, recorded_pod_blank(observation->base.at, observation->where));
    vec_last(&tracker->recording->pods).name =
        arena_format(&tracker->in->catalog->arena, "%s%zu", observation->name, index);
    g_queue_push_tail(queue_for(tracker, observation->namespace, observation->name, strlen(observation->name), true),
                      GSIZE_TO_POINTER(index + 1));
    apply(tracker, index, observation);
}

/* Deletes the pods that match, among them those of the dump that the log has not mentioned. */
static void delete_collection(struct pod_tracker *tracker, const struct objects *dump, struct pod_observation deletion)
{
    const struct collection *collection = deletion.base.collection;
    FOR_EACH (listed, dump->pods) {
        if (listed->spec->namespace != deletion.namespace || !listed->uid ||
            map_get(&tracker->by_name, name_key(deletion.namespace, listed->name)))
            continue;
        struct recorded_pod pod = pod_from_dump(listed, tracker->recording);
        if (pod.created.time_us < tracker->recording->start_us &&
            collection_has_pod(collection, &pod, pod.spec, pod.node))
            identify(tracker,
                     &(struct pod_observation){deletion.base, listed->name, deletion.namespace, .uid = listed->uid});
    }
    GPtrArray *members = map_get(&tracker->by_namespace, (uintptr_t)deletion.namespace);
    for (guint i = members ? members->len : 0; i--;) {
        size_t index = GPOINTER_TO_SIZE(members->pdata[i]) - 1;
        const struct recorded_pod *pod = &tracker->recording->pods.items[index];
        const struct tracked_pod *tracked = &tracker->tracked.items[index];
        bool is_running = tracked->is_running || (pod->node && tracker->changes.ignores_status);
        deletion.flags = OBSERVED_DELETING | (deletion.base.is_gone || !pod->node ? OBSERVED_GONE : 0);
        if (collection_has_pod(collection, pod, tracked->state.spec ? tracked->state.spec : pod->spec, is_running))
            apply(tracker, index, &deletion);
        if (has_happened(recorded_end(pod)))
            g_ptr_array_remove_index_fast(members, i);
    }
}

void reconstruct_pods(struct read_context *in, const struct observations *observations, const struct objects *dump,
                      struct objects *objects, struct recording *recording)
{
    struct pod_tracker tracker = {in, {in, objects, observations->lacks_pod_status}, recording, dump_earliest_us(dump)};
    struct map unknown_pods = {0};
    FOR_EACH (listed, dump->pods)
        map_put(&tracker.dumped, pod_identity(listed->spec, listed->name), listed);
    FOR_EACH (observation, observations->pods) {
        if (failed(in->err))
            break;
        if (observation->base.collection) {
            if (collection_is_understood(in, dump, observation->base.collection))
                delete_collection(&tracker, dump, *observation);
            continue;
        }
        ptrdiff_t index = observation->flags & OBSERVED_UNNAMED ? NO_POD : identify(&tracker, observation);
        if (index != NO_POD)
            apply(&tracker, (size_t)index, observation);
        else if (observation->flags & OBSERVED_UNNAMED)
            add_unnamed(&tracker, observation);
        else
            map_number(&unknown_pods, name_key(observation->namespace, observation->name));
    }
    if (map_count(&unknown_pods))
        warnings_add(in->warnings,
                     "the audit log mentions %zu pods without showing what they ask for, so they are left out; add a "
                     "dump from its start with --cluster",
                     map_count(&unknown_pods));
    if (tracker.changes.failed_patches)
        warnings_add(in->warnings,
                     "%zu JSON patches do not fit their pods as the input shows them, so what they did may be missed",
                     tracker.changes.failed_patches);
    map_free_arrays(&tracker.by_namespace);
    FOR_EACH (queue, tracker.queues)
        g_queue_free(*queue);
    vec_free(&tracker.queues);
    vec_free(&tracker.tracked);
    map_free(&tracker.by_uid);
    map_free(&tracker.by_name);
    map_free(&tracker.dumped);
    map_free(&tracker.unnamed);
    map_free(&unknown_pods);
}
