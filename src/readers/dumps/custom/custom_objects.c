/* Does what an operator would do with each custom resource, unless the dump shows that the operator has done it. */
#include "readers/dumps/custom/custom_objects.h"

#include "base/hash.h"
#include "model/pod_doc.h"
#include "readers/dumps/custom/expression.h"
#include "readers/dumps/kinds.h"
#include "readers/dumps/reduced_object.h"

static uint64_t owner_key(symbol namespace, const char *kind, const char *name)
{
    return hash_text(hash_text(hash_text(0, namespace), kind), name);
}

bool custom_objects_may_hold(const struct doc *object)
{
    /* A group under k8s.io need not be Kubernetes' own: Spark's is sparkoperator.k8s.io. */
    return strchr(doc_text_at(object, "apiVersion"), '.') && doc_get(object, "spec") &&
           !doc_text_is(object, "kind", "CustomResourceDefinition");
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

void custom_objects_note_owners(struct read_context *in, struct custom_objects *custom, const struct doc *object)
{
    DOC_EACH (owner, doc_at(object, "metadata.ownerReferences"))
        map_put(&custom->owners,
                owner_key(read_namespace(in, object), doc_text_at(owner, "kind"), doc_text_at(owner, "name")), custom);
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
static bool selects_owned_pod(struct read_context *in, const struct objects *objects, symbol namespace,
                              struct selector selector)
{
    FOR_EACH (pod, objects->pods) {
        if (pod->spec ? pod->spec->namespace == namespace && pod->spec->owner.type != OWNER_NONE &&
                            selector_matches(&selector, pod->spec->labels)
                      : read_namespace(in, pod->reduced) == namespace && controller_of(in, pod->reduced) &&
                            selector_matches(&selector, labels_read(in, doc_at(pod->reduced, "metadata.labels"))))
            return true;
    }
    return false;
}

static bool is_owner(struct read_context *in, const struct custom_objects *custom, const struct doc *object)
{
    return map_get(&custom->owners, owner_key(read_namespace(in, object), doc_text_at(object, "kind"),
                                              doc_text_at(object, "metadata.name")));
}

static void check_undescribed(struct read_context *in, const struct objects *objects, const struct doc *object,
                              bool skips_unknown)
{
    const struct doc *template = find_pod_template(object);
    if (!template || doc_text_is(object, "spec.replicas", "0") || doc_text_is(object, "spec.suspend", "true"))
        return;
    const struct doc *labels = template == object ? NULL : doc_at(template, "metadata.labels");
    if (doc_first(labels) && selects_owned_pod(in, objects, read_namespace(in, object), selector_read_map(in, labels)))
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
                 "the %s %s (%s) has a pod template, but podsim does not know which pods that kind makes", kind, name,
                 version);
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

/* Makes `object` the owner of `made`, which takes its namespace, labels and annotations, and by default its name. */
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
    pod_doc_set_owner(arena, made, doc_text_at(object, "kind"), doc_text_at(object, "metadata.name"));
    borrow_template(in, arena, objects, made);
    if (is_workload && !doc_at(template_of(made, kind), "spec"))
        error_at(in->err, object->where,
                 FORMAT("check its spelling and indentation against the description at %s", PLACE(description->where)),
                 "the %s %s lacks a pod template", doc_text_at(object, "kind"), doc_text_at(object, "metadata.name"));
}

static struct doc *expand(struct read_context *in, struct arena *arena, const struct objects *objects,
                          const struct doc *object, const struct doc *description)
{
    struct expression_scope scope = {arena, in->err, object};
    if (expression_is_true(expression_evaluate(&scope, doc_get(description, "unless"))))
        return NULL;
    const struct doc *pods = expression_evaluate(&scope, doc_get(description, "pods"));
    if (pods && selects_owned_pod(in, objects, read_namespace(in, object), selector_read(in, pods)))
        return NULL;
    struct doc *all = expression_evaluate(&scope, doc_get(description, "makes"));
    for (struct doc *made = all ? all->first : NULL; made; made = made->next)
        complete(in, arena, objects, object, description, made);
    return doc_first(all) && !failed(in->err) ? all : NULL;
}

void custom_objects_expand(struct read_context *in, struct custom_objects *custom, const struct objects *objects,
                           bool skips_unknown, custom_object_visitor *visit, void *context)
{
    /* The bundled descriptions come last, so that the user's take their place. */
    if (custom->held.count)
        kind_descriptions_add_bundled(&custom->descriptions, &custom->arena, in->err);
    /* One custom resource may have made another, as a RayJob makes a RayCluster. Then only the latter makes pods. */
    FOR_EACH (object, custom->held) {
        const struct doc *description = kind_descriptions_find(&custom->descriptions, *object);
        if (description ? doc_first(doc_get(description, "makes")) : find_pod_template(*object))
            custom_objects_note_owners(in, custom, *object);
    }
    for (size_t i = 0; i < custom->held.count && !failed(in->err); i++) {
        const struct doc *object = custom->held.items[i];
        const struct doc *description = kind_descriptions_find(&custom->descriptions, object);
        bool is_due = !is_owner(in, custom, object) && !doc_at(object, "metadata.deletionTimestamp");
        struct arena scratch = {0};
        if (is_due && !description)
            check_undescribed(in, objects, object, skips_unknown);
        visit(context, object, is_due && description ? expand(in, &scratch, objects, object, description) : NULL);
        arena_free(&scratch);
    }
}

void custom_objects_free(struct custom_objects *custom)
{
    vec_free(&custom->descriptions);
    vec_free(&custom->held);
    map_free(&custom->owners);
    map_free(&custom->scaling_from_zero);
    arena_free(&custom->arena);
}
