/* Does what an operator would do with each custom resource, as far as the dump does not show that it has been done. */
#include "readers/dumps/custom/custom_objects.h"

#include "base/hash.h"
#include "model/pod_doc.h"
#include "readers/dumps/custom/expression.h"
#include "readers/dumps/custom/missing_replicas.h"
#include "readers/dumps/custom/scale_targets.h"
#include "readers/dumps/kinds.h"
#include "readers/dumps/reduced_object.h"

static uint64_t owner_key(symbol namespace, const char *kind, const char *name)
{
    return hash_text(hash_text(hash_text(0, namespace), kind), name);
}

bool custom_objects_may_hold(const struct doc *object)
{
    return is_custom_resource(doc_text_at(object, "apiVersion")) && doc_get(object, "spec");
}

void custom_objects_hold(struct custom_objects *custom, const struct doc *object)
{
    struct doc *copy = doc_new(&custom->arena, DOC_MAP, object->where);
    doc_copy_keys(&custom->arena, copy, object, NAMES("apiVersion", "kind", "spec", "status"));
    doc_copy_keys(&custom->arena, doc_ensure(&custom->arena, copy, "metadata", DOC_MAP), doc_get(object, "metadata"),
                  NAMES("name", "generateName", "namespace", "uid", "labels", "annotations", "ownerReferences",
                        "deletionTimestamp"));
    vec_push(&custom->held, copy);
}

static void add_owners(struct read_context *in, struct map *owners, const struct doc *object)
{
    DOC_EACH (owner, doc_at(object, "metadata.ownerReferences"))
        map_put(owners, owner_key(read_namespace(in, object), doc_text_at(owner, "kind"), doc_text_at(owner, "name")),
                owners);
}

void custom_objects_note_owners(struct read_context *in, struct custom_objects *custom, const struct doc *object)
{
    add_owners(in, &custom->owners, object);
    if (g_strv_contains(NAMES("Succeeded", "Failed"), doc_text_at(object, "status.phase")))
        add_owners(in, &custom->owners_of_finished, object);
}

/* Returns the first map within `doc` that has the spec of a pod under one of its keys, or NULL. */
static const struct doc *find_pod_template(const struct doc *doc)
{
    DOC_EACH (child, doc) {
        if (child->key && strcmp(child->key, "status") == 0)
            continue;
        const struct doc *containers = doc_get(child, "containers");
        if (containers && containers->kind == DOC_LIST &&
            (doc_get(containers->first, "name") || doc_get(containers->first, "image")))
            return doc;
        const struct doc *found = find_pod_template(child);
        if (found)
            return found;
    }
    return NULL;
}

/* Whether some pod of the namespace has an owner and matches the selector. This finds an object's pods when the dump
 * lacks the ReplicaSet, StatefulSet or Job between them. */
static bool has_owned_pod(struct read_context *in, const struct objects *objects, symbol namespace,
                          struct selector selector)
{
    FOR_EACH (pod, objects->pods)
        if (selects_owned_pod(in, pod, namespace, &selector))
            return true;
    return false;
}

static uint64_t key_of(struct read_context *in, const struct doc *object)
{
    return owner_key(read_namespace(in, object), doc_text_at(object, "kind"), doc_text_at(object, "metadata.name"));
}

/* `description` is NULL, or says that the kind's pods are unknown. */
static void check_undescribed(struct read_context *in, const struct objects *objects, const struct doc *object,
                              const struct doc *description, bool skips_unknown)
{
    const struct doc *template = find_pod_template(object);
    if (!(template || description) || doc_text_is(object, "spec.replicas", "0") ||
        doc_text_is(object, "spec.suspend", "true"))
        return;
    const struct doc *labels = template == object ? NULL : doc_at(template, "metadata.labels");
    if (doc_first(labels) && has_owned_pod(in, objects, read_namespace(in, object), selector_read_map(in, labels)))
        return;
    const char *kind = doc_text_at(object, "kind"), *version = doc_text_at(object, "apiVersion"),
               *name = doc_text_at(object, "metadata.name");
    if (skips_unknown)
        warnings_add_once(in->warnings, FORMAT("unknown kind %s", kind),
                          "%s: the %s %s (%s) is of an unknown kind; such objects make no pods", PLACE(object->where),
                          kind, name, version);
    else
        error_at(in->err, object->where,
                 "--skip-unknown runs without it; or add its pods or a CustomKind (see docs/custom-kinds.md) with "
                 "--cluster",
                 "the %s %s (%s) %s, but podsim does not know which pods that kind makes", kind, name, version,
                 template ? "has a pod template" : "runs pods");
}

/* Gives a workload that has no template the one of the workload that its `templateFrom` names. */
static void borrow_template(struct read_context *in, struct arena *arena, const struct objects *objects,
                            struct doc *made)
{
    const struct doc *from = doc_get(made, "templateFrom");
    FOR_EACH (template, objects->templates)
        if (from && template->namespace == read_namespace(in, made) && doc_text_is(from, "kind", template->kind) &&
            doc_text_is(from, "name", template->name))
            doc_put(doc_ensure(arena, made, "spec", DOC_MAP), "template", pod_doc_restore(arena, template->reduced));
    if (from && !doc_at(made, "spec.template"))
        error_at(in->err, from->where, "add it with --cluster", "the %s %s, which has the pod template, is missing",
                 doc_text_at(from, "kind"), doc_text_at(from, "name"));
}

/* Scales the workload that `templateFrom` names to zero, if `made` takes its place. */
static void retire_source(struct read_context *in, struct found_workloads *found, const struct objects *objects,
                          const struct doc *made)
{
    const struct doc *from = expression_is_true(doc_get(made, "replacesSource")) ? doc_get(made, "templateFrom") : NULL;
    FOR_EACH (workload, found->all)
        if (from && workload->spec.namespace == read_namespace(in, made) && controller_has_replicas(&workload->spec) &&
            doc_text_is(from, "kind", workload->spec.kind_name) && doc_text_is(from, "name", workload->spec.name))
            scale_target_set_replicas(in, objects, &workload->spec, 0);
}

/* Gives `made` the namespace, labels and annotations of `object`, and by default its name. */
static void complete(struct read_context *in, struct arena *arena, const struct objects *objects,
                     const struct doc *object, const struct doc *description, struct doc *made)
{
    const char *kind = doc_text_at(made, "kind");
    bool is_workload = g_strv_contains(workload_kinds, kind);
    if (!is_workload && !g_strv_contains(NAMES("HorizontalPodAutoscaler", "PodDisruptionBudget", "PodGroup"), kind)) {
        error_at(in->err, doc_get(description, "makes")->where,
                 "make a workload such as a Deployment, or a HorizontalPodAutoscaler, PodDisruptionBudget or PodGroup",
                 "a CustomKind cannot make the kind '%s'", kind);
        return;
    }
    struct doc *metadata = doc_ensure(arena, made, "metadata", DOC_MAP);
    for (const char *const *key = NAMES("name", "namespace", "uid", "labels", "annotations"); *key; key++)
        if (!doc_get(metadata, *key))
            doc_copy_keys(arena, metadata, doc_get(object, "metadata"), NAMES(*key));
    borrow_template(in, arena, objects, made);
    if (is_workload && !doc_at(template_of(made, kind), "spec"))
        error_at(in->err, object->where,
                 FORMAT("check its spelling and indentation against the description at %s", PLACE(description->where)),
                 "the %s %s lacks a pod template", doc_text_at(object, "kind"), doc_text_at(object, "metadata.name"));
}

/* Returns the objects that the resource has yet to make, or NULL if it has finished. */
static struct doc *expand(struct read_context *in, struct arena *arena, const struct custom_objects *custom,
                          struct found_workloads *found, const struct objects *objects, const struct doc *object,
                          const struct doc *description)
{
    struct expression_scope scope = {arena, in->err, object};
    if (expression_is_true(expression_evaluate(&scope, doc_get(description, "unless"))))
        return NULL;
    struct started_resource resource = {object, expression_evaluate(&scope, doc_get(description, "pods")),
                                        map_get(&custom->owners_of_finished, key_of(in, object))};
    bool has_started = map_get(&custom->owners, key_of(in, object)) ||
                       (resource.selector &&
                        has_owned_pod(in, objects, read_namespace(in, object), selector_read(in, resource.selector)));
    struct doc *all = expression_evaluate(&scope, doc_get(description, "makes"));
    if (all && has_started)
        missing_replicas_keep(in, arena, found, objects, &resource, all);
    for (struct doc *made = all ? all->first : NULL; made && !failed(in->err); made = made->next) {
        complete(in, arena, objects, object, description, made);
        /* A workload for missing pods holds only some of the replicas, so the resource's autoscaler must not find it.
         */
        if (has_started)
            continue;
        pod_doc_set_owner(arena, made, doc_text_at(object, "kind"), doc_text_at(object, "metadata.name"));
        retire_source(in, found, objects, made);
    }
    return failed(in->err) ? NULL : all;
}

void custom_objects_expand(struct read_context *in, struct custom_objects *custom, struct found_workloads *found,
                           const struct objects *objects, bool skips_unknown, custom_object_visitor *visit,
                           void *context)
{
    /* The bundled descriptions come last, so that the user's take their place. */
    if (custom->held.count)
        kind_descriptions_add_bundled(&custom->descriptions, &custom->arena, in->err);
    /* One custom resource may have made another, as a RayJob makes a RayCluster. Then only the latter makes pods. */
    struct map parents = {0}, done = {0};
    FOR_EACH (object, custom->held) {
        const struct doc *description = kind_descriptions_find(&custom->descriptions, *object);
        if (description ? expression_is_true(doc_get(description, "makes")) : find_pod_template(*object) != NULL)
            add_owners(in, &parents, *object);
    }
    for (size_t i = 0; i < custom->held.count && !failed(in->err); i++) {
        const struct doc *object = custom->held.items[i];
        const struct doc *description = kind_descriptions_find(&custom->descriptions, object);
        uint64_t key = key_of(in, object), identity = hash_text(key, doc_text_at(object, "apiVersion"));
        /* Dumps that overlap hold the same resource twice. */
        bool is_due =
            !map_get(&parents, key) && !map_get(&done, identity) && !doc_at(object, "metadata.deletionTimestamp");
        map_put(&done, identity, object);
        struct arena scratch = {0};
        struct doc *made = NULL;
        if (doc_first(doc_get(description, "makes"))) {
            made = is_due ? expand(in, &scratch, custom, found, objects, object, description) : NULL;
            made = made ? made : doc_new(&scratch, DOC_LIST, object->where);
        } else if (is_due && !map_get(&custom->owners, key) &&
                   (!description || doc_text_is(description, "makes", "unknown"))) {
            check_undescribed(in, objects, object, description, skips_unknown);
        }
        visit(context, object, made);
        arena_free(&scratch);
    }
    map_free(&parents);
    map_free(&done);
}

void custom_objects_free(struct custom_objects *custom)
{
    vec_free(&custom->descriptions);
    vec_free(&custom->held);
    map_free(&custom->owners);
    map_free(&custom->owners_of_finished);
    map_free(&custom->scaling_from_zero);
    arena_free(&custom->arena);
}
