/* Admits the pods of the cluster's files again, once the recording's objects are known. */
#include "readers/recordings/readmission.h"

#include "model/pod_doc.h"

/* Returns the spec with its namespace's current labels. The recording may have a Namespace that the files lack, and pod
 * affinity may select pods by that Namespace's labels. */
static const struct pod_spec *with_namespace_labels(struct catalog *catalog, const struct objects *objects,
                                                    const struct pod_spec *spec)
{
    label_set labels = objects_namespace_labels(catalog, objects, spec->namespace);
    if (labels.count == spec->namespace_labels.count)
        return spec;
    struct pod_spec *copy = pod_spec_add(catalog, spec);
    copy->namespace_labels = labels;
    return copy;
}

static void refresh_once(struct catalog *catalog, const struct objects *objects, struct map *refreshed,
                         const struct pod_spec **spec)
{
    if (!map_get(refreshed, (*spec)->index))
        map_put(refreshed, (*spec)->index, with_namespace_labels(catalog, objects, *spec));
    *spec = map_get(refreshed, (*spec)->index);
}

void refresh_recorded_namespace_labels(struct read_context *in, const struct objects *objects,
                                       struct recording *recording)
{
    struct map refreshed = {0};
    FOR_EACH (pod, recording->pods) {
        refresh_once(in->catalog, objects, &refreshed, &pod->spec);
        FOR_EACH (update, pod->updates)
            refresh_once(in->catalog, objects, &refreshed, &update->spec);
    }
    map_free(&refreshed);
}

/* A manifest is meant for the recorded cluster, so that cluster's default PriorityClass and LimitRanges apply to it. A
 * pod that an API server or `podsim convert` has admitted gets only new namespace labels. */
static const struct pod_spec *admit_again(struct read_context *in, const struct objects *objects,
                                          const struct pod_spec *spec)
{
    if (!spec->doc || doc_get(spec->doc, "admitted") || doc_get(spec->doc, "defaulted"))
        return with_namespace_labels(in->catalog, objects, spec);
    struct arena scratch = {0};
    struct doc *pod = doc_copy(&scratch, spec->doc), *body = doc_ensure(&scratch, pod, "spec", DOC_MAP);
    doc_remove(body, "priority");
    doc_remove(body, "preemptionPolicy");
    const struct pod_spec *admitted = pod_spec_intern(in, objects, pod);
    arena_free(&scratch);
    if (!admitted)
        return spec;
    /* A StatefulSet gives its pods claims that their document does not show, so keep those from the old spec. */
    struct pod_spec *copy = pod_spec_add(in->catalog, admitted);
    copy->labels = spec->labels;
    copy->volumes = spec->volumes;
    copy->has_own_claims = spec->has_own_claims;
    return copy;
}

static void admit_revisions_again(struct read_context *in, const struct objects *objects,
                                  struct controller_spec *controller)
{
    struct revision *revisions =
        arena_copy(&in->catalog->arena, controller->revisions.items, controller->revisions.count * sizeof *revisions);
    for (size_t i = 0; i < controller->revisions.count; i++) {
        revisions[i].spec = admit_again(in, objects, revisions[i].spec);
        revisions[i].requests = revisions[i].spec->requests;
    }
    controller->revisions.items = revisions;
}

/* Returns whether the controller was inferred from its pods, while `objects` also has its real object. */
static bool is_known_better(const struct objects *objects, const struct controller_spec *controller)
{
    FOR_EACH (other, objects->controllers)
        if (controller->is_inferred && !other->is_inferred && other->workload == controller->workload)
            return true;
    return false;
}

void readmit_cluster_objects(struct read_context *in, struct objects *objects)
{
    /* Drop a DaemonSet that was inferred from a dump's pods if the recording has the real one. Otherwise new nodes
     * would run both. */
    for (size_t i = objects->controllers.count; i--;)
        if (is_known_better(objects, &objects->controllers.items[i]))
            vec_erase(&objects->controllers, i);
    FOR_EACH (controller, objects->controllers)
        admit_revisions_again(in, objects, controller);
    FOR_EACH (pod, objects->pods)
        pod->spec = admit_again(in, objects, pod->spec);
}
