#include "input/recordings/sightings.h"

#include "base/hash.h"
#include "model/node_doc.h"
#include "text/field.h"

/* Unlike doc_get, this finds a null, by which a patch takes a key away. */
static const struct doc *entry_of(const struct doc *map, const char *key)
{
    DOC_EACH (entry, map && map->kind == DOC_MAP ? map : NULL)
        if (strcmp(entry->key, key) == 0)
            return entry;
    return NULL;
}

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

static void read_signs(struct reading *in, struct pod_sighting *sighting, const struct doc *object, bool is_whole)
{
    const char *phase = doc_text_at(object, "status.phase"), *uid = doc_text_at(object, "metadata.uid");
    sighting->signs |= strcmp(phase, "Succeeded") == 0 ? SIGN_FINISHED | SIGN_SUCCEEDED
                       : strcmp(phase, "Failed") == 0  ? SIGN_FINISHED
                                                       : 0;
    sighting->signs |= doc_at(object, "metadata.deletionTimestamp") ? SIGN_DELETING : 0;
    sighting->signs |= doc_first(doc_at(object, "spec.schedulingGates")) ? SIGN_GATED : 0;
    sighting->disruption = MAX(sighting->disruption, disruption_of(object));
    sighting->uid = *uid ? hash_text(0, uid) : sighting->uid;
    if (*doc_text_at(object, "spec.nodeName"))
        sighting->node = read_symbol(in, doc_at(object, "spec.nodeName"));
    if (!sighting->node && (is_whole || entry_of(doc_get(object, "status"), "nominatedNodeName")))
        sighting->nominated = read_symbol(in, doc_at(object, "status.nominatedNodeName"));
}

static void read_whole_pod(struct sightings *sightings, struct pod_sighting *sighting, const struct doc *object)
{
    struct reading *in = sightings->intake->in;
    struct listed_pod pod = pod_intake_take(sightings->intake, object, true);
    const struct doc *scheduled = condition_of(object, "PodScheduled");
    sighting->spec = pod.spec;
    sighting->reduced = pod.reduced;
    sighting->pinned = pod.pinned;
    sighting->signs |= pod.is_finite ? SIGN_FINITE : 0;
    sighting->created_us = pod.created_s * SECOND_US;
    sighting->bound_us = doc_text_is(scheduled, "status", "True")
                             ? read_timestamp_us(in, doc_get(scheduled, "lastTransitionTime"))
                             : pod.start_time_s * SECOND_US;
    sighting->finished_us = pod_finished_us(in, object);
}

/* Some exports run backwards in time, so the earlier moment is kept. */
static bool repeats(struct sighting *earlier, const struct sighting *sighting)
{
    if (earlier->state != sighting->state)
        return false;
    earlier->at = sighting->at.order < earlier->at.order ? sighting->at : earlier->at;
    earlier->listing = sighting->listing;
    return true;
}

struct pod_sighting *sightings_add_pod(struct sightings *sightings, struct pod_sighting sighting,
                                       const struct doc *object, bool is_whole)
{
    read_signs(sightings->intake->in, &sighting, object, is_whole);
    sighting.signs |= sighting.base.is_gone ? SIGN_GONE : 0;
    sighting.base.object = sighting.uid ? sighting.uid : hash_text((uintptr_t)sighting.namespace, sighting.name);
    sighting.base.state = hash_address(
        hash_address((uint64_t)(sighting.signs & ~SIGN_CREATION) << 16 | (uint64_t)sighting.disruption << 1 | is_whole,
                     sighting.node),
        sighting.nominated);
    size_t latest = GPOINTER_TO_SIZE(map_get(&sightings->latest, sighting.base.object));
    /* A name may pass to another pod, so only a sighting that tells nothing may be left out for want of a uid. */
    bool may_repeat = latest && !(sighting.signs & SIGN_CREATION) &&
                      (sighting.uid || !(sighting.signs || sighting.node || sighting.disruption));
    if (may_repeat && repeats(&sightings->pods.items[latest - 1].base, &sighting.base))
        return &sightings->pods.items[latest - 1];
    if (is_whole)
        read_whole_pod(sightings, &sighting, object);
    sighting.name = latest && strcmp(sightings->pods.items[latest - 1].name, sighting.name) == 0
                        ? sightings->pods.items[latest - 1].name
                        : arena_format(&sightings->arena, "%s", sighting.name);
    vec_push(&sightings->pods, sighting);
    map_put(&sightings->latest, sighting.base.object, GSIZE_TO_POINTER(sightings->pods.count));
    return &vec_last(&sightings->pods);
}

static void copy_entries(struct arena *arena, struct doc *to, const struct doc *from, const char *section,
                         const char *const *keys)
{
    for (; *keys; keys++)
        if (entry_of(doc_get(from, section), *keys))
            doc_append(doc_ensure(arena, to, section, DOC_MAP), *keys,
                       doc_copy(arena, entry_of(doc_get(from, section), *keys)));
}

static struct doc *reduce_node(struct arena *arena, const struct doc *object)
{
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

struct node_sighting *sightings_add_node(struct sightings *sightings, struct node_sighting sighting,
                                         const struct doc *object)
{
    struct arena scratch = {0};
    const struct doc *reduced = object ? reduce_node(&scratch, object) : NULL;
    sighting.base.object = hash_address(1, sighting.name);
    sighting.base.state = doc_hash(
        (uint64_t)sighting.base.is_gone << 2 | (uint64_t)sighting.is_creation << 1 | sighting.is_patch, reduced);
    size_t latest = GPOINTER_TO_SIZE(map_get(&sightings->latest, sighting.base.object));
    if (!latest || !repeats(&sightings->nodes.items[latest - 1].base, &sighting.base)) {
        sighting.doc = doc_copy(&sightings->arena, reduced);
        vec_push(&sightings->nodes, sighting);
        map_put(&sightings->latest, sighting.base.object, GSIZE_TO_POINTER(latest = sightings->nodes.count));
    }
    arena_free(&scratch);
    return &sightings->nodes.items[latest - 1];
}

static int compare_sightings(const void *a, const void *b, void *unused)
{
    return COMPARE(((const struct sighting *)a)->at.order, ((const struct sighting *)b)->at.order);
}

void sightings_sort(struct sightings *sightings)
{
    if (sightings->pods.count)
        g_qsort_with_data(sightings->pods.items, (int)sightings->pods.count, sizeof *sightings->pods.items,
                          compare_sightings, NULL);
    if (sightings->nodes.count)
        g_qsort_with_data(sightings->nodes.items, (int)sightings->nodes.count, sizeof *sightings->nodes.items,
                          compare_sightings, NULL);
}

void sightings_free(struct sightings *sightings)
{
    vec_free(&sightings->pods);
    vec_free(&sightings->nodes);
    map_free(&sightings->latest);
    arena_free(&sightings->arena);
}
