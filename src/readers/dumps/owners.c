/* Follows owner references from pods to ReplicaSets, Deployments and the other workloads, and collects what belongs to
 * each controller in a controller_builder. */
#include "readers/dumps/owners.h"

#include "readers/dumps/controller_builder.h"

struct linker {
    struct read_context *in;
    const struct found_workloads *found;
    struct map workloads, builders_by_workload; /* Both are keyed by the symbol NAMESPACE/KIND/NAME. */
    struct map orphan_adopters;                 /* Caches adopter_of_orphan, by the index of the pod's spec. */
    VEC(struct controller_builder *) builders;
    struct arena arena;
};

static const struct found_workload *find(const struct linker *linker, symbol namespace, const char *kind,
                                         const char *name)
{
    return map_get(&linker->workloads,
                   (uintptr_t)catalog_find(linker->in->catalog, FORMAT("%s/%s/%s", namespace, kind, name)));
}

/* Returns the builder for this controller, and creates it on first use. `where` is used in messages if the files lack
 * the controller's object. */
static struct controller_builder *builder_for(struct linker *linker, symbol namespace, const char *kind, symbol name,
                                              struct where where)
{
    struct catalog *catalog = linker->in->catalog;
    symbol workload = workload_symbol(catalog, namespace, kind, name);
    struct controller_builder *builder = map_get(&linker->builders_by_workload, (uintptr_t)workload);
    if (builder)
        return builder;
    builder = arena_new(&linker->arena, struct controller_builder, 1);
    builder->object = find(linker, namespace, kind, name);
    builder->spec = builder->object
                        ? builder->object->spec
                        : controller_spec_read(linker->in, NULL, catalog_intern(catalog, kind), namespace, name);
    builder->spec.where = builder->object ? builder->spec.where : where;
    map_put(&linker->builders_by_workload, (uintptr_t)workload, builder);
    vec_push(&linker->builders, builder);
    return builder;
}

/* Returns the name of the Deployment that a ReplicaSet belongs to, or NULL for any other object. */
static symbol deployment_of(const struct linker *linker, const struct found_workload *workload)
{
    if (strcmp(workload->spec.kind_name, "ReplicaSet") != 0)
        return NULL;
    if (*workload->parent)
        return strcmp(workload->parent_kind, "Deployment") == 0 ? workload->parent : NULL;
    return workload->deployment && find(linker, workload->spec.namespace, "Deployment", workload->deployment)
               ? workload->deployment
               : NULL;
}

static struct found_revision *revision_of(struct controller_builder *builder, symbol key)
{
    FOR_EACH (revision, builder->revisions)
        if (revision->key == key)
            return revision;
    vec_push(&builder->revisions, (struct found_revision){key});
    return &vec_last(&builder->revisions);
}

static void add_workload(struct linker *linker, const struct found_workload *workload)
{
    const struct controller_spec *spec = &workload->spec;
    symbol deployment = deployment_of(linker, workload);
    if (workload->is_over)
        return;
    struct controller_builder *builder =
        builder_for(linker, spec->namespace, deployment ? "Deployment" : spec->kind_name,
                    deployment ? deployment : spec->name, spec->where);
    if (deployment &&
        (!builder->newest_replica_set || workload->revision_number >= builder->newest_replica_set->revision_number))
        builder->newest_replica_set = workload;
    if (deployment && spec->replicas)
        revision_of(builder, spec->name)->replica_set = workload;
    if (strcmp(workload->parent_kind, "CronJob") == 0 && find(linker, spec->namespace, "CronJob", workload->parent))
        vec_push(&builder_for(linker, spec->namespace, "CronJob", workload->parent, spec->where)->running_jobs,
                 spec->workload);
}

/* Returns the first controller whose selector matches this pod, which has no owner, or NULL. A real controller adopts
 * such a pod too. Jobs and CronJobs adopt none here. */
static struct controller_builder *adopter_of_orphan(struct linker *linker, const struct pod_spec *spec)
{
    struct controller_builder **known = map_get(&linker->orphan_adopters, spec->index);
    if (known)
        return *known;
    struct controller_builder *adopter = NULL;
    for (size_t i = 0; spec->labels.count && !adopter && i < linker->builders.count; i++) {
        const struct found_workload *object = linker->builders.items[i]->object;
        if (object && object->spec.namespace == spec->namespace && object->spec.kind < CONTROLLER_JOB &&
            object->template && selector_matches(&object->selector, spec->labels))
            adopter = linker->builders.items[i];
    }
    map_put(&linker->orphan_adopters, spec->index,
            arena_copy(&linker->arena, &adopter, sizeof(struct controller_builder *)));
    return adopter;
}

/* Returns the pod's controller, or NULL if it has none that podsim simulates. The pods of a Deployment's ReplicaSet
 * belong to the Deployment. */
static struct controller_builder *owner_of(struct linker *linker, const struct listed_pod *pod)
{
    const struct pod_spec *spec = pod->spec;
    const struct owner *owner = &spec->owner;
    if (owner->type == OWNER_NONE)
        return adopter_of_orphan(linker, spec);
    if (owner->type == OWNER_NODE || (owner->type == OWNER_OTHER && strcmp(owner->kind, "Deployment") != 0))
        return NULL;
    const struct found_workload *object = find(linker, spec->namespace, owner->kind, owner->name);
    if (object && object->is_over)
        return NULL;
    symbol hash = labels_get(spec->labels, catalog_find(linker->in->catalog, LABEL_TEMPLATE_HASH));
    symbol deployment = object ? deployment_of(linker, object)
                        : owner->type == OWNER_REPLICA_SET
                            ? deployment_of_replica_set(linker->in->catalog, owner->name, hash)
                            : NULL;
    /* Files that were written by hand often have neither the ReplicaSet nor the pod-template-hash label, so look for a
     * Deployment with the ReplicaSet's name less its last part. */
    const char *dash = strrchr(owner->name, '-');
    const struct found_workload *by_name =
        dash && !object && !deployment
            ? find(linker, spec->namespace, "Deployment", FORMAT("%.*s", (int)(dash - owner->name), owner->name))
            : NULL;
    if (owner->type == OWNER_REPLICA_SET && by_name && selector_matches(&by_name->selector, spec->labels))
        deployment = by_name->spec.name;
    return builder_for(linker, spec->namespace, deployment ? "Deployment" : owner->kind,
                       deployment ? deployment : owner->name, pod->where);
}

/* Returns what identifies the pod's revision: the controller-revision-hash label, or else its owner's name. Returns
 * NULL if the pod does not show its revision, in which case it belongs to the current one. */
static symbol revision_key(const struct linker *linker, const struct controller_builder *builder,
                           const struct pod_spec *spec)
{
    if (spec->owner.type == OWNER_NONE || spec->owner.type == OWNER_OTHER)
        return NULL;
    symbol hash = labels_get(spec->labels, catalog_find(linker->in->catalog, LABEL_REVISION_HASH));
    return builder->spec.kind != CONTROLLER_DEPLOYMENT && hash ? hash : spec->owner.name;
}

static void add_pod(struct linker *linker, struct listed_pod *pod)
{
    struct controller_builder *builder = owner_of(linker, pod);
    if (builder && builder->spec.kind == CONTROLLER_DAEMON_SET && !pod->pinned)
        pod->pinned = *pod->node ? pod->node : NULL;
    if (!builder || (builder->spec.kind == CONTROLLER_DAEMON_SET && !pod->pinned))
        return;
    vec_push(&builder->pods, pod);
    symbol key = revision_key(linker, builder, pod->spec);
    struct found_revision *revision = key ? revision_of(builder, key) : NULL;
    if (revision && (!revision->newest_pod || pod->created_s > revision->newest_pod->created_s))
        revision->newest_pod = pod;
    if (revision && !revision->replica_set && builder->newest_replica_set)
        revision->replica_set = find(linker, builder->spec.namespace, "ReplicaSet", key);
}

static void finish(struct linker *linker, struct controller_builder *builder, struct objects *objects)
{
    if (!failed(linker->in->err) && controller_builder_finish(linker->in, builder, linker->found, objects)) {
        vec_push(&objects->controllers, builder->spec);
        FOR_EACH (pod, builder->pods) {
            symbol key = revision_key(linker, builder, (*pod)->spec);
            (*pod)->controller = builder->spec.workload;
            (*pod)->revision = (uint32_t)(key ? (size_t)(revision_of(builder, key) - builder->revisions.items)
                                              : builder->revisions.count - 1);
        }
    }
    vec_free(&builder->revisions);
    vec_free(&builder->pods);
    vec_free(&builder->running_jobs);
}

void owners_link(struct read_context *in, const struct found_workloads *found, listed_pods *pods,
                 struct objects *objects)
{
    struct linker linker = {in, found};
    FOR_EACH (workload, found->all)
        map_put(&linker.workloads, (uintptr_t)workload->spec.workload, workload);
    FOR_EACH (workload, found->all)
        add_workload(&linker, workload);
    FOR_EACH (pod, *pods)
        add_pod(&linker, pod);
    FOR_EACH (builder, linker.builders)
        finish(&linker, *builder, objects);
    map_free(&linker.workloads);
    map_free(&linker.builders_by_workload);
    map_free(&linker.orphan_adopters);
    vec_free(&linker.builders);
    arena_free(&linker.arena);
}
