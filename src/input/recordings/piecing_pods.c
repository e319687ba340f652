#include "base/hash.h"
#include "input/recordings/piecing.h"
#include "model/pod.h"

enum {
    SUFFIX_LENGTH = 5,   /* Of a name that the API server makes up. */
    LONGEST_PREFIX = 58, /* It cuts longer ones. */
    NOBODY = -1,
};

struct piecer {
    struct reading *in;
    struct objects *objects;
    struct recording *recording;
    struct map by_uid, by_name; /* To 1 + the pod's index. */
    struct map dumped;          /* By name. */
    struct map unnamed;         /* From a prefix to a GQueue of 1 + each index. */
    VEC(GQueue *) queues;
    VEC(struct piece) pieces; /* Beside the recording's pods. */
};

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

/* A log of requests alone does not say what name a pod was given. Pods with one prefix are alike, so the oldest will
 * do. */
static ptrdiff_t claim_unnamed(struct piecer *piecer, const struct pod_sighting *sighting)
{
    size_t length = strlen(sighting->name);
    GQueue *queue = length > SUFFIX_LENGTH
                        ? queue_for(piecer, sighting->namespace, sighting->name, length - SUFFIX_LENGTH, false)
                        : NULL;
    GList *link = queue ? queue->head : NULL;
    while (link && sighting->node &&
           piecer->recording->pods.items[GPOINTER_TO_SIZE(link->data) - 1].pinned != sighting->node)
        link = link->next;
    if (!(link = link ? link : queue ? queue->head : NULL))
        return NOBODY;
    ptrdiff_t index = (ptrdiff_t)GPOINTER_TO_SIZE(link->data) - 1;
    g_queue_delete_link(queue, link);
    return index;
}

/* A pod that the sightings have not shown under this name so far. */
static ptrdiff_t meet(struct piecer *piecer, const struct pod_sighting *sighting)
{
    const struct recording *recording = piecer->recording;
    bool is_whole = sighting->spec || sighting->reduced,
         is_old = sighting->created_us && sighting->created_us <= recording->start_us;
    if (sighting->signs & SIGN_CREATION)
        return add_pod(piecer, recorded_pod_blank(sighting->base.at, sighting->where));
    const struct listed_pod *listed = map_get(&piecer->dumped, name_key(sighting->namespace, sighting->name));
    if (listed && (listed->created_s * SECOND_US >= recording->start_us ||
                   (sighting->uid && listed->uid && sighting->uid != listed->uid)))
        listed = NULL;
    ptrdiff_t index =
        listed || (is_old && sighting->created_us < recording->start_us) ? NOBODY : claim_unnamed(piecer, sighting);
    if (index != NOBODY || (!is_whole && !listed))
        return index;
    struct recorded_pod pod =
        is_whole ? recorded_pod_blank(
                       (struct moment){sighting->created_us ? sighting->created_us : sighting->base.at.time_us,
                                       is_old ? BEFORE_RECORDING : sighting->base.at.order},
                       sighting->where)
                 : pod_from_dump(listed, recording);
    if (is_whole && sighting->node) {
        pod.node = sighting->node;
        pod.bound = (struct moment){MAX(sighting->bound_us, pod.created.time_us), pod.created.order};
    } else if (sighting->node) {
        /* The dump is newer than this binding. */
        pod.node = NULL;
        pod.bound = NO_MOMENT;
    }
    return add_pod(piecer, pod);
}

static ptrdiff_t identify(struct piecer *piecer, const struct pod_sighting *sighting)
{
    uint64_t key = name_key(sighting->namespace, sighting->name);
    ptrdiff_t index = sighting->uid ? index_at(&piecer->by_uid, sighting->uid) : NOBODY,
              namesake = index_at(&piecer->by_name, key);
    if (index != NOBODY)
        return index;
    bool is_another =
        namesake == NOBODY || sighting->signs & SIGN_CREATION || (sighting->uid && piecer->pieces.items[namesake].uid);
    if ((index = is_another ? meet(piecer, sighting) : namesake) == NOBODY)
        return NOBODY;
    struct recorded_pod *pods = piecer->recording->pods.items;
    if (is_another && namesake != NOBODY && !has_happened(pods[namesake].gone))
        pods[namesake].gone = sighting->base.at;
    pods[index].name = is_another ? arena_format(&piecer->in->catalog->arena, "%s", sighting->name) : pods[index].name;
    map_put(&piecer->by_name, key, GSIZE_TO_POINTER((size_t)index + 1));
    if (sighting->uid)
        map_put(&piecer->by_uid, piecer->pieces.items[index].uid = sighting->uid, GSIZE_TO_POINTER((size_t)index + 1));
    return index;
}

static void take_spec(struct piecer *piecer, struct recorded_pod *pod, const struct pod_sighting *sighting)
{
    if (sighting->reduced)
        assume_classes(piecer->in, piecer->objects, sighting->reduced);
    const struct pod_spec *spec =
        sighting->spec ? sighting->spec : pod_spec_intern(piecer->in, piecer->objects, sighting->reduced);
    if (!spec)
        return;
    pod->spec = spec;
    pod->owner = recorded_owner(spec);
    pod->is_finite = sighting->signs & SIGN_FINITE;
    pod->pinned = sighting->pinned ? sighting->pinned : sighting->signs & SIGN_CREATION ? sighting->node : pod->pinned;
}

static void reach(struct moment *milestone, bool is_reached, struct moment at)
{
    if (is_reached && !has_happened(*milestone))
        *milestone = at;
}

static void note_binding(struct piecer *piecer, struct recorded_pod *pod, const struct pod_sighting *sighting)
{
    pod->node = sighting->node;
    pod->bound = sighting->base.at;
    pod->binding_is_seen = !(sighting->signs & SIGN_CREATION) && !sighting->base.is_listed;
    pod->pinned = pod->pinned ? pod->node : NULL;
    if (piecer->recording->kind == RECORDING_WATCH && sighting->bound_us)
        pod->bound.time_us = sighting->bound_us;
    /* A patch took its gates away. */
    if (pod->spec && pod->spec->gated) {
        struct pod_spec *open = pod_spec_add(piecer->in->catalog, pod->spec);
        open->gated = false;
        pod->spec = open;
        pod->created = pod->bound;
    }
}

static void apply(struct piecer *piecer, size_t index, const struct pod_sighting *sighting)
{
    struct recorded_pod *pod = &piecer->recording->pods.items[index];
    struct piece *piece = &piecer->pieces.items[index];
    struct moment at = sighting->base.at;
    if ((sighting->spec || sighting->reduced) && (!pod->spec || !pod->node)) {
        take_spec(piecer, pod, sighting);
        /* A gated pod asks for nothing until it is let in. */
        pod->created = piece->is_gated && !(sighting->signs & SIGN_GATED) ? at : pod->created;
        piece->is_gated = sighting->signs & SIGN_GATED;
    }
    if (sighting->signs & SIGN_CREATION && piecer->recording->kind == RECORDING_WATCH && sighting->created_us)
        pod->created.time_us = sighting->created_us;
    if (sighting->node && !pod->node)
        note_binding(piecer, pod, sighting);
    symbol nominated = !sighting->nominated ? piece->nominated : *sighting->nominated ? sighting->nominated : NULL;
    if (nominated != piece->nominated && !pod->node && !has_happened(recorded_end(pod)))
        vec_push(&piecer->recording->nominations, (struct nomination){at, index, piece->nominated = nominated});
    if (!has_happened(pod->finished)) {
        pod->has_succeeded = sighting->signs & SIGN_SUCCEEDED;
        pod->disruption = pod->disruption ? pod->disruption : sighting->disruption;
        reach(&pod->deleted,
              sighting->signs & (SIGN_DELETING | SIGN_GONE) &&
                  !(sighting->signs & SIGN_FINISHED && sighting->base.is_listed),
              at);
    }
    bool was_over =
        sighting->finished_us && (sighting->base.is_listed || sighting->finished_us < piecer->recording->start_us);
    reach(
        &pod->finished, sighting->signs & SIGN_FINISHED,
        (struct moment){was_over ? sighting->finished_us : at.time_us,
                        was_over && sighting->finished_us < piecer->recording->start_us ? BEFORE_RECORDING : at.order});
    reach(&pod->gone, sighting->signs & SIGN_GONE, at);
}

static void add_unnamed(struct piecer *piecer, const struct pod_sighting *sighting)
{
    size_t index = (size_t)add_pod(piecer, recorded_pod_blank(sighting->base.at, sighting->where));
    vec_last(&piecer->recording->pods).name = arena_format(&piecer->in->catalog->arena, "%s%zu", sighting->name, index);
    g_queue_push_tail(queue_for(piecer, sighting->namespace, sighting->name, strlen(sighting->name), true),
                      GSIZE_TO_POINTER(index + 1));
    apply(piecer, index, sighting);
}

void piece_pods_together(struct reading *in, const struct sightings *sightings, const struct objects *dump,
                         struct objects *objects, struct recording *recording)
{
    struct piecer piecer = {in, objects, recording};
    struct map strangers = {0};
    FOR_EACH (listed, dump->pods)
        map_put(&piecer.dumped, pod_identity(listed->spec, listed->name), listed);
    FOR_EACH (sighting, sightings->pods) {
        ptrdiff_t index = sighting->signs & SIGN_UNNAMED ? NOBODY : identify(&piecer, sighting);
        if (index != NOBODY)
            apply(&piecer, (size_t)index, sighting);
        else if (sighting->signs & SIGN_UNNAMED)
            add_unnamed(&piecer, sighting);
        else
            map_number(&strangers, name_key(sighting->namespace, sighting->name));
    }
    if (map_count(&strangers))
        notices_add(in->notices,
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
