/* Compares each workload that a custom resource stands for with the pods and workloads that the files already have. An
 * operator lags behind its resource when a quota refuses its pods, or when the resource has just been changed. */
#include "readers/dumps/custom/missing_replicas.h"

#include "model/pod_doc.h"
#include "readers/dumps/custom/scale_targets.h"
#include "readers/dumps/kinds.h"

/* Says which pods and workloads of the files count towards one workload of the resource. */
struct membership {
    symbol namespace, owner_kind, owner_name;
    struct selector selector;
    bool is_sole; /* The resource makes no other workload, so all that it owns counts. */
};

struct presence {
    int64_t pods, replicas; /* The replicas are those of the workloads that count. */
    struct controller_spec *largest;
    bool has_job; /* A Job counts. It knows best which of its pods are still to run. */
};

bool selects_owned_pod(struct read_context *in, const struct listed_pod *pod, symbol namespace,
                       const struct selector *selector)
{
    if (pod->spec)
        return pod->spec->namespace == namespace && pod->spec->owner.type != OWNER_NONE &&
               selector_matches(selector, pod->spec->labels);
    return read_namespace(in, pod->reduced) == namespace && controller_of(in, pod->reduced) &&
           selector_matches(selector, labels_read(in, doc_at(pod->reduced, "metadata.labels")));
}

static bool owns_pod(struct read_context *in, const struct membership *members, const struct listed_pod *pod)
{
    if (pod->spec)
        return pod->spec->namespace == members->namespace && pod->spec->owner.kind == members->owner_kind &&
               pod->spec->owner.name == members->owner_name;
    const struct doc *owner = controller_of(in, pod->reduced);
    return read_namespace(in, pod->reduced) == members->namespace && doc_text_is(owner, "kind", members->owner_kind) &&
           doc_text_is(owner, "name", members->owner_name);
}

/* A workload may also belong to one of the resource's pods, as a LeaderWorkerSet's workers do to their leader. */
static bool counts_workload(struct read_context *in, const struct membership *members,
                            const struct found_workload *workload)
{
    bool is_owned = workload->parent_kind == members->owner_kind && workload->parent == members->owner_name;
    if (workload->spec.namespace != members->namespace ||
        !(is_owned || !*workload->parent || strcmp(workload->parent_kind, "Pod") == 0))
        return false;
    return (is_owned && members->is_sole) ||
           selector_matches(&members->selector, labels_read(in, doc_at(workload->template, "metadata.labels")));
}

static struct presence find_present(struct read_context *in, struct found_workloads *found,
                                    const struct objects *objects, const struct membership *members)
{
    struct presence present = {0};
    FOR_EACH (pod, objects->pods)
        present.pods += (members->is_sole && owns_pod(in, members, pod)) ||
                        selects_owned_pod(in, pod, members->namespace, &members->selector);
    FOR_EACH (workload, found->all) {
        struct controller_spec *spec = &workload->spec;
        if (!counts_workload(in, members, workload))
            continue;
        present.has_job |= spec->kind == CONTROLLER_JOB;
        if (workload->is_over || !controller_has_replicas(spec) || spec->replicas <= 0)
            continue;
        present.replicas += spec->replicas;
        present.largest = !present.largest || spec->replicas > present.largest->replicas ? spec : present.largest;
    }
    return present;
}

static void set_count(struct arena *arena, struct doc *made, const char *key, int64_t count)
{
    doc_put(doc_ensure(arena, made, "spec", DOC_MAP), key,
            doc_new_scalar(arena, FORMAT("%" G_GINT64_FORMAT, count), made->where));
}

/* Makes up for the pods that `made` has beyond those that are present. Returns whether `made` is needed for that. */
static bool make_up_for(struct read_context *in, struct arena *arena, const struct objects *objects,
                        const struct started_resource *resource, struct presence present, struct doc *made)
{
    bool is_job = doc_text_is(made, "kind", "Job");
    int64_t missing =
        field_integer(doc_at(made, is_job ? "spec.parallelism" : "spec.replicas"), 0, 0, INT32_MAX, in->err) -
        MAX(present.pods, present.replicas);
    /* The pods that a job lacks may have finished, and those must not run again. */
    if (missing <= 0 || doc_text_is(made, "kind", "DaemonSet") ||
        (is_job && (resource->has_finished_pods || present.has_job || !doc_get(made, "pods"))))
        return false;
    if (present.largest) {
        scale_target_set_replicas(in, objects, present.largest, present.largest->replicas + (int32_t)missing);
        return false;
    }
    for (const char *const *key = is_job ? NAMES("parallelism", "completions") : NAMES("replicas"); *key; key++)
        set_count(arena, made, *key, missing);
    const char *name = doc_text_at(doc_at(made, "metadata.name") ? made : resource->object, "metadata.name");
    pod_doc_set(arena, made, "metadata", "name", FORMAT("%s-missing", name));
    return true;
}

void missing_replicas_keep(struct read_context *in, struct arena *arena, struct found_workloads *found,
                           const struct objects *objects, const struct started_resource *resource, struct doc *all)
{
    size_t workloads = 0;
    DOC_EACH (made, all)
        workloads += g_strv_contains(workload_kinds, doc_text_at(made, "kind"));
    struct membership members = {read_namespace(in, resource->object),
                                 read_symbol(in, doc_get(resource->object, "kind")),
                                 read_symbol(in, doc_at(resource->object, "metadata.name")), .is_sole = workloads == 1};
    VEC(struct presence) presences = {0};
    bool is_recognised = false;
    DOC_EACH (made, all) {
        const struct doc *selector = doc_get(made, "pods");
        members.selector = selector_read(in, !selector && members.is_sole ? resource->selector : selector);
        vec_push(&presences, find_present(in, found, objects, &members));
        is_recognised |= vec_last(&presences).pods || vec_last(&presences).replicas;
    }
    /* If none of the resource's pods could be matched to a workload, it is unknown which are missing. */
    size_t index = 0;
    for (struct doc *made = all->first, *next = NULL; made && index < presences.count; made = next, index++) {
        next = made->next;
        if (!is_recognised || !(members.is_sole || doc_get(made, "pods")) ||
            !make_up_for(in, arena, objects, resource, presences.items[index], made))
            doc_detach(all, made);
    }
    vec_free(&presences);
}
