/* Lets an autoscaler of a custom resource, such as an Argo Rollout, scale the workload that the resource owns. Also
 * starts the workloads that KEDA would scale up from zero. */
#include "readers/dumps/custom/scale_targets.h"

#include "model/pod_doc.h"

/* Returns the only workload that `target` owns, or the largest if they are all ReplicaSets. Otherwise the target's
 * replicas are not those of any one workload, and this returns NULL. */
static const struct controller_spec *workload_behind(const struct found_workloads *found,
                                                     const struct pod_autoscaler *scaler)
{
    const struct controller_spec *chosen = NULL;
    FOR_EACH (workload, found->all) {
        const struct controller_spec *spec = &workload->spec;
        if (spec->namespace != scaler->namespace || workload->is_over || !controller_has_replicas(spec) ||
            !g_str_has_suffix(scaler->workload, workload->parent) || strcmp(workload->parent_kind, "Deployment") == 0 ||
            strcmp(scaler->workload, FORMAT("%s/%s/%s", spec->namespace, workload->parent_kind, workload->parent)) != 0)
            continue;
        if (chosen && strcmp(spec->kind_name, "ReplicaSet") != 0)
            return NULL;
        chosen = !chosen || spec->replicas > chosen->replicas ? spec : chosen;
    }
    return chosen;
}

/* Returns the spec in the document that `podsim convert` writes for this object, or NULL if none is kept. */
static struct doc *kept_spec(struct read_context *in, const struct objects *objects, const char *kind, symbol namespace,
                             const char *name)
{
    FOR_EACH (kept, objects->documents)
        if (doc_text_is(*kept, "kind", kind) && doc_text_is(*kept, "metadata.name", name) &&
            read_namespace(in, *kept) == namespace)
            return doc_ensure(&in->catalog->arena, (struct doc *)*kept, "spec", DOC_MAP);
    return NULL;
}

void scale_target_set_replicas(struct read_context *in, const struct objects *objects, struct controller_spec *target,
                               int32_t replicas)
{
    target->replicas = replicas;
    struct doc *spec = kept_spec(in, objects, target->kind_name, target->namespace, target->name);
    if (spec)
        doc_put(spec, "replicas", doc_new_scalar(&in->catalog->arena, FORMAT("%d", replicas), spec->where));
}

void scale_target_raise_from_zero(struct read_context *in, struct found_workloads *found, struct objects *objects,
                                  const struct pod_autoscaler *scaler)
{
    FOR_EACH (workload, found->all)
        if (workload->spec.workload == scaler->workload && !workload->spec.replicas)
            scale_target_set_replicas(in, objects, &workload->spec, scaler->min_replicas);
}

void scale_targets_resolve(struct read_context *in, const struct found_workloads *found, struct objects *objects)
{
    struct arena *arena = &in->catalog->arena;
    FOR_EACH (scaler, objects->autoscalers) {
        const struct controller_spec *target =
            strstr(scaler->workload, "/Deployment/") ? NULL : workload_behind(found, scaler);
        if (!target)
            continue;
        scaler->workload = target->workload;
        struct doc *spec = kept_spec(in, objects, "HorizontalPodAutoscaler", scaler->namespace, scaler->name);
        if (spec) {
            pod_doc_set(arena, spec, "scaleTargetRef", "kind", target->kind_name);
            pod_doc_set(arena, spec, "scaleTargetRef", "name", target->name);
        }
    }
}
