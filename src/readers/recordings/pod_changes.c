/* Works out a pod's spec after each write to it. What may change is decided by ValidatePodUpdate and ValidatePodResize,
 * in pkg/apis/core/validation/validation.go. All else is taken from the pod as it was. */
#include "readers/recordings/pod_changes.h"

#include "model/pod_doc.h"
#include "readers/recordings/patches.h"

static const struct {
    unsigned part;
    const char *section, *key, *pointer;
} mutable_fields[] = {
#define MUTABLE(part, section, key) \
    { \
        part, section, key, "/" section "/" key \
    }
    MUTABLE(PART_METADATA, "metadata", "labels"),        MUTABLE(PART_METADATA, "metadata", "annotations"),
    MUTABLE(PART_SPEC, "spec", "activeDeadlineSeconds"), MUTABLE(PART_SPEC, "spec", "affinity"),
    MUTABLE(PART_SPEC, "spec", "nodeSelector"),          MUTABLE(PART_SPEC, "spec", "schedulingGates"),
    MUTABLE(PART_SPEC, "spec", "tolerations"),           MUTABLE(PART_CONTAINERS, "spec", "containers"),
    MUTABLE(PART_CONTAINERS, "spec", "initContainers"),  MUTABLE(PART_CONTAINERS, "spec", "resources"),
    MUTABLE(PART_STATUS, "status", "containerStatuses"), MUTABLE(PART_STATUS, "status", "initContainerStatuses"),
    MUTABLE(PART_STATUS, "status", "conditions"),
#undef MUTABLE
};

static void keep_only(const struct doc *map, const char *const *keys)
{
    DOC_EACH (entry, map && map->kind == DOC_MAP ? map : NULL)
        if (strcmp(entry->key, "$patch") != 0 && !g_strv_contains(keys, entry->key))
            doc_detach((struct doc *)map, entry);
}

static void keep_in_items(const struct doc *list, const char *const *keys)
{
    DOC_EACH (item, list)
        keep_only(item, keys);
}

static void remove_if_empty(struct doc *pod, const char *section, const char *key)
{
    const struct doc *holder = doc_get(pod, section), *value = doc_get(holder, key);
    if (value && value->kind >= DOC_LIST && !value->first)
        doc_remove((struct doc *)holder, key);
}

/* Removes what pod_doc_reduce would not keep from the mutable fields of a pod or a merge patch. */
static void prune(const struct catalog *catalog, struct doc *pod)
{
    struct doc *annotations = (struct doc *)doc_at(pod, "metadata.annotations");
    if (annotations && catalog->keeps_annotations)
        doc_remove(annotations, "kubectl.kubernetes.io/last-applied-configuration");
    else
        keep_only(annotations, pod_doc_annotations);
    for (const char *const *path = NAMES("spec.containers", "spec.initContainers"); *path; path++)
        keep_in_items(doc_at(pod, *path), NAMES("name", "image", "resources", "ports", "restartPolicy"));
    for (const char *const *path = NAMES("status.containerStatuses", "status.initContainerStatuses"); *path; path++)
        keep_in_items(doc_at(pod, *path), NAMES("name", "resources", "allocatedResources"));
    struct doc *conditions = (struct doc *)doc_at(pod, "status.conditions");
    DOC_EACH (condition, conditions)
        if (!doc_text_is(condition, "type", "PodResizePending"))
            doc_detach(conditions, condition);
    keep_in_items(conditions, NAMES("type", "reason"));
    remove_if_empty(pod, "metadata", "annotations");
    remove_if_empty(pod, "status", "conditions");
}

struct doc *pod_patch_reduce(const struct catalog *catalog, struct arena *arena, const struct doc *patch,
                             unsigned parts)
{
    const char *pointers[COUNT_OF(mutable_fields) + 1] = {0};
    for (size_t i = 0, count = 0; i < COUNT_OF(mutable_fields); i++)
        if (mutable_fields[i].part & parts)
            pointers[count++] = mutable_fields[i].pointer;
    struct doc *selected = patch_select(arena, patch, pointers);
    if (!selected || selected->kind == DOC_LIST)
        return selected;
    prune(catalog, selected);
    DOC_EACH (section, selected)
        if (section->first)
            return selected;
    return NULL;
}

static void copy_parts(struct arena *arena, struct doc *to, const struct doc *from, unsigned parts)
{
    for (size_t i = 0; i < COUNT_OF(mutable_fields); i++) {
        if (!(mutable_fields[i].part & parts))
            continue;
        struct doc *section = doc_ensure(arena, to, mutable_fields[i].section, DOC_MAP);
        doc_remove(section, mutable_fields[i].key);
        doc_copy_keys(arena, section, doc_get(from, mutable_fields[i].section), NAMES(mutable_fields[i].key));
    }
}

/* Returns a copy of the spec's document. A spec that was derived from another has labels of its own. */
static struct doc *editable_doc(struct arena *arena, const struct pod_spec *spec)
{
    struct doc *pod = doc_copy(arena, spec->doc), *metadata = doc_ensure(arena, pod, "metadata", DOC_MAP);
    doc_remove(metadata, "labels");
    FOR_EACH (label, spec->labels)
        pod_doc_set(arena, metadata, "labels", label->key, label->value);
    if (!doc_get(pod, "admitted"))
        doc_put(pod, "defaulted", doc_new_scalar(arena, "true", pod->where));
    return pod;
}

/* Returns the spec for an edited copy of the document of `old`, or `old` itself on an error. */
static const struct pod_spec *edited_spec(const struct pod_changes *changes, const struct pod_spec *old,
                                          struct doc *pod)
{
    if (changes->ignores_status)
        doc_remove(pod, "status");
    for (size_t i = 0; i < COUNT_OF(mutable_fields); i++)
        remove_if_empty(pod, mutable_fields[i].section, mutable_fields[i].key);
    const struct pod_spec *spec = pod_spec_intern(changes->in, changes->objects, pod);
    if (!spec || (spec->has_own_claims == old->has_own_claims && spec->workload == old->workload))
        return spec ? spec : old;
    /* A dumped pod has these from its controller, and not from its document. */
    struct pod_spec *copy = pod_spec_add(changes->in->catalog, spec);
    copy->volumes = old->volumes;
    copy->has_own_claims = old->has_own_claims;
    copy->workload = old->workload;
    return copy;
}

static const struct pod_spec *with_parts(const struct pod_changes *changes, const struct pod_spec *old,
                                         const struct pod_spec *from, unsigned parts)
{
    struct arena scratch = {0};
    struct doc *pod = editable_doc(&scratch, old);
    copy_parts(&scratch, pod, editable_doc(&scratch, from), parts);
    const struct pod_spec *spec = edited_spec(changes, old, pod);
    arena_free(&scratch);
    return spec;
}

static const struct pod_spec *with_patch(struct pod_changes *changes, const struct pod_spec *old,
                                         const struct doc *patch, bool removes_gates)
{
    struct arena scratch = {0};
    struct doc *pod = editable_doc(&scratch, old);
    changes->failed_patches += patch && !patch_apply(&scratch, pod, patch);
    if (removes_gates || !old->gated)
        doc_remove(doc_ensure(&scratch, pod, "spec", DOC_MAP), "schedulingGates");
    prune(changes->in->catalog, pod);
    const struct pod_spec *spec = edited_spec(changes, old, pod);
    arena_free(&scratch);
    return spec;
}

/* Returns the spec as it was before a resize that it shows, which the containers' statuses still tell. */
static const struct pod_spec *before_resize(const struct pod_changes *changes, const struct pod_spec *resized)
{
    struct arena scratch = {0};
    struct doc *pod = editable_doc(&scratch, resized);
    for (const char *const *pair = NAMES("spec.containers", "status.containerStatuses", "spec.initContainers",
                                         "status.initContainerStatuses");
         *pair; pair += 2)
        DOC_EACH (container, doc_at(pod, pair[0]))
            DOC_EACH (status, doc_at(pod, pair[1]))
                if (doc_get(status, "resources") && doc_text_is(status, "name", doc_text_at(container, "name")))
                    doc_put((struct doc *)container, "resources", doc_copy(&scratch, doc_get(status, "resources")));
    const struct pod_spec *spec = edited_spec(changes, resized, pod);
    arena_free(&scratch);
    return spec;
}

/* Hashes what can change in a pod, apart from its status, which matters only through the requests. */
static uint64_t fingerprint_of(const struct pod_spec *spec)
{
    uint64_t fingerprint = XXH3_64bits(&spec->requests, sizeof spec->requests);
    FOR_EACH (label, spec->labels)
        fingerprint += hash_address(hash_address(1, label->key), label->value);
    for (size_t i = 0; i < COUNT_OF(mutable_fields); i++) {
        const struct doc *value = doc_get(doc_get(spec->doc, mutable_fields[i].section), mutable_fields[i].key);
        if (mutable_fields[i].part != PART_STATUS && strcmp(mutable_fields[i].key, "labels") != 0 && value &&
            (value->first || value->text))
            fingerprint += doc_hash(i, value);
    }
    return fingerprint;
}

/* Returns the spec of the whole pod that the observation shows, or NULL if it shows none. */
static const struct pod_spec *observed_spec(const struct pod_changes *changes,
                                            const struct pod_observation *observation)
{
    if (!observation->reduced)
        return observation->spec;
    assume_classes(changes->in, changes->objects, observation->reduced);
    return pod_spec_intern(changes->in, changes->objects, observation->reduced);
}

static void set_first_spec(struct recorded_pod *pod, struct pod_state *state, const struct pod_spec *spec)
{
    pod->spec = state->spec = spec;
    pod->owner = recorded_owner(spec);
    pod->updates.count = 0;
}

/* A request to create a pod is logged before admission. A later view of the waiting pod shows what admission gave it,
 * such as its priority and further containers. */
static void learn_admission(const struct pod_changes *changes, struct recorded_pod *pod, struct pod_state *state,
                            const struct pod_spec *observed)
{
    if (pod->node || pod->updates.count || doc_get(state->spec->doc, "admitted") || !doc_get(observed->doc, "admitted"))
        return;
    bool has_new_containers = observed->images.count != state->spec->images.count;
    set_first_spec(
        pod, state,
        with_parts(changes, observed, state->spec, has_new_containers ? ALL_PARTS & ~PART_CONTAINERS : ALL_PARTS));
}

static void change(struct recorded_pod *pod, struct pod_state *state, const struct pod_spec *spec,
                   const struct pod_observation *observation)
{
    const struct pod_spec *old = state->spec;
    state->spec = spec;
    if (old->gated && !spec->gated)
        pod->created = observation->base.at;
    /* Volcano's controller gives a pod its PodGroup just after its creation, and only then is the pod scheduled. */
    if (old->gated || (!pod->node && (spec->group != old->group || spec->queue != old->queue)))
        set_first_spec(pod, state, spec);
    else if (spec != old && fingerprint_of(spec) != fingerprint_of(old))
        vec_push(&pod->updates,
                 (struct recorded_update){observation->base.at, spec, &spec->requests, observation->where});
}

void pod_changes_note(struct pod_changes *changes, struct recorded_pod *pod, struct pod_state *state,
                      const struct pod_observation *observation)
{
    /* The entries for two writes at nearly the same time may be logged in the wrong order. */
    bool is_stale = observation->base.version && observation->base.version < state->version;
    state->version = MAX(state->version, observation->base.version);
    state->spec = state->spec ? state->spec : pod->spec;
    const struct pod_spec *observed = is_stale ? NULL : observed_spec(changes, observation);
    if (observed && observation->flags & OBSERVED_RESIZE && !state->spec)
        set_first_spec(pod, state, before_resize(changes, observed));
    else if (observed && !state->spec)
        set_first_spec(pod, state, observed);
    if (!state->spec || has_happened(recorded_end(pod)))
        return;
    if (observed && observed != state->spec) {
        learn_admission(changes, pod, state, observed);
        change(pod, state, with_parts(changes, state->spec, observed, observation->parts), observation);
    }
    /* If the scheduler has tried the pod, then its gates are gone, even if the recording does not show how. */
    bool removes_gates = state->spec->gated && (observation->node || observation->flags & OBSERVED_ATTEMPTED);
    if (observation->patch || removes_gates)
        change(pod, state, with_patch(changes, state->spec, observation->patch, removes_gates), observation);
}
