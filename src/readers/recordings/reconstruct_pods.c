/* Decides which pod each observation is of, and records when each pod was created, bound, deleted and so on. */
#include "base/hash.h"
#include "model/pod.h"
#include "readers/recordings/reconstruct.h"

enum {
    SUFFIX_LENGTH = 5,   /* The API server adds this many random characters to a generateName. */
    LONGEST_PREFIX = 58, /* It first cuts a longer generateName to this length. */
    NOBODY = -1,
};

struct piecer {
    struct read_context *in;
    struct objects *objects;
    struct recording *recording;
    struct map by_uid, by_name; /* To 1 + the pod's index in the recording. */
    struct map dumped;          /* The dump's pods, by namespace and name. */
    struct map unnamed;         /* From a generateName to a GQueue of the pods that still lack a name, as 1 + index. */
    VEC(GQueue *) queues;
    VEC(struct piece) pieces; /* One for each of the recording's pods. */
};

/* What must be remembered about a pod from one observation to the next. */
struct piece {
    uint64_t uid;
    symbol nominated;
    bool is_gated;
};

static ptrdiff_t index_at(const struct map *map, uint64_t key)
{
    return (ptrdiff_t)GPOINTER_TO_SIZE(map_get(map, key)) - 1;
}

static uint64_t name_key(symbol namespace, const char *name)
{
    return hash_text(hash_text(0, namespace), name);
}

static ptrdiff_t add_pod(struct piecer *piecer, struct recorded_pod pod)
{
    vec_push(&piecer->recording->pods, pod);
    vec_push(&piecer->pieces, (struct piece){0});
    return (ptrdiff_t)piecer->pieces.count - 1;
}

static struct recorded_pod pod_from_dump(const struct listed_pod *listed, const struct recording *recording)
{
    struct recorded_pod pod =
        recorded_pod_blank((struct moment){listed->created_s * SECOND_US, BEFORE_RECORDING}, listed->where);
    pod.name = listed->name;
    pod.spec = listed->spec;
    pod.owner = recorded_owner(listed->spec);
    pod.pinned = listed->pinned;
    pod.is_finite = listed->is_finite;
    if (*listed->node) {
        pod.node = listed->node;
        pod.bound = (struct moment){MIN(MAX(listed->start_time_s, listed->created_s) * SECOND_US, recording->start_us),
                                    BEFORE_RECORDING};
    }
    return pod;
}

static GQueue *queue_for(struct piecer *piecer, symbol namespace, const char *prefix, size_t length, bool creates)
{
    uint64_t key = name_key(namespace, FORMAT("%.*s", (int)MIN(length, LONGEST_PREFIX), prefix));
    GQueue *queue = map_get(&piecer->unnamed, key);
    if (!queue && creates) {
        map_put(&piecer->unnamed, key, queue = g_queue_new());
        vec_push(&piecer->queues, queue);
    }
    return queue;
}

/* Matches a named observation to a pod that was created with only a generateName, and returns that pod's index or
 * NO_POD. A log at the level Request does not say which name the pod was given. Pods with the same prefix are alike, so
 * take the oldest, unless one of them is pinned to the observed node. */
static ptrdiff_t claim_unnamed(struct piecer *piecer, const struct pod_observation *observation)
{
    size_t length = strlen(observation->name);
    GQueue *queue = length > SUFFIX_LENGTH
                        ? queue_for(piecer, observation->namespace, observation->name, length - SUFFIX_LENGTH, false)
                        : NULL;
    GList *link = queue ? queue->head : NULL;
    while (link && observation->node &&
           piecer->recording->pods.items[GPOINTER_TO_SIZE(link->data) - 1].pinned != observation->node)
        link = link->next;
    if (!(link = link ? link : queue ? queue->head : NULL))
        return NOBODY;
    ptrdiff_t index = (ptrdiff_t)GPOINTER_TO_SIZE(link->data) - 1;
    g_queue_delete_link(queue, link);
    return index;
}

/* Handles the first observation under a name. The pod is newly created, or was created without a name, or existed
 * before the recording. Returns its index, or NO_POD if neither the observation nor the dump has its spec. */
static ptrdiff_t meet(struct piecer *piecer, const struct pod_observation *observation)
{
    const struct recording *recording = piecer->recording;
    bool is_whole = observation->spec || observation->reduced,
         is_old = observation->created_us && observation->created_us <= recording->start_us;
    if (observation->signs & SIGN_CREATION)
        return add_pod(piecer, recorded_pod_blank(observation->base.at, observation->where));
    const struct listed_pod *listed = map_get(&piecer->dumped, name_key(observation->namespace, observation->name));
    if (listed && (listed->created_s * SECOND_US >= recording->start_us ||
                   (observation->uid && listed->uid && observation->uid != listed->uid)))
        listed = NULL;
    ptrdiff_t index = listed || (is_old && observation->created_us < recording->start_us)
                          ? NOBODY
                          : claim_unnamed(piecer, observation);
    if (index != NOBODY || (!is_whole && !listed))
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
    return add_pod(piecer, pod);
}

/* Returns the index of the observed pod, which is added if it is new, or NO_POD. A new pod that reuses a name shows
 * that the earlier pod of that name is gone. */
static ptrdiff_t identify(struct piecer *piecer, const struct pod_observation *observation)
{
    uint64_t key = name_key(observation->namespace, observation->name);
    ptrdiff_t index = observation->uid ? index_at(&piecer->by_uid, observation->uid) : NOBODY,
              namesake = index_at(&piecer->by_name, key);
    if (index != NOBODY)
        return index;
    bool is_another = namesake == NOBODY || observation->signs & SIGN_CREATION ||
                      (observation->uid && piecer->pieces.items[namesake].uid);
    if ((index = is_another ? meet(piecer, observation) : namesake) == NOBODY)
        return NOBODY;
    struct recorded_pod *pods = piecer->recording->pods.items;
    if (is_another && namesake != NOBODY && !has_happened(pods[namesake].gone))
        pods[namesake].gone = observation->base.at;
    pods[index].name =
        is_another ? arena_format(&piecer->in->catalog->arena, "%s", observation->name) : pods[index].name;
    map_put(&piecer->by_name, key, GSIZE_TO_POINTER((size_t)index + 1));
    if (observation->uid)
        map_put(&piecer->by_uid, piecer->pieces.items[index].uid = observation->uid,
                GSIZE_TO_POINTER((size_t)index + 1));
    return index;
}

static void take_spec(struct piecer *piecer, struct recorded_pod *pod, const struct pod_observation *observation)
{
    if (observation->reduced)
        assume_classes(piecer->in, piecer->objects, observation->reduced);
    const struct pod_spec *spec =
        observation->spec ? observation->spec : pod_spec_intern(piecer->in, piecer->objects, observation->reduced);
    if (!spec)
        return;
    pod->spec = spec;
    pod->owner = recorded_owner(spec);
    pod->is_finite = observation->signs & SIGN_FINITE;
    pod->pinned = observation->pinned                  ? observation->pinned
                  : observation->signs & SIGN_CREATION ? observation->node
                                                       : pod->pinned;
}

/* Sets the milestone the first time that it is reached. */
static void reach(struct moment *milestone, bool is_reached, struct moment at)
{
    if (is_reached && !has_happened(*milestone))
        *milestone = at;
}

static void note_binding(struct piecer *piecer, struct recorded_pod *pod, const struct pod_observation *observation)
{
    pod->node = observation->node;
    pod->bound = observation->base.at;
    pod->binding_is_seen = !(observation->signs & SIGN_CREATION) && !observation->base.is_listed;
    pod->pinned = pod->pinned ? pod->node : NULL;
    if (piecer->recording->kind == RECORDING_WATCH && observation->bound_us)
        pod->bound.time_us = observation->bound_us;
    /* The pod is bound, so a patch must have removed its scheduling gates. It counts as created at its binding. */
    if (pod->spec && pod->spec->gated) {
        struct pod_spec *open = pod_spec_add(piecer->in->catalog, pod->spec);
        open->gated = false;
        pod->spec = open;
        pod->created = pod->bound;
    }
}

static void apply(struct piecer *piecer, size_t index, const struct pod_observation *observation)
{
    struct recorded_pod *pod = &piecer->recording->pods.items[index];
    struct piece *piece = &piecer->pieces.items[index];
    struct moment at = observation->base.at;
    if ((observation->spec || observation->reduced) && (!pod->spec || !pod->node)) {
        take_spec(piecer, pod, observation);
        /* A gated pod is not up for scheduling, so it counts as created when its gates are removed. */
        pod->created = piece->is_gated && !(observation->signs & SIGN_GATED) ? at : pod->created;
        piece->is_gated = observation->signs & SIGN_GATED;
    }
    if (observation->signs & SIGN_CREATION && piecer->recording->kind == RECORDING_WATCH && observation->created_us)
        pod->created.time_us = observation->created_us;
    if (observation->node && !pod->node)
        note_binding(piecer, pod, observation);
    symbol nominated = !observation->nominated   ? piece->nominated
                       : *observation->nominated ? observation->nominated
                                                 : NULL;
    if (nominated != piece->nominated && !pod->node && !has_happened(recorded_end(pod)))
        vec_push(&piecer->recording->nominations, (struct nomination){at, index, piece->nominated = nominated});
    if (!has_happened(pod->finished)) {
        pod->has_succeeded = observation->signs & SIGN_SUCCEEDED;
        pod->disruption = pod->disruption ? pod->disruption : observation->disruption;
        reach(&pod->deleted,
              observation->signs & (SIGN_DELETING | SIGN_GONE) &&
                  !(observation->signs & SIGN_FINISHED && observation->base.is_listed),
              at);
    }
    bool was_over = observation->finished_us &&
                    (observation->base.is_listed || observation->finished_us < piecer->recording->start_us);
    reach(&pod->finished, observation->signs & SIGN_FINISHED,
          (struct moment){was_over ? observation->finished_us : at.time_us,
                          was_over && observation->finished_us < piecer->recording->start_us ? BEFORE_RECORDING
                                                                                             : at.order});
    reach(&pod->gone, observation->signs & SIGN_GONE, at);
}

/* Adds a pod that was created with only a generateName. It has a made-up name until claim_unnamed finds its own. */
static void add_unnamed(struct piecer *piecer, const struct pod_observation *observation)
{
    size_t index = (size_t)add_pod(piecer, recorded_pod_blank(observation->base.at, observation->where));
    vec_last(&piecer->recording->pods).name =
        arena_format(&piecer->in->catalog->arena, "%s%zu", observation->name, index);
    g_queue_push_tail(queue_for(piecer, observation->namespace, observation->name, strlen(observation->name), true),
                      GSIZE_TO_POINTER(index + 1));
    apply(piecer, index, observation);
}

void reconstruct_pods(struct read_context *in, const struct observations *observations, const struct objects *dump,
                      struct objects *objects, struct recording *recording)
{
    struct piecer piecer = {in, objects, recording};
    struct map strangers = {0};
    FOR_EACH (listed, dump->pods)
        map_put(&piecer.dumped, pod_identity(listed->spec, listed->name), listed);
    FOR_EACH (observation, observations->pods) {
        ptrdiff_t index = observation->signs & SIGN_UNNAMED ? NOBODY : identify(&piecer, observation);
        if (index != NOBODY)
            apply(&piecer, (size_t)index, observation);
        else if (observation->signs & SIGN_UNNAMED)
            add_unnamed(&piecer, observation);
        else
            map_number(&strangers, name_key(observation->namespace, observation->name));
    }
    if (map_count(&strangers))
        warnings_add(in->warnings,
                     "the audit log mentions %zu pods without showing what they ask for, so they are left out; add a "
                     "dump from its start with --cluster",
                     map_count(&strangers));
    FOR_EACH (queue, piecer.queues)
        g_queue_free(*queue);
    vec_free(&piecer.queues);
    vec_free(&piecer.pieces);
    map_free(&piecer.by_uid);
    map_free(&piecer.by_name);
    map_free(&piecer.dumped);
    map_free(&piecer.unnamed);
    map_free(&strangers);
}

void add_unseen_pods(const struct objects *dump, struct objects *objects, struct recording *recording)
{
    struct map seen = {0}, listed_namespaces = {0};
    FOR_EACH (pod, recording->pods) {
        map_put(&seen, pod_identity(pod->spec, pod->name), pod);
        /* A watch or a history shows all the pods of a namespace if it shows any from before its start. */
        if (recording->kind != RECORDING_AUDIT && pod->created.order == BEFORE_RECORDING)
            map_put(&listed_namespaces, (uintptr_t)pod->spec->namespace, pod);
    }
    FOR_EACH (listed, dump->pods) {
        if (map_get(&seen, pod_identity(listed->spec, listed->name)))
            continue;
        if (!listed->uid)
            vec_push(&objects->pods, *listed);
        else if (listed->created_s * SECOND_US <= recording->start_us && listed->grace_left_us < 0 &&
                 !map_get(&listed_namespaces, (uintptr_t)listed->spec->namespace))
            vec_push(&recording->pods, pod_from_dump(listed, recording));
    }
    map_free(&seen);
    map_free(&listed_namespaces);
}
