/* Tells a dumped pod that is starting from one that is broken, and one bad replica from a bad revision. */
#include "readers/dumps/unready_pods.h"

/* A pod that is still not Ready after this long is broken. It is a Deployment's default progressDeadlineSeconds. */
enum { STARTING_WITHIN_S = 600 };

static bool shows_failure(const struct doc *status)
{
    for (const char *const *key = NAMES("initContainerStatuses", "containerStatuses"); *key; key++) {
        DOC_EACH (container, doc_get(status, *key)) {
            if (!g_strv_contains(NAMES("", "ContainerCreating", "PodInitializing"),
                                 doc_text_at(container, "state.waiting.reason")) ||
                (doc_number_at(container, "restartCount") > 0 && !doc_text_is(container, "ready", "true")))
                return true;
        }
    }
    return false;
}

void unready_pods_read(struct listed_pod *pod, const struct doc *object)
{
    const struct doc *status = doc_get(object, "status"), *ready = condition_of(object, "Ready");
    bool is_pending = doc_text_is(status, "phase", "Pending");
    if (!*pod->node || pod->grace_left_us >= 0 || !(is_pending || (ready && !doc_text_is(ready, "status", "True"))))
        return;
    pod->readiness = is_pending ? READINESS_NEVER_STARTS : READINESS_NEVER_READY;
    /* A Running pod needs evidence that it is young and has not failed. */
    pod->may_be_starting = !shows_failure(status) &&
                           (is_pending || (pod->start_time_s && doc_first(doc_get(status, "containerStatuses"))));
}

/* Returns a hash that is equal for the pods of one owner and revision. */
static uint64_t revision_of(const struct catalog *catalog, const struct pod_spec *spec)
{
    return hash_address(pod_spec_family(spec), labels_get(spec->labels, catalog_find(catalog, LABEL_REVISION_HASH)));
}

static void warn_of_broken_pods(struct read_context *in, const listed_pods *pods)
{
    const struct listed_pod *first = NULL;
    size_t count = 0;
    FOR_EACH (pod, *pods)
        if (readiness_is_broken(pod->readiness) && !count++)
            first = pod;
    if (first)
        warnings_add(in->warnings, "%s: the pod %s is not Ready%s. Such a pod stays unready for as long as it exists",
                     PLACE(first->where), first->name, count > 1 ? FORMAT(", and %zu pods in all are not", count) : "");
}

void unready_pods_settle(struct read_context *in, const struct objects *objects, listed_pods *pods, int64_t heartbeat_s)
{
    struct map is_up = {0}, has_sound_pod = {0};
    int64_t dumped_s = heartbeat_s;
    FOR_EACH (node, objects->nodes)
        if (!(*node)->is_not_ready)
            map_put(&is_up, (uintptr_t)(*node)->name, *node);
    FOR_EACH (pod, *pods)
        dumped_s = MAX(dumped_s, MAX(pod->created_s, pod->start_time_s));
    FOR_EACH (pod, *pods) {
        /* If its node is down or gone, the status says nothing about the pod itself. */
        if (!map_get(&is_up, (uintptr_t)pod->node) || pod->grace_left_us >= 0) {
            pod->readiness = READINESS_READY;
            continue;
        }
        if (pod->may_be_starting && (!pod->start_time_s || dumped_s - pod->start_time_s < STARTING_WITHIN_S))
            pod->readiness = READINESS_STARTING;
        if (pod->readiness == READINESS_READY)
            map_put(&has_sound_pod, revision_of(in->catalog, pod->spec), pod);
    }
    FOR_EACH (pod, *pods)
        pod->is_revision_broken = readiness_is_broken(pod->readiness) && !pod->is_finite &&
                                  !map_get(&has_sound_pod, revision_of(in->catalog, pod->spec));
    warn_of_broken_pods(in, pods);
    map_free(&is_up);
    map_free(&has_sound_pod);
}
