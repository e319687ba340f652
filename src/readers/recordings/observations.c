/* Collects observations of pods and nodes, and drops those that show no change. */
#include "readers/recordings/observations.h"

#include "base/hash.h"
#include "model/node_doc.h"
#include "readers/recordings/patches.h"
#include "readers/recordings/pod_changes.h"
#include "text/field.h"

static enum disruption disruption_of(const struct doc *object)
{
    const struct doc *condition = condition_of(object, "DisruptionTarget");
    const char *reason = doc_text_at(condition, "reason");
    if (!condition || doc_text_is(condition, "status", "False") || !*reason)
        return DISRUPTION_NONE;
    return strcmp(reason, "PreemptionByScheduler") == 0   ? DISRUPTION_PREEMPTED
           : strcmp(reason, "EvictionByEvictionAPI") == 0 ? DISRUPTION_EVICTED
                                                          : DISRUPTION_OTHER;
}

static void read_flags(struct read_context *in, struct pod_observation *observation, const struct doc *object,
                       bool is_whole)
{
    const char *phase = doc_text_at(object, "status.phase"), *uid = doc_text_at(object, "metadata.uid");
    observation->flags |= strcmp(phase, "Succeeded") == 0 ? OBSERVED_FINISHED | OBSERVED_SUCCEEDED
                          : strcmp(phase, "Failed") == 0  ? OBSERVED_FINISHED
                          : strcmp(phase, "Running") == 0 ? OBSERVED_RUNNING
                                                          : 0;
    observation->flags |= doc_at(object, "metadata.deletionTimestamp") ? OBSERVED_DELETING : 0;
    observation->flags |=
        doc_text_is(condition_of(object, "PodScheduled"), "reason", "Unschedulable") ? OBSERVED_ATTEMPTED : 0;
    observation->disruption = MAX(observation->disruption, disruption_of(object));
    observation->uid = *uid ? hash_text(0, uid) : observation->uid;
    if (*doc_text_at(object, "spec.nodeName"))
        observation->node = read_symbol(in, doc_at(object, "spec.nodeName"));
    if (!observation->node && (is_whole || patch_entry(doc_get(object, "status"), "nominatedNodeName")))
        observation->nominated = read_symbol(in, doc_at(object, "status.nominatedNodeName"));
}

static void read_whole_pod(struct observations *observations, struct pod_observation *observation,
                           const struct doc *object)
{
    struct read_context *in = observations->pod_reader->in;
    struct listed_pod pod = pod_reader_read(observations->pod_reader, object, true);
    const struct doc *scheduled = condition_of(object, "PodScheduled");
    observation->spec = pod.spec;
    observation->reduced = pod.reduced;
    observation->pinned = pod.pinned;
    observation->flags |= pod.is_finite ? OBSERVED_FINITE : 0;
    observation->created_us = pod.created_s * SECOND_US;
    observation->bound_us = doc_text_is(scheduled, "status", "True")
                                ? read_timestamp_us(in, doc_get(scheduled, "lastTransitionTime"))
                                : pod.start_time_s * SECOND_US;
    observation->finished_us = pod_finished_us(in, object);
}

/* Returns whether `observation` shows the same state as `earlier`, and if so merges it into `earlier`. */
static bool repeats(const struct observations *observations, struct observation *earlier,
                    const struct observation *observation)
{
    if (observations->is_unordered || earlier->state != observation->state)
        return false;
    earlier->at = observation->at.order < earlier->at.order ? observation->at : earlier->at;
    earlier->listing = observation->listing;
    return true;
}

/* Returns a lasting copy of the document, which may be NULL. Equal documents share one copy. */
static const struct doc *keep_once(struct observations *observations, const struct doc *doc)
{
    uint64_t content = doc_hash(0, doc);
    if (doc && !map_get(&observations->docs, content))
        map_put(&observations->docs, content, doc_copy(&observations->arena, doc));
    return doc ? map_get(&observations->docs, content) : NULL;
}

/* Reads what the whole pod or the patch shows. */
static void read_pod(struct observations *observations, struct pod_observation *observation, const struct doc *object,
                     bool is_whole)
{
    struct read_context *in = observations->pod_reader->in;
    struct arena scratch = {0};
    read_flags(in, observation, patch_values(&scratch, object), is_whole);
    if (is_whole)
        read_whole_pod(observations, observation, object);
    else if (object)
        observation->patch =
            keep_once(observations, pod_patch_reduce(in->catalog, &scratch, object, observation->parts));
    arena_free(&scratch);
}

struct pod_observation *observations_add_pod(struct observations *observations, struct pod_observation observation,
                                             const struct doc *object, bool is_whole)
{
    observation.parts = observation.parts ? observation.parts : ALL_PARTS;
    read_pod(observations, &observation, object, is_whole);
    observation.flags |= observation.base.is_gone ? OBSERVED_GONE : 0;
    observation.base.object =
        observation.uid ? observation.uid : hash_text((uintptr_t)observation.namespace, observation.name);
    observation.base.state = (uint64_t)(observation.flags & ~OBSERVED_CREATION) << 8 | observation.disruption;
    const void *const shown[] = {observation.node, observation.nominated, observation.spec, observation.reduced};
    for (size_t i = 0; i < COUNT_OF(shown); i++)
        observation.base.state = hash_address(observation.base.state, shown[i]);
    size_t latest = GPOINTER_TO_SIZE(map_get(&observations->latest, observation.base.object));
    struct pod_observation *previous =
        latest && !(observation.flags & OBSERVED_CREATION) ? &observations->pods.items[latest - 1] : NULL;
    /* A name may be reused by another pod. So an observation without a uid is dropped as a repeat only if it shows no
     * flag, no node and no disruption. */
    if (previous && (observation.uid || !(observation.flags || observation.node || observation.disruption)) &&
        repeats(observations, &previous->base, &observation.base))
        return previous;
    observation.is_edit = previous && previous->spec != observation.spec && previous->node == observation.node &&
                          (previous->flags & ~OBSERVED_CREATION) == observation.flags;
    observation.name = latest && strcmp(observations->pods.items[latest - 1].name, observation.name) == 0
                           ? observations->pods.items[latest - 1].name
                           : arena_format(&observations->arena, "%s", observation.name);
    vec_push(&observations->pods, observation);
    map_put(&observations->latest, observation.base.object, GSIZE_TO_POINTER(observations->pods.count));
    return &vec_last(&observations->pods);
}

static void copy_entries(struct arena *arena, struct doc *to, const struct doc *from, const char *section,
                         const char *const *keys)
{
    for (; *keys; keys++)
        if (patch_entry(doc_get(from, section), *keys))
            doc_append(doc_ensure(arena, to, section, DOC_MAP), *keys,
                       doc_copy(arena, patch_entry(doc_get(from, section), *keys)));
}

static struct doc *reduce_json_patch(struct arena *arena, const struct doc *patch)
{
    struct doc *selected =
        patch_select(arena, patch,
                     NAMES("/metadata/labels", "/metadata/annotations", "/spec/taints", "/spec/unschedulable",
                           "/status/allocatable", "/status/capacity", "/status/images"));
    selected = selected ? selected : doc_new(arena, DOC_LIST, patch->where);
    const struct doc *ready = condition_of(patch_values(arena, patch), "Ready");
    if (doc_get(ready, "status")) {
        struct doc *operation = doc_append(selected, NULL, doc_new(arena, DOC_MAP, patch->where));
        doc_put(operation, "op", doc_new_string(arena, "add", patch->where));
        doc_put(operation, "path", doc_new_string(arena, "/status/conditions", patch->where));
        doc_append(doc_ensure(arena, operation, "value", DOC_LIST), NULL, doc_copy(arena, ready));
    }
    return selected;
}

static struct doc *reduce_node(struct arena *arena, const struct doc *object)
{
    if (object->kind == DOC_LIST)
        return reduce_json_patch(arena, object);
    struct doc *copy = doc_new(arena, DOC_MAP, object->where);
    copy_entries(arena, copy, object, "metadata", NAMES("name", "labels", "creationTimestamp"));
    copy_entries(arena, copy, object, "spec", NAMES("taints", "unschedulable"));
    copy_entries(arena, copy, object, "status", NAMES("allocatable", "capacity", "images"));
    if (annotation_of(object, ANNOTATION_KEEP_NODE))
        copy_entries(arena, doc_ensure(arena, copy, "metadata", DOC_MAP), doc_get(object, "metadata"), "annotations",
                     NAMES(ANNOTATION_KEEP_NODE));
    if (doc_at(object, "status.nodeInfo.kubeletVersion"))
        copy_entries(arena, doc_ensure(arena, copy, "status", DOC_MAP), doc_get(object, "status"), "nodeInfo",
                     NAMES("kubeletVersion"));
    if (doc_get(condition_of(object, "Ready"), "status"))
        node_doc_set_ready(arena, copy, doc_text_at(condition_of(object, "Ready"), "status"));
    return copy;
}

struct node_observation *observations_add_node(struct observations *observations, struct node_observation observation,
                                               const struct doc *object)
{
    struct arena scratch = {0};
    const struct doc *reduced = object ? reduce_node(&scratch, object) : NULL;
    observation.base.object = hash_address(1, observation.name);
    observation.base.state = doc_hash((uint64_t)observation.base.is_gone << 2 | (uint64_t)observation.is_creation << 1 |
                                          observation.is_patch,
                                      reduced);
    size_t latest = GPOINTER_TO_SIZE(map_get(&observations->latest, observation.base.object));
    if (!latest || !repeats(observations, &observations->nodes.items[latest - 1].base, &observation.base)) {
        observation.doc = keep_once(observations, reduced);
        vec_push(&observations->nodes, observation);
        map_put(&observations->latest, observation.base.object, GSIZE_TO_POINTER(latest = observations->nodes.count));
    }
    arena_free(&scratch);
    return &observations->nodes.items[latest - 1];
}

static int compare_observations(const void *a, const void *b, void *unused)
{
    return COMPARE(((const struct observation *)a)->at.order, ((const struct observation *)b)->at.order);
}

void observations_sort(struct observations *observations)
{
    if (observations->pods.count)
        g_qsort_with_data(observations->pods.items, (int)observations->pods.count, sizeof *observations->pods.items,
                          compare_observations, NULL);
    if (observations->nodes.count)
        g_qsort_with_data(observations->nodes.items, (int)observations->nodes.count, sizeof *observations->nodes.items,
                          compare_observations, NULL);
}

void observations_free(struct observations *observations)
{
    vec_free(&observations->pods);
    vec_free(&observations->nodes);
    map_free(&observations->latest);
    map_free(&observations->docs);
    arena_free(&observations->arena);
}
